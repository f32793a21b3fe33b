package rig

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// answering gives the reply to each request that matches, and passes on the others.
func answering(matches func(*http.Request) bool, status int, contentType, body string, next http.RoundTripper) http.RoundTripper {
	return transportFunc(func(r *http.Request) (*http.Response, error) {
		if !matches(r) {
			return next.RoundTrip(r)
		}
		return &http.Response{
			StatusCode: status, Status: http.StatusText(status), Header: http.Header{"Content-Type": {contentType}}, Request: r,
			Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
		}, nil
	})
}

// Garble answers each request that matches with a proxy's page, and the status.
func Garble(matches func(*http.Request) bool, status int, next http.RoundTripper) http.RoundTripper {
	return answering(matches, status, "text/html", "<html>Ask your administrator</html>", next)
}

// Forbid answers 403, as a cloud's policy would, to each request whose path holds the text.
func Forbid(path string, next http.RoundTripper) http.RoundTripper {
	matches := func(r *http.Request) bool { return strings.Contains(r.URL.Path, path) }
	return answering(matches, http.StatusForbidden, "text/plain", `{"faultstring": "Policy does not allow this request to be performed."}`, next)
}

// WithoutImages answers as Glance does once every image has been deleted.
func WithoutImages(next http.RoundTripper) http.RoundTripper {
	matches := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/images") }
	return answering(matches, http.StatusOK, "application/json", `{"images": []}`, next)
}

// NotFoundAtFirst answers the first of each of EC2's deletes as a host does that has not heard of the resource yet.
func NotFoundAtFirst(next http.RoundTripper) http.RoundTripper {
	var answered sync.Map
	matches := func(r *http.Request) bool {
		body := BodyOf(r)
		_, again := answered.LoadOrStore(body, true)
		return strings.HasPrefix(body, "Action=Delete") && !again
	}
	return answering(matches, http.StatusBadRequest, "text/xml", "<Response><Errors><Error><Code>InvalidID.NotFound</Code></Error></Errors></Response>", next)
}

// Lag makes OpenStack's lists show what is created some time late. Leases are spared.
type Lag struct {
	By time.Duration

	born sync.Map
}

// Wrap is for Job.Wrap. All that it wraps lags alike.
func (l *Lag) Wrap(next http.RoundTripper) http.RoundTripper {
	return transportFunc(func(r *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if err != nil || strings.Contains(r.URL.Path, "tokens") || strings.Contains(r.URL.Path, "subnetpools") {
			return response, err
		}
		body, err := io.ReadAll(response.Body)
		var reply map[string]any
		if json.Unmarshal(body, &reply) == nil {
			l.hide(r.Method, reply)
			body, err = json.Marshal(reply)
		}
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		return response, err
	})
}

func (l *Lag) hide(method string, reply map[string]any) {
	for name, value := range reply {
		if made, ok := value.(map[string]any); ok && method == http.MethodPost && made["id"] != nil {
			l.born.Store(made["id"], time.Now())
		}
		if list, ok := value.([]any); ok && method == http.MethodGet {
			reply[name] = slices.DeleteFunc(list, func(item any) bool {
				fields, _ := item.(map[string]any)
				born, isNew := l.born.Load(fields["id"])
				return isNew && time.Since(born.(time.Time)) < l.By
			})
		}
	}
}

// BodyOf reads a request's body, and leaves it to be read again.
func BodyOf(r *http.Request) string {
	if r.Body == nil {
		return ""
	}
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}
