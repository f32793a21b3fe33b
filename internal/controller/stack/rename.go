package stack

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// holdRenamed keeps a deleted member until the one that is renamed from it has taken all its resources.
// The engine cannot see to that, as it is not given a member that is invalid.
func (p *pass) holdRenamed(conditions map[cloud.Key]*metav1.Condition) {
	for key, heir := range p.members {
		former, ready := key.Kind().Key(cloud.RenamedFrom(heir)), conditions[key]
		if reconciler.IsDeleted(heir) || ready.Status == metav1.ConditionTrue || ready.Reason == v1alpha1.ReasonDown {
			continue
		}
		set, _, _ := former.SetMember()
		for _, held := range []cloud.Key{former, set} {
			if member := p.members[held]; member != nil && reconciler.IsDeleted(member) {
				conditions[held] = reconciler.NotReady(v1alpha1.ReasonWaiting, "it is deleted once %s, which is renamed from it, is ready", key)
			}
		}
	}
}
