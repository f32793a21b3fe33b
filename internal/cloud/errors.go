package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Class says what the engine does about an error.
type Class int

// The classes.
const (
	// Unknown: a write may or may not have happened, or may yet. It is the class
	// of any error that a driver did not classify.
	Unknown Class = iota
	// Retry: it did not happen, or is safe to repeat. Throttled, busy, unreachable.
	Retry
	// Blocked: it will not work until somebody acts. Quota, policy, conflict, credentials.
	Blocked
	// Stale: the cloud is not as it was read. The engine reads and decides again.
	Stale
	// NotFound: the very resource that the call was about does not exist. Never
	// the class of a 404 about anything else, such as a token or a router path.
	NotFound
)

// ErrListForbidden is wrapped by a list that the credentials may not read, of a type that a stack can do without.
var ErrListForbidden = errors.New("the credentials may not list them")

// Error is a classified error.
type Error struct {
	Class Class
	// Code is the cloud's own name for it.
	Code string
	// Message gives the cause and, where there is one, the way out.
	Message string
	Cause   error
	// MayBeLag is set on a Retry that says that something does not exist, which may only be too new to show.
	// It is Blocked once it has lasted for the settle time, and for LongestLag.
	MayBeLag   bool
	LongestLag time.Duration
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns an error of a class, for what a driver finds by itself.
func Errorf(class Class, format string, args ...any) error {
	return &Error{Class: class, Message: fmt.Sprintf(format, args...)}
}

// ClassOf returns the class of an error that is not nil.
func ClassOf(err error) Class {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified.Class
	}
	return Unknown
}

// SpecError says that an object asks for what a cloud cannot do.
type SpecError struct {
	// Object is empty when it is the Stack. It may be one server of a set.
	Object Key
	// Field is a path below spec (in a set, below template), such as ports[1].trunk.
	Field   string
	Message string
	// Code is set where a front end may act on it, or word the message in its own terms.
	Code Code
}

func (e *SpecError) Error() string {
	return strings.TrimSpace(cmp.Or(string(e.Object), "stack")+" "+e.Field) + ": " + e.Message
}

// Unjoin undoes errors.Join at any depth, and drops what was wrapped around a join.
func Unjoin(err error) []error {
	if err == nil {
		return nil
	}
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		return []error{err}
	}
	var all []error
	for _, inner := range joined.Unwrap() {
		all = append(all, Unjoin(inner)...)
	}
	return all
}
