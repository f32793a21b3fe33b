package aws

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhatIsNotStoredAgainIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r recent[int]
		for i := range 1000 {
			r.store(fmt.Sprint("once ", i), i)
			r.store("always", i)
			time.Sleep(keptFor / 10)
		}
		if always, _ := r.load("always"); always != 999 || len(r.values()) != 12 {
			t.Errorf("it holds %v", r.values())
		}
		time.Sleep(10 * keptFor)
		if _, known := r.load("once 999"); !known {
			t.Error("an entry went although nothing was stored since")
		}
	})
}
