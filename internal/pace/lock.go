package pace

import (
	"context"
	"sync"
)

// Lock is a mutex, or with more room a semaphore, that a cancelled context stops waiting for.
type Lock chan struct{}

// NewLock returns a mutex.
func NewLock() Lock { return make(Lock, 1) }

// Take waits for the lock.
func (l Lock) Take(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release lets the next one in.
func (l Lock) Release() { <-l }

// NamedLocks has a lock for any name, and keeps only those that are held or waited for.
type NamedLocks struct {
	mu    sync.Mutex
	locks map[string]*namedLock
}

type namedLock struct {
	Lock
	users int
}

// Take waits for the lock with that name.
func (n *NamedLocks) Take(ctx context.Context, name string) (release func(), err error) {
	l := n.count(name, 1)
	if err := l.Take(ctx); err != nil {
		n.count(name, -1)
		return nil, err
	}
	return func() {
		l.Release()
		n.count(name, -1)
	}, nil
}

func (n *NamedLocks) count(name string, change int) *namedLock {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.locks == nil {
		n.locks = map[string]*namedLock{}
	}
	if n.locks[name] == nil {
		n.locks[name] = &namedLock{Lock: NewLock()}
	}
	l := n.locks[name]
	if l.users += change; l.users == 0 {
		delete(n.locks, name)
	}
	return l
}
