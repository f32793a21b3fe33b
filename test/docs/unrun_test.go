//go:build unix

package docs

import (
	"slices"
	"strings"
	"testing"
)

const inRelease = "test/release takes it from the page, and runs it on a release for one platform."

// unrun holds every command of an sh fence that this package does not run, with the reason. Each is still inspected.
// So are the commands that a sentence or a table mentions, which are fragments or suites.
var unrun = map[string]string{
	"go test ./...": "It is the suite that this test is in.",

	"make release VERSION=v0.1.0 IMAGE=registry.example/berth-controller:v0.1.0": inRelease,
	"go install github.com/berth/berth/cmd/berth@latest":                 inRelease,
	"sha256sum --check --ignore-missing SHA256SUMS":                              inRelease,
	"tar -xf berth_0.1.0_linux_amd64.tar.gz berth":                               inRelease,
	"./berth version": inRelease,

	"docker build -t REGISTRY/berth-controller:dev . && docker push REGISTRY/berth-controller:dev": "It needs Docker and a registry.",

	"clusterctl init --config clusterctl.yaml --infrastructure berth:v0.1.0": "It downloads cert-manager and Cluster API, and waits for their pods.",

	"ansible -i inventory.yaml serverset_web -m ping": "Nothing answers at the sandbox's addresses.",

	"BERTH_TEST_AWS_ACCOUNT=123456789012 BERTH_TEST_AWS_REGION=eu-west-1 BERTH_TEST_AWS_IMAGE=ami-… BERTH_TEST_AWS_POOL=ipv4pool-ec2-… make aws-account": "It needs a real AWS account.",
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
