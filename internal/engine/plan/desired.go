package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Request says what the stack must come to. Its fields are those of engine.Request.
type Request struct {
	Objects                  *cloud.Objects
	Absent, Targets, Replace []cloud.Key
	Prune, Destroy, Disown   bool
	IncludeRetained          bool
	TakeOver, AllowRestart   bool
	DetachFrom               cloud.Kind
	AllowReplace             func(server cloud.Key) bool
	Review                   *Review
}

// DesiredState is a request with its objects expanded.
type DesiredState struct {
	Request
	objects   *cloud.Objects
	resources []*cloud.Desired
	byKey     map[cloud.Key]*cloud.Desired
	byDigest  map[string]*cloud.Desired
	byObject  map[cloud.Key][]*cloud.Desired
	patches   map[cloud.Key][]*cloud.Desired
	pools     map[cloud.Key]*cloud.Pool
	rolls     []*cloud.Roll
	review    *reviewIndex
	// formerKeys holds the key of each former digest, which byDigest answers to as well, and formerDigests those of each key.
	formerKeys    map[string]cloud.Key
	formerDigests map[cloud.Key][]string
	// heirs holds the object that each former one has become.
	heirs map[cloud.Key]cloud.Key
	// retained holds the digests that the manifest of a destroy says to retain, and keepsDisk those whose disk it does.
	retained, keepsDisk map[string]bool
}

// NewDesiredState checks a request against its objects. Expand turns those into desired resources.
func NewDesiredState(request Request, expand func(*cloud.Objects) (*cloud.Expansion, error)) (*DesiredState, error) {
	d := &DesiredState{
		Request: request, objects: request.Objects, review: request.Review.index(),
		byObject: map[cloud.Key][]*cloud.Desired{},
		patches:  map[cloud.Key][]*cloud.Desired{}, pools: map[cloud.Key]*cloud.Pool{}, retained: map[string]bool{}, keepsDisk: map[string]bool{},
	}
	if d.objects == nil {
		d.objects = cloud.NewObjects(&v1alpha1.Stack{})
	}
	if request.Prune && d.objects.Len() == 0 {
		return nil, fmt.Errorf("stack %s: refusing to prune with no objects, which would remove everything; use destroy for that", d.objects.Stack.Name)
	}
	expansion, err := expand(d.objects)
	if err != nil {
		return nil, err
	}
	if err := d.add(expansion); err != nil {
		return nil, err
	}
	if err := d.addFormerKeys(); err != nil {
		return nil, err
	}
	if request.Destroy {
		for digest, desired := range d.byDigest {
			d.retained[digest], d.keepsDisk[digest] = cloud.OrZero(d.retain(desired)), desired.KeepsDisk
		}
		d.resources, d.byKey, d.byDigest, d.byObject, d.patches, d.pools, d.rolls = nil, nil, nil, nil, nil, nil, nil
	}
	return d, d.checkNames()
}

func (d *DesiredState) add(expansion *cloud.Expansion) error {
	d.resources = slices.Clone(expansion.Resources)
	slices.SortFunc(d.resources, func(a, b *cloud.Desired) int { return cloud.CompareKeys(a.Key, b.Key) })
	d.byKey, d.byDigest = make(map[cloud.Key]*cloud.Desired, len(d.resources)), make(map[string]*cloud.Desired, len(d.resources))
	for _, desired := range d.resources {
		digest := desired.Key.Digest()
		if other := d.byDigest[digest]; other != nil {
			return fmt.Errorf("%s and %s would carry the same mark; rename one", other.Key, desired.Key)
		}
		d.byKey[desired.Key], d.byDigest[digest] = desired, desired
		d.byObject[desired.Key.Object()] = append(d.byObject[desired.Key.Object()], desired)
		if desired.Of != "" {
			d.patches[desired.Of] = append(d.patches[desired.Of], desired)
		}
	}
	d.rolls = expansion.Rolls
	for _, pool := range expansion.Pools {
		d.pools[pool.Key] = pool
	}
	return nil
}

// checkNames refuses a mistyped key, which would otherwise succeed by doing nothing.
func (d *DesiredState) checkNames() error {
	for _, key := range d.Replace {
		if !d.objects.HasServers(key) {
			return fmt.Errorf("cannot replace %s: the objects have no such server or server set; name one of theirs, as server/NAME or serverset/NAME", key)
		}
	}
	for _, key := range d.Targets {
		if !d.Destroy && !d.Disown && !d.Prune && !d.objects.Has(key) {
			return fmt.Errorf("cannot target %s: it is not among the objects; check its kind and name, or prune to remove it", key)
		}
	}
	return nil
}

// Manifest returns the objects, which are empty if the request has none.
func (d *DesiredState) Manifest() *cloud.Objects { return d.objects }

// ByKey returns the desired resource with that key, or nil.
func (d *DesiredState) ByKey(key cloud.Key) *cloud.Desired { return d.byKey[key] }

// ByDigest returns the desired resource whose key has that digest, or nil.
func (d *DesiredState) ByDigest(digest string) *cloud.Desired { return d.byDigest[digest] }

// wanted reports whether the object with that key must exist.
func (d *DesiredState) wanted(object cloud.Key) bool { return !d.Destroy && d.objects.Has(object) }

// retain returns what the manifest says, of the desired resource or else of its object.
func (d *DesiredState) retain(desired *cloud.Desired) *bool {
	if object := d.byKey[desired.Key.Object()]; object != nil {
		return cmp.Or(desired.Retain, object.Retain)
	}
	return desired.Retain
}

func (d *DesiredState) acceptsLoss(desired *cloud.Desired) bool {
	accepts := func(w *cloud.Desired) bool { return w != nil && w.Adopt != nil && w.Adopt.AcceptLoss }
	return accepts(desired) || accepts(d.byKey[desired.Key.Object()])
}

// names reports whether the keys hold the object, or the set that it is or was a server of.
func (d *DesiredState) names(keys []cloud.Key, object cloud.Key) bool {
	if slices.Contains(keys, object) {
		return true
	}
	set, _, ok := object.SetMember()
	return ok && slices.Contains(keys, set) && d.objects.Get(object) == nil
}

func (d *DesiredState) targeted(object cloud.Key) bool {
	return len(d.Targets) == 0 || d.names(d.Targets, object)
}
