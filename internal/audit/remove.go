package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

// removalOrder lists the types that an audit removes, each before those that it stands on.
var removalOrder = []cloud.Type{
	cloud.TypeRoute, cloud.TypePublicIP, cloud.TypeLoadBalancer, cloud.TypeTrunk, cloud.TypePort, cloud.TypeSecurityGroup,
}

// freshFor is how long one reading of the project vouches for deletions.
const freshFor = 30 * time.Second

// Choose returns the findings with the IDs, or without IDs the leaked ones, in the order of their removal.
func (r *Report) Choose(ids []string) ([]*Finding, error) {
	if err := refuseGaps(r.Gaps); err != nil {
		return nil, err
	}
	var chosen []*Finding
	var refusals []error
	unmatched := map[string]bool{}
	for _, id := range ids {
		unmatched[id] = true
	}
	for _, f := range r.Findings {
		named := unmatched[f.ID]
		delete(unmatched, f.ID)
		switch {
		case !named && (len(ids) > 0 || f.Verdict != Leaked):
		case f.Verdict == Kept:
			refusals = append(refusals, fmt.Errorf("%s %s is kept: %s", f.Kind, f.ID, strings.Join(f.Evidence, "; ")))
		case f.Problem == SecondAddress:
			refusals = append(refusals, fmt.Errorf("%s %s is on an instance, which may depend on it; take it off there", f.Kind, f.ID))
		case !slices.Contains(removalOrder, f.Kind) && f.Problem != SharedMark:
			refusals = append(refusals, fmt.Errorf("audit deletes no %s; remove %s with the tool that made it", f.Kind, f.ID))
		case !slices.Contains(removalOrder, f.Kind):
			refusals = append(refusals, fmt.Errorf("audit deletes no %s; `berth apply` removes the spare %s", f.Kind, f.ID))
		default:
			chosen = append(chosen, f)
		}
	}
	for _, id := range ids {
		if unmatched[id] {
			refusals = append(refusals, fmt.Errorf("%q is not the ID of a finding: it is in use, gone, or younger than --min-age", id))
		}
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}
	slices.SortStableFunc(chosen, func(a, b *Finding) int {
		return cmp.Compare(slices.Index(removalOrder, a.Kind), slices.Index(removalOrder, b.Kind))
	})
	return chosen, nil
}

func refuseGaps(gaps []string) error {
	if len(gaps) == 0 {
		return nil
	}
	return fmt.Errorf("a failed or partial list proves nothing: %s", strings.Join(gaps, "; "))
}

// Remove deletes what Choose returned, each only if a new audit and then a read of it alone find it as it was.
// Of a stale claim it removes the claim. It tells of each with a nil error or why it stays, and stops if it cannot audit.
func Remove(ctx context.Context, d Driver, options Options, chosen []*Finding, tell func(*Finding, error)) error {
	var p *project
	var observed time.Time
	var going map[string]bool
	removed := map[string]bool{}
	for i, f := range chosen {
		// A balancer goes with its members, which only an audit shows.
		if i == 0 || time.Since(observed) > freshFor || f.Kind == cloud.TypeLoadBalancer {
			var err error
			if p, err = observe(ctx, d, options); err != nil {
				return err
			}
			if err := refuseGaps(p.gaps); err != nil {
				return err
			}
			observed = time.Now()
		}
		if i == 0 {
			going = p.untouched(chosen)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		var err error
		if item := p.byID[f.ID]; item != nil {
			if err = p.recheck(item, f, removed, going); err == nil {
				err = p.remove(ctx, d, item, f)
			}
		} else if _, err = d.Get(ctx, f.Kind, f.ID); err == nil {
			err = errors.New("the cloud's list now lacks it, so it cannot be checked")
		}
		if cloud.ClassOf(err) == cloud.NotFound {
			err = nil
		}
		removed[f.ID], going[f.ID] = err == nil, err == nil
		tell(f, err)
	}
	return nil
}

// untouched returns the IDs of the findings that are still what the user agreed to.
// It is asked before the first delete, since deleting one resource changes those that it stood on.
func (p *project) untouched(chosen []*Finding) map[string]bool {
	same := map[string]bool{}
	for _, f := range chosen {
		if item := p.byID[f.ID]; item != nil {
			now := p.judge(item)
			same[f.ID] = now != nil && now.evidence[0] == f.Evidence[0] && item.Changed.Equal(f.Changed)
		}
	}
	return same
}

func (p *project) recheck(item *inventory.Item, was *Finding, removed, going map[string]bool) error {
	switch now := p.judge(item); {
	case now == nil:
		return errors.New("it is now in use")
	case now.verdict == Kept || now.verdict == Suspect && was.Verdict == Leaked || (now.problem == StaleClaim) != (was.Problem == StaleClaim) || now.problem == SecondAddress:
		return fmt.Errorf("it is now %s: %s", now.verdict, strings.Join(now.evidence, "; "))
	case !going[item.ID]:
		return errors.New("it has changed since the audit; run that again")
	case item.Mark != nil && item.Mark.Protect, slices.ContainsFunc(item.Claims, func(claim cloud.Mark) bool { return claim.Protect }):
		return errors.New("its stack has deletionProtection")
	case was.Problem == StaleClaim:
		return nil
	}
	// Neutron would silently take an address off a port, and delete other groups' rules. Groups may refer to each other.
	for _, user := range p.users[item.ID] {
		if !removed[user.ID] && (user.Type != cloud.TypeSecurityGroup || !going[user.ID]) {
			return fmt.Errorf("%s stands on it; name that too, or remove it first", user.Ref())
		}
	}
	return nil
}

func (p *project) remove(ctx context.Context, d Driver, item *inventory.Item, f *Finding) error {
	// A trunk does not show that its parent has got a server, and Neutron may delete it all the same.
	if parent := p.parentOf(item); parent != nil && item.Type == cloud.TypeTrunk {
		if _, err := reread(ctx, d, parent); err != nil {
			return err
		}
	}
	live, err := reread(ctx, d, item)
	if err != nil {
		return err
	}
	if f.Problem != StaleClaim {
		return d.Discard(ctx, live)
	}
	for _, claim := range p.staleClaims(item) {
		if _, err := d.SetClaim(ctx, live, claim, false); err != nil {
			return err
		}
	}
	return nil
}

func reread(ctx context.Context, d Driver, item *inventory.Item) (*cloud.Resource, error) {
	live, err := d.Get(ctx, item.Type, item.ID)
	if err == nil && !unchanged(item.Resource, live) {
		err = fmt.Errorf("%s has just changed; run the audit again", item.Ref())
	}
	return live, err
}

// unchanged allows for a port having been let go, as a subport is when its trunk is deleted.
func unchanged(was, is *cloud.Resource) bool {
	return cmp.Or(is.Holder, was.Holder) == was.Holder && cmp.Or(is.Reserved, was.Reserved) == was.Reserved &&
		is.Port == was.Port && is.State == was.State && slices.Equal(is.Tags, was.Tags) && reflect.DeepEqual(is.Mark, was.Mark) &&
		(is.Type != cloud.TypePort || is.Status == was.Status) &&
		is.Text(cloud.FieldNextHop) == was.Text(cloud.FieldNextHop)
}
