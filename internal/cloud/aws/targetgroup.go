package aws

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const typeTargetGroup cloud.Type = "target group"

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: typeTargetGroup, ListedWith: cloud.TypeLoadBalancer, Incidental: true},
		keys:     []string{"loadbalancer/*/pool/*"},
		list:     (*Driver).findBalancers,
		uses:     targetGroupUses,
		create:   (*Driver).createTargetGroup,
		update:   (*Driver).updateTargetGroup,
		detach:   (*Driver).deregisterServer,
		delete:   (*Driver).deleteTargetGroup,
	})
}

const (
	fieldMembers       = "members"
	fieldPersistence   = "sessionPersistence"
	fieldProxyProtocol = "proxyProtocol"
)

var targetGroupAttributes = map[string]string{fieldPersistence: "stickiness.enabled", fieldProxyProtocol: "proxy_protocol_v2.enabled"}

type targetGroup struct {
	elbtypes.TargetGroup
	// listener is the Identity of the one that forwards to it, if that was read.
	listener string
	targets  []target
}

type target struct {
	cloud.Member
	// zone is "all" for an address outside the VPC.
	zone string
}

func (t target) String() string { return t.Address.String() }

func (t target) description() elbtypes.TargetDescription {
	return elbtypes.TargetDescription{Id: new(t.Address.Addr().String()), Port: new(int32(t.Address.Port())), AvailabilityZone: optional(t.zone)}
}

// targetGroupPlan is what CreateTargetGroup needs beside the fields.
type targetGroupPlan struct {
	name string
	port int32
}

// expandTargetGroup wants members by address, since an instance's ID would stand for its first interface only.
func (s site) expandTargetGroup(balancer v1alpha1.LoadBalancerSpec, listener v1alpha1.Listener) cloud.Key {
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
	key, check, where := s.object.Members(listener.Name), s.at(fieldHealthCheck).healthCheckField(listener), locus{subnet: &balancer.Subnets[0]}
	s.want(cloud.Want{Key: key, Type: typeTargetGroup, Spec: func(v cloud.View) cloud.Spec {
		spec := specOf(slices.Concat(
			attributeField(v, fieldPersistence, string(listener.SessionPersistence)),
			attributeField(v, fieldProxyProtocol, string(listener.ProxyProtocol)),
		), replacing(fieldNetwork, where.id(v)), replacing(fieldProtocol, protocolOf(listener)), replacing(fieldType, string(elbtypes.TargetTypeEnumIp)), check)
		spec.Native = targetGroupPlan{s.elbName(key), listener.Port}
		if balancer.Adopt != nil {
			spec.Identity = "members of " + listenerIdentity(balancer.Adopt.ID, listener.Port)
		}
		return spec
	}})
	s.want(cloud.Want{Key: key.Part(fieldMembers), Type: typeTargetGroup, Of: key, Spec: func(v cloud.View) cloud.Spec {
		return specOf(nil, s.membersField(v, listener, v.ByID(where.id(v))))
	}})
	return key
}

func (x *expander) membersField(v cloud.View, listener v1alpha1.Listener, vpc *cloud.Resource) cloud.Field {
	var texts []string
	targets := map[netip.AddrPort]target{}
	for _, member := range listener.Members {
		port := cmp.Or(cloud.OrZero(member.TargetPort), listener.Port)
		for _, source := range x.sourcesOf(v, member) {
			endpoint := v.Address(source, v1alpha1.IPv4)
			texts = append(texts, fmt.Sprintf("%s:%d", endpoint.Text, port))
			t := target{Member: cloud.Member{Address: netip.AddrPortFrom(endpoint.IP, uint16(port)), Unhealthy: true}}
			if vpc != nil && !holds(vpc, endpoint.IP) {
				t.zone = "all"
			}
			targets[t.Address] = t
		}
	}
	return inPlace(fieldMembers, cloud.Set(texts...), targets)
}

func holds(vpc *cloud.Resource, ip netip.Addr) bool {
	cidrs, _ := rangesOf(rawOf[types.Vpc](vpc))
	return slices.ContainsFunc(cidrs, func(cidr string) bool {
		prefix, _ := netip.ParsePrefix(cidr)
		return prefix.Contains(ip)
	})
}

// sourcesOf returns the addresses of a member, less those of servers that are out of service.
func (x *expander) sourcesOf(v cloud.View, member v1alpha1.Member) (sources []v1alpha1.AddressSource) {
	source := v1alpha1.AddressSource{Address: member.Address, Server: member.Server, Port: member.Port, Subnet: member.Subnet}
	var servers []cloud.Key
	switch {
	case member.ServerSet != nil:
		servers = cloud.Each(x.SetServers(member.ServerSet.Ref), func(server *cloud.Server) cloud.Key { return server.Key })
	case cloud.OrZero(member.Server).Ref != "":
		servers = []cloud.Key{cloud.KindServer.Key(member.Server.Ref)}
	default:
		return []v1alpha1.AddressSource{source}
	}
	for _, server := range servers {
		if source.Server = (&v1alpha1.Reference{Ref: server.Name()}); v.InService(server) != nil {
			sources = append(sources, source)
		}
	}
	return sources
}

func readTargetGroup(group targetGroup, t tags) *cloud.Resource {
	r := cloud.Resource{
		Type: typeTargetGroup, ID: cloud.OrZero(group.TargetGroupArn), Name: cloud.OrZero(group.TargetGroupName), Network: cloud.OrZero(group.VpcId),
		Members: cloud.Each(group.targets, func(t target) cloud.Member { return t.Member }),
		Fields: map[string]string{
			fieldNetwork: cloud.OrZero(group.VpcId), fieldProtocol: string(group.Protocol), fieldType: string(group.TargetType),
			fieldHealthCheck: healthCheckOf(group.TargetGroup).String(), fieldMembers: cloud.Set(cloud.Each(group.targets, target.String)...),
		},
	}
	if group.listener != "" {
		r.Identity = "members of " + group.listener
	}
	return resource(r, group, t)
}

func targetGroupUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	uses := standsOn(r.Network)
	for _, member := range r.Members {
		for _, port := range index.AtAddress(member.Address.Addr()) {
			if port.Network == r.Network {
				uses = append(uses, cloud.Use{ID: port.Holder, Loose: true, Optional: true})
			}
		}
	}
	return uses
}

// listTargets leaves out those that are draining, which have been deregistered.
func (d *Driver) listTargets(ctx context.Context, group string) (targets []target, err error) {
	reply, err := d.elb.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &group})
	for _, health := range cloud.OrZero(reply).TargetHealthDescriptions {
		state, registered := cloud.OrZero(health.TargetHealth).State, cloud.OrZero(health.Target)
		ip, notAnAddress := netip.ParseAddr(cloud.OrZero(registered.Id))
		if notAnAddress != nil || state == elbtypes.TargetHealthStateEnumDraining || cloud.OrZero(health.TargetHealth).Reason == elbtypes.TargetHealthReasonEnumNotRegistered {
			continue
		}
		t := target{Member: cloud.Member{Address: netip.AddrPortFrom(ip, uint16(cloud.OrZero(registered.Port))), Unhealthy: state != elbtypes.TargetHealthStateEnumHealthy}}
		if cloud.OrZero(registered.AvailabilityZone) == "all" {
			t.zone = "all"
		}
		targets = append(targets, t)
	}
	return sortTargets(targets), err
}

func sortTargets(targets []target) []target {
	slices.SortFunc(targets, func(a, b target) int { return a.Address.Compare(b.Address) })
	return targets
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
	on := field.Value == string(v1alpha1.PersistenceClientIP) || field.Value == string(v1alpha1.ProxyV2)
	_, err := d.elb.ModifyTargetGroupAttributes(ctx, &elb.ModifyTargetGroupAttributesInput{
		TargetGroupArn: &live.ID,
		Attributes:     []elbtypes.TargetGroupAttribute{{Key: new(targetGroupAttributes[field.Name]), Value: new(strconv.FormatBool(on))}},
	})
	return d.recordAfter(ctx, err, live, field)
}

func (d *Driver) setTargets(ctx context.Context, live *cloud.Resource, wanted map[netip.AddrPort]target) (*cloud.Resource, error) {
	group := rawOf[targetGroup](live)
	var kept, added, dropped []target
	have := map[netip.AddrPort]bool{}
	for _, t := range group.targets {
		if _, stays := wanted[t.Address]; stays {
			kept, have[t.Address] = append(kept, t), true
		} else {
			dropped = append(dropped, t)
		}
	}
	for address, t := range wanted {
		if !have[address] {
			added = append(added, t)
		}
	}
	if len(added) > 0 {
		input := &elb.RegisterTargetsInput{TargetGroupArn: &live.ID, Targets: cloud.Each(sortTargets(added), target.description)}
		if _, err := d.elb.RegisterTargets(ctx, input); err != nil {
			return nil, err
		}
	}
	group.targets = sortTargets(append(kept, added...))
	return readTargetGroup(group, tagsOf(live)), d.deregister(ctx, live.ID, dropped)
}

func (d *Driver) deregister(ctx context.Context, group string, targets []target) (err error) {
	if len(targets) > 0 {
		_, err = d.elb.DeregisterTargets(ctx, &elb.DeregisterTargetsInput{TargetGroupArn: &group, Targets: cloud.Each(targets, target.description)})
	}
	return err
}

func (d *Driver) deregisterServer(ctx context.Context, group, server *cloud.Resource) error {
	own := map[string]bool{}
	for _, eni := range rawOf[types.Instance](server).NetworkInterfaces {
		for _, address := range eni.PrivateIpAddresses {
			own[cloud.OrZero(address.PrivateIpAddress)] = true
		}
	}
	targets := slices.DeleteFunc(slices.Clone(rawOf[targetGroup](group).targets), func(t target) bool { return !own[t.Address.Addr().String()] })
	return d.deregister(ctx, group.ID, targets)
}

func (d *Driver) deleteTargetGroup(ctx context.Context, live *cloud.Resource) error {
	_, err := d.elb.DeleteTargetGroup(ctx, &elb.DeleteTargetGroupInput{TargetGroupArn: &live.ID})
	return err
}
