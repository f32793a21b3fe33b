package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// desired is a request with its objects expanded.
type desired struct {
	*Request
	objects  *cloud.Objects
	wants    []*cloud.Want
	byKey    map[cloud.Key]*cloud.Want
	byDigest map[string]*cloud.Want
	byObject map[cloud.Key][]*cloud.Want
	facets   map[cloud.Key][]*cloud.Want
	pools    map[cloud.Key]*cloud.Pool
	// retained holds the digests that the manifest of a destroy says to retain.
	retained map[string]bool
}

func (e *Engine) expand(request Request) (*desired, error) {
	d := &desired{
		Request: &request, objects: request.Objects,
		byKey: map[cloud.Key]*cloud.Want{}, byDigest: map[string]*cloud.Want{}, byObject: map[cloud.Key][]*cloud.Want{},
		facets: map[cloud.Key][]*cloud.Want{}, pools: map[cloud.Key]*cloud.Pool{}, retained: map[string]bool{},
	}
	if d.objects == nil {
		d.objects = cloud.NewObjects(&v1alpha1.Stack{})
	}
	if request.Prune && d.objects.Len() == 0 {
		return nil, fmt.Errorf("stack %s: refusing to prune with no objects, which would remove everything; use destroy for that", e.Stack)
	}
	expansion, err := e.driver.Expand(d.objects)
	if err != nil {
		return nil, err
	}
	if err := d.add(expansion); err != nil {
		return nil, err
	}
	if request.Destroy {
		for _, want := range d.wants {
			d.retained[want.Key.Digest()] = cloud.OrZero(d.retain(want))
		}
		d.wants, d.byKey, d.byDigest, d.byObject, d.facets, d.pools = nil, nil, nil, nil, nil, nil
	}
	return d, d.checkNames()
}

func (d *desired) add(expansion *cloud.Expansion) error {
	d.wants = slices.SortedFunc(slices.Values(expansion.Wants), func(a, b *cloud.Want) int { return cloud.CompareKeys(a.Key, b.Key) })
	for _, want := range d.wants {
		digest := want.Key.Digest()
		if other := d.byDigest[digest]; other != nil {
			return fmt.Errorf("%s and %s would carry the same mark; rename one", other.Key, want.Key)
		}
		d.byKey[want.Key], d.byDigest[digest] = want, want
		d.byObject[want.Key.Object()] = append(d.byObject[want.Key.Object()], want)
		if want.Of != "" {
			d.facets[want.Of] = append(d.facets[want.Of], want)
		}
	}
	for _, pool := range expansion.Pools {
		d.pools[pool.Key] = pool
	}
	return nil
}

// checkNames refuses a mistyped key, which would otherwise succeed by doing nothing.
func (d *desired) checkNames() error {
	for _, key := range d.Replace {
		if kind := key.Kind(); !d.objects.Has(key) || kind != cloud.KindServer && kind != cloud.KindServerSet {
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

// wanted reports whether the object with that key must exist.
func (d *desired) wanted(object cloud.Key) bool { return !d.Destroy && d.objects.Has(object) }

// retain returns what the manifest says, of the want or else of its object.
func (d *desired) retain(want *cloud.Want) *bool {
	if object := d.byKey[want.Key.Object()]; object != nil {
		return cmp.Or(want.Retain, object.Retain)
	}
	return want.Retain
}

func (d *desired) acceptsLoss(want *cloud.Want) bool {
	accepts := func(w *cloud.Want) bool { return w != nil && w.Adopt != nil && w.Adopt.AcceptLoss }
	return accepts(want) || accepts(d.byKey[want.Key.Object()])
}

// names reports whether the keys hold the object, or the set that it is or was a server of.
func (d *desired) names(keys []cloud.Key, object cloud.Key) bool {
	if slices.Contains(keys, object) {
		return true
	}
	set, _, ok := object.SetMember()
	return ok && slices.Contains(keys, set) && d.objects.Get(object) == nil
}

func (d *desired) targeted(object cloud.Key) bool {
	return len(d.Targets) == 0 || d.names(d.Targets, object)
}
