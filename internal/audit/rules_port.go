package audit

import (
	"cmp"
	"fmt"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

// whyAddressServes finds the uses of a port that need no server to hold it.
func (p *project) whyAddressServes(port *inventory.Item) string {
	if balancers := p.usersOf(port, cloud.TypeLoadBalancer); len(balancers) > 0 {
		return "it is the VIP of " + balancers[0].Ref()
	}
	if port.Reserved != "" && port.DeviceOwner != inventory.SubportOwner {
		return "it " + port.Reserved
	}
	for _, address := range port.Addresses {
		at := place{port.Network, address.IP}
		if other := p.paired[at]; other != nil {
			return fmt.Sprintf("it is a VIP: %s is an address pair of %s", address.IP, other.Ref())
		}
		if route := p.routed[at]; route != nil && port.Server == "" {
			return "it is the next hop of route " + route.Name
		}
	}
	if public := p.usersOf(port, cloud.TypePublicIP); len(public) > 0 && p.AddressesFloat && port.Server == "" {
		return "it has public address " + public[0].Name + ", as a VIP does"
	}
	return ""
}

func (p *project) judgePort(port *inventory.Item) *judgement {
	for _, trunk := range p.usersOf(port, cloud.TypeTrunk) {
		if trunk.Uses[0] != port.ID {
			return p.follow(port, trunk, IdlePort, "it is a subport of "+trunk.Ref())
		}
	}
	return p.judgePlainPort(port)
}

func (p *project) judgePlainPort(port *inventory.Item) *judgement {
	problem, observed := IdlePort, "it is attached to no server"
	inUse := port.Server != "" && !p.gone[port.Server] || port.Server == "" && port.Active
	if port.Server != "" {
		observed = "no server runs on it"
	}
	if port.Allocation == cloud.Immediate && len(port.Addresses) == 0 {
		if inUse {
			return judged(NoAddress, Kept, "it has no address", "it is in use, so give it an address on one of its network's subnets")
		}
		problem, observed = NoAddress, observed+", and has no address"
	}
	if inUse {
		return nil
	}
	j := p.idle(port, problem, observed)
	switch {
	case j.verdict != Leaked:
	case port.Active:
		j.markSuspect("the cloud shows it plugged in, so the server may be another project's")
	case len(p.usersOf(port, cloud.TypePublicIP)) > 0:
		j.markSuspect("somebody has put a public address on it")
	case p.routeTo(port) != nil:
		j.markSuspect("route " + p.routeTo(port).Name + " leads to it")
	}
	return j
}

func (p *project) routeTo(port *inventory.Item) *inventory.Item {
	routes := p.usersOf(port, cloud.TypeRoute)
	for _, address := range port.Addresses {
		routes = append(routes, p.routed[place{port.Network, address.IP}])
	}
	return cmp.Or(routes...)
}

func (p *project) judgeTrunk(trunk *inventory.Item) *judgement {
	if parent := p.byID[trunk.Uses[0]]; parent == nil || parent.Managed || parent.Server != "" && !p.gone[parent.Server] {
		return nil
	}
	return p.follow(trunk, trunk, IdleTrunk, "its parent port has no server")
}

// parentOf returns the parent port of a trunk, or of a subport's trunk, and nil for anything else.
func (p *project) parentOf(item *inventory.Item) *inventory.Item {
	for _, trunk := range append(p.usersOf(item, cloud.TypeTrunk), item) {
		if trunk.Type == cloud.TypeTrunk && trunk.Uses[0] != item.ID {
			return p.byID[trunk.Uses[0]]
		}
	}
	return nil
}

// follow judges a trunk or a subport by the trunk's parent.
func (p *project) follow(item, trunk *inventory.Item, problem Problem, observed string) *judgement {
	var parent *judgement
	if port := p.byID[trunk.Uses[0]]; port != nil && !port.Foreign && !port.Managed {
		parent = p.judgePlainPort(port)
	}
	made, its := originOf(item), "parent port "+trunk.Uses[0]
	switch reason := p.whyKept(item, made); {
	case parent == nil && item.Active:
		return nil
	case parent == nil:
		return judged(problem, Kept, observed, its+" is in use")
	case reason != "":
		return judged(problem, Kept, observed, reason)
	}
	j := judged(problem, parent.verdict, observed, its+" is "+string(parent.verdict)+": "+parent.evidence[len(parent.evidence)-1])
	switch {
	case j.verdict != Leaked:
	case made.maker == Berth:
		j.markSuspect("stack " + made.cluster + " may still want it")
	case item != trunk && (made.maker == Unknown || item.Active || len(p.users[item.ID]) > 1):
		j.markSuspect("it may have a use beyond the trunk")
	}
	return j
}
