package terraform

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/pace"
)

// snapshot makes each read once until it is ended, so that all the resources of a plan share one observation.
// Terraform configures the provider anew for the apply, which ends it before it decides on any write.
// From then on the engine shares the lists, and operations that began together share what their selectors match.
type snapshot struct {
	connect.Driver
	subnets *newSubnets
	ended   atomic.Bool
	answers sync.Map
}

type answer struct {
	sync.Mutex
	// askedAt is zero until there is one.
	askedAt time.Time
	found   []*cloud.Resource
}

func (s *snapshot) end() { s.ended.Store(true) }

// share asks only if the answer that it has will not do.
func (s *snapshot) share(question string, willDo func(*answer) bool, ask func() ([]*cloud.Resource, error)) ([]*cloud.Resource, error) {
	stored, _ := s.answers.LoadOrStore(question, &answer{})
	a := stored.(*answer)
	a.Lock()
	defer a.Unlock()
	if a.askedAt.IsZero() || !willDo(a) {
		if s.ended.Load() {
			time.Sleep(gathering)
		}
		now := time.Now()
		found, err := ask()
		if err != nil {
			return nil, err
		}
		a.askedAt, a.found = now, found
	}
	return slices.Clone(a.found), nil
}

func always(*answer) bool { return true }

func (s *snapshot) List(ctx context.Context, t cloud.Type, stack string) ([]*cloud.Resource, error) {
	ask := func() ([]*cloud.Resource, error) { return s.Driver.List(ctx, t, stack) }
	if s.ended.Load() {
		return ask()
	}
	return s.share(string(t)+" of "+stack, always, ask)
}

type beganKey struct{}

// beginning notes when an operation began. All that it depends on was there by then, so any later answer serves it.
func beginning(ctx context.Context) context.Context {
	return context.WithValue(ctx, beganKey{}, time.Now())
}

// steady holds the types that a rival's write, or an operation's own, does not change under it.
var steady = map[cloud.Type]bool{cloud.TypeImage: true, cloud.TypeFlavor: true, cloud.TypeNetwork: true, cloud.TypeSubnet: true}

// oldestAnswer bounds how long an operation that waits can miss a change.
const oldestAnswer = 30 * time.Second

func (s *snapshot) Find(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	ask := func() ([]*cloud.Resource, error) { return s.Driver.Find(ctx, selector) }
	if !s.ended.Load() {
		return s.share(selector.String(), always, ask)
	}
	began, inApply := ctx.Value(beganKey{}).(time.Time)
	if !inApply || !steady[selector.Type] {
		return ask()
	}
	var changed time.Time
	if selector.Type == cloud.TypeSubnet && selector.Network != "" {
		var err error
		if changed, err = s.subnets.awaitQuiet(ctx, selector.Network); err != nil {
			return nil, err
		}
	}
	return s.share(selector.String(), func(a *answer) bool {
		age := time.Since(a.askedAt)
		return a.askedAt.After(began) && a.askedAt.After(changed) && (age < pace.PollInterval || len(a.found) > 0 && age < oldestAnswer)
	}, ask)
}

// Check forgets the answers when it hears of an adopted balancer, whose parts AWS's driver lists only from then on.
func (s *snapshot) Check(ctx context.Context, objects *cloud.Objects, expansion *cloud.Expansion) error {
	err := s.Driver.Check(ctx, objects, expansion)
	for _, balancer := range cloud.All[*v1alpha1.LoadBalancer](objects) {
		if balancer.Spec.Adopt != nil {
			s.answers.Clear()
		}
	}
	return err
}
