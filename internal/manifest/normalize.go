package manifest

import (
	"cmp"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Normalize rewrites an object, before it is added to its stack, in the one
// spelling that Validate accepts: of enums, addresses, CIDRs, MACs, port ranges,
// and protocols, which go by number unless they have ports or message types. It
// leaves what is wrong for Validate to report.
//
// The only default that it writes is a listener's protocol. The others stay
// absent, since a default must not apply to what is borrowed or adopted.
func Normalize(object v1alpha1.Object) {
	object.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(cloud.KindName(object)))
	eachString(object, true, func(l stringField) {
		if format := formatOf(l); format != nil {
			if canonical, fault := format(l.text()); fault == "" {
				l.value.Set(l.valueOf(canonical))
			}
		}
	})
	if balancer, ok := object.(*v1alpha1.LoadBalancer); ok {
		for i, listener := range balancer.Spec.Listeners {
			balancer.Spec.Listeners[i].Protocol = cmp.Or(listener.Protocol, v1alpha1.TCP)
		}
	}
}
