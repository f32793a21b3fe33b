package rig

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/berth/berth/examples"
)

// Manifest returns an OpenStack stack with the objects, each written as "Kind name: spec in flow style".
// An object of kind Stack adds its fields to the stack's spec.
func Manifest(stack string, objects ...string) string {
	const document = "---\napiVersion: berth.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n"
	var text strings.Builder
	stackSpec := "openstack: {cloud: lab}"
	for _, object := range objects {
		head, spec, _ := strings.Cut(object, ": ")
		if kind, name, _ := strings.Cut(head, " "); kind == "Stack" {
			stackSpec += ", " + spec
		} else {
			fmt.Fprintf(&text, document, kind, name, strings.Join(strings.Fields(spec), " "))
		}
	}
	return fmt.Sprintf(document, "Stack", stack, stackSpec) + text.String()
}

var renaming = regexp.MustCompile(`-new\b|renamedFrom: [a-z0-9-]+,? ?`)

// BeforeRename returns what a manifest was before each name that ends in "-new" got that ending, and its renamedFrom.
func BeforeRename(manifest string) string { return renaming.ReplaceAllString(manifest, "") }

// Example returns the text of examples/NAME.yaml.
func Example(t T, name string) string {
	t.Helper()
	data, err := examples.Files.ReadFile(name + ".yaml")
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(data)
}

// The pieces that most manifests share.
const (
	LAN  = "Network lan: subnets: [{name: main, cidr: 10.0.0.0/24}]"
	Edge = "Router edge: gateway: {network: {name: public}}, subnets: [{ref: lan/main}]"
	Tiny = "image: {name: cirros}, flavor: {name: m1.tiny}, "
)
