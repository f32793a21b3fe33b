package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// judgement is a verdict with its grounds. Nil means that there is nothing to report.
type judgement struct {
	problem  Problem
	verdict  Verdict
	evidence []string
}

func judged(problem Problem, verdict Verdict, evidence ...string) *judgement {
	return &judgement{problem, verdict, evidence}
}

func (p *project) judge(item *Item) *judgement {
	if item.Foreign || item.Managed || item.State == cloud.Gone || item.State == cloud.Deleting || item.State == cloud.Pending {
		return nil
	}
	j := p.withTwins(item, p.judgeAlone(item))
	if j != nil && j.verdict == Leaked && len(p.gaps) > 0 {
		j.doubt("some owners could not be read")
	}
	return j
}

func (p *project) judgeAlone(item *Item) *judgement {
	switch item.Type {
	case cloud.TypePort:
		return p.judgePort(item)
	case cloud.TypeTrunk:
		return p.judgeTrunk(item)
	case cloud.TypePublicIP:
		return p.judgeAddress(item)
	case cloud.TypeRoute:
		return p.judgeRoute(item)
	case cloud.TypeLoadBalancer:
		return p.judgeBalancer(item)
	case cloud.TypeSecurityGroup:
		return p.judgeGroup(item)
	}
	return nil
}

// idle gives the verdict on what looks idle. Any reason to keep it comes before any proof that its owner is gone.
func (p *project) idle(item *Item, problem Problem, observed string) *judgement {
	if stale := p.staleClaims(item); len(stale) > 0 {
		return judged(StaleClaim, Suspect, observed, "stack "+stale[0].Stack+" claims it for an object of which nothing else is left")
	}
	made := originOf(item)
	if reason := p.whyKept(item, made); reason != "" {
		return judged(problem, Kept, observed, reason)
	}
	verdict, reason := p.askOwner(item, made)
	return judged(problem, verdict, observed, reason)
}

func (p *project) staleClaims(item *Item) []cloud.Mark {
	return slices.DeleteFunc(slices.Clone(item.Claims), func(claim cloud.Mark) bool {
		return claim.Version != cloud.MarkVersion || claim.Retain || p.objects[markID{claim.Stack, claim.ObjectDigest}]
	})
}

func (p *project) whyKept(item *Item, made origin) string {
	switch {
	case item.Mark != nil && item.Mark.Version != cloud.MarkVersion:
		return "a newer Berth marked it"
	case item.Mark != nil && item.Mark.Retain:
		return "stack " + item.Mark.Stack + " retains it"
	case len(item.Claims) > 0:
		return "stack " + item.Claims[0].Stack + " borrows it"
	case made.pool != "":
		return "it is a member of pool " + made.pool
	}
	for _, tag := range p.KeepTags {
		if slices.Contains(item.Tags, tag) {
			return "it has the tag " + tag
		}
	}
	if item.Type == cloud.TypePort {
		return p.whyAddressServes(item)
	}
	return ""
}

// whyAddressServes finds the uses of a port that need no server to hold it.
func (p *project) whyAddressServes(port *Item) string {
	if balancers := p.usersOf(port, cloud.TypeLoadBalancer); len(balancers) > 0 {
		return "it is the VIP of " + balancers[0].Ref()
	}
	if port.Reserved != "" && port.DeviceOwner != SubportOwner {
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

func (p *project) judgePort(port *Item) *judgement {
	for _, trunk := range p.usersOf(port, cloud.TypeTrunk) {
		if trunk.Uses[0] != port.ID {
			return p.follow(port, trunk, IdlePort, "it is a subport of "+trunk.Ref())
		}
	}
	return p.judgePlainPort(port)
}

func (p *project) judgePlainPort(port *Item) *judgement {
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
		j.doubt("the cloud shows it plugged in, so the server may be another project's")
	case len(p.usersOf(port, cloud.TypePublicIP)) > 0:
		j.doubt("somebody has put a public address on it")
	case p.routeTo(port) != nil:
		j.doubt("route " + p.routeTo(port).Name + " leads to it")
	}
	return j
}

func (p *project) routeTo(port *Item) *Item {
	routes := p.usersOf(port, cloud.TypeRoute)
	for _, address := range port.Addresses {
		routes = append(routes, p.routed[place{port.Network, address.IP}])
	}
	return cmp.Or(routes...)
}

// doubt takes back a proof.
func (j *judgement) doubt(reason string) {
	j.verdict, j.evidence = Suspect, append(j.evidence, "but "+reason)
}

func (p *project) judgeTrunk(trunk *Item) *judgement {
	if parent := p.byID[trunk.Uses[0]]; parent == nil || parent.Managed || parent.Server != "" && !p.gone[parent.Server] {
		return nil
	}
	return p.follow(trunk, trunk, IdleTrunk, "its parent port has no server")
}

// parentOf returns the parent port of a trunk, or of a subport's trunk, and nil for anything else.
func (p *project) parentOf(item *Item) *Item {
	for _, trunk := range append(p.usersOf(item, cloud.TypeTrunk), item) {
		if trunk.Type == cloud.TypeTrunk && trunk.Uses[0] != item.ID {
			return p.byID[trunk.Uses[0]]
		}
	}
	return nil
}

// follow judges a trunk or a subport by the trunk's parent.
func (p *project) follow(item, trunk *Item, problem Problem, observed string) *judgement {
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
		j.doubt("stack " + made.cluster + " may still want it")
	case item != trunk && (made.maker == Unknown || item.Active || len(p.users[item.ID]) > 1):
		j.doubt("it may have a use beyond the trunk")
	}
	return j
}

func (p *project) judgeAddress(address *Item) *judgement {
	if address.Port == "" {
		return p.idle(address, UnattachedAddress, "it is attached to nothing")
	}
	port := p.byID[address.Port]
	if port == nil || port.Foreign || port.Managed {
		return nil
	}
	if own := p.ownPool[port.Server]; own != nil && address.Billed {
		return judged(SecondAddress, Suspect, "it is an Amazon address on instance "+port.Server, "that instance also has "+own.Name+", from your own pool")
	}
	holder := port
	if balancers := p.usersOf(port, cloud.TypeLoadBalancer); len(balancers) == 1 {
		holder = balancers[0]
	}
	its := p.judgeAlone(holder)
	if its == nil || its.verdict == Kept || its.problem == StaleClaim || holder.State == cloud.Pending {
		return nil
	}
	j := p.idle(address, UnattachedAddress, "it is on "+holder.Ref()+", which is "+string(its.verdict))
	if j.verdict == Leaked {
		j.doubt("somebody has attached it")
	}
	return j
}

// automaticAddresses stands in for the addresses that are no resource, and so have no ID but themselves.
func (p *project) automaticAddresses() []*Item {
	var addresses []*Item
	for _, port := range p.Items {
		if server := p.byID[port.Server]; port.Automatic.IsValid() && server != nil {
			text := port.Automatic.String()
			addresses = append(addresses, &Item{Billed: true, Changed: server.Changed, Resource: &cloud.Resource{
				Type: cloud.TypePublicIP, ID: text, Name: text, Port: port.ID, Tags: server.Tags,
			}})
		}
	}
	return addresses
}

// judgeRoute never finds a leak: a route names no owner, and its next hop may be a machine that the cloud does not know.
func (p *project) judgeRoute(route *Item) *judgement {
	hop, at := route.Fields[cloud.FieldNextHop], place{route.Network, route.NextHop}
	target := p.byID[hop]
	switch {
	case route.Blackhole && target != nil && target.Server != "":
		return judged(DeadRoute, Kept, "it is a blackhole", "server "+target.Server+" has its next hop, and may start again")
	case route.Blackhole:
		return p.idle(route, DeadRoute, "it is a blackhole: "+cmp.Or(hop, "its next hop")+" is gone or detached")
	case route.NextHop.IsValid() && !p.taken[at] && p.paired[at] == nil:
		return p.idle(route, DeadRoute, "no port has its next hop, "+hop)
	}
	return nil
}

func (p *project) judgeBalancer(balancer *Item) *judgement {
	switch {
	case balancer.State == cloud.Failed && !balancer.Empty:
		j := p.idle(balancer, FailedBalancer, "it is in state "+balancer.Status)
		j.evidence = append(j.evidence, "it has members, and may still carry traffic")
		return j
	case balancer.State == cloud.Failed:
		return p.idle(balancer, FailedBalancer, "it is in state "+balancer.Status)
	case balancer.Empty:
		return p.idle(balancer, EmptyBalancer, "it has no members")
	}
	if j := p.idle(balancer, OrphanedBalancer, "it still has members"); j.verdict == Leaked {
		return j
	}
	return nil
}

// judgeGroup leaves alone the groups that people made, which are often there for later.
func (p *project) judgeGroup(group *Item) *judgement {
	referrers := p.usersOf(group, cloud.TypeSecurityGroup)
	if originOf(group).maker == Unknown || p.isApplied(group) {
		return nil
	}
	const observed = "no port has it"
	if i := slices.IndexFunc(referrers, p.isApplied); i >= 0 {
		return judged(UnusedGroup, Kept, observed, "a rule of "+referrers[i].Ref()+", which is in use, refers to it")
	}
	j := p.idle(group, UnusedGroup, observed)
	if j.verdict == Leaked && len(referrers) > 0 {
		j.doubt("a rule of " + referrers[0].Ref() + " refers to it")
	}
	return j
}

func (p *project) isApplied(group *Item) bool {
	return slices.ContainsFunc(p.users[group.ID], func(user *Item) bool { return user.Type != cloud.TypeSecurityGroup })
}

// withTwins adds what follows from several resources having one of Berth's marks.
func (p *project) withTwins(item *Item, alone *judgement) *judgement {
	if item.Mark == nil {
		return alone
	}
	twins := slices.DeleteFunc(slices.Clone(p.twins[markID{item.Mark.Stack, item.Mark.Digest}]), func(twin *Item) bool {
		return twin == item || twin.Type != item.Type || twin.State == cloud.Deleting
	})
	if len(twins) == 0 {
		return alone
	}
	observed, serving := twins[0].Ref()+" has the same mark", slices.IndexFunc(twins, p.serves)
	switch {
	case p.serves(item):
		return judged(SharedMark, Kept, observed, "this one is in use")
	case alone == nil:
		return judged(SharedMark, Suspect, observed, "nothing stands on this one; `berth apply` removes a spare")
	case alone.verdict == Kept || alone.problem == StaleClaim:
		alone.evidence = append(alone.evidence, observed)
		return alone
	case serving >= 0 && len(p.users[item.ID]) == 0 && item.Port == "" && !item.Active && (item.Type == cloud.TypePort || item.Type == cloud.TypePublicIP):
		return judged(SharedMark, Leaked, alone.evidence[0], "the stack uses "+twins[serving].Ref()+", which has the same mark")
	}
	return judged(SharedMark, Suspect, alone.evidence[0], observed, "`berth apply` removes a spare")
}

func (p *project) serves(item *Item) bool {
	if slices.Contains(removalOrder, item.Type) {
		return p.judgeAlone(item) == nil
	}
	return item.Type == cloud.TypeServer || len(p.users[item.ID]) > 0
}
