//go:build e2e

// Package credentials gives Berth and the lab's openstack client the same files and variables. Either they arrive
// as the same user in the same project at the same endpoints, or Berth refuses and names the setting.
package credentials

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack"
)

//go:embed client.py
var clientScript string

// input is a case with its words filled in, except for $ROOT, the folder above the working directory.
type input struct {
	Files     map[string]string `json:"files"`
	Variables map[string]string `json:"variables"`
	Arguments []string          `json:"arguments"`
}

func (l *lab) inputOf(c testCase) input {
	in := input{map[string]string{}, map[string]string{"HOME": "$ROOT/home"}, []string{}}
	if c.entry != "" {
		in.Files["clouds.yaml"] = l.fill("clouds: {a: {" + c.entry + "}}")
	}
	for name, text := range c.files {
		in.Files[name] = l.fill(text)
	}
	if len(in.Files) > 0 {
		in.Variables["OS_CLOUD"] = "a"
	}
	for variable := range strings.FieldsSeq(c.variables) {
		name, text, _ := strings.Cut(variable, "=")
		in.Variables[name] = l.fill(text)
	}
	if c.cloud != "" {
		in.Arguments = append(in.Arguments, "--os-cloud", c.cloud)
	}
	if c.region != "" {
		in.Arguments = append(in.Arguments, "--os-region-name", c.region)
	}
	return in
}

type arrival struct {
	Error, User, Project string
	Endpoints            map[string]string
}

// normal spells addresses alike. Octavia serves one API as v2 and v2.0.
func (a arrival) normal() arrival {
	maps.DeleteFunc(a.Endpoints, func(_, address string) bool { return address == "" })
	for service, address := range a.Endpoints {
		a.Endpoints[service] = strings.Replace(strings.TrimSuffix(address, "/"), "load-balancer/v2.0", "load-balancer/v2", 1)
	}
	return a
}

// describe spells an arrival as the cases do: the user, the project, and the place of the network endpoint.
func (l *lab) describe(a arrival) string {
	if a.Error != "" {
		return fails
	}
	names := map[string]string{}
	for word, id := range l.words {
		if name, ok := strings.CutSuffix(word, "_id"); ok {
			names[id] = name
		}
	}
	_, path, _ := strings.Cut(a.Endpoints["network"], "/at/")
	place, _, _ := strings.Cut(path, "/")
	return names[a.User] + " " + names[a.Project] + " " + place
}

func askClient(t *testing.T, inputs []input) []arrival {
	table, err := json.Marshal(inputs)
	must(t, err)
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), os.Getenv("BERTH_LAB_COMMAND"), os.Getenv("BERTH_LAB"), "tool", "python3", "-c", clientScript)
	command.Stdin, command.Stderr = bytes.NewReader(table), &stderr
	output, err := command.Output()
	var arrivals []arrival
	for line := range bytes.Lines(output) {
		var a arrival
		must(t, json.Unmarshal(line, &a))
		arrivals = append(arrivals, a.normal())
	}
	if err != nil || len(arrivals) != len(inputs) {
		t.Fatalf("the client answered %d of %d cases: %v\n%s", len(arrivals), len(inputs), err, &stderr)
	}
	return arrivals
}

func askBerth(t *testing.T, c testCase, in input) arrival {
	root := t.TempDir()
	work := filepath.Join(root, "work")
	must(t, os.Mkdir(work, 0o700))
	for name, text := range in.Files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(work, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(work, name), []byte(text), 0o600))
	}
	t.Chdir(work)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") || strings.HasPrefix(name, "XDG_") || strings.HasSuffix(name, "_CA_BUNDLE") {
			t.Setenv(name, "")
		}
	}
	for name, text := range in.Variables {
		t.Setenv(name, strings.ReplaceAll(text, "$ROOT", root))
	}
	var log bytes.Buffer
	_, err := openstack.Connect(t.Context(), openstack.Config{
		Cloud: c.cloud, Region: c.region, Log: slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	if err != nil {
		if cloud.ClassOf(err) != cloud.Blocked {
			t.Errorf("Berth would try again after %v", err)
		}
		return arrival{Error: err.Error()}
	}
	var a arrival
	for line := range bytes.Lines(log.Bytes()) {
		if bytes.Contains(line, []byte(`"msg":"logged in"`)) {
			must(t, json.Unmarshal(line, &a))
		}
	}
	return a.normal()
}

func TestBerthArrivesWhereTheClientDoes(t *testing.T) {
	f := newLab(t).startFront(t)
	var inputs []input
	for _, c := range cases {
		inputs = append(inputs, f.inputOf(c))
	}
	clients := askClient(t, inputs)
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			client, berth := clients[i], askBerth(t, c, inputs[i])
			if got, want := f.describe(client), f.fill(cmp.Or(c.client, c.both)); got != want {
				t.Errorf("the client: %s, want %s\n%s", got, want, client.Error)
			}
			switch {
			case strings.Contains(berth.Error, f.words["password"]):
				t.Errorf("Berth's error holds the password: %s", berth.Error)
			case c.refusal != "":
				if !strings.Contains(berth.Error, c.refusal) {
					t.Errorf("Berth: %s %s, want a refusal with %q", f.describe(berth), berth.Error, c.refusal)
				}
			case c.berth != "":
				if got := f.describe(berth); got != c.berth || client.Error == "" {
					t.Errorf("Berth: %s %s, want %s where the client fails", got, berth.Error, c.berth)
				}
			default:
				if diff := gocmp.Diff(client, berth); diff != "" {
					t.Errorf("-client +Berth:\n%s", diff)
				}
			}
			if c.provider != "" {
				client, berth := f.federated[[2]string{"client", c.provider}], f.federated[[2]string{"berth", c.provider}]
				if len(client) == 0 || !slices.Equal(client, berth) {
					t.Errorf("the client sent\n%s\nand Berth\n%s", strings.Join(client, "\n"), strings.Join(berth, "\n"))
				}
			}
		})
	}
}
