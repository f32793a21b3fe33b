package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// claimsFor returns the desired resource's claims on a resource. There are two in the middle of a rename, and the new one is first.
func (s *Scope) claimsFor(desired *cloud.Desired, r *cloud.Resource) (claims []cloud.Mark) {
	for _, digest := range s.digestsOf(desired) {
		claims = append(claims, slices.DeleteFunc(s.Claims(r), func(claim cloud.Mark) bool { return claim.Digest != digest })...)
	}
	return claims
}

// decideClaimed keeps a claim, unless somebody else has come to the resource first.
func (s *Scope) decideClaimed(d *Decision, desired *cloud.Desired, live *cloud.Resource, p Progress) {
	d.about(live)
	claims := s.claimsFor(desired, live)
	stored, former := claims[0], claims[len(claims)-1]
	if _, ok := s.evaluate(d, desired, live, p); !ok {
		return
	}
	wanted := s.markFor(desired, &stored)
	d.Mark = wanted.AsClaim()
	if reason := s.whyLost(claims, live); reason != "" {
		d.Mark = stored
		d.plan(Claim, OpWithdraw, "%s %s, so the claim is withdrawn", live.Ref(), reason)
		d.resource = nil
		return
	}
	switch mismatch := mismatches(d.Spec, live); {
	case desired.Borrow == nil:
		d.Warnings = append(d.Warnings, "this "+string(desired.Type)+" is borrowed, so its spec applies at the next creation")
	case desired.Borrow.Pool == "" && !desired.Borrow.Selector.Matches(live):
		d.Warnings = append(d.Warnings, fmt.Sprintf("the borrowed %s does not match %s, which applies at the next creation", live.Ref(), desired.Borrow.Selector))
	case mismatch != "":
		d.Warnings = append(d.Warnings, "the borrowed "+live.Ref()+" is never written, and "+mismatch)
	}
	switch d.Changes = markChanges(s.withFormerKey(stored), wanted); {
	case len(d.Changes) > 0:
		d.plan(Update, OpClaim, "its claim is out of date")
	case former.Digest != stored.Digest:
		d.Mark, d.Changes = former, markChanges(s.withFormerKey(former), wanted)
		d.plan(Update, OpWithdraw, "it has a new name")
	}
}

// whyLost says why a claim no longer gives the resource to the stack, if it does not.
func (s *Scope) whyLost(own []cloud.Mark, r *cloud.Resource) string {
	bound := cmp.Or(r.Holder, r.Port)
	switch taker := s.ByID(bound); {
	case s.servesStack(taker):
		return ""
	case taker != nil:
		return "was taken by " + s.Describe(taker)
	case r.Port != "" && len(s.UsersOf(r.ID)) == 0:
		return "was taken by port " + r.Port
	case bound != "":
		return ""
	}
	for _, other := range r.Claims {
		if !slices.ContainsFunc(own, func(claim cloud.Mark) bool { return other.Stack == claim.Stack && other.Digest == claim.Digest }) {
			return "is claimed by stack " + other.Stack + " too"
		}
	}
	if s.history.Predates(r) && len(s.UsersOf(r.ID)) > 0 {
		return ""
	}
	// Nothing rests on it yet, so it must still pass the checks.
	return s.whyUnusable(r, true)
}

func (s *Scope) decideBorrow(d *Decision, desired *cloud.Desired, p Progress) {
	d.Action = Claim
	v, ok := s.evaluate(d, desired, nil, p)
	if !ok {
		return
	}
	d.Mark = d.Mark.AsClaim()
	pool := s.pools[desired.Borrow.Pool]
	var unfit []string
	claims := func(candidates []*cloud.Resource, upcoming []cloud.Key) bool {
		unfit = nil
		for _, candidate := range candidates {
			reason := s.WhyUnfit(candidate, pool != nil && pool.Match == nil || desired.Borrow.Selector.ID != "")
			if reason == "" && !v.guessed {
				reason = mismatches(desired.Spec(s.newView(p, candidate)), candidate)
			}
			if reason == "" && !p.Reserve(desired, candidate.ID) {
				reason = "goes to another of the stack's servers"
			}
			if reason == "" {
				d.about(candidate)
				d.plan(Claim, OpClaim, "%s is free and passes every check", candidate.Ref())
				return true
			}
			unfit = append(unfit, candidate.ID+" "+reason)
		}
		for _, key := range upcoming {
			if p.Reserve(desired, string(key)) {
				d.plan(Claim, OpNone, "%s will be free", key)
				return true
			}
		}
		return false
	}
	if pool != nil {
		if offered, upcoming := v.offered(pool, p.Offer(desired)); v.stops(d) || claims(offered, upcoming) {
			return
		}
	}
	candidates, upcoming := v.candidates(desired)
	if v.stops(d) || claims(candidates, upcoming) {
		return
	}
	switch {
	case v.guessed && len(upcoming) == 0:
		d.plan(Claim, OpNone, "it is not claimed yet")
	case pool == nil:
		d.Block(RuleBorrowing, "cannot borrow %s %s", desired.Type, unfit[0])
	case len(unfit) == 0:
		d.Stop(Waiting, "pool %s has no free %s. Add members to it, or ask for fewer", pool.Key.Name(), desired.Type)
	default:
		d.Stop(Waiting, "pool %s has no free %s (%s). Add members to it, or ask for fewer", pool.Key.Name(), desired.Type, summarise(unfit, "; "))
	}
}

// candidates returns what a desired resource may borrow, and the keys of members that are yet to be made.
func (v *view) candidates(desired *cloud.Desired) (found []*cloud.Resource, upcoming []cloud.Key) {
	if desired.Borrow.Pool == "" {
		// Only the project's own can be attached, and those are all listed.
		found = slices.DeleteFunc(slices.Clone(v.OfType(desired.Type)), func(r *cloud.Resource) bool { return !desired.Borrow.Selector.Matches(r) })
		if len(found) != 1 {
			v.Refuse("%s", notExactlyOne(desired.Borrow.Selector, found))
		}
		return found, nil
	}
	pool := v.pools[desired.Borrow.Pool]
	if pool == nil {
		v.Refuse("it refers to %s, which is not among the stack's objects", desired.Borrow.Pool)
		return nil, nil
	}
	return v.members(pool)
}

// offered is members for the one member that an offer names.
func (v *view) offered(pool *cloud.Pool, offer string) (found []*cloud.Resource, upcoming []cloud.Key) {
	r := v.ByID(offer)
	if pool.Match != nil {
		if selector, _ := pool.Selector(v); r != nil && selector.Matches(r) {
			found = append(found, r)
		}
		return found, nil
	}
	member := v.byKey[cloud.Key(offer)]
	if r != nil && r.Mark != nil {
		member = cmp.Or(v.desiredFor(r, *r.Mark), member)
	}
	if member == nil {
		return nil, nil
	}
	return v.members(&cloud.Pool{Members: []cloud.Key{member.Key}})
}

// members returns a pool's members in the order in which they are lent.
func (v *view) members(pool *cloud.Pool) (found []*cloud.Resource, upcoming []cloud.Key) {
	for _, key := range pool.Members {
		v.needs = append(v.needs, key)
		switch step := v.progress.Step(key); {
		case !step.proceeds():
		case step.resource == nil:
			upcoming = append(upcoming, key)
		default:
			found = append(found, v.resultOf(v.byKey[key], step))
		}
	}
	if pool.Match == nil {
		return found, upcoming
	}
	selector, subnet := pool.Selector(v)
	for _, r := range v.OfType(pool.Type) {
		if selector.Matches(r) && (subnet == "" || r.IsOn(subnet)) && hasOneOf(r, pool.Match.Addresses) {
			found = append(found, r)
		}
	}
	slices.SortStableFunc(found, func(a, b *cloud.Resource) int { return a.FirstAddress().Compare(b.FirstAddress()) })
	return found, nil
}

func hasOneOf(r *cloud.Resource, addresses []string) bool {
	return len(addresses) == 0 || slices.ContainsFunc(addresses, func(text string) bool {
		ip, _ := netip.ParseAddr(text)
		return slices.ContainsFunc(r.Addresses, func(a cloud.Address) bool { return a.IP == ip })
	})
}

// PoolMembers returns a pool's members in the order in which they are lent. It returns no pool for a key that is not desired.
func (p *Plan) PoolMembers(key cloud.Key) (*cloud.Pool, []*cloud.Resource) {
	pool := p.pools[key]
	if pool == nil {
		return nil, nil
	}
	members, _ := p.newView(p, nil).members(pool)
	return pool, members
}

// WhyUnfit names the check that a candidate fails, if any. The stack's own
// resources are lent only when they were made for it or are named by ID.
func (s *Scope) WhyUnfit(r *cloud.Resource, lendOwn bool) string {
	switch {
	case len(r.Claims) > 0:
		return "is claimed by stack " + r.Claims[0].Stack
	case r.Mark != nil && (!s.Marked(r) || !lendOwn):
		return "is owned by stack " + r.Mark.Stack
	case r.Holder != "":
		return "is attached to server " + r.Holder
	case r.Port != "":
		return "is attached to port " + r.Port
	}
	return s.whyUnusable(r, false)
}

func (s *Scope) whyUnusable(r *cloud.Resource, claimed bool) string {
	outsider := func(other *cloud.Resource) bool { return !claimed || !s.Owns(other) }
	switch {
	case r.State == cloud.Failed || r.State == cloud.Deleting:
		return "is in state " + r.Status
	case r.Reserved != "":
		return r.Reserved
	case r.Type.Traits().HeldBy != "" && r.Allocation == cloud.Immediate && len(r.Addresses) == 0:
		return "has no address"
	}
	for _, user := range s.UsersOf(r.ID) {
		// A public address that was prepared along with a port goes with it.
		if !user.Type.Traits().Floats && outsider(user) {
			return "is part of " + user.Ref()
		}
	}
	for _, address := range r.Addresses {
		for _, port := range s.PairedWith(address.IP) {
			if port.ID != r.ID && port.Network == r.Network && outsider(port) {
				return "is a VIP: " + address.IP.String() + " is an address pair of " + port.Ref()
			}
		}
	}
	return ""
}
