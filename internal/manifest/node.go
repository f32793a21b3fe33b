package manifest

import (
	"encoding/base64"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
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
	// refused is set once it or one of its own keys or values has been reported,
	// so that what follows from that is not.
	refused bool
	byKey   map[string]entry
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

// convert never quotes the input in a problem: an unquoted password can look like an alias or a tag.
func (s *syntax) convert(from ast.Node) *node {
	n := &node{at: s.position(from.GetToken()), size: 1}
	switch from := from.(type) {
	case *ast.NullNode:
		if from.Token.Type != token.ImplicitNullType {
			n.text = from.Token.Value
		}
	case *ast.AnchorNode:
		n = s.convert(from.Value)
		s.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		return s.alias(n, from.Value.GetToken().Value)
	case *ast.TagNode:
		return s.tagged(n.at, from)
	case *ast.MappingKeyNode:
		return s.convert(from.Value)
	case *ast.MappingNode:
		s.fillMapping(n, from)
	case *ast.SequenceNode:
		n.shape = list
		for _, value := range from.Values {
			item := s.convert(value)
			n.items, n.size = append(n.items, item), n.size+item.size
		}
	case *ast.LiteralNode:
		n.shape, n.text, n.quoted = scalar, from.Value.Value, true
	default:
		t := from.GetToken()
		n.shape, n.text, n.quoted = scalar, t.Value, t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	}
	n.size += len(n.text)
	return n
}

func (s *syntax) refuse(at Position, message string) *node {
	s.report(at, "%s", message)
	return &node{at: at, refused: true}
}

func (s *syntax) alias(n *node, name string) *node {
	target := s.anchors[name]
	if target == nil {
		return s.refuse(n.at, "this alias has no anchor before it in the same document. Add one, or quote text that starts with *")
	}
	if s.used.aliasBytes += target.size; s.used.aliasBytes > MaxAliasBytes {
		s.exceed(n.at, "aliases stand for more than %d MiB. Use a ServerSet for like servers", MaxAliasBytes>>20)
		return n
	}
	return target
}

func (s *syntax) tagged(at Position, from *ast.TagNode) *node {
	n := *s.convert(from.Value)
	switch token.ReservedTagKeyword(from.Start.Value) {
	case token.StringTag:
		if n.shape <= scalar {
			n.shape, n.quoted = scalar, true
		}
	case token.BinaryTag:
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.text), ""))
		if err != nil {
			return s.refuse(at, "this !!binary value is not base64. Encode it, or drop the tag")
		}
		n.text, n.quoted = string(data), true
	case token.IntegerTag, token.BooleanTag:
		n.quoted = false
	case token.FloatTag, token.NullTag, token.MappingTag, token.SequenceTag, token.TimestampTag:
	default:
		return s.refuse(at, "this YAML tag is not supported. Drop it, or quote text that starts with !")
	}
	return &n
}

func (s *syntax) fillMapping(n *node, from *ast.MappingNode) {
	n.shape = mapping
	if !s.withinKeyLimit(from.GetToken(), len(from.Values)) {
		return
	}
	var merged []*node
	for i, pair := range from.Values {
		key, value := s.convert(pair.Key), s.convert(pair.Value)
		n.size += key.size + value.size
		if i == 0 && !from.IsFlowStyle {
			n.at = key.at
		}
		switch e := (entry{key.text, key.at, value}); {
		case pair.Key.IsMergeKey() && value.shape == list:
			merged = append(merged, value.items...)
		case pair.Key.IsMergeKey():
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
		n.refused = n.refused || source.refused
		n.repeats = append(n.repeats, source.repeats...)
		for _, e := range source.entries {
			n.add(e)
		}
	}
}
