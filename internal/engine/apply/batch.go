package apply

import (
	"context"
	"slices"
	"sync"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
)

// batches holds the edits that wait for their queue. The first to get its turn sends them all.
type batches struct {
	mu      sync.Mutex
	waiting map[string][]*queuedEdit
}

// queuedEdit is one edit and its outcome. Only the holder of its queue's turn touches the outcome.
type queuedEdit struct {
	cloud.Edit
	sent   bool
	result *cloud.Resource
	err    error
}

func (b *batches) add(edit *queuedEdit) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = map[string][]*queuedEdit{}
	}
	b.waiting[edit.Live.Queue] = append(b.waiting[edit.Live.Queue], edit)
}

// remove reports whether the edit was still waiting.
func (b *batches) remove(edit *queuedEdit) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := edit.Live.Queue
	i := slices.Index(b.waiting[queue], edit)
	if i < 0 {
		return false
	}
	if b.waiting[queue] = slices.Delete(b.waiting[queue], i, i+1); len(b.waiting[queue]) == 0 {
		delete(b.waiting, queue)
	}
	return true
}

func (b *batches) take(queue string) []*queuedEdit {
	b.mu.Lock()
	defer b.mu.Unlock()
	edits := b.waiting[queue]
	delete(b.waiting, queue)
	return edits
}

// writeInBatch makes an update or a delete along with all the others that wait in its queue.
func (t *task) writeInBatch(d *plan.Decision) error {
	own := &queuedEdit{Edit: cloud.Edit{Live: d.Target}}
	if d.Op == plan.OpUpdate {
		own.Changed = d.Changed
	}
	t.batches.add(own)
	defer t.batches.remove(own)
	err := t.write(func(ctx context.Context) error {
		if t.batches.remove(own) {
			t.sendBatch(ctx, append(t.batches.take(own.Live.Queue), own))
		}
		if !own.sent {
			t.sendBatch(ctx, []*queuedEdit{own})
		}
		return own.err
	})
	if err != nil {
		return err
	}
	t.Observer.Wrote(d.Target.ID, own.result)
	if d.Op == plan.OpDelete {
		t.removed.Store(true)
	}
	return nil
}

func (t *task) sendBatch(ctx context.Context, edits []*queuedEdit) {
	results, err := t.Traits.Batcher.WriteBatch(ctx, cloud.Each(edits, func(e *queuedEdit) cloud.Edit { return e.Edit }))
	if len(edits) > 1 && cloud.ClassOf(err) == cloud.Blocked {
		// One bad edit must not fail the others, so each then goes alone.
		return
	}
	for i, edit := range edits {
		if edit.sent, edit.err = true, err; err == nil {
			edit.result = results[i]
		}
	}
}
