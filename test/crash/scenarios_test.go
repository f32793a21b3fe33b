package crash

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// scenario is one job from one starting state.
type scenario struct {
	name, stack string
	newCloud    func(t *testing.T, seed uint64) *trialCloud
	// decoy is applied and then disowned, so that strangers' resources have exactly our names.
	decoy string
	// prepare, if set, makes the starting state and returns the job.
	prepare func(*trialCloud) rig.Job
	job     rig.Job
	// adopts is set when destroy removes what was there before, and contested when an outsider may take a pool's port.
	adopts, contested bool
	// ends is set when the job is bound to fail, and is a part of its error.
	ends string
	// tokenless is set where requests are signed, so that no token can expire.
	tokenless bool
	// polls is set where waits take minutes. Of the hundreds of like reads between two writes, only those at each end are tried.
	polls bool
}

func file(path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// lifecycle returns the scenarios that apply a manifest and destroy it.
func lifecycle(name string, base scenario, manifest string) []scenario {
	apply, destroy := base, base
	apply.name, apply.job = name+"-apply", rig.Job{Manifest: manifest}
	destroy.name, destroy.contested = name+"-destroy", false
	destroy.prepare = func(s *trialCloud) rig.Job {
		s.Apply(manifest)
		return rig.Destroy(base.stack)
	}
	return []scenario{apply, destroy}
}

func change(name string, base scenario, before, after string) scenario {
	base.name = name
	base.prepare = func(s *trialCloud) rig.Job {
		s.Apply(before)
		return rig.Job{Manifest: after, Request: engine.Request{Prune: true, AllowReplace: rig.AllowAll}}
	}
	return base
}

func vpnScenarios() []scenario {
	vpn := file("../../examples/vpn.yaml")
	return lifecycle("vpn", scenario{stack: "office-vpn", newCloud: openStack, decoy: vpn}, vpn)
}

// A new kind joins the sweep by appearing in one of these manifests.
func scenarios() []scenario {
	mixed, pool, ready := file("testdata/mixed.yaml"), file("../../examples/pool.yaml"), file("testdata/ready.yaml")
	roll, balancer := file("testdata/roll.yaml"), file("testdata/balancer.yaml")
	nextImage := strings.NewReplacer("{name: cirros}", "{name: cirros-next}").Replace
	dayTwo := scenario{stack: "day-two", newCloud: openStack, decoy: roll}
	ownPorts := strings.Replace(pool, "from: {pool: {ref: approved}}", "network: {name: provider}", 1)
	// Nova cannot change a server group or a key pair, so neither can be disowned.
	ungrouped := regexp.MustCompile(`(?s)kind: (ServerGroup|KeyPair).*?---\napiVersion: \S+\n|\n *(serverGroup|sshKey): [^\n]*`).ReplaceAllString(mixed, "")

	all := vpnScenarios()
	all = append(all, lifecycle("mixed", scenario{stack: "mixed", newCloud: openStack, decoy: ungrouped}, mixed)...)
	all = append(all, lifecycle("pool", scenario{stack: "radio", newCloud: openStack, decoy: ownPorts, contested: true}, pool)...)
	all = append(all, lifecycle("ready", scenario{stack: "ready", newCloud: withReservedPort}, ready)...)
	all = append(all,
		change("update", dayTwo, file("testdata/before-update.yaml"), file("testdata/after-update.yaml")),
		change("roll", dayTwo, roll, nextImage(roll)),
		scenario{name: "adopt", stack: "old", newCloud: openStack, adopts: true, prepare: importDecoys, decoy: file("testdata/before-update.yaml")},
	)
	balanced := scenario{stack: "day-two", newCloud: zed, decoy: balancer}
	all = append(all, lifecycle("balancer", balanced, balancer)...)
	all = append(all, change("balancer-roll", balanced, balancer, nextImage(balancer)))
	return slices.Concat(all, routerScenarios(), subnetPoolScenarios(), serverScenarios(), ovnBalancerScenarios(nextImage), awsScenarios(), awsServerScenarios(), volumeAndRenameScenarios())
}

// routerScenarios have a dual-stack router with several routes, which then changes a subnet and some routes at once.
func routerScenarios() []scenario {
	before := file("testdata/router.yaml")
	after := strings.NewReplacer("{ref: lan/six}", "{ref: lan/next}", "10.3.1.0", "10.3.9.0", "10.0.0.8", "10.0.0.7").Replace(before)
	today, old := scenario{stack: "routed", newCloud: openStack, decoy: before}, scenario{stack: "routed", newCloud: zed, decoy: before}
	return slices.Concat(lifecycle("router", today, before), lifecycle("zed-router", old, before), []scenario{change("router-update", today, before, after)})
}

func ovnBalancerScenarios(nextImage func(string) string) []scenario {
	balancer := file("testdata/ovn-balancer.yaml")
	base := scenario{stack: "day-two", newCloud: openStack, decoy: balancer}
	return append(lifecycle("ovn-balancer", base, balancer), change("ovn-balancer-roll", base, balancer, nextImage(balancer)))
}

func awsScenarios() []scenario {
	own, mixed, balancer := file("../../examples/own-ipv4.yaml"), file("testdata/aws-mixed.yaml"), file("testdata/aws-balancer.yaml")
	nextImage := strings.NewReplacer("abcdef0}\n  flavor", "abcdef1}\n  flavor", "abcdef0}\n    flavor", "abcdef1}\n    flavor").Replace
	// AWS allows a placement group's or balancer's name only once, so those have no decoy.
	shop := scenario{stack: "shop", newCloud: amazon, decoy: own, tokenless: true}
	return slices.Concat(
		lifecycle("aws", shop, own),
		lifecycle("aws-mixed", scenario{stack: "mixed", newCloud: amazon, tokenless: true}, mixed),
		lifecycle("aws-balancer", shop, balancer),
		[]scenario{
			change("aws-roll", shop, own, nextImage(own)),
			change("aws-balancer-roll", scenario{stack: "shop", newCloud: amazon, tokenless: true, polls: true}, balancer, nextImage(balancer)),
		},
	)
}

func (s scenario) plantDecoys(c *trialCloud) {
	if s.decoy != "" {
		c.Must(rig.Job{Stack: c.Apply(s.decoy).Plan.Stack, Request: engine.Request{Disown: true}})
	}
}

// importDecoys returns the job that adopts what the decoy manifest made.
func importDecoys(s *trialCloud) rig.Job {
	driver, err := s.Connect(context.Background(), wire.Direct(s))
	if err != nil {
		s.T.Fatalf("connecting: %v", err)
	}
	imported, err := driver.(cloud.Importer).Import(context.Background(), []cloud.Selector{
		{Type: cloud.TypeServer, Name: "day-two-app"}, {Type: cloud.TypeSecurityGroup, Name: "day-two-web"},
	})
	if err != nil {
		s.T.Fatalf("importing: %v", err)
	}
	stack := &v1alpha1.Stack{Spec: v1alpha1.StackSpec{OpenStack: &v1alpha1.OpenStackCloud{Cloud: "lab"}}}
	stack.Name = "old"
	var text strings.Builder
	if err := manifest.Write(&text, append([]v1alpha1.Object{stack}, imported.Objects...)); err != nil {
		s.T.Fatalf("writing the manifest: %v", err)
	}
	return rig.Job{Manifest: text.String()}
}

// failure returns a run's error, unless it ended as the scenario must.
func (s scenario) failure(result *rig.Result) error {
	switch {
	case s.ends == "":
		return result.Err
	case !strings.Contains(fmt.Sprint(result.Err), s.ends):
		return errors.Join(fmt.Errorf("it did not end with %q", s.ends), result.Err)
	}
	return nil
}

func (s scenario) teardown() rig.Job {
	job := rig.Destroy(s.stack)
	job.IncludeRetained = true
	return job
}

func (s scenario) extraFaults() []wire.Fault {
	if s.tokenless {
		return nil
	}
	if s.contested {
		return []wire.Fault{tokenExpired, portTaken}
	}
	return []wire.Fault{tokenExpired}
}
