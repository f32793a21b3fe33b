package manifest

import (
	"math"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// renames refuses a former name that something else has or had, since the two would then share one resource.
func (v *validator) renames() {
	var renamed []cloud.Named
	v.eachNamed(func(n cloud.Named) {
		if n.From != "" {
			renamed = append(renamed, n)
		}
	})
	if len(renamed) == 0 {
		return
	}
	declared, heirs, told := map[cloud.Key]bool{}, map[cloud.Key]cloud.Key{}, map[string]bool{}
	v.eachNamed(func(n cloud.Named) { declared[n.Key] = true })
	for _, n := range renamed {
		at := fieldCheck{validator: v, object: n.Key.Object(), path: n.Field}
		// A mistake in a set or a listener shows in each of its resources, and is told once.
		if server := v.objects.SetMember(at.object); server != nil {
			if at.object = cloud.KeyOf(server.Set); n.Key != server.Key {
				at.path = joinPath("template", at.path)
			}
		}
		former, faults := n.Former(), len(v.errs)
		switch {
		case told[at.String()]:
		case !cloud.IsLabel(n.From, cloud.MaxObjectName):
			at.name(n.From, cloud.MaxObjectName)
		case former == n.Key:
			at.fail("%q is its own name. Write the name that it had, or remove this", n.From)
		case declared[former]:
			at.fail("%s is still declared. Remove it, and its resources pass to %s. If the rename is over, remove renamedFrom instead", former, n.Key)
		case heirs[former] != "" && heirs[former] != n.Key:
			at.fail("%s is renamed from %q already. Only one can be", heirs[former], n.From)
		default:
			heirs[former] = n.Key
		}
		told[at.String()] = told[at.String()] || len(v.errs) > faults
	}
}

// eachNamed also visits the parts that a set's servers would have beyond its replicas, since what is retained there is renamed too.
func (v *validator) eachNamed(visit func(cloud.Named)) {
	v.objects.EachNamed(visit)
	for _, set := range cloud.All[*v1alpha1.ServerSet](v.objects) {
		replicas := max(cloud.Replicas(set), 0)
		for _, index := range append(overriddenIndexes(set, math.MaxInt), replicas) {
			if index >= replicas {
				cloud.SetServer(set, index).EachNamed(visit)
			}
		}
	}
}
