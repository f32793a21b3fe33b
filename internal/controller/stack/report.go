package stack

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// reportAll gives the Stack and every member the condition that stops them all.
func (p *pass) reportAll(ctx context.Context, condition *metav1.Condition) {
	for _, key := range p.keys() {
		p.report(ctx, p.members[key], nil, condition)
	}
	p.report(ctx, p.stack, nil, condition)
}

// summarize reports the worst of the members on the Stack.
func (p *pass) summarize(ctx context.Context, result *reconciler.Applied, conditions map[cloud.Key]*metav1.Condition) {
	p.stack = reconciler.EndTakeOver(ctx, p.Pass, p.stack, result)
	problems := []*metav1.Condition{result.Overall}
	for _, key := range p.keys() {
		if condition := conditions[key]; condition.Status != metav1.ConditionTrue {
			problems = append(problems, reconciler.NotReady(condition.Reason, "%s is not ready: %s", key, condition.Message))
		}
	}
	overall := *cmp.Or(reconciler.Worst(problems...), result.Overall)
	switch {
	case overall.Status != metav1.ConditionTrue:
	case reconciler.IsDeleted(p.stack):
		overall = *reconciler.NotReady(v1alpha1.ReasonWaiting, "it is deleted once its %d objects are, such as %s", len(p.members), p.keys()[0])
	case len(result.Leftovers) > 0:
		p.Warn(p.stack, &overall, "Leftovers", reconciler.LeftoverAdvice(result.Leftovers))
	}
	p.report(ctx, p.stack, nil, &overall)
}

// report stores an object's Ready condition and, if the engine observed it, the rest of its status.
func (p *pass) report(ctx context.Context, object, observed v1alpha1.Object, ready *metav1.Condition) {
	reconciler.Report(ctx, p.Pass, object, ready, func(o v1alpha1.Object) {
		if observed == nil {
			return
		}
		reflect.ValueOf(o).Elem().FieldByName("Status").Set(reflect.ValueOf(observed).Elem().FieldByName("Status"))
		if set, ok := o.(*v1alpha1.ServerSet); ok {
			keepTransitionTimes(set, object.(*v1alpha1.ServerSet))
		}
	})
}

// keepTransitionTimes copies the stored transition times into the conditions of
// a set's servers, so that a resync changes no status.
func keepTransitionTimes(set, stored *v1alpha1.ServerSet) {
	before := map[string][]metav1.Condition{}
	for _, server := range stored.Status.Servers {
		before[server.Name] = slices.Clone(server.Conditions)
	}
	for i, server := range set.Status.Servers {
		conditions := before[server.Name]
		for _, condition := range server.Conditions {
			reconciler.SetCondition(&conditions, condition, set)
		}
		set.Status.Servers[i].Conditions = conditions
	}
}
