package bench

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

func TestHundredServersTakeLittleLongerThanOne(t *testing.T) {
	took := map[int]time.Duration{}
	for _, servers := range []int{1, 100} {
		synctest.Test(t, func(t *testing.T) {
			project, began := rig.NewOpenStack(t, sandbox.Options{BootTime: 30 * time.Second}), time.Now()
			project.Must(rig.Job{Manifest: fleet(t, servers), Latency: 50 * time.Millisecond})
			took[servers] = time.Since(began)
		})
	}
	ratio := took[100].Seconds() / took[1].Seconds()
	t.Logf("on virtual time, 1 server takes %s and 100 take %s: %.2f times as long", took[1], took[100], ratio)
	if ratio > 1.2 {
		t.Error("that is more than 1.2")
	}
}

// The latency and the boot time give a run about as long as one on the lab.
func TestFleetStaysWithinItsReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		project := rig.NewOpenStack(t, sandbox.Options{BootTime: 20 * time.Second, DeleteTime: 5 * time.Second})
		for _, run := range []struct {
			name string
			job  rig.Job
			most int
		}{
			{"apply", rig.Job{Manifest: fleet(t, 20)}, 100},
			{"plan", rig.Job{Manifest: fleet(t, 20), PlanOnly: true}, 20},
			{"destroy", rig.Destroy("fleet"), 60},
		} {
			run.job.Latency = time.Second
			if calls := project.Must(run.job).Line.Calls(); reads(calls) > run.most {
				t.Errorf("%s made %d reads, more than %d: %s", run.name, reads(calls), run.most, tally(calls))
			}
		}
	})
}

func TestPublicAddressesAreMadeWhileServersBoot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		project := rig.NewOpenStack(t, sandbox.Options{BootTime: 20 * time.Second})
		addresses, beforeLastBoot := 0, 0
		for _, call := range project.Must(rig.Job{Manifest: fleet(t, 100), Latency: time.Second}).Line.Calls() {
			switch {
			case call.Write && strings.HasSuffix(call.Path, "floatingips"):
				addresses++
			case call.Write && strings.HasSuffix(call.Path, "servers"):
				beforeLastBoot = addresses
			}
		}
		if addresses != 100 || beforeLastBoot > 20 {
			t.Errorf("%d of %d public addresses were made before the last server", beforeLastBoot, addresses)
		}
	})
}
