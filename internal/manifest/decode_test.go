package manifest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
)

func TestUnreadableInputIsRefusedInPlace(t *testing.T) {
	checkRefusals(t, base, map[string]refusal{
		"near field, and nothing that follows from it": refuses(object("Server", "s", "»imgae: {name: a}, flavor: {name: a}, "+nic),
			`server/s spec: unknown field "imgae". Did you mean image?`),
		"far field": refuses(object("ServerGroup", "g", "policy: Affinity, »colour: red"),
			`servergroup/g spec: unknown field "colour". The fields here are stack, renamedFrom and policy`),
		"after wide characters": refuses(object("Router", "r", "description: 東京, »tag: [a]"), `router/r spec: unknown field "tag". Did you mean tags?`),
		"outside spec": refuses("apiVersion: berth.dev/v1alpha1\nkind: Router\nmetadata: {name: r, »lables: {}}\n»spce: {}\n",
			`router/r metadata: unknown field "lables". Did you mean labels?`, `router/r: unknown field "spce". Did you mean spec?`),
		"near kind, whose refs hold": refuses(object("»Netwok", "n", "")+object("Port", "p", "network: {ref: n}"),
			`netwok/n: unknown kind "Netwok". Did you mean Network?`),
		"foreign kind": refuses("apiVersion: v1\nkind: »Service\nmetadata: {name: s}\n", `service/s: unknown kind "Service". The kinds are `),
		"no kind":      refuses("»metadata: {name: s}\n", "object/s: kind is missing"),
		"no name":      refuses("apiVersion: berth.dev/v1alpha1\nkind: Router\nmetadata: »{}\n", "router: metadata.name is missing"),
		"apiVersion": refuses("apiVersion: »berth.dev/v1\nkind: Router\nmetadata: {name: r}\n",
			`router/r apiVersion: expected berth.dev/v1alpha1, but found "berth.dev/v1"`),
		"wrong types": refuses(object("Server", "s", "image: »cirros, flavor: {name: »[a]}, tags: »a, retain: »maybe, generation: »'1', "+nic),
			"server/s image: expected {ref: NAME} for an object", "server/s flavor.name: expected text, but found a list", "server/s tags: expected a list",
			`server/s retain: expected true or false, without quotes, but found "maybe"`, `server/s generation: expected a whole number, without quotes, but found the text "1"`),
		"numbers": refuses(server("s", nic+", generation: »010, rootVolume: {sizeGiB: »3000000000}"),
			`server/s generation: "010" is octal to some`, `server/s rootVolume.sizeGiB: "3000000000" is out of range`),
		"duration": refuses(object("LoadBalancer", "b", "subnets: [{ref: lan/main}], listeners: [{name: a, port: 1, idleTimeout: »30}]"),
			"loadbalancer/b listeners[0].idleTimeout: expected a duration with its unit"),
		"empty item":    refuses(object("Router", "r", "tags: [»null]"), "router/r tags[0]: the item is empty"),
		"duplicate key": refuses(object("Router", "r", "tags: [], »tags: []"), `router/r spec: the key "tags" is there twice, first on line 24`),
		"duplicate name": refuses(object("Router", "»edge", "")+object("Stack", "»demo", ""),
			"router/edge: it is declared twice, first at m.yaml:18:18", "stack/demo: it is declared twice, first at m.yaml:3:18"),
		"syntax errors in two documents": refuses("a: b»: c\n---\na:\n»\tb: c\n", "not valid YAML: mapping values are not allowed", "not valid YAML: found character"),
		"code fence":                     refuses("»```yaml\na: b\n", "not valid YAML: this line is a Markdown code fence"),
		"no-break space":                 refuses("a:»\u00a0b\nc: d\n", "not valid YAML: this is a no-break space"),
		"no-break space after the fault": refuses("a: b»: c\nd:\u00a0e\n", "not valid YAML: mapping values"),
		"not an object":                  refuses("»- a\n", "this is not an object"),
		"control character":              refuses("a: b»\x1b\n", "this is a control character, or not UTF-8"),
		"alias of another document":      refuses(object("Router", "r", "tags: &t [a]")+object("Router", "q", "tags: »*t"), "not valid YAML: unknown anchor 't'"),
		"alias inside its anchor":        refuses(object("Router", "r", "tags: &t [»*t]"), "this alias is inside its own anchor"),
		"tag":                            refuses(object("Router", "r", "description: »!env HOME"), "this YAML tag is not supported"),
		"binary":                         refuses(object("Router", "r", "description: »!!binary '%'"), "this !!binary value is not base64"),
		"merge of text":                  refuses(object("Router", "r", "<<: »a"), "<< can merge only mappings"),
		"key that is a list":             refuses(object("Router", "r", "»[a]: b"), "a key must be text"),
		"missing file":                   refuses(server("s", nic+", userData: {file: »gone.sh}"), "server/s userData.file: cannot use gone.sh: "),
		"both passes, in file order": refuses(object("Port", "p", "network: {ref: »lam}")+object("Router", "r", "»x: 1")+object("Network", "»A", ""),
			"port/p network.ref: there is no Network", "router/r spec: unknown field", "network/A: the name"),
		"escapes for the terminal": refuses(server("s", nic+`, metadata: {"\e[2J": »a}`), `server/s metadata[\x1b[2J]: the key is empty or has a control character`),
	})
}

func TestSecretValuesStayOutOfProblems(t *testing.T) {
	user := server("s", nic+", userData: {secretRef: {name: boot, key: k}}")
	for name, body := range map[string]string{
		"not base64":       "data: {k: hunter2!}",
		"not a mapping":    "stringData: hunter2",
		"not text":         "stringData: {k: [hunter2]}",
		"lost indentation": "stringData:\n  k: a\nhunter2: b",
		"like an alias":    "stringData: {k: *hunter2}",
		"like a tag":       "stringData: {k: !hunter2 a}",
		"open quote":       `stringData: {k: "hunter2}`,
		"unknown variable": "stringData: {k: '${berth.hunter2}'}",
	} {
		_, err := Parse("m.yaml", []byte(base+user+secretNamed("boot", body)), Options{})
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for want, input := range map[string]string{
		"m.yaml: the input is larger than 64 MiB":                          strings.Repeat("#", MaxBytes+1),
		"m.yaml:1:66: this is nested more than 64 levels":                  strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"m.yaml:1:1: the input has more than 4000000 commas":               strings.Repeat("[", MaxPunctuation+1),
		"m.yaml:7:20: aliases stand for more than 64 MiB":                  bomb,
		"m.yaml:2:400009: there are more than 100000 objects":              "kind: List\nitems: [" + strings.Repeat("{}, ", MaxObjects+1) + "]",
		"m.yaml:9:18: serverset/w replicas: the stack has more than 10000": stack + object("ServerSet", "w", "replicas: 2000000000"),
		"m.yaml:8:18: serverset/w: there are more than 256 ports":          stack + object("ServerSet", "w", "instances: {0: {ports: ["+strings.Repeat("{},", MaxPorts+1)+"]}}"),
		"server/s ports: there are more than 256 ports":                    stack + server("s", "ports: ["+strings.Repeat("{name: a},", MaxPorts+1)+"]"),
	} {
		_, err := Parse("m.yaml", []byte(input), Options{})
		if problems, _ := errors.AsType[Problems](err); len(problems) == 0 || !strings.Contains(problems[len(problems)-1].Error(), want) {
			t.Errorf("want %s, got %.300v", want, err)
		}
	}
}

func TestCheckErrorsGetPositions(t *testing.T) {
	set := func(template, override, added string) string {
		return base + object("ServerSet", "w", "replicas: 3, template: {"+boot+"ports: [{name: a, network: {ref: lan}}, {name: b, network: {ref: lan}, "+template+
			"trunk: {}}]}, instances: {2: {ports: [{name: b, "+override+"trunk: {}}, {name: c, "+added+"network: {ref: lan}}]}}")
	}
	check := func(field string, keys ...cloud.Key) Options {
		return Options{Check: func(*cloud.Objects) error {
			var errs []error
			for _, key := range keys {
				errs = append(errs, &cloud.SpecError{Object: key, Field: field, Message: "no"})
			}
			return fmt.Errorf("expanding: %w", errors.Join(errs...))
		}}
	}
	refuses(set("»", "»", ""), "server/w-0 ports[1].trunk: no", "server/w-2 ports[1].trunk: no").check(t, check("ports[1].trunk", "server/w-0", "server/w-1", "server/w-2"))
	refuses(set("", "", "»"), "server/w-2 ports[2].network: no").check(t, check("ports[2].network", "server/w-2"))
	refuses(set("»", "", ""), "serverset/w ports[1].trunk: no").check(t, check("ports[1].trunk", "serverset/w"))
	refuses(object("Stack", "demo", "»openstack: {}"), "stack openstack.lease: no").check(t, check("openstack.lease", ""))

	plain := errors.New("offline")
	if _, err := Parse("m.yaml", []byte(stack), Options{Check: func(*cloud.Objects) error { return plain }}); !errors.Is(err, plain) || err.Error() != "offline" {
		t.Errorf("got %v", err)
	}
	refuses(stack+object("Port", "»p", ""), "port/p: the port has no network").check(t, Options{Check: func(*cloud.Objects) error {
		t.Error("Check was given invalid objects")
		return nil
	}})
}
