package plan

import (
	"maps"

	"github.com/berth/berth/internal/cloud"
)

// lending says who gets which member of a pool. A member goes by its ID, or by its key while it is yet to be made.
type lending struct {
	reserved map[string]cloud.Key
	given    map[cloud.Key]string
	// free holds each pool's fit members in order, so that not every borrower has to look at all of them.
	free map[cloud.Key][]string
}

// Reserve implements Progress.
func (p *Plan) Reserve(desired *cloud.Desired, candidate string) bool {
	if p.reserved[candidate] == "" {
		p.reserved[candidate], p.given[desired.Key] = desired.Key, candidate
	}
	return p.reserved[candidate] == desired.Key
}

// Reserved returns who is to get each candidate.
func (p *Plan) Reserved() map[string]cloud.Key { return maps.Clone(p.reserved) }

// Borrowings counts the resources that are to be claimed.
func (p *Plan) Borrowings() int { return len(p.given) }

// Given returns what the plan has reserved for a desired resource, or "".
func (p *Plan) Given(desired *cloud.Desired) string { return p.given[desired.Key] }

// Offer implements Progress.
func (p *Plan) Offer(desired *cloud.Desired) string {
	pool := p.pools[desired.Borrow.Pool]
	free, listed := p.free[pool.Key]
	if !listed {
		v := p.newView(p, nil)
		found, upcoming := v.members(pool)
		for _, r := range found {
			if p.WhyUnfit(r, pool.Match == nil) == "" {
				free = append(free, r.ID)
			}
		}
		if free = append(free, cloud.Each(upcoming, func(key cloud.Key) string { return string(key) })...); v.guessed || v.stops(&Decision{}) {
			free = nil
		}
	}
	for len(free) > 0 && p.reserved[free[0]] != "" {
		free = free[1:]
	}
	if p.free[pool.Key] = free; len(free) == 0 {
		return ""
	}
	return free[0]
}
