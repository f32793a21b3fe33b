package terraform

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

type shape int

const (
	text shape = iota
	number
	flag
	list
	dictionary
	object
)

// attribute ties one attribute of a resource to its field of the API.
type attribute struct {
	name, doc string
	// path leads to the field from its parent's JSON, and reported to its value in the status.
	path, reported []string
	shape          shape
	// element describes the items of a list or a dictionary, and fields the attributes of an object.
	element *attribute
	fields  attributes

	input, output, required, sensitive, writeOnly bool
	change                                        cloud.Behaviour
	// isID is set on a reference by ID, and isSource on one that says what is borrowed.
	isID, isSource bool
	// ofSet is set on the inputs of a server set.
	ofSet bool

	// encode and decode, when set, convert a value to the API's form and from it.
	encode func(*encoder, any) any
	decode func(any) any
}

type attributes []*attribute

func (all attributes) named(name string) *attribute {
	if i := slices.IndexFunc(all, func(a *attribute) bool { return a.name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

func (all attributes) below(field string) attributes {
	for _, a := range all {
		a.path = append([]string{field}, a.path...)
	}
	return all
}

// isKeyed reports whether the attribute is a list whose items go by name.
func (a *attribute) isKeyed() bool { return a.shape == list && a.element.fields.named(attrName) != nil }

// isPart reports whether the attribute stands for a resource of its own, which comes and goes in place.
func (a *attribute) isPart() bool {
	return a.fields.named(attrAdopt) != nil || a.fields.named(attrPublicIP) != nil
}

// deriver works out attributes from the API's types.
type deriver struct {
	input, ofSet bool
	// owners names the struct that is being read, then those that it embeds.
	owners []string
	// change is the behaviour of the enclosing field.
	change cloud.Behaviour
}

func (d deriver) fields(t reflect.Type) attributes {
	d.owners = append(slices.Clone(d.owners), t.Name())
	var all attributes
	for field := range t.Fields() {
		if field.Anonymous {
			all = append(all, d.fields(field.Type)...)
		} else {
			all = append(all, d.field(field)...)
		}
	}
	return append(all, d.additions(t)...)
}

// field returns the attributes that stand for one field, under their final names.
func (d deriver) field(field reflect.StructField) attributes {
	jsonName, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	if _, left := lookUp(leftOut, d.owners, jsonName); left {
		return nil
	}
	doc, change := describe(d.owners, jsonName)
	inner := deriver{input: d.input, ofSet: d.ofSet, change: cmp.Or(change, d.change)}
	whole := inner.value(field.Type)
	whole.name, whole.doc, whole.required = snakeCase(jsonName), doc, d.input && options == ""

	all := attributes{whole}
	switch prefix, flattened := lookUp(flattenings, d.owners, jsonName); {
	case flattened:
		all = whole.fields
		for _, a := range all {
			a.name, a.isSource = prefix+a.name, jsonName == "from"
		}
	case jsonName == "pool":
		whole.path, whole.isID, whole.encode = []string{"ref"}, false, (*encoder).pool
	case whole.isID:
		all = d.selectors(whole, jsonName)
	case whole.shape == list && whole.element.isID:
		whole.name = strings.TrimSuffix(whole.name, "s") + "_ids"
	}
	for _, a := range all {
		if name, renamed := lookUp(renames, d.owners, a.name); renamed {
			a.name = name
		}
		if doc, reworded := lookUp(wordings, d.owners, a.name); reworded {
			a.doc = doc
		}
		if a.name == attrUserData {
			a.sensitive, a.path, a.encode, a.decode = true, nil, (*encoder).userData, func(data any) any { return fieldsOf(data)["value"] }
		}
	}
	return slices.DeleteFunc(all, func(a *attribute) bool { return a.name == "" }).below(jsonName)
}

// selectors returns the attributes of a reference: NAME_id and, where people know the thing by name, NAME_name.
func (d deriver) selectors(byID *attribute, field string) attributes {
	byName := *byID
	byID.name += "_id"
	if _, offered := lookUp(selectedByName, d.owners, field); !offered {
		return attributes{byID}
	}
	byName.name, byName.path, byName.doc = byName.name+"_name", []string{"name"}, "Selects by exact name, in place of "+byID.name+"."
	return attributes{byID, &byName}
}

func (d deriver) value(t reflect.Type) *attribute {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	a := &attribute{input: d.input, output: !d.input, ofSet: d.ofSet, change: d.change}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[v1alpha1.Reference]():
		a.path, a.isID = []string{"id"}, true
	case t == reflect.TypeFor[intstr.IntOrString]():
		a.encode, a.decode = numberOrText, asText
	case t == reflect.TypeFor[metav1.Duration]():
		a.encode = (*encoder).duration
	case kind == reflect.String:
	case kind == reflect.Bool:
		a.shape = flag
	case kind == reflect.Int32 || kind == reflect.Int64:
		a.shape, a.encode = number, (*encoder).number
	case kind == reflect.Slice:
		a.shape, a.element = list, d.value(t.Elem())
	case kind == reflect.Map:
		a.shape, a.element = dictionary, d.value(t.Elem())
	default:
		a.shape, a.fields = object, d.fields(t)
	}
	return a
}

// lookUp finds TYPE.NAME in a table, for the outermost of the types that has an entry.
func lookUp[V any](table map[string]V, owners []string, name string) (value V, found bool) {
	for _, owner := range owners {
		if value, found = table[owner+"."+name]; found {
			break
		}
	}
	return value, found
}
