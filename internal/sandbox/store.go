package sandbox

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
)

const (
	fileVersion    = 1
	largestRequest = 16 << 20
	// stampedBytes is how much of the start of a file is sure to hold its revision.
	stampedBytes = 64
)

// simulation is a cloud whose whole state can be stored.
type simulation interface {
	http.Handler
	json.Marshaler
	json.Unmarshaler
}

type stateFile struct {
	Version int `json:"version"`
	// Revision is new at every save, since two saves can share a size and a timestamp.
	Revision string          `json:"revision"`
	Cloud    json.RawMessage `json:"cloud"`
}

// store serves a simulation from its file. No reply leaves before what it reports is saved.
type store struct {
	sandbox Sandbox
	path    string
	fresh   func() simulation
	isWrite func(*http.Request, []byte) bool

	queueMu sync.Mutex
	queue   []*exchange

	mu sync.Mutex
	// cloud is nil when it must be loaded, and otherwise matches the file that had the stamp.
	cloud simulation
	stamp string
}

type exchange struct {
	request *http.Request
	isWrite bool
	reply   *httptest.ResponseRecorder
	err     error
}

func (s Sandbox) open(name string, fresh func() simulation, isWrite func(*http.Request, []byte) bool) (http.Handler, error) {
	opened := &store{sandbox: s, path: s.path(name), fresh: fresh, isWrite: isWrite}
	if err := s.locked(opened.load); err != nil {
		return nil, err
	}
	return opened, nil
}

func (s *store) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	// A client that stalls in mid-request must not do so under the lock.
	body, err := io.ReadAll(http.MaxBytesReader(nil, request.Body, largestRequest))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	mine := &exchange{request: request, isWrite: s.isWrite(request, body), reply: httptest.NewRecorder()}
	s.queueMu.Lock()
	s.queue = append(s.queue, mine)
	s.queueMu.Unlock()
	s.drain()
	if mine.err != nil {
		writeFailure(w, request, mine.err)
		return
	}
	maps.Copy(w.Header(), mine.reply.Header())
	w.WriteHeader(mine.reply.Code)
	_, _ = mine.reply.Body.WriteTo(w)
}

// drain answers every queued request, so that those that came during one save share the next.
func (s *store) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queueMu.Lock()
	batch := s.queue
	s.queue = nil
	s.queueMu.Unlock()
	if len(batch) == 0 {
		return
	}
	err := errors.New("the sandbox broke off while it answered")
	defer func() {
		if err != nil {
			s.cloud = nil
		}
		for _, e := range batch {
			e.err = err
		}
	}()
	err = s.sandbox.locked(func() error { return s.answer(batch) })
}

func (s *store) answer(batch []*exchange) error {
	if err := s.load(); err != nil {
		return err
	}
	wrote := false
	for _, e := range batch {
		wrote = wrote || e.isWrite
		s.cloud.ServeHTTP(e.reply, e.request)
	}
	if !wrote {
		return nil
	}
	return s.save()
}

func (s *store) load() error {
	stamp, err := stampOf(s.path)
	if err != nil || s.cloud != nil && stamp == s.stamp {
		return err
	}
	cloud := s.fresh()
	if stamp != "" {
		if err := restore(cloud, s.path); err != nil {
			return fmt.Errorf("cannot use the sandbox file %s: %w. It is left as it is; `berth sandbox reset` starts afresh", s.path, err)
		}
	}
	s.cloud, s.stamp = cloud, stamp
	return nil
}

func restore(cloud simulation, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var file stateFile
	switch err := json.Unmarshal(data, &file); {
	case file.Version > fileVersion:
		return fmt.Errorf("a newer Berth wrote it (version %d, and this build knows version %d)", file.Version, fileVersion)
	case err != nil:
		return fmt.Errorf("it is damaged (%w)", err)
	case file.Version != fileVersion || len(file.Cloud) == 0:
		return errors.New("it is damaged (it has no version or no cloud)")
	}
	return cloud.UnmarshalJSON(file.Cloud)
}

// save replaces the file in one step. The lock lets every process use one draft name, so that kills leave no litter.
func (s *store) save() error {
	state, err := s.cloud.MarshalJSON()
	if err != nil {
		return err
	}
	// Marshalling a stateFile would scan the whole state once more, at every write.
	data := fmt.Appendf(nil, `{"version":%d,"revision":%q,"cloud":%s}`+"\n", fileVersion, rand.Text(), state)
	draft := s.path + draftSuffix
	if err = os.WriteFile(draft, data, 0o600); err == nil {
		err = os.Rename(draft, s.path)
	}
	if err != nil {
		// Half a draft would keep a full disk full.
		_ = os.Remove(draft)
		return fmt.Errorf("the sandbox cannot save its file: %w; make room there, or set %s to another folder", err, DirVariable)
	}
	s.stamp, err = stampOf(s.path)
	return err
}

// stampOf tells one content of a file from another without reading it all. A missing file has no stamp.
func stampOf(path string) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	head, err := io.ReadAll(io.LimitReader(file, stampedBytes))
	return fmt.Sprintf("%d %d %s", info.Size(), info.ModTime().UnixNano(), head), err
}
