package aws

import (
	"maps"
	"sync"
	"time"
)

// keptFor is far longer than any read lags, and than the pause between two runs that belong together.
const keptFor = time.Hour

// recent is a map that drops what has not been stored again for a while, so that it does not grow
// with all that a long-lived controller has ever made. Its zero value is empty and safe for concurrent use.
type recent[V any] struct {
	mu      sync.Mutex
	entries map[string]stamped[V]
	sweptAt time.Time
}

type stamped[V any] struct {
	value V
	at    time.Time
}

func (r *recent[V]) load(key string) (value V, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry, known := r.entries[key]
	return entry.value, known
}

// store is what drops old entries, so a long run that stores nothing more loses nothing.
func (r *recent[V]) store(key string, value V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if r.entries == nil {
		r.entries = map[string]stamped[V]{}
	}
	if now.Sub(r.sweptAt) > time.Minute {
		r.sweptAt = now
		maps.DeleteFunc(r.entries, func(_ string, entry stamped[V]) bool { return now.Sub(entry.at) > keptFor })
	}
	r.entries[key] = stamped[V]{value, now}
}

// replace changes an entry only if there is one.
func (r *recent[V]) replace(key string, value V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry, known := r.entries[key]; known {
		r.entries[key] = stamped[V]{value, entry.at}
	}
}

func (r *recent[V]) take(key string) V {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer delete(r.entries, key)
	return r.entries[key].value
}

func (r *recent[V]) values() (values []V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, entry := range r.entries {
		values = append(values, entry.value)
	}
	return values
}
