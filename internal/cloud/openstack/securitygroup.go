package openstack

import (
	"context"
	"net/http"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&securityGroupKind) }

var (
	securityGroups = collection{
		feature: extension("security-group"), path: "security-groups", one: "security_group", many: "security_groups",
		record: func() record { return new(securityGroupRecord) },
	}
	securityGroupRules = collection{
		feature: securityGroups.feature, path: "security-group-rules", one: "security_group_rule", many: "security_group_rules",
		record: func() record { return new(rule) },
	}
)

var securityGroupKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeSecurityGroup, Cascades: []cloud.Type{cloud.TypeSecurityGroup}},
	collection: securityGroups,
	expand:     expandSecurityGroups,
	uses:       securityGroupUses,
	update:     (*Driver).updateSecurityGroup,
	detach: func(d *Driver, ctx context.Context, group, peer *cloud.Resource) error {
		return d.deleteRules(ctx, group, func(r rule) bool { return r.Group == peer.ID })
	},
}

// Each direction is also the name of a field.
const (
	ingress = "ingress"
	egress  = "egress"
)

type securityGroupRecord struct {
	standard
	Rules []rule `json:"security_group_rules"`
}

func (g *securityGroupRecord) resource(d *Driver) *cloud.Resource {
	r := g.describe(d, cloud.TypeSecurityGroup)
	cloud.SetField(r, ingress, rulesValue(g.rules(ingress)))
	cloud.SetField(r, egress, rulesValue(g.rules(egress)))
	for _, rule := range g.rules(ingress) {
		if opening, ok := rule.opening(); ok {
			r.Openings = append(r.Openings, opening)
		}
	}
	return r
}

func (g *securityGroupRecord) rules(direction string) []rule {
	return slices.DeleteFunc(slices.Clone(g.Rules), func(r rule) bool { return r.Direction != direction })
}

func securityGroupUses(r *cloud.Resource, _ cloud.Index) []cloud.Use {
	var uses []cloud.Use
	for _, rule := range recordOf[securityGroupRecord](r).Rules {
		if rule.Group != "" && rule.Group != r.ID {
			uses = append(uses, cloud.Use{ID: rule.Group, Loose: true})
		}
	}
	return cloud.Distinct(uses, func(use cloud.Use) string { return use.ID })
}

func expandSecurityGroups(e *expansion) {
	for key, group := range cloud.All[*v1alpha1.SecurityGroup](e.objects) {
		s, spec := e.in(key), group.Spec
		s.checkLabels(key, spec.Labelling)
		s.refuseAWS("network", spec.Network != nil)
		incoming, outgoing := cloud.RulesOf(spec, v1alpha1.Ingress), cloud.RulesOf(spec, v1alpha1.Egress)
		if spec.Egress == nil {
			outgoing = []cloud.PlacedRule{{}}
		}
		for _, r := range cloud.AllRules(spec) {
			s.at(r.Path).at("description").checkLength(r.Description, longestText)
		}
		s.declare(securityGroups, cloud.Desired{Key: key, Type: cloud.TypeSecurityGroup, Ownership: spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
			return cloud.Spec{Fields: labelFields(v, spec.Labelling, e.objects.CloudName(key))}
		}})
		s.declare(securityGroups, cloud.Desired{Key: key.Part("rules"), Of: key, Type: cloud.TypeSecurityGroup, Spec: func(v cloud.View) cloud.Spec {
			return cloud.Spec{Fields: []cloud.Field{
				rulesField(v, ingress, incoming), defaultIf(spec.Egress == nil, rulesField(v, egress, outgoing)),
			}}
		}})
	}
}

func rulesField(v cloud.View, direction string, specs []cloud.PlacedRule) cloud.Field {
	var rules []rule
	for _, spec := range specs {
		rules = append(rules, rulesOf(v, direction, spec.Rule)...)
	}
	rules = cloud.Distinct(rules, rule.traffic)
	return cloud.Field{Name: direction, Value: rulesValue(rules), Change: cloud.InPlace, Preset: direction == egress, Native: rules}
}

func (d *Driver) updateSecurityGroup(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	if !slices.ContainsFunc(changed, func(f cloud.Field) bool { return f.Name == ingress || f.Name == egress }) {
		return d.updateNeutron(ctx, live, changed)
	}
	for _, field := range changed {
		if err := d.setRules(ctx, live, field.Name, field.Native.([]rule)); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// setRules adds before it removes, so that traffic which both sets allow is never cut.
// Only a rule whose description changes has to go first.
func (d *Driver) setRules(ctx context.Context, group *cloud.Resource, direction string, wanted []rule) error {
	exists := cloud.Among(recordOf[securityGroupRecord](group).rules(direction), rule.String)
	isWanted, clashes := cloud.Among(wanted, rule.String), cloud.Among(wanted, rule.traffic)
	unwanted := func(r rule) bool { return r.Direction == direction && !isWanted(r) }
	if err := d.deleteRules(ctx, group, func(r rule) bool { return unwanted(r) && clashes(r) }); err != nil {
		return err
	}
	missing := cloud.Each(slices.DeleteFunc(slices.Clone(wanted), exists), func(r rule) rule {
		r.Owner = group.ID
		return r
	})
	for rules := range slices.Chunk(missing, mostRulesInBulk) {
		if err := d.createRules(ctx, rules); err != nil {
			return err
		}
	}
	return d.deleteRules(ctx, group, func(r rule) bool { return unwanted(r) && !clashes(r) })
}

const mostRulesInBulk = 50

// createRules sends each rule alone if the cloud refuses them together, so that those before the bad one are made and the error names it.
func (d *Driver) createRules(ctx context.Context, rules []rule) error {
	if c := securityGroupRules; len(rules) > 1 {
		err := d.send(ctx, request{service: c.service, method: http.MethodPost, path: c.path, body: attributes{c.many: rules}, into: &struct{}{}})
		if err == nil || cloud.ClassOf(err) != cloud.Blocked {
			return err
		}
	}
	for _, r := range rules {
		if _, err := d.post(ctx, securityGroupRules, r); err != nil {
			return err
		}
	}
	return nil
}

func (d *Driver) deleteRules(ctx context.Context, group *cloud.Resource, goes func(rule) bool) error {
	for _, r := range recordOf[securityGroupRecord](group).Rules {
		if goes(r) {
			if err := ignoreNotFound(d.remove(ctx, securityGroupRules, r.ID)); err != nil {
				return err
			}
		}
	}
	return nil
}
