package aws

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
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
		TypeInfo:   cloud.TypeInfo{Type: typeListener, ListedWith: cloud.TypeLoadBalancer, Incidental: true},
		keys:       []string{"loadbalancer/*/listener/*"},
		list:       (*Driver).findBalancers,
		uses:       listenerUses,
		attributes: (*Driver).listenerAttributes,
		create:     (*Driver).createListener,
		update:     (*Driver).updateListener,
		delete:     (*Driver).deleteListener,
	})
}

const (
	fieldBalancer    = "loadBalancer"
	fieldProtocol    = "protocol"
	fieldListenPort  = "listener port"
	fieldTargetGroup = "target group"
	fieldIdleTimeout = "idleTimeout"

	// tcpAndUDP is the one listener that AWS has for a TCP and a UDP listener on one port.
	tcpAndUDP v1alpha1.ListenerProtocol = "TCP_UDP"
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

// checkSharedPort refuses what a UDP listener cannot have of its own, since it is served as part of the TCP one.
func (s specPath) checkSharedPort(udp, tcp v1alpha1.Listener) {
	for _, setting := range []struct {
		field string
		same  bool
	}{
		{fieldMembers, reflect.DeepEqual(udp.Members, tcp.Members)},
		{fieldProxyProtocol, cmp.Or(udp.ProxyProtocol, v1alpha1.ProxyNone) == cmp.Or(tcp.ProxyProtocol, v1alpha1.ProxyNone)},
		{fieldPersistence, cmp.Or(udp.SessionPersistence, v1alpha1.PersistenceNone) == cmp.Or(tcp.SessionPersistence, v1alpha1.PersistenceNone)},
		{fieldHealthCheck, udp.HealthCheck == nil || reflect.DeepEqual(udp.HealthCheck, tcp.HealthCheck)},
		{"algorithm", udp.Algorithm == "" || udp.Algorithm == tcp.Algorithm},
	} {
		if !setting.same {
			s.refuse(setting.field, "AWS serves TCP and UDP on port %d with one listener; make this the same as in listener %s, or use another port", udp.Port, tcp.Name)
		}
	}
	s.checkListener(udp)
}

// checkListener refuses what no listener of that protocol has.
func (s specPath) checkListener(listener v1alpha1.Listener) {
	s.openStackOnly(map[string]bool{"connectTimeout": listener.ConnectTimeout != nil, "connectionLimit": listener.ConnectionLimit != nil})
	if listener.Protocol == v1alpha1.HTTP {
		s.refuse(fieldProtocol, "a Network Load Balancer does not read HTTP; set TCP, which carries it, and can end TLS")
	}
	for i, member := range listener.Members {
		s.at("members[%d]", i).openStackOnly(map[string]bool{"weight": member.Weight != nil && *member.Weight != 1, "backup": cloud.OrZero(member.Backup)})
	}
	if listener.IdleTimeout != nil && listener.Protocol == v1alpha1.UDP {
		s.refuse(fieldIdleTimeout, "AWS ends a UDP flow after 120s, which cannot be changed; remove it")
	}
	s.checkTLS(listener)
}

func (s specPath) expandListener(balancer v1alpha1.LoadBalancerSpec, listener v1alpha1.Listener) {
	s.checkListener(listener)
	idle, tls := "", terminationOf(listener)
	if listener.IdleTimeout != nil {
		idle = fmt.Sprint(s.seconds(fieldIdleTimeout, listener.IdleTimeout.Duration, 60, 6000))
	}
	group := s.expandTargetGroup(balancer, listener)
	s.declare(cloud.Desired{Key: s.object.Part("listener", listener.Name), Type: typeListener, Spec: func(v cloud.View) cloud.Spec {
		owner := v.Need(s.object)
		settings := append(attributeField(v, fieldIdleTimeout, idle), inPlace(fieldCertificate, tls.String(), tls))
		if tls.certificate == "" {
			// The idle timeout can be written only while the listener is not TLS.
			slices.Reverse(settings)
		}
		spec := specOf(settings,
			replacing(fieldBalancer, cloud.IDOf(owner)), replacing(fieldProtocol, protocolOf(listener)),
			replacing(fieldListenPort, listener.Port), replacing(fieldTargetGroup, cloud.IDOf(v.Need(group))))
		spec.Identity, spec.Native = listenerIdentity(owner.ID, listener.Port), listener.Port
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
	// TLS is a setting of a TCP listener, so that it is turned on and off in place.
	protocol := listener.Protocol
	if protocol == elbtypes.ProtocolEnumTls {
		protocol = elbtypes.ProtocolEnumTcp
	}
	return resource(cloud.Resource{
		Type: typeListener, ID: cloud.OrZero(listener.ListenerArn), Identity: listenerIdentity(cloud.OrZero(listener.LoadBalancerArn), cloud.OrZero(listener.Port)),
		Fields: cloud.Fields{
			fieldBalancer: valueAt(listener.LoadBalancerArn), fieldProtocol: cloud.ValueOf(protocol), fieldCertificate: cloud.ValueOf(readTermination(listener).String()),
			fieldListenPort: valueAt(listener.Port), fieldTargetGroup: cloud.Set(forwardsTo(listener)...),
		},
	}, listener, t)
}

func listenerUses(r *cloud.Resource, _ cloud.Index) []cloud.Use {
	return standsOn(append(forwardsTo(rawOf[elbtypes.Listener](r)), r.Text(fieldBalancer))...)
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
	tls := c.Spec.Field(fieldCertificate).Native.(termination)
	reply, err := d.elb.CreateListener(ctx, &elb.CreateListenerInput{
		LoadBalancerArn: c.value(fieldBalancer), Protocol: tls.protocol(*c.value(fieldProtocol)), Port: new(c.Spec.Native.(int32)),
		Certificates: tls.certificates(), SslPolicy: optional(tls.policy),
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

func (d *Driver) updateListener(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	if tls, ok := field.Native.(termination); ok {
		return d.setTermination(ctx, live, tls)
	}
	key, value := attributeOf(field)
	_, err := d.elb.ModifyListenerAttributes(ctx, &elb.ModifyListenerAttributesInput{
		ListenerArn: &live.ID,
		Attributes:  []elbtypes.ListenerAttribute{{Key: key, Value: value}},
	})
	return d.recordAfter(ctx, err, live, field)
}

func (d *Driver) deleteListener(ctx context.Context, live *cloud.Resource) error {
	_, err := d.elb.DeleteListener(ctx, &elb.DeleteListenerInput{ListenerArn: &live.ID})
	return err
}
