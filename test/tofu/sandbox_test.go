//go:build e2e

package tofu

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

const (
	stackName = "shop"
	// atOnce turns off one of the sandbox's delays.
	atOnce = -1
)

// site is a workspace with a sandbox of its own.
type site struct {
	*workspace
	cloud *rig.Cloud
	// before is what the cloud held at the start.
	before rig.State
}

// tap puts a new line between the provider and a simulated OpenStack.
func (s *site) tap(inject func(wire.Call) wire.Fault) *wire.Line {
	cloudsYAML, err := os.ReadFile(filepath.Join(s.dir, "clouds.yaml"))
	s.must(err)
	line := &wire.Line{Next: http.DefaultTransport, Inject: inject}
	s.env = []string{"OS_CLIENT_CONFIG_FILE=" + rig.Proxy(s.t, line, cloudsYAML)}
	return line
}

func onOpenStack(t *testing.T, example string) (*site, *rig.OpenStack) {
	return onRelease(t, example, openstack.OVN)
}

func onRelease(t *testing.T, example string, release openstack.Release) (*site, *rig.OpenStack) {
	simulated := rig.NewOpenStack(t, openstack.Options{Release: release, BootTime: atOnce, DeleteTime: atOnce, ProvisionTime: atOnce, HealthTime: atOnce})
	server := httptest.NewServer(simulated)
	t.Cleanup(server.Close)
	w := newWorkspace(t, example, `stack = "`+stackName+`"`+"\n"+`cloud = "lab"`)
	w.write("clouds.yaml", string(simulated.Sandbox.CloudsYAML(server.URL)))
	w.env = []string{"OS_CLIENT_CONFIG_FILE=" + filepath.Join(w.dir, "clouds.yaml")}
	return &site{w, simulated.Cloud, simulated.State()}, simulated
}

func onAWS(t *testing.T, example string) (*site, *rig.AWS) {
	simulated := rig.NewAWS(t, aws.Options{Lag: 100 * time.Millisecond, BootTime: atOnce, TerminateTime: atOnce, NoThrottling: true, PageSize: atOnce})
	server := httptest.NewServer(simulated)
	t.Cleanup(server.Close)
	w := newWorkspace(t, example, `stack = "`+stackName+`"`+"\n"+`region = "eu-west-1"`+"\n"+`settle_time = "500ms"`,
		"AWS_ENDPOINT_URL="+server.URL, "AWS_ACCESS_KEY_ID="+aws.AccessKeyID, "AWS_SECRET_ACCESS_KEY="+aws.SecretAccessKey)
	return &site{w, simulated.Cloud, simulated.State()}, simulated
}

// made returns what the cloud has gained.
func (s *site) made() rig.State { return s.cloud.State().Without(s.before) }

func (s *site) record(id string) wire.Record {
	s.t.Helper()
	state := s.cloud.State()
	i := slices.IndexFunc(state, func(r wire.Record) bool { return r.ID == id })
	if i < 0 {
		s.t.Fatalf("the cloud has no %s", id)
	}
	return state[i]
}

func (s *site) destroyClean() {
	s.t.Helper()
	s.destroy()
	equal(s.t, "what destroy left", idsOf(s.made()), []string{})
}

func idsOf(state rig.State) []string {
	var ids []string
	for _, record := range state {
		ids = append(ids, record.Kind+" "+record.ID)
	}
	slices.Sort(ids)
	return ids
}
