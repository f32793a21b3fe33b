package plan

import (
	"fmt"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// CheckStack refuses a stack that this build, or this manager, must not write to.
func (s *Scope) CheckStack() error {
	for _, r := range s.Ours() {
		for _, mark := range s.Marks(r) {
			switch {
			case mark.Version != cloud.MarkVersion:
				return fmt.Errorf("stack %s: %s has a mark of version %d, and this build knows only version %d; use a newer Berth",
					s.Stack(), r.Ref(), mark.Version, cloud.MarkVersion)
			case mark.Manager != "" && mark.Manager != s.manager && !s.TakeOver:
				return &ManagerError{Stack: s.Stack(), Manager: mark.Manager, means: s.with(cloud.TakeOver, "")}
			}
		}
	}
	// A prune writes nothing either, or it would lift the protection for its own next attempt.
	if s.isProtected() && (s.Destroy || s.Prune && s.prunesAny()) {
		return fmt.Errorf("stack %s has deletionProtection; apply it with deletionProtection: false first", s.Stack())
	}
	return s.checkReadable()
}

// isProtected goes by the marks that the run first saw, so that lifting the protection takes a run of its own.
func (s *Scope) isProtected() bool {
	return s.history.protected || s.objects.Stack.Spec.DeletionProtection
}

func (s *Scope) prunesAny() bool {
	for _, leftovers := range s.leftovers {
		if slices.ContainsFunc(leftovers, func(l *Leftover) bool { return l.pruned && l.goes() }) {
			return true
		}
	}
	return false
}

// checkReadable refuses a stack that has, by the word of another list, something of a type that cannot be listed.
func (s *Scope) checkReadable() error {
	for _, unlisted := range s.traits.Types {
		err := s.Unreadable(unlisted.Type)
		if err == nil || unlisted.ListedWith != "" {
			continue
		}
		for _, info := range s.traits.Types {
			for _, r := range s.OfType(info.Type) {
				if unlisted.Type.Traits().Serves && (r.MadeFor == s.Stack() || s.Marked(r) && r.Mark.Key.Kind() == unlisted.Type.Kind()) {
					return fmt.Errorf("stack %s has a %s, which %s belongs to, and cannot read it: %w", s.Stack(), unlisted.Type, r.Ref(), err)
				}
			}
		}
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
