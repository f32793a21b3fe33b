package audit_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/audit"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

// ghost is the ID of no server.
const ghost = "00000000-1111-4222-8333-444444444444"

var clouds = map[string]func(*testing.T, func(*scene)){"openstack": onOpenStack, "aws": onAWS}

func TestItFindsEveryLeakAndNothingInUseWithoutAWrite(t *testing.T) {
	for name, on := range clouds {
		t.Run(name, func(t *testing.T) {
			on(t, func(s *scene) {
				s.wantPlanted(s.audit())
				// By now EC2 has forgotten the terminated instance.
				time.Sleep(2 * time.Hour)
				s.options.MinAge = time.Hour
				s.wantPlanted(s.audit())
				s.wantNoWrite()
			})
		})
	}
}

func TestBerthsOwnStacksHaveNothingLeakedOrSuspect(t *testing.T) {
	for _, example := range []string{"vpn", "fleet", "pool", "control-plane", "own-ipv4"} {
		t.Run(example, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := rig.NewOpenStack(t, openstack.Options{}).Cloud
				if example == "own-ipv4" {
					c = rig.NewAWS(t, aws.Options{}).Cloud
				}
				c.Apply(string(must(os.ReadFile("../../examples/" + example + ".yaml"))))
				s := newScene(t, c, nil)
				s.options.KeepTags = []string{"approved"}
				for _, f := range s.audit().Findings {
					if f.Verdict != audit.Kept {
						t.Errorf("%+v", f)
					}
				}
			})
		})
	}
}

func TestCostCountsBilledAddressesOnly(t *testing.T) {
	onAWS(t, func(s *scene) {
		if got, want := s.audit().Cost, (audit.Cost{Addresses: 3, Price: 2, Monthly: 6}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestQuotaTellsWhatIsUsedAndIdle(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		s.openStack.Configure(func(o *openstack.Options) { o.Quotas = map[string]int{"floatingip": 10} })
		if got := s.audit().Quotas[0]; got.Kind != cloud.TypePublicIP || got.Used != 5 || got.Idle != 2 || got.Limit == nil || *got.Limit != 10 {
			t.Errorf("got %+v", got)
		}
	})
}

func TestMinAgeHidesWhatIsNewOrJustChanged(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		s.options.MinAge = time.Hour
		time.Sleep(2 * time.Hour)
		s.user.Do(http.MethodPut, "floatingips/"+s.ID("VIP's address"), `{"floatingip": {"port_id": null}}`)
		young := s.port(`"name": "young"`)
		report := s.audit()
		s.want(report, "VIP's address", "", "")
		s.want(report, young, "", "")
		if report.Hidden != 2 {
			t.Errorf("%d are hidden, want 2", report.Hidden)
		}
	})
}

func TestAServerThatListsOmitIsNotGone(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		s.openStack.Configure(func(o *openstack.Options) { o.HideServers = true })
		s.wantPlanted(s.audit())
	})
}

func TestWhatMayBeInUseIsNeverLeaked(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		container := s.port(`"name": "store/cart", "device_owner": "compute:kuryr", "device_id": %q`, ghost)
		appliance := s.port(`"device_owner": "compute:appliance", "device_id": "rack-7"`)
		share := s.port(`"device_owner": "manila:share", "device_id": %q`, ghost)
		berths := s.port(`"description": "berth/1 web cli server/web/port/eth0"`)
		s.bind(berths, ghost)
		s.bind("VIP", ghost)
		s.openStack.Edit("port", s.ID("Gardener's port"), func(port map[string]any) { port["status"] = "ACTIVE" })
		report := s.audit()
		s.want(report, container, audit.Suspect, "no mark names an owner")
		s.want(report, appliance, "", "")
		s.want(report, share, "", "")
		s.want(report, berths, audit.Suspect, "stack web may still want it")
		s.want(report, "VIP", audit.Kept, "address pair")
		s.want(report, "Gardener's port", audit.Suspect, "another project's")
	})
}

func TestANextHopIsNotLeakedWithItsServer(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		router := s.user.List("routers")[0].ID
		hop := s.port(`"fixed_ips": [{"ip_address": "10.77.0.177"}]`)
		s.bind(hop, ghost)
		s.want(s.audit(), hop, audit.Leaked, "no longer exists")
		s.user.Do(http.MethodPut, "routers/"+router, `{"router": {"routes": [{"destination": "10.9.0.0/16", "nexthop": "10.77.0.177"}]}}`)
		s.want(s.audit(), hop, audit.Suspect, "leads to it")
	})
}

func TestATrunkIsNoOlderThanItsParent(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		parent := s.port(`"name": "parent"`)
		trunk := s.user.Create("trunks", `{"trunk": {"port_id": %q}}`, parent)
		s.options.MinAge = time.Hour
		time.Sleep(2 * time.Hour)
		s.bind(parent, ghost)
		s.want(s.audit(), trunk, "", "")
		time.Sleep(2 * time.Hour)
		s.want(s.audit(), trunk, audit.Leaked, "no longer exists")
	})
}

// The owner of a shared VPC sees the interfaces and groups of the accounts that use it, and not their instances.
func TestAnotherAccountsResourcesAreNoFindings(t *testing.T) {
	onAWS(t, func(s *scene) {
		for label, kind := range map[string]string{"dead node's interface": "network-interface", "unused group": "security-group", "dead route": "route-table"} {
			id, _, _ := strings.Cut(s.ID(label), "/")
			if err := s.aws.Edit(kind, id, func(fields map[string]any) { fields["ownerId"] = "999999999999" }); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Minute)
			s.want(s.audit(), label, "", "")
		}
	})
}

func TestABalancerInErrorIsFound(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		s.openStack.Edit("loadbalancer", s.ID("balancer"), func(b map[string]any) { b["provisioning_status"] = "ERROR" })
		s.want(s.audit(), "balancer", audit.Suspect, "state ERROR")
	})
}

func TestWithCinderClosedTheReportSaysSo(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		s.line.Next = rig.Forbid("/volumes", s.line.Next)
		rig.Equal(s.t, "the notes", s.audit().Notes, []string{"Cinder is closed to this user, so no volume was read."})
	})
}

func TestWithOctaviaClosedTheReportSaysSoAndAccusesNothingMore(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		open := map[string]audit.Verdict{}
		for _, finding := range s.audit().Findings {
			open[finding.ID] = finding.Verdict
		}
		s.line.Next = rig.Forbid("/lbaas/", s.line.Next)
		report := s.audit()
		rig.Equal(s.t, "the notes", report.Notes, []string{"Octavia is closed to this user, so no load balancer was read."})
		for _, finding := range report.Findings {
			if finding.Verdict != audit.Kept && finding.Verdict != open[finding.ID] {
				s.t.Errorf("%s is %q, and now %s: %s", finding.ID, open[finding.ID], finding.Verdict, finding.Evidence)
			}
		}
	})
}

func TestDeleteRemovesTheLeakedAndNothingElse(t *testing.T) {
	for name, on := range clouds {
		t.Run(name, func(t *testing.T) {
			on(t, func(s *scene) {
				before := s.Records()
				if stays, err := s.remove(must(s.audit().Choose(nil))); err != nil || len(stays) > 0 {
					t.Fatal(stays, err)
				}
				leaked := map[string]bool{}
				for _, thing := range s.Mess {
					leaked[thing.ID] = thing.Verdict == "leaked"
				}
				for _, record := range before {
					if s.has(record.ID) == leaked[record.ID] {
						t.Errorf("%s %s: leaked and still there are both %v", record.Kind, record.ID, leaked[record.ID])
					}
				}
			})
		})
	}
}

func TestEverySuspectCanBeDeletedByName(t *testing.T) {
	for name, on := range clouds {
		t.Run(name, func(t *testing.T) {
			on(t, func(s *scene) {
				report := s.audit()
				var ids []string
				for _, f := range report.Findings {
					if f.Verdict != audit.Kept && f.Problem != audit.SecondAddress && f.Problem != audit.IdleRouter {
						ids = append(ids, f.ID)
					}
				}
				if stays, err := s.remove(must(report.Choose(ids))); err != nil || len(stays) > 0 {
					t.Fatal(stays, err)
				}
				for _, f := range s.audit().Findings {
					if slices.Contains(ids, f.ID) && (f.ID != s.ID("claimed port") || f.Problem != audit.IdlePort) {
						t.Errorf("still found: %+v", f)
					}
				}
				if name == "openstack" && !s.has("claimed port") {
					t.Error("the port went with the stale claim on it")
				}
			})
		})
	}
}

func TestNamingWhatIsKeptOrInUseIsRefused(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		report := s.audit()
		for label, want := range map[string]string{"VIP": "is kept", "live port": "not the ID of a finding", "": "not the ID of a finding"} {
			if chosen, err := report.Choose([]string{s.ID("unused port"), s.ID(label)}); chosen != nil || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%q: got %v, %v", label, chosen, err)
			}
		}
		stays, _ := s.remove(must(report.Choose([]string{s.ID("dead node's port")})))
		if !strings.Contains(stays[s.ID("dead node's port")], "stands on it") {
			t.Errorf("a trunk's parent was named alone: %v", stays)
		}
		s.wantNoWrite()
	})
}

func TestWhatComesIntoUseAfterTheAuditStays(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		ids := []string{s.ID("Gardener's port"), s.ID("unused port"), s.ID("cluster address")}
		chosen := must(s.audit().Choose(ids))
		s.bind("Gardener's port", s.ID("server"))
		stays := 0
		// The address goes first. The other port is taken after the second audit, and before its own turn.
		err := audit.Remove(s.t.Context(), s.driver, s.options, chosen, func(_ *audit.Finding, err error) {
			if s.bind("unused port", s.ID("server")); err != nil {
				stays++
			}
		})
		if err != nil || stays != 2 || !s.has("Gardener's port") || !s.has("unused port") || s.has("cluster address") {
			t.Errorf("%d stayed: %v", stays, err)
		}
	})
}

func TestReadsGrowOnlyWithPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := openStackScene(t, openstack.Options{PageSize: 100})
		reads := func() int {
			before := len(s.line.Calls())
			s.audit()
			return len(s.line.Calls()) - before
		}
		few := reads()
		for range 200 {
			s.port(`"name": "idle"`)
		}
		if many := reads(); many != few+2 {
			t.Errorf("two more pages took the reads from %d to %d", few, many)
		}
	})
}
