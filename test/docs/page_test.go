//go:build unix

package docs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

const checkout = "../.."

// page is a Markdown file, as far as commands and links go.
type page struct {
	// path is from the top of the checkout.
	path   string
	blocks []*block
	// prose is the text outside the fences.
	prose string
}

// block is an sh fence, with the text fence that follows it at once, if there is one.
type block struct {
	line     int
	commands []string
	shown    *string
}

func (p *page) name() string { return strings.TrimSuffix(filepath.Base(p.path), ".md") }

func (p *page) commands() (all []string) {
	for _, b := range p.blocks {
		all = append(all, b.commands...)
	}
	return all
}

var readPages = sync.OnceValues(func() (all []*page, err error) {
	top, _ := filepath.Glob(checkout + "/*.md")
	guides, _ := filepath.Glob(checkout + "/docs/*.md")
	for _, file := range slices.Concat(top, guides) {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		p, err := parse(strings.TrimPrefix(file, checkout+"/"), string(data))
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	if len(top) == 0 || len(guides) == 0 {
		return nil, errors.New("the README or the guides are missing")
	}
	return all, nil
})

func pages(t *testing.T) []*page {
	t.Helper()
	all, err := readPages()
	must(t, err)
	return all
}

// inert holds the languages of fences that are not run. Any other but sh is refused, since it could hide a command.
var inert = []string{"text", "yaml", "json", "hcl", "mermaid", "go", "diff"}

var looksLikeCommand = regexp.MustCompile(`(?m)^\s*(\$ |(berth|berth-controller|go|make|git|kubectl|clusterctl|tofu|terraform|docker) [a-z-])`)

func parse(path, text string) (*page, error) {
	p := &page{path: path}
	lines := strings.Split(text, "\n")
	var justBefore *block
	for i := 0; i < len(lines); i++ {
		language, isFence := strings.CutPrefix(strings.TrimSpace(lines[i]), "```")
		if !isFence {
			if strings.TrimSpace(lines[i]) != "" {
				justBefore = nil
			}
			if strings.HasPrefix(lines[i], "    ") && looksLikeCommand.MatchString(lines[i]) || strings.HasPrefix(lines[i], "~~~") {
				return nil, fmt.Errorf("%s:%d: put commands in an sh fence of backticks", path, i+1)
			}
			p.prose += lines[i] + "\n"
			continue
		}
		length := slices.IndexFunc(lines[i+1:], func(line string) bool { return strings.TrimSpace(line) == "```" })
		if length < 0 {
			return nil, fmt.Errorf("%s:%d: the fence has no end", path, i+1)
		}
		indent, _, _ := strings.Cut(lines[i], "`")
		var body string
		for _, line := range lines[i+1:][:length] {
			body += strings.TrimPrefix(line, indent) + "\n"
		}
		switch {
		case language == "sh":
			commands, err := splitCommands(body)
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
			}
			justBefore = &block{line: i + 1, commands: commands}
			p.blocks = append(p.blocks, justBefore)
		case !slices.Contains(inert, language):
			return nil, fmt.Errorf("%s:%d: a fence is sh, for commands, or one of %v", path, i+1, inert)
		case language == "text" && justBefore != nil:
			justBefore.shown, justBefore = &body, nil
		case language == "text" && looksLikeCommand.MatchString(body):
			return nil, fmt.Errorf("%s:%d: put commands in an sh fence", path, i+1)
		default:
			justBefore = nil
		}
		i += length + 1
	}
	return p, nil
}

// splitCommands lets bash say where each command ends.
func splitCommands(script string) (commands []string, err error) {
	pending := ""
	for line := range strings.Lines(script) {
		if first := strings.TrimSpace(line); pending == "" && (first == "" || first[0] == '#') {
			continue
		}
		if pending += line; strings.HasSuffix(line, "\\\n") {
			continue
		}
		// An open here-document is only a warning.
		if complaint, err := exec.Command("bash", "-n", "-c", pending).CombinedOutput(); err == nil && len(complaint) == 0 {
			commands, pending = append(commands, strings.TrimSpace(pending)), ""
		}
	}
	if pending != "" {
		return nil, fmt.Errorf("bash cannot read %q", pending)
	}
	return commands, nil
}

// matches ignores the width of columns. In what is shown, … stands for any lines when alone, and else for any part of its line.
func matches(shown, output string) bool {
	var pattern, tidied strings.Builder
	for line := range strings.Lines(strings.TrimSpace(shown)) {
		if line = strings.Join(strings.Fields(line), " "); line == "…" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + `\n`)
		}
	}
	for line := range strings.Lines(strings.TrimSpace(output)) {
		tidied.WriteString(strings.Join(strings.Fields(line), " ") + "\n")
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(tidied.String())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
