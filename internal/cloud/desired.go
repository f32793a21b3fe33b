package cloud

import (
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api/v1alpha1"
)

// Expansion is all that a stack's objects come to on one cloud.
type Expansion struct {
	Resources []*Desired
	Pools     []*Pool
	Rolls     []*Roll
	// Native is whatever the driver's Check needs.
	Native any
}

// Roll says how the servers of one set are replaced in turn.
type Roll struct {
	Servers        []Key
	MaxUnavailable int
	MinReady       time.Duration
	WaitForHealthy bool
}

// Desired is one resource that must exist.
type Desired struct {
	Key  Key
	Type Type
	// Ownership is what the manifest says of this very part. The engine extends an object's to its parts.
	v1alpha1.Ownership
	// Of makes the desired resource a patch: more fields of the resource with that key, which
	// are only ever updated. A patch breaks a cycle, as between two groups' rules,
	// or puts off a step, as with an association that needs a running instance.
	Of Key
	// Borrow has the resource claimed instead of made.
	Borrow *Borrow
	// Spec says what the resource must be. It is pure, it may run many times, and
	// whatever it asks the view for is what the desired resource depends on.
	Spec func(View) Spec

	// Preview, if set, fills in a placeholder with what is known before the resource exists.
	Preview func(v View, placeholder *Resource)
	// Notes, if set, gives what the mark must keep for runs that have no spec.
	Notes func(View) map[string]string
	// Generation, if set, has the resource replaced whenever it rises. It needs Notes.
	Generation *int64
	// NeverReplace is set when the manifest forbids replacing or restarting it, whatever the request allows.
	NeverReplace bool
	// KeepsDisk is set when the manifest says that its root volume outlives it.
	KeepsDisk bool
	// Stopped is set on a server that the manifest says must not run.
	Stopped bool
	// Behind holds the balancers that send it traffic.
	Behind []Key
}

// Borrow sets one of its fields.
type Borrow struct {
	Pool     Key
	Selector Selector
}

// Spec is a desired resource with its references filled in.
type Spec struct {
	Fields []Field
	// Identity, when set, is refused if a resource that is not ours has it.
	Identity string
	// Queue is what Resource.Queue will be, so that the creation waits its turn too.
	Queue string
	// Bulk, if set, is alike for the new resources that Batcher.CreateBulk can make together.
	Bulk string
	// Holds lists the IDs of the ports that a server must have, in order.
	Holds []string
	// Records is what the driver must store on a resource that is adopted, to take back later what the manifest drops.
	Records map[string]string

	// These are for the spec of a successor, whose View is Replacing.
	// Room is how many servers may stand by at once, and DeletesFirst says why this one may not, quota apart.
	Room         int
	DeletesFirst string
	// Moves names what was attached by hand, as in "volume ID". Ports apart, the driver fills it in.
	Moves []string

	// These are for the members of a pool whose balancer sends traffic to a new one before it has checked it.
	// Delay puts off an update, and ProofTime is how long a member must be called healthy before that counts.
	Delay, ProofTime time.Duration

	// Native is whatever else the driver's Create needs.
	Native any
}

// Behaviour is what a difference in a field leads to.
type Behaviour string

// The behaviours.
const (
	InPlace      Behaviour = "in place"
	Restart      Behaviour = "in place, with a restart"
	Replace      Behaviour = "replace"
	NextCreation Behaviour = "at next creation"
	Refused      Behaviour = "refused"
)

// Field is one setting that Berth manages. One that a Spec leaves out is left alone.
type Field struct {
	// Name is the manifest's word for it.
	Name string
	// Value is compared with Resource.Fields[Name], and shown in plans.
	Value  Value
	Change Behaviour
	// Default is set when the manifest does not write the value, so that it
	// applies to no borrowed or adopted resource.
	Default bool
	// HasDefault is set when it would be a Default if the manifest dropped it. An adopted resource keeps a record of those, to be reset then.
	HasDefault bool
	// Preset is set when a new resource has another value until it is finished, as a group has the cloud's egress rules.
	Preset bool
	// Impossible says why the cloud cannot make this very change, so that only a replacement that is asked for can.
	Impossible string
	// OrReplace is set when a replacement is the way out if the cloud refuses the change.
	OrReplace bool
	// First is set when the change comes before the mark, and before a replacement.
	First bool
	// Stops is set when the change takes a server out of service for good.
	Stops bool
	// Quiet is set on Berth's own bookkeeping, which plans do not show.
	Quiet bool
	// On is set when the change is to another resource, which is then read again.
	On *Resource
	// Sensitive is set when Value is the hash of a secret. Plans do not show it.
	Sensitive bool
	// Native is the value as the driver sends it.
	Native any
}

// Field returns the field with that name, or a zero one.
func (s Spec) Field(name string) Field {
	if i := slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i]
	}
	return Field{}
}

// Text returns the text of the field with that name.
func (s Spec) Text(field string) string { return s.Field(field).Value.String() }

// Pool is a set of resources that are claimed one at a time.
type Pool struct {
	Key  Key
	Type Type
	// Members are the keys of the members that the stack keeps. Without them, Match selects.
	Members []Key
	Match   *v1alpha1.PoolMatch
	// Network and Subnet, when set, limit what Match selects.
	Network *v1alpha1.Reference
	Subnet  *v1alpha1.Reference
}

// Selector returns what a pool with a Match selects, and the ID of the subnet that its members must be on, if any.
func (p *Pool) Selector(v View) (selector Selector, subnet string) {
	selector = Selector{Type: p.Type, Name: p.Match.Name, Tags: p.Match.Tags}
	if p.Network != nil {
		selector.Network = v.Resolve(TypeNetwork, *p.Network).ID
	}
	if p.Subnet != nil {
		subnet = v.Resolve(TypeSubnet, *p.Subnet).ID
	}
	return selector, subnet
}

// Selector finds resources that exist, by all that it sets.
type Selector struct {
	Type Type
	ID   string
	Name string
	Tags []string
	// Network is the ID of the network that they are on.
	Network string
	// External limits networks to external ones.
	External bool
}

// Select returns the selector of a reference that is not a ref.
func Select(t Type, ref v1alpha1.Reference) Selector {
	return Selector{Type: t, ID: ref.ID, Name: ref.Name, Tags: ref.Tags}
}

// Matches checks the ID, name, tags and network exactly, as no cloud's filter can be trusted to.
func (s Selector) Matches(r *Resource) bool {
	return r.Type == s.Type && (s.ID == "" || r.ID == s.ID) && (s.Name == "" || r.Name == s.Name) &&
		(s.Network == "" || r.Network == s.Network) && r.HasTags(s.Tags)
}

func (s Selector) String() string {
	var terms []string
	for _, term := range [][2]string{{"id", s.ID}, {"name", s.Name}, {"tags", Set(s.Tags...).String()}, {"network", s.Network}} {
		if term[1] != "" {
			terms = append(terms, term[0]+": "+term[1])
		}
	}
	if s.External {
		terms = append(terms, "external")
	}
	return string(s.Type) + " {" + strings.Join(terms, "; ") + "}"
}

// AdoptAsFound keeps an adoption from recording the settings that it describes. It is for a caller that did not choose them, and so may not drop them.
func AdoptAsFound(expansion *Expansion) error {
	for _, desired := range expansion.Resources {
		of := desired.Spec
		desired.Spec = func(v View) Spec {
			spec := of(v)
			spec.Records = nil
			return spec
		}
	}
	return nil
}
