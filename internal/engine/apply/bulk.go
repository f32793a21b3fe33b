package apply

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/pace"
)

const (
	mostInBulk = 20
	// bulkAllowance is added to the settle time of a bulk request whose reply is lost, as a busy cloud takes a second for each port.
	// It is shorter than the time for which a dead writer's lease stands.
	bulkAllowance = mostInBulk * time.Second
	// gathering lets the steps that one resource has freed all join the first request.
	gathering = 10 * time.Millisecond
)

// queuedCreation is one resource that waits for a bulk request. Its outcome is set before done is closed.
type queuedCreation struct {
	cloud.Creation
	done chan struct{}
	err  error
	// alone is set when it has to be sent by itself.
	alone bool
}

// createInBulk queues the creation with the others of its group. It reports false if the creation is yet to be sent.
func (t *task) createInBulk(creation cloud.Creation) (sent bool, err error) {
	own, group := &queuedCreation{Creation: creation, done: make(chan struct{})}, creation.Spec.Bulk
	t.mu.Lock()
	t.gathering[group] = append(t.gathering[group], own)
	first := len(t.gathering[group]) == 1
	t.mu.Unlock()
	if first {
		if !t.NoWait {
			_ = pace.Sleep(t.ctx, gathering)
		}
		// A bulk request's time says nothing of how busy the cloud is, beside that of single writes.
		sender := &task{round: t.round, kind: pace.WriteKind{Type: creation.Type, Operation: -1}, queue: t.queue}
		sender.sendBulk(group)
	}
	<-own.done
	return !own.alone, own.err
}

// takeBulk takes the group's first creations in key order, so that a server's ports come together. The rest get a request of their own.
func (t *task) takeBulk(group string) []*queuedCreation {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := t.gathering[group]
	slices.SortFunc(all, func(a, b *queuedCreation) int { return cloud.CompareKeys(a.Mark.Key, b.Mark.Key) })
	count := min(len(all), mostInBulk)
	if t.gathering[group] = slices.Clone(all[count:]); count < len(all) {
		t.running.Go(func() { t.sendBulk(group) })
	}
	return all[:count]
}

func (t *task) sendBulk(group string) {
	var taken []*queuedCreation
	alone := false
	err := t.write(func(ctx context.Context) error {
		if taken = t.takeBulk(group); len(taken) == 1 {
			return t.createOne(ctx, taken[0].Creation)
		}
		made, err := t.Traits.Batcher.CreateBulk(ctx, cloud.Each(taken, func(q *queuedCreation) cloud.Creation { return q.Creation }))
		// The cloud has then made none of them, and one bad creation must not fail the others.
		alone = err != nil && cloud.ClassOf(err) != cloud.Unknown && cloud.ClassOf(err) != cloud.Retry
		for _, r := range made {
			if dropped := t.noteMade(r); dropped != nil {
				err = dropped
			}
		}
		return err
	})
	if taken == nil {
		// The write was refused before it began.
		taken = t.takeBulk(group)
	}
	for _, q := range taken {
		q.err, q.alone = err, alone
		close(q.done)
	}
}
