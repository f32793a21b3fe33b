package cloud

import (
	"maps"
	"strconv"
	"strings"
)

// MarkVersion is the version of the stored format that this build reads and writes.
const MarkVersion = 1

// The managers that are not a Kubernetes Stack object.
const (
	ManagerCLI       = "cli"
	ManagerTerraform = "terraform"
)

// Mark says that a stack owns a resource or, as a claim, that it borrows one.
// A mark read from a tag alone has a digest but no key or manager.
type Mark struct {
	Version int
	Stack   string
	Manager string
	Key     Key
	Digest  string
	// ObjectDigest tells the object where there is no key, as on a claim.
	ObjectDigest string
	Retain       bool
	Protect      bool
	// Notes are kept on servers only. A driver stores them and gives them back unread.
	Notes map[string]string
	// Records is set in an adoption, to those of the spec. A driver stores them with the mark, but not in it.
	Records map[string]string
}

// MaxNote is the length of the longest note.
const MaxNote = 255

// NewMark returns the mark of key, without flags.
func NewMark(stack, manager string, key Key) Mark {
	return Mark{Version: MarkVersion, Stack: stack, Manager: manager, Key: key, Digest: key.Digest()}
}

// AsClaim returns the part of the mark that a claim holds.
func (m Mark) AsClaim() Mark {
	claim := Mark{Version: m.Version, Stack: m.Stack, Digest: m.Digest, ObjectDigest: m.ObjectDigest, Retain: m.Retain, Protect: m.Protect}
	if m.Key != "" {
		claim.ObjectDigest = m.Key.ObjectDigest()
	}
	return claim
}

// Covers reports whether m, as stored, already says all that wanted does.
func (m Mark) Covers(wanted Mark) bool {
	return m.Retain == wanted.Retain && m.Protect == wanted.Protect &&
		(m.Manager == "" || m.Manager == wanted.Manager) && maps.Equal(m.Notes, wanted.Notes)
}

// String returns the long form: berth/1 STACK MANAGER KEY [retain] [protect].
func (m Mark) String() string {
	text := "berth/" + strconv.Itoa(m.Version) + " " + m.Stack + " " + m.Manager + " " + string(m.Key)
	if m.Retain {
		text += " retain"
	}
	if m.Protect {
		text += " protect"
	}
	return text
}

const textSeparator = " | "

// Describe returns the long form with the user's text after it.
func (m Mark) Describe(text string) string {
	if text == "" {
		return m.String()
	}
	return m.String() + textSeparator + text
}

// readVersion reads what every version puts first, and returns 0 unless both are well formed.
func readVersion(number, stack string) int {
	if len(number) > 4 || !consistsOf(number, digits) || number[0] == '0' || len(stack) > MaxStackName || !consistsOf(stack, labelAlphabet) {
		return 0
	}
	version, _ := strconv.Atoi(number)
	return version
}

// ParseMark reads the long form at the start of a description, and returns the
// user's text. Of another version's mark it reads only the version and stack,
// which every version puts first. Without a mark, the text is all of it.
func ParseMark(description string) (mark *Mark, text string) {
	rest, prefixed := strings.CutPrefix(description, "berth/")
	number, rest, _ := strings.Cut(rest, " ")
	stack, rest, continued := strings.Cut(rest, " ")
	switch version := readVersion(number, stack); {
	case !prefixed || !continued || version == 0:
		return nil, description
	case version != MarkVersion:
		return &Mark{Version: version, Stack: stack}, ""
	}
	head, text, separated := strings.Cut(rest, textSeparator)
	manager, rest, _ := strings.Cut(head, " ")
	key, rest, _ := strings.Cut(rest, " ")
	if !IsLabel(manager, MaxStackName) || !Key(key).isWellFormed() {
		return nil, description
	}
	mark = new(NewMark(stack, manager, Key(key)))
	rest, mark.Retain = cutWord(rest, "retain")
	rest, mark.Protect = cutWord(rest, "protect")
	// Words that somebody typed after the mark are text, and orphan nothing.
	if rest != "" && separated {
		return mark, rest + textSeparator + text
	}
	return mark, rest + text
}

func cutWord(text, word string) (rest string, found bool) {
	if first, rest, _ := strings.Cut(text, " "); first == word {
		return rest, true
	}
	return text, false
}
