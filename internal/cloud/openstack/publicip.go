package openstack

import (
	"cmp"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

// target is what a public address is put on.
type target struct {
	key cloud.Key
	// endpoint gives its port and IPv4 address.
	endpoint func(cloud.View) cloud.Endpoint
	// network and subnets are what the manifest says of where it is, for a plan made before it exists.
	network *v1alpha1.Reference
	subnets []v1alpha1.Reference
}

func portTarget(key cloud.Key, port v1alpha1.PortOptions) *target {
	t := &target{key: key, network: port.Network, endpoint: func(v cloud.View) cloud.Endpoint { return addressing.OfPort(v, key, v1alpha1.IPv4) }}
	for _, address := range cloud.OrZero(port.Addresses) {
		if address.Subnet != nil {
			t.subnets = append(t.subnets, *address.Subnet)
		}
	}
	return t
}

// stackNetwork returns the key of the stack's network that the target will be on, if that can be told.
func (t *target) stackNetwork() cloud.Key {
	if t.network != nil && t.network.Ref != "" {
		return cloud.KindNetwork.Key(t.network.Ref)
	}
	if len(t.subnets) > 0 && t.subnets[0].Ref != "" {
		return cloud.SubnetKey(t.subnets[0].Ref).Object()
	}
	return ""
}

func expandPublicIPs(e *expansion) {
	for key, address := range cloud.All[*v1alpha1.PublicIP](e.objects) {
		if origin := e.objects.PublicIPOrigin(address.Spec.PublicIPRequest); origin.Object != "" {
			e.in(key).at("from").refuse("a PublicIP cannot take another; have the port take %s", origin.Object)
		} else {
			e.in(key).declareAddress(key, address.Spec.PublicIPRequest, origin, nil)
		}
	}
	for key, object := range cloud.All[*v1alpha1.PublicIPPool](e.objects) {
		s, spec := e.in(key), object.Spec
		s.refuseAWS("aws", spec.AWS != nil)
		if !cloud.HasMembers(spec.PoolMembers) {
			continue
		}
		pool, members := cloud.NewPool(key, cloud.TypePublicIP, spec.PoolMembers, spec.Network, nil)
		e.Pools = append(e.Pools, pool)
		for _, member := range members {
			request := v1alpha1.PublicIPRequest{Ownership: v1alpha1.Ownership{Retain: spec.Retain}, Network: spec.Network, Address: member.Address}
			s.declareAddress(member.Key, request, cloud.PublicIPOrigin{}, nil)
		}
	}
}

// declarePublicIP gives a target its public address, if it asks for one, below the owner's key.
func (s specPath) declarePublicIP(owner cloud.Key, request *v1alpha1.PublicIPRequest, to *target) {
	if request == nil {
		return
	}
	s = s.at("publicIP")
	key, origin := owner.PublicIP(), s.objects.PublicIPOrigin(*request)
	switch {
	case origin.Object != "" && s.takers[origin.Object] != "":
		s.refuse("%s is taken by %s already; an address can be on one port", origin.Object, s.takers[origin.Object])
	case origin.Object != "":
		s.takers[origin.Object] = owner
		s.declareAttachment(key, origin.Object, to)
	case origin.Borrow != nil:
		s.declareAddress(key, *request, origin, nil)
		s.declareAttachment(key, key, to)
	default:
		s.declareAddress(key, *request, origin, to)
	}
}

// declareAddress declares an address itself. With a target it is created on its port, which Neutron allows only once.
func (s specPath) declareAddress(key cloud.Key, request v1alpha1.PublicIPRequest, origin cloud.PublicIPOrigin, to *target) {
	labels, network := v1alpha1.Labelling{Description: request.Description, Tags: request.Tags}, request.Network
	s.checkLabels(key, labels)
	if origin.Range != nil && request.Subnet == nil {
		network = cmp.Or(network, origin.Range.Spec.Network)
	}
	s.declare(floatingIPs, cloud.Desired{Key: key, Type: cloud.TypePublicIP, Ownership: request.Ownership, Borrow: origin.Borrow, Spec: func(v cloud.View) cloud.Spec {
		spec := cloud.Spec{Fields: labelFields(v, labels, "")}
		var path routerPath
		if to != nil {
			path = s.pathTo(v, to)
			spec.Fields, spec.Identity = append(spec.Fields, path.fields()...), path.identity()
		}
		if v.Live() == nil {
			v.RequestAddress(cloud.PublicRange, request.Address != "")
		}
		if request.Address != "" {
			spec.Fields = append(spec.Fields, setting("address", cloud.Refused, "floating_ip_address", canonicalAddress(request.Address)))
		}
		var subnet *cloud.Resource
		if request.Subnet != nil {
			if subnet = publicSubnet(v, request); v.Live() == nil {
				spec.Fields = append(spec.Fields, setting(fieldSubnet, cloud.Refused, "subnet_id", cloud.IDOf(subnet)))
			}
		}
		// Only a network that the request itself names is held against a live address.
		if request.Network != nil || request.Subnet != nil || v.Live() == nil && origin.Borrow == nil {
			spec.Fields = append(spec.Fields, setting(fieldNetwork, cloud.Refused, "floating_network_id", s.sourceNetwork(v, network, subnet, path)))
		}
		if origin.Borrow != nil {
			spec.Fields = slices.DeleteFunc(spec.Fields, func(f cloud.Field) bool { return f.Default })
		}
		return spec
	}})
}

// publicSubnet returns the subnet that a request names. Neutron does not say which an address came from, so its range must tell.
func publicSubnet(v cloud.View, request v1alpha1.PublicIPRequest) *cloud.Resource {
	subnet := hiddenSubnet(v, request.Subnet.ID)
	if subnet == nil {
		subnet = v.Resolve(cloud.TypeSubnet, *request.Subnet)
	}
	address := parseRange(cmp.Or(cloud.OrZero(v.Live()).Name, request.Address)).Addr()
	switch {
	case subnet.CIDR.Addr().Is6():
		v.Refuse("public addresses are IPv4, and %s is IPv6; choose another", subnet.Ref())
	case address.IsValid() && subnet.CIDR.IsValid() && !subnet.CIDR.Contains(address):
		v.Refuse("%s is outside %s (%s), and an address cannot move; name the subnet that holds it, or ask for a new address", address, subnet.Ref(), subnet.CIDR)
	case request.Network != nil && subnet.Network != "":
		if network := v.Resolve(cloud.TypeNetwork, *request.Network); network.Native != nil && network.ID != subnet.Network {
			v.Refuse("%s is not on %s; correct one of them, or remove network", subnet.Ref(), network.Ref())
		}
	}
	return subnet
}

// hiddenSubnet returns nil unless the ID is one that an external network lists and the project may not read, as on Zed.
func hiddenSubnet(v cloud.View, id string) *cloud.Resource {
	if id == "" {
		return nil
	}
	if found, known := v.Find(cloud.Selector{Type: cloud.TypeSubnet, ID: id}); len(found) > 0 || !known {
		return nil
	}
	external, known := v.Find(cloud.Selector{Type: cloud.TypeNetwork, External: true})
	if !known {
		return v.Unknown(cloud.TypeSubnet, "subnet "+id)
	}
	for _, network := range external {
		if slices.Contains(recordOf[networkRecord](network).Subnets, id) {
			return &cloud.Resource{Type: cloud.TypeSubnet, ID: id, Network: network.ID}
		}
	}
	return nil
}

// sourceNetwork returns the ID of the external network that a new address comes from.
func (e *expansion) sourceNetwork(v cloud.View, named *v1alpha1.Reference, subnet *cloud.Resource, path routerPath) cloud.Value {
	switch {
	case named != nil:
		return externalID(v, v.Resolve(cloud.TypeNetwork, *named))
	case subnet != nil:
		return externalID(v, addressing.NetworkOf(v, subnet))
	case !path.external.IsZero():
		return path.external
	case path.missing != "":
		v.Refuse("there is no router path: %s. List that subnet in a Router with a gateway, or remove publicIP", path.missing)
		return cloud.Placeholder("external network")
	}
	var gateways []v1alpha1.Reference
	for _, router := range e.routers {
		if gateway := router.Spec.Gateway; gateway != nil && gateway.Network != nil {
			gateways = append(gateways, *gateway.Network)
		}
	}
	if networks := cloud.ResolveAll(v, cloud.TypeNetwork, gateways); len(networks.Members()) == 1 {
		return networks
	}
	return soleExternalNetwork(v, "network")
}

// declareAttachment puts an address that outlives the target on it.
func (s specPath) declareAttachment(key, address cloud.Key, to *target) {
	s.declare(floatingIPs, cloud.Desired{Key: key.Part("attachment"), Of: address, Type: cloud.TypePublicIP, Spec: func(v cloud.View) cloud.Spec {
		path := s.pathTo(v, to)
		if live := v.Live(); live != nil && live.Identity != path.identity() {
			for _, other := range v.OfType(cloud.TypePublicIP) {
				switch {
				case other.Identity != path.identity():
				case v.Owns(other):
					v.Wait("waiting for %s to leave %s", other.Name, to.key)
				default:
					v.Refuse("%s has the public address %s (%s) already; detach that, or take it instead", to.key, other.Name, other.ID)
				}
			}
		}
		return cloud.Spec{Fields: path.fields()}
	}})
}

// detachUntakenAddresses takes each PublicIP that nothing asks for off the stack's port. On anybody else's it stays.
func (e *expansion) detachUntakenAddresses() {
	for key := range cloud.All[*v1alpha1.PublicIP](e.objects) {
		if e.takers[key] != "" {
			continue
		}
		e.in(key).declare(floatingIPs, cloud.Desired{Key: key.Part("attachment"), Of: key, Type: cloud.TypePublicIP, Spec: func(v cloud.View) cloud.Spec {
			live := v.Live()
			if live == nil || live.Port == "" || !v.Owns(v.ByID(live.Port)) && !v.Owns(balancerOn(v, live.Port)) {
				return cloud.Spec{}
			}
			return cloud.Spec{Fields: []cloud.Field{shownAs("", cloud.FieldPort, cloud.InPlace, "port_id", nil)}}
		}})
	}
}

// routerPath is the way from a target to the outside.
type routerPath struct {
	cloud.Endpoint
	// external is the ID of the network that the serving router's gateway is on.
	external cloud.Value
	// missing says why there is no path, when that is certain.
	missing string
}

func (p routerPath) identity() string { return associationIdentity(p.Port.ID, p.Value.String()) }

// fields both send the pair, since Neutron takes neither without the other.
func (p routerPath) fields() []cloud.Field {
	both := attributes{"port_id": p.Port.ID, "fixed_ip_address": p.Value}
	return []cloud.Field{
		{Name: cloud.FieldPort, Value: cloud.IDOf(p.Port), Change: cloud.InPlace, Native: both},
		{Name: fieldFixedAddress, Value: p.Value, Change: cloud.InPlace, Native: both},
	}
}

// pathTo waits for the stack's router and interface that serve a target, or else looks for anybody's.
func (e *expansion) pathTo(v cloud.View, to *target) routerPath {
	path := routerPath{Endpoint: to.endpoint(v)}
	if first, live := e.defaultRoutes[to.key], v.Live(); first != "" && (live == nil || live.Port == "") {
		v.Warn("a guest's default route is on its first port, %s, so this address will not answer; list its port first, or route its replies in the guest", first)
	}
	known, network := path.Subnet != "", to.stackNetwork()
	leadsTo := func(external cloud.Value) {
		if path.external.IsZero() {
			path.external = external
		}
	}
	for _, router := range e.routers {
		for _, ref := range router.Spec.Subnets {
			mayServe := !known && (network == "" && ref.Ref == "" || ref.Ref != "" && cloud.SubnetKey(ref.Ref).Object() == network)
			if router.Spec.Gateway != nil && (mayServe || known && e.refersTo(v, ref, path.Subnet)) {
				key := cloud.KeyOf(router)
				v.Need(interfaceKey(key, ref))
				leadsTo(gatewayNetwork(v, router.Spec.Gateway, v.Need(key)))
			}
		}
	}
	for _, attached := range interfacesOn(v, path.Subnet) {
		if router := v.ByID(attached.Text(fieldRouter)); router != nil {
			leadsTo(router.Fields[fieldGateway])
		}
	}
	// Another project's subnet is not listed, and nor is its router. Then only Neutron can tell.
	switch subnet := v.ByID(path.Subnet); {
	case !path.external.IsZero():
	case subnet != nil:
		path.missing = "no router with a gateway serves subnet " + cmp.Or(subnet.Name, subnet.ID) + ", which " + string(to.key) + " is on"
	case !known && network != "" && v.Need(network).Placeholder:
		path.missing = "no router with a gateway serves the subnet of " + string(network) + " that " + string(to.key) + " is on"
	case !known:
		path.external = cloud.Placeholder("external network of " + string(to.key))
	}
	return path
}
