package sample

import (
	"maps"
	"slices"
	"strconv"
	"testing"
)

func TestTheSeedFixesTheSampleAndSeedsTogetherCoverEveryTrial(t *testing.T) {
	var names []string
	for i := range 101 {
		names = append(names, strconv.Itoa(i))
	}
	t.Setenv("BERTH_SWEEP", "")
	covered := map[string]bool{}
	for seed := range 100 {
		t.Setenv("BERTH_SWEEP_SEED", strconv.Itoa(seed))
		chosen := OneIn(t, 10, names)
		slices.Reverse(names)
		if again := OneIn(t, 10, names); len(chosen) != 11 || !maps.Equal(chosen, again) {
			t.Fatalf("seed %d chose %v, and in another order %v", seed, chosen, again)
		}
		maps.Copy(covered, chosen)
	}
	if len(covered) != len(names) {
		t.Errorf("the seeds covered %d of %d trials", len(covered), len(names))
	}
	t.Setenv("BERTH_SWEEP", "all")
	if chosen := OneIn(t, 10, names); len(chosen) != len(names) {
		t.Errorf("BERTH_SWEEP=all chose %d of %d trials", len(chosen), len(names))
	}
}
