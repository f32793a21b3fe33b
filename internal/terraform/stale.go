package terraform

import (
	"context"
	"sync"

	"github.com/berth/berth/internal/cloud"
)

// A killed run can leave a state that has a port and lacks its network. The network is then planned as a create, its ID is
// not known, and all that stands on it would be replaced, although the create only takes the network back.

// marks holds the key of each of the stack's resources by ID. It is read once, and only by a plan that needs it.
type marks struct {
	once sync.Once
	keys map[string]cloud.Key
	err  error
}

// comesBack reports whether a create of this plan will put the resource back in the state.
func (s *session) comesBack(ctx context.Context, id string) (bool, error) {
	s.marks.once.Do(func() {
		plan, err := s.engine.Status(ctx, nil)
		if s.marks.keys, s.marks.err = map[string]cloud.Key{}, err; err == nil {
			for _, step := range plan.Steps {
				s.marks.keys[step.ID] = step.Key
			}
		}
	})
	key := s.marks.keys[id]
	return key != "" && s.ledger.isUnrecorded(key), s.marks.err
}

// expected returns the configuration with the applied ID in place of each unknown one whose resource comes back.
// If the apply brings another after all, Terraform stops at the changed plan, and nothing is replaced.
func (s *session) expected(ctx context.Context, config, state values) (values, error) {
	ctx, cancel := within(ctx, config, "read")
	defer cancel()
	var err error
	var fill func(value, applied any) any
	fill = func(value, applied any) any {
		switch value := value.(type) {
		case unknown:
			if id, isText := applied.(string); isText && err == nil {
				var back bool
				if back, err = s.comesBack(ctx, id); back {
					return id
				}
			}
		case map[string]any:
			for name, field := range value {
				value[name] = fill(field, fieldsOf(applied)[name])
			}
		case []any:
			for i, item := range value {
				if name := fieldsOf(item)[attrName]; name != nil {
					value[i] = fill(item, map[string]any(itemNamed(applied, name)))
				} else if len(items(applied)) == len(value) {
					value[i] = fill(item, items(applied)[i])
				}
			}
		}
		return value
	}
	filled := config.clone()
	fill(map[string]any(filled), map[string]any(state))
	return filled, err
}
