package manifest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// site is a field under validation.
type site struct {
	*validator
	object cloud.Key
	path   string
	// server is set within a set, to the server that is being checked.
	server cloud.Key
}

func (s site) in(name string) site {
	s.path = joinPath(s.path, name)
	return s
}

func (s site) item(name string, i int) site { return s.key(name, strconv.Itoa(i)) }

func (s site) key(name, key string) site { return s.in(name + "[" + key + "]") }

func (s site) String() string {
	if s.server != "" {
		return strings.TrimSpace(string(s.server) + " " + s.belowTemplate())
	}
	return strings.TrimSpace(string(s.object) + " " + s.path)
}

func (s site) belowTemplate() string {
	return strings.TrimPrefix(strings.TrimPrefix(s.path, "template"), ".")
}

func (s site) fail(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	// Every server of a set repeats a mistake in its template.
	if set, _, ok := s.server.SetMember(); ok {
		identity := string(set) + " " + s.belowTemplate() + " " + message
		if s.reported[identity] {
			return
		}
		s.reported[identity] = true
	}
	s.errs = append(s.errs, &cloud.SpecError{Object: s.object, Field: s.path, Message: message})
}

// take refuses the second use, within a scope, of a thing that only one may have.
func (s site) take(scope, thing, wayOut string) {
	first, taken := s.taken[scope+"\n"+thing]
	switch {
	case !taken:
		s.taken[scope+"\n"+thing] = s
	case first.object == s.object && first.path == s.path:
		s.fail("every server of the set would have %s. Move it from the template to instances", thing)
	default:
		s.fail("%s already has %s. %s", first, thing, wayOut)
	}
}

// distinct refuses the second use of a thing within one list.
type distinct map[string]bool

func (d distinct) add(at site, thing string) {
	if d[thing] {
		at.fail("%s is in this list twice. Change or remove one", thing)
	}
	d[thing] = true
}

// choice is a field that may be set.
type choice struct {
	name string
	set  bool
}

func chosen(choices []choice) (all, set []string) {
	for _, c := range choices {
		if all = append(all, c.name); c.set {
			set = append(set, c.name)
		}
	}
	return all, set
}

func (s site) atMostOne(choices ...choice) bool {
	_, set := chosen(choices)
	if len(set) > 1 {
		s.in(set[1]).fail("%s cannot be used together. Keep one", inWords(set, "and"))
	}
	return len(set) <= 1
}

func (s site) exactlyOne(choices ...choice) bool {
	if all, set := chosen(choices); len(set) == 0 {
		s.fail("it needs one of %s. Set one", inWords(all, "or"))
		return false
	}
	return s.atMostOne(choices...)
}

// forbid refuses each of the fields that is set.
func (s site) forbid(why string, choices ...choice) {
	_, set := chosen(choices)
	for _, name := range set {
		s.in(name).fail("%s", why)
	}
}

func (s site) between(value *int32, low, high int32) {
	if value != nil && (*value < low || *value > high) {
		s.fail("%d is out of range. Use a number from %d to %d", *value, low, high)
	}
}

func (s site) atLeast(value *int32, low int32) {
	if value != nil && *value < low {
		s.fail("%d is too low. Use %d or more", *value, low)
	}
}
