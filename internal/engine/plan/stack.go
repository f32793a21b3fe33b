package plan

import (
	"fmt"

	"github.com/berth/berth/internal/cloud"
)

// CheckStack refuses a stack that this build, or this manager, must not write to.
func (s *Scope) CheckStack() error {
	protected := s.Destroy && s.objects.Stack.Spec.DeletionProtection
	for _, r := range s.Ours() {
		for _, mark := range s.Marks(r) {
			switch {
			case mark.Version != cloud.MarkVersion:
				return fmt.Errorf("stack %s: %s has a mark of version %d, and this build knows only version %d; use a newer Berth",
					s.Stack(), r.Ref(), mark.Version, cloud.MarkVersion)
			case mark.Manager != "" && mark.Manager != s.manager && !s.TakeOver:
				return &ManagerError{Stack: s.Stack(), Manager: mark.Manager, means: s.with(cloud.TakeOver, "")}
			}
			protected = protected || s.Destroy && mark.Protect
		}
	}
	if protected {
		return fmt.Errorf("stack %s has deletionProtection; apply it with deletionProtection: false first", s.Stack())
	}
	return nil
}

// ManagerError says that a stack belongs to another manager.
type ManagerError struct {
	Stack, Manager string
	means          string
}

func (e *ManagerError) Error() string {
	return fmt.Sprintf("stack %s is managed by %s; stop that manager and take the stack over%s, or use another stack name", e.Stack, e.Manager, e.means)
}
