package credentials

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// value is what a key or a variable holds. The zero value is one that is not there.
type value struct {
	// name is the key or variable as the user wrote it, such as auth.project-name or OS_PROJECT_NAME.
	name string
	node *yaml.Node
}

func literal(name, text string) value {
	return value{name, &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Tag: "!!str", Value: text}}
}

func (v value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

func (v value) isNull() bool { return v.node == nil || v.node.ShortTag() == "!!null" }

func (v value) isSet() bool { return !v.isNull() && (!v.is(yaml.ScalarNode) || v.node.Value != "") }

func (v value) isPlain() bool { return v.is(yaml.ScalarNode) && v.node.Style == 0 }

func (v value) equals(other value) bool {
	if !v.isSet() || !other.isSet() {
		return v.isSet() == other.isSet()
	}
	return v.node == other.node || v.is(yaml.ScalarNode) && other.is(yaml.ScalarNode) && v.node.Value == other.node.Value
}

func resolved(name string, node *yaml.Node) value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return value{name, node}
}

// fields returns a mapping's values, merge keys applied. Each is named by the prefix and its key.
func (v value) fields(prefix string) (map[string]value, error) {
	fields := map[string]value{}
	if v.isNull() {
		return fields, nil
	}
	var nodes map[string]yaml.Node
	if err := v.node.Decode(&nodes); err != nil {
		// The decoder's other messages quote values, which may be secrets.
		if twice := repeatedKey.FindString(err.Error()); twice != "" {
			return fields, fmt.Errorf("%s; keep one", twice)
		}
		return fields, fmt.Errorf("%s, at line %d, must be a mapping", v.name, v.node.Line)
	}
	for key, node := range nodes {
		fields[key] = resolved(prefix+key, &node)
	}
	return fields, nil
}

// items returns a list's elements, or else the value alone.
func (v value) items() []value {
	if !v.isSet() {
		return nil
	}
	if !v.is(yaml.SequenceNode) {
		return []value{v}
	}
	var items []value
	for i, node := range v.node.Content {
		items = append(items, resolved(fmt.Sprintf("%s[%d]", v.name, i), node))
	}
	return items
}

// The client reads YAML 1.1, in which these unquoted forms are not text.
var (
	yamlTrue   = regexp.MustCompile(`^(yes|Yes|YES|true|True|TRUE|on|On|ON)$`)
	yamlFalse  = regexp.MustCompile(`^(no|No|NO|false|False|FALSE|off|Off|OFF)$`)
	yamlNumber = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*|` +
		`[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[0-9][0-9_]*\.[0-9_]*([eE][-+][0-9]+)?|\.(inf|Inf|INF))$|^\.([0-9][0-9_]*([eE][-+][0-9]+)?|nan|NaN|NAN)$`)
	yamlDate = regexp.MustCompile(`^[0-9]{4}-([0-9]{2}-[0-9]{2}$|[0-9]{1,2}-[0-9]{1,2}([Tt]|[ \t]+)[0-9]{1,2}:[0-9]{2}:[0-9]{2})`)
	// The client turns a number back into text, and these come back as they were written.
	keptNumber = regexp.MustCompile(`^(0|-?[1-9][0-9]*|-?[1-9][0-9]{0,6}\.(0|[0-9]{0,6}[1-9]))$`)

	repeatedKey = regexp.MustCompile(`line \d+: mapping key "[\w<-]+" already defined at line \d+`)
)

func (v value) text() (string, error) {
	if !v.isSet() {
		return "", nil
	}
	text := v.node.Value
	switch {
	case !v.is(yaml.ScalarNode):
		return "", fmt.Errorf("%s, at line %d, must be a single value; quote it if it starts with a bracket", v.name, v.node.Line)
	case v.node.Style&yaml.TaggedStyle != 0 && v.node.ShortTag() != "!!str":
		return "", fmt.Errorf("%s, at line %d, has a YAML tag; write it as quoted text", v.name, v.node.Line)
	case v.isPlain() && (yamlTrue.MatchString(text) || yamlFalse.MatchString(text) || yamlDate.MatchString(text) ||
		yamlNumber.MatchString(text) && !keptNumber.MatchString(text)):
		return "", fmt.Errorf("%s, at line %d, is a number, date or boolean to the openstack client, which would change it; quote it", v.name, v.node.Line)
	}
	return text, nil
}

// settings are an entry's values by their usual names, and the first error met in reading them.
type settings struct {
	values map[string]value
	err    error
}

func (s *settings) keep(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *settings) fail(format string, args ...any) { s.keep(fmt.Errorf(format, args...)) }

func (s *settings) fieldsOf(v value, prefix string) map[string]value {
	fields, err := v.fields(prefix)
	s.keep(err)
	return fields
}

func (s *settings) textOf(v value) string {
	text, err := v.text()
	s.keep(err)
	return text
}

func (s *settings) text(key string) string { return s.textOf(s.values[key]) }

func (s *settings) has(keys ...string) bool { return s.first(keys...).isSet() }

func (s *settings) first(keys ...string) value {
	for _, key := range keys {
		if v := s.values[key]; v.isSet() {
			return v
		}
	}
	return value{}
}

// flag reads a boolean. The client takes any quoted text for true, so a quoted "false" is refused.
func (s *settings) flag(v value, absent bool) bool {
	switch {
	case v.node == nil:
		return absent
	case v.isPlain() && yamlFalse.MatchString(v.node.Value):
		return false
	case v.isPlain() && yamlTrue.MatchString(v.node.Value), strings.EqualFold(v.node.Value, "true"):
		return true
	}
	s.fail("%s must be true or false, without quotes", v.name)
	return absent
}

var placeholder = regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}|[{}]`)

// expand fills in placeholders such as {region_name}. None may stand for a part of the login, since addresses are logged.
func (s *settings) expand(v value) string {
	return placeholder.ReplaceAllStringFunc(s.textOf(v), func(match string) string {
		if match == "{{" || match == "}}" {
			return match[:1]
		}
		key := strings.Trim(match, "{}")
		if !s.has(key) || slices.Contains(loginKeys, key) {
			s.fail("%s has the placeholder %s, and the entry has no such setting outside auth; write the value out", v.name, match)
			return ""
		}
		return s.text(key)
	})
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
