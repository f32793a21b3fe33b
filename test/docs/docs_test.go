//go:build unix

// Package docs runs the commands of the README and the guides, straight from their Markdown.
// CONTRIBUTING.md has the rules that a page follows.
package docs

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/berth/berth/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"berth": func() { os.Exit(cli.Main()) }})
}

var e2eTool = regexp.MustCompile(`\b(kubectl|kubeconfig|clusterctl|tofu|ansible|make) `)

// needsTools says that the page is run under the e2e tag, and not by a plain go test.
func needsTools(p *page) bool {
	return slices.ContainsFunc(p.commands(), func(command string) bool { return !isUnrun(command) && e2eTool.MatchString(command) })
}

func TestPages(t *testing.T) {
	t.Parallel()
	for _, p := range pages(t) {
		if len(p.blocks) > 0 && !needsTools(p) {
			t.Run(p.name(), func(t *testing.T) {
				t.Parallel()
				must(t, newReader(t).follow(p))
			})
		}
	}
}

func TestAPageThatIsWrongFails(t *testing.T) {
	t.Parallel()
	for markdown, want := range map[string]string{
		"'''sh\nberth aply\n'''":                                    "berth aply exited 1",
		"'''sh\nberth aply && true\ntrue\n'''":                      "exited 1",
		"'''sh\nberth aply | cat\n'''":                              "exited 1",
		"'''sh\nberth version # exits 1\n'''":                       "exited 0",
		"'''sh\nberth aply &\nwait\n'''":                            "background has ended",
		"'''sh\ncat <<EOF\nopen\n'''":                               "cannot read",
		"'''sh\nberth example\n'''\n\n'''text\nNAME SHOWS\n'''":     "but prints",
		"'''sh\nberth example\n'''\n\n'''text\n…\nnothing …\n'''":   "but prints",
		"'''\nberth version\n'''":                                   "a fence is sh",
		"'''console\n$ berth version\n'''":                          "a fence is sh",
		"'''text\nberth version\n'''":                               "in an sh fence",
		"Run:\n\n    berth version\n":                               "in an sh fence",
		"'''sh\nberth destroy --stack a --cloud no-such-cloud\n'''": "exited 1",
	} {
		p, err := parse("wrong.md", strings.ReplaceAll(markdown, "'''", "```"))
		if err == nil {
			err = newReader(t).follow(p)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", markdown, err, want)
		}
	}
}
