package sandbox

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"
)

func TestOnlyLoopbackAddressesAreAccepted(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:0": true, "localhost:8770": true, "[::1]:8770": true,
		":8770": false, "0.0.0.0:8770": false, "[::]:8770": false, "192.0.2.1:8770": false, "notlocalhost:8770": false, "127.0.0.1": false,
	} {
		if _, err := loopback(address); (err == nil) != want {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestFaultsFollowTheSeedAndOnlyAnErrorHasNoEffect(t *testing.T) {
	const dropped = 0
	run := func(seed uint64) []int {
		cloud, _ := mustOpen(t, Sandbox{Dir: t.TempDir()})
		server := httptest.NewServer(Faults{ErrorRate: 0.3, DropRate: 0.3, Seed: seed}.inject(cloud))
		defer server.Close()
		statuses, seen := make([]int, 40), map[int]int{}
		for i := range statuses {
			if reply, err := server.Client().Post(server.URL, "", nil); err == nil {
				statuses[i] = reply.StatusCode
				_ = reply.Body.Close()
			}
			seen[statuses[i]]++
		}
		if count := call(cloud, http.MethodGet); len(seen) != 3 || count != strconv.Itoa(seen[http.StatusOK]+seen[dropped]) {
			t.Errorf("%s writes took effect, with outcomes %v", count, seen)
		}
		return statuses
	}
	if first := run(1); !slices.Equal(first, run(1)) || slices.Equal(first, run(2)) {
		t.Error("the faults do not follow the seed")
	}
}
