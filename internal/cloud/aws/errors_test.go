package aws_test

import (
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

var groupOfAnotherVPC = site + object("Network", "other", "aws: {cidrs: [10.1.0.0/16]}") +
	object("SecurityGroup", "far", "network: {ref: other}") + object("Port", "p", onA+", securityGroups: [{ref: far}]")

// refusedFor fails unless the run is blocked with the words, and returns for how long it tried the action.
func (a *account) refusedFor(text, action string, words ...string) time.Duration {
	a.Helper()
	var first, last time.Time
	a.inject = func(call wire.Call) wire.Fault {
		if call.Action == action {
			if last = time.Now(); first.IsZero() {
				first = last
			}
		}
		return wire.NoFault
	}
	plan, err := a.run(text, engine.Request{})
	for _, word := range words {
		if plan.Count(engine.Blocked) != 1 || !strings.Contains(err.Error(), word) {
			a.Fatalf("the error is %v, and should say %q", err, word)
		}
	}
	return last.Sub(first)
}

func TestALastingNotFoundBlocksAfterTheSettleTimeInAWSsWords(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		tried := a.refusedFor(groupOfAnotherVPC, "CreateNetworkInterface", "port/p", "InvalidGroup.NotFound", "different networks")
		a.equal("whether it tried for the settle time: "+tried.String(), tried >= 10*time.Second && tried < 30*time.Second, true)
	})
}

func TestALastingNotFoundBlocksARunThatMayNotWait(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		e := engine.New(a.driver(), engine.Options{Stack: "shop", Manager: cloud.ManagerCLI})
		for range 20 {
			if plan, _ := e.Apply(a.ctx, engine.Request{Objects: a.parse(groupOfAnotherVPC), NoWait: true}); plan.Count(engine.Blocked) == 1 {
				return
			}
			time.Sleep(11 * time.Second)
		}
		a.Error("no pass was blocked")
	})
}

func TestANewInstanceProfileIsWaitedForAndAWrongOneIsNot(t *testing.T) {
	inAccount(t, sandbox.Options{InstanceProfiles: []string{}}, func(a *account) {
		manifest := with(oneServer, "aws: {instanceProfile: berth-web}")
		tried := a.refusedFor(manifest, "RunInstances", "server/web", "Invalid IAM Instance Profile")
		a.equal("whether it tried for two minutes: "+tried.String(), tried.Truncate(time.Minute), 2*time.Minute)

		time.AfterFunc(90*time.Second, func() { a.Configure(func(o *sandbox.Options) { o.InstanceProfiles = []string{"berth-web"} }) })
		a.apply(manifest)
		a.equal("the count of instances", len(a.all("instance")), 1)

		old, next := a.marked("server/web").ID, edit(manifest, "aws: {instanceProfile: berth-web", "generation: 1, aws: {instanceProfile: berth-next")
		a.fail(next, allowReplace, old+" stays", "Invalid IAM Instance Profile")
		time.AfterFunc(110*time.Second, func() { a.Configure(func(o *sandbox.Options) { o.InstanceProfiles = []string{"berth-next"} }) })
		a.succeed(next, allowReplace)
	})
}
