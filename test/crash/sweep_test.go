// Package crash holds the crash sweep. For each scenario it records a clean run,
// then for every call and every fault runs it again, resumes, and checks the six
// promises against the cloud's own state.
package crash

import (
	"fmt"
	"hash/crc32"
	"iter"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
	"github.com/berth/berth/test/sample"
)

// The faults that act on the cloud rather than on the line.
const (
	tokenExpired wire.Fault = "token-expired"
	portTaken    wire.Fault = "port-taken"
)

var (
	writeFaults = []wire.Fault{
		wire.KilledBefore, wire.KilledAfter, wire.KilledLate, wire.ReplyLost, wire.AppliedLate,
		wire.ServerError, wire.GatewayTimeout, wire.Throttled,
	}
	// A read has no effect, so it is all one whether the cloud sees it, and when.
	readFaults = []wire.Fault{wire.KilledAfter, wire.ReplyLost, wire.ServerError, wire.Throttled}
)

// point is one fault at the nth call of one name.
type point struct {
	call  string
	nth   int
	write bool
	fault wire.Fault
	// reviewed has both runs keep to the plan that the scenario starts with.
	reviewed bool
}

func (p point) String() string {
	name := fmt.Sprintf("%s.%d.%s", strings.NewReplacer("/", "_", " ", "_").Replace(p.call), p.nth, p.fault)
	if p.reviewed {
		name += ".reviewed"
	}
	return name
}

// seed comes from the point's name, so that a replay gets the same one in whatever order the calls were recorded.
func (p point) seed() uint64 { return uint64(crc32.ChecksumIEEE([]byte(p.String()))) }

// reference is a scenario's starting state and its run without a fault.
type reference struct {
	scenario
	saved []byte
	// foreign is what was there before the stack.
	foreign rig.State
	// servers are those that the job starts with.
	servers       rig.State
	decoys        []string
	review        *engine.Review
	calls         []wire.Call
	shape, status []string
	// remains is the shape once the stack has been destroyed.
	remains []string
}

func record(t *testing.T, s scenario) *reference {
	r := &reference{scenario: s}
	synctest.Test(t, func(t *testing.T) {
		c := s.newCloud(t, 1)
		s.plantDecoys(c)
		time.Sleep(time.Minute)
		r.foreign = c.State()
		if r.decoys = r.findDecoys(); len(r.decoys) == 0 && s.decoy != "" && !s.adopts {
			t.Fatal("there are no decoys")
		}
		if s.prepare != nil {
			r.job = s.prepare(c)
		}
		time.Sleep(time.Minute)
		r.servers = c.State().Kind("server")
		var err error
		if r.saved, err = c.MarshalJSON(); err != nil {
			t.Fatal(err)
		}
		planning := r.job
		planning.PlanOnly = true
		planned := c.Must(planning).Plan
		rig.CheckPlaceholders(t, planned)
		r.review = planned.Details().Review()
		clean := c.Run(r.job)
		if err := s.failure(clean); err != nil {
			t.Fatal(err)
		}
		for _, event := range clean.Events {
			if event.Outcome == engine.Blocked && s.ends == "" {
				t.Errorf("a run without a fault reported %s as blocked: %s", event.Key, event.Message)
			}
		}
		r.calls, r.shape, r.status = clean.Line.Calls(), c.State().Shape(r.foreign), reportedAddresses(clean, c.State(), r.foreign)
		c.Must(r.teardown())
		r.remains = c.State().Shape(r.foreign)
		if difference := rig.Difference(nil, r.remains); difference != "" && !s.adopts {
			t.Errorf("destroy did not leave the cloud as it was found:\n%s", difference)
		}
	})
	return r
}

func (r *reference) points() []point {
	var points []point
	seen := map[string]int{}
	for i, call := range r.calls {
		seen[call.Name]++
		if r.polls && !call.Write && repeatsBeforeAWrite(call, slices.All(r.calls[i+1:])) && repeatsBeforeAWrite(call, slices.Backward(r.calls[:i])) {
			continue
		}
		faults := readFaults
		if call.Write {
			faults = writeFaults
		}
		for _, fault := range slices.Concat(faults, r.extraFaults()) {
			points = append(points, point{call: call.Name, nth: seen[call.Name], write: call.Write, fault: fault})
		}
		if call.Write {
			points = append(points, point{call: call.Name, nth: seen[call.Name], write: true, fault: wire.KilledAfter, reviewed: true})
		}
	}
	return points
}

// repeatsBeforeAWrite reports whether a read comes twice more before any write does.
func repeatsBeforeAWrite(read wire.Call, calls iter.Seq2[int, wire.Call]) bool {
	repeats := 0
	for _, call := range calls {
		if call.Write || repeats == 2 {
			break
		}
		if call.Name == read.Name {
			repeats++
		}
	}
	return repeats == 2
}

// trial is what one fault and the runs after it came to.
type trial struct {
	hit bool
	// broken names each promise that did not hold.
	broken []string
}

// try runs the job with one fault. Sabotage, if set, alters every job, to show that the sweep can fail.
func (r *reference) try(t *testing.T, p point, seed uint64, sabotage func(*rig.Job)) (result trial) {
	synctest.Test(t, func(t *testing.T) {
		// Every bubble starts at the same instant, which is before the saved state's times.
		time.Sleep(3 * time.Hour)
		c := r.newCloud(t, seed)
		if err := c.UnmarshalJSON(r.saved); err != nil {
			t.Fatal(err)
		}
		c.reseed(seed)
		job := r.job
		if p.reviewed {
			job.Review = r.review
		}
		if sabotage != nil {
			sabotage(&job)
		}
		faulty, remaining := job, p.nth
		faulty.Inject = func(call wire.Call) wire.Fault {
			if call.Name != p.call {
				return wire.NoFault
			}
			if remaining--; remaining != 0 {
				return wire.NoFault
			}
			result.hit = true
			return c.suffer(p.fault)
		}
		ended, wait := c.Start(faulty)
		<-ended
		if p.reviewed {
			// What the killed run left half done must show in the very first list, which is the harder case.
			time.Sleep(time.Minute)
		}
		resumed := c.Run(job)
		result.broken = r.check(c, job, p.fault, wait(), resumed)
	})
	return result
}

const leaseRenewal = "PUT /network/v2.0/subnetpools/ID"

// "go test" tries one point in this many. BERTH_SWEEP=all, as in make sweep, takes every one.
const pointsPerTrial = 41

// The trials make much garbage and keep little.
func TestMain(m *testing.M) {
	debug.SetGCPercent(800)
	m.Run()
}

func TestSweep(t *testing.T) {
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			r := record(t, s)
			if t.Failed() {
				return
			}
			points := r.points()
			chosen := sample.OneIn(t, pointsPerTrial, cloud.Each(points, point.String))
			tried, hit, failures := 0, 0, 0
			for _, p := range points {
				if !chosen[p.String()] || failures == 5 {
					continue
				}
				passed := t.Run(p.String(), func(t *testing.T) {
					result := r.try(t, p, p.seed(), nil)
					if tried++; result.hit {
						hit++
					}
					// How many lists are shared depends on scheduling, and renewals on the run's length. Any other write must come up again.
					if !result.hit && p.write && p.nth == 1 && p.call != leaseRenewal {
						t.Error("the run never made this write")
					}
					if len(result.broken) > 0 {
						t.Errorf("%s\nreplay: BERTH_SWEEP=all go test ./test/crash -run '%s$'", strings.Join(result.broken, "\n"), t.Name())
					}
				})
				if !passed {
					failures++
				}
			}
			t.Logf("%d calls, %d faults injected at %d points", len(r.calls), hit, tried)
		})
	}
}
