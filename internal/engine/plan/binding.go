package plan

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// decideBinding brings a running server's ports into line, unless there is other work first.
func (s *Scope) decideBinding(d *Decision, server *cloud.Resource) {
	var dropped, missing []*cloud.Resource
	var before []string
	for _, port := range s.HeldBy(server.ID) {
		if s.Owns(port) {
			before = append(before, port.ID)
			if !slices.Contains(d.Spec.Holds, port.ID) {
				dropped = append(dropped, port)
			}
		}
	}
	var after []cloud.Value
	for _, id := range d.Spec.Holds {
		port := s.ByID(id)
		after = append(after, cloud.ValueOf(id).UnknownIf(port == nil))
		switch {
		case port == nil:
			missing = append(missing, &cloud.Resource{Type: server.Type.Traits().Holds, ID: id})
		case port.Holder != server.ID:
			missing = append(missing, port)
		}
	}
	if len(dropped)+len(missing) == 0 {
		return
	}
	d.Changes = append(d.Changes, newChange("ports", cloud.Set(before...), cloud.Set(after...), cloud.InPlace))
	switch {
	case d.Op != OpNone:
		d.Why = "it differs from the spec"
	case len(dropped) > 0:
		d.plan(Update, OpDetach, "it has a port that the spec does not list").Other = dropped[0]
	default:
		d.plan(Update, OpAttach, "a port is not attached").Other = missing[0]
		if missing[0].Holder != "" {
			s.decideFreeing(d, missing[0])
		}
	}
}

// decideFreeing deals with a port that a server needs and another has.
func (s *Scope) decideFreeing(d *Decision, port *cloud.Resource) {
	switch holder := s.ByID(port.Holder); {
	case holder == nil:
		d.Op, d.Other = OpUnbind, port
	case holder.State == cloud.Deleting:
		d.await(holder)
	case s.going(holder.ID) != nil || len(s.desiredOf(holder)) > 0:
		d.Stop(Waiting, "waiting for %s to let go of %s", s.Describe(holder), s.Describe(port))
	case len(port.Claims) > 0 && !s.Owns(holder):
		d.Stop(Waiting, "waiting for another port, as %s took %s", s.Describe(holder), port.Ref())
	default:
		d.Block(RuleAttached, "%s is attached to %s; detach it there", s.Describe(port), s.Describe(holder))
	}
}
