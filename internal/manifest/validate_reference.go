package manifest

import (
	"cmp"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// kindSubnet is what a ref of the form NETWORK/SUBNET names.
const kindSubnet cloud.Kind = "subnet"

func (c fieldCheck) wellFormed(ref *v1alpha1.Reference) bool {
	return ref != nil && c.coded(cloud.MalformedReference).exactlyOne(
		choice{"ref", ref.Ref != ""}, choice{"id", ref.ID != ""}, choice{"name", ref.Name != ""}, choice{"tags", len(ref.Tags) > 0})
}

// reference checks one that may be absent, and reports whether it is there and sound.
func (c fieldCheck) reference(ref *v1alpha1.Reference, kind cloud.Kind) bool {
	if !c.wellFormed(ref) {
		return false
	}
	if ref.Ref == "" || c.objects.Has(kind.Key(ref.Ref)) || kind == kindSubnet && c.subnets[ref.Ref] != nil {
		return true
	}
	c.in("ref").coded(cloud.MissingObject).dangling(ref.Ref, kind)
	return false
}

func (c fieldCheck) references(name string, refs []v1alpha1.Reference, kind cloud.Kind) {
	seen := distinct{}
	for i, ref := range refs {
		if at := c.item(name, i); at.reference(&ref, kind) {
			seen.add(at, describe(kind, ref))
		}
	}
}

// taggedReferences checks each reference whose field names a kind in its refersTo tag.
func (c fieldCheck) taggedReferences(spec any) {
	value := reflect.ValueOf(spec)
	for _, f := range fieldsOf(value.Type()) {
		if kind := value.Type().FieldByIndex(f.index).Tag.Get("refersTo"); kind != "" {
			c.in(f.name).reference(value.FieldByIndex(f.index).Interface().(*v1alpha1.Reference), cloud.Kind(strings.ToLower(kind)))
		}
	}
}

// ownReference checks a reference to what only a stack can have.
func (c fieldCheck) ownReference(ref *v1alpha1.Reference, kind cloud.Kind) {
	if c.reference(ref, kind) && ref.Ref == "" {
		c.fail("only a %s of this stack will do. Declare one, and write {ref: NAME}", kindName(kind))
	}
}

// selector checks a reference to what no stack can have.
func (c fieldCheck) selector(ref *v1alpha1.Reference) {
	if c.wellFormed(ref) && ref.Ref != "" {
		c.in("ref").fail("ref names an object of the stack, and this must exist already. Write {name: %s}", ref.Ref)
	}
}

func describe(kind cloud.Kind, ref v1alpha1.Reference) string {
	if ref.Ref != "" {
		return string(kind) + " " + ref.Ref
	}
	return cloud.Select(cloud.Type(kind), ref).String()
}

func kindName(kind cloud.Kind) string {
	name, _ := enumFormat(string(kind), kindNames)
	return cmp.Or(name, string(kind))
}

// maxSuggestions keeps thousands of dangling refs from each being compared with thousands of names.
const maxSuggestions = 50

func (c fieldCheck) dangling(name string, kind cloud.Kind) {
	wayOut := "Declare it, or select what exists by name, id or tags"
	if kind == kindSubnet {
		wayOut = "Write NETWORK/SUBNET, or select what exists by name, id or tags"
		if subnets := c.networks[name]; len(subnets) > 0 {
			c.fail("%q is a Network, and a subnet is needed. Did you mean %s?", name, subnets[0].ref)
			return
		}
	}
	if kind == cloud.KindServer {
		set, _, _ := kind.Key(name).SetMember()
		if object, ok := c.objects.Get(set).(*v1alpha1.ServerSet); ok {
			c.fail("there is no Server %q, as %s has replicas: %d. They count from %s-0", name, set, cloud.Replicas(object), set.Name())
			return
		}
		if c.objects.Has(cloud.KindServerSet.Key(name)) {
			c.fail("%q is a ServerSet, and one server is needed. Did you mean %s-0?", name, name)
			return
		}
	}
	if c.suggestions++; c.suggestions <= maxSuggestions {
		wayOut = suggest(name, c.namesOf(kind), wayOut)
	}
	if subnet := c.subnets[name]; subnet != nil && kind == cloud.KindNetwork {
		c.fail("%q is a subnet, and a Network is needed. Did you mean %s?", name, subnet.network)
		return
	}
	for _, other := range cloud.Kinds {
		if c.objects.Has(other.Key(name)) {
			c.fail("%q is a %s, and a %s is needed. %s", name, kindName(other), kindName(kind), wayOut)
			return
		}
	}
	c.fail("there is no %s %.80q in this stack. %s", kindName(kind), name, wayOut)
}

func (v *validator) namesOf(kind cloud.Kind) []string {
	if kind == kindSubnet {
		return slices.Sorted(maps.Keys(v.subnets))
	}
	var names []string
	for _, key := range v.keys {
		if key.Kind() == kind {
			names = append(names, key.Name())
		}
	}
	return names
}

// addressSource checks a source that must give an address of the family, if one is given.
func (c fieldCheck) addressSource(source v1alpha1.AddressSource, family v1alpha1.IPFamily) {
	if !c.exactlyOne(
		choice{"address", source.Address != ""}, choice{"server", source.Server != nil}, choice{"port", source.Port != nil && source.Server == nil},
		choice{"publicIP", source.PublicIP != nil}, choice{"loadBalancer", source.LoadBalancer != nil},
	) {
		return
	}
	c.in("subnet").reference(source.Subnet, kindSubnet)
	c.in("family").inFamily(string(source.Family), source.Family, family)
	need := addressNeed{cmp.Or(family, source.Family), c.subnetOf(source.Subnet)}
	if need.subnet != nil && !c.in("subnet").inFamily("subnet "+need.subnet.ref, familyOf(need.subnet.cidr.Addr()), need.family) {
		return
	}
	switch {
	case source.Server != nil:
		if c.in("server").reference(source.Server, cloud.KindServer) && c.in("port").portOfServer(source.Port) {
			c.addressOfServer("server", c.objects.Server(source.Server.Ref), source.Port, need)
		}
	case source.Port != nil:
		if c.in("port").reference(source.Port, cloud.KindPort) && !c.mayHave(c.portOptions(v1alpha1.ServerPort{From: &v1alpha1.PortSource{Port: source.Port}}), need) {
			c.in("port").lacks(cloud.KindPort.Key(source.Port.Ref), need)
		}
	case source.PublicIP != nil:
		c.in("publicIP").reference(source.PublicIP, cloud.KindPublicIP)
		c.in("publicIP").inFamily("a public address", v1alpha1.IPv4, need.family)
		c.forbid("a public address is on no subnet of the stack. Remove this", choice{"subnet", source.Subnet != nil})
	case source.LoadBalancer != nil:
		c.in("loadBalancer").reference(source.LoadBalancer, cloud.KindLoadBalancer)
		if balancer := cloud.Lookup[*v1alpha1.LoadBalancer](c.objects, cloud.KindLoadBalancer, source.LoadBalancer.Ref); balancer != nil {
			c.in("loadBalancer").inFamily(string(cloud.KeyOf(balancer)), c.balancerFamily(balancer.Spec), need.family)
		}
	default:
		if c.in("address").inFamily(source.Address, familyOf(parseAddress(source.Address)), need.family) {
			c.in("address").onSubnet(source.Address, need.subnet)
		}
	}
}

// portOfServer checks a reference that picks one of a server's ports, if it is there.
func (c fieldCheck) portOfServer(port *v1alpha1.Reference) bool {
	if c.wellFormed(port) && port.Name == "" {
		c.fail("beside a server, port picks one of that server's ports. Write {name: %s}", cmp.Or(port.Ref, "PORT"))
	}
	return port == nil || port.Name != ""
}

// addressOfServer reports whether the server, if it is the stack's, can have the address.
func (c fieldCheck) addressOfServer(field string, server *cloud.Server, port *v1alpha1.Reference, need addressNeed) bool {
	if server == nil || len(server.Ports) == 0 {
		return true
	}
	ports, key := server.Ports, server.Key
	if port != nil {
		names := cloud.Each(ports, func(port v1alpha1.ServerPort) string { return port.Name })
		i := slices.Index(names, port.Name)
		if i < 0 {
			c.in("port.name").fail("%s has no port %q. %s", key, port.Name, suggest(port.Name, names, "Use "+inWords(names, "or")))
			return false
		}
		ports, key = ports[i:i+1], server.InlineKey(ports[i])
	}
	if !c.anyMayHave(ports, need) {
		c.in(field).lacks(key, need)
		return false
	}
	return true
}

func (c fieldCheck) lacks(key cloud.Key, need addressNeed) {
	what := strings.TrimSpace(string(need.family) + " address")
	if need.subnet != nil {
		what += " on " + need.subnet.ref
	}
	c.fail("%s will have no %s. Give it one, or point at something that has", key, what)
}

// inFamily reports whether two families agree, as they do when either is unknown.
func (c fieldCheck) inFamily(what string, has, needed v1alpha1.IPFamily) bool {
	if has == "" || needed == "" || has == needed {
		return true
	}
	if what != string(has) {
		what += " is " + string(has) + ", which"
	}
	c.fail("%s does not go with %s. Use one family throughout", what, needed)
	return false
}

// parseAddress and parseCIDR give the zero value for what is absent, or has been reported as malformed.
func parseAddress(text string) netip.Addr {
	address, _ := netip.ParseAddr(text)
	return address
}

func parseCIDR(text string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(text)
	return prefix.Masked()
}

func familyOf(address netip.Addr) v1alpha1.IPFamily {
	if !address.IsValid() {
		return ""
	}
	return cloud.FamilyOf(address)
}
