package aws_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

var oneServer = site + object("Server", "web", "IMAGE, ports: [{name: main, "+onA+"}]")

func TestCase05AKillAfterTheLaunchLeavesOneInstance(t *testing.T) {
	// The longer lag outlasts the settle time, so that only the token can tell.
	for _, lag := range []time.Duration{8 * time.Second, 10 * time.Minute} {
		t.Run(lag.String(), func(t *testing.T) {
			inAccount(t, sandbox.Options{Lag: -1}, func(a *account) {
				a.apply(site + object("Port", "main", onA))
				time.Sleep(lag)
				a.Configure(func(o *sandbox.Options) { o.Lag = lag })
				manifest := site + object("Port", "main", onA) + object("Server", "web", "IMAGE, ports: [{name: main, from: {port: {ref: main}}}]")
				a.inject = wire.At("RunInstances", 1, wire.KilledAfter)
				a.fail(manifest, engine.Request{})
				first := a.marked("server/web").ID
				_, _ = a.run(manifest, engine.Request{}) // With the longer lag it may end unsure.
				time.Sleep(lag)
				a.apply(manifest)
				if instances := a.all("instance"); len(instances) != 1 || instances[0].ID != first {
					a.Errorf("the instances are %v", instances)
				}
			})
		})
	}
}

func TestCase06TagsNeverAffectLookup(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := site + object("ServerSet", "web", "replicas: 2, template: {IMAGE, tags: [Name=mine], ports: [{name: main, "+onA+"}]}")
		a.apply(manifest)
		first := a.marked("server/web-0")
		a.equal("its name", text(first, "tagSet", "Name"), "mine")
		a.quiet(manifest)

		must(a.ec2.CreateTags(a.ctx, &ec2.CreateTagsInput{Resources: []string{first.ID}, Tags: []types.Tag{{Key: new("Name"), Value: new("shop-web-1")}}}))
		// Some tools copy an instance's tags to its interfaces.
		copied := a.othersInterface(a.marked("network/vpc/subnet/b").ID, "")
		must(a.ec2.CreateTags(a.ctx, &ec2.CreateTagsInput{Resources: []string{copied}, Tags: []types.Tag{
			{Key: new("berth.dev/stack"), Value: new("shop")}, {Key: new("berth.dev/mark"), Value: new(text(first, "tagSet", "berth.dev/mark"))},
		}}))
		a.apply(manifest)
		a.equal("the count of instances", len(a.all("instance")), 2)
		a.equal("the count of interfaces", len(a.all("network-interface")), 3)

		a.fail(edit(manifest, "Name=mine", "aws:cloudformation:stack-name=x"), engine.Request{}, "reserved")
		a.wroteNothing()
	})
}

func TestCase27AConvergedStackCostsAFixedFewReads(t *testing.T) {
	inAccount(t, sandbox.Options{PageSize: -1}, func(a *account) {
		reads := func(replicas int) int {
			manifest := site + object("ServerSet", "web", fmt.Sprintf("replicas: %d, template: {IMAGE, ports: [{name: main, %s}]}", replicas, onA)) +
				object("LoadBalancer", "front", "subnets: [{ref: vpc/a}], listeners: [{name: http, port: 80, members: [{serverSet: {ref: web}}]}]")
			a.apply(manifest)
			a.quiet(manifest)
			return len(a.line.Calls())
		}
		few := reads(1)
		for i := range 8 {
			a.apply(edit(stackYAML, "shop", fmt.Sprint("other", i)) +
				object("LoadBalancer", "front", "subnets: [{id: "+a.marked("network/vpc/subnet/a").ID+"}], listeners: [{name: http, port: 80}]"))
		}
		if many := reads(30); many != few || few > 20 {
			a.Errorf("one server takes %d reads, and thirty with eight neighbours take %d", few, many)
		}
	})
}

func TestCase27OneLimiterCoversAnAccountAndRegion(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		var clusters sync.WaitGroup
		for range 20 {
			driver := a.driver()
			clusters.Go(func() {
				for range 10 {
					for _, listed := range []cloud.Type{cloud.TypeLoadBalancer, cloud.TypeServer} {
						if _, err := driver.List(a.ctx, listed, "shop"); err != nil {
							a.Error(err)
							return
						}
					}
				}
			})
		}
		clusters.Wait()
	})
}

func TestTheNextRunRepairsALagBeyondTheSettleTime(t *testing.T) {
	inAccount(t, sandbox.Options{Lag: time.Hour}, func(a *account) {
		manifest := stackYAML + object("PublicIP", "front", "")
		for range 2 {
			a.inject = wire.At("AllocateAddress", 1, wire.KilledAfter)
			a.fail(manifest, engine.Request{})
		}
		a.equal("the count of addresses that the lag caused", len(a.all("elastic-ip")), 2)
		time.Sleep(time.Hour)
		a.Configure(func(o *sandbox.Options) { o.Lag = 0 })
		a.apply(manifest)
		a.equal("the count of addresses", len(a.all("elastic-ip")), 1)
	})
}

func TestALostReplyIsNotResent(t *testing.T) {
	for _, fault := range []wire.Fault{wire.ReplyLost, wire.AppliedLate, wire.GatewayTimeout} {
		t.Run(string(fault), func(t *testing.T) {
			inAccount(t, sandbox.Options{}, func(a *account) {
				a.inject = wire.At("AllocateAddress", 1, fault)
				a.apply(publicServer)
				a.equal("the count of addresses ever", a.AmazonAddressesEver(), 1)
			})
		})
	}
}

func TestSpentTokensNeitherWedgeNorLeak(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		_, subnet := a.othersSubnet()
		before := a.Records()
		manifest := stackYAML + object("Router", "edge", "gateway: {}, subnets: [{id: "+subnet+"}]") +
			object("Server", "web", "IMAGE, ports: [{name: main, addresses: [{subnet: {id: "+subnet+"}}]}]")
		// Each round asks for the same things in the same place, and so derives the same tokens.
		for round := range 3 {
			a.apply(strings.Replace(manifest, "{name: main,", fmt.Sprintf("{name: main, description: round %d,", round/2), 1))
			a.equal("the instance's interface", text(a.marked("server/web"), "networkInterfaceSet", "networkInterfaceId"), a.marked("server/web/port/main").ID)
			a.destroy(before...)
		}
	})
}

func TestAServerComesBackWhenItsPredecessorIsNoLongerListed(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(oneServer)
		for _, pause := range []time.Duration{0, 2 * time.Hour, 2 * time.Hour} {
			old := a.marked("server/web").ID
			must(a.ec2.TerminateInstances(a.ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{old}}))
			time.Sleep(pause)
			a.apply(oneServer)
			if a.marked("server/web").ID == old {
				a.Fatal("the terminated instance stands for the server")
			}
		}
	})
}

func TestLaunchesThatDieAreReportedAndNotRepeatedWithoutEnd(t *testing.T) {
	inAccount(t, sandbox.Options{FailLaunches: 1000}, func(a *account) {
		a.fail(oneServer, engine.Request{}, "server/web")
		if launches := len(a.calls("RunInstances")); launches > 4 {
			a.Errorf("it launched %d times", launches)
		}
		a.destroy()
	})
}

func TestCredentialsForAnotherAccountAreRefused(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		config := a.config(wire.Direct(a.Cloud))
		config.AccountID = "999999999999"
		if _, err := aws.Connect(a.ctx, config); err == nil || !strings.Contains(err.Error(), sandbox.AccountID) {
			a.Errorf("the error is %v", err)
		}
		config.AccountID, config.AccessKeyID = sandbox.AccountID, "WRONG"
		if _, err := aws.Connect(a.ctx, config); err == nil || cloud.ClassOf(err) != cloud.Blocked {
			a.Errorf("the error for a wrong key is %v", err)
		}
	})
}

func TestADeniedActionNamesThePolicy(t *testing.T) {
	inAccount(t, sandbox.Options{Denied: []string{"RunInstances"}}, func(a *account) {
		a.fail(oneServer, engine.Request{}, "server/web", "RunInstances", "docs/aws-policy.json")
	})
}

func TestReadsDoNotGrowWithOthersIdleInterfaces(t *testing.T) {
	inAccount(t, sandbox.Options{PageSize: -1}, func(a *account) {
		_, subnet := a.othersSubnet()
		a.othersInterface(subnet, "approved")
		// So are all the subnets of a default VPC.
		a.assignPublicAddresses(subnet)
		manifest := stackYAML + object("PortPool", "approved", "match: {tags: [role=approved]}") +
			object("Server", "web", "IMAGE, ports: [{name: main, from: {pool: {ref: approved}}}]")
		a.apply(manifest)
		a.quiet(manifest)
		few := len(a.line.Calls())
		for range 20 {
			a.othersInterface(subnet, "")
		}
		a.quiet(manifest)
		a.equal("the count of reads", len(a.line.Calls()), few)
	})
}

func TestAnInterfaceThatWouldGetAnAmazonAddressIsNotBorrowedByID(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		_, subnet := a.othersSubnet()
		a.assignPublicAddresses(subnet)
		port := a.othersInterface(subnet, "")
		a.fail(stackYAML+object("Server", "web", "IMAGE, ports: [{name: main, from: {port: {id: "+port+"}}}]"), engine.Request{}, "Amazon public address")
		a.wroteNothing()
	})
}
