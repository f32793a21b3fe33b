package aws

import (
	"net/netip"
	"slices"
)

type routeTable struct {
	resource
	ID           string             `json:"routeTableId"`
	Owner        string             `json:"ownerId"`
	VPC          string             `json:"vpcId"`
	Routes       []route            `json:"routeSet"`
	Associations []tableAssociation `json:"associationSet"`
}

type route struct {
	destination
	Gateway    string `json:"gatewayId,omitempty"`
	NATGateway string `json:"natGatewayId,omitempty"`
	Interface  string `json:"networkInterfaceId,omitempty"`
	Origin     string `json:"origin"`
	// Instance and State are derived.
	Instance string `json:"instanceId,omitempty"`
	State    string `json:"state,omitempty"`
}

type destination struct {
	IPv4 netip.Prefix `json:"destinationCidrBlock,omitzero"`
	IPv6 netip.Prefix `json:"destinationIpv6CidrBlock,omitzero"`
}

type tableAssociation struct {
	ID     string     `json:"routeTableAssociationId"`
	Table  string     `json:"routeTableId"`
	Subnet string     `json:"subnetId,omitempty"`
	Main   bool       `json:"main"`
	State  blockState `json:"associationState"`
}

var routeTables = newKind[routeTable](kindInfo{name: "route-table", prefix: "rtb", parameter: "RouteTableId", notFound: "InvalidRouteTableID.NotFound"})

func describeRouteTables(c *call) object {
	return routeTables.describe(c, listing{set: "routeTableSet", maxResults: 100, filters: map[string]string{
		"route-table-id": "routeTableId", "vpc-id": "vpcId", "owner-id": "ownerId",
		"association.main": "associationSet.main", "association.subnet-id": "associationSet.subnetId",
		"association.route-table-association-id": "associationSet.routeTableAssociationId",
		"route.destination-cidr-block":           "routeSet.destinationCidrBlock",
		"route.gateway-id":                       "routeSet.gatewayId", "route.nat-gateway-id": "routeSet.natGatewayId",
		"route.instance-id": "routeSet.instanceId", "route.state": "routeSet.state", "route.origin": "routeSet.origin",
	}})
}

// shown adds the local routes, and marks the routes whose target is gone or down as blackholes.
func (t *routeTable) shown(c *call) any {
	shown := *t
	shown.Routes = nil
	for _, r := range t.Routes {
		isLive := false
		if n := interfaces.peek(c, r.Interface); n != nil && n.Attachment != nil {
			r.Instance = n.Attachment.Instance
			isLive = r.Instance == "" || instances.peek(c, r.Instance).is(running)
		} else if g := natGateways.peek(c, r.NATGateway); g != nil {
			isLive = !g.gone()
		} else if g := internetGateways.peek(c, r.Gateway); g != nil {
			isLive = g.attachedTo(t.VPC)
		}
		if r.State = "blackhole"; isLive {
			r.State = "active"
		}
		shown.Routes = append(shown.Routes, r)
	}
	if v := vpcs.peek(c, t.VPC); v != nil {
		for _, block := range v.blocks() {
			shown.Routes = append(shown.Routes, route{destination: destinationOf(block), Gateway: "local", Origin: "CreateRouteTable", State: "active"})
		}
	}
	return shown
}

func destinationOf(block netip.Prefix) destination {
	if block.Addr().Is4() {
		return destination{IPv4: block}
	}
	return destination{IPv6: block}
}

func newRouteTable(c *call, v *vpc, base resource) *routeTable {
	t := &routeTable{resource: base, ID: c.newID("rtb"), Owner: AccountID, VPC: v.ID}
	return routeTables.add(c, t.ID, t)
}

func createRouteTable(c *call) object {
	return routeTables.once(c, "routeTable", func() string {
		return newRouteTable(c, vpcs.requested(c), routeTables.fresh(c)).ID
	})
}

func deleteRouteTable(c *call) object {
	t := routeTables.requested(c)
	if len(t.Associations) > 0 {
		refuseDependency("routeTable", t.ID)
	}
	routeTables.remove(c, t.ID)
	return succeeded()
}

// associate gives the table a subnet, or with none makes it the main table.
func (t *routeTable) associate(c *call, subnetID string) string {
	id := c.newID("rtbassoc")
	t.Associations = append(t.Associations, tableAssociation{ID: id, Table: t.ID, Subnet: subnetID, Main: subnetID == "", State: associated})
	return id
}

// tableWith returns, for editing, the table that has a matching association, or nil.
func tableWith(c *call, matches func(tableAssociation) bool) *routeTable {
	return routeTables.editOne(c, func(t *routeTable) bool { return slices.ContainsFunc(t.Associations, matches) })
}

func checkSameVPC(firstID, firstVPC, secondID, secondVPC string) {
	if firstVPC != secondVPC {
		refuse("InvalidParameterValue", "%s and %s belong to different networks", firstID, secondID)
	}
}

func associateRouteTable(c *call) object {
	t, s := routeTables.requested(c), subnets.requested(c)
	checkSameVPC(t.ID, t.VPC, s.ID, s.VPC)
	hasSubnet := func(a tableAssociation) bool { return a.Subnet == s.ID }
	if holder := tableWith(c, hasSubnet); holder == nil {
		t.associate(c, s.ID)
	} else if holder != t {
		refuse("Resource.AlreadyAssociated", "the specified association for route table %s conflicts with an existing association", t.ID)
	}
	return object{"associationId": t.Associations[slices.IndexFunc(t.Associations, hasSubnet)].ID, "associationState": associated}
}

func removeNamedAssociation(c *call) (*routeTable, tableAssociation) {
	id := c.required("AssociationId")
	isNamed := func(a tableAssociation) bool { return a.ID == id }
	t := tableWith(c, isNamed)
	if t == nil {
		refuse("InvalidAssociationID.NotFound", "The association ID '%s' does not exist", id)
	}
	removed := t.Associations[slices.IndexFunc(t.Associations, isNamed)]
	t.Associations = without(t.Associations, removed)
	return t, removed
}

func disassociateRouteTable(c *call) object {
	if _, removed := removeNamedAssociation(c); removed.Main {
		refuse("InvalidParameterValue", "cannot disassociate the main route table association %s", removed.ID)
	}
	return succeeded()
}

func replaceRouteTableAssociation(c *call) object {
	t := routeTables.requested(c)
	old, removed := removeNamedAssociation(c)
	checkSameVPC(t.ID, t.VPC, old.ID, old.VPC)
	return object{"newAssociationId": t.associate(c, removed.Subnet), "associationState": associated}
}

// namedRoute returns the request's table and destination, and the index of the route to it or -1.
func namedRoute(c *call) (*routeTable, netip.Prefix, int) {
	t := routeTables.requested(c)
	parameter := c.exactlyOne("DestinationCidrBlock", "DestinationIpv6CidrBlock")
	block := c.cidr(parameter, parameter != "DestinationCidrBlock")
	return t, block, slices.IndexFunc(t.Routes, func(r route) bool { return r.destination == destinationOf(block) })
}

func (t *routeTable) requestedRoute(c *call, block netip.Prefix) route {
	r := route{destination: destinationOf(block), Origin: "CreateRoute"}
	parameter := c.exactlyOne("GatewayId", "NatGatewayId", "NetworkInterfaceId", "InstanceId")
	id, targetVPC := c.required(parameter), ""
	switch parameter {
	case "GatewayId":
		if g := internetGateways.peek(c, id); g == nil || g.Created.After(c.asOf) {
			refuse("InvalidGatewayID.NotFound", "The gateway ID '%s' does not exist", id)
		} else if r.Gateway = id; g.attachedTo(t.VPC) {
			targetVPC = t.VPC
		}
	case "NatGatewayId":
		g := natGateways.peek(c, id)
		if g == nil || g.Created.After(c.asOf) || g.gone() {
			refuse("InvalidNatGatewayID.NotFound", "The natGateway ID '%s' does not exist", id)
		}
		r.NATGateway, targetVPC = id, g.VPC
	case "NetworkInterfaceId":
		r.Interface, targetVPC = id, interfaces.named(c, id).VPC
	default:
		n := instances.named(c, id).onlyInterface(c)
		r.Interface, targetVPC = n.ID, n.VPC
	}
	checkSameVPC(t.ID, t.VPC, id, targetVPC)
	isSubnet := func(s *subnet) bool { return s.VPC == t.VPC && (s.CIDR == block || s.ipv6CIDR() == block) }
	if vpcs.peek(c, t.VPC).covers(block) && (r.Gateway != "" || !subnets.has(c, isSubnet)) {
		refuse("InvalidParameterValue", "Route destination %s lies within the VPC and doesn't match any subnet CIDR block", block)
	}
	return r
}

func createRoute(c *call) object {
	t, block, index := namedRoute(c)
	r := t.requestedRoute(c, block)
	if index >= 0 {
		refuse("RouteAlreadyExists", "The route identified by %s already exists.", block)
	}
	checkQuota(len(t.Routes), maxRoutesPerTable, "RouteLimitExceeded")
	t.Routes = append(t.Routes, r)
	return succeeded()
}

func replaceRoute(c *call) object {
	t, block, index := namedRoute(c)
	if index < 0 {
		refuse("InvalidParameterValue", "There is no route defined for '%s' in the route table. Use CreateRoute instead.", block)
	}
	t.Routes[index] = t.requestedRoute(c, block)
	return succeeded()
}

func deleteRoute(c *call) object {
	t, block, index := namedRoute(c)
	if slices.Contains(vpcs.peek(c, t.VPC).blocks(), block) {
		refuse("InvalidParameterValue", "cannot remove local route %s in route table %s", block, t.ID)
	}
	if index < 0 {
		refuse("InvalidRoute.NotFound", "no route with destination-cidr-block %s in route table %s", block, t.ID)
	}
	t.Routes = slices.Delete(t.Routes, index, index+1)
	return succeeded()
}
