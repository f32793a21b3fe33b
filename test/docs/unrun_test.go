//go:build unix

package docs

import (
	"slices"
	"strings"
	"testing"
)

const inRelease = "test/release takes it from the page, and runs it on a release for one platform."

// unrun holds every command of an sh fence that another suite runs. Each is still inspected.
// So are the commands that a sentence or a table mentions, which are fragments or suites.
var unrun = map[string]string{
	"go test ./...": "It is the suite that this test is in.",

	"make release VERSION=v0.1.0 IMAGE=registry.example/berth-controller:v0.1.0": inRelease,
	"go install github.com/berth/berth/cmd/berth@latest":                 inRelease,
	"sha256sum --check --ignore-missing SHA256SUMS":                              inRelease,
	"tar -xf berth_0.1.0_linux_amd64.tar.gz berth":                               inRelease,
	"./berth version": inRelease,
}

// oneLine is how unrun spells a command.
func oneLine(command string) string {
	command, _, _ = strings.Cut(strings.ReplaceAll(command, "\\\n", " "), " # ")
	return strings.Join(strings.Fields(command), " ")
}

func isUnrun(command string) bool { return unrun[oneLine(command)] != "" }

func TestUnrunCommandsAreOnAPageAndSound(t *testing.T) {
	t.Parallel()
	var written []string
	for _, p := range pages(t) {
		for _, command := range p.commands() {
			written = append(written, oneLine(command))
		}
	}
	for command := range unrun {
		if !slices.Contains(written, command) {
			t.Errorf("no page has %q any more", command)
		} else if err := inspect(command); err != nil {
			t.Errorf("%s: %v", command, err)
		}
	}
}
