package manifest

import (
	"errors"
	"runtime/metrics"
	"strings"
	"testing"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// FuzzParse holds that any input is either refused with a place, or read as objects that Write reproduces.
func FuzzParse(f *testing.F) {
	for _, text := range examples(f) {
		f.Add(text)
	}
	f.Add(base + server("s", "ports: [&a {name: a, network: &n {ref: lan}}, {name: b, <<: [{tags: [!!binary eA==]}, *a]}]"))
	f.Add(stack + secretNamed("s", "data: {a: AP8=}\nstringData: {b: '${berth.x}'}"))
	f.Add(`{"kind": "List", "items": [{"apiVersion": "berth.dev\/v1alpha1", "kind": "Stack", "metadata": {"name": "s"}, "spec": {"aws": {"region": "\ud83d\ude00"}}}]}`)
	f.Fuzz(func(t *testing.T, input string) {
		if strings.Contains(input, "file") {
			// userData.file would open whatever path the fuzzer makes up.
			return
		}
		before := allocated()
		objects, err := Parse("m.yaml", []byte(input), Options{})
		// Only aliases and replicas stand for more than their text, and each has a limit of its own.
		if spent := allocated() - before; spent > 4<<20+4<<10*uint64(len(input)) && !strings.Contains(input, "*") && !strings.Contains(input, "replicas") {
			t.Fatalf("%d bytes took %d", len(input), spent)
		}
		if err == nil {
			if len(objects.Secrets) == 0 {
				checkRoundTrip(t, listOf(objects))
			}
			return
		}
		problems, _ := errors.AsType[Problems](err)
		if len(problems) == 0 {
			t.Fatalf("no problems in %v", err)
		}
		for _, problem := range problems {
			if problem.File != "m.yaml" || problem.Line > len(input)+2 || !isOneLine(problem.Error()) {
				t.Errorf("no place, or not one line: %q", problem)
			}
		}
	})
}

// FuzzSecretsStayHidden holds that no problem quotes a Secret's value, whatever YAML's own marks stand around it.
func FuzzSecretsStayHidden(f *testing.F) {
	for _, around := range [][2]string{{"", ""}, {"*", ""}, {"!", ""}, {"{", ": [}"}, {"|\n", ": x"}, {"!!int ", ""}, {`"\`, `"`}} {
		f.Add(around[0], around[1], true)
	}
	f.Fuzz(func(t *testing.T, before, after string, encoded bool) {
		const value = "hunter2"
		if strings.Contains(before, "---") || strings.Contains(before, "...") {
			// It would be in another document.
			return
		}
		field := map[bool]string{true: "data", false: "stringData"}[encoded]
		_, err := Parse("m.yaml", []byte(stack+secretNamed("s", field+":\n  key: "+before+value+after)), Options{})
		if err != nil && strings.Contains(err.Error(), value) {
			t.Fatal(err)
		}
	})
}

// FuzzReferences holds that a ref is accepted exactly if it names an object of the kind, and gives that object's key.
func FuzzReferences(f *testing.F) {
	f.Add("lan/main", "w-1")
	f.Add("lan/subnet/main", "w-01")
	input := base + object("ServerSet", "w", "replicas: 2, template: {"+boot+nic+"}")
	subnets := map[string]cloud.Key{"lan/main": "network/lan/subnet/main", "lan/spare": "network/lan/subnet/spare", "six/main": "network/six/subnet/main"}
	declared := listOf(mustParse(f, input))
	f.Fuzz(func(t *testing.T, subnet, server string) {
		accepts := func(object v1alpha1.Object) bool {
			objects := cloud.NewObjects(declared[0].(*v1alpha1.Stack))
			object.SetName("x")
			for _, o := range append([]v1alpha1.Object{object}, declared[1:]...) {
				if err := objects.Add(o); err != nil {
					t.Fatal(err)
				}
			}
			return Validate(objects) == nil
		}
		router := &v1alpha1.Router{Spec: v1alpha1.RouterSpec{Subnets: []v1alpha1.Reference{{Ref: subnet}}}}
		if key, exists := subnets[subnet]; accepts(router) != exists || exists && cloud.SubnetKey(subnet) != key {
			t.Errorf("the subnet %q is misread", subnet)
		}
		route := &v1alpha1.Route{Spec: v1alpha1.RouteSpec{
			Router: v1alpha1.Reference{Ref: "edge"}, Destination: "10.9.0.0/16", NextHop: v1alpha1.AddressSource{Server: &v1alpha1.Reference{Ref: server}},
		}}
		if accepts(route) != (server == "w-0" || server == "w-1") {
			t.Errorf("the server %q is misread", server)
		}
	})
}

// FuzzForms holds that the usual form of a text is its own usual form.
func FuzzForms(f *testing.F) {
	for _, text := range []string{"FD00:0::1", "10.0.0.0/24", "::ffff:0:0/96", "none", "FA-16-3E-00-00-01", "icmpv6", "17", "80 - 90"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for i, form := range []stringFormat{addressFormat, gatewayFormat, cidrFormat, macFormat, protocolFormat, portRangeFormat} {
			if canonical, fault := form(text); fault == "" {
				if again, fault := form(canonical); again != canonical || fault != "" {
					t.Errorf("form %d: %q becomes %q, and then %q %s", i, text, canonical, again, fault)
				}
			}
		}
	})
}
