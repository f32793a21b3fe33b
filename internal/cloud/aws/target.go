package aws

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
	"github.com/berth/berth/internal/cloud/compute"
)

type target struct {
	cloud.Member
	// zone is "all" for an address outside the VPC.
	zone string
}

func (t target) String() string { return t.Address.String() }

func (t target) description() elbtypes.TargetDescription {
	return elbtypes.TargetDescription{Id: new(t.Address.Addr().String()), Port: new(int32(t.Address.Port())), AvailabilityZone: optional(t.zone)}
}

func membersField(v cloud.View, listener v1alpha1.Listener, vpc *cloud.Resource) cloud.Field {
	var values []cloud.Value
	targets := map[netip.AddrPort]target{}
	seen := map[string]bool{}
	for _, member := range listener.Members {
		port := cmp.Or(cloud.OrZero(member.TargetPort), listener.Port)
		for _, source := range compute.MemberSources(v, member) {
			endpoint := addressing.Of(v, source, v1alpha1.IPv4)
			text := fmt.Sprintf("%s:%d", endpoint.Value, port)
			// The first entry for an address counts. AWS has no disabled target, so one is left out.
			skipped := seen[text] || cloud.OrZero(member.Disabled)
			if seen[text] = true; skipped {
				continue
			}
			values = append(values, cloud.ValueOf(text).UnknownIf(!endpoint.Value.Known()))
			t := target{Member: cloud.Member{Address: netip.AddrPortFrom(endpoint.IP, uint16(port)), Unhealthy: true}}
			if vpc != nil && !holds(vpc, endpoint.IP) {
				t.zone = "all"
			}
			targets[t.Address] = t
		}
	}
	return inPlace(fieldMembers, cloud.Set(values...), targets)
}

func holds(vpc *cloud.Resource, ip netip.Addr) bool {
	cidrs, _ := rangesOf(rawOf[types.Vpc](vpc))
	return slices.ContainsFunc(cidrs, func(cidr string) bool {
		prefix, _ := netip.ParsePrefix(cidr)
		return prefix.Contains(ip)
	})
}

// listTargets returns those that are registered, and those that are not any more but still have their connections.
func (d *Driver) listTargets(ctx context.Context, group string) (targets, draining []target, err error) {
	reply, err := d.elb.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &group})
	for _, health := range cloud.OrZero(reply).TargetHealthDescriptions {
		state, registered := cloud.OrZero(health.TargetHealth).State, cloud.OrZero(health.Target)
		ip, notAnAddress := netip.ParseAddr(cloud.OrZero(registered.Id))
		if notAnAddress != nil || cloud.OrZero(health.TargetHealth).Reason == elbtypes.TargetHealthReasonEnumNotRegistered {
			continue
		}
		t := target{Member: cloud.Member{Address: netip.AddrPortFrom(ip, uint16(cloud.OrZero(registered.Port))), Unhealthy: state != elbtypes.TargetHealthStateEnumHealthy}}
		if cloud.OrZero(registered.AvailabilityZone) == "all" {
			t.zone = "all"
		}
		if state == elbtypes.TargetHealthStateEnumDraining {
			draining = append(draining, t)
		} else {
			targets = append(targets, t)
		}
	}
	return sortTargets(targets), draining, err
}

func sortTargets(targets []target) []target {
	slices.SortFunc(targets, func(a, b target) int { return a.Address.Compare(b.Address) })
	return targets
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
	group.draining = slices.DeleteFunc(slices.Concat(group.draining, dropped), func(t target) bool { return wanted[t.Address].Address.IsValid() })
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
