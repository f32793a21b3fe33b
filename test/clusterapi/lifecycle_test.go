//go:build e2e

package clusterapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack"
	"github.com/berth/berth/internal/engine"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// project is a cloud, by its own account.
type project struct {
	credentials map[string][]byte
	writes      func() []wire.Call
	providerIDs func() []string
	// inspect looks at the cluster once it runs, and left returns what the cloud still has of it.
	inspect func(objects)
	left    func() []string
}

// lifecycle creates a cluster of 3 machines, scales it to 5 and back, moves it, and deletes it where it has moved to.
func (w *workload) lifecycle(p project) {
	wantServers := func(machines int) objects {
		w.Helper()
		o := w.await(machines)
		var ids []string
		for _, m := range o.machines.Items {
			ids = append(ids, m.Spec.ProviderID)
		}
		if slices.Sort(ids); !slices.Equal(ids, slices.Sorted(slices.Values(p.providerIDs()))) {
			w.Fatalf("the Machines are %v, and the cloud has %v", ids, p.providerIDs())
		}
		return o
	}
	w.start(p.credentials)
	p.inspect(wantServers(3))
	w.scale(4)
	wantServers(5)
	w.scale(2)
	before, writes := wantServers(3), len(p.writes())

	w.move()
	after := wantServers(3)
	p.inspect(after)
	if moved := p.writes()[writes:]; len(moved) > 0 {
		w.Errorf("the move made %d writes to the cloud, first %s %s", len(moved), moved[0].Name, moved[0].Body)
	}
	if left := w.read(source); left.count() > 0 || before.infras.Items[0].UID == after.infras.Items[0].UID {
		w.Errorf("the source still has %+v", left)
	}

	w.remove()
	if left := p.left(); len(left) > 0 {
		w.Errorf("the cloud still has:\n%s", strings.Join(left, "\n"))
	}
}

func first(o objects) clusterv1.Machine {
	return o.machines.Items[slices.IndexFunc(o.machines.Items, func(m clusterv1.Machine) bool { return strings.HasSuffix(m.Name, "-first") })]
}

// quick suits a sandbox, whose reads lag by 300 ms at most.
var quick = &metav1.Duration{Duration: time.Second}

func TestOnTheAWSSandbox(t *testing.T) {
	t.Parallel()
	w, start := newWorkload(t, "aws"), rig.State(account.Records())
	w.infra.Spec.SettleTime = quick
	w.lifecycle(project{
		credentials: map[string][]byte{"AWS_ACCESS_KEY_ID": []byte(awssandbox.AccessKeyID), "AWS_SECRET_ACCESS_KEY": []byte(awssandbox.SecretAccessKey)},
		writes:      accountWrites.Writes,
		left:        func() []string { return rig.State(account.Records()).Shape(start) },
		providerIDs: func() (ids []string) {
			for _, instance := range rig.State(account.Records()).Kind("instance") {
				ids = append(ids, "aws:///eu-west-1a/"+instance.ID)
			}
			return ids
		},
		inspect: func(o objects) {
			state, cluster := rig.State(account.Records()), o.clusters.Items[0]
			if host := cluster.Spec.ControlPlaneEndpoint.Host; host == "" || !strings.Contains(fmt.Sprint(state.Kind("loadbalancer")), host) || len(cluster.Status.FailureDomains) != 1 {
				t.Errorf("the Cluster has the endpoint %q and the failure domains %v", host, cluster.Status.FailureDomains)
			}
			targets := fmt.Sprint(state.Kind("targetgroup"))
			if address := first(o).Status.Addresses[0].Address; strings.Count(targets, "Id:10.6.") != 1 || !strings.Contains(targets, "Id:"+address+" ") {
				t.Errorf("the control plane is at %s, and the target groups are %s", address, targets)
			}
		},
	})
}

func TestOnTheOpenStackSandbox(t *testing.T) {
	t.Parallel()
	simulation := sandbox.New(sandbox.Options{})
	server := httptest.NewServer(simulation)
	t.Cleanup(server.Close)
	w := newWorkload(t, "openstack")
	w.infra.Spec.SettleTime = quick
	w.onOpenStack(simulation.CloudsYAML(server.URL))
}

func TestOnTheLab(t *testing.T) {
	cloudsYAML := rig.LabProject(t).CloudsYAML
	w := newWorkload(t, "openstack")
	w.patience = 20 * time.Minute
	w.onOpenStack(cloudsYAML)
}

// threeNetworks has the cluster's subnet neither first nor lowest.
const threeNetworks = `
publicIP: {}
ports:
  - {name: storage, network: {ref: storage}}
  - {name: nodes, securityGroups: [{ref: nodes}, {ref: control-plane}]}
  - {name: backup, network: {ref: backup}}
`

func (w *workload) onOpenStack(cloudsYAML []byte) {
	var networks []infrav1.Network
	w.controlPlane.Spec.Template.Spec.Ports = nil
	w.must(yaml.UnmarshalStrict([]byte(threeNetworks), &w.controlPlane.Spec.Template.Spec))
	w.must(yaml.UnmarshalStrict([]byte("[{name: storage, subnets: [{name: main, cidr: 10.5.0.0/24}]}, {name: backup, subnets: [{name: main, cidr: 10.4.0.0/24}]}]"), &networks))
	w.infra.Spec.Networks = append(w.infra.Spec.Networks, networks...)

	line, user := &wire.Line{Next: http.DefaultTransport}, rig.NewClient(w, cloudsYAML, "lab", http.DefaultTransport)
	proxied, err := os.ReadFile(rig.Proxy(w.T, line, cloudsYAML))
	w.must(err)
	// The stack's name starts with the cluster's, and is in every mark.
	list := func(paths ...string) (state rig.State) {
		for _, path := range paths {
			state = append(state, user.List(path)...)
		}
		return slices.DeleteFunc(state, func(r wire.Record) bool { return !strings.Contains(fmt.Sprint(r.Fields), w.name) })
	}
	servers := "servers/detail?name=" + w.name
	w.Cleanup(func() { w.destroyAfterFailure(cloudsYAML) })
	w.lifecycle(project{
		credentials: map[string][]byte{"clouds.yaml": proxied},
		writes:      line.Writes,
		left: func() []string {
			return list("networks", "subnets", "routers", "security-groups", "ports", "floatingips", "subnetpools", servers, "os-server-groups", "lbaas/loadbalancers").Shape(nil)
		},
		providerIDs: func() (ids []string) {
			for _, server := range list(servers) {
				ids = append(ids, "openstack:///"+server.ID)
			}
			return ids
		},
		inspect: func(o objects) {
			var internal, external []string
			for _, address := range first(o).Status.Addresses {
				if address.Type == clusterv1.MachineInternalIP {
					internal = append(internal, address.Address)
				} else {
					external = append(external, address.Address)
				}
			}
			if len(internal) != 3 || len(external) != 1 || internal[0][:5]+internal[1][:5]+internal[2][:5] != "10.6.10.5.10.4." {
				w.Fatalf("the Machine has the addresses %v", first(o).Status.Addresses)
			}
			members := user.List("lbaas/pools/" + list("lbaas/pools")[0].ID + "/members")
			if len(members) != 1 || members[0].Fields["address"] != internal[0] {
				w.Errorf("the primary address is %s, and the members are %v", internal[0], members)
			}
			if public := list("floatingips?floating_ip_address=" + external[0]); len(public) != 1 || public[0].Fields["fixed_ip_address"] != internal[0] {
				w.Errorf("the primary address is %s, and the public one is %v", internal[0], public)
			}
			endpoint := list("floatingips?floating_ip_address=" + o.clusters.Items[0].Spec.ControlPlaneEndpoint.Host)
			if len(endpoint) != 1 || endpoint[0].Fields["port_id"] != list("lbaas/loadbalancers")[0].Fields["vip_port_id"] {
				w.Errorf("the endpoint is %v", endpoint)
			}
		},
	})
}

// destroyAfterFailure keeps a failed test from leaving its cluster in the lab.
func (w *workload) destroyAfterFailure(cloudsYAML []byte) {
	if !w.Failed() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), w.patience)
	defer cancel()
	_ = w.on.Patch(ctx, &clusterv1.Cluster{ObjectMeta: w.meta("")}, mergePatch(`{"spec": {"paused": true}}`))
	driver, err := openstack.Connect(ctx, openstack.Config{Cloud: "lab", CloudsYAML: cloudsYAML})
	w.must(err)
	stacks, err := engine.Stacks(ctx, driver)
	w.must(err)
	for _, stack := range stacks {
		if strings.HasPrefix(stack.Name, w.name+"-") {
			_, err := engine.New(driver, engine.Options{Stack: stack.Name, Manager: cloud.ManagerCLI}).Apply(ctx, engine.Request{Destroy: true, TakeOver: true})
			w.must(err)
		}
	}
}
