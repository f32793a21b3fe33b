package aws

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypeSecurityGroup},
		keys:     []string{"securitygroup/*", "loadbalancer/*/securitygroup/clients"},
		expand:   expandSecurityGroups,
		list:     (*Driver).listSecurityGroups,
		uses:     securityGroupUses,
		create:   (*Driver).createSecurityGroup,
		update:   (*Driver).updateRules,
		detach:   (*Driver).revokeReferences,
		delete:   (*Driver).deleteSecurityGroup,
	})
}

// The fields of a group's rules, which also name the two directions.
const (
	ingress = "ingress"
	egress  = "egress"
)

// defaultGroup is the name of the group that comes and goes with its VPC.
const defaultGroup = "default"

type securityGroup struct {
	id, name, vpc string
	// owner is its account, which in a shared VPC may be another.
	owner *string
	// rules holds them by direction.
	rules map[string][]rule
}

func rulesKey(group cloud.Key) cloud.Key { return group.Part("rules") }

func expandSecurityGroups(x *expander) {
	homes := x.groupHomes()
	for key, group := range cloud.All[*v1alpha1.SecurityGroup](x.Objects) {
		s := x.in(key)
		labels := s.labels(key, group.Spec.Labelling, nil)
		x.declare(cloud.Desired{Key: key, Type: cloud.TypeSecurityGroup, Ownership: group.Spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
			if isCandidate(v) && rawOf[securityGroup](v.Live()).name == defaultGroup {
				v.Refuse("%s is its VPC's default group, which goes only with the VPC; refer to it by id instead of adopting it", v.Live().ID)
			}
			return specOf(labels, x.networkField(v, homes[key.Name()], "set its network"))
		}})
		in, out := s.expandRules(cloud.RulesOf(group.Spec, v1alpha1.Ingress)), s.expandRules(cloud.RulesOf(group.Spec, v1alpha1.Egress))
		x.declare(cloud.Desired{Key: rulesKey(key), Type: cloud.TypeSecurityGroup, Of: key, Spec: func(v cloud.View) cloud.Spec {
			outgoing := rulesField(egress, out(v))
			if group.Spec.Egress == nil {
				outgoing = openEgress(v.Live())
			}
			return specOf(nil, rulesField(ingress, in(v)), outgoing)
		}})
	}
}

// openEgress is what EC2 gives a new group: all of IPv4, and of IPv6 where the VPC has it.
func openEgress(live *cloud.Resource) cloud.Field {
	rules := []rule{allowAll(anywhere)}
	if live != nil && slices.Contains(rawOf[securityGroup](live).rules[egress], allowAll(anywhereIPv6)) {
		rules = append(rules, allowAll(anywhereIPv6))
	}
	field := rulesField(egress, rules)
	field.Default = true
	return field
}

// groupHomes tells each group's VPC from its spec, or else from the first port that has it or a group that it shares a rule with.
func (x *expander) groupHomes() map[string]vpcRef {
	homes := map[string]vpcRef{}
	settle := func(where vpcRef, groups ...v1alpha1.Reference) {
		for _, group := range groups {
			if group.Ref != "" && !homes[group.Ref].known() {
				homes[group.Ref] = where
			}
		}
	}
	for _, group := range cloud.All[*v1alpha1.SecurityGroup](x.Objects) {
		settle(vpcRef{network: group.Spec.Network}, v1alpha1.Reference{Ref: group.Name})
	}
	for _, pool := range cloud.All[*v1alpha1.PortPool](x.Objects) {
		settle(vpcRef{pool.Spec.Network, pool.Spec.Subnet}, cloud.OrZero(pool.Spec.SecurityGroups)...)
	}
	for _, port := range cloud.All[*v1alpha1.Port](x.Objects) {
		settle(portVPC(port.Spec.PortOptions), cloud.OrZero(port.Spec.SecurityGroups)...)
	}
	for _, server := range x.servers {
		for _, port := range server.Ports {
			settle(portVPC(port.PortOptions), cloud.OrZero(port.SecurityGroups)...)
		}
	}
	for _, group := range cloud.All[*v1alpha1.SecurityGroup](x.Objects) {
		for _, r := range cloud.AllRules(group.Spec) {
			peer := cloud.OrZero(r.SecurityGroup)
			settle(homes[group.Name], peer)
			settle(homes[peer.Ref], v1alpha1.Reference{Ref: group.Name})
		}
	}
	return homes
}

func readSecurityGroup(group securityGroup, t tags) *cloud.Resource {
	return resource(cloud.Resource{
		Type: cloud.TypeSecurityGroup, ID: group.id, Name: group.name, Network: group.vpc, Openings: openingsOf(group.rules[ingress]),
		Fields: cloud.Fields{fieldNetwork: cloud.ValueOf(group.vpc), ingress: rulesValue(group.rules[ingress]), egress: rulesValue(group.rules[egress])},
	}, group, t)
}

func securityGroupUses(r *cloud.Resource, _ cloud.Index) (uses []cloud.Use) {
	group := rawOf[securityGroup](r)
	if group.name != defaultGroup {
		uses = standsOn(group.vpc)
	}
	for _, rule := range slices.Concat(group.rules[ingress], group.rules[egress]) {
		if rule.isToGroup() {
			uses = append(uses, cloud.Use{ID: rule.peer, Loose: true})
		}
	}
	return uses
}

func (d *Driver) listSecurityGroups(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeSecurityGroupsInput{Filters: filters(selector, "group-id", ""), MaxResults: new(pageSize)}
	groups, err := everyPage(ctx, ec2.NewDescribeSecurityGroupsPaginator(d.ec2, input),
		func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
	return cloud.Each(groups, func(group types.SecurityGroup) *cloud.Resource {
		rules := map[string][]rule{ingress: readRules(group.IpPermissions), egress: readRules(group.IpPermissionsEgress)}
		return readSecurityGroup(securityGroup{
			id: cloud.OrZero(group.GroupId), name: cloud.OrZero(group.GroupName), vpc: cloud.OrZero(group.VpcId), owner: group.OwnerId, rules: rules,
		}, fromEC2(group.Tags))
	}), err
}

func (d *Driver) createSecurityGroup(ctx context.Context, c creation) (*cloud.Resource, error) {
	group := securityGroup{name: uniqueName(c.Mark), vpc: *c.value(fieldNetwork), rules: map[string][]rule{egress: {allowAll(anywhere)}}}
	reply, err := d.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{
		VpcId: &group.vpc, GroupName: &group.name, TagSpecifications: c.tags.on(types.ResourceTypeSecurityGroup),
		// This can never change, so the spec's description is a tag.
		Description: new(string(c.Mark.Key.Object()) + " of Berth stack " + c.Mark.Stack),
	})
	group.id = cloud.OrZero(cloud.OrZero(reply).GroupId)
	return readSecurityGroup(group, c.tags), err
}

// updateRules adds before it revokes, so that traffic which both lists allow is never cut.
func (d *Driver) updateRules(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	group, wanted := rawOf[securityGroup](live), field.Native.([]rule)
	have := group.rules[field.Name]
	added := slices.DeleteFunc(slices.Clone(wanted), cloud.Among(have, rule.traffic))
	if err := d.authorize(ctx, live.ID, field.Name, added); err != nil {
		return nil, err
	}
	if err := d.redescribe(ctx, live.ID, field.Name, cloud.Without(cloud.Without(wanted, have), added)); err != nil {
		return nil, err
	}
	revoked := slices.DeleteFunc(slices.Clone(have), cloud.Among(wanted, rule.traffic))
	err := d.revoke(ctx, live.ID, field.Name, revoked)
	group.rules = map[string][]rule{ingress: group.rules[ingress], egress: group.rules[egress]}
	group.rules[field.Name] = wanted
	return readSecurityGroup(group, tagsOf(live)), err
}

func (d *Driver) revokeReferences(ctx context.Context, user, used *cloud.Resource) error {
	for _, direction := range []string{ingress, egress} {
		rules := slices.DeleteFunc(slices.Clone(rawOf[securityGroup](user).rules[direction]), func(r rule) bool { return r.peer != used.ID })
		if err := unlessMissing(d.revoke(ctx, user.ID, direction, rules)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Driver) authorize(ctx context.Context, group, direction string, rules []rule) (err error) {
	switch list := cloud.Each(rules, rule.permission); {
	case len(list) == 0:
	case direction == ingress:
		_, err = d.ec2.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &group, IpPermissions: list})
	default:
		_, err = d.ec2.AuthorizeSecurityGroupEgress(ctx, &ec2.AuthorizeSecurityGroupEgressInput{GroupId: &group, IpPermissions: list})
	}
	return err
}

func (d *Driver) redescribe(ctx context.Context, group, direction string, rules []rule) (err error) {
	switch list := cloud.Each(rules, rule.permission); {
	case len(list) == 0:
	case direction == ingress:
		_, err = d.ec2.UpdateSecurityGroupRuleDescriptionsIngress(ctx, &ec2.UpdateSecurityGroupRuleDescriptionsIngressInput{GroupId: &group, IpPermissions: list})
	default:
		_, err = d.ec2.UpdateSecurityGroupRuleDescriptionsEgress(ctx, &ec2.UpdateSecurityGroupRuleDescriptionsEgressInput{GroupId: &group, IpPermissions: list})
	}
	return err
}

func (d *Driver) revoke(ctx context.Context, group, direction string, rules []rule) (err error) {
	switch list := cloud.Each(rules, rule.permission); {
	case len(list) == 0:
	case direction == ingress:
		_, err = d.ec2.RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &group, IpPermissions: list})
	default:
		_, err = d.ec2.RevokeSecurityGroupEgress(ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: &group, IpPermissions: list})
	}
	return err
}

func (d *Driver) deleteSecurityGroup(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &live.ID})
	return err
}
