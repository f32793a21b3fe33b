package manifest

import (
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func memberChoices(members v1alpha1.PoolMembers) []choice {
	return []choice{{"match", members.Match != nil}, {"addresses", len(members.Addresses) > 0}, {"size", members.Size != nil}}
}

func (s site) poolMembers(members v1alpha1.PoolMembers) {
	s.in("size").between(members.Size, 0, MaxPoolSize)
	if match := members.Match; match != nil && len(match.Tags) == 0 && match.Name == "" && len(match.Addresses) == 0 {
		s.in("match").fail("it would match everything. Set tags, name or addresses")
	}
}

func (s site) portPool(spec v1alpha1.PortPoolSpec) {
	s.exactlyOne(memberChoices(spec.PoolMembers)...)
	s.poolMembers(spec.PoolMembers)
	s.in("network").reference(spec.Network, cloud.KindNetwork)
	s.in("subnet").subnetOnNetwork(spec.Subnet, refOf(spec.Network))
	s.references("securityGroups", cloud.OrZero(spec.SecurityGroups), cloud.KindSecurityGroup)
	if spec.Match != nil {
		s.forbid("Berth changes nothing on the ports that match selects. Remove this", choice{"securityGroups", spec.SecurityGroups != nil})
	} else if spec.Network == nil && spec.Subnet == nil {
		s.fail("its ports have no network. Set network or subnet")
	}
	for i, address := range spec.Addresses {
		s.item("addresses", i).fixedAddress(address, spec.Network, spec.Subnet)
	}
}

func (s site) publicIPPool(spec v1alpha1.PublicIPPoolSpec) {
	s.atMostOne(memberChoices(spec.PoolMembers)...)
	s.poolMembers(spec.PoolMembers)
	s.in("network").reference(spec.Network, cloud.KindNetwork)
	if spec.AWS != nil {
		s.in("aws.publicIPv4Pool").selector(spec.AWS.PublicIPv4Pool)
	}
	for i, address := range spec.Addresses {
		s.item("addresses", i).publicAddress(address)
	}
}

func (s site) publicAddress(text string) {
	if address := parseAddress(text); address.IsValid() && s.inFamily(text, familyOf(address), v1alpha1.IPv4) {
		s.take("public", "the address "+text, "Use another")
	}
}

func (s site) publicIPObject(request v1alpha1.PublicIPRequest) {
	if request.From != nil && refOf(request.From.PublicIP) != "" {
		s.in("from.publicIP").fail("a PublicIP cannot come from a PublicIP of the stack. Use %s directly", request.From.PublicIP.Ref)
		return
	}
	s.publicIP(&request)
}

func (s site) publicIP(request *v1alpha1.PublicIPRequest) {
	if request == nil {
		return
	}
	from := request.From
	if from == nil {
		s.ownership(request.Ownership)
		s.in("network").reference(request.Network, cloud.KindNetwork)
		s.in("address").publicAddress(request.Address)
		return
	}
	if refOf(from.PublicIP) == "" {
		s.atMostOne(choice{"from", true}, choice{"adopt", request.Adopt != nil}, choice{"network", request.Network != nil}, choice{"address", request.Address != ""})
	}
	s.in("from").exactlyOne(choice{"publicIP", from.PublicIP != nil}, choice{"pool", from.Pool != nil})
	s.in("from.pool").ownReference(from.Pool, cloud.KindPublicIPPool)
	switch at := s.in("from.publicIP"); {
	case !at.reference(from.PublicIP, cloud.KindPublicIP):
	case from.PublicIP.Ref == "":
		at.takeExisting(cloud.TypePublicIP, *from.PublicIP)
	default:
		key, settings := string(cloud.KindPublicIP.Key(from.PublicIP.Ref)), *request
		at.take("object", key, "A public address leads to one place")
		settings.From = nil
		s.forbid(key+" has its own settings. Move this there", setFields(settings)...)
	}
}
