package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

const (
	requestTimeout   = 2 * time.Minute
	throttledResends = 8
	longestBackOff   = 30 * time.Second
	// longestPacing is all that a request of a run that may not pause waits. Without any wait, a cloud
	// that allows fewer requests a second than one observation makes could never be read.
	longestPacing = 2 * time.Second
)

type gateKey struct{}

// WithGate returns a context whose writes are sent only while gate returns nil.
func WithGate(ctx context.Context, gate func() error) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

// Transport is what every driver sends its requests through. It paces them,
// resends those refused with 429, checks the gate at the last moment before a
// write, and lets a write that was sent finish even if its caller gives up.
//
// A request that surely did not leave fails with an Error of class Retry.
type Transport struct {
	Base http.RoundTripper
	// Limiter returns the limiter that covers a request.
	Limiter func(*http.Request) *rate.Limiter
	// IsWrite reports whether a request changes the cloud.
	IsWrite func(*http.Request) bool
	// Log gets one debug record for each request: no header or body, so no secret.
	Log *slog.Logger
	// Describe names a request in the log.
	Describe func(*http.Request) string
	// ReadFault, if set, finds the cloud's own words in the body of a refusal.
	ReadFault func(body []byte) (code, message string)
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		var err error
		body, err = io.ReadAll(request.Body)
		if err = errors.Join(err, request.Body.Close()); err != nil {
			return nil, notSent(err)
		}
	}
	var waited time.Duration
	for attempt := 0; ; attempt++ {
		response, err := t.send(request, body)
		if err != nil || response.StatusCode != http.StatusTooManyRequests || attempt == throttledResends {
			return response, err
		}
		pause := backOff(attempt, response.Header.Get("Retry-After"))
		if waited += pause; waited > longestPacing && !MayPause(request.Context()) {
			return response, nil
		}
		select {
		case <-time.After(pause):
		case <-request.Context().Done():
			return nil, notSent(request.Context().Err())
		}
	}
}

func (t *Transport) send(original *http.Request, body []byte) (*http.Response, error) {
	ctx := original.Context()
	if err := t.Limiter(original).Wait(ctx); err != nil {
		return nil, notSent(err)
	}
	if t.IsWrite(original) {
		if gate, gated := ctx.Value(gateKey{}).(func() error); gated {
			if err := gate(); err != nil {
				return nil, notSent(err)
			}
		}
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	request := original.Clone(ctx)
	// Without GetBody, net/http cannot resend a write on a connection that broke.
	request.Body, request.GetBody = nil, nil
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	began := time.Now()
	response, err := t.Base.RoundTrip(request)
	var reply []byte
	if err == nil {
		reply, err = buffer(response)
	}
	if err != nil {
		noteOutcome(original.Context(), t.Describe(original), err.Error())
		t.Log.DebugContext(ctx, t.Describe(original), "error", err, "took", time.Since(began))
		if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
			return nil, notSent(err)
		}
		return nil, err
	}
	noteOutcome(original.Context(), t.Describe(original), t.faultOf(response.StatusCode, reply))
	t.Log.DebugContext(ctx, t.Describe(original),
		"status", response.StatusCode, "requestID", requestID(response.Header), "took", time.Since(began))
	return response, nil
}

// faultOf words a reply that may be what a run keeps waiting on. A run goes on without what is missing or forbidden, or ends at once.
func (t *Transport) faultOf(status int, body []byte) string {
	if status < http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound {
		return ""
	}
	fault := fmt.Sprintf("%d %s", status, http.StatusText(status))
	if t.ReadFault != nil {
		if code, message := t.ReadFault(body); code+message != "" {
			fault += fmt.Sprintf(": %.300s", strings.TrimSpace(code+" "+message))
		}
	}
	return fault
}

// buffer reads the body while the request's context lives.
func buffer(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(response.Body)
	err = errors.Join(err, response.Body.Close())
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}

func requestID(header http.Header) string {
	for _, name := range []string{"X-Openstack-Request-Id", "X-Compute-Request-Id", "X-Amzn-Requestid"} {
		if id := header.Get(name); id != "" {
			return id
		}
	}
	return ""
}

func backOff(attempt int, retryAfter string) time.Duration {
	wait := 500 * time.Millisecond << attempt
	if seconds, err := strconv.ParseUint(retryAfter, 10, 16); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if when, err := http.ParseTime(retryAfter); err == nil {
		wait = time.Until(when)
	}
	wait = min(max(wait, 100*time.Millisecond), longestBackOff)
	return wait + rand.N(wait/4)
}

func notSent(cause error) error {
	return &Error{Class: Retry, Code: "NotSent", Message: fmt.Sprintf("request not sent: %v", cause), Cause: cause}
}
