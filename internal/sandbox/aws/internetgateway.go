package aws

type internetGateway struct {
	resource
	ID          string              `json:"internetGatewayId"`
	Owner       string              `json:"ownerId"`
	Attachments []gatewayAttachment `json:"attachmentSet"`
}

type gatewayAttachment struct {
	VPC   string `json:"vpcId"`
	State string `json:"state"`
}

var internetGateways = newKind[internetGateway](kindInfo{name: "internet-gateway", prefix: "igw", parameter: "InternetGatewayId", notFound: "InvalidInternetGatewayID.NotFound"})

func describeInternetGateways(c *call) object {
	return internetGateways.describe(c, listing{set: "internetGatewaySet", maxResults: 1000, filters: map[string]string{
		"internet-gateway-id": "internetGatewayId", "owner-id": "ownerId",
		"attachment.vpc-id": "attachmentSet.vpcId", "attachment.state": "attachmentSet.state",
	}})
}

func (g *internetGateway) attachedTo(vpcID string) bool {
	return len(g.Attachments) > 0 && g.Attachments[0].VPC == vpcID
}

func gatewayOf(c *call, vpcID string) *internetGateway {
	return internetGateways.first(c, func(g *internetGateway) bool { return g.attachedTo(vpcID) })
}

func createInternetGateway(c *call) object {
	checkQuota(internetGateways.count(c), maxInternetGateways, "InternetGatewayLimitExceeded")
	g := &internetGateway{resource: internetGateways.fresh(c), ID: c.newID("igw"), Owner: AccountID}
	return object{"internetGateway": internetGateways.add(c, g.ID, g)}
}

func attachInternetGateway(c *call) object {
	g, v := internetGateways.requested(c), vpcs.requested(c)
	if len(g.Attachments) > 0 {
		refuse("Resource.AlreadyAssociated", "resource %s is already attached to network %s", g.ID, g.Attachments[0].VPC)
	}
	if gatewayOf(c, v.ID) != nil {
		refuse("InvalidParameterValue", "Network %s already has an internet gateway attached", v.ID)
	}
	g.Attachments = []gatewayAttachment{{VPC: v.ID, State: "available"}}
	return succeeded()
}

func detachInternetGateway(c *call) object {
	g, vpcID := internetGateways.requested(c), c.required("VpcId")
	if !g.attachedTo(vpcID) {
		refuse("Gateway.NotAttached", "resource %s is not attached to network %s", g.ID, vpcID)
	}
	if interfaces.has(c, func(n *networkInterface) bool { return n.VPC == vpcID && n.hasPublicAddress() }) {
		refuse("DependencyViolation", "Network %s has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.", vpcID)
	}
	g.Attachments = nil
	return succeeded()
}

func deleteInternetGateway(c *call) object {
	g := internetGateways.requested(c)
	if len(g.Attachments) > 0 {
		refuseDependency("internetGateway", g.ID)
	}
	internetGateways.remove(c, g.ID)
	return succeeded()
}
