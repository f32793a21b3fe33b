package manifest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Write prints the objects as YAML documents that read back equal, with their fields in the types' order.
//
// A JSON encoder would not do: it drops an empty list, which in a set's instance overrides the template's.
func Write(w io.Writer, objects []v1alpha1.Object) error {
	var out strings.Builder
	for i, object := range objects {
		if i > 0 {
			out.WriteString("---\n")
		}
		object = object.DeepCopyObject().(v1alpha1.Object)
		object.SetManagedFields(nil)
		object.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(cloud.KindName(object)))
		root := encode(reflect.ValueOf(object))
		// TypeMeta declares kind first, and everybody writes it second.
		root.entries[0], root.entries[1] = root.entries[1], root.entries[0]
		writeBlock(&out, root, "", "")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func encode(v reflect.Value) *node {
	v = reflect.Indirect(v)
	if marshaler, ok := v.Interface().(json.Marshaler); ok {
		// A time, a duration or an IntOrString, none of which can fail.
		data, _ := marshaler.MarshalJSON()
		n := &node{shape: scalar, text: string(data), quoted: data[0] == '"'}
		if n.quoted {
			_ = json.Unmarshal(data, &n.text)
		}
		return n
	}
	n := &node{shape: mapping}
	switch v.Kind() {
	case reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			if value := v.FieldByIndex(f.index); !value.IsZero() || !f.optional && value.CanInt() {
				n.entries = append(n.entries, entry{key: f.name, value: encode(value)})
			}
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			n.entries = append(n.entries, entry{key: key.String(), value: encode(value)})
		}
		slices.SortFunc(n.entries, func(a, b entry) int { return compareMapKeys(a.key, b.key) })
	case reflect.Slice:
		n.shape = list
		for _, item := range v.Seq2() {
			n.items = append(n.items, encode(item))
		}
	default:
		n.shape, n.text, n.quoted = scalar, fmt.Sprint(v.Interface()), v.Kind() == reflect.String
	}
	return n
}

// compareMapKeys puts indexes first, by value.
func compareMapKeys(a, b string) int {
	indexA, isA := parseIndex(a)
	indexB, isB := parseIndex(b)
	switch {
	case isA && isB:
		return indexA - indexB
	case isA:
		return -1
	case isB:
		return 1
	}
	return strings.Compare(a, b)
}

// writeBlock writes a list or mapping that is not empty. Its first line starts with lead, the others with indent.
func writeBlock(out *strings.Builder, n *node, lead, indent string) {
	for _, item := range n.items {
		if text, short := inline(item); short {
			out.WriteString(lead + "- " + text + "\n")
		} else {
			writeBlock(out, item, lead+"- ", indent+"  ")
		}
		lead = indent
	}
	for _, e := range n.entries {
		out.WriteString(lead + quote(e.key) + ":")
		lead = indent
		if e.value.quoted && fitsLiteral(e.value.text) {
			writeLiteral(out, e.value.text, indent+"  ")
		} else if text, short := inline(e.value); short {
			out.WriteString(" " + text + "\n")
		} else {
			out.WriteString("\n")
			writeBlock(out, e.value, indent+"  ", indent+"  ")
		}
	}
}

// inline returns the one-line form of a scalar, of what is empty, and of a reference.
func inline(n *node) (string, bool) {
	switch {
	case n.shape == scalar && n.quoted:
		return quote(n.text), true
	case n.shape == scalar:
		return n.text, true
	case n.shape == list:
		return "[]", len(n.items) == 0
	case len(n.entries) == 0:
		return "{}", true
	}
	only := n.entries[0]
	if len(n.entries) == 1 && only.value.quoted && slices.Contains([]string{"ref", "id"}, only.key) {
		return "{" + only.key + ": " + quote(only.value.text) + "}", true
	}
	return "", false
}

var (
	// plainText is what every YAML reader takes for text: words, addresses and UUIDs.
	plainText = regexp.MustCompile(`^([A-Za-z/][\w./=@+-]*( [\w./=@+()]+[\w./=@+()-]*)*|\d+(\.\d+){3}(/\d+)?|\d+(ms|[hms])(\d+[ms])*|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	keywords  = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

func quote(text string) string {
	switch {
	case plainText.MatchString(text) && !keywords.MatchString(text):
		return text
	case !utf8.ValidString(text):
		return "!!binary " + strconv.Quote(base64.StdEncoding.EncodeToString([]byte(text)))
	}
	// Go's escapes are a subset of YAML's.
	return strconv.Quote(text)
}

// fitsLiteral reports whether text has several lines that need no escape and no indentation indicator.
func fitsLiteral(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	return strings.Contains(body, "\n") && body == strings.TrimSpace(body) && !strings.Contains(body, " \n") && utf8.ValidString(body) &&
		!strings.ContainsFunc(body, func(c rune) bool { return c != '\n' && !strconv.IsPrint(c) })
}

func writeLiteral(out *strings.Builder, text, indent string) {
	body, endsLine := strings.CutSuffix(text, "\n")
	if endsLine {
		out.WriteString(" |\n")
	} else {
		out.WriteString(" |-\n")
	}
	for line := range strings.SplitSeq(body, "\n") {
		if line != "" {
			out.WriteString(indent + line)
		}
		out.WriteString("\n")
	}
}
