package plan

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// RollPosition is a server's place in its set's roll.
type RollPosition struct {
	*cloud.Roll
	// After holds the servers that must be back before this one goes.
	After []cloud.Key
}

// RollPosition returns nil unless the server is to be replaced as part of a roll.
func (p *Plan) RollPosition(server cloud.Key) *RollPosition { return p.rolls[server] }

// planRolls queues each set's replacements. Servers that are down already go
// first, which is all that resuming an interrupted roll takes. A server may go
// once all but the last maxUnavailable-1 before it are back.
func (p *Plan) planRolls() {
	for _, roll := range p.DesiredState.rolls {
		var queue, rolling []cloud.Key
		var failed *Step
		for _, server := range roll.Servers {
			live, _ := p.Survivor(p.byKey[server])
			switch d := p.decisions[server]; {
			case d == nil:
			case live == nil || live.State != cloud.Ready:
				queue = append(queue, server)
				if failed == nil && !d.proceeds() {
					failed = &d.Step
				}
			case d.Op == OpReplace:
				rolling = append(rolling, server)
			}
		}
		for _, server := range rolling {
			if failed != nil {
				p.decisions[server].HoldFor(failed)
			}
			p.rolls[server] = &RollPosition{roll, queue[:max(0, len(queue)+1-roll.MaxUnavailable)]}
			queue = append(queue, server)
		}
	}
}

// ServedBy returns the desired resources that send traffic to a server.
func (p *Plan) ServedBy(server cloud.Key) []*cloud.Desired {
	return slices.DeleteFunc(slices.Clone(p.order), func(desired *cloud.Desired) bool {
		return !slices.Contains(p.decisions[desired.Key].serves, server)
	})
}
