package manifest

import (
	"errors"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (r *reader) readSource(name string, data []byte) {
	r.order[name] = len(r.order)
	if !r.spend(Position{File: name}, data) {
		return
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		r.accept(name, nil, err)
		return
	}
	text := lineBreaks.Replace(string(data))
	if bad := firstNonText(text); bad >= 0 {
		line := text[strings.LastIndexByte(text[:bad], '\n')+1 : bad]
		r.report(Position{name, strings.Count(text[:bad], "\n") + 1, utf8.RuneCountInString(line) + 1}, "this is not UTF-8 text. Save the file as UTF-8")
		r.incomplete = true
		return
	}
	for linesBefore, document := range splitDocuments(text) {
		if r.overLimit {
			return
		}
		s := &syntax{reader: r, file: name, linesBefore: linesBefore, anchors: map[string]*node{}}
		for _, root := range s.parse(document) {
			r.readObject(root)
		}
	}
}

func firstNonText(text string) int {
	for i, c := range text {
		if c == 0 || c == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return i
		}
	}
	return -1
}

// splitDocuments yields each document with the number of lines before it. YAML
// forbids a marker at the start of a line of any content, so lines suffice. Given
// a whole stream, the parser takes quadratic time and stops at its first error.
func splitDocuments(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, startLine, offset, number := 0, 0, 0, 0
		for line := range strings.Lines(text) {
			if isMarker(line) {
				if !yield(startLine, text[start:offset]) {
					return
				}
				start, startLine = offset, number
			}
			offset += len(line)
			number++
		}
		yield(startLine, text[start:])
	}
}

func isMarker(line string) bool {
	return (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) && (len(line) == 3 || strings.ContainsAny(line[3:4], " \t\n"))
}

// syntax turns the text of one document into nodes.
type syntax struct {
	*reader
	file        string
	linesBefore int
	anchors     map[string]*node
}

func (s *syntax) position(t *token.Token) Position {
	if t == nil {
		return Position{s.file, s.linesBefore + 1, 1}
	}
	return Position{s.file, s.linesBefore + t.Position.Line, max(t.Position.Column, 1)}
}

func (s *syntax) parse(text string) []*node {
	if isMarker(text) {
		text = "   " + text[3:]
	}
	if strings.TrimSpace(text) == "" {
		return nil
	}
	tokens := lexer.Tokenize(text)
	if isOnlyDirectives(tokens) || !s.withinLimits(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		s.reportSyntax(err, text)
		return nil
	}
	var roots []*node
	for _, document := range file.Docs {
		if _, directive := document.Body.(*ast.DirectiveNode); document.Body != nil && !directive {
			roots = append(roots, s.convert(document.Body))
		}
	}
	return roots
}

func isOnlyDirectives(tokens token.Tokens) bool {
	directiveLine := 0
	for _, t := range tokens {
		if t.Type == token.DirectiveType {
			directiveLine = t.Position.Line
		} else if t.Type != token.CommentType && t.Position.Line != directiveLine {
			return false
		}
	}
	return true
}

func (s *syntax) reportSyntax(err error, text string) {
	at, cause := s.position(nil), ""
	if located, ok := errors.AsType[yaml.Error](err); ok {
		at = s.position(located.GetToken())
		// The parser quotes pieces of its input.
		if !strings.Contains(text, "Secret") {
			cause = ": " + located.GetMessage()
		}
	}
	s.report(at, "not valid YAML%s. Check the indentation, brackets and quotes", cause)
	s.incomplete = true
}

// withinLimits measures depth and width on the tokens, as the parser's cost is quadratic in both.
func (s *syntax) withinLimits(tokens token.Tokens) bool {
	type block struct{ column, keys int }
	var blocks []block
	flowDepth := 0
	for _, t := range tokens {
		start, keys := t, 0
		switch t.Type {
		case token.MappingStartType, token.SequenceStartType:
			flowDepth++
		case token.MappingEndType, token.SequenceEndType:
			flowDepth = max(flowDepth-1, 0)
		case token.MappingValueType, token.MappingKeyType, token.SequenceEntryType:
			if flowDepth > 0 {
				continue
			}
			if t.Type == token.MappingValueType && t.Prev != nil {
				start, keys = t.Prev, 1
			}
			for len(blocks) > 0 && blocks[len(blocks)-1].column > start.Position.Column {
				blocks = blocks[:len(blocks)-1]
			}
			if len(blocks) == 0 || blocks[len(blocks)-1].column < start.Position.Column {
				blocks = append(blocks, block{column: start.Position.Column})
			}
			blocks[len(blocks)-1].keys += keys
			if !s.withinKeyLimit(start, blocks[len(blocks)-1].keys) {
				return false
			}
		}
		if len(blocks)+flowDepth > MaxDepth {
			s.exceed(s.position(start), "this is nested more than %d levels deep, which no object is. Check the brackets and indentation", MaxDepth)
			return false
		}
	}
	return true
}

func (s *syntax) withinKeyLimit(at *token.Token, keys int) bool {
	if keys > MaxKeys {
		s.exceed(s.position(at), "this mapping has more than %d keys. Split the object, and put --- between objects", MaxKeys)
	}
	return keys <= MaxKeys
}
