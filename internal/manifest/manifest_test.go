package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func mustParse(t testing.TB, input string) *cloud.Objects {
	t.Helper()
	objects, err := Parse("m.yaml", []byte(input), Options{})
	if err != nil {
		t.Fatalf("%v\nin:\n%.3000s", err, input)
	}
	return objects
}

func listOf(objects *cloud.Objects) []v1alpha1.Object {
	all := []v1alpha1.Object{objects.Stack}
	for _, key := range objects.Keys() {
		all = append(all, objects.Get(key))
	}
	return all
}

func examples(t testing.TB) map[string]string {
	paths, _ := filepath.Glob("../../examples/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	texts := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Base(path)] = string(data)
	}
	return texts
}

func TestEveryFormOfAFileReadsTheSame(t *testing.T) {
	for name, clean := range examples(t) {
		want := listOf(mustParse(t, clean))
		asJSON, _ := json.MarshalIndent(map[string]any{"apiVersion": "v1", "kind": "List", "items": want}, "\t", "\t")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for form, text := range map[string]string{
			"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"BOM":             "\ufeff" + clean,
			"UTF-16":          utf16,
			"empty documents": "---\n---\n# nothing\n---\n" + strings.ReplaceAll(clean, "\n---\n", "\n...\n---\n--- # next\n") + "---\n",
			"directive":       "%YAML 1.1\n---\n" + clean,
			"JSON List":       "\t" + strings.ReplaceAll(string(asJSON), "/", `\/`),
			"from kubectl": strings.ReplaceAll(clean, "\nmetadata:\n",
				"\nstatus: {id: x, later: [1]}\nmetadata:\n  namespace: a\n  labels: {a: b}\n  creationTimestamp: null\n  managedFields: [{fieldsV1: {f:spec: {}}}]\n"),
		} {
			if diff := cmp.Diff(want, listOf(mustParse(t, text))); diff != "" {
				t.Errorf("%s, %s:\n%s", name, form, diff)
			}
		}
	}
}

func TestAnchorsAndMerges(t *testing.T) {
	short := server("s", "ports: [&a {name: a, network: &n {ref: lan}, tags: [x]}, {name: b, <<: [{tags: [y]}, *a]}, {name: c, network: *n}]")
	long := server("s", "ports: [{name: a, network: {ref: lan}, tags: [x]}, {name: b, network: {ref: lan}, tags: [y]}, {name: c, network: {ref: lan}}]")
	if diff := cmp.Diff(listOf(mustParse(t, base+long)), listOf(mustParse(t, base+short))); diff != "" {
		t.Error(diff)
	}
}

func TestScalarsKeepTheirText(t *testing.T) {
	objects := mustParse(t, base+object("ServerSet", "010", "instances: {0: {zone: no}}, template: {"+boot+nic+
		", tags: [1.10, 0x1F, 1e3, true, 2001-01-01, 1:30, 1_000], metadata: {1.0: a\tb}}"))
	s := objects.Server("010-0")
	got := append(s.Tags, s.Zone, s.Metadata["1.0"])
	if want := []string{"1.10", "0x1F", "1e3", "true", "2001-01-01", "1:30", "1_000", "no", "a\tb"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	escaped := mustParse(t, `{"apiVersion": "berth.dev/v1alpha1", "kind": "Stack", "metadata": {"name": "s"}, "spec": {"openstack": {"cloud": "\ud83d\ude00 \\/"}}}`)
	if got := escaped.Stack.Spec.OpenStack.Cloud; got != `😀 \/` {
		t.Errorf("got %q", got)
	}
}

func TestSpellingsAreNormalized(t *testing.T) {
	loose := object("SecurityGroup", "g", "ingress: [{protocol: tcp, portRange: '22'}, {protocol: 17, portRange: 53-53, family: ipv4}, {protocol: '112', cidr: 'FD00:0::/64'}]") +
		object("ServerSet", "w", "template: {"+boot+nic+"}, instances: {0: {ports: [{name: a, openstack: {mac: FA-16-3E-00-00-01}}]}}") +
		object("LoadBalancer", "b", "subnets: [{ref: lan/main}], listeners: [{name: a, port: 1}]")
	got, _ := json.Marshal(listOf(mustParse(t, base+loose)))
	for _, want := range []string{
		`{"protocol":"TCP","portRange":22},{"protocol":"UDP","portRange":53,"family":"IPv4"},{"protocol":112,"cidr":"fd00::/64"}`,
		`"mac":"fa:16:3e:00:00:01"`, `{"name":"a","protocol":"TCP","port":1}`,
	} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s is not in %s", want, got)
		}
	}
}

func TestAbsentAndEmptyDiffer(t *testing.T) {
	objects := mustParse(t, base+server("s", "ports: [{name: a, network: {ref: lan}, securityGroups: null}, {name: b, network: {ref: lan}, securityGroups: []}]"))
	if ports := objects.Server("s").Ports; ports[0].SecurityGroups != nil || ports[1].SecurityGroups == nil {
		t.Errorf("got %v and %v", ports[0].SecurityGroups, ports[1].SecurityGroups)
	}
}

func TestSecrets(t *testing.T) {
	got := mustParse(t, stack+secretNamed("s", "type: Opaque\ndata: {a: AP8=, b: AP8=}\nstringData: {b: wins}")).Secrets
	if diff := cmp.Diff(map[string]map[string][]byte{"s": {"a": {0, 255}, "b": []byte("wins")}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestChoosingTheStack(t *testing.T) {
	two := object("Stack", "a", "openstack: {cloud: c}") + object("Stack", "b", "aws: {region: r}") + object("Router", "r", "stack: a") + object("Network", "n", "stack: b")
	for _, c := range []struct {
		input   string
		options Options
		want    string
	}{
		{two, Options{Stack: "a", Region: "x"}, `a {"openstack":{"cloud":"c","region":"x"}} [router/r] a`},
		{two, Options{Stack: "b", Region: "x"}, `b {"aws":{"region":"x"}} [network/n] b`},
		{stack + object("Router", "r", "stack: demo"), Options{Stack: "prod", Cloud: "c"}, `prod {"openstack":{"cloud":"c"}} [router/r] prod`},
		{object("Router", "r", ""), Options{Stack: "s", Cloud: "c"}, `s {"openstack":{"cloud":"c"}} [router/r] `},
		{object("Router", "r", ""), Options{Stack: "s", Region: "x"}, `s {"aws":{"region":"x"}} [router/r] `},
	} {
		objects, err := Parse("m.yaml", []byte(c.input), c.options)
		if err != nil {
			t.Fatal(err)
		}
		spec, _ := json.Marshal(objects.Stack.Spec)
		if got := fmt.Sprint(objects.Stack.Name, " ", string(spec), " ", objects.Keys(), " ", stackField(listOf(objects)[1])); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}

	refuses(strings.Replace(two, "name: b", "name: »b", 1), "there are several Stacks: a and b. Pick one with --stack").check(t, Options{})
	refuses(strings.Replace(two, "name: a", "name: »a", 1), `none of the Stacks is named "c"`).check(t, Options{Stack: "c"})
	refuses(two+object("Router", "»q", ""), "router/q: there are several Stacks. Set spec.stack").check(t, Options{Stack: "a"})
	refuses(stack+object("Router", "r", "stack: »prod"), `router/r stack: there is no Stack "prod". Use demo`).check(t, Options{Stack: "prod"})
	refuses(object("Stack", "»s", "aws: {region: r}"), "stack/s: it is on AWS, and --cloud").check(t, Options{Cloud: "c"})
	refuses("»"+object("Port", "»p", ""), "there is no Stack. Add one", "port/p: the port has no network").check(t, Options{Stack: "s"})
	if _, err := Parse("m.yaml", []byte("# nothing\n---\n"), Options{Stack: "s", Cloud: "c"}); fmt.Sprint(err) != "m.yaml: the input has no objects. It needs a Stack at least" {
		t.Errorf("got %v", err)
	}
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestReadingFiles(t *testing.T) {
	const script = "#!/bin/sh\r\necho \xff\n"
	writeFiles(t, map[string]string{
		"d/a.YAML": base, "d/b.yml": server("s", nic+", userData: {file: scripts/boot.sh}"), "d/scripts/boot.sh": script,
		"d/.hidden.yaml": "[", "d/notes.txt": "[", "d/inner.yaml/c.yaml": "[",
	})
	objects, err := Read([]string{"d", "./d/a.YAML", "-", "-"}, strings.NewReader(object("Router", "piped", "")), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if data := objects.Server("s").UserData; data.Value != script || data.File != "" || !objects.Has("router/piped") {
		t.Errorf("got %+v and %v", data, objects.Keys())
	}
}

func TestProblemsFollowTheOrderOfTheFiles(t *testing.T) {
	writeFiles(t, map[string]string{"z.yaml": "\n\n- a", "d/b.json": "[]", "d/a.yaml": "\n- a", "empty/x.txt": ""})
	_, err := Read([]string{"z.yaml", "gone.yaml", "d", "empty"}, nil, Options{})
	problems, _ := errors.AsType[Problems](err)
	var got []string
	for _, problem := range problems {
		got = append(got, filepath.ToSlash(problem.String()))
	}
	if want := []string{"z.yaml:3:1", "gone.yaml", "d/a.yaml:2:1", "d/b.json:1:1", "empty"}; !slices.Equal(got, want) || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkParse reads and validates. Its time per server must not grow with their number.
func BenchmarkParse(b *testing.B) {
	repeat := func(count int, item func(i int) string) string {
		var text strings.Builder
		for i := range count {
			text.WriteString(item(i))
		}
		return text.String()
	}
	set := func(count int, more string) string {
		return object("ServerSet", "w", fmt.Sprintf("replicas: %d, template: {%s}%s", count, boot+nic, more))
	}
	for _, count := range []int{1_000, 10_000} {
		for _, input := range [][2]string{
			{"servers", repeat(count, func(i int) string { return server(fmt.Sprint("s", i), nic) })},
			{"replicas", set(count, "")},
			{"instances", set(count, ", instances: {"+repeat(count, func(i int) string { return fmt.Sprintf("%d: {zone: a},\n  ", i) })+"}")},
			{"listeners", set(count, "") + object("LoadBalancer", "b", "subnets: [{ref: lan/main}], listeners: ["+repeat(count/10, func(i int) string {
				return fmt.Sprintf("{name: l%d, port: %[1]d, members: [{serverSet: {ref: w}}]},\n  ", i+1)
			})+"]")},
		} {
			b.Run(fmt.Sprint(input[0], "/", count), func(b *testing.B) {
				for b.Loop() {
					mustParse(b, base+input[1])
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/server")
			})
		}
	}
}
