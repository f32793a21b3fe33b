//go:build unix

package docs

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, p := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(p.prose, -1) {
			target := filepath.Join(checkout, filepath.Dir(p.path), cmp.Or(match[1], filepath.Base(p.path)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", p.path, err)
			} else if match[2] != "" && !slices.Contains(anchors(t, target), match[2]) {
				t.Errorf("%s: %s has no heading #%s", p.path, target, match[2])
			}
		}
	}
}

func anchors(t *testing.T, file string) (all []string) {
	text, err := os.ReadFile(file)
	must(t, err)
	for _, title := range heading.FindAllStringSubmatch(string(text), -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return all
}

func TestTheReadmeLinksToEveryGuide(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join(checkout, "README.md"))
	must(t, err)
	for _, p := range pages(t) {
		if p.path != "README.md" && !strings.Contains(string(readme), "]("+p.path+")") {
			t.Errorf("the README does not link to %s", p.path)
		}
	}
}
