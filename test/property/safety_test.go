package property

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// A safety history does what people and clouds do. Its runs may well fail. What they may not do is cost a server, a disk or an address.
func TestNothingGoesWithoutConsent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, safetyHistory) })
}

// safetyCloud is the cloud of a safety history, and what has been done to it.
type safetyCloud struct {
	*rig.OpenStack
	t    *rapid.T
	user *rig.Client
	// keptDisks holds the IDs of the volumes that were attached by hand or applied with retain.
	keptDisks map[string]bool
	// replaceable holds the servers for whose replacement consent was given, which a later run may finish.
	replaceable map[string]bool
	// replicas is what the run under way asks for.
	replicas int
}

func safetyHistory(t *rapid.T) {
	o := rig.NewOpenStack(t, sandbox.Options{Seed: rapid.Uint64().Draw(t, "seed"), Bare: true, BootTime: time.Second})
	c := &safetyCloud{OpenStack: o, t: t, user: o.Client("lab"), keptDisks: map[string]bool{}, replaceable: map[string]bool{}}
	e := newEstate(t)
	rest, db := e.files()
	first := rig.Job{Manifest: rest + db}
	if rapid.IntRange(0, 7).Draw(t, "lagging") == 7 {
		first.Wrap = (&rig.Lag{By: 3 * time.Second}).Wrap
	}
	c.Must(first)
	c.checkOneOfEach()
	for range rapid.IntRange(1, 4).Draw(t, "steps") {
		for range rapid.IntRange(0, 2).Draw(t, "edits") {
			e.edit(t)
		}
		c.byHand()
		c.step(e)
	}
}

func (c *safetyCloud) servers() rig.State {
	return slices.DeleteFunc(c.State().Kind("server"), func(r wire.Record) bool { return r.Fields["status"] == "DELETED" })
}

// byHand acts on one server. What the cloud refuses is no change.
func (c *safetyCloud) byHand() {
	action := rapid.SampledFrom([]string{"", "", "", "lock", "unlock", "os-stop", "pause", "resize", "attach"}).Draw(c.t, "by hand")
	servers := c.servers()
	slices.SortStableFunc(servers, func(a, b wire.Record) int { return cloud.CompareKeys(rig.KeyOf(a), rig.KeyOf(b)) })
	if action == "" || len(servers) == 0 {
		return
	}
	switch path := "servers/" + servers[rapid.IntRange(0, 2).Draw(c.t, "server")%len(servers)].ID; action {
	case "attach":
		volume := c.user.Create("volumes", `{"volume": {"size": 1}}`)
		c.keptDisks[volume] = true
		time.Sleep(time.Minute)
		_, _ = c.user.Try(http.MethodPost, path+"/os-volume_attachments", `{"volumeAttachment": {"volumeId": %q}}`, volume)
	case "resize":
		_, _ = c.user.Try(http.MethodPost, path+"/action", `{"resize": {"flavorRef": "2"}}`)
	default:
		_, _ = c.user.Try(http.MethodPost, path+"/action", `{%q: null}`, action)
	}
	time.Sleep(time.Minute)
}

// run is one command, with what is wrong around it.
type run struct {
	rig.Job
	estate
	trouble string
}

func (c *safetyCloud) drawRun(e estate) run {
	r := run{estate: e, trouble: rapid.SampledFrom([]string{"", "", "", "kill", "boots fail", "forbidden", "garbled", "wrong file", "empty file", "cut file"}).Draw(c.t, "trouble")}
	r.Stack, r.Timeout = "s", 10*time.Minute
	if r.Destroy = rapid.IntRange(0, 5).Draw(c.t, "destroy") == 5; !r.Destroy {
		r.Prune = rapid.Bool().Draw(c.t, "prune")
		if rapid.IntRange(0, 3).Draw(c.t, "consent") > 0 {
			r.AllowReplace = rig.AllowAll
		}
		if rapid.IntRange(0, 3).Draw(c.t, "targeted") == 3 {
			r.Targets = []cloud.Key{"serverset/web"}
		}
	}
	c.Sandbox.Configure(func(o *sandbox.Options) { o.FailBoots = r.trouble == "boots fail" })
	switch r.trouble {
	case "wrong file":
		r.protected, r.withoutDB = false, true
	case "forbidden":
		r.Wrap = func(next http.RoundTripper) http.RoundTripper { return rig.Forbid("/lbaas/", next) }
	case "garbled":
		list := rapid.SampledFrom([]string{"/loadbalancers", "/servers/detail", "/floatingips"}).Draw(c.t, "list")
		status := rapid.SampledFrom([]int{http.StatusOK, http.StatusForbidden, http.StatusNotFound}).Draw(c.t, "status")
		r.Wrap = func(next http.RoundTripper) http.RoundTripper {
			return rig.Garble(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, list) }, status, next)
		}
	}
	return r
}

// read reports whether the files are accepted, as the command line reads them.
func (r *run) read() bool {
	rest, db := r.files()
	if r.trouble == "cut file" {
		before, after, _ := strings.Cut(rest, fmt.Sprint("replicas: ", r.replicas))
		rest = before + "replicas: " + after
	}
	if r.trouble == "empty file" && db != "" {
		db = ""
		if _, err := manifest.Parse("db.yaml", nil, manifest.Options{NoEmptyFiles: r.Prune, Stack: "s", Cloud: "lab"}); err != nil {
			return false
		}
	}
	var err error
	r.Objects, err = manifest.Parse("stack.yaml", []byte(rest+db), manifest.Options{})
	return err == nil
}

func (c *safetyCloud) step(e estate) {
	r := c.drawRun(e)
	if !r.Destroy && !r.read() {
		return
	}
	before, killAt := c.State(), -1
	c.replicas = e.replicas
	if r.trouble == "kill" {
		killAt = rapid.IntRange(1, 20).Draw(c.t, "killed at")
	}
	var complaints []string
	r.Inject = func(call wire.Call) wire.Fault {
		if !call.Write {
			return wire.NoFault
		}
		if !r.Destroy {
			complaints = append(complaints, c.checkStop(call)...)
		}
		killAt--
		return map[bool]wire.Fault{true: wire.KilledAfter}[killAt == 0]
	}
	result := c.Run(r.Job)
	time.Sleep(time.Minute)
	after := c.State()
	complaints = slices.Concat(complaints, c.checkServers(r, before, after, result.Line.Dead()), c.checkDisks(r, before, after, result.Err == nil), checkNeeds(before, after))
	if result.Err == nil {
		complaints = append(complaints, checkSuccess(r, result, after)...)
		c.checkOneOfEach()
	}
	if len(complaints) > 0 {
		c.t.Fatalf("%s\nThe run ended with: %v", strings.Join(complaints, "\n"), result.Err)
	}
}

func (c *safetyCloud) checkOneOfEach() {
	seen := map[string]bool{}
	for _, r := range c.State() {
		if key := r.Kind + " " + string(rig.KeyOf(r)); rig.KeyOf(r) != "" && r.Kind != "volume" && r.Fields["status"] != "DELETED" && !standsBy(r) {
			if seen[key] {
				c.t.Fatalf("there are two of %s", key)
			}
			seen[key] = true
		}
	}
}
