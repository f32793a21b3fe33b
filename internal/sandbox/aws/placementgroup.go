package aws

import "slices"

const maxSpreadPerZone = 7

type placementGroup struct {
	resource
	ID         string `json:"groupId"`
	Name       string `json:"groupName"`
	State      string `json:"state"`
	Strategy   string `json:"strategy"`
	Partitions int    `json:"partitionCount,omitempty"`
}

var placementGroups = newKind[placementGroup](kindInfo{name: "placement-group", prefix: "pg", parameter: "GroupId", notFound: "InvalidPlacementGroup.Unknown"})

func (g *placementGroup) name() string { return g.Name }

func (g *placementGroup) members(c *call) []*instance {
	return instances.where(c, func(i *instance) bool { return i.Placement.GroupID == g.ID && !i.gone() })
}

func describePlacementGroups(c *call) object {
	return placementGroups.describeIDs(c, listing{set: "placementGroupSet", filters: map[string]string{
		"group-name": "groupName", "state": "state", "strategy": "strategy",
	}}, append(c.texts("GroupId"), placementGroups.idsByName(c, "GroupName", (*placementGroup).name)...))
}

func createPlacementGroup(c *call) object {
	g := &placementGroup{resource: placementGroups.fresh(c), ID: c.newID("pg"), Name: c.required("GroupName"), State: "available",
		Strategy: c.oneOf("Strategy", "cluster", "spread", "partition")}
	if g.Strategy == "partition" {
		g.Partitions = c.number("PartitionCount", 2, 1, 7)
	}
	if placementGroups.has(c, func(other *placementGroup) bool { return other.Name == g.Name }) {
		refuse("InvalidPlacementGroup.Duplicate", "The placement group '%s' already exists.", g.Name)
	}
	return object{"placementGroup": placementGroups.add(c, g.ID, g)}
}

func deletePlacementGroup(c *call) object {
	g := placementGroups.named(c, placementGroups.idByName(c, c.required("GroupName"), (*placementGroup).name))
	if len(g.members(c)) > 0 {
		refuse("InvalidPlacementGroup.InUse", "The placement group '%s' is in use and may not be deleted.", g.Name)
	}
	placementGroups.remove(c, g.ID)
	return succeeded()
}

func requestedPlacement(c *call, zone string) placement {
	placed := placement{Zone: zone, GroupID: c.text("Placement.GroupId"), Tenancy: c.oneOf("Placement.Tenancy", "default", "dedicated")}
	if name := c.text("Placement.GroupName"); name != "" {
		placed.GroupID = placementGroups.idByName(c, name, (*placementGroup).name)
	}
	if placed.GroupID == "" {
		return placed
	}
	g, inZone := placementGroups.named(c, placed.GroupID), 0
	if instanceType := c.text("InstanceType"); !slices.Contains(strategiesOf(instanceType), g.Strategy) {
		refuse("InvalidParameterCombination", "Cluster placement groups are not supported by the '%s' instance type.", instanceType)
	}
	for _, member := range g.members(c) {
		if member.Placement.Zone == zone {
			inZone++
		} else if g.Strategy == "cluster" {
			refuse("InvalidParameterValue", "The cluster placement group '%s' is in %s.", g.Name, member.Placement.Zone)
		}
	}
	if g.Strategy == "spread" && inZone >= maxSpreadPerZone {
		refuse("InsufficientInstanceCapacity", "The spread placement group '%s' holds at most %d instances in a zone.", g.Name, maxSpreadPerZone)
	}
	placed.Group = g.Name
	return placed
}
