// Package sample chooses which trials of a fault sweep run when there is no time for all.
package sample

import (
	"cmp"
	"crypto/sha256"
	"os"
	"slices"
	"testing"
)

// defaultSeed makes a plain "go test" repeatable. CI passes the commit's hash, so that each commit tries other trials.
const defaultSeed = "0"

// OneIn chooses one in n of the named trials, rounded up, and logs the seed that replays the choice.
// BERTH_SWEEP_SEED sets the seed, which is any text. BERTH_SWEEP=all chooses every trial.
func OneIn(t testing.TB, n int, names []string) map[string]bool {
	t.Helper()
	if os.Getenv("BERTH_SWEEP") != "all" {
		seed := cmp.Or(os.Getenv("BERTH_SWEEP_SEED"), defaultSeed)
		t.Logf("sampling one in %d of %d trials with BERTH_SWEEP_SEED=%s", n, len(names), seed)
		// A hash of the name, unlike a shuffle, does not depend on the order in which concurrent calls were recorded.
		rank := map[string]string{}
		for _, name := range names {
			hash := sha256.Sum256([]byte(seed + "\n" + t.Name() + "\n" + name))
			rank[name] = string(hash[:])
		}
		names = slices.SortedFunc(slices.Values(names), func(a, b string) int { return cmp.Compare(rank[a], rank[b]) })
		names = names[:(len(names)+n-1)/n]
	}
	chosen := map[string]bool{}
	for _, name := range names {
		chosen[name] = true
	}
	return chosen
}
