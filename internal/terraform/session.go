package terraform

import (
	"context"
	"errors"
	"log"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/pace"
)

// session is what the resources of one configured provider share: one engine, and so one lease and one view of the cloud.
type session struct {
	stack *v1alpha1.Stack
	// connected is the cloud itself, and driver the engine's way to it.
	connected connect.Driver
	driver    *snapshot
	engine    *engine.Engine
	// lag is how long a read may miss a write.
	lag               time.Duration
	takeOver, recover bool

	ledger  *ledger
	journal *journal
	slots   *slots
	subnets *newSubnets
	marks   marks
}

func newSession(connected connect.Driver, stack *v1alpha1.Stack, options engine.Options) *session {
	s := &session{stack: stack, connected: connected, ledger: newLedger(), slots: newSlots(parallelism()), subnets: newNewSubnets()}
	s.driver, options.Series = &snapshot{Driver: singleObjectDriver{connected}, subnets: s.subnets}, true
	s.engine = engine.New(s.driver, options)
	traits := connected.Traits()
	if traits.ReadsLag {
		s.lag = s.engine.SettleTime
	}
	var store pageStore
	if traits.Leaser == nil {
		store = groupPages{connected, stack}
	} else if !options.NoLease {
		store = leasePages{traits.Leaser, stack.Name}
	}
	s.journal = newJournal(store, localJournalOf(stack.Name, traits.Project), s.lag)
	return s
}

func (s *session) onAWS() bool { return s.stack.Spec.AWS != nil }

// closingTime bounds how long Terraform is kept waiting at the end.
const closingTime = time.Minute

// close ends the run. The journal goes last, so that this machine's copy outlasts every write.
func (s *session) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, closingTime)
	defer cancel()
	s.engine.Close()
	if err := s.journal.close(ctx); err != nil {
		// Terraform takes no diagnostic by now, but logs what a provider writes.
		log.Printf("[WARN] the run's journal stays in the cloud until the next plan or apply: %v", err)
	}
}

// request returns the request for one object.
func (s *session) request(key cloud.Key, objects *cloud.Objects) engine.Request {
	return engine.Request{Objects: objects, Targets: []cloud.Key{key}, TakeOver: s.takeOver, AllOrNothing: objects != nil}
}

var (
	errJammed = errors.New("every slot of the run was waiting, so this one made room")
	errNoSlot = errors.New("a resource that waits holds one of the run's slots, so what it waits for may have been unable to start. " +
		"Apply again to finish. To avoid this, name the subnet in fixed_ips, add depends_on, or raise -parallelism above the number that wait")
)

// apply tries again while other resources of the run may yet clear the way. With mayYield, it is the first to give up its slot.
func (s *session) apply(ctx context.Context, request engine.Request, mayYield bool) (plan *engine.Plan, err error) {
	s.driver.end()
	own := s.slots.take(mayYield)
	defer func() { own.leave(err == nil) }()
	ctx, stop := context.WithCancelCause(beginning(ctx))
	defer stop(nil)
	request.Observe = func(e engine.Event) {
		tflog.Info(ctx, e.Message, map[string]any{"key": e.Key, "id": e.ID, "action": e.Action, "outcome": e.Outcome})
		if own.mustMakeRoom(e) {
			stop(errJammed)
		}
	}
	for s.subnets.isWaitedFor(borrowedPorts(request.Objects)) {
		request.Observe(engine.Event{Key: request.Targets[0], Outcome: engine.Waiting, Message: "waiting for its port to have an address"})
		if pace.Sleep(ctx, pace.PollInterval) != nil {
			return nil, errors.Join(context.Cause(ctx), errNoSlot)
		}
	}
	for last := false; ; {
		_, before := own.become(working)
		plan, err = s.engine.Apply(ctx, request)
		if was, _ := own.become(resting); err != nil && was != working && ctx.Err() != nil && !errors.Is(err, context.Canceled) {
			return plan, errors.Join(err, errNoSlot)
		}
		if last || !mayClear(request, err) {
			return plan, err
		}
		if last = !s.slots.await(ctx, patience, func() bool { return s.slots.converged() > before }); ctx.Err() != nil {
			return plan, err
		}
	}
}

// borrowedPorts returns the IDs of the ports that servers name.
func borrowedPorts(objects *cloud.Objects) (ids []string) {
	if objects == nil {
		return nil
	}
	for _, server := range objects.Servers() {
		for _, port := range server.Ports {
			ids = append(ids, cloud.OrZero(cloud.OrZero(port.From).Port).ID)
		}
	}
	return ids
}

func mayClear(request engine.Request, err error) bool {
	obstacles := obstaclesOf(err)
	return obstacles != nil && (request.Destroy || !slices.ContainsFunc(obstacles, func(step *engine.Step) bool { return step.Type != cloud.TypePublicIP }))
}

// obstaclesOf returns nil unless an apply went as far as it could, and so ended with a fresh look at the cloud.
func obstaclesOf(err error) []*engine.Step {
	if incomplete, ok := errors.AsType[*engine.IncompleteError](err); ok && incomplete.Cause == nil {
		return incomplete.Obstacles
	}
	return nil
}
