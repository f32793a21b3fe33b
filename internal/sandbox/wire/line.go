package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Fault is something that goes wrong with one call.
type Fault string

// The faults.
const (
	NoFault Fault = ""
	// KilledBefore, KilledAfter and KilledLate end the client: before the cloud
	// sees the call, after it has acted, or while it has yet to.
	KilledBefore Fault = "killed-before"
	KilledAfter  Fault = "killed-after"
	KilledLate   Fault = "killed-late"
	// ReplyLost breaks the connection after the cloud has acted.
	ReplyLost Fault = "reply-lost"
	// AppliedLate breaks the connection, and the cloud acts after Line.Lateness.
	AppliedLate Fault = "applied-late"
	// ServerError answers 500 without acting, and GatewayTimeout 504 after acting.
	ServerError    Fault = "500"
	GatewayTimeout Fault = "504"
	// Throttled refuses the call as its cloud does when it limits the rate.
	Throttled Fault = "429"
)

var errBroken = errors.New("connection reset by peer")

// Line is one client's connection to a cloud. It records every call, and breaks those that Inject picks.
type Line struct {
	// Next reaches the cloud.
	Next http.RoundTripper
	// Inject, if set, is asked about each call before it is sent. Calls reach it one at a time.
	Inject func(Call) Fault
	// Killed, if set, is called when a fault ends the client. Nothing that it sends afterwards arrives.
	Killed func()
	// Latency is added to every call, and Lateness to one that is applied late.
	Latency, Lateness time.Duration

	injecting sync.Mutex
	late      sync.WaitGroup

	mu    sync.Mutex
	dead  bool
	calls []Call
}

// Calls returns the calls so far.
func (l *Line) Calls() []Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.calls)
}

// Writes returns the calls so far that were meant to change the cloud.
func (l *Line) Writes() []Call {
	return slices.DeleteFunc(l.Calls(), func(c Call) bool { return !c.Write })
}

// Drain waits for the calls that are being applied late.
func (l *Line) Drain() { l.late.Wait() }

// Dead reports whether a fault has ended the client.
func (l *Line) Dead() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.dead
}

// RoundTrip implements http.RoundTripper.
func (l *Line) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		var err error
		body, err = io.ReadAll(request.Body)
		if err = errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
	}
	time.Sleep(l.Latency)
	call := Describe(request, body)
	fault, alive := l.pick(call)
	if !alive {
		return nil, errBroken
	}
	deliver := func() (*http.Response, error) {
		sent := request.Clone(context.WithoutCancel(request.Context()))
		sent.Body = io.NopCloser(bytes.NewReader(body))
		if len(body) == 0 {
			sent.Body = http.NoBody
		}
		response, err := l.Next.RoundTrip(sent)
		if err == nil {
			call.Status = response.StatusCode
		}
		l.record(call)
		return response, err
	}
	discard := func() {
		if response, err := deliver(); err == nil {
			_ = response.Body.Close()
		}
	}
	switch fault {
	case NoFault:
		return deliver()
	case KilledAfter, ReplyLost, GatewayTimeout:
		discard()
	case AppliedLate, KilledLate:
		l.late.Go(func() {
			time.Sleep(l.Lateness)
			discard()
		})
	default:
		l.record(call)
	}
	if l.Killed != nil && strings.HasPrefix(string(fault), "killed") {
		l.Killed()
	}
	return failure(request, call, fault)
}

func (l *Line) pick(call Call) (fault Fault, alive bool) {
	l.injecting.Lock()
	defer l.injecting.Unlock()
	if l.Dead() {
		return NoFault, false
	}
	if l.Inject != nil {
		fault = l.Inject(call)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dead = strings.HasPrefix(string(fault), "killed")
	return fault, true
}

func (l *Line) record(call Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls = append(l.calls, call)
}

func failure(request *http.Request, call Call, fault Fault) (*http.Response, error) {
	status, body := 0, "<html><body>The server is having trouble.</body></html>"
	switch {
	case fault == GatewayTimeout:
		status = http.StatusGatewayTimeout
	case fault == ServerError:
		status = http.StatusInternalServerError
	case fault == Throttled && call.Action == "":
		status = http.StatusTooManyRequests
	case fault == Throttled && strings.Contains(call.Body, "Version=2016-11-15"):
		status = http.StatusServiceUnavailable
		body = "<Response><Errors><Error><Code>RequestLimitExceeded</Code><Message>Request limit exceeded.</Message></Error></Errors></Response>"
	case fault == Throttled:
		status = http.StatusBadRequest
		body = "<ErrorResponse><Error><Code>Throttling</Code><Message>Rate exceeded</Message></Error></ErrorResponse>"
	default:
		return nil, errBroken
	}
	return &http.Response{
		StatusCode: status, Status: http.StatusText(status), Header: http.Header{}, Request: request,
		Body: io.NopCloser(strings.NewReader(body)),
	}, nil
}

// At returns an Inject function that picks the nth call, counted from 1, whose name holds the text.
func At(text string, nth int, fault Fault) func(Call) Fault {
	return func(call Call) Fault {
		if strings.Contains(call.Name, text) {
			if nth--; nth == 0 {
				return fault
			}
		}
		return NoFault
	}
}
