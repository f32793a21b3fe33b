package terraform

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/lease"
)

// page is a part of one run's journal in the cloud. It never changes: a new one is made, and the old one deleted.
type page struct {
	// run tells which run wrote it, and serial makes its text unique.
	run, serial string
	// entries are the short digests of objects' keys.
	entries []string

	id     string
	delete func(context.Context) error
	// shownBy is set on a page of this run. Until then, a cloud whose reads lag may deny having it.
	shownBy time.Time
}

// pageSize is how many entries fit a description or a name beside the longest stack name.
const pageSize = 24

func (p page) String() string {
	return strings.Join(append([]string{p.run, p.serial}, p.entries...), ".")
}

func parsePage(id, text string, remove func(context.Context) error) page {
	words := append(strings.Split(text, "."), "")
	return page{run: words[0], serial: words[1], entries: words[min(2, len(words)-1) : len(words)-1], id: id, delete: remove}
}

// pageStore keeps pages in resources that cost nothing.
type pageStore interface {
	list(ctx context.Context) ([]page, error)
	create(ctx context.Context, text string) (page, error)
}

// leasePages stores them as the leases of a name that no stack can have.
type leasePages struct {
	cloud.Leaser
	stack string
}

func (s leasePages) name() string { return lease.JournalOf(s.stack) }

func (s leasePages) page(stored cloud.Lease) page {
	return parsePage(stored.ID, stored.Holder, func(ctx context.Context) error { return s.DeleteLease(ctx, stored, false) })
}

func (s leasePages) list(ctx context.Context) ([]page, error) {
	leases, err := s.Leases(ctx, s.name())
	return cloud.Each(leases, s.page), err
}

func (s leasePages) create(ctx context.Context, text string) (page, error) {
	stored, err := s.CreateLease(ctx, s.name(), text)
	return s.page(stored), err
}

// groupPages stores them as the stack's empty server groups, on a cloud without leases. No block can have such a name.
type groupPages struct {
	cloud.Driver
	stack *v1alpha1.Stack
}

const groupPagePrefix = "journal."

func (s groupPages) page(group *cloud.Resource, text string) page {
	return parsePage(group.ID, text, func(ctx context.Context) error { return s.Delete(ctx, group) })
}

func (s groupPages) list(ctx context.Context) (pages []page, err error) {
	groups, err := s.List(ctx, cloud.TypeServerGroup, s.stack.Name)
	for _, group := range groups {
		mark := cloud.OrZero(group.Mark)
		if text, ok := strings.CutPrefix(mark.Key.Name(), groupPagePrefix); ok && mark.Stack == s.stack.Name && group.State != cloud.Gone && group.State != cloud.Deleting {
			pages = append(pages, s.page(group, text))
		}
	}
	return pages, err
}

func (s groupPages) create(ctx context.Context, text string) (page, error) {
	group := &v1alpha1.ServerGroup{Spec: v1alpha1.ServerGroupSpec{Policy: v1alpha1.AntiAffinity}}
	group.Name = groupPagePrefix + text
	desired, err := expandOne(s, s.stack, cloud.KeyOf(group), group)
	if err != nil {
		return page{}, err
	}
	made, err := s.Create(ctx, cloud.Creation{Type: desired.Type, Mark: cloud.NewMark(s.stack.Name, cloud.ManagerTerraform, desired.Key), Spec: desired.Spec(emptyView{})})
	if err != nil {
		return page{}, err
	}
	return s.page(made, text), nil
}

// emptyView is for the spec of a new resource that refers to nothing.
type emptyView struct{ pastView }

func (emptyView) Live() *cloud.Resource { return nil }
func (emptyView) Adopts() bool          { return false }

// localJournal is a folder with an empty file for each entry. It is outside the configuration, so that a copy of that does not
// have it. It is only an aid, so what cannot be written is done without.
type localJournal string

// localJournalOf returns the folder for this working directory, workspace and backend.
func localJournalOf(stack string, project cloud.Project) localJournal {
	cache, noCache := os.UserCacheDir()
	here, nowhere := os.Getwd()
	if noCache != nil || nowhere != nil {
		return ""
	}
	identity := []string{stack, project.ID, project.Region, here, os.Getenv("TF_WORKSPACE")}
	for _, name := range []string{"environment", "terraform.tfstate"} {
		content, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform"), name))
		identity = append(identity, string(content))
	}
	return localJournal(filepath.Join(cache, "berth", "journal", cloud.Hash(32, identity...)))
}

func (l localJournal) path(key cloud.Key) string { return filepath.Join(string(l), key.Digest()) }

func (l localJournal) has(key cloud.Key) bool {
	_, err := os.Stat(l.path(key))
	return l != "" && err == nil
}

func (l localJournal) add(key cloud.Key) {
	if l != "" && os.MkdirAll(string(l), 0o700) == nil {
		_ = os.WriteFile(l.path(key), nil, 0o600)
	}
}

func (l localJournal) remove(key cloud.Key) {
	if l != "" && os.Remove(l.path(key)) == nil {
		// This fails until the folder is empty.
		_ = os.Remove(string(l))
	}
}
