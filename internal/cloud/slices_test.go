package cloud

import (
	"slices"
	"testing"
)

func TestEachItemIsKeyedOnce(t *testing.T) {
	calls := 0
	lastDigit := func(n int) int {
		calls++
		return n % 10
	}
	items := []int{12, 1, 2, 11, 3}
	if got := Distinct(items, lastDigit); !slices.Equal(got, []int{12, 1, 3}) || calls != len(items) {
		t.Errorf("Distinct gave %v in %d calls", got, calls)
	}
	calls = 0
	if among := Among(items, lastDigit); !among(23) || among(4) || calls != len(items)+2 {
		t.Errorf("Among is wrong, or made too many calls: %d", calls)
	}
}
