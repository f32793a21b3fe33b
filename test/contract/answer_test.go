package contract

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type answer struct {
	s            *session
	method, path string
	status       int
	header       http.Header
	raw          string
	body         any
}

func (a *answer) fail(want string) {
	a.s.t.Helper()
	a.s.t.Errorf("%s %s: want %s\ngot %d %.1500s", a.method, a.path, want, a.status, a.raw)
}

// is checks the status, and that the body says each of the phrases.
func (a *answer) is(status int, phrases ...string) *answer {
	a.s.t.Helper()
	if a.status != status || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(a.raw, a.s.expand(p)) }) {
		a.fail(fmt.Sprintf("%d %q", status, phrases))
	}
	return a
}

// raises checks one of Neutron's errors by its type.
func (a *answer) raises(status int, class string) *answer {
	a.s.t.Helper()
	return a.is(status).has(`{"NeutronError": {"type": "` + class + `", "message": "*", "detail": ""}}`)
}

// has checks the body against a JSON pattern. An object may have more keys than its pattern. A list
// must have as many items, in any order. "*" is any value but null and "", and "-" is an absent key.
func (a *answer) has(pattern string) *answer {
	a.s.t.Helper()
	if !a.fits(pattern) {
		a.fail(a.s.expand(pattern))
	}
	return a
}

func (a *answer) fits(pattern string) bool {
	a.s.t.Helper()
	var want any
	a.s.check(json.Unmarshal([]byte(a.s.expand(pattern)), &want))
	return fits(a.body, want)
}

func fits(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, isObject := got.(map[string]any)
		for key, wanted := range want {
			value, present := object[key]
			if present == (wanted == "-") || present && !fits(value, wanted) {
				return false
			}
		}
		return isObject
	case []any:
		items, isList := got.([]any)
		items = slices.Clone(items)
		for _, wanted := range want {
			i := slices.IndexFunc(items, func(item any) bool { return fits(item, wanted) })
			if i < 0 {
				return false
			}
			items = slices.Delete(items, i, i+1)
		}
		return isList && len(items) == 0
	}
	return got == want || want == "*" && got != nil && got != ""
}

func TestPatternsCanFail(t *testing.T) {
	var got any
	if err := json.Unmarshal([]byte(`{"a": [1, 2], "b": "", "c": null}`), &got); err != nil {
		t.Fatal(err)
	}
	for pattern, matches := range map[string]bool{
		`{"a": [2, 1], "c": null, "d": "-"}`: true, `{"a": "*"}`: true, `{"a": [1]}`: false, `{"a": [1, 1]}`: false,
		`{"b": "*"}`: false, `{"b": "-"}`: false, `{"c": []}`: false, `{"d": null}`: false,
	} {
		var want any
		if err := json.Unmarshal([]byte(pattern), &want); err != nil || fits(got, want) != matches {
			t.Errorf("%s: want %t (%v)", pattern, matches, err)
		}
	}
}

// keep names the value at a dotted path, such as port.fixed_ips.0.ip_address.
func (a *answer) keep(name, path string) *answer {
	a.s.t.Helper()
	value := a.body
	for step := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		items, _ := value.([]any)
		value = object[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(items) {
			value = items[i]
		}
	}
	if value == nil {
		a.fail("a value at " + path)
		a.s.t.FailNow()
	}
	a.s.values[name] = fmt.Sprint(value)
	return a
}

// named names the ID of the one resource in the reply.
func (a *answer) named(name string) *answer {
	a.s.t.Helper()
	ids := a.createdIDs()
	if len(ids) != 1 {
		a.fail("one resource")
		a.s.t.FailNow()
	}
	a.s.values[name] = ids[0]
	return a
}

func (a *answer) createdIDs() (ids []string) {
	wrappers, _ := a.body.(map[string]any)
	for _, wrapped := range wrappers {
		items, isList := wrapped.([]any)
		if !isList {
			items = []any{wrapped}
		}
		for _, item := range items {
			object, _ := item.(map[string]any)
			if id, hasID := object["id"].(string); hasID {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
