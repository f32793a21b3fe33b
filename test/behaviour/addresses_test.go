package behaviour

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

var threeNetworks = []string{
	"Network a: subnets: [{name: main, cidr: 10.0.1.0/24}]",
	`Network b: subnets: [{name: six, cidr: "fd00:2::/64"}, {name: main, cidr: 10.0.2.0/24}]`,
	"Network c: subnets: [{name: main, cidr: 10.0.3.0/24}]",
}

func threePorts(middle string) string {
	return `ports: [
		{name: z, addresses: [{subnet: {ref: c/main}, address: 10.0.3.10}]},
		{name: y, ` + middle + ` network: {ref: b}, addresses: [{address: "fd00:2::10"}, {address: 10.0.2.100}, {address: 10.0.2.20}]},
		{name: x, addresses: [{subnet: {ref: a/main}, address: 10.0.1.10}]}]`
}

func addressList(status v1alpha1.ServerStatus) string {
	texts := []string{status.PrimaryAddress + ":"}
	for _, address := range status.Addresses {
		texts = append(texts, address.Address)
	}
	return strings.Join(texts, " ")
}

func TestPrimaryAddressIsTheSameOver100ReplyOrders(t *testing.T) {
	manifest := rig.Manifest("s", append(threeNetworks, "Server s: "+rig.Tiny+threePorts("primary: true,"))...)
	const want = "10.0.2.20: 10.0.2.20 10.0.3.10 10.0.2.100 fd00:2::10 10.0.1.10"
	orders := map[string]bool{}
	for seed := range uint64(100) {
		onSandbox(t, sandbox.Options{Seed: seed}, func(p *project) {
			rig.Equal(p.t, "the addresses", addressList(object[*v1alpha1.Server](p.Apply(manifest), "s").Status), want)
			byName := p.Must(rig.Job{Stack: "s", PlanOnly: true})
			rig.Equal(p.t, "the addresses without a manifest", addressList(object[*v1alpha1.Server](byName, "s").Status), want)
			order := ""
			for _, port := range p.user.List("ports?device_id=" + p.one("server/s").ID) {
				order += rig.AddressOf(port) + " "
			}
			orders[order] = true
		})
	}
	if len(orders) < 6 {
		t.Errorf("the sandbox gave only %d reply orders", len(orders))
	}
}

func TestPrimaryAddressRule(t *testing.T) {
	for spec, want := range map[string]string{
		threePorts(""): "10.0.3.10",
		threePorts("") + ", primarySubnet: {ref: a/main}":               "10.0.1.10",
		threePorts("") + ", primarySubnet: {ref: b/six}":                "fd00:2::10",
		threePorts("primary: true,") + ", primarySubnet: {ref: a/main}": "10.0.2.20",
	} {
		onSandbox(t, plain, func(p *project) {
			result := p.Apply(rig.Manifest("s", append(threeNetworks, "Server s: "+rig.Tiny+spec)...))
			rig.Equal(p.t, "the primary address", object[*v1alpha1.Server](result, "s").Status.PrimaryAddress, want)
		})
	}
}

func TestRouteGoesToTheWANPort(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Example(p.t, "vpn"))
		rig.Equal(p.t, "the routes", field(p.one("router/edge"), "routes"), "[map[destination:10.3.4.0/24 nexthop:"+rig.AddressOf(p.one("server/vpn/port/wan"))+"]]")
	})
}

func TestPortWithoutAnAddressIsRepairedInPlace(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Manifest("s", "Network lan: description: no subnet yet"))
		empty := p.user.Create("ports", `{"port": {"network_id": %q, "description": "berth/1 s cli server/a/port/main"}}`, p.one("network/lan").ID)
		p.Apply(publicServer)
		port := p.one("server/a/port/main")
		rig.Equal(p.t, "the port", port.ID, empty)
		rig.Equal(p.t, "its network's first bytes", rig.AddressOf(port)[:7], "10.0.0.")
	})
}

func TestPortWaitsForAReferencedNetworksSubnet(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		network := p.user.Create("networks", `{"network": {"name": "late"}}`)
		_, wait := p.Start(rig.Job{Manifest: rig.Manifest("s", "Port p: network: {name: late}")})
		time.Sleep(8 * time.Second)
		p.wantCount("port", 0)
		p.user.Create("subnets", `{"subnet": {"network_id": %q, "cidr": "10.7.0.0/24", "ip_version": 4}}`, network)
		if err := wait().Err; err != nil {
			p.t.Fatal(err)
		}
		rig.Equal(p.t, "its network's first bytes", rig.AddressOf(p.one("port/p"))[:7], "10.7.0.")
	})
}

func TestSLAACSubnetComesAndGoesUnderALivePort(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		four := rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+onePort)
		dual := strings.Replace(four, "/24}", `/24}, {name: six, cidr: "fd00:1::/64", openstack: {ipv6Mode: SLAAC}}`, 1)
		for i, manifest := range []string{four, dual, four} {
			rig.Equal(p.t, "the number of addresses", len(object[*v1alpha1.Server](p.Apply(manifest), "a").Status.Addresses), 1+i%2)
		}
	})
}

func TestPortWithNoAddressOnPurpose(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, "Server a: "+rig.Tiny+"ports: [{name: bare, network: {ref: lan}, addresses: []}, {name: main, network: {ref: lan}}]")
		status := object[*v1alpha1.Server](p.Apply(manifest), "a").Status
		rig.Equal(p.t, "the bare port's addresses", field(p.one("server/a/port/bare"), "fixed_ips"), "[]")
		rig.Equal(p.t, "the primary address", status.PrimaryAddress, rig.AddressOf(p.one("server/a/port/main")))
		p.MustBeQuiet(rig.Job{Manifest: manifest})
	})
}

func TestDeferredPortGivesItsAddressAfterTheBoot(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		network, subnet := p.Client("lab-admin").RoutedNetwork("routed", "10.60.0.0/24")
		router := p.user.Create("routers", `{"router": {"name": "theirs"}}`)
		p.Client("lab-admin").Do(http.MethodPut, "routers/"+router+"/add_router_interface", `{"subnet_id": %q}`, subnet)
		p.start = p.State()
		manifest := rig.Manifest("s", fmt.Sprintf("Server a: %sports: [{name: main, network: {id: %s}}]", rig.Tiny, network),
			"Route r: router: {name: theirs}, destination: 10.9.0.0/24, nextHop: {server: {ref: a}}")
		status := object[*v1alpha1.Server](p.Apply(manifest), "a").Status
		port := p.one("server/a/port/main")
		rig.Equal(p.t, "the allocation", field(port, "ip_allocation"), "deferred")
		rig.Equal(p.t, "deferred in the status", status.Ports[0].Deferred, true)
		rig.Equal(p.t, "the routes", field(p.byID(router), "routes"), "[map[destination:10.9.0.0/24 nexthop:"+rig.AddressOf(port)+"]]")
		p.MustBeQuiet(rig.Job{Manifest: manifest})
		p.destroyClean("s")
	})
}
