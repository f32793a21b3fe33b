package aws

import (
	"regexp"
	"slices"
	"strings"
)

const (
	defaultGroupName      = "default"
	maxGroupsPerInterface = 5
)

type securityGroup struct {
	resource
	ID          string   `json:"groupId"`
	Name        string   `json:"groupName"`
	Description string   `json:"groupDescription"`
	Owner       string   `json:"ownerId"`
	VPC         string   `json:"vpcId"`
	Rules       []string `json:"ruleIds" wire:"-"`
}

type groupReference struct {
	ID   string `json:"groupId"`
	Name string `json:"groupName"`
}

var (
	securityGroups = newKind[securityGroup](kindInfo{name: "security-group", prefix: "sg", parameter: "GroupId", notFound: "InvalidGroup.NotFound"})
	// groupText is all that a group's name and description, and a rule's description, may hold.
	groupText = regexp.MustCompile(`^[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]{0,255}$`)
)

func describeSecurityGroups(c *call) object {
	return securityGroups.describe(c, listing{set: "securityGroupInfo", maxResults: 1000, filters: map[string]string{
		"group-id": "groupId", "group-name": "groupName", "description": "groupDescription", "owner-id": "ownerId", "vpc-id": "vpcId",
		"ip-permission.group-id": "ipPermissions.groups.groupId", "egress.ip-permission.group-id": "ipPermissionsEgress.groups.groupId",
	}})
}

func (g *securityGroup) shown(c *call) any {
	return struct {
		securityGroup
		Ingress []*permission `json:"ipPermissions"`
		Egress  []*permission `json:"ipPermissionsEgress"`
	}{*g, g.permissions(c, false), g.permissions(c, true)}
}

func checkedGroupText(name, text string) string {
	if !groupText.MatchString(text) {
		refuse("InvalidParameterValue", "Invalid %s. Valid ones are strings less than 256 characters from the following set:  a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*", name)
	}
	return text
}

func newGroup(c *call, v *vpc, base resource, name, description string) *securityGroup {
	g := &securityGroup{resource: base, ID: c.newID("sg"), Name: name, Description: description, Owner: AccountID, VPC: v.ID}
	securityGroups.add(c, g.ID, g)
	g.addRule(c, &rule{traffic: traffic{Egress: true, ports: everything, IPv4: anyIPv4}})
	if len(v.IPv6Blocks) > 0 {
		g.addRule(c, &rule{traffic: traffic{Egress: true, ports: everything, IPv6: anyIPv6}})
	}
	return g
}

func newDefaultGroup(c *call, v *vpc) *securityGroup {
	g := newGroup(c, v, resource{Created: c.now}, defaultGroupName, "default VPC security group")
	g.addRule(c, &rule{traffic: traffic{ports: everything, Peer: peerGroup{ID: g.ID, Owner: AccountID}}})
	return g
}

func createSecurityGroup(c *call) object {
	if !c.given("VpcId") {
		refuse("VPCIdNotSpecified", "No default VPC for this user")
	}
	v, name := vpcs.named(c, c.text("VpcId")), checkedGroupText("security group name", c.required("GroupName"))
	if name == defaultGroupName || strings.HasPrefix(name, "sg-") {
		refuse("InvalidParameterValue", "Cannot use reserved security group name: %s", name)
	}
	if securityGroups.has(c, func(g *securityGroup) bool { return g.VPC == v.ID && strings.EqualFold(g.Name, name) }) {
		refuse("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'", name, v.ID)
	}
	g := newGroup(c, v, securityGroups.fresh(c), name, checkedGroupText("security group description", c.required("GroupDescription")))
	return object{"groupId": g.ID, "tagSet": g.Tags}
}

func deleteSecurityGroup(c *call) object {
	g := securityGroups.requested(c)
	if g.Name == defaultGroupName {
		refuse("CannotDelete", "the specified group: %q name: \"default\" cannot be deleted by a user", g.ID)
	}
	if rules.has(c, func(r *rule) bool { return r.Peer.ID == g.ID && r.Group != g.ID }) ||
		interfaces.has(c, func(n *networkInterface) bool { return slices.Contains(n.Groups, groupReference{g.ID, g.Name}) }) {
		refuse("DependencyViolation", "resource %s has a dependent object", g.ID)
	}
	g.remove(c)
	return object{"return": true, "groupId": g.ID}
}

func (g *securityGroup) remove(c *call) {
	for _, id := range g.Rules {
		rules.remove(c, id)
	}
	securityGroups.remove(c, g.ID)
}

// groupsFor resolves an interface's groups. None means the VPC's default group.
func groupsFor(c *call, vpcID string, ids []string) []groupReference {
	if len(ids) == 0 {
		return []groupReference{{vpcs.peek(c, vpcID).DefaultGroup, defaultGroupName}}
	}
	var groups []groupReference
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		checkQuota(len(groups), maxGroupsPerInterface, "SecurityGroupsPerInterfaceLimitExceeded")
		groups = append(groups, groupReference{id, groupInVPC(c, vpcID, id).Name})
	}
	return groups
}

func groupInVPC(c *call, vpcID, id string) *securityGroup {
	g := securityGroups.named(c, id)
	if g.VPC != vpcID {
		refuse("InvalidGroup.NotFound", "You have specified two resources that belong to different networks.")
	}
	return g
}
