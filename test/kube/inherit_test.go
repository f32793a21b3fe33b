//go:build e2e

package kube

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/test/rig"
)

// newProject returns a namespace that has the cloud's credentials in the Secret "cloud".
func newProject(t testing.TB, name string, cloudsYAML []byte) project {
	p := project{newNamespace(t, name), rig.NewClient(t, cloudsYAML, "lab", http.DefaultTransport), filepath.Join(t.TempDir(), "clouds.yaml")}
	if err := os.WriteFile(p.cloudsFile, cloudsYAML, 0o600); err != nil {
		t.Fatal(err)
	}
	p.kubectl("", "create", "secret", "generic", "cloud", "--from-file", "clouds.yaml="+p.cloudsFile)
	return p
}

// apply applies objects, written as for rig.Manifest, with the command line.
func (p project) apply(stack string, objects ...string) {
	p.Helper()
	file := filepath.Join(p.TempDir(), "stack.yaml")
	if err := os.WriteFile(file, []byte(rig.Manifest(stack, objects...)), 0o600); err != nil {
		p.Fatal(err)
	}
	p.berth("apply", "-f", file)
}

// answers asks a web server on a new connection, from an address that only the OVN lab's namespace has.
func answers(host string) bool {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}}
	client := &http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	response, err := client.Get("http://" + host)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body) == "pod\n"
}

func TestLabTakesOverBalancersWhileNoRequestFails(t *testing.T) {
	rig.NeedLab(t, rig.OVNLab)
	lab := rig.LabProject(t)
	p := newProject(t, lab.Name, lab.CloudsYAML)
	t.Cleanup(func() { p.berth("destroy", "--stack", "nodes") })
	p.apply("nodes", rig.LAN, rig.Edge, "SecurityGroup open: ingress: [{protocol: TCP, portRange: 30080-30081, cidr: 0.0.0.0/0}]",
		fmt.Sprintf("ServerSet node: replicas: 2, template: {%suserData: {value: %q}, ports: [{name: main, network: {ref: lan}, securityGroups: [{ref: open}]}]}",
			rig.Tiny, "#!/bin/sh\nmkdir -p /www; echo pod >/www/index.html; for port in 30080 30081; do busybox httpd -p $port -h /www; done\n"))
	subnet := p.user.List("subnets?name=nodes-lan-main")[0].ID
	var nodes []string
	for i := range 2 {
		nodes = append(nodes, rig.AddressOf(p.user.List(fmt.Sprintf("ports?name=nodes-node-%d-main", i))[0]))
		p.addNode(fmt.Sprint(p.name, i), nodes[i])
		t.Cleanup(func() { p.kubectl("", "delete", "node", fmt.Sprint(p.name, i)) })
	}
	var ids, addresses []string
	for i, name := range []string{"plain", "monitored"} {
		id, address := rig.FormerBalancer{
			Cluster: "kubernetes", Namespace: p.name, Service: name, Provider: "ovn", Subnet: subnet, Nodes: nodes, NodePort: 30080 + i, Monitored: name == "monitored",
		}.Create(p.user)
		ids, addresses = append(ids, id), append(addresses, address)
		p.kubectl(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, finalizers: [service.kubernetes.io/load-balancer-cleanup],
			annotations: {loadbalancer.openstack.org/load-balancer-id: %s}}, spec: {type: LoadBalancer, ports: [{port: 80, nodePort: %d}]}}`, name, id, 30080+i), "apply", "-f", "-")
		p.kubectl("", "patch", "service", name, "--subresource", "status", "-p", fmt.Sprintf(`{"status": {"loadBalancer": {"ingress": [{"ip": %q}]}}}`, address))
	}
	// A new monitor can take a live member for dead at first.
	answering := time.Now()
	p.eventually("the balancers have answered for 20 s", func() bool {
		if !answers(addresses[0]) || !answers(addresses[1]) {
			answering = time.Now()
		}
		return time.Since(answering) > 20*time.Second
	})

	var clients sync.WaitGroup
	var over atomic.Bool
	var asked, failed atomic.Int32
	stopClients := func() { over.Store(true); clients.Wait() }
	t.Cleanup(stopClients)
	for _, address := range addresses {
		clients.Go(func() {
			for ; !over.Load(); time.Sleep(50 * time.Millisecond) {
				if asked.Add(1); !answers(address) {
					failed.Add(1)
				}
			}
		})
	}
	p.startController("--namespace", p.name, "--service-secret", p.name+"/cloud", "--service-cloud", "lab", "--service-subnets", subnet,
		"--service-without-class", "--service-inherit-from", "kubernetes")
	p.kubectl("", "wait", "--for", "condition=berth.dev/Ready", "service", "--all", "--timeout", patience.String())
	time.Sleep(15 * time.Second)
	stopClients()
	if t.Logf("%d of %d requests failed", failed.Load(), asked.Load()); failed.Load() > 0 {
		t.Fail()
	}
	var marked []string
	for _, balancer := range p.user.List("lbaas/loadbalancers") {
		marked = append(marked, balancer.ID)
		p.wantText(string(rig.KeyOf(balancer)), "loadbalancer/")
	}
	rig.Equal(t, "the balancers", slices.Sorted(slices.Values(marked)), slices.Sorted(slices.Values(ids)))
	rig.Equal(t, "the addresses", strings.Fields(p.kubectl("", "get", "service", "plain", "monitored", "-o", "jsonpath={..ingress[*].ip}")), addresses)

	p.kubectl("", "label", "node", p.name+"0", "node.kubernetes.io/exclude-from-external-load-balancers=")
	p.wantMembers(ids[0], nodes[1])
	p.kubectl("", "delete", "service", "--all", "--timeout", patience.String())
	if left := append(p.user.List("lbaas/loadbalancers"), p.user.List("floatingips")...); len(left) > 0 {
		t.Errorf("the cloud still has %v", left)
	}
}
