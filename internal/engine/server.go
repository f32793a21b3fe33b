package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// whyReplace says why a live resource has to be made anew, if it has to.
func (s *scope) whyReplace(d *decision, want *cloud.Want, live *cloud.Resource, fields []string) string {
	if server := s.objects.Server(want.Key.Name()); want.Type == cloud.TypeServer && server != nil && server.Generation != nil {
		stored, _ := strconv.ParseInt(d.mark.Notes[noteGeneration], 10, 64)
		if *server.Generation > stored {
			fields = append(fields, noteGeneration)
			d.Changes = append(d.Changes, Change{
				Field: noteGeneration, Old: strconv.FormatInt(stored, 10), New: strconv.FormatInt(*server.Generation, 10), Behaviour: cloud.Replace,
			})
		}
	}
	switch {
	case live.State == cloud.Failed && live.NeverServed:
		return "it failed before it ever came up"
	case len(fields) > 0:
		return strings.Join(fields, " and ") + " cannot change in place"
	case want.Type == cloud.TypeServer && s.names(s.Replace, want.Key) && s.memory.predates(live):
		return "it was asked for"
	}
	return ""
}

// decideReplace works out the successor before anything is deleted.
func (s *scope) decideReplace(d *decision, want *cloud.Want, live *cloud.Resource, why string, p progress) {
	d.Action, d.Why = Replace, why
	current := d.mark
	if _, ok := s.evaluate(d, want, nil, p); !ok {
		return
	}
	d.mark.Retain = current.Retain
	stillborn := live.State == cloud.Failed && live.NeverServed
	consented := s.names(s.Replace, want.Key) || s.AllowReplace != nil && s.AllowReplace(want.Key)
	switch loss := s.lossWith(live, current); {
	case stillborn && s.memory.madeFrom(want.Key, d.spec):
		d.block("%s failed to come up: %s. The next apply replaces it", live.Ref(), live.Fault)
	case want.Type == cloud.TypeServer && !stillborn && !consented:
		d.block("%s, so the server has to be replaced; allow that%s", why, withFor(s.advice.AllowReplace, want.Key))
	case len(loss) > 0:
		d.block("%s", lossAdvice(loss))
	case want.Adopt != nil && !s.acceptsLoss(want) && isAdopted(want, live):
		d.block("%s, and its successor cannot be the one that adopt names; remove adopt, or set adopt.acceptLoss", why)
	case live.State == cloud.Pending && want.Type != cloud.TypeServer:
		d.await(live)
	default:
		d.plan(Replace, opReplace, "%s", why)
		d.resource = nil
	}
}

// lossWith names what the cloud may delete along with an adopted server, which Berth did not see being made.
func (s *scope) lossWith(server *cloud.Resource, mark cloud.Mark) []string {
	if mark.Notes[noteAdopted] != adoptedGuarded {
		return nil
	}
	loss := slices.Clone(server.Takes)
	for _, port := range s.HeldBy(server.ID) {
		if l := s.going(port.ID); l == nil || l.claim != nil {
			loss = append(loss, port.Ref())
		}
	}
	return loss
}

func lossAdvice(loss []string) string {
	return "the server was adopted, and the cloud may delete " + summarise(loss, ", ") +
		" with it; apply it with adopt.acceptLoss: true to accept that"
}

// decideBinding brings a running server's ports into line, unless there is other work first.
func (s *scope) decideBinding(d *decision, server *cloud.Resource) {
	var dropped, missing []*cloud.Resource
	var before []string
	for _, port := range s.HeldBy(server.ID) {
		if s.Owns(port) {
			before = append(before, port.ID)
			if !slices.Contains(d.spec.Holds, port.ID) {
				dropped = append(dropped, port)
			}
		}
	}
	for _, id := range d.spec.Holds {
		switch port := s.ByID(id); {
		case port == nil:
			missing = append(missing, &cloud.Resource{Type: cloud.TypePort, ID: id})
		case port.Holder != server.ID:
			missing = append(missing, port)
		}
	}
	if len(dropped)+len(missing) == 0 {
		return
	}
	d.Changes = append(d.Changes, Change{Field: "ports", Old: cloud.Set(before...), New: cloud.Set(d.spec.Holds...), Behaviour: cloud.InPlace})
	switch {
	case d.op != opNone:
		d.Why = "it differs from the spec"
	case len(dropped) > 0:
		d.plan(Update, opDetach, "it has a port that the spec does not list").other = dropped[0]
	default:
		d.plan(Update, opAttach, "a port is not attached").other = missing[0]
		if missing[0].Holder != "" {
			s.decideFreeing(d, missing[0])
		}
	}
}

// decideFreeing deals with a port that a server needs and another has.
func (s *scope) decideFreeing(d *decision, port *cloud.Resource) {
	switch holder := s.ByID(port.Holder); {
	case holder == nil:
		d.op, d.other = opUnbind, port
	case holder.State == cloud.Deleting:
		d.await(holder)
	case s.going(holder.ID) != nil || len(s.wantsOf(holder)) > 0:
		d.stop(Waiting, "waiting for %s to let go of %s", s.describe(holder), s.describe(port))
	case len(port.Claims) > 0 && !s.Owns(holder):
		d.stop(Waiting, "waiting for another port, as %s took %s", s.describe(holder), port.Ref())
	default:
		d.block("%s is attached to %s; detach it there", s.describe(port), s.describe(holder))
	}
}
