package rig

import (
	"net/http"
	"strings"

	"github.com/berth/berth/internal/sandbox/wire"
)

// Forbid answers 403, as a cloud's policy would, to each request whose path holds the text.
func Forbid(path string, next http.RoundTripper) http.RoundTripper { return forbidding{path, next} }

type forbidding struct {
	path string
	next http.RoundTripper
}

func (f forbidding) RoundTrip(request *http.Request) (*http.Response, error) {
	if !strings.Contains(request.URL.Path, f.path) {
		return f.next.RoundTrip(request)
	}
	return wire.Direct(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"faultstring": "Policy does not allow this request to be performed."}`, http.StatusForbidden)
	})).RoundTrip(request)
}
