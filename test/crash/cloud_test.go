package crash

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// trialCloud is the cloud of one trial, with the outsiders who act on it.
type trialCloud struct {
	*rig.Cloud
	openStack *rig.OpenStack
	aws       *rig.AWS
	reseed    func(seed uint64)
	// thief is the outsider's server once it has taken the port stolen.
	thief, stolen string
}

func openStack(t *testing.T, seed uint64) *trialCloud { return ofRelease(t, seed, sandbox.OVN) }

func zed(t *testing.T, seed uint64) *trialCloud { return ofRelease(t, seed, sandbox.Zed) }

func ofRelease(t *testing.T, seed uint64, release sandbox.Release) *trialCloud {
	o := rig.NewOpenStack(t, sandbox.Options{Release: release, Seed: seed, PageSize: 8, BootTime: 3 * time.Second, UnbindTime: 2 * time.Second})
	return &trialCloud{Cloud: o.Cloud, openStack: o, reseed: func(seed uint64) {
		o.Sandbox.Configure(func(options *sandbox.Options) { options.Seed = seed })
	}}
}

func amazon(t *testing.T, seed uint64) *trialCloud {
	a := rig.NewAWS(t, awssandbox.Options{
		Seed: seed, PageSize: 5, Lag: 2500 * time.Millisecond, BootTime: 5 * time.Second,
		HealthTime: 2 * time.Minute, DrainTime: 2 * time.Minute,
	})
	return &trialCloud{Cloud: a.Cloud, aws: a, reseed: func(seed uint64) {
		a.Sandbox.Configure(func(options *awssandbox.Options) { options.Seed = seed })
	}}
}

func withReservedPort(t *testing.T, seed uint64) *trialCloud {
	s := openStack(t, seed)
	client := s.openStack.Client("lab")
	client.Create("ports", `{"port": {"name": "reserved", "network_id": %q}}`, client.List("networks?name=provider")[0].ID)
	return s
}

// suffer brings about a fault, and returns what of it is left for the line to do.
func (s *trialCloud) suffer(fault wire.Fault) wire.Fault {
	switch fault {
	case tokenExpired:
		s.openStack.Sandbox.ExpireTokens()
	case portTaken:
		s.steal()
	default:
		return fault
	}
	return wire.NoFault
}

func isClaimed(port wire.Record) bool {
	return strings.Contains(fmt.Sprint(port.Fields["tags"]), "bc1.")
}

// steal attaches an unbound pool port to a stranger's server: one that is claimed, or else the next to be.
func (s *trialCloud) steal() {
	client := s.openStack.Client("lab")
	free := slices.DeleteFunc(client.List("ports?tags=approved"), func(r wire.Record) bool { return r.Fields["device_id"] != "" })
	rank := func(r wire.Record) string {
		return fmt.Sprint(!isClaimed(r), r.Fields["fixed_ips"].([]any)[0].(map[string]any)["ip_address"])
	}
	slices.SortFunc(free, func(a, b wire.Record) int { return strings.Compare(rank(a), rank(b)) })
	for _, server := range s.State().Kind("server") {
		if rig.KeyOf(server) == "" {
			client.Do(http.MethodPost, "servers/"+server.ID+"/os-interface", `{"interfaceAttachment": {"port_id": %q}}`, free[0].ID)
			s.thief, s.stolen = server.ID, free[0].ID
			return
		}
	}
}

// checkTheft stands in for the comparison with a clean run, which an outsider's attach rules out.
func (s *trialCloud) checkTheft(state rig.State) string {
	claimed := 0
	for _, port := range state.Kind("port") {
		if isClaimed(port) {
			claimed++
			if port.Fields["device_id"] == s.thief || port.Fields["device_id"] == "" {
				return fmt.Sprintf("port %s is claimed, but not on the stack's server", port.ID)
			}
		}
	}
	if servers := len(state.Marked("server/unit-0")) + len(state.Marked("server/unit-1")); claimed != 2 || servers != 2 {
		return fmt.Sprintf("%d servers claim %d ports", servers, claimed)
	}
	return ""
}

func (s *trialCloud) dismissThief() {
	if s.thief != "" {
		// Nova may have unbound it already, when a boot of ours lost the race for it.
		_, _ = s.openStack.Client("lab").Try(http.MethodDelete, "servers/"+s.thief+"/os-interface/"+s.stolen, "")
		time.Sleep(time.Minute)
	}
}

// findDecoys returns the IDs of the strangers' resources that have our names.
func (r *reference) findDecoys() []string {
	var ids []string
	for _, record := range r.foreign {
		if !r.adopts && strings.Contains(fmt.Sprint(record.Fields), r.stack+"-") && !strings.Contains(fmt.Sprint(record.Fields["tags"]), "approved") {
			ids = append(ids, record.ID)
		}
	}
	return ids
}
