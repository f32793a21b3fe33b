package manifest

import (
	"cmp"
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

	"go.yaml.in/yaml/v4"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Write prints the objects as YAML documents that read back equal, with their fields in the types' order.
//
// A JSON encoder would not do: it drops an empty list, which in a set's instance overrides the template's.
func Write(w io.Writer, objects []v1alpha1.Object) error {
	separator := ""
	for _, object := range objects {
		object = object.DeepCopyObject().(v1alpha1.Object)
		object.SetManagedFields(nil)
		object.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(cloud.KindName(object)))
		root := encode(reflect.ValueOf(object))
		// TypeMeta declares kind first, and everybody writes it second.
		root.Content = slices.Concat(root.Content[2:4], root.Content[:2], root.Content[4:])
		text, err := yaml.Dump(root, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
		if err != nil {
			return fmt.Errorf("%s: %w", cloud.KeyOf(object), err)
		}
		if _, err := fmt.Fprintf(w, "%s%s", separator, text); err != nil {
			return err
		}
		separator = "---\n"
	}
	return nil
}

func encode(v reflect.Value) *yaml.Node {
	v = reflect.Indirect(v)
	if marshaler, ok := v.Interface().(json.Marshaler); ok {
		// A time, a duration or an IntOrString, none of which can fail.
		data, _ := marshaler.MarshalJSON()
		if text := ""; json.Unmarshal(data, &text) == nil {
			return encodeText(text)
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(data)}
	}
	n := &yaml.Node{Kind: yaml.MappingNode}
	switch v.Kind() {
	case reflect.String:
		return encodeText(v.String())
	case reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			if value := v.FieldByIndex(f.index); !value.IsZero() || !f.optional && value.CanInt() {
				n.Content = append(n.Content, encodeText(f.name), encode(value))
			}
		}
		if v.Type() == reflect.TypeFor[v1alpha1.Reference]() {
			n.Style = yaml.FlowStyle
		}
	case reflect.Map:
		for _, key := range sortedMapKeys(v) {
			n.Content = append(n.Content, encodeText(key.String()), encode(v.MapIndex(key)))
		}
	case reflect.Slice:
		n.Kind = yaml.SequenceNode
		for _, item := range v.Seq2() {
			n.Content = append(n.Content, encode(item))
		}
	default:
		n.Kind, n.Value = yaml.ScalarNode, fmt.Sprint(v.Interface())
	}
	return n
}

func sortedMapKeys(v reflect.Value) []reflect.Value {
	return slices.SortedFunc(v.Seq(), func(a, b reflect.Value) int { return compareMapKeys(a.String(), b.String()) })
}

// compareMapKeys puts indexes first, by value.
func compareMapKeys(a, b string) int {
	rank := func(key string) uint {
		if index, ok := parseIndex(key); ok {
			return uint(index)
		}
		return ^uint(0)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// ambiguous is text that some reader takes for something else, as YAML 1.1 does no, 1:30 and 010.
var ambiguous = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null|~|=|<<|[-+]?(\.inf|\.nan|0[xob][0-9a-f_]+|[0-9_:]*\.?[0-9_]*(e[-+]?[0-9]+)?))$`)

func encodeText(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	switch {
	case !utf8.ValidString(text):
		n.Tag, n.Value = "!!binary", base64.StdEncoding.EncodeToString([]byte(text))
	case ambiguous.MatchString(text) || strings.HasPrefix(text, "\n") || strings.HasSuffix(text, "\n\n") ||
		strings.ContainsFunc(text, func(c rune) bool { return c != '\n' && !strconv.IsPrint(c) }):
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
