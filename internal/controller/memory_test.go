package controller

import (
	"runtime"
	"slices"
	"testing"
	"weak"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/capi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
	"github.com/berth/berth/internal/controller/stack"
	"github.com/berth/berth/test/rig"
)

type trackedDriver struct{ cloud.Driver }

// trackSessions returns a count of the reconciler's drivers that are still in memory. A session and its engine keep theirs alive.
func trackSessions(base *reconciler.Base) func() int {
	var drivers []weak.Pointer[trackedDriver]
	wrap := base.WrapDriver
	base.WrapDriver = func(driver cloud.Driver) cloud.Driver {
		if wrap != nil {
			driver = wrap(driver)
		}
		tracked := &trackedDriver{driver}
		drivers = append(drivers, weak.Make(tracked))
		return tracked
	}
	return func() int {
		runtime.GC()
		drivers = slices.DeleteFunc(drivers, func(d weak.Pointer[trackedDriver]) bool { return d.Value() == nil })
		return len(drivers)
	}
}

// series counts the metrics that have a stack's label.
func (k *testCluster) series(name string) (count int) {
	families, err := metrics.Registry.Gather()
	k.must(err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				if label.GetName() == "stack" && label.GetValue() == name {
					count++
				}
			}
		}
	}
	return count
}

func TestNothingStaysInMemoryOfAStackOrClusterThatIsGone(t *testing.T) {
	for name, stripped := range map[string]bool{"deleted": false, "finalizers stripped": true} {
		t.Run(name, func(t *testing.T) {
			onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
				stacks := trackSessions(k.reconcilers[shopRequest].(*stack.Reconciler).Base)
				clusters := trackSessions(k.clusterAPI.(*capi.Reconciler).Base)
				want := func(when string, sessions, series int) {
					k.Helper()
					k.settle()
					rig.Equal(k.T, "sessions "+when, []int{stacks(), clusters()}, []int{sessions, sessions})
					rig.Equal(k.T, "series "+when, []int{k.series("shop"), k.series("cluster/kube")}, []int{series, series})
				}
				k.apply()
				w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
				want("at first", 1, 5)

				for _, secret := range []string{"shop", "kube"} {
					edit(k, w.secret(secret), func(s *corev1.Secret) { s.Data["rotated"] = []byte("yes") })
				}
				want("after new credentials", 1, 5)

				if stripped {
					edit(k, k.object("stack/shop"), func(o v1alpha1.Object) { o.SetFinalizers(nil) })
					edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Finalizers = nil })
				}
				k.delete(k.object("stack/shop"), w.infra())
				want("at the end", 0, 0)
			})
		})
	}
}

func TestNoLoginStaysInMemoryOnceItsSecretIsGone(t *testing.T) {
	onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
		k.serveOnOpenStack(service.Options{})
		stacks := trackSessions(k.reconcilers[shopRequest].(*stack.Reconciler).Base)
		clusters := trackSessions(k.clusterAPI.(*capi.Reconciler).Base)
		services := trackSessions(k.reconcilers[service.Request].(*service.Reconciler).Base)
		k.apply()
		w := k.newWorkload(namespace, "kube", onNodes, cloudsSecret("", o))
		k.settle()
		rig.Equal(k, "sessions at first", []int{stacks(), clusters(), services()}, []int{1, 1, 1})

		for _, secret := range []string{"shop", "kube"} {
			edit(k, w.secret(secret), func(s *corev1.Secret) { s.Finalizers = nil })
			k.delete(w.secret(secret))
		}
		k.settle()
		rig.Equal(k, "sessions at the end", []int{stacks(), clusters(), services()}, []int{0, 0, 0})
	})
}
