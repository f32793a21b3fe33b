package sandbox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// counter is the smallest cloud: a POST adds one, and every reply is the count.
type counter struct {
	count int
	loads *atomic.Int32
}

func (c *counter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		c.count++
	}
	fmt.Fprint(w, c.count)
}

func (c *counter) MarshalJSON() ([]byte, error) { return json.Marshal(c.count) }

func (c *counter) UnmarshalJSON(data []byte) error {
	c.loads.Add(1)
	return json.Unmarshal(data, &c.count)
}

func openCounter(box Sandbox, loads *atomic.Int32) (http.Handler, error) {
	return box.open(openStackFile, func() simulation { return &counter{loads: loads} }, func(r *http.Request, _ []byte) bool { return r.Method == http.MethodPost })
}

func mustOpen(t *testing.T, box Sandbox) (http.Handler, *atomic.Int32) {
	t.Helper()
	loads := &atomic.Int32{}
	handler, err := openCounter(box, loads)
	if err != nil {
		t.Fatal(err)
	}
	return handler, loads
}

func call(handler http.Handler, method string) string {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(method, "/", nil))
	return reply.Body.String()
}

func TestStoresOnOneFolderLoseNoWrite(t *testing.T) {
	box := Sandbox{Dir: t.TempDir()}
	var writers sync.WaitGroup
	for range 3 {
		handler, _ := mustOpen(t, box)
		for range 50 {
			writers.Go(func() { call(handler, http.MethodPost) })
		}
	}
	writers.Wait()
	if later, _ := mustOpen(t, box); call(later, http.MethodGet) != "150" {
		t.Errorf("the count is %s, want 150", call(later, http.MethodGet))
	}
}

func TestStoreReloadsOnlyWhatAnotherChanged(t *testing.T) {
	box := Sandbox{Dir: t.TempDir()}
	one, loads := mustOpen(t, box)
	other, _ := mustOpen(t, box)
	got := call(one, http.MethodPost) + call(other, http.MethodGet) + call(one, http.MethodPost) + call(other, http.MethodPost) + call(one, http.MethodGet)
	if got != "11233" || loads.Load() != 1 {
		t.Errorf("replies %s after %d loads, want 11233 after 1", got, loads.Load())
	}
	if err := box.Reset(); err != nil || call(one, http.MethodGet) != "0" {
		t.Errorf("after a reset (%v) the count is %s", err, call(one, http.MethodGet))
	}
}

func TestUnusableFileIsRefusedAndKept(t *testing.T) {
	for content, want := range map[string]string{
		"":                           "damaged",
		`{"version":1,"revision":"A`: "damaged",
		`{}`:                         "damaged",
		`{"version":1,"cloud":"x"}`:  "cannot unmarshal",
		`{"version":2,"revision":7}`: "a newer Berth",
	} {
		box := Sandbox{Dir: t.TempDir()}
		running, loads := mustOpen(t, box)
		if err := os.WriteFile(box.path(openStackFile), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := openCounter(box, loads)
		reply := call(running, http.MethodPost)
		kept, _ := os.ReadFile(box.path(openStackFile))
		if !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(reply, want) || string(kept) != content {
			t.Errorf("%q: opening gave %v, a write gave %q, and the file is %q", content, err, reply, kept)
		}
	}
}

func TestWriteThatCannotBeSavedDidNotHappen(t *testing.T) {
	box := Sandbox{Dir: t.TempDir()}
	handler, _ := mustOpen(t, box)
	call(handler, http.MethodPost)
	if err := os.Mkdir(box.path(openStackFile+draftSuffix), 0o700); err != nil {
		t.Fatal(err)
	}
	if reply, count := call(handler, http.MethodPost), call(handler, http.MethodGet); !strings.Contains(reply, draftSuffix) || count != "1" {
		t.Errorf("the write gave %q, and the count is %s", reply, count)
	}
}
