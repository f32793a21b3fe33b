package terraform

import (
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/pace"
)

const (
	// defaultSlots is how many operations Terraform runs at once unless it is told otherwise.
	defaultSlots = 10
	// patience is how long nothing must have moved before an obstacle is taken to be there for good.
	patience = 10 * time.Second
	// shortPatience is that of an operation that can give up its slot without failing.
	shortPatience = time.Second
	glance        = 250 * time.Millisecond
)

// slots follows the operations under way. Terraform does not know that a port which names only its
// network stands on the subnet, or that a public address needs the router, so one may wait for another.
type slots struct {
	mu    sync.Mutex
	size  int
	taken map[*slot]bool
	// most is how many have been taken at once, and succeeded how many operations have converged.
	most, succeeded int
	// jammedSince is when every slot was first found stuck, and zero if anything has moved since.
	jammedSince time.Time
	// yielded is set once an operation has given up its slot, which shows that there are no more.
	yielded bool
}

func newSlots(size int) *slots { return &slots{size: size, taken: map[*slot]bool{}} }

var parallelismFlag = regexp.MustCompile(`-parallelism[=\s\x00]+(\d+)`)

// parallelism returns the number of Terraform's slots. It does not tell a provider, and only Linux shows its arguments this way.
func parallelism() int {
	arguments, _ := os.ReadFile("/proc/" + strconv.Itoa(os.Getppid()) + "/cmdline")
	size := defaultSlots
	for _, match := range parallelismFlag.FindAllStringSubmatch(os.Getenv("TF_CLI_ARGS")+" "+os.Getenv("TF_CLI_ARGS_apply")+" "+string(arguments), -1) {
		size, _ = strconv.Atoi(match[1])
	}
	return size
}

// slot is one operation. The lock of its slots guards it.
type slot struct {
	*slots
	state slotState
	// mayYield is set when it can give up its slot without failing.
	mayYield bool
	// started holds the resources that the engine has set to work on.
	started map[cloud.Key]bool
}

type slotState int

const (
	working slotState = iota
	// stuck is waiting for something that is not under way, such as a subnet.
	stuck
	// resting is between two attempts, or on the way out.
	resting
)

func (s *slots) take(mayYield bool) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := &slot{slots: s, mayYield: mayYield, started: map[cloud.Key]bool{}}
	s.taken[own] = true
	s.most = max(s.most, len(s.taken))
	return own
}

func (s *slot) leave(converged bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.taken, s); converged {
		s.succeeded, s.jammedSince = s.succeeded+1, time.Time{}
	}
}

func (s *slots) count(state slotState) (count int) {
	for other := range s.taken {
		if other.state == state {
			count++
		}
	}
	return count
}

// become returns the state before, and how many operations have converged.
func (s *slot) become(state slotState) (was slotState, succeeded int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	was, s.state = s.state, state
	return was, s.succeeded
}

// mustMakeRoom takes in an event, and reports whether the operation has to end so that what all wait for can start.
func (s *slot) mustMakeRoom(e engine.Event) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.Outcome == engine.Planned {
		s.started[e.Key], s.state, s.jammedSince = true, working, time.Time{}
	}
	if e.Outcome != engine.Waiting || e.Key == "" || e.ID != "" || s.started[e.Key] || s.state == resting {
		return false
	}
	if s.state = stuck; s.most > s.size || s.count(stuck) < s.size {
		return false
	}
	if s.jammedSince.IsZero() {
		s.jammedSince = time.Now()
	}
	switch jammed := time.Since(s.jammedSince); {
	case s.mayYield && (s.yielded || jammed >= shortPatience):
		s.yielded = true
	case jammed < patience || slices.ContainsFunc(slices.Collect(maps.Keys(s.taken)), func(other *slot) bool { return other.mayYield }):
		return false
	}
	s.state = resting
	return true
}

func (s *slots) converged() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.succeeded
}

// await reports whether something has happened before all operations were idle for that long.
func (s *slots) await(ctx context.Context, longest time.Duration, happened func() bool) bool {
	for idle := time.Duration(0); idle < longest; idle += glance {
		if happened() {
			return true
		}
		s.mu.Lock()
		busy := s.count(working) > 0
		s.mu.Unlock()
		if busy {
			idle = 0
		}
		if pace.Sleep(ctx, glance) != nil {
			return false
		}
	}
	return false
}
