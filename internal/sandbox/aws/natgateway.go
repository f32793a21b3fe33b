package aws

import (
	"net/netip"
	"time"
)

type natGateway struct {
	resource
	ID             string       `json:"natGatewayId"`
	VPC            string       `json:"vpcId"`
	Subnet         string       `json:"subnetId"`
	State          string       `json:"state"`
	Connectivity   string       `json:"connectivityType"`
	Addresses      []natAddress `json:"natGatewayAddressSet"`
	CreateTime     time.Time    `json:"createTime"`
	DeleteTime     time.Time    `json:"deleteTime,omitzero"`
	FailureCode    string       `json:"failureCode,omitempty"`
	FailureMessage string       `json:"failureMessage,omitempty"`
}

type natAddress struct {
	Allocation  string     `json:"allocationId,omitempty"`
	Association string     `json:"associationId,omitempty"`
	Interface   string     `json:"networkInterfaceId"`
	PrivateIP   netip.Addr `json:"privateIp"`
	PublicIP    netip.Addr `json:"publicIp,omitzero"`
	IsPrimary   bool       `json:"isPrimary"`
}

var natGateways = newKind[natGateway](kindInfo{name: "natgateway", prefix: "nat", parameter: "NatGatewayId", notFound: "NatGatewayNotFound"})

func describeNATGateways(c *call) object {
	return natGateways.describe(c, listing{set: "natGatewaySet", maxResults: 1000, filters: map[string]string{
		"nat-gateway-id": "natGatewayId", "state": "state", "subnet-id": "subnetId", "vpc-id": "vpcId",
	}})
}

func (g *natGateway) gone() bool { return g.State == "deleted" || g.State == "failed" }

func createNATGateway(c *call) object {
	return natGateways.once(c, "natGateway", func() string {
		s := subnets.requested(c)
		inZone := natGateways.where(c, func(g *natGateway) bool { return !g.gone() && subnets.peek(c, g.Subnet).Zone == s.Zone })
		checkQuota(len(inZone), maxNATGatewaysPerZone, "NatGatewayLimitExceeded")
		g := &natGateway{resource: natGateways.fresh(c), ID: c.newID("nat"), VPC: s.VPC, Subnet: s.ID, State: "pending",
			Connectivity: c.oneOf("ConnectivityType", "public", "private"), CreateTime: c.now}
		n := newManagedInterface(c, s, "nat_gateway", "Interface for NAT Gateway "+g.ID, c.text("PrivateIpAddress"))
		g.Addresses = []natAddress{{Interface: n.ID, PrivateIP: n.PrivateIP, IsPrimary: true}}
		if g.Connectivity == "public" {
			g.Addresses[0].Allocation = addresses.requested(c).ID
		}
		natGateways.add(c, g.ID, g)
		c.after(c.options.bootTime(), "natgateway-ready", g.ID)
		return g.ID
	})
}

// finishNATGateway is where a missing internet gateway or a taken address shows: the create call accepts both.
func finishNATGateway(c *call, id string) {
	g := natGateways.edit(c, id)
	if g == nil || g.State != "pending" {
		return
	}
	own := &g.Addresses[0]
	switch a := addresses.edit(c, own.Allocation); {
	case g.Connectivity == "private":
	case a == nil:
		g.FailureCode, g.FailureMessage = "InvalidAllocationID.NotFound", "Elastic IP address "+own.Allocation+" could not be associated with this NAT gateway"
	case a.Association != "":
		g.FailureCode, g.FailureMessage = "Resource.AlreadyAssociated", "Elastic IP address "+a.ID+" is already associated"
	case gatewayOf(c, g.VPC) == nil:
		g.FailureCode, g.FailureMessage = "Gateway.NotAttached", "Network "+g.VPC+" has no Internet gateway attached"
	default:
		a.associate(c, interfaces.edit(c, own.Interface), own.PrivateIP)
		own.Association, own.PublicIP = a.Association, a.IP
	}
	if g.State = "available"; g.FailureCode != "" {
		g.end(c, "failed")
	}
}

func deleteNATGateway(c *call) object {
	g := natGateways.requested(c)
	if !g.gone() && g.State != "deleting" {
		g.State = "deleting"
		c.after(c.options.terminateTime(), "natgateway-deleted", g.ID)
	}
	return object{"natGatewayId": g.ID}
}

func finishNATGatewayDeletion(c *call, id string) {
	if g := natGateways.edit(c, id); g != nil {
		g.end(c, "deleted")
	}
}

// end leaves the gateway's Elastic IP allocated and its routes in place.
func (g *natGateway) end(c *call, state string) {
	g.State, g.DeleteTime = state, c.now
	removeInterface(c, g.Addresses[0].Interface)
	c.after(listedAfterDeletion, "natgateway-forgotten", g.ID)
}
