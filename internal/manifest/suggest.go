package manifest

import (
	"strings"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

// nearest returns the candidate that word is most likely a misspelling of, or "".
func nearest(word string, candidates []string) string {
	const longestWord = 128
	if word == "" || len(word) > longestWord {
		return ""
	}
	length := utf8.RuneCountInString(word)
	best, limit := "", min(max(length/3, 2), length-1)
	for _, candidate := range candidates {
		if distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(candidate), nil); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	return best
}

// suggest asks whether a near candidate was meant, and otherwise gives the way out.
func suggest(word string, candidates []string, otherwise string) string {
	if near := nearest(word, candidates); near != "" {
		return "Did you mean " + near + "?"
	}
	return otherwise
}

// inWords lists choices as in "a, b or c".
func inWords(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}
