package plan

import (
	"cmp"

	"github.com/berth/berth/internal/cloud"
)

// RollPosition is a server's place in its set's roll.
type RollPosition struct {
	*cloud.Roll
	// After holds the servers that must be back before this one goes.
	After []cloud.Key
	// Steady holds the set's servers that are up and have nothing to change.
	Steady []cloud.Key
}

// RollPosition returns nil unless the server is up, and is to be replaced or restarted as part of a roll.
func (p *Plan) RollPosition(server cloud.Key) *RollPosition { return p.rolls[server] }

// planRolls queues each set's replacements and restarts. Servers that are down already go first, which is all that
// resuming an interrupted roll takes. One that is up may go once all but the last maxUnavailable-1 before it are back.
func (p *Plan) planRolls() {
	untargeted := &Decision{Step: Step{Outcome: Done}}
	for _, roll := range p.DesiredState.rolls {
		var queue, rolling, stayingDown, steady []cloud.Key
		var failed *Step
		for _, server := range roll.Servers {
			if p.byKey[server].Stopped {
				continue
			}
			live, _ := p.Survivor(p.byKey[server])
			d := cmp.Or(p.decisions[server], untargeted)
			up := live != nil && live.State == cloud.Ready && !live.Down && !d.Handover
			switch {
			case up && d.Disturbs():
				rolling = append(rolling, server)
			case up && d.Outcome == Done:
				steady = append(steady, server)
			case up && d.Outcome != Planned:
			case d.Outcome == Done || live != nil && live.Down && live.State == cloud.Ready && !d.Disturbs() && d.Action != Update:
				stayingDown = append(stayingDown, server)
			default:
				queue = append(queue, server)
			}
			if failed == nil && !d.proceeds() && (!up || d.disturbs && d.Outcome == Blocked && d.Rule != RuleConsent) {
				failed = &d.Step
			}
		}
		spare := roll.MaxUnavailable - len(stayingDown)
		for _, server := range rolling {
			if failed != nil {
				p.decisions[server].HoldFor(failed)
			} else if spare <= 0 {
				p.decisions[server].Block(RuleRoll, "%s is down, and the set can spare no other; start it, or raise update.maxUnavailable", stayingDown[0])
			}
			p.rolls[server] = &RollPosition{roll, queue[:max(0, len(queue)+1-max(spare, 1))], steady}
			queue = append(queue, server)
		}
	}
}

// ServedBy returns the desired resources that send traffic to a server.
func (p *Plan) ServedBy(server cloud.Key) []*cloud.Desired { return p.servedBy[server] }
