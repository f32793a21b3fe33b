package terraform

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/pace"
)

const (
	// journalRenewal is how often a live run rewrites its last page, and journalStale how long a dead run's pages stand still.
	journalRenewal = 10 * time.Second
	journalStale   = 30 * time.Second
	journalPoll    = 2 * time.Second
	// gathering lets the operations that start together share one call.
	gathering = 100 * time.Millisecond
)

// journal names the objects that a run has begun to create, from before the first write until Terraform is done with the
// provider, since Terraform saves its state only now and then. What a dead run's journal names, no state need have.
//
// It is kept in the cloud, for a run on another machine, and on this machine, for a kill just as the cloud's copy goes.
type journal struct {
	// store is nil where the cloud is not to hold one.
	store pageStore
	local localJournal
	// lag is how long a read may miss a write.
	lag time.Duration
	// visibleAt is when lists will show all that earlier runs wrote.
	visibleAt time.Time
	run       string

	mu sync.Mutex
	// opened holds what this run has begun, settled what the state has or the cloud lacks, and handed what a later create may take.
	opened, settled, handed map[cloud.Key]bool
	// sighted holds when each page was first listed, by ID.
	sighted map[string]time.Time
	// firstJudged holds when each other run was first asked about.
	firstJudged map[string]time.Time

	// writing guards the rest.
	writing     pace.Lock
	pages       []page
	serial      int
	forbidden   bool
	stopRenewal func()
	// doublesShownBy is when lists will show a page that a create made although it failed.
	doublesShownBy time.Time

	firstLook sync.Once
}

func newJournal(store pageStore, local localJournal, lag time.Duration) *journal {
	return &journal{
		store: store, local: local, lag: lag, visibleAt: time.Now().Add(lag), run: strings.ToLower(rand.Text()[:8]), writing: pace.NewLock(),
		opened: map[cloud.Key]bool{}, settled: map[cloud.Key]bool{}, handed: map[cloud.Key]bool{},
		sighted: map[string]time.Time{}, firstJudged: map[string]time.Time{},
	}
}

func (j *journal) note(in map[cloud.Key]bool, key cloud.Key, value bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if in[key] = value; !value {
		delete(in, key)
	}
}

func (j *journal) keys(in map[cloud.Key]bool) []cloud.Key {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Sorted(maps.Keys(in))
}

// settle says that the state has the object, or that there is nothing of it to recover.
func (j *journal) settle(key cloud.Key) {
	j.note(j.settled, key, true)
	j.note(j.handed, key, false)
}

// handOn lets a later create from this folder take an object that the state is giving up.
func (j *journal) handOn(key cloud.Key) {
	j.note(j.handed, key, true)
	j.local.add(key)
}

// open returns once the journal names the object.
func (j *journal) open(ctx context.Context, key cloud.Key) error {
	j.note(j.opened, key, true)
	j.note(j.settled, key, false)
	j.local.add(key)
	if j.store == nil {
		return nil
	}
	if err := pace.Sleep(ctx, gathering); err != nil {
		return err
	}
	if err := j.writing.Take(ctx); err != nil {
		return err
	}
	defer j.writing.Release()
	for !j.forbidden && !j.isWritten(key) {
		err := j.extend(ctx)
		// Credentials that may not keep a journal in the cloud lose only the recovery from another machine.
		if j.forbidden = err != nil && cloud.ClassOf(err) == cloud.Blocked && ctx.Err() == nil; err != nil && !j.forbidden {
			return fmt.Errorf("writing the run's journal: %w", err)
		}
	}
	if j.stopRenewal == nil && len(j.pages) > 0 {
		j.startRenewal(context.WithoutCancel(ctx))
	}
	return nil
}

func (p page) names(key cloud.Key) bool { return slices.Contains(p.entries, key.ObjectDigest()) }

func (j *journal) isWritten(key cloud.Key) bool {
	return slices.ContainsFunc(j.pages, func(p page) bool { return p.names(key) })
}

// extend rewrites the last page with as many new entries as fit, or begins another.
func (j *journal) extend(ctx context.Context) error {
	missing := slices.DeleteFunc(j.keys(j.opened), j.isWritten)
	kept, last := j.pages, page{}
	if n := len(kept); n > 0 && (len(kept[n-1].entries) < pageSize || len(missing) == 0) {
		kept, last = kept[:n-1], kept[n-1]
	}
	entries := slices.Concat(last.entries, cloud.Each(missing, cloud.Key.ObjectDigest))
	made, err := j.replace(ctx, last, j.run, entries[:min(len(entries), pageSize)])
	if made.id != "" {
		j.pages = append(slices.Clip(kept), made)
	}
	return err
}

// replace makes the new page, if it has entries, before it deletes the old, if there is one. A page that a lost reply doubles goes at the end.
func (j *journal) replace(ctx context.Context, old page, run string, entries []string) (made page, err error) {
	if len(entries) > 0 {
		made, err = pace.Read(ctx, func() (page, error) {
			j.serial++
			p, err := j.store.create(ctx, page{run: run, serial: j.run + strconv.Itoa(j.serial), entries: entries}.String())
			if p.shownBy = time.Now().Add(j.lag); err != nil && cloud.ClassOf(err) == cloud.Unknown {
				j.doublesShownBy = p.shownBy
			}
			return p, err
		})
	}
	if err == nil && old.id != "" {
		err = old.remove(ctx)
	}
	return made, err
}

// remove takes "not found" for an answer only once the page has had the time to show.
func (p page) remove(ctx context.Context) error {
	for attempt := 0; ; attempt++ {
		began := time.Now()
		err := pace.Retry(ctx, func() error { return p.delete(ctx) })
		if err == nil || cloud.ClassOf(err) != cloud.NotFound {
			return err
		}
		if !began.Before(p.shownBy) {
			return nil
		}
		if err := pace.Sleep(ctx, min(pace.BackOff(attempt), pace.PollInterval)); err != nil {
			return err
		}
	}
}

func (j *journal) startRenewal(ctx context.Context) {
	running, stop := context.WithCancel(ctx)
	j.stopRenewal = stop
	go func() {
		for pace.Sleep(running, journalRenewal) == nil && j.writing.Take(running) == nil {
			if running.Err() == nil {
				// A renewal that fails is followed by another before the run counts as dead.
				_ = j.extend(ctx)
			}
			j.writing.Release()
		}
	}()
}

func (j *journal) list(ctx context.Context) ([]page, error) {
	pages, err := pace.Read(ctx, func() ([]page, error) { return j.store.list(ctx) })
	if err != nil && cloud.ClassOf(err) == cloud.Blocked && ctx.Err() == nil {
		return nil, nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, p := range pages {
		if j.sighted[p.id].IsZero() {
			j.sighted[p.id] = time.Now()
		}
	}
	return pages, err
}

// watch starts the clock on other runs' pages, so that it runs while a dead run's lease is waited for.
func (j *journal) watch(ctx context.Context) {
	if j.store != nil {
		j.firstLook.Do(func() { _, _ = j.list(ctx) })
	}
}

// isUnsaved reports whether this run, or one that died or failed, began the object and put it in no state.
func (j *journal) isUnsaved(ctx context.Context, key cloud.Key) (bool, error) {
	if slices.Contains(j.keys(j.opened), key) || slices.Contains(j.keys(j.handed), key) || j.local.has(key) {
		return true, nil
	}
	if j.store == nil {
		return false, nil
	}
	if err := pace.Sleep(ctx, time.Until(j.visibleAt)); err != nil {
		return false, err
	}
	for {
		began := time.Now()
		pages, err := j.list(ctx)
		if err != nil {
			return false, fmt.Errorf("reading earlier runs' journals: %w", err)
		}
		naming := cloud.Where(pages, func(p page) bool { return p.names(key) && p.run != j.run })
		if len(naming) == 0 {
			return false, nil
		}
		if alive, dead := j.judge(pages, naming[0].run, began); alive || dead {
			return dead, nil
		}
		if err := pace.Sleep(ctx, journalPoll); err != nil {
			return false, err
		}
	}
}

// judge tells from a list, and those before it, whether another run still writes its journal. It may be too soon to say.
func (j *journal) judge(pages []page, run string, listedAt time.Time) (alive, dead bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var newest time.Time
	for _, p := range pages {
		if p.run == run && j.sighted[p.id].After(newest) {
			newest = j.sighted[p.id]
		}
	}
	if j.firstJudged[run].IsZero() {
		j.firstJudged[run] = listedAt
	}
	return newest.After(j.firstJudged[run].Add(journalPoll)), listedAt.Sub(newest) >= journalStale
}

// close takes what is settled out of every run's journal. What is left is for the next run to recover.
func (j *journal) close(ctx context.Context) error {
	if err := j.writing.Take(ctx); err != nil {
		return err
	}
	defer j.writing.Release()
	if j.stopRenewal != nil {
		j.stopRenewal()
	}
	settled, handed := j.keys(j.settled), j.keys(j.handed)
	var err error
	if j.store != nil && len(settled) > 0 {
		err = j.strike(ctx, cloud.Each(settled, cloud.Key.ObjectDigest))
	}
	// If Terraform is gone by now, it has not saved its state.
	for _, key := range settled {
		if ctx.Err() == nil && !slices.Contains(handed, key) {
			j.local.remove(key)
		}
	}
	return err
}

func (j *journal) strike(ctx context.Context, entries []string) error {
	if err := pace.Sleep(ctx, time.Until(j.doublesShownBy)); err != nil {
		return err
	}
	listed, err := j.list(ctx)
	pages := map[string]page{}
	for _, p := range slices.Concat(listed, j.pages) {
		pages[p.id] = p
	}
	for _, p := range pages {
		if left := cloud.Without(p.entries, entries); len(left) < len(p.entries) {
			_, failure := j.replace(ctx, p, p.run, left)
			err = errors.Join(err, failure)
		}
	}
	return err
}
