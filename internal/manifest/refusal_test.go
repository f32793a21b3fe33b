package manifest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

// object returns one document, whose name is on its third line and whose spec on its fourth.
func object(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: berth.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n---\n", kind, name, spec)
}

const (
	boot = "image: {name: cirros}, flavor: {name: tiny}, "
	nic  = "ports: [{name: a, network: {ref: lan}}]"
)

var (
	stack = object("Stack", "demo", "openstack: {}")
	base  = stack +
		object("Network", "lan", "subnets: [{name: main, cidr: 10.0.0.0/24}, {name: spare, cidr: 10.0.1.0/24}]") +
		object("Network", "six", "subnets: [{name: main, cidr: 'fd00::/64'}]") +
		object("Router", "edge", "")
)

func server(name, spec string) string { return object("Server", name, boot+spec) }

func secretNamed(name, body string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata: {name: " + name + "}\n" + body + "\n---\n"
}

// refusal is input with a » before each place that must be reported, and how each report must start.
type refusal struct {
	input string
	want  []string
}

func refuses(input string, want ...string) refusal { return refusal{input, want} }

func (r refusal) check(t *testing.T, o Options) {
	t.Helper()
	var places []string
	for number, line := range strings.Split(r.input, "\n") {
		pieces, column := strings.Split(line, "»"), 1
		for _, piece := range pieces[:len(pieces)-1] {
			column += utf8.RuneCountInString(piece)
			places = append(places, fmt.Sprintf("m.yaml:%d:%d: ", number+1, column))
		}
	}
	objects, err := Parse("m.yaml", []byte(strings.ReplaceAll(r.input, "»", "")), o)
	problems, _ := errors.AsType[Problems](err)
	if objects != nil || len(problems) != len(r.want) || len(places) != len(r.want) {
		t.Fatalf("want %d problems at %q, got:\n%v", len(r.want), places, err)
	}
	for i, problem := range problems {
		if want := places[i] + r.want[i]; !strings.HasPrefix(problem.Error(), want) {
			t.Errorf("\n got %s\nwant %s", problem, want)
		}
	}
}

func checkRefusals(t *testing.T, prefix string, cases map[string]refusal) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			c.input = prefix + c.input
			c.check(t, Options{})
		})
	}
}
