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
	"testing"
)

var (
	assignment = regexp.MustCompile(`^[A-Z_]+=`)
	testName   = regexp.MustCompile(`(?m)^func ((?:Test|Benchmark|Fuzz)\w+)\(`)
)

// inspect checks what it can of a command without running it: that its flags, targets, folders and tests exist.
func inspect(command string) error {
	words := strings.Fields(command)
	for len(words) > 0 && assignment.MatchString(words[0]) {
		words = words[1:]
	}
	if end := slices.IndexFunc(words, func(word string) bool { return word == "|" || word == "&&" }); end > 0 {
		return errors.Join(inspect(strings.Join(words[:end], " ")), inspect(strings.Join(words[end+1:], " ")))
	}
	switch {
	case len(words) == 0:
		return nil
	case words[0] == "berth":
		return inspectBerth(words[1:])
	case words[0] == "make":
		return inspectMake(words[1:])
	case words[0] == "go":
		return inspectGo(words[1:])
	case strings.HasPrefix(words[0], ".ci/") || strings.HasPrefix(words[0], "hack/") && len(words) > 1:
		_, err := exec.LookPath(filepath.Join(checkout, words[0]))
		return err
	}
	return nil
}

func inspectBerth(args []string) error {
	depth := min(len(args), 1)
	if len(args) > 1 && args[0] == "sandbox" {
		depth = 2
	}
	help, err := exec.Command("berth", slices.Concat(args[:depth], []string{"--help"})...).CombinedOutput()
	if err != nil || depth == 2 && !strings.Contains(string(help), "berth sandbox "+args[1]) {
		return fmt.Errorf("there is no such command: %s", help)
	}
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		if len(flag) > 1 && flag[0] == '-' && !regexp.MustCompile(`(?m)^ +(-\w, )?`+regexp.QuoteMeta(flag)+`[ ,]`).Match(help) {
			return fmt.Errorf("there is no flag %s", flag)
		}
	}
	return nil
}

func inspectMake(args []string) error {
	if _, err := exec.LookPath("make"); err != nil {
		return nil // The plain suite needs only Go and bash.
	}
	targets := slices.DeleteFunc(slices.Clone(args), assignment.MatchString)
	if output, err := exec.Command("make", append([]string{"--dry-run", "-C", checkout}, targets...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// inspectGo reads the tests' names from their source, since go test -list would link them.
func inspectGo(args []string) error {
	var tests []string
	for _, arg := range args {
		if !strings.HasPrefix(arg, "./") {
			continue
		}
		folder := filepath.Join(checkout, strings.TrimSuffix(arg, "..."))
		if _, err := os.Stat(folder); err != nil {
			return err
		}
		files, _ := filepath.Glob(filepath.Join(folder, "*_test.go"))
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			for _, match := range testName.FindAllSubmatch(source, -1) {
				tests = append(tests, string(match[1]))
			}
		}
	}
	for i := 1; i < len(args); i++ {
		pattern, _, _ := strings.Cut(strings.Trim(args[i], `'"`), "/")
		if !slices.Contains([]string{"-run", "-bench", "-fuzz"}, args[i-1]) || pattern == "^$" || len(tests) == 0 {
			continue
		}
		if chosen, err := regexp.Compile(pattern); err != nil || !slices.ContainsFunc(tests, chosen.MatchString) {
			return fmt.Errorf("%s %s chooses no test", args[i-1], args[i])
		}
	}
	return nil
}

func TestCommandsInSentencesAndTablesAreSound(t *testing.T) {
	t.Parallel()
	span := regexp.MustCompile("`([^`]+)`")
	seen := map[string]bool{}
	for _, p := range pages(t) {
		for _, match := range span.FindAllStringSubmatch(p.prose, -1) {
			if command := match[1]; !seen[command] {
				seen[command] = true
				if err := inspect(command); err != nil {
					t.Errorf("%s: `%s`: %v", p.path, command, err)
				}
			}
		}
	}
}

func TestInspectFindsWhatDoesNotExist(t *testing.T) {
	t.Parallel()
	for _, command := range []string{
		"berth aply", "berth sandbox rest", "berth plan --yes", "berth example | berth status --stac a", "berth stacks -f a",
		"go test ./test/nothing", "A=b go test ./test/docs -run TestNothing", ".ci/walk",
	} {
		if inspect(command) == nil {
			t.Errorf("%q passes", command)
		}
	}
}
