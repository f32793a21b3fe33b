package audit_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/audit"
)

// removeAround deletes an address and then the rest, and meddles between the two, when the second audit is over.
func (s *scene) removeAround(meddle func(), labels ...string) map[string]string {
	ids := []string{s.ID("cluster address")}
	for _, label := range labels {
		ids = append(ids, s.idOf(label))
	}
	stays := map[string]string{}
	if err := audit.Remove(s.t.Context(), s.driver, s.options, must(s.audit().Choose(ids)), func(f *audit.Finding, err error) {
		if f.ID == ids[0] {
			meddle()
		}
		if err != nil {
			stays[f.ID] = err.Error()
		}
	}); err != nil {
		s.t.Fatal(err)
	}
	time.Sleep(5 * time.Second)
	return stays
}

func (s *scene) wantStays(stays map[string]string, label, why string) {
	s.t.Helper()
	if said := stays[s.idOf(label)]; !s.has(label) || !strings.Contains(said, why) {
		s.t.Errorf("%s is there: %v, with %q; want it to stay with %q", label, s.has(label), said, why)
	}
}

func (s *scene) addMember(balancer string) (pool string) {
	pool = s.user.Create("lbaas/pools", `{"pool": {"loadbalancer_id": %q, "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT"}}`, s.ID(balancer))
	time.Sleep(time.Second)
	s.user.Create("lbaas/pools/"+pool+"/members", `{"member": {"address": "10.77.0.9", "protocol_port": 80}}`)
	time.Sleep(time.Second)
	return pool
}

func TestWhatChangesWhileTheUserIsAskedStays(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		chosen := must(s.audit().Choose([]string{s.ID("unused port")}))
		time.Sleep(time.Minute)
		s.user.Do(http.MethodPut, "ports/"+s.ID("unused port"), `{"port": {"description": "Mine. Keep."}}`)
		stays, _ := s.remove(chosen)
		s.wantStays(stays, "unused port", "changed")
	})
}

func TestATrunkWhoseParentIsTakenAtTheLastMomentStays(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		parent := s.port(`"name": "parent"`)
		trunk := s.user.Create("trunks", `{"trunk": {"port_id": %q}}`, parent)
		s.wantStays(s.removeAround(func() { s.bind(parent, s.ID("server")) }, trunk), trunk, "has just changed")
	})
}

func TestABalancerThatGainsAMemberAtTheLastMomentStays(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		s.wantStays(s.removeAround(func() { s.addMember("balancer") }, "balancer"), "balancer", "in use")
	})
}

func TestAPortThatIsRetainedOrPluggedInAtTheLastMomentStays(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		marked := s.port(`"description": "berth/1 web cli port/a"`)
		stays := s.removeAround(func() {
			s.user.Do(http.MethodPut, "ports/"+marked, `{"port": {"description": "berth/1 web cli port/a retain"}}`)
			s.openStack.Edit("port", s.ID("Gardener's port"), func(port map[string]any) { port["status"] = "ACTIVE" })
		}, marked, "Gardener's port")
		s.wantStays(stays, marked, "has just changed")
		s.wantStays(stays, "Gardener's port", "has just changed")
	})
}
