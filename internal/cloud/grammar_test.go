package cloud

import (
	"regexp"
	"testing"
)

// The grammar of the stored forms, which their parsers check by hand.
var (
	keyPattern   = regexp.MustCompile(`^[a-z]+(/[a-z0-9][a-z0-9.:-]*)+$`)
	labelPattern = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`)
	tagPattern   = regexp.MustCompile(`^(berth1\.[a-z0-9-]{1,40}\.[a-z2-7]{9}[rpb]?|b[cri]1\.[a-z0-9-]{1,40}\.[a-z2-7]{14}[rpb]?|` +
		`(berth|bc|br|bi)([2-9]|[1-9][0-9]{1,3})\.[a-z0-9-]{1,40}\.[a-z0-9.]{9,})$`)
	newerMarkPattern = regexp.MustCompile(`^berth/([2-9]|[1-9][0-9]{1,3}) [a-z0-9-]{1,40} `)
)

func FuzzGrammar(f *testing.F) {
	for _, text := range []string{
		"server/a/port/at-fd00::1", "a-0", "berth1.a.abcdefghir", "bc1.a-b.abcdefghi23456", "bi1.a.abcdefghiabcdeb", "br2.a.what.comes.next", "berth/9999 a- x",
	} {
		// Each seed is also tried with one character dropped or changed.
		for i := range text {
			for _, other := range []string{text[i : i+1], "", "0", "8", "-", ".", "/", " ", "A", "#", "\n", "é"} {
				f.Add(text[:i] + other + text[i+1:])
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, isTag := ParseTag(text)
		mark, _ := ParseMark(text)
		for pattern, got := range map[*regexp.Regexp]bool{
			keyPattern: Key(text).isWellFormed(), labelPattern: IsLabel(text, len(text)), tagPattern: isTag,
			newerMarkPattern: mark != nil && mark.Version != MarkVersion, reservedPattern: IsReserved(text),
		} {
			if got != pattern.MatchString(text) {
				t.Errorf("%q: got %t, unlike %s", text, got, pattern)
			}
		}
	})
}
