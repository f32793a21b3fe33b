//go:build e2e

package kube

import (
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

// BenchmarkService times a Service from kubectl apply until it is Ready, beside one that is Blocked, against berth apply of the same balancer.
func BenchmarkService(b *testing.B) {
	simulation := sandbox.New(sandbox.Options{})
	server := httptest.NewServer(simulation)
	b.Cleanup(server.Close)
	p := newProject(b, fmt.Sprintf("bench%08x", rand.Uint32()), simulation.CloudsYAML(server.URL))
	p.apply("base", rig.LAN, rig.Edge)
	subnet := p.user.List("subnets?name=base-lan-main")[0].ID
	p.addNode(p.name, "10.0.0.201")
	p.startController("--namespace", p.name, "--service-secret", p.name+"/cloud", "--service-cloud", "lab", "--service-subnets", subnet)
	p.kubectl(strings.Replace(service, "{name: web}", "{name: blocked, annotations: {loadbalancer.openstack.org/proxy-protocol: v2}}", 1), "apply", "-f", "-")
	p.kubectl("", "wait", "--for", "jsonpath={.status.conditions[0].reason}=Blocked", "service/blocked")
	var byCLI, byController time.Duration
	for round := 0; b.Loop(); round++ {
		name, began := fmt.Sprint("web", round), time.Now()
		p.apply(name, "LoadBalancer web: subnets: [{id: "+subnet+"}], publicIP: {}, listeners: [{name: a, port: 80, healthCheck: {}, members: [{address: 10.0.0.201}]}]")
		byCLI += time.Since(began)
		began = time.Now()
		p.kubectl(strings.Replace(service, "web", name, 1), "apply", "-f", "-")
		p.kubectl("", "wait", "--for", "condition=berth.dev/Ready", "service/"+name, "--timeout", "2m")
		byController += time.Since(began)
	}
	ratio := byController.Seconds() / byCLI.Seconds()
	b.ReportMetric(byCLI.Seconds()/float64(b.N), "cli-s")
	b.ReportMetric(byController.Seconds()/float64(b.N), "service-s")
	if b.ReportMetric(ratio, "ratio"); ratio > 1.5 {
		b.Errorf("the Services took %s, and the command line %s", byController, byCLI)
	}
	p.kubectl("", "delete", "service", "--all")
	p.kubectl("", "delete", "node", p.name)
}
