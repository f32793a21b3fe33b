//go:build e2e

package lab

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestOVNAServerOutlivesAFailedReplacementAndAResize(t *testing.T) {
	t.Parallel()
	rig.NeedLab(t, rig.OVNLab)
	s := newStack(t)
	larger, unplaceable := s.privateFlavor(), s.imageThatNoHostTakes()
	s.before = s.contents()
	manifest := func(image, flavor, root string) string {
		return rig.Manifest("s", rig.LAN, rig.Edge, webFromAnywhere, fmt.Sprintf(
			"Server db: image: {name: %s}, flavor: {%s}, rootVolume: {%s}, %sports: [{name: main, network: {ref: lan}, securityGroups: [{ref: web}], publicIP: {}}]",
			image, flavor, root, serving("db")))
	}
	s.apply(manifest("cirros", "name: m1.tiny", "sizeGiB: 1"))
	first := s.state()
	id, public := s.one(first, "server/db").ID, s.publicAddress(first, "server/db/port/main/ip")
	volume := s.user.Create("volumes", `{"volume": {"size": 1}}`)
	// It is not the stack's, so a destroy has to leave it.
	s.before = append(s.before, wire.Record{ID: volume})
	ofVolume := func(field string) func() string {
		return func() string {
			return fmt.Sprint(s.user.Do(http.MethodGet, "volumes/"+volume, "")[field])
		}
	}
	settles(t, "the volume", "available", ofVolume("status"))
	s.user.Do(http.MethodPost, "servers/"+id+"/os-volume_attachments", `{"volumeAttachment": {"volumeId": %q}}`, volume)
	settles(t, "the volume", "in-use", ofVolume("status"))
	wantServing := func(after, id string) {
		t.Helper()
		state := s.state()
		rig.Equal(t, "the server after "+after, s.one(state, "server/db").ID, id)
		rig.Equal(t, "its port", s.one(state, "server/db/port/main").ID, s.one(first, "server/db/port/main").ID)
		rig.Equal(t, "whether it has the volume", strings.Contains(ofVolume("attachments")(), id), true)
		settles(t, "the answer after "+after, "db", func() string { return get(public + ":80") })
	}

	failed := s.start(nil, manifest(unplaceable, "name: m1.tiny", "sizeGiB: 1"), "apply", "--yes", "--allow-replace").wait()
	if said := failed.stderr.String(); failed.exit != 1 || !strings.Contains(said, "is back as it was") || !strings.Contains(said, "No valid host") {
		t.Errorf("the replacement exited with %d:\n%s\n%s", failed.exit, &failed.stdout, said)
	}
	wantServing("a replacement that failed", id)

	resized := manifest("cirros", "id: "+larger, "sizeGiB: 2, retain: true")
	s.apply(resized, "--allow-replace")
	s.wantQuiet(resized)
	wantServing("a resize", id)

	s.apply(resized, "--replace", "server/db")
	if successor := s.one(s.state(), "server/db").ID; successor == id {
		t.Error("the server was not replaced")
	} else {
		wantServing("a replacement", successor)
	}
	rig.Equal(t, "the disks that destroy lists", strings.Count(s.destroy().stdout.String(), ": it is retained"), 4)
	s.destroyClean("--include-retained")
	rig.Equal(t, "the number of volumes", len(s.user.List("volumes")), 1)
}

func (p *project) privateFlavor() string {
	admin := client(p.t, "lab-admin")
	id := admin.Create("flavors", `{"flavor": {"name": "larger-%s", "vcpus": 1, "ram": 1024, "disk": 1, "os-flavor-access:is_public": false}}`, p.id)
	admin.Do(http.MethodPost, "flavors/"+id+"/action", `{"addTenantAccess": {"tenant": %q}}`, p.id)
	p.t.Cleanup(func() { admin.Do(http.MethodDelete, "flavors/"+id, "") })
	return id
}

func (p *project) imageThatNoHostTakes() string {
	name := "for-no-host-" + p.id
	id := p.user.Do(http.MethodPost, "images", `{"name": %q, "disk_format": "raw", "container_format": "bare", "trait:HW_CPU_AARCH64_AES": "required"}`, name)["id"]
	p.user.Upload(fmt.Sprint("images/", id, "/file"), "nothing")
	p.t.Cleanup(func() { p.user.Do(http.MethodDelete, fmt.Sprint("images/", id), "") })
	return name
}

// askOften asks every 100 ms until it is stopped, and counts the requests and those that got no answer.
func askOften(t *testing.T, front string) (stop func() (asked, failed int64)) {
	var asked, failed atomic.Int64
	var asking sync.WaitGroup
	done := make(chan struct{})
	asking.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
				asking.Go(func() {
					if asked.Add(1); get(front) == noAnswer {
						failed.Add(1)
						t.Logf("no answer at %s", time.Now().Format(time.StampMilli))
					}
				})
			}
		}
	})
	stop = sync.OnceValues(func() (int64, int64) {
		close(done)
		asking.Wait()
		return asked.Load(), failed.Load()
	})
	t.Cleanup(func() { stop() })
	return stop
}

func TestOVNRollLosesNoRequest(t *testing.T) {
	t.Parallel()
	rig.NeedLab(t, rig.OVNLab)
	s := newStack(t)
	manifest := func(generation int) string {
		slow := strings.Replace(serving(fmt.Sprint("$(hostname) ", generation)), "mkdir", "sleep 5; mkdir", 1)
		return rig.Manifest("s", rig.LAN, rig.Edge, webFromAnywhere,
			fmt.Sprintf("ServerSet web: replicas: 3, template: {generation: %d, %sports: [{name: main, network: {ref: lan}, securityGroups: [{ref: web}]}]}", generation, rig.Tiny+slow),
			"LoadBalancer front: subnets: [{ref: lan/main}], publicIP: {}, listeners: [{name: web, port: 80, healthCheck: {}, members: [{serverSet: {ref: web}}]}]")
	}
	s.apply(manifest(1))
	front := s.state().Kind("floatingip")[0].Fields["floating_ip_address"].(string) + ":80"
	wantServed := func(generation int) {
		t.Helper()
		settles(t, "who answers", []string{
			fmt.Sprint(s.name, "-web-0 ", generation), fmt.Sprint(s.name, "-web-1 ", generation), fmt.Sprint(s.name, "-web-2 ", generation),
		}, func() []string { return answers(front) })
	}
	wantServed(1)
	stop := askOften(t, front)
	// The first server is replaced by one run, the second by two, and the third by the run after the kill.
	if killed := s.start(wire.At("POST /v2.1/servers server/web-1", 1, wire.KilledAfter), manifest(2), "apply", "--yes", "--allow-replace").wait(); !killed.line.Dead() {
		t.Fatalf("the roll was not killed:\n%s\n%s", &killed.stdout, &killed.stderr)
	}
	s.apply(manifest(2), "--allow-replace")
	wantServed(2)
	asked, failed := stop()
	t.Logf("%d requests, of which %d failed", asked, failed)
	rig.Equal(t, "the number of requests that failed", failed, 0)
	s.destroyClean()
}
