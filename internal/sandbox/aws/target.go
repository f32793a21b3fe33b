package aws

import (
	"net/netip"
	"slices"
	"strconv"
	"time"
)

type target struct {
	ID   string `json:"Id"`
	Port int    `json:"Port"`
	// Zone is "all" for an address outside the VPC.
	Zone       string    `json:"AvailabilityZone,omitempty"`
	Registered time.Time `json:"registered" wire:"-"`
	// Drained is set once the target is deregistered, to when it goes.
	Drained time.Time `json:"drained,omitzero" wire:"-"`
}

const outsideVPC = "all"

var sharedAddressSpace = netip.MustParsePrefix("100.64.0.0/10")

func (t target) same(other target) bool { return t.ID == other.ID && t.Port == other.Port }

func (g *targetGroup) requestedTargets(c *call) []target {
	var requested []target
	for _, p := range c.list("Targets.member") {
		requested = append(requested, target{ID: p.required("Id"), Port: p.number("Port", g.Port, 1, 65535), Zone: p.text("AvailabilityZone"), Registered: c.now})
	}
	return requested
}

// subnetOf returns the subnet of the group's VPC that has the address, or nil.
func (g *targetGroup) subnetOf(c *call, ip netip.Addr) *subnet {
	return subnets.first(c, func(s *subnet) bool { return s.VPC == g.VPC && (s.CIDR.Contains(ip) || s.ipv6CIDR().Contains(ip)) })
}

// zoneOf checks that a target can be registered, and returns its zone.
func (g *targetGroup) zoneOf(c *call, t target) string {
	if g.Type == "instance" {
		i := instances.peek(c, t.ID)
		if !i.is(running) || i.primaryInterface(c).VPC != g.VPC {
			refuse("InvalidTarget", "The following targets are not in a running state in the target group's VPC and cannot be registered: '%s'", t.ID)
		}
		return i.Placement.Zone
	}
	ip, err := netip.ParseAddr(t.ID)
	if err != nil || ip.Is6() != (g.AddressType == "ipv6") {
		refuse("ValidationError", "The IP address '%s' is not a valid %s address", t.ID, g.AddressType)
	}
	if s := g.subnetOf(c, ip); s != nil {
		return s.Zone
	}
	if !ip.IsPrivate() && !sharedAddressSpace.Contains(ip) {
		refuse("ValidationError", "The IP address '%s' is neither in a subnet of the VPC nor in a private range", ip)
	}
	if t.Zone != outsideVPC {
		refuse("ValidationError", "You must specify the Availability Zone 'all' for the IP address '%s', which is outside the VPC", ip)
	}
	return outsideVPC
}

func registerTargets(c *call) object {
	g := targetGroups.requested(c)
	c.required("Targets.member.1.Id")
	for _, t := range g.requestedTargets(c) {
		t.Zone = g.zoneOf(c, t)
		if n := slices.IndexFunc(g.Targets, t.same); n < 0 {
			g.Targets = append(g.Targets, t)
		} else if !g.Targets[n].Drained.IsZero() {
			g.Targets[n] = t
		}
	}
	return object{}
}

// deregisterTargets drains for the group's delay, cut to DrainTime.
func deregisterTargets(c *call) object {
	g := targetGroups.requested(c)
	c.required("Targets.member.1.Id")
	seconds, _ := strconv.Atoi(g.Attributes[deregistrationDelay]) // Checked when it was set.
	delay := min(time.Duration(seconds)*time.Second, c.options.drainTime())
	for _, t := range g.requestedTargets(c) {
		if n := slices.IndexFunc(g.Targets, t.same); n >= 0 && g.Targets[n].Drained.IsZero() {
			g.Targets[n].Drained = c.now.Add(delay)
		}
	}
	c.after(delay, "targets-drained", g.ARN)
	return object{}
}

func removeDrainedTargets(c *call, arn string) {
	if g := targetGroups.edit(c, arn); g != nil {
		g.Targets = slices.DeleteFunc(g.Targets, func(t target) bool { return !t.Drained.IsZero() && !t.Drained.After(c.now) })
	}
}

func describeTargetHealth(c *call) object {
	g := targetGroups.requested(c)
	asked, using := g.requestedTargets(c), g.listeners(c)
	if len(asked) == 0 {
		asked = g.Targets
	}
	var descriptions []object
	for _, t := range asked {
		state, reason := "unused", "Target.NotRegistered"
		if n := slices.IndexFunc(g.Targets, t.same); n >= 0 {
			t = g.Targets[n]
			state, reason = g.health(c, t, using)
		}
		health := object{"State": state}
		if reason != "" {
			health["Reason"] = reason
		}
		descriptions = append(descriptions, object{"Target": t, "TargetHealth": health})
	}
	return object{"TargetHealthDescriptions": descriptions}
}

func (g *targetGroup) health(c *call, t target, using []*listener) (state, reason string) {
	if !t.Drained.IsZero() {
		return "draining", "Target.DeregistrationInProgress"
	}
	if len(using) == 0 {
		return "unused", "Target.NotInUse"
	}
	b, checkedSince := loadBalancers.peek(c, using[0].Balancer), c.asOf.Add(-c.options.healthTime())
	switch {
	case t.Zone != outsideVPC && !b.inZone(t.Zone):
		return "unused", "Target.NotInUse"
	case g.Type == "instance" && !instances.peek(c, t.ID).is(running):
		return "unused", "Target.InvalidState"
	case b.State.Code != "active" || t.Registered.After(checkedSince) || using[0].Created.After(checkedSince):
		return "initial", "Elb.InitialHealthChecking"
	case slices.Contains(c.options.UnhealthyTargets, t.ID) || g.Type == "ip" && t.Zone != outsideVPC && !g.answers(c, netip.MustParseAddr(t.ID)):
		return "unhealthy", "Target.FailedHealthChecks"
	}
	return "healthy", ""
}

// answers reports whether a running instance has the address.
func (g *targetGroup) answers(c *call, ip netip.Addr) bool {
	s := g.subnetOf(c, ip)
	if s == nil {
		return false
	}
	holder := holders.peek(c, holderKey(s.ID, ip))
	if holder == nil {
		return false
	}
	n := interfaces.peek(c, *holder)
	return n != nil && n.Attachment != nil && instances.peek(c, n.Attachment.Instance).is(running)
}
