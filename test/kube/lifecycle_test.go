//go:build e2e

package kube

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestOnTheSandbox(t *testing.T) {
	simulation := sandbox.New(sandbox.Options{})
	server := httptest.NewServer(simulation)
	t.Cleanup(server.Close)
	lifecycle(t, simulation.CloudsYAML(server.URL), false)
}

func TestOnTheLab(t *testing.T) {
	lifecycle(t, rig.LabProject(t).CloudsYAML, true)
}

const service = `
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: LoadBalancer, loadBalancerClass: berth.dev/lb, ports: [{port: 80}]}
`

// project is the cloud as its user sees it.
type project struct {
	namespace
	user       *rig.Client
	cloudsFile string
}

// berth runs the command line.
func (p project) berth(args ...string) {
	p.Helper()
	command := exec.Command(filepath.Join(folder, "berth"), append(args, "--cloud", "lab", "--yes")...)
	command.Env = []string{"OS_CLIENT_CONFIG_FILE=" + p.cloudsFile, "HOME=" + folder, "AWS_EC2_METADATA_DISABLED=true"}
	if output, err := command.CombinedOutput(); err != nil {
		p.Errorf("berth %v: %v\n%s", args, err, output)
	}
}

// state returns whatever names a stack, in a mark, a tag or a name.
func (p project) state(stack string) (state rig.State) {
	for _, path := range []string{
		"networks", "subnets", "routers", "security-groups", "ports", "floatingips", "subnetpools", "servers/detail?name=" + stack, "lbaas/loadbalancers",
	} {
		state = append(state, p.user.List(path)...)
	}
	return slices.DeleteFunc(state, func(r wire.Record) bool { return !strings.Contains(fmt.Sprint(r.Fields), stack) })
}

// shapeOf is the same for two stacks that ended alike, whoever manages them.
func shapeOf(state rig.State, stack string) []string {
	shape, mark := state.Shape(nil), regexp.MustCompile(stack+`( cli| k8s-\w+)?`)
	for i := range shape {
		shape[i] = mark.ReplaceAllString(shape[i], "STACK")
	}
	return shape
}

func (p project) addNode(name string, addresses ...string) {
	var items []string
	for _, address := range addresses {
		items = append(items, "{type: InternalIP, address: "+address+"}")
	}
	p.kubectl(fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {addresses: [%s]}}", name, strings.Join(items, ", ")), "apply", "-f", "-")
}

func (p project) wantMembers(balancer string, want ...string) {
	p.Helper()
	p.eventually(fmt.Sprint("the members are ", want), func() bool {
		var members []string
		for _, pool := range p.user.List("lbaas/pools?loadbalancer_id=" + balancer) {
			for _, member := range p.user.List("lbaas/pools/" + pool.ID + "/members") {
				members = append(members, member.Fields["address"].(string))
			}
		}
		slices.Sort(members)
		return slices.Equal(members, want)
	})
}

// lifecycle applies vpn.yaml with the command line and with kubectl, adds a Service, and deletes the Secret before all else.
func lifecycle(t *testing.T, cloudsYAML []byte, oneNamespace bool) {
	name := fmt.Sprintf("kube%08x", rand.Uint32())
	byCLI, byKubectl, ofServices := name+"-a", name+"-b", name+"-c"
	p := project{newNamespace(t, name), rig.NewClient(t, cloudsYAML, "lab", http.DefaultTransport), filepath.Join(t.TempDir(), "clouds.yaml")}
	vpn, err := os.ReadFile("../../examples/vpn.yaml")
	if err != nil || os.WriteFile(p.cloudsFile, cloudsYAML, 0o600) != nil {
		t.Fatal("cannot read the example or write clouds.yaml: ", err)
	}
	var cli sync.WaitGroup
	destroyReference := sync.OnceFunc(func() { p.berth("destroy", "--stack", byCLI) })
	t.Cleanup(func() {
		if cli.Wait(); t.Failed() {
			p.berth("destroy", "--stack", ofServices, "--take-over")
			p.berth("destroy", "--stack", byKubectl, "--take-over")
		}
		destroyReference()
	})
	cli.Go(func() { p.berth("apply", "--stack", byCLI, "-f", "../../examples/vpn.yaml") })
	var subnets rig.State
	p.eventually("the command line has made a subnet for the Service", func() bool {
		subnets = p.user.List("subnets?name=" + byCLI + "-lan-main")
		return len(subnets) > 0 || t.Failed()
	})
	if t.Failed() {
		return
	}

	metrics, probes := freeAddress(t), freeAddress(t)
	args := []string{
		"--metrics-bind-address", metrics, "--health-probe-bind-address", probes, "--service-secret", name + "/cloud", "--service-cloud", "lab",
		"--service-stack", ofServices, "--service-subnets", subnets[0].ID,
	}
	if oneNamespace {
		args = append(args, "--namespace", name)
	} else {
		args = append(args, "--leader-elect", "--leader-election-namespace", "berth-system")
	}
	p.startController(args...)
	manifest := strings.Replace(string(vpn), "  name: office-vpn\nspec:\n", "  name: "+byKubectl+"\nspec:\n  credentialsRef: {name: cloud}\n", 1) + "---" + service
	p.addNode("one", "192.168.7.1", "10.0.0.201")
	p.kubectl(manifest, "apply", "-f", "-")
	p.kubectl("", "create", "secret", "generic", "cloud", "--from-file", "clouds.yaml="+p.cloudsFile)
	p.kubectl("", "wait", "--for", "condition=Ready", "berth", "--all", "--timeout", patience.String())
	cli.Wait()
	if difference := rig.Difference(shapeOf(p.state(byCLI), byCLI), shapeOf(p.state(byKubectl), byKubectl)); difference != "" {
		t.Errorf("kubectl and the command line made different clouds:\n%s", difference)
	}
	p.wantText(p.kubectl("", "get", "server", "vpn"), "Converged", "10.0.0.", "ACTIVE")
	p.wantText(p.fetch(probes, "/readyz")+p.fetch(metrics, "/metrics"), "ok# HELP", `berth_resources{namespace="`+name)

	p.kubectl("", "wait", "--for", "condition=berth.dev/Ready", "service/web", "--timeout", patience.String())
	served := p.state(ofServices)
	if len(served.Kind("loadbalancer")) != 1 || len(served.Kind("floatingip")) != 1 {
		t.Fatalf("the Service has %v", served)
	}
	p.wantText(p.kubectl("", "get", "service", "web"), served.Kind("floatingip")[0].Fields["floating_ip_address"].(string))
	balancer := served.Kind("loadbalancer")[0].ID
	p.wantMembers(balancer, "10.0.0.201")
	p.addNode("two", "10.0.0.202")
	p.kubectl("", "delete", "node", "one")
	p.wantMembers(balancer, "10.0.0.202")
	p.wantText(p.kubectl("", "get", "events"), "Converged")

	p.kubectl("", "delete", "secret", "cloud", "--wait=false")
	p.kubectl("", "patch", "service", "web", "-p", `{"spec": {"type": "ClusterIP"}}`)
	p.kubectl("", "delete", "berth", "--all", "--wait=false")
	p.eventually("the Service is released", func() bool {
		return p.kubectl("", "get", "service", "web", "-o", "jsonpath={.metadata.finalizers}") == ""
	})
	cli.Go(destroyReference)
	p.eventually("the Secret is gone", func() bool { return p.kubectl("", "get", "secrets", "-o", "name") == "" })
	if left := p.kubectl("", "get", "berth", "-o", "name"); left != "" {
		t.Errorf("the Secret went before %s", left)
	}
	if left := append(p.state(byKubectl), p.state(ofServices)...); len(left) > 0 {
		t.Errorf("the cloud still has %v", left)
	}
	p.kubectl("", "delete", "service/web", "node/two", "--timeout", "1m")
}
