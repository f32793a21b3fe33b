package audit

import (
	"cmp"
	"slices"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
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

func (p *project) judge(item *inventory.Item) *judgement {
	if item.Foreign || item.Managed || item.State == cloud.Gone || item.State == cloud.Deleting || item.State == cloud.Pending {
		return nil
	}
	j := p.judgeAlone(item)
	// The disks that one server has left behind all have the same mark.
	if item.Type != cloud.TypeVolume {
		j = p.withTwins(item, j)
	}
	if j != nil && j.verdict == Leaked && len(p.gaps) > 0 {
		j.markSuspect("some owners could not be read")
	}
	return j
}

func (p *project) judgeAlone(item *inventory.Item) *judgement {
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
	case cloud.TypeVolume:
		return p.judgeVolume(item)
	case cloud.TypeNetwork:
		return p.judgeNetwork(item)
	case cloud.TypeRouter:
		return p.judgeRouter(item)
	}
	return nil
}

// idle gives the verdict on what looks idle. Any reason to keep it comes before any proof that its owner is gone.
func (p *project) idle(item *inventory.Item, problem Problem, observed string) *judgement {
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

func (p *project) staleClaims(item *inventory.Item) []cloud.Mark {
	return cloud.Where(item.Claims, func(claim cloud.Mark) bool {
		return claim.Version == cloud.MarkVersion && !claim.Retain && !p.objects[markID{claim.Stack, claim.ObjectDigest}]
	})
}

func (p *project) whyKept(item *inventory.Item, made origin) string {
	switch {
	case item.Mark != nil && item.Mark.Version != cloud.MarkVersion:
		return "a newer Berth marked it"
	case item.Mark != nil && item.Mark.Retain:
		return "stack " + item.Mark.Stack + " retains it"
	case len(item.Claims) > 0:
		return "stack " + item.Claims[0].Stack + " borrows it"
	case item.Shared:
		return "other projects may use it"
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

// markSuspect lowers a verdict to Suspect, and adds the reason to the evidence.
func (j *judgement) markSuspect(reason string) {
	j.verdict, j.evidence = Suspect, append(j.evidence, "but "+reason)
}

func (p *project) judgeAddress(address *inventory.Item) *judgement {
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
		j.markSuspect("somebody has attached it")
	}
	return j
}

// automaticAddresses stands in for the addresses that are no resource, and so have no ID but themselves.
func (p *project) automaticAddresses() []*inventory.Item {
	var addresses []*inventory.Item
	for _, port := range p.Items {
		if server := p.byID[port.Server]; port.Automatic.IsValid() && server != nil {
			text := port.Automatic.String()
			addresses = append(addresses, &inventory.Item{Billed: true, Changed: server.Changed, Resource: &cloud.Resource{
				Type: cloud.TypePublicIP, ID: text, Name: text, Port: port.ID, Tags: server.Tags,
			}})
		}
	}
	return addresses
}

// judgeRoute never finds a leak: a route names no owner, and its next hop may be a machine that the cloud does not know.
func (p *project) judgeRoute(route *inventory.Item) *judgement {
	hop, at := route.Text(cloud.FieldNextHop), place{route.Network, route.NextHop}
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

func (p *project) judgeBalancer(balancer *inventory.Item) *judgement {
	switch {
	case balancer.State == cloud.Failed:
		j := p.idle(balancer, FailedBalancer, "it is in state "+balancer.Status)
		if !balancer.Empty {
			j.evidence = append(j.evidence, "it has members, and may still carry traffic")
		}
		return j
	case balancer.Empty:
		return p.idle(balancer, EmptyBalancer, "it has no members")
	}
	if j := p.idle(balancer, OrphanedBalancer, "it still has members"); j.verdict == Leaked {
		return j
	}
	return nil
}

func (p *project) judgeGroup(group *inventory.Item) *judgement {
	referrers := p.usersOf(group, cloud.TypeSecurityGroup)
	if p.isApplied(group) {
		return nil
	}
	const observed = "no port has it"
	if i := slices.IndexFunc(referrers, p.isApplied); i >= 0 {
		return judged(UnusedGroup, Kept, observed, "a rule of "+referrers[i].Ref()+", which is in use, refers to it")
	}
	j := p.idle(group, UnusedGroup, observed)
	if j.verdict == Leaked && len(referrers) > 0 {
		j.markSuspect("a rule of " + referrers[0].Ref() + " refers to it")
	}
	return j
}

func (p *project) isApplied(group *inventory.Item) bool {
	return slices.ContainsFunc(p.users[group.ID], func(user *inventory.Item) bool { return user.Type != cloud.TypeSecurityGroup })
}
