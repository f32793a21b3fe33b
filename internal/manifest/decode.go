package manifest

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth/berth/api/v1alpha1"
)

// decoder fills one object from its nodes, and goes on after a problem.
type decoder struct {
	*reader
	// subject names the object in problems.
	subject string
	// sensitive keeps the input out of problems.
	sensitive bool
}

func (d *decoder) reportField(at Position, path, format string, args ...any) {
	where := strings.TrimSpace(d.subject + " " + strings.TrimPrefix(strings.TrimPrefix(path, ".spec."), "."))
	d.report(at, "%s: %s", where, fmt.Sprintf(format, args...))
}

func (d *decoder) refuse(n *node, path, format string, args ...any) {
	d.reportField(n.at, path, format, args...)
	n.refused = true
}

func (d *decoder) describe(n *node) string {
	switch {
	case n.shape == null:
		return "nothing"
	case n.shape == list:
		return "a list"
	case n.shape == mapping:
		return "a mapping"
	case d.sensitive || mayBeUserData(n.text):
		return "text"
	case n.quoted:
		return fmt.Sprintf("the text %.60q", n.text)
	}
	return fmt.Sprintf("%.60q", n.text)
}

func (d *decoder) mismatch(n *node, path, wanted string) {
	d.refuse(n, path, "expected %s, but found %s", wanted, d.describe(n))
}

// decode treats null as absent, as Kubernetes does.
func (d *decoder) decode(n *node, into reflect.Value, path string) {
	if n.shape == null {
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch target := into.Addr().Interface().(type) {
	case *intstr.IntOrString:
		*target = intstr.FromString(d.text(n, path))
	case *metav1.Duration:
		var err error
		if target.Duration, err = time.ParseDuration(n.text); err != nil {
			d.mismatch(n, path, "a duration with its unit, such as 30s or 5m")
		}
	case *v1alpha1.UserData:
		hidden := *d
		hidden.sensitive = true
		hidden.decodeStruct(n, into, path)
		d.inlineUserData(target, n, path)
	default:
		d.decodeByKind(n, into, path)
	}
}

func (d *decoder) decodeByKind(n *node, into reflect.Value, path string) {
	switch into.Kind() {
	case reflect.String:
		into.SetString(d.text(n, path))
	case reflect.Bool:
		value, known := booleans[strings.ToLower(n.text)]
		if !known || n.quoted {
			d.mismatch(n, path, "true or false, without quotes")
		}
		into.SetBool(value)
	case reflect.Int32, reflect.Int64:
		into.SetInt(d.integer(n, path, into.Type().Bits()))
	case reflect.Slice:
		d.decodeList(n, into, path)
	case reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for _, e := range d.entries(n, path, "a mapping, such as {KEY: VALUE}") {
			value := reflect.New(into.Type().Elem()).Elem()
			d.decode(e.value, value, path+"["+e.key+"]")
			into.SetMapIndex(reflect.ValueOf(e.key), value)
		}
	default:
		d.decodeStruct(n, into, path)
	}
}

// booleans has YAML 1.1's words too, since kubectl reads them so.
var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func (d *decoder) text(n *node, path string) string {
	if n.shape > scalar {
		d.mismatch(n, path, "text")
	}
	if n.shape == null {
		return ""
	}
	return n.text
}

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9]+$`)

func (d *decoder) integer(n *node, path string, bits int) int64 {
	value, err := strconv.ParseInt(n.text, 10, bits)
	switch {
	case errors.Is(err, strconv.ErrRange):
		d.refuse(n, path, "%s is out of range. Use a smaller number", d.describe(n))
	case err != nil || n.quoted:
		d.mismatch(n, path, "a whole number, without quotes")
	case leadingZero.MatchString(n.text):
		d.refuse(n, path, "%s is octal to some YAML readers and decimal to others. Drop the leading zero", d.describe(n))
	default:
		return value
	}
	return 0
}

func (d *decoder) decodeList(n *node, into reflect.Value, path string) {
	if n.shape != list {
		d.mismatch(n, path, "a list, in [ ] or with - before each item")
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(n.items), len(n.items)))
	for i, item := range n.items {
		itemPath := path + "[" + strconv.Itoa(i) + "]"
		if item.shape == null && !item.refused {
			d.refuse(item, itemPath, "the item is empty. Fill it in or remove it")
		}
		d.decode(item, into.Index(i), itemPath)
	}
}

// entries returns those of a mapping, and reports its repeated keys.
func (d *decoder) entries(n *node, path, wanted string) []entry {
	if n.shape != mapping && n.shape != null {
		d.mismatch(n, path, wanted)
	}
	for _, repeat := range n.repeats {
		first, _ := n.find(repeat.key)
		wayOut := "Remove one"
		if path == "" {
			wayOut = "Remove one, or put --- between two objects"
		}
		d.reportField(repeat.at, path, "the key%s is there twice, first on line %d. %s", d.quoteKey(repeat.key), first.at.Line, wayOut)
	}
	return n.entries
}

// neverBlank holds the keys whose absence removes something or lifts a protection, as a blank that a template left would.
var neverBlank = []string{
	"replicas", "size", "addresses", "instances", "retain", "deletionProtection", "replacePolicy", "rootVolume", "volumes", "ports", "publicIP",
	"trunk", "subports", "subnets", "gateway", "nat", "listeners", "members", "ingress", "egress",
}

func (d *decoder) decodeStruct(n *node, into reflect.Value, path string) {
	fields := fieldsOf(into.Type())
	wanted := "a mapping, in { } or indented below"
	if into.Type() == reflect.TypeFor[v1alpha1.Reference]() {
		wanted = "{ref: NAME} for an object of the stack, or {name: NAME}, {id: ID} or {tags: [TAG]} for what exists"
	} else if into.Type() == reflect.TypeFor[v1alpha1.UserData]() {
		wanted = "{value: TEXT}, {file: PATH} or {secretRef: {name: NAME, key: KEY}}"
	}
	for _, e := range d.entries(n, path, wanted) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == e.key })
		if i < 0 {
			d.unknownField(n, e, path, fieldNames(fields))
			continue
		}
		if e.value.shape == null && !e.value.refused && slices.Contains(neverBlank, e.key) {
			d.refuse(e.value, path+"."+e.key, "the key has no value, and taking it for absent could delete something. Give it one, or remove the key")
		}
		d.decode(e.value, into.FieldByIndex(fields[i].index), path+"."+e.key)
		n.invalidField = n.invalidField || e.value.refused
	}
}

// onlyFields reports the keys of a mapping that are not known.
func (d *decoder) onlyFields(n *node, path string, known []string) {
	for _, e := range d.entries(n, path, "a mapping, in { } or indented below") {
		if !slices.Contains(known, e.key) {
			d.unknownField(n, e, path, known)
		}
	}
}

func (d *decoder) unknownField(n *node, e entry, path string, known []string) {
	d.reportField(e.at, path, "unknown field%s. %s", d.quoteKey(e.key), suggest(e.key, known, "The fields here are "+inWords(known, "and")))
	n.unknownKey = true
}

// quoteKey gives nothing for what may be a line of a secret: a multi-line value that lost its indentation is parsed as keys.
func (d *decoder) quoteKey(key string) string {
	if d.sensitive || strings.ContainsAny(key, " \n=") {
		return ""
	}
	return fmt.Sprintf(" %.60q", key)
}
