package lease

import "context"

// JournalOf returns the name under which the Terraform provider stores a stack's journal as leases. No stack can have it.
func JournalOf(stack string) string { return stack + "/journal" }

// RemoveJournal deletes what killed runs of the Terraform provider have left, for a stack that is gone.
func (s *Shared) RemoveJournal(ctx context.Context) error {
	journal := New(s.store, Options{Stack: JournalOf(s.Stack)})
	pages, err := journal.list(ctx)
	for _, page := range pages {
		if err == nil {
			err = journal.remove(ctx, page)
		}
	}
	return err
}
