package pace

import (
	"context"
	"testing"
)

func TestANamedLockExcludesAndIsThenForgotten(t *testing.T) {
	var locks NamedLocks
	release, err := locks.Take(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := locks.Take(ended, "a"); err == nil {
		t.Error("the lock was taken twice")
	}
	if release(); len(locks.locks) > 0 {
		t.Errorf("%d locks are kept", len(locks.locks))
	}
}
