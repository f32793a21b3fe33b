//go:build e2e && linux

package release

import (
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const (
	version  = "0.1.0"
	platform = runtime.GOOS + "_" + runtime.GOARCH
)

func TestInstall(t *testing.T) {
	repository := taggedRepository(t)

	t.Run("from the release", func(t *testing.T) {
		narrow(t, repository)
		run(t, repository, nil, "sh", "-ec", documented(t, "make release"))
		dist, provider := filepath.Join(repository, "dist"), "terraform-provider-berth_"+version
		archive := "berth_" + version + "_" + platform + ".tar.gz"
		verified := run(t, dist, nil, "sha256sum", "--check", "--strict", "SHA256SUMS", provider+"_SHA256SUMS")
		files, _ := filepath.Glob(filepath.Join(dist, "[^.]*"))
		for _, file := range files {
			if !strings.HasSuffix(file, "SHA256SUMS") && !strings.Contains(verified, filepath.Base(file)+": OK") {
				t.Errorf("%s has no checksum", file)
			}
		}
		contains(t, verified, archive, "install.yaml", "berth-0.1.0.tgz", "clusterclass-berth-aws.yaml", "infrastructure-components.yaml", "metadata.yaml", provider+"_manifest.json")

		bin := t.TempDir()
		for _, download := range []string{archive, "SHA256SUMS"} {
			must(t, os.Link(filepath.Join(dist, download), filepath.Join(bin, download)))
		}
		contains(t, run(t, bin, nil, "sh", "-ec", documented(t, "sha256sum")), archive+": OK")
		mustBeStatic(t, filepath.Join(bin, "berth"))
		tryAsAStranger(t, bin)
		tryAsAMirror(t, filepath.Join(dist, provider+"_"+platform+".zip"))
	})

	t.Run("from a git URL", func(t *testing.T) {
		// The made-up version must stay out of the caller's module cache, which serves only as a proxy for the rest.
		// Its packages then move, and only the release's flags let them share what that compiled.
		bin, cache := t.TempDir(), strings.TrimSpace(run(t, checkout, nil, "go", "env", "GOMODCACHE"))
		run(t, t.TempDir(), []string{
			"GOBIN=" + bin, "GOMODCACHE=" + t.TempDir(), "GOPROXY=file://" + cache + "/cache/download", "GONOPROXY=" + module, "GOSUMDB=off",
			"GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0", "GIT_ALLOW_PROTOCOL=file",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		}, "sh", "-ec", documented(t, "go install "+module))
		tryAsAStranger(t, bin)
	})
}

// documented returns the commands of the installation page that start so.
func documented(t *testing.T, start string) string {
	page, err := os.ReadFile(filepath.Join(checkout, "docs", "install.md"))
	must(t, err)
	_, rest, found := strings.Cut(string(page), "```sh\n"+start)
	if !found {
		t.Fatalf("docs/install.md has no %s", start)
	}
	rest, _, _ = strings.Cut(rest, "```")
	return start + strings.ReplaceAll(rest, "linux_amd64", platform)
}

// taggedRepository commits the checkout as it stands to a repository of its own.
func taggedRepository(t *testing.T) string {
	dir := t.TempDir()
	for name := range strings.Lines(run(t, checkout, nil, "git", "ls-files", "--cached", "--others", "--exclude-standard")) {
		name = strings.TrimSpace(name)
		data, err := os.ReadFile(filepath.Join(checkout, name))
		if os.IsNotExist(err) {
			continue
		}
		must(t, err)
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), data, 0o700))
	}
	for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@invalid commit -qm release", "tag v" + version} {
		run(t, dir, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull}, "git", strings.Fields(args)...)
	}
	return dir
}

// narrow leaves this platform, without the controller. Each of the others takes minutes to compile.
func narrow(t *testing.T, repository string) {
	for _, name := range []string{"berth.yaml", "provider.yaml"} {
		file := filepath.Join(repository, "hack", "release", name)
		data, err := os.ReadFile(file)
		must(t, err)
		var config map[string]any
		must(t, yaml.Unmarshal(data, &config))
		for _, item := range config["builds"].([]any) {
			build := item.(map[string]any)
			if !slices.Contains(build["targets"].([]any), any(platform)) {
				t.Fatalf("the release has no %s for %s", build["id"], platform)
			}
			build["targets"], build["skip"] = []string{platform}, build["id"] == "berth-controller"
		}
		data, err = yaml.Marshal(config)
		must(t, err)
		must(t, os.WriteFile(file, data, 0o600))
	}
}

func mustBeStatic(t *testing.T, program string) {
	file, err := elf.Open(program)
	must(t, err)
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Errorf("%s needs a dynamic loader", program)
	}
	must(t, file.Close())
}

// tryAsAStranger has nothing but the program: an empty folder, an empty home and no other variable.
func tryAsAStranger(t *testing.T, bin string) {
	dir, home := t.TempDir(), t.TempDir()
	shell := func(script string) string {
		return run(t, dir, nil, "env", "-i", "PATH="+bin, "HOME="+home, "AWS_EC2_METADATA_DISABLED=true", "/bin/sh", "-ec", script)
	}
	contains(t, shell("berth version"), fmt.Sprintf("berth v%s go1.", version))
	examples, _ := filepath.Glob(filepath.Join(checkout, "examples", "*.yaml"))
	if len(examples) == 0 {
		t.Fatal("there are no examples")
	}
	for _, file := range examples {
		example := "berth example " + strings.TrimSuffix(filepath.Base(file), ".yaml")
		contains(t, shell(example+" | berth apply -f - --sandbox --yes"), " to create", " is up to date.", "server/")
		shell(example + " | berth plan -f - --sandbox --detailed-exitcode; berth sandbox reset")
	}
}

// tryAsAMirror has OpenTofu install and start the provider, which it does only if every name is as in a registry.
func tryAsAMirror(t *testing.T, archive string) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout, "examples", "terraform", "vpn"))))
	env := []string{"HOME=" + dir, "TF_CLI_CONFIG_FILE=" + os.DevNull, "TF_CLI_ARGS=-no-color", "CHECKPOINT_DISABLE=1"}
	_, address, _ := strings.Cut(run(t, dir, env, "tofu", "providers"), "provider[")
	address, _, _ = strings.Cut(address, "]")
	mirror := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(mirror, address), 0o700))
	must(t, os.Link(archive, filepath.Join(mirror, address, filepath.Base(archive))))
	contains(t, run(t, dir, env, "tofu", "init", "-plugin-dir", mirror), "berth v"+version)
	run(t, dir, env, "tofu", "validate")
}

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
