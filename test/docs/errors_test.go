//go:build unix

package docs

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestQuotedErrorsAreInTheSource(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile(filepath.Join(checkout, "docs", "errors.md"))
	must(t, err)
	_, table, _ := strings.Cut(string(text), "|---|---|\n")
	if table == "" {
		t.Fatal("docs/errors.md has no table")
	}
	literals := productStrings(t)
	for row := range strings.Lines(table) {
		_, rest, _ := strings.Cut(row, "`")
		if phrase, _, _ := strings.Cut(rest, "`"); phrase == "" || !isPrinted(phrase, literals) {
			t.Errorf("docs/errors.md quotes no message of the source in %s", row)
		}
	}
	if isPrinted("pool … has no spare", literals) {
		t.Error("a phrase that is nowhere passes")
	}
}

// isPrinted reports whether one string holds the phrase, with a formatting verb for each … in it.
func isPrinted(phrase string, literals []string) bool {
	pattern := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(phrase), "…", "%[a-z]"))
	return slices.ContainsFunc(literals, pattern.MatchString)
}

// productStrings returns the string literals under internal. Comments, tests and the sandbox are not Berth's messages.
func productStrings(t *testing.T) (literals []string) {
	must(t, filepath.WalkDir(filepath.Join(checkout, "internal"), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "sandbox":
			return filepath.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		source, err := os.ReadFile(path)
		var tokens scanner.Scanner
		tokens.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		for _, kind, text := tokens.Scan(); kind != token.EOF; _, kind, text = tokens.Scan() {
			if literal, err := strconv.Unquote(text); kind == token.STRING && err == nil {
				literals = append(literals, literal)
			}
		}
		return err
	}))
	return literals
}
