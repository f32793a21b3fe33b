package aws_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

func (a *account) runsAs(id, flavor string) {
	a.Helper()
	server := a.marked("server/web")
	a.equal("the server", []string{server.ID, text(server, "instanceType"), text(server, "instanceState", "name"), text(server, "tagSet", "berth.dev/resize")},
		[]string{id, flavor, "running", ""})
}

func (a *account) warnings(manifest string) (told string) {
	objects := a.parse(manifest)
	request := allowReplace
	request.Objects = objects
	for _, step := range must(engine.New(a.driver(), engine.Options{Stack: objects.Stack.Name, Manager: "cli"}).Plan(a.ctx, request)).Steps {
		told += fmt.Sprint(step.Warnings)
	}
	return told
}

func TestAResizeThatFailsGoesBack(t *testing.T) {
	for words, options := range map[string]sandbox.Options{
		"InsufficientInstanceCapacity": {FullTypes: []string{"m5.large"}},
		"Server.InternalError":         {FailStarts: []string{"m5.large"}},
		"ModifyInstanceAttribute":      {Denied: []string{"ModifyInstanceAttribute"}},
		"StopInstances":                {Denied: []string{"StopInstances"}},
	} {
		t.Run(words, func(t *testing.T) {
			inAccount(t, options, func(a *account) {
				a.apply(oneServer)
				id := a.marked("server/web").ID
				a.fail(edit(oneServer, "t3.large", "m5.large"), allowReplace, words, "replace the server")
				a.equal("the count of stops", len(a.calls("StopInstances")), 1)
				a.runsAs(id, "t3.large")
				a.quiet(oneServer)
			})
		})
	}
}

func TestAResizeThatWasKilledEndsWithoutConsent(t *testing.T) {
	for _, flavor := range []string{"m5.large", "t3.large"} {
		t.Run(flavor, func(t *testing.T) {
			inAccount(t, sandbox.Options{}, func(a *account) {
				a.apply(oneServer)
				id := a.marked("server/web").ID
				a.inject = func(call wire.Call) wire.Fault {
					return map[bool]wire.Fault{true: wire.KilledAfter, false: wire.NoFault}[call.Action == "ModifyInstanceAttribute"]
				}
				a.fail(edit(oneServer, "t3.large", "m5.large"), allowReplace)
				a.apply(edit(oneServer, "t3.large", flavor))
				a.runsAs(id, flavor)
			})
		})
	}
}

func TestARunThatMayNotWaitResizes(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := edit(oneServer, "t3.large", "m5d.large")
		a.apply(manifest)
		id := a.marked("server/web").ID
		a.equal("whether the plan warns", strings.Contains(a.warnings(oneServer), "instance store disks is lost"), true)
		a.reconcile(oneServer, allowReplace, func() {})
		a.runsAs(id, "t3.large")
	})
}

func TestAResizeThatCannotBeWritesNothing(t *testing.T) {
	inAccount(t, sandbox.Options{NotOffered: map[string][]string{"eu-west-1a": {"m5.large"}}}, func(a *account) {
		manifest := edit(oneServer, onA, "addresses: [{address: 10.0.0.10, subnet: {ref: vpc/a}}, {address: 10.0.0.11}, {address: 10.0.0.12}]")
		a.apply(manifest)
		refused := func(flavor string, words ...string) {
			a.fail(edit(manifest, "t3.large", flavor), allowReplace, words...)
			a.wroteNothing()
		}
		for flavor, words := range map[string]string{"t3.micro": "takes 2 addresses", "m5.large": "does not offer", "t4g.micro": "is for x86_64"} {
			refused(flavor, words, "replace the server")
		}
		protect := func(on bool) {
			must(a.ec2.ModifyInstanceAttribute(a.ctx, &ec2.ModifyInstanceAttributeInput{InstanceId: new(a.marked("server/web").ID), DisableApiStop: &types.AttributeBooleanValue{Value: &on}}))
		}
		protect(true)
		refused("t3.small", "has stop protection")
		protect(false)
		a.succeed(with(manifest, "generation: 1, aws: {spot: {}}"), allowReplace)
		refused("t3.small", "Spot Instance", "replace the server")
	})
}

func TestASetIsResizedInTurnAndDrainsFirst(t *testing.T) {
	inAccount(t, sandbox.Options{DrainTime: time.Minute}, func(a *account) {
		manifest := site + object("ServerSet", "web", "replicas: 2, template: {IMAGE, ports: [{name: main, "+onA+"}]}") +
			object("LoadBalancer", "front", "subnets: [{ref: vpc/a}], listeners: [{name: http, port: 80, members: [{serverSet: {ref: web}}]}]")
		a.apply(manifest)
		a.succeed(edit(manifest, "t3.large", "m5.large"), allowReplace)
		var order []string
		for _, call := range a.line.Writes() {
			if !strings.HasSuffix(call.Action, "Tags") {
				order = append(order, call.Action)
			}
		}
		turn := []string{"DeregisterTargets", "StopInstances", "ModifyInstanceAttribute", "StartInstances", "RegisterTargets"}
		a.equal("the order", slices.Compact(order), slices.Concat(turn, turn))
	})
}
