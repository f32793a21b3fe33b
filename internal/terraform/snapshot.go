package terraform

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// snapshot makes each read once until it is ended, so that all the resources of a plan share one observation.
// Terraform configures the provider anew for the apply, which ends it before it decides on any write.
type snapshot struct {
	driver
	ended   atomic.Bool
	answers sync.Map
}

type answer struct {
	sync.Mutex
	known bool
	found []*cloud.Resource
}

func (s *snapshot) end() { s.ended.Store(true) }

func (s *snapshot) once(question string, ask func() ([]*cloud.Resource, error)) ([]*cloud.Resource, error) {
	if s.ended.Load() {
		return ask()
	}
	stored, _ := s.answers.LoadOrStore(question, &answer{})
	a := stored.(*answer)
	a.Lock()
	defer a.Unlock()
	if !a.known {
		found, err := ask()
		if err != nil {
			return nil, err
		}
		a.known, a.found = true, found
	}
	return slices.Clone(a.found), nil
}

func (s *snapshot) List(ctx context.Context, t cloud.Type, stack string) ([]*cloud.Resource, error) {
	return s.once(string(t)+" of "+stack, func() ([]*cloud.Resource, error) { return s.driver.List(ctx, t, stack) })
}

func (s *snapshot) Find(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	return s.once(selector.String(), func() ([]*cloud.Resource, error) { return s.driver.Find(ctx, selector) })
}

// Check forgets the answers when it hears of an adopted balancer, whose parts AWS's driver lists only from then on.
func (s *snapshot) Check(ctx context.Context, objects *cloud.Objects) error {
	err := s.driver.Check(ctx, objects)
	for _, balancer := range cloud.All[*v1alpha1.LoadBalancer](objects) {
		if balancer.Spec.Adopt != nil {
			s.answers.Clear()
		}
	}
	return err
}
