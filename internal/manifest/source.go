package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (r *reader) readSource(name string, data []byte) {
	r.order[name] = len(r.order)
	if !r.countBytes(Position{File: name}, data) {
		return
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		r.accept(name, nil, err)
		return
	}
	text := lineBreaks.Replace(string(data))
	if bad := firstNonText(text); bad >= 0 {
		line, column := placeOf(text, bad)
		r.report(Position{name, line, column}, "this is a control character, or not UTF-8. Remove it, or save the file as UTF-8")
		r.incomplete = true
		return
	}
	before := r.used.objects
	for linesBefore, document := range splitDocuments(text) {
		if r.overLimit {
			return
		}
		s := &syntax{reader: r, file: name, linesBefore: linesBefore, anchors: map[*yaml.Node]*node{}}
		s.parse(document)
	}
	if r.options.NoEmptyFiles && r.used.objects == before && !r.incomplete {
		r.report(Position{File: name}, "the file has no object, so a prune would remove all that it had. Restore it, or leave it out")
	}
}

func firstNonText(text string) int {
	for i, c := range text {
		if c < ' ' && c != '\n' && c != '\t' || c == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return i
		}
	}
	return -1
}

// splitDocuments yields each document with the number of lines before it, so that
// a syntax error in one hides none in the next. YAML forbids a marker at the
// start of a line of any content, so lines suffice.
func splitDocuments(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, startLine, offset, number := 0, 0, 0, 0
		afterDirective := false
		for line := range strings.Lines(text) {
			if isMarker(line) && !afterDirective {
				if !yield(startLine, text[start:offset]) {
					return
				}
				start, startLine = offset, number
			}
			afterDirective = line[0] == '%' || afterDirective && !isMarker(line)
			offset += len(line)
			number++
		}
		yield(startLine, text[start:])
	}
}

func isMarker(line string) bool {
	return strings.HasPrefix(line, "---") && (len(line) == 3 || strings.ContainsAny(line[3:4], " \t\n"))
}

// syntax turns the text of one document into nodes.
type syntax struct {
	*reader
	file        string
	linesBefore int
	anchors     map[*yaml.Node]*node
}

func (s *syntax) position(line, column int) Position {
	return Position{s.file, s.linesBefore + max(line, 1), max(column, 1)}
}

func (s *syntax) parse(text string) {
	// The parser's memory grows with the number of values, and every value but the first needs one of these characters.
	for _, mark := range ",:-?[{" {
		s.used.punctuation += strings.Count(text, string(mark))
	}
	if s.used.punctuation > MaxPunctuation {
		s.exceed(s.position(1, 1), "the input has more than %d commas, colons, dashes and brackets. Split the stack, or use a ServerSet for like servers", MaxPunctuation)
		return
	}
	decoder := yaml.NewDecoder(strings.NewReader(jsonAsYAML(text)))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				s.reportSyntax(err, text)
			}
			return
		}
		for _, root := range document.Content {
			s.readObject(s.convert(root, 0))
		}
	}
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u....|\\.`)

// jsonAsYAML respells what only JSON has: tabs as indentation, \/ and surrogate pairs.
func jsonAsYAML(text string) string {
	if !strings.ContainsAny(text, "\t\\") || !json.Valid([]byte(text)) {
		return text
	}
	return jsonEscape.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), func(escape string) string {
		var character string
		if escape != `\/` && len(escape) == 2 || json.Unmarshal([]byte(`"`+escape+`"`), &character) != nil {
			return escape
		}
		return character
	})
}

// pasted matches what comes along with text from a web page or a chat. The parser blames some later place, or gives no cause.
var pasted = regexp.MustCompile(`(?m)^(\x60{3})|^[ -]*(?:[\w./-]+:)?(\x{a0})`)

func (s *syntax) reportSyntax(err error, text string) {
	s.incomplete = true
	at, cause := s.position(1, 1), ""
	if located, ok := errors.AsType[*yaml.LoadError](err); ok {
		at, cause = s.position(located.Mark.Line, located.Mark.Column), ": "+located.Message
		if start := located.ContextMark; start.Line > 0 && start.Line != located.Mark.Line {
			cause += fmt.Sprintf(" %s from line %d", located.ContextMsg, s.linesBefore+start.Line)
		}
	}
	if s.reportPasted(text, at) {
		return
	}
	hasSecret := strings.Contains(text, "Secret") || strings.Contains(text, "userData") && strings.ContainsAny(cause, "'\"`")
	if hasSecret && !strings.HasPrefix(cause, ": did not find") {
		// The parser may quote its input, and an unquoted password can look like an alias.
		cause = ""
	}
	s.report(at, "not valid YAML%s. Check the brackets and quotes, and indent with spaces", cause)
}

// reportPasted reports a code fence or a no-break space, if there is one by the line where the parser stopped.
func (s *syntax) reportPasted(text string, stopped Position) bool {
	match := pasted.FindStringSubmatchIndex(text)
	if match == nil {
		return false
	}
	offset, message := match[2], "this line is a Markdown code fence. Remove it"
	if offset < 0 {
		offset, message = match[4], "this is a no-break space, which YAML does not take for a space. Type a plain one"
	}
	at := s.position(placeOf(text, offset))
	if at.Line > stopped.Line {
		return false
	}
	s.report(at, "not valid YAML: %s", message)
	return true
}

func placeOf(text string, offset int) (line, column int) {
	before := text[:offset]
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
}
