package property

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/report"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// FuzzObjects edits the fields of a stack, which reaches further than editing its text. Whatever
// validates must read back as it was written, and be planned on its cloud or refused by field.
func FuzzObjects(f *testing.F) {
	var stacks [][]v1alpha1.Object
	for i, text := range []string{
		rig.Example(f, "vpn"), rig.Example(f, "pool"), rig.Example(f, "control-plane"), rig.Example(f, "own-ipv4"),
		rig.Manifest("s", everyKind...), strings.Replace(rig.Manifest("s", everyKindOnAWS...), "openstack: {cloud: lab}", "aws: {region: r}", 1),
	} {
		objects, err := manifest.Parse("stack.yaml", []byte(text), manifest.Options{})
		if err != nil {
			f.Fatal(err)
		}
		stacks = append(stacks, listOf(objects))
		f.Add(uint8(i), []byte{})
		f.Add(uint8(i), []byte{2, 0, 1, 3, 1, 1, 2, 4})
	}
	o := rig.NewOpenStack(f, sandbox.Options{})
	openStack, err := o.Connect(f.Context(), wire.Direct(o))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, stack uint8, edits []byte) {
		objects := edited(stacks[int(stack)%len(stacks)], edits)
		if objects == nil || manifest.Validate(objects) != nil {
			return
		}
		checkRoundTrip(t, objects)
		if objects.Stack.Spec.AWS != nil {
			checkPlan(t, emptyCloud{new(aws.Driver)}, objects)
		} else {
			checkPlan(t, emptyCloud{openStack}, objects)
		}
	})
}

var (
	sharedKinds = []string{
		"SecurityGroup a: ingress: [{protocol: TCP, portRange: 22}, {securityGroup: {ref: a}}]",
		"Port a: network: {ref: lan}, publicIP: {}", "PortPool a: subnet: {ref: lan/main}, size: 1",
		"PublicIP a: ", "PublicIPPool a: size: 1", "ServerGroup a: policy: AntiAffinity",
		"Server a: " + rig.Tiny + "ports: [{name: main, from: {port: {ref: a}}}]",
		"ServerSet web: template: {" + rig.Tiny + "ports: [{name: main, from: {pool: {ref: a}}}]}",
		"LoadBalancer a: subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, members: [{serverSet: {ref: web}}]}]",
		"Route a: router: {ref: edge}, destination: 10.9.0.0/16, nextHop: {server: {ref: a}}",
	}
	everyKind      = append([]string{rig.LAN, rig.Edge}, sharedKinds...)
	everyKindOnAWS = append([]string{rig.LAN + ", aws: {cidrs: [10.0.0.0/16]}", "Router edge: gateway: {}, subnets: [{ref: lan/main}]"}, sharedKinds...)
)

func listOf(objects *cloud.Objects) []v1alpha1.Object {
	all := []v1alpha1.Object{objects.Stack}
	for _, key := range objects.Keys() {
		all = append(all, objects.Get(key))
	}
	return all
}

func checkRoundTrip(t *testing.T, objects *cloud.Objects) {
	var text strings.Builder
	if err := manifest.Write(&text, listOf(objects)); err != nil {
		t.Fatal(err)
	}
	// Shown only on a failure, a panic included.
	t.Log(text.String())
	read, err := manifest.Parse("stack.yaml", []byte(text.String()), manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(listOf(objects), listOf(read)) {
		t.Fatal(cmp.Diff(listOf(objects), listOf(read)))
	}
}

func checkPlan(t *testing.T, driver cloud.Driver, objects *cloud.Objects) {
	expansion, err := driver.Expand(objects)
	if err != nil {
		if _, placed := errors.AsType[*cloud.SpecError](err); !placed {
			t.Fatalf("the refusal names no field: %v", err)
		}
		return
	}
	for _, want := range expansion.Resources {
		mark := cloud.NewMark(objects.Stack.Name, cloud.ManagerTerraform, want.Key)
		if read, _ := cloud.ParseMark(mark.String()); read == nil || read.Key != want.Key || len(mark.String()) > 255 {
			t.Fatalf("no mark can hold %s", want.Key)
		}
	}
	var plans [2]string
	for i := range plans {
		plan, err := engine.New(driver, engine.Options{Stack: objects.Stack.Name, Manager: cloud.ManagerCLI, NoLease: true}).Plan(t.Context(), engine.Request{Objects: objects})
		if plan == nil {
			t.Fatalf("there is no plan: %v", err)
		}
		for _, step := range plan.Steps {
			plans[i] += fmt.Sprintln(step.Key, step.Action, step.Outcome, step.Message, step.Changes, step.Warnings)
			if strings.Contains(step.Message, "not among the stack's objects") {
				t.Fatalf("%s: %s", step.Key, step.Message)
			}
		}
		rig.CheckPlaceholders(t, plan)
		report.Objects(plan)
	}
	if plans[0] != plans[1] {
		t.Fatalf("two plans differ:\n%s", cmp.Diff(plans[0], plans[1]))
	}
}

// emptyCloud has nothing of the stack's, and one match for every selector.
type emptyCloud struct{ cloud.Driver }

func (emptyCloud) Check(context.Context, *cloud.Objects, *cloud.Expansion) error { return nil }

func (emptyCloud) List(context.Context, cloud.Type, string) ([]*cloud.Resource, error) {
	return nil, nil
}

func (emptyCloud) Find(_ context.Context, s cloud.Selector) ([]*cloud.Resource, error) {
	found := &cloud.Resource{Type: s.Type, ID: s.ID, Name: s.Name, Tags: s.Tags, Network: s.Network, CIDR: netip.MustParsePrefix("10.0.0.0/24")}
	if found.ID == "" {
		found.ID = cloud.Hash(8, s.String())
	}
	return []*cloud.Resource{found}, nil
}
