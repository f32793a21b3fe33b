package behaviour

import (
	"fmt"
	"strings"
	"testing"
	"time"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

const thirtyPorts = "PortPool spare: network: {ref: lan}, size: 30"

func countWrites(result *rig.Result, text string) (count int) {
	for _, write := range result.Line.Writes() {
		if strings.Contains(write.Name, text) {
			count++
		}
	}
	return count
}

func TestPortsAndRulesAreCreatedInBulk(t *testing.T) {
	for tagged, want := range map[bool]string{false: "[2 30 1]", true: "[2 0 1]"} {
		onSandbox(t, sandbox.Options{TagPortsAtCreation: tagged}, func(p *project) {
			stack := rig.Manifest("s", rig.LAN, thirtyPorts, "SecurityGroup web: ingress: [{protocol: TCP, portRange: 80}, {protocol: TCP, portRange: 443}]")
			result := p.Apply(stack)
			rig.Equal(t, "the requests for ports, their tags and rules",
				[]int{countWrites(result, "POST /network/v2.0/ports"), countWrites(result, "/ports/ID/tags"), countWrites(result, "security-group-rules")}, want)
			p.wantCount("port", 30)
			p.MustBeQuiet(rig.Job{Manifest: stack})
			p.destroyClean("s")
		})
	}
}

func TestABulkCreateWhoseReplyIsLostIsFoundByItsMarks(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		result := p.Must(rig.Job{Manifest: rig.Manifest("s", rig.LAN, thirtyPorts), Inject: func(call wire.Call) wire.Fault {
			return map[bool]wire.Fault{true: wire.ReplyLost}[strings.HasPrefix(call.Name, "POST /network/v2.0/ports")]
		}})
		rig.Equal(t, "the requests for ports", countWrites(result, "POST /network/v2.0/ports"), 2)
		p.wantCount("port", 30)
	})
}

func TestASlowBulkCreateWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		result := p.Must(rig.Job{Manifest: rig.Manifest("s", rig.LAN, thirtyPorts), Lateness: 25 * time.Second, Inject: func(call wire.Call) wire.Fault {
			return map[bool]wire.Fault{true: wire.AppliedLate}[strings.HasPrefix(call.Name, "POST /network/v2.0/ports")]
		}})
		rig.Equal(t, "the requests for ports", countWrites(result, "POST /network/v2.0/ports"), 2)
		p.wantCount("port", 30)
	})
}

func TestOneBadPortDoesNotFailTheOthersOfItsRequest(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Manifest("s", rig.LAN))
		room := len(p.user.List("ports")) + 29
		p.Sandbox.Configure(func(o *sandbox.Options) { o.Quotas = map[string]int{"port": room} })
		result := p.fails(rig.Job{Manifest: rig.Manifest("s", rig.LAN, thirtyPorts)}, "uota")
		rig.Equal(t, "the obstacles", len(result.Plan.Obstacles()), 1)
		p.wantCount("port", 29)
	})
}

func TestZedLosesNoAddressToASubnetThatIsTooSmall(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.Zed, NoDHCPPorts: true}, func(p *project) {
		p.fails(rig.Job{Manifest: rig.Manifest("s", "Network lan: subnets: [{name: main, cidr: 10.0.0.0/28}]", thirtyPorts)})
		p.wantCount("port", 13)
	})
}

func TestZedMakesAPortWithItsAddressPairs(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		const paired = "network: {ref: lan}, allowedAddressPairs: [{address: 10.9.0.0/16}]"
		result := p.Apply(rig.Manifest("s", rig.LAN, "Port a: "+paired, "Port b: "+paired))
		rig.Equal(t, "the updates of a port", len(rig.Named(result.Line.Calls(), "PUT /network/v2.0/ports/ID")), 0)
	})
}

func TestManyClaimsAreReadBackByTheList(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		result := p.Apply(rig.Manifest("s", rig.LAN, thirtyPorts, fmt.Sprintf("ServerSet web: replicas: 30, template: {%sports: [{name: a, from: {pool: {ref: spare}}}]}", rig.Tiny)))
		rig.Equal(t, "the reads of one port", len(rig.Named(result.Line.Calls(), "GET /network/v2.0/ports/ID")), 0)
		p.wantCount("server", 30)
	})
}
