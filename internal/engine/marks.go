package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// The notes on a server's mark. They are part of the stored format.
const (
	noteGeneration    = "generation"
	noteAdopted       = "adopted"
	noteSelector      = "selector."
	notePorts         = "ports"
	notePrimaryPort   = "primary-port"
	notePrimarySubnet = "primary-subnet"

	adoptedGuarded    = "guarded"
	adoptedAcceptLoss = "accept-loss"
)

// markFor returns the mark that a want's resource must carry, given the one that it has, if any.
func (s *scope) markFor(want *cloud.Want, stored *cloud.Mark) cloud.Mark {
	mark := cloud.NewMark(s.stack, s.manager, want.Key)
	mark.Protect = s.objects.Stack.Spec.DeletionProtection
	if retain := s.retain(want); retain != nil {
		mark.Retain = *retain
	} else if stored != nil {
		mark.Retain = stored.Retain
	}
	return mark
}

// serverNotes returns what must be known of a server without its spec, or of the spec that it was made from.
func (v *view) serverNotes(want *cloud.Want) map[string]string {
	server := v.objects.Server(want.Key.Name())
	if want.Type != cloud.TypeServer || server == nil {
		return nil
	}
	notes := map[string]string{}
	if server.Generation != nil {
		notes[noteGeneration] = strconv.FormatInt(*server.Generation, 10)
	}
	if v.live != nil && v.marked(v.live) && v.live.Mark.Key != "" {
		notes[noteGeneration], notes[noteAdopted] = v.live.Mark.Notes[noteGeneration], v.live.Mark.Notes[noteAdopted]
	}
	if notes[noteAdopted] != "" && want.Adopt != nil || isAdopted(want, v.live) {
		notes[noteAdopted] = adoptedGuarded
		if want.Adopt.AcceptLoss {
			notes[noteAdopted] = adoptedAcceptLoss
		}
	}
	for field, hash := range v.selectors {
		notes[noteSelector+field] = hash
	}
	var digests []string
	for _, port := range server.Ports {
		digests = append(digests, server.PortKey(port).Digest())
		if cloud.OrZero(port.Primary) {
			notes[notePrimaryPort] = server.PortKey(port).Digest()
		}
	}
	notes[notePorts] = strings.Join(digests[:min(len(digests), cloud.MaxNote/(cloud.DigestLength+1))], " ")
	if server.PrimarySubnet != nil {
		notes[notePrimarySubnet] = v.Resolve(cloud.TypeSubnet, *server.PrimarySubnet).ID
		v.warnOfIdlePrimarySubnet(server, notes[notePrimarySubnet])
	}
	maps.DeleteFunc(notes, func(_, value string) bool { return value == "" })
	return notes
}

func (v *view) warnOfIdlePrimarySubnet(server *cloud.Server, subnet string) {
	for _, spec := range server.Ports {
		port := v.Need(server.PortKey(spec))
		if cloud.IsPlaceholder(subnet) || len(port.Addresses) == 0 && port.Allocation != cloud.NoAllocation || onSubnet(port, subnet) {
			return
		}
	}
	v.Warn("no port is on the primarySubnet, so the first port gives the primary address")
}

func isAdopted(want *cloud.Want, live *cloud.Resource) bool {
	return want.Adopt != nil && live != nil && want.Adopt.ID == live.ID
}

// markChanges lists the differences that a user would care to see.
func markChanges(stored, wanted cloud.Mark) []Change {
	var changes []Change
	for _, change := range []Change{
		{Field: "retain", Old: strconv.FormatBool(stored.Retain), New: strconv.FormatBool(wanted.Retain)},
		{Field: "deletionProtection", Old: strconv.FormatBool(stored.Protect), New: strconv.FormatBool(wanted.Protect)},
		{Field: "manager", Old: cmp.Or(stored.Manager, wanted.Manager), New: wanted.Manager},
	} {
		if change.Behaviour = cloud.InPlace; change.Old != change.New {
			changes = append(changes, change)
		}
	}
	return changes
}

// checkStack refuses a stack that this build, or this manager, must not write to.
func (s *scope) checkStack() error {
	protected := s.Destroy && s.objects.Stack.Spec.DeletionProtection
	for _, r := range s.ours() {
		for _, mark := range s.marks(r) {
			switch {
			case mark.Version != cloud.MarkVersion:
				return fmt.Errorf("stack %s: %s has a mark of version %d, and this build knows only version %d; use a newer Berth",
					s.stack, r.Ref(), mark.Version, cloud.MarkVersion)
			case mark.Manager != "" && mark.Manager != s.manager && !s.TakeOver:
				return &ManagerError{Stack: s.stack, Manager: mark.Manager, advice: s.advice.TakeOver}
			}
			protected = protected || s.Destroy && mark.Protect
		}
	}
	if protected {
		return fmt.Errorf("stack %s has deletionProtection; apply it with deletionProtection: false first", s.stack)
	}
	return nil
}

// ManagerError says that a stack belongs to another manager.
type ManagerError struct {
	Stack, Manager string
	advice         string
}

func (e *ManagerError) Error() string {
	return fmt.Sprintf("stack %s is managed by %s; stop that manager and take the stack over%s, or use another stack name", e.Stack, e.Manager, with(e.advice))
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
