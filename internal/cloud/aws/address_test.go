package aws_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
)

func TestTheExampleHasOneAddressFromThePoolOnASubnetThatAssignsThem(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		var logged bytes.Buffer
		a.log = slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelInfo}))
		manifest := edit(ownIPv4(), "10.0.0.0/24,", "10.0.0.0/24, aws: {mapPublicIPOnLaunch: true},")
		plan := a.succeed(manifest, engine.Request{Observe: func(e engine.Event) {
			if e.Outcome == engine.Blocked || strings.Contains(e.Message, "NotFound") {
				a.Errorf("a normal wait is told as a fault: %+v", e)
			}
		}})

		address := a.marked("server/bastion/port/main/ip")
		a.equal("the bastion's public addresses", external(statusOf[*v1alpha1.Server](plan, "bastion").Status.Addresses),
			[]v1alpha1.Address{{Type: v1alpha1.ExternalIP, Address: text(address, "publicIp"), Source: sandbox.PoolID}})
		a.equal("the address's interface", text(address, "networkInterfaceId"), a.marked("server/bastion/port/main").ID)
		a.equal("the count of Amazon addresses ever", a.AmazonAddressesEver(), 0)
		a.equal("the count of associations", len(a.calls("AssociateAddress")), 1)
		a.equal("the log", logged.String(), "")
		a.equal("a worker's check", text(a.marked("server/worker-1/port/main"), "sourceDestCheck"), false)
		a.equal("IMDSv2", text(a.marked("server/worker-1"), "metadataOptions", "httpTokens"), "required")
		a.equal("convergence", a.plan(manifest).Converged(), true)
		a.quiet(manifest)
		a.destroy()
	})
}

func TestDestroyAfterTerminationFromOutsideLeavesNothing(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(ownIPv4())
		must(a.ec2.TerminateInstances(a.ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{a.marked("server/bastion").ID}}))
		a.destroy()
	})
}

var publicServer = site + object("Server", "web", "IMAGE, ports: [{name: main, "+onA+", publicIP: {}}]")

func TestCase19ASlowStartGetsOneAssociationOnceItRuns(t *testing.T) {
	inAccount(t, sandbox.Options{BootTime: 4 * time.Minute}, func(a *account) {
		a.apply(publicServer)
		associations := a.calls("AssociateAddress")
		if len(associations) != 1 || associations[0].Status != 200 || !strings.Contains(associations[0].Body, "AllowReassociation=false") {
			a.Errorf("the associations are %+v", associations)
		}
		a.equal("the count of addresses ever", a.AmazonAddressesEver(), 1)
	})
}

func TestCase31EveryAddressComesFromTheOwnPool(t *testing.T) {
	manifest := ownIPv4() + object("LoadBalancer", "front", "subnets: [{ref: vpc/public}], publicIP: {}")
	t.Run("machines, gateways and balancers", func(t *testing.T) {
		inAccount(t, sandbox.Options{PoolSize: 3}, func(a *account) {
			plan := a.apply(manifest)
			for _, addresses := range [][]v1alpha1.Address{
				statusOf[*v1alpha1.Server](plan, "bastion").Status.Addresses, statusOf[*v1alpha1.Router](plan, "private").Status.Addresses,
				statusOf[*v1alpha1.LoadBalancer](plan, "front").Status.Addresses,
			} {
				if public := external(addresses); len(public) != 1 || public[0].Source != sandbox.PoolID {
					a.Errorf("the public addresses are %v", public)
				}
			}
			a.equal("the count of Amazon addresses ever", a.AmazonAddressesEver(), 0)
			a.destroy()
		})
	})
	t.Run("an empty pool blocks until fallback is chosen", func(t *testing.T) {
		inAccount(t, sandbox.Options{PoolSize: 2}, func(a *account) {
			a.fail(manifest, engine.Request{}, sandbox.PoolID+" has no free address", "fallback: Amazon")
			a.equal("the count of Amazon addresses ever", a.AmazonAddressesEver(), 0)
			fallback := edit(manifest, "fallback: None", "fallback: Amazon")
			a.apply(fallback)
			a.equal("the count of Amazon addresses after fallback", a.AmazonAddressesEver(), 1)
			a.quiet(fallback)
		})
	})
}

func TestAMistypedPoolIsRefusedBeforeAnyWrite(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.fail(edit(ownIPv4(), sandbox.PoolID, "ipv4pool-ec2-0000"), engine.Request{}, "nothing matches IPv4 pool")
		a.wroteNothing()
	})
}

func TestAnAddressWithNoWayOutIsRefusedBeforeAnyWrite(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.fail(edit(publicServer, "gateway: {}, ", ""), engine.Request{}, "no way to the internet")
		a.wroteNothing()
	})
}

func TestARetainedAddressOutlivesTheStackAndComesBack(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := edit(publicServer, "publicIP: {}", "publicIP: {retain: true}")
		a.apply(manifest)
		id := a.marked("server/web/port/main/ip").ID
		a.succeed("", engine.Request{Destroy: true})
		if left := a.Records(); len(left) != 1 || left[0].ID != id {
			a.Fatalf("what is left is %v", left)
		}
		a.apply(manifest)
		a.equal("the interface's address", text(a.marked("server/web/port/main"), "association", "allocationId"), id)
		a.succeed("", engine.Request{Destroy: true, IncludeRetained: true})
		a.equal("what is left", len(a.Records()), 0)
	})
}

func TestAPublicIPMovesBetweenPortsAndComesOff(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		const takes = ", publicIP: {from: {publicIP: {ref: front}}}"
		manifest := func(one, two string) string {
			return site + object("PublicIP", "front", "") + object("Port", "one", onA+one) + object("Port", "two", onA+two)
		}
		a.apply(manifest(takes, ""))
		a.equal("its interface", text(a.marked("publicip/front"), "networkInterfaceId"), a.marked("port/one").ID)
		a.apply(manifest("", takes))
		a.equal("its interface after the move", text(a.marked("publicip/front"), "networkInterfaceId"), a.marked("port/two").ID)
		a.apply(manifest("", ""))
		a.equal("its interface at the end", text(a.marked("publicip/front"), "networkInterfaceId"), "")
		a.equal("the count of addresses ever", a.AmazonAddressesEver(), 1)
	})
}

func TestBorrowedAddressesAndInterfacesGoBackAsFound(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		_, subnet := a.othersSubnet()
		for range 2 {
			a.othersInterface(subnet, "a*")
			must(a.ec2.AllocateAddress(a.ctx, &ec2.AllocateAddressInput{TagSpecifications: tagged(types.ResourceTypeElasticIp, "role", "egress")}))
		}
		a.othersInterface(subnet, "ab")
		a.assignPublicAddresses(subnet)
		assigning := a.othersInterface(subnet, "a*")
		before := a.Records()

		plan := a.apply(stackYAML + object("PortPool", "approved", `match: {tags: ["role=a*"]}, subnet: {id: `+subnet+"}") +
			object("PublicIPPool", "known", "match: {tags: [role=egress]}") +
			object("ServerSet", "web", "replicas: 2, template: {IMAGE, ports: [{name: main, from: {pool: {ref: approved}}, publicIP: {from: {pool: {ref: known}}}}]}"))
		pool := statusOf[*v1alpha1.PortPool](plan, "approved").Status
		if len(pool.Claimed) != 2 || len(pool.Unfit) != 1 || pool.Unfit[0].ID != assigning || !strings.Contains(pool.Unfit[0].Reason, "Amazon public address") {
			a.Errorf("the pool is %+v", pool)
		}
		for _, server := range statusOf[*v1alpha1.ServerSet](plan, "web").Status.Servers {
			a.equal("the count of public addresses of "+server.Name, len(external(server.Addresses)), 1)
		}
		a.equal("the count of Amazon addresses ever", a.AmazonAddressesEver(), 2)
		a.destroy(before...)
	})
}

func TestAnotherOwnersAddressIsNotDisplaced(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(edit(publicServer, ", publicIP: {}", ""))
		theirs := must(a.ec2.AllocateAddress(a.ctx, &ec2.AllocateAddressInput{}))
		must(a.ec2.AssociateAddress(a.ctx, &ec2.AssociateAddressInput{AllocationId: theirs.AllocationId, NetworkInterfaceId: new(a.marked("server/web/port/main").ID)}))
		a.fail(publicServer, engine.Request{}, *theirs.PublicIp, "not the stack's")
		a.wroteNothing()
	})
}

func TestANamedAddressComesFromTheOwnPool(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		wanted := *must(a.ec2.DescribePublicIpv4Pools(a.ctx, &ec2.DescribePublicIpv4PoolsInput{})).PublicIpv4Pools[0].PoolAddressRanges[0].LastAddress
		manifest := stackYAML + object("PublicIPPool", "own", "addresses: ["+wanted+"], aws: {publicIPv4Pool: {id: "+sandbox.PoolID+"}}")
		a.apply(manifest)
		a.equal("the address", text(a.all("elastic-ip")[0], "publicIp"), wanted)
		a.quiet(manifest)
	})
}
