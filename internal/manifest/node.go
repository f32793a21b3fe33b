package manifest

import (
	"encoding/base64"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

type shape int

const (
	null shape = iota
	scalar
	list
	mapping
)

// node is a YAML value with its aliases and merges resolved. A scalar keeps its
// text, since only the field that it is for says whether 010 is a number.
type node struct {
	shape shape
	at    Position
	text  string
	// quoted is set on a scalar that can only be text.
	quoted  bool
	items   []*node
	entries []entry
	// repeats are the keys that a mapping has for the second time.
	repeats []entry
	// size is about how long the node would be with its aliases written out.
	size int
	// These record that the node, one of its fields or an unknown key has been
	// reported, so that errors which follow from it are not.
	refused, invalidField, unknownKey bool
	byKey                             map[string]entry
}

type entry struct {
	key   string
	at    Position
	value *node
}

// indexFrom is the number of keys from which a mapping is worth an index.
const indexFrom = 16

func (n *node) find(key string) (entry, bool) {
	if n.byKey != nil {
		found, ok := n.byKey[key]
		return found, ok
	}
	for _, e := range n.entries {
		if e.key == key {
			return e, true
		}
	}
	return entry{}, false
}

// get returns a key's value, or a null at the place of n.
func (n *node) get(key string) *node {
	if found, ok := n.find(key); ok {
		return found.value
	}
	return &node{at: n.at}
}

// add reports whether the key was new.
func (n *node) add(e entry) bool {
	if _, taken := n.find(e.key); taken {
		return false
	}
	n.entries = append(n.entries, e)
	if n.byKey != nil {
		n.byKey[e.key] = e
	} else if len(n.entries) == indexFrom {
		n.byKey = map[string]entry{}
		for _, e := range n.entries {
			n.byKey[e.key] = e
		}
	}
	return true
}

// convert never quotes the input in a problem: an unquoted password can look like a tag.
func (s *syntax) convert(from *yaml.Node, depth int) *node {
	n := &node{at: s.position(from.Line, from.Column), size: nodeSize}
	if depth > MaxDepth {
		s.exceed(n.at, "this is nested more than %d levels deep, which no object is. Check the brackets and indentation", MaxDepth)
	}
	if s.overLimit {
		return n
	}
	switch from.Kind {
	case yaml.AliasNode:
		return s.alias(n, s.anchors[from.Alias])
	case yaml.MappingNode:
		s.fillMapping(n, from.Content, depth+1)
	case yaml.SequenceNode:
		n.shape = list
		for _, value := range from.Content {
			item := s.convert(value, depth+1)
			n.items, n.size = append(n.items, item), n.size+item.size
		}
	default:
		n.text, n.quoted, n.size = from.Value, from.Style != 0 && from.Tag != "!!int" && from.Tag != "!!bool", n.size+len(from.Value)
		if from.Tag != "!!null" {
			n.shape = scalar
		}
	}
	if from.Tag == "!!binary" {
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.text), ""))
		if n.text = string(data); err != nil {
			n = s.refuse(n.at, "this !!binary value is not base64. Encode it, or drop the tag")
		}
	} else if from.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(from.Tag, "!!") {
		n = s.refuse(n.at, "this YAML tag is not supported. Drop it, or quote text that starts with !")
	}
	if from.Anchor != "" {
		s.anchors[from] = n
	}
	return n
}

// nodeSize is what a value counts for apart from its text, so that aliases of many small ones are limited too.
const nodeSize = 16

func (s *syntax) refuse(at Position, message string) *node {
	s.report(at, "%s", message)
	return &node{at: at, refused: true}
}

func (s *syntax) alias(n, target *node) *node {
	if target == nil {
		return s.refuse(n.at, "this alias is inside its own anchor. Move it out")
	}
	if s.used.aliasBytes += target.size; s.used.aliasBytes > MaxAliasBytes {
		s.exceed(n.at, "aliases stand for more than %d MiB. Use a ServerSet for like servers", MaxAliasBytes>>20)
		return n
	}
	return target
}

func (s *syntax) fillMapping(n *node, content []*yaml.Node, depth int) {
	n.shape, n.entries = mapping, make([]entry, 0, len(content)/2)
	var merged []*node
	for pair := range slices.Chunk(content, 2) {
		key, value := s.convert(pair[0], depth), s.convert(pair[1], depth)
		n.size += key.size + value.size
		switch e, isMerge := (entry{key.text, key.at, value}), key.text == "<<" && !key.quoted; {
		case isMerge && value.shape == list:
			merged = append(merged, value.items...)
		case isMerge:
			merged = append(merged, value)
		case key.shape > scalar:
			s.refuse(key.at, "a key must be text. Quote it")
		case !n.add(e):
			n.repeats = append(n.repeats, e)
		}
	}
	// A mapping's own keys win over merged ones, and an earlier merge over a later one.
	for _, source := range merged {
		if source.shape != mapping && !source.refused && !s.overLimit {
			s.refuse(source.at, "<< can merge only mappings. Give it an alias of one")
		}
		n.unknownKey = n.unknownKey || source.refused
		n.repeats = append(n.repeats, source.repeats...)
		for _, e := range source.entries {
			n.add(e)
		}
	}
}
