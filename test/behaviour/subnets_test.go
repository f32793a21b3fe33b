package behaviour

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

func onBothReleases(t *testing.T, test func(p *project)) {
	for name, release := range map[string]sandbox.Release{"ovn": sandbox.OVN, "zed": sandbox.Zed} {
		t.Run(name, func(t *testing.T) { onSandbox(t, sandbox.Options{Release: release}, test) })
	}
}

func TestNeutronPoolsChooseTheRangesOfSubnets(t *testing.T) {
	onBothReleases(t, func(p *project) {
		p.user.SubnetPool("four", "10.8.0.0/23")
		p.user.SubnetPool("six", "fd00:8::/48")
		p.start = p.State()
		stack := func(main string) string {
			return rig.Manifest("s", rig.Edge, "Port a: network: {ref: lan}, publicIP: {}",
				"Network lan: subnets: [{name: main, "+main+"}, {name: six, subnetPool: {name: six}, family: IPv6, gateway: None}]")
		}
		for main, phrase := range map[string]string{
			"subnetPool: {name: six}":                     "holds IPv6 ranges",
			"subnetPool: {name: four}, prefixLength: 7":   "from /8 to /32",
			"subnetPool: {name: four}, cidr: 10.9.0.0/24": "is outside",
			"subnetPool: {name: none}":                    "nothing matches",
		} {
			p.failsUnwritten(strict(stack(main)), phrase)
		}
		p.fails(rig.Job{Manifest: stack("subnetPool: {name: four}, prefixLength: 20")}, "have the subnet pool widened")

		chosen := stack("subnetPool: {name: four}, prefixLength: 26")
		p.Must(strict(chosen))
		main, six := p.one("network/lan/subnet/main"), p.one("network/lan/subnet/six")
		rig.Equal(p.t, "the ranges and gateways", []any{main.Fields["cidr"], main.Fields["gateway_ip"], six.Fields["cidr"], six.Fields["gateway_ip"]},
			"[10.8.0.0/26 10.8.0.1 fd00:8::/64 <nil>]")
		rig.Equal(p.t, "the port's addresses", len(p.one("port/a").Fields["fixed_ips"].([]any)), "2")
		p.MustBeQuiet(rig.Job{Manifest: chosen})
		p.MustBeQuiet(rig.Job{Manifest: stack("subnetPool: {name: four}, cidr: 10.8.0.0/26")})
		p.failsUnwritten(rig.Job{Manifest: stack("subnetPool: {name: four}, prefixLength: 25")}, "prefixLength cannot change")
		p.destroyClean("s")
	})
}

func TestAnIPAMPoolChoosesTheRangeOfASubnet(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		stack := func(second string) string {
			return strings.Replace(p.manifest(), "subnets: [{name: main", "subnets: [{name: second, "+second+"}, {name: main", 1)
		}
		pooled := stack("subnetPool: {name: ranges}")
		if p.aws == nil {
			p.failsUnwritten(rig.Job{Manifest: pooled}, "only one of the subnets second and main has a subnetPool")
			return
		}
		p.Apply(p.manifest())
		p.aws.IPAMPool("10.0.0.0/17")
		p.failsUnwritten(strict(strings.ReplaceAll(pooled, "lan", "other")), "not an IPv4 resource planning pool")
		p.failsUnwritten(rig.Job{Manifest: stack("subnetPool: {name: ranges}, prefixLength: 29")}, "/16 to /28")
		p.failsUnwritten(rig.Job{Manifest: stack("cidr: 10.0.9.0/24, hostRoutes: [{destination: 10.9.0.0/16, nextHop: 10.0.9.9}]")}, "hostRoutes", "OpenStack")
		p.failsUnwritten(rig.Job{Manifest: p.manifest("PublicIP a: subnet: {name: any}")}, "subnet", "OpenStack")
		p.Apply(pooled)
		rig.Equal(p.t, "the range", field(p.one("network/lan/subnet/second"), "cidrBlock"), "10.0.1.0/24")
		p.MustBeQuiet(rig.Job{Manifest: pooled})
		p.failsUnwritten(rig.Job{Manifest: stack("subnetPool: {name: ranges}, prefixLength: 25")}, "prefixLength cannot change")
		p.failsUnwritten(rig.Job{Manifest: strings.Replace(pooled, "cidr: 10.0.0.0/24", "subnetPool: {name: ranges}", 1)}, "subnetPool cannot change")

		adopt := func(key cloud.Key) string { return "adopt: {id: " + p.one(key).ID + "}, " }
		adopting := strings.Replace(rig.Manifest("s", "Network lan: "+adopt("network/lan")+"aws: {cidrs: [10.0.0.0/16]}, subnets: [{name: second, "+
			adopt("network/lan/subnet/second")+"subnetPool: {name: ranges}}]"), "openstack: {cloud: lab}", "aws: {region: eu-west-1}", 1)
		p.Must(disownAll("s"))
		p.Apply(adopting)
		p.MustBeQuiet(rig.Job{Manifest: adopting})
		p.MustBeQuiet(rig.Job{Manifest: strings.Replace(adopting, adopt("network/lan/subnet/second"), "", 1)})
	})
}

func TestAPoolDoesNotGiveAwayARangeThatASiblingNames(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		text, source := rig.Manifest("s", "Network lan: subnets: [{name: main, subnetPool: {name: ranges}, cidr: 10.0.0.0/24}]"), "subnetPool: {name: ranges}, "
		if p.aws == nil {
			p.openStack.user.SubnetPool("ranges", "10.0.0.0/17")
			p.Apply(text)
		} else {
			text, source = p.manifest(), ""
			p.Apply(text)
			p.aws.IPAMPool("10.0.0.0/17")
		}
		var subnets string
		for i := 1; i <= 8; i++ {
			subnets += fmt.Sprintf("{name: any-%d, subnetPool: {name: ranges}}, {name: named-%d, %scidr: 10.0.%d.0/24}, ", i, i, source, i)
		}
		p.Apply(strings.Replace(text, "subnets: [{name: main", "subnets: ["+subnets+"{name: main", 1))
		rig.Equal(p.t, "the count of subnets", len(p.State().Without(p.start).Kind("subnet")), "17")
	})
}

func TestHostRoutesGoOnlyIfTheManifestSetThem(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		bare := rig.Manifest("s", rig.LAN)
		routes := func() string { return field(p.one("network/lan/subnet/main"), "host_routes") }
		p.Apply(bare)
		p.user.Do(http.MethodPut, "subnets/"+p.one("network/lan/subnet/main").ID, `{"subnet": {"host_routes": [{"destination": "10.7.0.0/16", "nexthop": "10.0.0.7"}]}}`)
		p.MustBeQuiet(rig.Job{Manifest: bare})

		routed := strings.Replace(bare, "/24}", "/24, hostRoutes: [{destination: 10.9.0.0/16, nextHop: 10.0.0.9}]}", 1)
		p.Apply(routed)
		rig.Equal(p.t, "the routes", routes(), "[map[destination:10.9.0.0/16 nexthop:10.0.0.9]]")
		p.MustBeQuiet(rig.Job{Manifest: routed})
		p.Apply(bare)
		rig.Equal(p.t, "the routes", routes(), "[]")
		p.MustBeQuiet(rig.Job{Manifest: bare})
	})
}

// Zed hides an external network's subnets from a member, who can then name one only by its ID.
func TestAPublicAddressComesFromTheSubnetThatItNames(t *testing.T) {
	onBothReleases(t, func(p *project) {
		admin := p.Client("lab-admin")
		first := admin.List("subnets?name=public-subnet")[0].ID
		second := admin.Create("subnets", `{"subnet": {"network_id": %q, "cidr": "203.0.113.0/24", "ip_version": 4, "enable_dhcp": false}}`, p.networkID("public"))
		stack := func(subnet string) string {
			return rig.Manifest("s", rig.LAN, rig.Edge, "PublicIP a: subnet: {id: "+subnet+"}", "Port b: network: {ref: lan}, publicIP: {subnet: {id: "+subnet+"}}")
		}
		p.failsUnwritten(strict(stack("00000000-1111-4222-8333-444444444444")), "nothing matches")
		p.failsUnwritten(strict(stack(admin.List("subnets?name=provider-subnet")[0].ID)), "is not external")
		p.Apply(stack(second))
		p.wantCount("floatingip", 2)
		for _, address := range p.made("floatingip") {
			rig.Equal(p.t, "the address's range", field(address, "floating_ip_address")[:10], "203.0.113.")
		}
		p.MustBeQuiet(rig.Job{Manifest: stack(second)})
		if len(p.user.List("subnets?name=public-subnet")) > 0 {
			p.failsUnwritten(rig.Job{Manifest: stack(first)}, "an address cannot move")
		}
	})
}

func TestNamedRulesAndProtocolsAreTheSameRulesInTheCloud(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		p.Apply(p.manifest(`SecurityGroup g: ingress: [{protocol: vrrp, cidr: 10.0.0.0/24}], egress: [],
			rules: [{name: vpn, protocol: ESP}, {name: dns, direction: Egress, protocol: UDP, portRange: 53}]`))
		p.MustBeQuiet(rig.Job{Manifest: p.manifest("SecurityGroup g: ingress: [{protocol: 112, cidr: 10.0.0.0/24}, {protocol: 50}], egress: [{protocol: UDP, portRange: 53}]")})
	})
}

func TestBadRangesAndRulesAreRefused(t *testing.T) {
	subnet := func(fields string) string { return "Network n: subnets: [{name: a, " + fields + "}]" }
	for object, want := range map[string]string{
		subnet("dnsServers: []"):                                                            "needs a range",
		subnet("cidr: 10.0.0.0/24, prefixLength: 24"):                                       "cidr says that already",
		subnet("subnetPool: {name: p}, prefixLength: 33"):                                   "from 1 to 32",
		subnet("subnetPool: {name: p}, gateway: 10.0.0.1"):                                  "yet to choose",
		subnet("cidr: 10.0.0.0/24, hostRoutes: [{destination: 10.1.0.0/16, nextHop: x}]"):   "not an IP address",
		subnet("cidr: 10.0.0.0/24, hostRoutes: [{destination: '::/0', nextHop: 10.0.0.2}]"): "IPv6",
		"SecurityGroup g: rules: [{name: a}, {name: a, protocol: TCP}]":                     "twice",
		"SecurityGroup g: rules: [{name: a, portRange: 22}]":                                "rules[0].portRange",
		"SecurityGroup g: rules: [{name: a, direction: Egress}]":                            "Set egress: []",
		"SecurityGroup g: rules: [{protocol: TCP}]":                                         "name",
	} {
		if _, err := manifest.Parse("stack.yaml", []byte(rig.Manifest("s", object)), manifest.Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %q", object, err, want)
		}
	}
}
