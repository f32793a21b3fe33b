package behaviour

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

var onOVN = sandbox.Options{Release: sandbox.OVN}

// latency lets requests overlap, as they do on a real cloud.
const latency = 20 * time.Millisecond

func onEachRelease(t *testing.T, test func(p *project)) {
	for _, release := range sandbox.Releases {
		t.Run(string(release), func(t *testing.T) { onSandbox(t, sandbox.Options{Release: release}, test) })
	}
}

func callsTo(result *rig.Result, suffix string) (count int) {
	for _, call := range result.Line.Calls() {
		if strings.HasSuffix(call.Path, suffix) {
			count++
		}
	}
	return count
}

func TestARouterGainsAndLosesEachSubnetOfADualStackNetwork(t *testing.T) {
	const lan = `Network lan: subnets: [{name: four, cidr: 10.0.0.0/24}, {name: six, cidr: "fd00:1::/64", openstack: {ipv6Mode: SLAAC}},
		{name: next, cidr: "fd00:2::/64", openstack: {ipv6Mode: SLAAC}}]`
	gateways := map[string]string{"four": "10.0.0.1", "six": "fd00:1::1", "next": "fd00:2::1"}
	onEachRelease(t, func(p *project) {
		for _, subnets := range [][]string{{"six"}, {"six", "four"}, {"four", "next"}, {"four"}} {
			job := strict(rig.Manifest("s", lan, "Router edge: subnets: [{ref: lan/"+strings.Join(subnets, "}, {ref: lan/")+"}]"))
			p.Must(job)
			p.MustBeQuiet(job)
			ports := p.user.List("ports?device_id=" + p.one("router/edge").ID)
			if len(ports) != len(subnets) {
				p.t.Fatalf("with %v the router has %d ports", subnets, len(ports))
			}
			for _, subnet := range subnets {
				port := ports.Marked(cloud.Key("router/edge/interface/lan." + subnet))[0]
				if len(port.Fields["fixed_ips"].([]any)) != 1 || rig.AddressOf(port) != gateways[subnet] {
					p.t.Fatalf("with %v the port on %s has %v", subnets, subnet, port.Fields["fixed_ips"])
				}
			}
			if tags := field(p.one("router/edge"), "tags"); strings.Contains(tags, "bi1.") {
				p.t.Fatalf("the router kept an interface's tag: %s", tags)
			}
		}
		p.destroyClean("s")
	})
}

func TestAnInterfaceThatWasNeverMarkedIsStillTheStacks(t *testing.T) {
	for name, next := range map[string]rig.Job{"destroy": rig.Destroy("s"), "drop": {Manifest: rig.Manifest("s", rig.LAN, "Router edge: ")}} {
		t.Run(name, func(t *testing.T) {
			onSandbox(t, onOVN, func(p *project) {
				p.Run(rig.Job{Manifest: rig.Manifest("s", rig.LAN, rig.Edge), Inject: func(call wire.Call) wire.Fault {
					if strings.HasSuffix(call.Path, "/add_router_interface") {
						return wire.KilledAfter
					}
					return wire.NoFault
				}})
				interfaces := func() int { return len(p.user.List("ports?device_owner=network:router_interface")) }
				before := interfaces()
				if p.Must(next); interfaces() != before-1 {
					p.t.Fatalf("there were %d interfaces, and there are %d", before, interfaces())
				}
				p.destroyClean("s")
			})
		})
	}
}

func routesOn(router string, first, count int) (routes []string) {
	for i := first; i < first+count; i++ {
		routes = append(routes, fmt.Sprintf("Route r%d: router: %s, destination: 10.3.%d.0/24, nextHop: {address: 10.0.0.9}", i, router, i))
	}
	return routes
}

func (p *project) wantInstalledRoutes(count int) {
	p.t.Helper()
	if installed, lost := p.Sandbox.InstalledRoutes(p.one("router/edge").ID), p.Sandbox.LostRoutes(); len(installed) != count || len(lost) > 0 {
		p.t.Fatalf("the data plane has %d routes, want %d; it differs from Neutron in %v", len(installed), count, lost)
	}
}

func TestARoutersRoutesGoOutTogetherAndAllArrive(t *testing.T) {
	onSandbox(t, onOVN, func(p *project) {
		job := func(routes ...string) rig.Job {
			job := with(rig.Manifest("s", append(routes, rig.LAN, rig.Edge)...), engine.Request{Prune: true})
			job.Latency = latency
			return job
		}
		// The first route to be ready may go ahead of the others.
		if writes := callsTo(p.Must(job(routesOn("{ref: edge}", 0, 12)...)), "/add_extraroutes"); writes > 2 {
			p.t.Errorf("12 routes took %d writes", writes)
		}
		p.wantInstalledRoutes(12)
		p.Must(job(routesOn("{ref: edge}", 6, 12)...))
		p.wantInstalledRoutes(12)
		if writes := callsTo(p.Must(job()), "/remove_extraroutes"); writes > 2 {
			p.t.Errorf("removing 12 routes took %d writes", writes)
		}
		p.wantInstalledRoutes(0)
	})
}

func TestTwoStacksLoseNoRouteOfOneRouter(t *testing.T) {
	onSandbox(t, onOVN, func(p *project) {
		p.Apply(rig.Manifest("s", rig.LAN, rig.Edge))
		_, first := p.Start(rig.Job{Manifest: rig.Manifest("a", routesOn("{name: s-edge}", 0, 1)...)})
		_, second := p.Start(rig.Job{Manifest: rig.Manifest("b", routesOn("{name: s-edge}", 1, 1)...)})
		if a, b := first(), second(); a.Err != nil || b.Err != nil {
			p.t.Fatal(a.Err, b.Err)
		}
		p.wantInstalledRoutes(2)
	})
}

func TestOneBadRouteStopsNoOther(t *testing.T) {
	onSandbox(t, onOVN, func(p *project) {
		bad := "Route bad: router: {ref: edge}, destination: 10.4.0.0/24, nextHop: {address: 172.16.0.9}"
		job := rig.Job{Manifest: rig.Manifest("s", append(routesOn("{ref: edge}", 0, 4), bad, rig.LAN, rig.Edge)...), Latency: latency}
		p.fails(job, "route/bad", "next hop")
		p.wantInstalledRoutes(4)
	})
}

func TestAPortForwardingKeepsItsAddressAndItsPort(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.OVN, PortForwarding: true}, func(p *project) {
		p.Apply(rig.Manifest("s", rig.LAN, rig.Edge, "PublicIP door: ", "Port inside: network: {ref: lan}"))
		address, port := p.one("publicip/door"), p.one("port/inside")
		path := "floatingips/" + address.ID + "/port_forwardings"
		forwarding := p.user.Create(path, `{"port_forwarding": {"protocol": "tcp", "external_port": 2222, "internal_port": 22, "internal_port_id": %q, "internal_ip_address": %q}}`,
			port.ID, rig.AddressOf(port))
		p.wantUnwritten([]string{address.ID, port.ID}, p.fails(rig.Destroy("s"), "publicip/door", "port/inside", "port forwarding", ":2222/tcp"))
		p.user.Do(http.MethodDelete, path+"/"+forwarding, "")
		p.destroyClean("s")
	})
}
