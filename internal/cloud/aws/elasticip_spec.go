package aws

import (
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

const fieldIPv4Pool = "aws.publicIPv4Pool"

func expandPublicIPs(x *expander) {
	for key, object := range cloud.All[*v1alpha1.PublicIP](x.Objects) {
		if x.in(key).expandPublicIP(key, object.Spec.PublicIPRequest) != key {
			x.in(key).refuse("from", "a PublicIP cannot stand for another of the stack; use that one")
		}
		x.declare(cloud.Desired{Key: key.Part("association"), Type: cloud.TypePublicIP, Of: key, Spec: func(v cloud.View) cloud.Spec {
			if live := v.Live(); live != nil && !x.taken[key] && x.declares(v, v.ByID(live.Port)) {
				return specOf(nil, inPlace(cloud.FieldPort, "", ""))
			}
			return cloud.Spec{}
		}})
	}
	for key, object := range cloud.All[*v1alpha1.PublicIPPool](x.Objects) {
		s, spec := x.in(key), object.Spec
		s.openStackOnly(map[string]bool{"network": spec.Network != nil})
		if spec.Match != nil && spec.AWS != nil {
			s.refuse("aws", "a pool that matches existing addresses allocates none; remove match or aws")
		}
		pool, members := cloud.NewPool(key, cloud.TypePublicIP, spec.PoolMembers, nil, nil)
		x.expansion.Pools = append(x.expansion.Pools, pool)
		for _, member := range members {
			request := v1alpha1.PublicIPRequest{Ownership: v1alpha1.Ownership{Retain: spec.Retain}, Address: member.Address}
			s.declareElasticIP(member.Key, request, cloud.PublicIPOrigin{Range: object})
		}
	}
}

// declares reports whether the objects speak for a port, so that it should have no address that they do not give it.
func (x *expander) declares(v cloud.View, port *cloud.Resource) bool {
	if !v.Owns(port) {
		return false
	}
	if len(port.Claims) > 0 {
		port = v.ByID(port.Holder)
	}
	return v.Owns(port) && port.Mark != nil && x.Has(port.Mark.Key.Object())
}

// expandPublicIP returns the key of the address that answers a request: the given one, or a PublicIP object's.
func (s specPath) expandPublicIP(key cloud.Key, request v1alpha1.PublicIPRequest) cloud.Key {
	s.openStackOnly(map[string]bool{"network": request.Network != nil, "subnet": request.Subnet != nil})
	origin := s.PublicIPOrigin(request)
	if origin.Object != "" {
		s.taken[origin.Object] = true
		return origin.Object
	}
	s.declareElasticIP(key, request, origin)
	return key
}

func (s specPath) declareElasticIP(key cloud.Key, request v1alpha1.PublicIPRequest, origin cloud.PublicIPOrigin) {
	labels := s.labels(key, v1alpha1.Labelling{Description: request.Description, Tags: request.Tags}, nil)
	source := cloud.OrZero(cloud.OrZero(origin.Range).Spec.AWS)
	mayFallBack := source.Fallback == v1alpha1.FallbackAmazon
	s.declare(cloud.Desired{Key: key, Type: cloud.TypePublicIP, Ownership: request.Ownership, Borrow: origin.Borrow, Spec: func(v cloud.View) cloud.Spec {
		spec := specOf(labels)
		if v.Live() == nil {
			v.RequestAddress(cloud.PublicRange, request.Address != "")
		}
		if request.Address != "" && (v.Live() == nil || v.Live().State != cloud.Pending) {
			spec.Fields = append(spec.Fields, fixed(fieldAddress, request.Address))
		}
		fellBack := mayFallBack && v.Live().Text(fieldIPv4Pool) == amazon
		if source.PublicIPv4Pool != nil && !fellBack {
			spec.Fields = append(spec.Fields, atCreation(fieldIPv4Pool, cloud.IDOf(v.Resolve(typeIPv4Pool, *source.PublicIPv4Pool))))
		}
		spec.Native = mayFallBack
		return spec
	}})
}

// attachment says where a port's public address goes.
type attachment struct {
	// at is the key below which the address is kept.
	at   cloud.Key
	port cloud.Key
	// server is empty for a port that none has.
	server cloud.Key
	where  vpcRef
}

// expandPortAddress asks for a port's address, and then its association, which EC2 refuses while the instance is pending.
func (s specPath) expandPortAddress(request *v1alpha1.PublicIPRequest, to attachment) {
	if request == nil {
		return
	}
	address := s.at(fieldPublicIP).expandPublicIP(to.at.PublicIP(), *request)
	s.declare(cloud.Desired{Key: to.at.PublicIP().Part("association"), Type: cloud.TypePublicIP, Of: address, Spec: func(v cloud.View) cloud.Spec {
		port := v.Need(to.port)
		if v.Live() != nil && v.Live().Port == port.ID {
			return specOf(nil, inPlace(cloud.FieldPort, port.ID, ""))
		}
		if to.server != "" {
			v.Need(to.server)
		}
		s.needInternet(v, to.where, port.Network)
		private := addressing.OfPort(v, to.port, v1alpha1.IPv4).Value.String()
		for _, own := range rawOf[types.NetworkInterface](port).PrivateIpAddresses {
			// EC2 would displace it without a word.
			if other := v.ByID(cloud.OrZero(cloud.OrZero(own.Association).AllocationId)); cloud.OrZero(own.PrivateIpAddress) == private && other != nil && other.Port == port.ID && !v.Owns(other) {
				v.Refuse("%s has the public address %s already, which is not the stack's; disassociate it, or remove publicIP", port.Ref(), other.Name)
			}
		}
		return specOf(nil, inPlace(cloud.FieldPort, cloud.IDOf(port), private))
	}})
}
