package manifest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// fieldCheck validates one field. It holds the object and the path that its errors name.
type fieldCheck struct {
	*validator
	object cloud.Key
	path   string
	// server is set within a set, to the server that is being checked.
	server cloud.Key
	// code is given to its errors.
	code cloud.Code
}

func (c fieldCheck) coded(code cloud.Code) fieldCheck {
	c.code = code
	return c
}

func (c fieldCheck) in(name string) fieldCheck {
	c.path = joinPath(c.path, name)
	return c
}

func (c fieldCheck) item(name string, i int) fieldCheck { return c.key(name, strconv.Itoa(i)) }

func (c fieldCheck) key(name, key string) fieldCheck { return c.in(name + "[" + key + "]") }

func (c fieldCheck) String() string {
	if c.server != "" {
		return strings.TrimSpace(string(c.server) + " " + c.pathInTemplate())
	}
	return strings.TrimSpace(string(c.object) + " " + c.path)
}

func (c fieldCheck) pathInTemplate() string {
	return strings.TrimPrefix(strings.TrimPrefix(c.path, "template"), ".")
}

func (c fieldCheck) fail(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	// A mistake in a template is found once for each server of the set, and reported only the first time.
	if set, _, ok := c.server.SetMember(); ok {
		identity := string(set) + " " + c.pathInTemplate() + " " + message
		if c.reported[identity] {
			return
		}
		c.reported[identity] = true
	}
	c.errs = append(c.errs, &cloud.SpecError{Object: c.object, Field: c.path, Message: message, Code: c.code})
}

// requireUnique refuses the second use, within a scope, of a thing that only one may have.
func (c fieldCheck) requireUnique(scope, thing, wayOut string) {
	first, taken := c.firstUse[scope+"\n"+thing]
	switch {
	case !taken:
		c.firstUse[scope+"\n"+thing] = c
	case first.object == c.object && first.path == c.path:
		c.fail("every server of the set would have %s. Move it from the template to instances", thing)
	default:
		c.fail("%s already has %s. %s", first, thing, wayOut)
	}
}

// distinct refuses the second use of a thing within one list.
type distinct map[string]bool

func (d distinct) add(at fieldCheck, thing string) {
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

func (c fieldCheck) atMostOne(choices ...choice) bool {
	_, set := chosen(choices)
	if len(set) > 1 {
		c.in(set[1]).fail("%s cannot be used together. Keep one", inWords(set, "and"))
	}
	return len(set) <= 1
}

func (c fieldCheck) exactlyOne(choices ...choice) bool {
	if all, set := chosen(choices); len(set) == 0 {
		c.fail("it needs one of %s. Set one", inWords(all, "or"))
		return false
	}
	return c.atMostOne(choices...)
}

// forbid refuses each of the fields that is set.
func (c fieldCheck) forbid(why string, choices ...choice) {
	_, set := chosen(choices)
	for _, name := range set {
		c.in(name).fail("%s", why)
	}
}

func (c fieldCheck) between(value *int32, low, high int32) {
	if value != nil && (*value < low || *value > high) {
		c.fail("%d is out of range. Use a number from %d to %d", *value, low, high)
	}
}

func (c fieldCheck) atLeast(value *int32, low int32) {
	if value != nil && *value < low {
		c.fail("%d is too low. Use %d or more", *value, low)
	}
}
