//go:build e2e

package tofu

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// clouds holds a small configuration for each simulated cloud.
var clouds = map[string]func(*testing.T) *site{
	"openstack": func(t *testing.T) *site {
		s, _ := onOpenStack(t, "vpn")
		return s
	},
	"aws": func(t *testing.T) *site {
		f := fleetOnAWS(t)
		f.write("main.tf", block("server", "a", `name = "a"`, f.template(f.flavors[0])))
		return f.site
	},
}

func onEachCloud(t *testing.T, test func(t *testing.T, newSite func(*testing.T) *site)) {
	t.Parallel()
	for name, newSite := range clouds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newSite)
		})
	}
}

func TestASecondStateTakesNothing(t *testing.T) {
	onEachCloud(t, func(t *testing.T, newSite func(*testing.T) *site) {
		s := newSite(t)
		s.apply()
		line := s.tapEither(nil)
		staging := s.elsewhere()
		output, err := staging.try("apply", "-auto-approve")
		equal(t, "whether the copy's apply failed", err != nil, true)
		s.says(output, "has network/lan already", fmt.Sprintf("import it as %q", s.state()["berth_network.lan"].id()), "recover = true")
		staging.destroy()
		equal(t, "the copy's writes", line.Writes(), []wire.Call{})
	})
}

// tapEither is tap for either cloud.
func (s *site) tapEither(inject func(wire.Call) wire.Fault) *wire.Line {
	endpoint, onAWS := strings.CutPrefix(s.env[0], "AWS_ENDPOINT_URL=")
	if !onAWS {
		return s.tap(inject)
	}
	target, err := url.Parse(endpoint)
	s.must(err)
	line := &wire.Line{Next: wire.Direct(s.cloud), Inject: inject}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Transport:    line,
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	s.t.Cleanup(server.Close)
	s.env = slices.Concat([]string{"AWS_ENDPOINT_URL=" + server.URL}, s.env[1:])
	return line
}

// applyUntilKilled kills OpenTofu and the provider when the line says so.
func (w *workspace) applyUntilKilled(line *wire.Line) string {
	command, output := w.command("apply", "-auto-approve")
	started := make(chan struct{})
	line.Killed = func() {
		<-started
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
	}
	w.must(command.Start())
	close(started)
	_ = command.Wait()
	return output.String()
}

func kindCounts(state rig.State) map[string]int {
	counts := map[string]int{}
	for _, record := range state {
		counts[record.Kind]++
	}
	return counts
}

// The run after a kill is on the same machine, or on another, where only the cloud can tell of the kill.
func TestAKilledApplyIsFinishedByTheNext(t *testing.T) {
	onEachCloud(t, func(t *testing.T, newSite func(*testing.T) *site) {
		clean := newSite(t)
		line := clean.tapEither(nil)
		clean.apply()
		writes, points := len(line.Writes()), map[string]func(*testing.T){}
		for nth := 1; nth <= writes; nth++ {
			for _, moves := range []bool{false, true} {
				if !thorough() && (nth != writes*2/3 || !moves) {
					continue
				}
				points[fmt.Sprintf("write %d elsewhere=%t", nth, moves)] = func(t *testing.T) {
					s := newSite(t)
					s.killAndFinish(nth, len(clean.state()), moves)
					equal(t, "the cloud", kindCounts(s.made()), kindCounts(clean.made()))
					s.destroyClean()
				}
			}
		}
		sideBySide(t, 8, points)
	})
}

// journalSlack is how many fewer writes than the clean run another may need.
const journalSlack = 8

func (s *site) killAndFinish(nth, resources int, elsewhere bool) {
	line := s.tapEither(func(call wire.Call) wire.Fault {
		if call.Write {
			if nth--; nth == 0 {
				return wire.KilledAfter
			}
		}
		return wire.NoFault
	})
	output := s.applyUntilKilled(line)
	if !line.Dead() {
		// The journal's writes vary from run to run, so the last few points may never come. The run must then be whole.
		if nth > journalSlack {
			s.t.Fatalf("the run ended %d writes before its kill:\n%s", nth, output)
		}
		s.says(output, fmt.Sprint(resources, " added"))
		return
	}
	// The very last write takes the journal out of the cloud, before OpenTofu saves its state. Only this machine knows then.
	ended := strings.Count(output, "Creation complete") == resources && !strings.Contains(fmt.Sprint(s.made()), "journal")
	if s.tapEither(nil); elsewhere && !ended {
		// The state is shared, and the home folder is not.
		s.env = append(s.env, "HOME="+s.t.TempDir())
	}
	s.apply()
}

func TestAStateOfTheReleasedProviderPlansEmpty(t *testing.T) {
	t.Parallel()
	// The release could not make a router on OVN.
	first, _ := onRelease(t, "", openstack.Zed)
	second, _ := onAWS(t, "")
	for example, s := range map[string]*site{"openstack": first, "aws": second} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			s.t = t
			s.useRelease(example)
			s.apply()
			s.cliConfig = cliConfig
			line := s.tapEither(nil)
			s.wantEmptyPlan()
			s.says(s.apply(), "0 added, 0 changed, 0 destroyed")
			equal(t, "the writes", line.Writes(), []wire.Call{})
		})
	}
}

// useRelease takes the last release's provider and one of its examples.
func (s *site) useRelease(example string) {
	released, err := filepath.Abs("../../bin/released")
	s.must(err)
	files, _ := filepath.Glob(filepath.Join(released, "examples/terraform", example, "*.tf"))
	if len(files) == 0 {
		s.t.Fatal("this test needs the last release; run make bin/released/terraform-provider-berth")
	}
	for _, file := range files {
		if content, err := os.ReadFile(file); filepath.Base(file) != "provider.tf" {
			s.must(err)
			s.write(filepath.Base(file), string(content))
		}
	}
	if example == "openstack" {
		// The release encoded this a second time, and the server must stay all the same.
		s.write("override.tf", block("server", "main", `user_data = base64gzip("#cloud-config")`))
	}
	s.install(map[string]string{berthSource: released})
}
