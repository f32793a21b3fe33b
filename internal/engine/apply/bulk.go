package apply

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/pace"
)

const (
	// mostInBulk keeps one request well within the settle time, by which a create whose reply is lost must show.
	mostInBulk = 20
	// gathering lets the steps that one resource has freed all join the first request.
	gathering = 10 * time.Millisecond
)

// bulk is one request that creates several resources. The round's lock guards it until done is closed.
type bulk struct {
	creations []cloud.Creation
	done      chan struct{}
	err       error
	// alone is set when each has to be sent by itself.
	alone bool
}

// createInBulk joins the request that is gathering, or starts one. It reports false if the creation is yet to be sent.
func (t *task) createInBulk(creation cloud.Creation) (sent bool, err error) {
	group := creation.Spec.Bulk
	t.mu.Lock()
	b := t.gathering[group]
	leads := b == nil || len(b.creations) == mostInBulk
	if leads {
		b = &bulk{done: make(chan struct{})}
		t.gathering[group] = b
	}
	b.creations = append(b.creations, creation)
	t.mu.Unlock()
	if leads {
		t.sendBulk(group, b)
	}
	<-b.done
	return !b.alone, b.err
}

func (t *task) sendBulk(group string, b *bulk) {
	defer close(b.done)
	closeGroup := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.gathering[group] == b {
			delete(t.gathering, group)
		}
	}
	defer closeGroup()
	if !t.NoWait {
		_ = pace.Sleep(t.ctx, gathering)
	}
	// Its time says nothing of how busy the cloud is, beside that of single writes.
	t.kind.Operation = -1
	b.err = t.write(func(ctx context.Context) error {
		if closeGroup(); len(b.creations) == 1 {
			return t.createOne(ctx, b.creations[0])
		}
		slices.SortFunc(b.creations, func(x, y cloud.Creation) int { return cloud.CompareKeys(x.Mark.Key, y.Mark.Key) })
		made, err := t.Traits.Batcher.CreateBulk(ctx, b.creations)
		if class := cloud.ClassOf(err); err != nil && class != cloud.Unknown && class != cloud.Retry {
			// The cloud has made none of them, and one bad creation must not fail the others.
			b.alone = true
		}
		for _, r := range made {
			if dropped := t.noteMade(r); dropped != nil {
				err = dropped
			}
		}
		return err
	})
}
