package crash

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// markDropper takes the mark out of the first create of a network, as a driver that marked it afterwards would.
type markDropper struct {
	next    http.RoundTripper
	dropped *bool
}

func (m markDropper) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/networks") {
		body, _ := io.ReadAll(request.Body)
		if !*m.dropped && bytes.Contains(body, []byte("network/lan")) {
			*m.dropped, body = true, bytes.Replace(body, []byte("berth/1"), []byte("nothing"), 1)
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	return m.next.RoundTrip(request)
}

// Each of these points passes in the sweep. With one safeguard broken, the same checks must catch it.
func TestSweepCatchesBrokenSafeguards(t *testing.T) {
	r := record(t, vpnScenarios()[0])
	const boot = "POST /compute/v2.1/servers server/vpn"
	for name, c := range map[string]struct {
		point
		sabotage func(*rig.Job)
	}{
		"mark": {point{call: "POST /network/v2.0/networks network/lan", nth: 1, write: true, fault: wire.KilledAfter}, func(job *rig.Job) {
			dropped := false
			job.Wrap = func(next http.RoundTripper) http.RoundTripper { return markDropper{next, &dropped} }
		}},
		"settle time": {point{call: "POST /network/v2.0/networks network/admin", nth: 1, write: true, fault: wire.AppliedLate}, func(job *rig.Job) { job.Options.SettleTime = time.Millisecond }},
		"lease": {point{call: boot, nth: 1, write: true, fault: wire.KilledLate}, func(job *rig.Job) {
			job.Wrap = func(next http.RoundTripper) http.RoundTripper { return leaseHider{next, map[string]bool{}} }
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if intact := r.try(t, c.point, 2, nil); !intact.hit || len(intact.broken) > 0 {
				t.Fatalf("without sabotage: hit %v, broken %v", intact.hit, intact.broken)
			}
			broken := r.try(t, c.point, 2, c.sabotage).broken
			if !slices.ContainsFunc(broken, func(promise string) bool { return strings.HasPrefix(promise, "converges") }) {
				t.Errorf("the sweep missed it, and found only %q", broken)
			}
		})
	}
}

// leaseHider shows a run no lease but its own, so that it does not wait for a dead writer.
type leaseHider struct {
	next http.RoundTripper
	own  map[string]bool
}

func (h leaseHider) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := h.next.RoundTrip(request)
	if err != nil || !strings.HasSuffix(request.URL.Path, "/subnetpools") {
		return response, err
	}
	var reply struct {
		Created map[string]any   `json:"subnetpool,omitempty"`
		Listed  []map[string]any `json:"subnetpools"`
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return nil, err
	}
	var shown any = map[string]any{"subnetpools": slices.DeleteFunc(reply.Listed, func(pool map[string]any) bool { return !h.own[pool["id"].(string)] })}
	if reply.Created != nil {
		h.own[reply.Created["id"].(string)] = true
		shown = map[string]any{"subnetpool": reply.Created}
	}
	body, err := json.Marshal(shown)
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, err
}
