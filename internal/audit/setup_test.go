package audit_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/internal/audit"
	"github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/mess"
	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// scene is a simulated cloud with the mess in it.
type scene struct {
	*rig.Cloud
	mess.Mess
	t       *testing.T
	line    *wire.Line
	driver  audit.Driver
	options audit.Options

	aws       *aws.Cloud
	openStack *openstack.Cloud
	user      *rig.Client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newScene(t *testing.T, c *rig.Cloud, planted mess.Mess) *scene {
	s := &scene{Cloud: c, Mess: planted, t: t, line: &wire.Line{Next: wire.Direct(c)}, options: audit.Options{AddressPrice: 2}}
	s.driver = must(c.Connect(t.Context(), s.line)).(audit.Driver)
	return s
}

func openStackScene(t *testing.T, options openstack.Options) *scene {
	options.Bare = true
	c := rig.NewOpenStack(t, options)
	s := newScene(t, c.Cloud, must(mess.OpenStack(t.Context(), mess.InSandbox(c.Sandbox))))
	s.openStack, s.user = c.Sandbox, c.Client("lab")
	return s
}

func onOpenStack(t *testing.T, test func(*scene)) {
	synctest.Test(t, func(t *testing.T) { test(openStackScene(t, openstack.Options{PageSize: 4})) })
}

func onAWS(t *testing.T, test func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		c := rig.NewAWS(t, aws.Options{})
		s := newScene(t, c.Cloud, must(mess.AWS(t.Context(), c.Sandbox)))
		s.aws = c.Sandbox
		test(s)
	})
}

func (s *scene) audit() *audit.Report { return must(audit.Run(s.t.Context(), s.driver, s.options)) }

// idOf takes a label of the mess, or an ID.
func (s *scene) idOf(label string) string {
	if id := s.ID(label); id != "" {
		return id
	}
	return label
}

// want checks a verdict and a piece of its evidence. No verdict stands for no finding.
func (s *scene) want(report *audit.Report, label string, verdict audit.Verdict, evidence string) {
	s.t.Helper()
	got := &audit.Finding{}
	if i := slices.IndexFunc(report.Findings, func(f *audit.Finding) bool { return f.ID == s.idOf(label) }); i >= 0 {
		got = report.Findings[i]
	}
	if got.Verdict != verdict || !strings.Contains(strings.Join(got.Evidence, "; "), evidence) {
		s.t.Errorf("%s is %q with %q, want %q with %q", label, got.Verdict, got.Evidence, verdict, evidence)
	}
}

// wantPlanted checks that the findings are those of the mess, and no others.
func (s *scene) wantPlanted(report *audit.Report) {
	s.t.Helper()
	want, got, labels := map[string]string{}, map[string]string{}, map[string]string{}
	// OVN shows a subport in use as ACTIVE, so there it does not even look idle.
	pluggedIn := func(r wire.Record) bool { return r.ID == s.ID("live subport") && r.Fields["status"] == "ACTIVE" }
	for _, thing := range s.Mess {
		if thing.Label == "live subport" && slices.ContainsFunc(s.Records(), pluggedIn) {
			continue
		}
		if labels[thing.ID] = thing.Label; thing.Verdict != "" {
			want[thing.Label+" "+thing.ID] = thing.Maker + " " + thing.Verdict
		}
	}
	for _, f := range report.Findings {
		got[labels[f.ID]+" "+f.ID] = fmt.Sprint(f.Maker, " ", f.Verdict)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("findings (-planted +found):\n%s", diff)
	}
}

// remove returns why each finding that stays does.
func (s *scene) remove(chosen []*audit.Finding) (map[string]string, error) {
	stays := map[string]string{}
	err := audit.Remove(s.t.Context(), s.driver, s.options, chosen, func(f *audit.Finding, err error) {
		if err != nil {
			stays[f.ID] = err.Error()
		}
	})
	time.Sleep(5 * time.Second)
	return stays, err
}

func (s *scene) has(label string) bool {
	return slices.ContainsFunc(s.Records(), func(r wire.Record) bool { return r.ID == s.idOf(label) })
}

func (s *scene) wantNoWrite() {
	s.t.Helper()
	if writes := s.line.Writes(); len(writes) > 0 {
		s.t.Errorf("it wrote: %s", writes[0].Name)
	}
}

func (s *scene) port(fields string, args ...any) string {
	return s.user.Create("ports", `{"port": {"network_id": "`+s.ID("network")+`", `+fields+`}}`, args...)
}

func (s *scene) bind(label, server string) {
	s.user.Do(http.MethodPut, "ports/"+s.idOf(label), `{"port": {"device_owner": "compute:nova", "device_id": %q}}`, server)
}

func cluster(name string, owners audit.Owners) audit.Cluster {
	return audit.Cluster{Name: name, Read: func(context.Context) (*audit.Owners, error) { return &owners, nil }}
}
