package aws

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const typeTargetGroup cloud.Type = "target group"

func init() {
	register(kind{
		TypeInfo:   cloud.TypeInfo{Type: typeTargetGroup, ListedWith: cloud.TypeLoadBalancer, Incidental: true},
		keys:       []string{"loadbalancer/*/pool/*"},
		list:       (*Driver).findBalancers,
		uses:       targetGroupUses,
		attributes: (*Driver).targetGroupAttributes,
		create:     (*Driver).createTargetGroup,
		update:     (*Driver).updateTargetGroup,
		detach:     (*Driver).deregisterServer,
		delete:     (*Driver).deleteTargetGroup,
	})
}

const (
	fieldMembers       = "members"
	fieldPersistence   = "sessionPersistence"
	fieldProxyProtocol = "proxyProtocol"
	fieldDrainDelay    = "aws.deregistrationDelay"
	fieldClientIP      = "aws.preserveClientIP"
)

type targetGroup struct {
	elbtypes.TargetGroup
	// listener is the Identity of the one that forwards to it, if that was read.
	listener          string
	targets, draining []target
}

// targetGroupPlan is what CreateTargetGroup needs beside the fields.
type targetGroupPlan struct {
	name string
	port int32
}

// expandTargetGroup asks for members by address, since an instance's ID would stand for its first interface only.
func (s specPath) expandTargetGroup(balancer v1alpha1.LoadBalancerSpec, listener v1alpha1.Listener) cloud.Key {
	if listener.Algorithm != "" && listener.Algorithm != v1alpha1.SourceIPPort {
		s.refuse("algorithm", "a Network Load Balancer hashes each flow; set SourceIPPort, or leave it out")
	}
	if listener.ProxyProtocol == v1alpha1.ProxyV1 {
		s.refuse(fieldProxyProtocol, "a Network Load Balancer sends only version 2; set V2")
	}
	for i, member := range listener.Members {
		if ip, _ := netip.ParseAddr(member.Address); ip.Is6() {
			s.refuse(fmt.Sprintf("members[%d].address", i), onlyIPv4)
		}
	}
	delay := ""
	if set := cloud.OrZero(balancer.AWS).DeregistrationDelay; set != nil {
		delay = fmt.Sprint(s.in(s.object).seconds(fieldDrainDelay, set.Duration, 0, 3600))
	}
	// A group that carries UDP always has it.
	preserve := ""
	if cloud.OrZero(listener.AWS).PreserveClientIP && protocolOf(listener) == string(v1alpha1.TCP) {
		preserve = "true"
	}
	key, check, where := s.object.Members(listener.Name), s.at(fieldHealthCheck).healthCheckField(listener), vpcRef{subnet: &balancer.Subnets[0]}
	s.declare(cloud.Desired{Key: key, Type: typeTargetGroup, Spec: func(v cloud.View) cloud.Spec {
		spec := specOf(slices.Concat(
			attributeField(v, fieldPersistence, string(listener.SessionPersistence)),
			attributeField(v, fieldProxyProtocol, string(listener.ProxyProtocol)),
			attributeField(v, fieldDrainDelay, delay),
			attributeField(v, fieldClientIP, preserve),
		), replacing(fieldNetwork, where.id(v)), replacing(fieldProtocol, protocolOf(listener)), replacing(fieldType, elbtypes.TargetTypeEnumIp), check)
		spec.Native = targetGroupPlan{s.elbName(key), listener.Port}
		if balancer.Adopt != nil {
			spec.Identity = "members of " + listenerIdentity(balancer.Adopt.ID, listener.Port)
		}
		return spec
	}})
	s.declare(cloud.Desired{Key: key.Part(fieldMembers), Type: typeTargetGroup, Of: key, Spec: func(v cloud.View) cloud.Spec {
		return specOf(nil, membersField(v, listener, v.ByID(where.id(v).String())))
	}})
	return key
}

func readTargetGroup(group targetGroup, t tags) *cloud.Resource {
	r := cloud.Resource{
		Type: typeTargetGroup, ID: cloud.OrZero(group.TargetGroupArn), Name: cloud.OrZero(group.TargetGroupName), Network: cloud.OrZero(group.VpcId),
		Members: cloud.Each(group.targets, func(t target) cloud.Member { return t.Member }),
		Fields: cloud.Fields{
			fieldNetwork: valueAt(group.VpcId), fieldProtocol: cloud.ValueOf(group.Protocol), fieldType: cloud.ValueOf(group.TargetType),
			fieldHealthCheck: cloud.ValueOf(healthCheckOf(group.TargetGroup).String()), fieldMembers: cloud.Set(cloud.Each(group.targets, target.String)...),
		},
	}
	if group.listener != "" {
		r.Identity = "members of " + group.listener
	}
	return resource(r, group, t)
}

func targetGroupUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	uses := standsOn(r.Network)
	add := func(targets []target, draining bool) {
		for _, t := range targets {
			for _, port := range index.AtAddress(t.Address.Addr()) {
				if port.Network == r.Network {
					uses = append(uses, cloud.Use{ID: port.Holder, Loose: true, Optional: true, Draining: draining})
				}
			}
		}
	}
	// A server that is both counts by its first use, as registered.
	add(rawOf[targetGroup](r).targets, false)
	add(rawOf[targetGroup](r).draining, true)
	return uses
}

func (d *Driver) createTargetGroup(ctx context.Context, c creation) (*cloud.Resource, error) {
	plan, check := c.Spec.Native.(targetGroupPlan), c.Spec.Field(fieldHealthCheck).Native.(healthCheck)
	reply, err := d.elb.CreateTargetGroup(ctx, &elb.CreateTargetGroupInput{
		Name: &plan.name, VpcId: c.value(fieldNetwork), TargetType: elbtypes.TargetTypeEnumIp,
		Protocol: elbtypes.ProtocolEnum(*c.value(fieldProtocol)), Port: &plan.port, Tags: c.tags.forELB(),
		HealthCheckProtocol: check.protocol, HealthCheckPort: &check.port, HealthCheckPath: optional(check.path),
		HealthCheckIntervalSeconds: &check.interval, HealthCheckTimeoutSeconds: &check.timeout,
		HealthyThresholdCount: &check.healthy, UnhealthyThresholdCount: &check.unhealthy,
	})
	if err != nil {
		return nil, err
	}
	group := only(reply.TargetGroups)
	t, err := d.confirm(ctx, c, cloud.OrZero(group.TargetGroupArn))
	return readTargetGroup(targetGroup{TargetGroup: group}, t), err
}

func (d *Driver) updateTargetGroup(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	switch wanted := field.Native.(type) {
	case map[netip.AddrPort]target:
		return d.setTargets(ctx, live, wanted)
	case healthCheck:
		reply, err := d.elb.ModifyTargetGroup(ctx, &elb.ModifyTargetGroupInput{
			TargetGroupArn: &live.ID, HealthCheckProtocol: wanted.protocol, HealthCheckPort: &wanted.port, HealthCheckPath: optional(wanted.path),
			HealthCheckIntervalSeconds: &wanted.interval, HealthCheckTimeoutSeconds: &wanted.timeout,
			HealthyThresholdCount: &wanted.healthy, UnhealthyThresholdCount: &wanted.unhealthy,
		})
		group := rawOf[targetGroup](live)
		group.TargetGroup = only(cloud.OrZero(reply).TargetGroups)
		return readTargetGroup(group, tagsOf(live)), err
	}
	key, value := attributeOf(field)
	_, err := d.elb.ModifyTargetGroupAttributes(ctx, &elb.ModifyTargetGroupAttributesInput{
		TargetGroupArn: &live.ID,
		Attributes:     []elbtypes.TargetGroupAttribute{{Key: key, Value: value}},
	})
	return d.recordAfter(ctx, err, live, field)
}

func (d *Driver) deleteTargetGroup(ctx context.Context, live *cloud.Resource) error {
	_, err := d.elb.DeleteTargetGroup(ctx, &elb.DeleteTargetGroupInput{TargetGroupArn: &live.ID})
	return err
}
