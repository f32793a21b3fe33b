package controller

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestThePrimaryRuleOrdersTheAddressesAndPicksTheMemberAndThePublicPort(t *testing.T) {
	const storage, nodes, backup = "{name: storage, network: {ref: storage}}", "{name: nodes}", "{name: backup, network: {ref: backup}"
	for name, c := range map[string]struct{ spec, port, order, remark string }{
		"the cluster's subnet": {"ports: [" + storage + ", " + nodes + ", " + backup + "}]", "nodes", "10.6 10.5 10.4", ""},
		"primarySubnet":        {"primarySubnet: {ref: backup/main}, ports: [" + storage + ", " + nodes + ", " + backup + "}]", "backup", "10.4 10.5 10.6", ""},
		"a marked port":        {"ports: [" + storage + ", " + nodes + ", " + backup + ", primary: true}]", "backup", "10.4 10.5 10.6", ""},
		"the first port":       {"ports: [" + backup + "}, " + storage + "]", "backup", "10.4 10.5", "no port is on the cluster's subnet, so the first port gives the primary address"},
	} {
		t.Run(name, func(t *testing.T) {
			onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
				w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
				m := w.add("cp", tiny+", publicIP: {}, "+c.spec, controlPlane)
				w.converge()
				var order []string
				for _, address := range get(k, m).Status.Addresses {
					if address.Type == v1alpha1.InternalIP {
						order = append(order, address.Address[:4])
					}
				}
				if strings.Join(order, " ") != c.order || len(m.Status.Addresses) != len(order)+1 || m.Status.Addresses[0].Address != m.Status.PrimaryAddress {
					k.Errorf("the addresses are %v, want %s and a public one", m.Status.Addresses, c.order)
				}
				_, address := clusterapi.MachineKeys("cp")
				w.wantMembers("cp")
				w.wantAddressOn(address, "cp", c.port)
				if events := k.recorded(); reconciler.ReadyOf(m).Message != c.remark || strings.Count(events, "Warning") != min(len(c.remark), 1) {
					k.Errorf("the message is %q, and the events are:\n%s", reconciler.ReadyOf(m).Message, events)
				}
				k.wantQuiet()
				w.tearDown()
			})
		})
	}
}

func TestAMachineLeavesThePoolBeforeItsServerGoes(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
		first := w.add("first", tiny, controlPlane)
		w.add("second", tiny, controlPlane)
		w.add("worker", tiny)
		w.converge()
		w.wantMembers("first", "second")
		deleted := false
		k.onCall = func(call wire.Call) wire.Fault {
			if call.Method == "DELETE" && strings.Contains(call.Path, "/servers/") {
				if deleted = true; len(k.cloud.State().Kind("member")) != 1 {
					k.Error("the server is being deleted while it is a member")
				}
			}
			return wire.NoFault
		}
		k.delete(first)
		w.converge()
		if w.wantMembers("second"); !deleted {
			k.Error("no server was deleted")
		}
	})
}

func TestAMachineNeverGetsASecondServer(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
		lost, edited := w.add("lost", tiny+", publicIP: {}", controlPlane), w.add("edited", tiny, controlPlane)
		w.converge()
		providerID := get(k, lost).Spec.ProviderID
		o.Client("lab").Do("DELETE", "servers/"+lost.Status.ID, "")
		edit(k, edited, func(m *infrav1.BerthMachine) { m.Spec.Generation = new(int64(2)) })
		time.Sleep(time.Minute)
		k.runFor(5 * time.Minute)
		k.wantCondition(reconciler.ReadyOf(get(k, lost)), v1alpha1.ReasonBlocked, "is gone, and a machine never gets another")
		k.wantCondition(reconciler.ReadyOf(get(k, edited)), v1alpha1.ReasonBlocked, "roll out a new Machine")
		if servers := k.ids("server"); lost.Spec.ProviderID != providerID || !slices.Equal(servers, []string{edited.Status.ID}) {
			k.Errorf("the providerID is %s, and the servers are %v", lost.Spec.ProviderID, servers)
		}
		w.wantMembers("edited")
		w.tearDown()
	})
}

func TestAServerThatFailsToBootGivesNoProviderID(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		m := w.add("worker", tiny)
		o.Sandbox.Configure(func(options *sandbox.Options) { options.FailBoots = true })
		k.runFor(3 * time.Minute)
		if get(k, m).Spec.ProviderID != "" || m.Status.Initialization.Provisioned != nil || len(k.ids("server")) > 1 {
			k.Fatalf("it has %+v and the servers %v", m, k.ids("server"))
		}
		o.Sandbox.Configure(func(options *sandbox.Options) { options.FailBoots = false })
		w.converge()
		if servers := k.ids("server"); len(servers) != 1 || get(k, m).Spec.ProviderID != "openstack:///"+servers[0] {
			k.Errorf("the providerID is %q, and the servers are %v", m.Spec.ProviderID, servers)
		}
	})
}

func TestBootstrapSecretsMatterOnlyUntilTheServerExists(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
		w.add("rotated", tiny, controlPlane)
		w.add("deleted", tiny, controlPlane)
		w.converge()
		edit(k, w.secret("rotated"), func(s *corev1.Secret) { s.Data["value"] = []byte("other") })
		k.delete(w.secret("deleted"))
		k.wantQuiet()

		early := w.add("early", tiny, func(m *clusterv1.Machine, _ *corev1.Secret) { m.Spec.Bootstrap.DataSecretName = nil })
		writes := len(k.writes())
		k.settle()
		if k.wantCondition(reconciler.ReadyOf(get(k, early)), v1alpha1.ReasonWaiting, "the bootstrap data"); len(k.writes()) != writes {
			k.Error("something was made for a machine without bootstrap data")
		}
		k.delete(early)

		k.onCall = func(call wire.Call) wire.Fault {
			if call.Method == "POST" && strings.HasSuffix(call.Path, "/servers") {
				k.delete(w.secret("interrupted"))
				return wire.KilledLate
			}
			return wire.NoFault
		}
		w.add("interrupted", tiny, controlPlane)
		w.converge()
		w.wantMembers("rotated", "deleted", "interrupted")
		w.tearDown()
	})
}

func TestBootstrapDataArrivesAsItWasAndIsQuotedNowhere(t *testing.T) {
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) {
		w := k.newWorkload(namespace, "kube", onVPC, credentials)
		given := map[string]string{
			"binary": "\x1f\x8b\x00\xff\xfe" + joinToken, "literal": "echo ${berth.x} ${berth.literal} " + joinToken,
			"long": "#cloud-config\n" + strings.Repeat("# "+joinToken+"\n", 1000), "vars": "${berth.role}",
			"huge": "\x1f\x8b" + strings.Repeat(joinToken, 1000),
		}
		for name, data := range given {
			spec := micro + map[string]string{"vars": ", userData: {vars: {role: {value: worker}}}"}[name]
			w.add(name, spec, func(_ *clusterv1.Machine, s *corev1.Secret) { s.Data["value"] = []byte(data) })
		}
		k.runFor(5 * time.Minute)
		k.wantCondition(reconciler.ReadyOf(w.machine("huge")), v1alpha1.ReasonBlocked, "EC2 takes 16384")
		delete(given, "huge")
		given["vars"] = "worker"
		for name, want := range given {
			server, _ := clusterapi.MachineKeys(name)
			got, err := base64.StdEncoding.DecodeString(k.cloud.State().Kind("instance").Marked(server)[0].Fields["userData"].(string))
			if k.must(err); name == "long" {
				reader, err := gzip.NewReader(bytes.NewReader(got))
				k.must(err)
				got, _ = io.ReadAll(reader)
			}
			if string(got) != want {
				k.Errorf("%s got %.80q", name, got)
			}
		}
		told := k.recorded() + fmt.Sprint(k.errs)
		for _, object := range k.infrastructure() {
			told += fmt.Sprintf("%+v", object)
		}
		if strings.Contains(told, joinToken) {
			k.Errorf("bootstrap data was quoted in %s", told)
		}
	})
}

func TestOnAWSAMachineFollowsItsFailureDomainAndKeepsItsSubnet(t *testing.T) {
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) {
		w := k.newWorkload(namespace, "kube", onVPC+`, apiServer: {loadBalancer: {subnets: [{ref: vpc/a}, {ref: vpc/b}], publicIP: {}}},
			publicIPPools: [{name: own, aws: {publicIPv4Pool: {id: `+awssandbox.PoolID+`}}}], defaults: {publicIPPool: {ref: own}}`, credentials)
		m := w.add("cp", micro+", publicIP: {}", controlPlane, func(m *clusterv1.Machine, _ *corev1.Secret) { m.Spec.FailureDomain = "eu-west-1b" })
		w.converge()
		if get(k, m).Spec.ProviderID != "aws:///eu-west-1b/"+k.ids("instance")[0] || m.Status.FailureDomain != "eu-west-1b" ||
			!strings.HasPrefix(m.Status.PrimaryAddress, "10.0.1.") || m.Status.Addresses[1].Source != awssandbox.PoolID {
			k.Errorf("it is %s, with %+v", m.Spec.ProviderID, m.Status)
		}
		if c := w.get(); !strings.Contains(c.Spec.ControlPlaneEndpoint.Host, ".elb.") || c.Spec.ControlPlaneEndpoint.Port != 6443 || len(c.Status.FailureDomains) != 2 {
			k.Errorf("the cluster has %v and %+v", c.Spec.ControlPlaneEndpoint, c.Status)
		}
		edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Spec.FailureDomains = nil })
		writes := len(k.writes())
		if w.converge(); len(k.writes()) != writes {
			k.Errorf("dropping a failure domain led to %s", k.writes()[writes].Name)
		}
		w.tearDown()
	})
}

func TestTheEndpointsAddressStaysOnOneMachineUntilThatGoes(t *testing.T) {
	test := func(k *testCluster, cluster, server string, credentials *corev1.Secret) {
		w := k.newWorkload(namespace, "kube", cluster+", apiServer: {publicIP: {}}", credentials)
		w.converge()
		address := k.cloud.State().Marked(clusterapi.AddressKey)
		if host := w.get().Spec.ControlPlaneEndpoint.Host; host == "" || !strings.Contains(fmt.Sprint(address), host) {
			k.Fatalf("the endpoint is %q, and the address %v", host, address)
		}
		first := w.add("z-first", server, controlPlane)
		w.add("worker", server)
		w.converge()
		w.add("a-second", server, controlPlane)
		w.converge()
		w.wantAddressOn(clusterapi.AddressKey, "z-first", "main")
		k.wantQuiet()
		k.delete(first)
		w.converge()
		w.wantAddressOn(clusterapi.AddressKey, "a-second", "main")
		if now := k.cloud.State().Marked(clusterapi.AddressKey); now[0].ID != address[0].ID {
			k.Error("the endpoint has another address")
		}
		w.tearDown()
	}
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) { test(k, onNodes, tiny, cloudsSecret("", o)) })
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) { test(k, onVPC, micro, credentials) })
}

func TestMachinesHavePoolsTrunksAndAVirtualEndpoint(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		w := k.newWorkload(namespace, "kube", onNodes+`, apiServer: {virtualPort: {addresses: [{address: 10.6.0.10}]}},
			portPools: [{name: approved, network: {name: provider}, match: {tags: [approved]}}]`, cloudsSecret("", o))
		m := w.add("cp", tiny+`, ports: [{name: outside, from: {pool: {ref: approved}}},
			{name: main, allowedAddressPairs: [{port: {ref: api}}], trunk: {subports: [{name: disks, vlan: 7, network: {ref: storage}}]}}]`, controlPlane)
		w.converge()
		if ports := get(k, m).Status.Ports; len(ports) != 2 || len(ports[1].Subports) != 1 || !strings.HasPrefix(m.Status.PrimaryAddress, "10.6.") {
			k.Errorf("it has %+v", m.Status)
		}
		if endpoint := w.get().Spec.ControlPlaneEndpoint.String(); endpoint != "10.6.0.10:6443" {
			k.Errorf("the endpoint is %s", endpoint)
		}
		k.delete(m)
		w.converge()
		if claimed := fmt.Sprint(k.cloud.State().Kind("port")); strings.Contains(claimed, "bc1.") || len(k.ids("trunk")) > 0 {
			k.Errorf("the machine left a claim or a trunk: %s", claimed)
		}
		w.tearDown()
	})
}

func TestLongNamesThatDifferOnlyAtTheEnd(t *testing.T) {
	test := func(k *testCluster, cluster, server, kind string, credentials *corev1.Secret) {
		w := k.newWorkload(namespace, strings.Repeat("long.", 12)+"one", cluster, credentials)
		for _, end := range []string{"one", "two"} {
			w.add(strings.Repeat("name.", 50)+end, server+", publicIP: {}", controlPlane)
		}
		w.converge()
		k.wantCount(kind, 2)
		if key, _ := clusterapi.MachineKeys("shop-md-0.x7k2p"); key != cloud.Key("server/shop-md-0-x7k2p-"+cloud.Hash(8, "shop-md-0.x7k2p")) {
			k.Errorf("the key, which is stored, has become %s", key)
		}
		w.tearDown()
	}
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) { test(k, onNodes+balanced, tiny, "server", cloudsSecret("", o)) })
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) {
		test(k, onVPC+", apiServer: {loadBalancer: {subnets: [{ref: vpc/a}]}}", micro, "instance", credentials)
	})
}

func TestANewMachineThatCannotBeMadeHoldsUpNoOther(t *testing.T) {
	const fixed, borrowed = "ports: [{name: main, addresses: [{address: 10.6.0.50}]}]", "{name: outside, from: {port: {name: spare}}}"
	for name, spec := range map[string]string{
		"the same address": tiny + ", " + fixed,
		"the same port":    tiny + ", ports: [{name: main}, " + borrowed + "]",
		"no trunks":        tiny + ", ports: [{name: main, trunk: {}}]",
		"no volumes":       tiny + ", rootVolume: {sizeGiB: 1}",
		"no image":         "image: {name: typo}, flavor: {name: m1.tiny}",
	} {
		t.Run(name, func(t *testing.T) {
			onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
				o.Sandbox.Configure(func(options *sandbox.Options) {
					options.MissingExtensions, options.MissingServices = []string{"trunk"}, []string{"volumev3"}
				})
				w := k.newWorkload(namespace, "kube", onNodes+balanced, cloudsSecret("", o))
				w.converge()
				o.Client("lab").Create("ports", `{"port": {"network_id": %q, "name": "spare"}}`, w.get().Status.IDs["network/storage"])
				running := w.add("running", tiny+", "+strings.TrimSuffix(fixed, "]")+", "+borrowed+"]", controlPlane)
				w.converge()
				faulty, sound := w.add("faulty", spec, controlPlane), w.add("sound", tiny, controlPlane)
				k.runFor(5 * time.Minute)
				for _, object := range []v1alpha1.Object{get(k, running), get(k, sound), w.get()} {
					k.wantCondition(reconciler.ReadyOf(object), v1alpha1.ReasonConverged, "")
				}
				if w.wantMembers("running", "sound"); !reconciler.NeedsAction(reconciler.ReadyOf(get(k, faulty))) {
					k.Errorf("the faulty one says %v", reconciler.ReadyOf(faulty))
				}
				k.delete(faulty)
				w.converge()
			})
		})
	}
}

func TestOnAWSAMachineOnAMistypedSubnetBlocksNoGroup(t *testing.T) {
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) {
		w := k.newWorkload(namespace, "kube", onVPC+", securityGroups: [{name: nodes}]", credentials)
		faulty := w.add("faulty", micro+", ports: [{name: main, addresses: [{subnet: {name: typo}}], securityGroups: [{ref: nodes}]}]")
		sound := w.add("sound", micro+", ports: [{name: main, securityGroups: [{ref: nodes}]}]")
		k.runFor(3 * time.Minute)
		k.wantCondition(reconciler.ReadyOf(get(k, faulty)), v1alpha1.ReasonBlocked, "typo")
		k.wantCondition(reconciler.ReadyOf(get(k, sound)), v1alpha1.ReasonConverged, "")
	})
}
