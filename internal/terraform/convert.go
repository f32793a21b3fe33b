package terraform

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
)

// errNotKnown says that values cannot be judged before the apply.
var errNotKnown = errors.New("some values are not known yet")

// guessPrefix begins an ID that was made up for one that is not known.
const guessPrefix = "unknown-"

func isGuess(id string) bool { return strings.HasPrefix(id, guessPrefix) }

// encoder turns one resource's values into its object.
type encoder struct {
	name string
	// at names the attribute that is being read.
	at    string
	pools map[cloud.Key]v1alpha1.Object
	// guesses counts the unknown IDs that were made up, so that the rest can be checked.
	guesses int
	faults  []error
	// userDataBytes holds the user data that is not text.
	userDataBytes map[string][]byte
}

// objects returns the object that the values describe, along with the pools that it draws from.
func (k *kind) objects(stack *v1alpha1.Stack, v values) (*cloud.Objects, error) {
	e := &encoder{name: v.text(attrName), pools: map[cloud.Key]v1alpha1.Object{}, userDataBytes: map[string][]byte{}}
	described, object := e.fields(k.attributes, v), k.newObject()
	if err := errors.Join(e.faults...); err != nil {
		return nil, err
	}
	if err := throughJSON(described, object); err != nil {
		return nil, err
	}
	if _, own := object.(*Subnet); !own {
		manifest.Normalize(object)
	}
	if v[mayRename] == nil {
		forgetFormerName(object)
	}
	// Adding a set makes each of its servers.
	if set, ok := object.(*v1alpha1.ServerSet); ok && cloud.Replicas(set) > manifest.MaxServers {
		return nil, fmt.Errorf("replicas: %d is too large; the most is %d", cloud.Replicas(set), manifest.MaxServers)
	}
	objects := cloud.NewObjects(stack)
	objects.Secrets[userDataSecret] = e.userDataBytes
	err := objects.Add(object)
	for _, pool := range e.pools {
		forgetFormerName(pool)
		err = errors.Join(err, objects.Add(pool))
	}
	return objects, err
}

func throughJSON(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

func (e *encoder) fields(all attributes, v values) map[string]any {
	described := map[string]any{}
	e.checkUserData(all, v)
	for _, a := range all {
		if a.input && v[a.name] != nil {
			e.at = a.name
			put(described, a.path, e.value(a, v[a.name]))
		}
	}
	return described
}

func (e *encoder) value(a *attribute, value any) any {
	_, open := value.(unknown)
	switch {
	case value == nil:
		return e.fail("it holds a null; leave that out")
	case open && a.isID:
		e.guesses++
		return guessPrefix + strconv.Itoa(e.guesses)
	case open:
		e.faults = append(e.faults, errNotKnown)
		return nil
	case a.encode != nil:
		return a.encode(e, value)
	case a.shape == object:
		return e.fields(a.fields, fieldsOf(value))
	case a.shape == dictionary:
		entries := map[string]any{}
		for key, entry := range fieldsOf(value) {
			entries[key] = e.value(a.element, entry)
		}
		return entries
	case a.shape == list:
		all := []any{}
		for _, item := range items(value) {
			if item = e.value(a.element, item); a.element.isID {
				item = map[string]any{"id": item}
			}
			all = append(all, item)
		}
		return all
	}
	return value
}

func (e *encoder) fail(format string, args ...any) any {
	e.faults = append(e.faults, fmt.Errorf("%s: %s", e.at, fmt.Sprintf(format, args...)))
	return nil
}

func (e *encoder) self(wanted any) any {
	if wanted != true {
		return nil
	}
	return e.name
}

func (e *encoder) duration(value any) any {
	if _, err := positiveDuration(value.(string)); err != nil {
		return e.fail("%v", err)
	}
	return value
}

func (e *encoder) number(value any) any {
	if math.Abs(value.(float64)) > math.MaxInt32 {
		return e.fail("%.0f is too large; the most is %d", value, math.MaxInt32)
	}
	return value
}

// pool takes a pool's handle, which is its whole object: an apply hears nothing of a resource that does not change.
func (e *encoder) pool(handle any) any {
	pool := poolOf(handle)
	if pool == nil {
		return e.fail("%.40q is not a pool's handle; write berth_port_pool.NAME.handle or berth_public_ip_pool.NAME.handle", handle)
	}
	e.pools[cloud.KeyOf(pool)] = pool
	return pool.GetName()
}

type handle struct {
	Version      int                    `json:"version"`
	PortPool     *v1alpha1.PortPool     `json:"portPool,omitempty"`
	PublicIPPool *v1alpha1.PublicIPPool `json:"publicIPPool,omitempty"`
}

const handleVersion = 1

func handleOf(pool v1alpha1.Object) (string, error) {
	h := handle{Version: handleVersion}
	h.PortPool, _ = pool.(*v1alpha1.PortPool)
	h.PublicIPPool, _ = pool.(*v1alpha1.PublicIPPool)
	data, err := json.Marshal(h)
	return string(data), err
}

// poolOf returns nil for what is not a handle.
func poolOf(value any) v1alpha1.Object {
	var h handle
	switch text, _ := value.(string); {
	case json.Unmarshal([]byte(text), &h) != nil || h.Version != handleVersion:
	case h.PortPool != nil:
		return h.PortPool
	case h.PublicIPPool != nil:
		return h.PublicIPPool
	}
	return nil
}

func numberOrText(_ *encoder, value any) any {
	if number, err := strconv.ParseInt(value.(string), 10, 32); err == nil {
		return number
	}
	return value
}

func asText(value any) any { return fmt.Sprint(value) }

func put(into map[string]any, path []string, value any) {
	if value == nil {
		return
	}
	for _, name := range path[:len(path)-1] {
		if into[name] == nil {
			into[name] = map[string]any{}
		}
		into = fieldsOf(into[name])
	}
	into[path[len(path)-1]] = value
}

func get(from any, path []string) any {
	for _, name := range path {
		from = fieldsOf(from)[name]
	}
	return from
}

// inputsOf returns the values that describe an object.
func (k *kind) inputsOf(object v1alpha1.Object) (values, error) {
	var described any
	err := throughJSON(object, &described)
	v := values{}
	for _, a := range k.attributes {
		if a.input && !a.isOtherForm() {
			put(v, []string{a.name}, a.read(get(described, a.path)))
		}
	}
	return v, err
}

// outputsOf returns what an object's status reports.
func (k *kind) outputsOf(object v1alpha1.Object) (values, error) {
	var described any
	err := throughJSON(object, &described)
	v := values{}
	for _, a := range k.attributes {
		if a.reported != nil {
			v[a.name] = a.read(orZero(a, get(described, a.reported)))
		}
	}
	if k.goesByName() {
		v[attrID] = object.GetName()
	}
	return v, err
}

// orZero makes an absent output empty, not null, which expressions would trip over.
func orZero(a *attribute, value any) any {
	if value != nil {
		return value
	}
	return map[shape]any{text: "", number: 0.0, flag: false, list: []any{}, dictionary: map[string]any{}}[a.shape]
}

// read converts a field's JSON to the attribute's value.
func (a *attribute) read(value any) any {
	switch {
	case value == nil:
		return nil
	case a.decode != nil:
		return a.decode(value)
	case a.shape == list:
		return cloud.Each(items(value), func(item any) any { return a.element.read(get(item, a.element.path)) })
	case a.shape == dictionary:
		entries := map[string]any{}
		for key, entry := range fieldsOf(value) {
			entries[key] = a.element.read(entry)
		}
		return entries
	case a.shape == object:
		fields := map[string]any{}
		for _, field := range a.fields {
			if field.isOtherForm() {
				continue
			}
			inner := get(value, field.path)
			if field.output {
				inner = orZero(field, inner)
			}
			put(fields, []string{field.name}, field.read(inner))
		}
		return fields
	}
	return value
}
