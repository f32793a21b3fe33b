// Package report turns a plan into the statuses of the objects. A kind that reports only its ID and conditions needs nothing here.
package report

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/engine/plan"
)

// reporter fills in statuses from a plan.
type reporter struct {
	*plan.Plan
	stepsOf map[cloud.Key][]*plan.Step
}

// Objects returns the Stack and its objects with their status. Without objects in the
// request, it returns those that the marks tell of, with empty specs.
func Objects(of *engine.Plan) []v1alpha1.Object {
	p := of.Details()
	r := &reporter{Plan: p, stepsOf: map[cloud.Key][]*plan.Step{}}
	for _, step := range p.Steps {
		r.stepsOf[step.Key.Object()] = append(r.stepsOf[step.Key.Object()], step)
	}
	stack := p.Manifest().Stack.DeepCopy()
	stack.Name, stack.Status.Conditions = p.Stack(), r.ready(p.Steps)
	objects := []v1alpha1.Object{stack}
	if p.Objects == nil || p.Destroy {
		objects = append(objects, r.objectsFromMarks()...)
	} else {
		for _, key := range p.Manifest().Keys() {
			objects = append(objects, r.withStatus(key, p.Manifest().Get(key).DeepCopyObject().(v1alpha1.Object)))
		}
	}
	for _, object := range objects {
		object.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(cloud.KindName(object)))
		for i := range object.CommonStatus().Conditions {
			object.CommonStatus().Conditions[i].ObservedGeneration = object.GetGeneration()
		}
	}
	return objects
}

// objectsFromMarks returns an object for each that the stack's marks name. A
// route's mark holds only a digest, which then serves as its name.
func (r *reporter) objectsFromMarks() []v1alpha1.Object {
	routes := map[cloud.Key]*cloud.Resource{}
	var keys []cloud.Key
	for _, resource := range r.Ours() {
		switch {
		case !r.Marked(resource), resource.Type == cloud.TypeVolume && resource.Mark.Key.Kind() == cloud.KindServer:
		case resource.Mark.Key != "":
			keys = append(keys, resource.Mark.Key.Object())
		case resource.Type == cloud.TypeRoute:
			key := cloud.KindRoute.Key(resource.Mark.Digest)
			keys, routes[key] = append(keys, key), resource
		}
	}
	slices.SortFunc(keys, cloud.CompareKeys)
	var objects []v1alpha1.Object
	for _, key := range slices.Compact(keys) {
		object := key.Kind().New()
		if object == nil {
			continue
		}
		object.SetName(key.Name())
		r.withStatus(key, object)
		if route, ok := object.(*v1alpha1.Route); ok && routes[key] != nil {
			route.Status.ID, route.Status.NextHop = routes[key].ID, routes[key].Text(cloud.FieldNextHop)
		}
		objects = append(objects, object)
	}
	return objects
}

// existing returns the resource that a key has now, or nil.
func (r *reporter) existing(key cloud.Key) *cloud.Resource {
	if desired := r.ByKey(key); desired != nil {
		live, _ := r.Survivor(cmp.Or(r.ByKey(desired.Of), desired))
		return cmp.Or(live, r.StandbyOf(desired))
	}
	return cmp.Or(slices.Concat(r.MarkedAs(key.Digest()), r.ClaimedAs(key.Digest()))...)
}

func (r *reporter) status(key cloud.Key) v1alpha1.Status {
	status := v1alpha1.Status{Conditions: r.ready(r.stepsOf[key])}
	if resource := r.existing(key); resource != nil {
		status.ID = resource.ID
		if r.Objects == nil && resource.State != cloud.Ready {
			status.Conditions[0].Status, status.Conditions[0].Reason = metav1.ConditionFalse, v1alpha1.ReasonWaiting
			status.Conditions[0].Message = resource.Ref() + " is in state " + resource.Status
			if resource.State == cloud.Failed {
				status.Conditions[0].Reason = v1alpha1.ReasonBlocked
			}
		}
		if ready := &status.Conditions[0]; resource.Down && !cloud.OrZero(r.ByKey(key)).Stopped && ready.Status == metav1.ConditionTrue {
			ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, v1alpha1.ReasonDown, resource.Ref()+" is down, in state "+resource.Status
		}
	}
	return status
}

// ready reports the worst of the steps.
func (r *reporter) ready(steps []*plan.Step) []metav1.Condition {
	condition := metav1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonConverged, LastTransitionTime: metav1.Now()}
	if r.Objects == nil {
		condition.Reason = v1alpha1.ReasonPresent
	}
	severity := func(s *plan.Step) int {
		return slices.Index([]bool{s.Outcome == plan.Done, s.HeldUp, s.Outcome == plan.Planned, s.Outcome == plan.Waiting, true}, true)
	}
	if len(steps) > 0 {
		if worst := slices.MaxFunc(steps, func(a, b *plan.Step) int { return cmp.Compare(severity(a), severity(b)) }); worst.Outcome != plan.Done {
			reasons := map[plan.Outcome]string{plan.Planned: v1alpha1.ReasonOutOfDate, plan.Waiting: v1alpha1.ReasonWaiting, plan.Blocked: v1alpha1.ReasonBlocked}
			condition.Status, condition.Reason = metav1.ConditionFalse, reasons[worst.Outcome]
			condition.Message = worst.Subject() + ": " + cmp.Or(worst.Message, worst.Why)
		}
	}
	return []metav1.Condition{condition}
}

func (r *reporter) withStatus(key cloud.Key, object v1alpha1.Object) v1alpha1.Object {
	live := r.existing(key)
	switch o := object.(type) {
	case *v1alpha1.Network:
		o.Status = v1alpha1.NetworkStatus{Subnets: r.subnets(key)}
	case *v1alpha1.Router:
		o.Status = v1alpha1.RouterStatus{Addresses: r.addressesOf(key, live)}
	case *v1alpha1.Route:
		if o.Status = (v1alpha1.RouteStatus{}); live != nil {
			o.Status.NextHop = live.Text(cloud.FieldNextHop)
		}
	case *v1alpha1.Port:
		o.Status = v1alpha1.PortStatus{PortDetails: r.portDetails(live, key, "")}
	case *v1alpha1.PublicIP:
		if o.Status = (v1alpha1.PublicIPStatus{}); live != nil && len(live.Addresses) > 0 {
			o.Status.Address, o.Status.Source, o.Status.PortID = live.Addresses[0].IP.String(), live.Addresses[0].Source, live.Port
		}
	case *v1alpha1.Volume:
		if o.Status = (v1alpha1.VolumeStatus{}); live != nil {
			o.Status.State, o.Status.Zone, o.Status.ServerID = live.Status, live.Zone, live.AttachedTo
		}
	case *v1alpha1.PortPool:
		o.Status = r.poolStatus(key)
	case *v1alpha1.PublicIPPool:
		o.Status = r.poolStatus(key)
	case *v1alpha1.Server:
		o.Status = r.serverStatus(key)
	case *v1alpha1.LoadBalancer:
		o.Status = v1alpha1.LoadBalancerStatus{Addresses: r.addressesOf(key, live), Listeners: r.listeners(key)}
	case *v1alpha1.ServerSet:
		o.Status = r.setStatus(o)
		return o
	}
	*object.CommonStatus() = r.status(key)
	return object
}

// parts returns the steps of an object's parts that exist and match.
func (r *reporter) parts(object cloud.Key, matches func(*plan.Step) bool) []*plan.Step {
	return cloud.Where(r.stepsOf[object], func(s *plan.Step) bool { return r.ByID(s.ID) != nil && matches(s) })
}

func (r *reporter) subnets(network cloud.Key) []v1alpha1.SubnetStatus {
	var subnets []v1alpha1.SubnetStatus
	for _, step := range r.parts(network, func(s *plan.Step) bool { return s.Type == cloud.TypeSubnet }) {
		subnets = append(subnets, v1alpha1.SubnetStatus{Name: step.Key.Last(), ID: step.ID, CIDR: r.ByID(step.ID).CIDR.String()})
	}
	return subnets
}

func (r *reporter) listeners(balancer cloud.Key) []v1alpha1.ListenerStatus {
	var listeners []v1alpha1.ListenerStatus
	for _, step := range r.parts(balancer, func(s *plan.Step) bool { return s.Key == balancer.Members(s.Key.Last()) }) {
		listener := v1alpha1.ListenerStatus{Name: step.Key.Last()}
		for _, member := range slices.SortedFunc(slices.Values(r.ByID(step.ID).Members), func(a, b cloud.Member) int { return a.Address.Compare(b.Address) }) {
			listener.Members = append(listener.Members, v1alpha1.MemberStatus{Address: member.Address.Addr().String(), Port: int32(member.Address.Port())})
		}
		listeners = append(listeners, listener)
	}
	return listeners
}

func (r *reporter) poolStatus(key cloud.Key) v1alpha1.PoolStatus {
	pool, members := r.PoolMembers(key)
	if pool == nil {
		for _, step := range r.parts(key, func(*plan.Step) bool { return true }) {
			members = append(members, r.ByID(step.ID))
		}
	}
	var status v1alpha1.PoolStatus
	for _, resource := range members {
		member := v1alpha1.PoolMember{ID: resource.ID, Reason: r.WhyUnfit(resource, pool == nil || pool.Match == nil)}
		if ip := resource.FirstAddress(); ip.IsValid() {
			member.Address = ip.String()
		}
		switch {
		case len(resource.Claims) > 0:
			if desired := r.ByDigest(resource.Claims[0].Digest); desired != nil && resource.Claims[0].Stack == r.Stack() {
				member.Reason = "is claimed by " + string(desired.Key)
			}
			status.Claimed = append(status.Claimed, member)
		case member.Reason != "":
			status.Unfit = append(status.Unfit, member)
		default:
			status.Free = append(status.Free, member)
		}
	}
	return status
}
