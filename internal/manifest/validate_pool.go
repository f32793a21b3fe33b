package manifest

import (
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func memberChoices(members v1alpha1.PoolMembers) []choice {
	return []choice{{"match", members.Match != nil}, {"addresses", len(members.Addresses) > 0}, {"size", members.Size != nil}}
}

func (c fieldCheck) poolMembers(members v1alpha1.PoolMembers) {
	c.in("size").between(members.Size, 0, MaxPoolSize)
	if match := members.Match; match != nil && len(match.Tags) == 0 && match.Name == "" && len(match.Addresses) == 0 {
		c.in("match").fail("it would match everything. Set tags, name or addresses")
	}
}

func (c fieldCheck) portPool(spec v1alpha1.PortPoolSpec) {
	c.exactlyOne(memberChoices(spec.PoolMembers)...)
	c.poolMembers(spec.PoolMembers)
	c.in("network").reference(spec.Network, cloud.KindNetwork)
	c.in("subnet").subnetOnNetwork(spec.Subnet, refOf(spec.Network))
	c.references("securityGroups", cloud.OrZero(spec.SecurityGroups), cloud.KindSecurityGroup)
	if spec.Match != nil {
		c.forbid("Berth changes nothing on the ports that match selects. Remove this", choice{"securityGroups", spec.SecurityGroups != nil})
	} else if spec.Network == nil && spec.Subnet == nil {
		c.fail("its ports have no network. Set network or subnet")
	}
	for i, address := range spec.Addresses {
		c.item("addresses", i).fixedAddress(address, spec.Network, spec.Subnet)
	}
}

func (c fieldCheck) publicIPPool(spec v1alpha1.PublicIPPoolSpec) {
	c.atMostOne(memberChoices(spec.PoolMembers)...)
	c.poolMembers(spec.PoolMembers)
	c.in("network").reference(spec.Network, cloud.KindNetwork)
	if spec.AWS != nil {
		c.in("aws.publicIPv4Pool").selector(spec.AWS.PublicIPv4Pool)
	}
	for i, address := range spec.Addresses {
		c.item("addresses", i).publicAddress(address)
	}
}

func (c fieldCheck) publicAddress(text string) {
	if address := parseAddress(text); address.IsValid() && c.inFamily(text, familyOf(address), v1alpha1.IPv4) {
		c.requireUnique("public", "the address "+text, "Use another")
	}
}

func (c fieldCheck) publicIPObject(request v1alpha1.PublicIPRequest) {
	if request.From != nil && refOf(request.From.PublicIP) != "" {
		c.in("from.publicIP").fail("a PublicIP cannot come from a PublicIP of the stack. Use %s directly", request.From.PublicIP.Ref)
		return
	}
	c.publicIP(&request)
}

func (c fieldCheck) publicIP(request *v1alpha1.PublicIPRequest) {
	if request == nil {
		return
	}
	from := request.From
	if from == nil {
		c.ownership(request.Ownership)
		c.in("network").reference(request.Network, cloud.KindNetwork)
		c.in("subnet").reference(request.Subnet, kindSubnet)
		c.in("address").publicAddress(request.Address)
		return
	}
	if refOf(from.PublicIP) == "" {
		c.atMostOne(choice{"from", true}, choice{"adopt", request.Adopt != nil}, choice{"network", request.Network != nil}, choice{"subnet", request.Subnet != nil},
			choice{"address", request.Address != ""})
	}
	c.in("from").exactlyOne(choice{"publicIP", from.PublicIP != nil}, choice{"pool", from.Pool != nil})
	c.in("from.pool").ownReference(from.Pool, cloud.KindPublicIPPool)
	switch at := c.in("from.publicIP"); {
	case !at.reference(from.PublicIP, cloud.KindPublicIP):
	case from.PublicIP.Ref == "":
		at.requireUniqueExisting(cloud.TypePublicIP, *from.PublicIP)
	default:
		key, settings := string(cloud.KindPublicIP.Key(from.PublicIP.Ref)), *request
		at.requireUnique("object", key, "A public address leads to one place")
		settings.From = nil
		c.forbid(key+" has its own settings. Move this there", setFields(settings)...)
	}
}
