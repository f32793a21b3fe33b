package aws

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const typeListener cloud.Type = "listener"

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: typeListener, ListedWith: cloud.TypeLoadBalancer, Incidental: true},
		keys:     []string{"loadbalancer/*/listener/*"},
		list:     (*Driver).findBalancers,
		uses:     listenerUses,
		create:   (*Driver).createListener,
		update:   (*Driver).setIdleTimeout,
		delete:   (*Driver).deleteListener,
	})
}

const (
	fieldBalancer    = "loadBalancer"
	fieldProtocol    = "protocol"
	fieldListenPort  = "listener port"
	fieldTargetGroup = "target group"
	fieldIdleTimeout = "idleTimeout"

	// defaultIdleSeconds is AWS's own.
	defaultIdleSeconds = "350"
)

func protocolOf(listener v1alpha1.Listener) string {
	return string(cmp.Or(listener.Protocol, v1alpha1.TCP))
}

func listenerIdentity(balancer string, port int32) string {
	return fmt.Sprintf("%s port %d", balancer, port)
}

// seconds refuses a time that AWS would not take.
func (s specPath) seconds(field string, d time.Duration, least, most int32) int32 {
	if d%time.Second != 0 || d < time.Duration(least)*time.Second || d > time.Duration(most)*time.Second {
		s.refuse(field, "AWS takes whole seconds from %d to %d, not %s", least, most, d)
	}
	return int32(d / time.Second)
}

func (s specPath) expandListener(balancer v1alpha1.LoadBalancerSpec, listener v1alpha1.Listener) {
	s.openStackOnly(map[string]bool{"connectTimeout": listener.ConnectTimeout != nil})
	idle := ""
	if listener.IdleTimeout != nil {
		idle = fmt.Sprint(s.seconds(fieldIdleTimeout, listener.IdleTimeout.Duration, 60, 6000))
	}
	if idle != "" && listener.Protocol == v1alpha1.UDP {
		s.refuse(fieldIdleTimeout, "AWS ends a UDP flow after 120s, which cannot be changed; remove it")
	}
	group := s.expandTargetGroup(balancer, listener)
	s.declare(cloud.Desired{Key: s.object.Part("listener", listener.Name), Type: typeListener, Spec: func(v cloud.View) cloud.Spec {
		arn := v.Need(s.object).ID
		spec := specOf(attributeField(v, fieldIdleTimeout, idle),
			replacing(fieldBalancer, arn), replacing(fieldProtocol, protocolOf(listener)),
			replacing(fieldListenPort, fmt.Sprint(listener.Port)), replacing(fieldTargetGroup, v.Need(group).ID))
		spec.Identity, spec.Native = listenerIdentity(arn, listener.Port), listener.Port
		return spec
	}})
}

// forwardsTo returns the ARNs of a listener's target groups.
func forwardsTo(listener elbtypes.Listener) (arns []string) {
	for _, action := range listener.DefaultActions {
		arns = append(arns, cloud.OrZero(action.TargetGroupArn))
		for _, group := range cloud.OrZero(action.ForwardConfig).TargetGroups {
			arns = append(arns, cloud.OrZero(group.TargetGroupArn))
		}
	}
	return cloud.Without(arns, []string{""})
}

func readListener(listener elbtypes.Listener, t tags) *cloud.Resource {
	return resource(cloud.Resource{
		Type: typeListener, ID: cloud.OrZero(listener.ListenerArn), Identity: listenerIdentity(cloud.OrZero(listener.LoadBalancerArn), cloud.OrZero(listener.Port)),
		Fields: map[string]string{
			fieldBalancer: cloud.OrZero(listener.LoadBalancerArn), fieldProtocol: string(listener.Protocol),
			fieldListenPort: fmt.Sprint(cloud.OrZero(listener.Port)), fieldTargetGroup: cloud.Set(forwardsTo(listener)...),
		},
	}, listener, t)
}

func listenerUses(r *cloud.Resource, _ cloud.Index) []cloud.Use {
	return standsOn(append(forwardsTo(rawOf[elbtypes.Listener](r)), r.Fields[fieldBalancer])...)
}

func (d *Driver) listListeners(ctx context.Context, balancers []string) ([]*cloud.Resource, error) {
	var all []elbtypes.Listener
	for _, arn := range balancers {
		listeners, err := everyPage(ctx, elb.NewDescribeListenersPaginator(d.elb, &elb.DescribeListenersInput{LoadBalancerArn: &arn}),
			func(page *elb.DescribeListenersOutput) []elbtypes.Listener { return page.Listeners })
		if unlessMissing(err) != nil {
			return nil, err
		}
		all = append(all, listeners...)
	}
	tagged, err := d.elbTags(ctx, cloud.Each(all, func(l elbtypes.Listener) string { return cloud.OrZero(l.ListenerArn) }))
	all = slices.DeleteFunc(all, func(l elbtypes.Listener) bool { return tagged[cloud.OrZero(l.ListenerArn)] == nil })
	return cloud.Each(all, func(l elbtypes.Listener) *cloud.Resource { return readListener(l, tagged[cloud.OrZero(l.ListenerArn)]) }), err
}

func (d *Driver) createListener(ctx context.Context, c creation) (*cloud.Resource, error) {
	reply, err := d.elb.CreateListener(ctx, &elb.CreateListenerInput{
		LoadBalancerArn: c.value(fieldBalancer), Protocol: elbtypes.ProtocolEnum(*c.value(fieldProtocol)), Port: new(c.Spec.Native.(int32)),
		DefaultActions: []elbtypes.Action{{Type: elbtypes.ActionTypeEnumForward, TargetGroupArn: c.value(fieldTargetGroup)}},
		Tags:           c.tags.forELB(),
	})
	if err != nil {
		return nil, err
	}
	listener := only(reply.Listeners)
	t, err := d.confirm(ctx, c, cloud.OrZero(listener.ListenerArn))
	return readListener(listener, t), err
}

func (d *Driver) setIdleTimeout(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	_, err := d.elb.ModifyListenerAttributes(ctx, &elb.ModifyListenerAttributesInput{
		ListenerArn: &live.ID,
		Attributes:  []elbtypes.ListenerAttribute{{Key: new("tcp.idle_timeout.seconds"), Value: new(cmp.Or(field.Value, defaultIdleSeconds))}},
	})
	return d.recordAfter(ctx, err, live, field)
}

func (d *Driver) deleteListener(ctx context.Context, live *cloud.Resource) error {
	_, err := d.elb.DeleteListener(ctx, &elb.DeleteListenerInput{ListenerArn: &live.ID})
	return err
}
