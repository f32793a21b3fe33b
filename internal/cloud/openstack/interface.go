package openstack

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&interfaceKind) }

const typeInterface cloud.Type = "router interface"

// An interface is the port that Neutron makes when a router is given a subnet. See createInterface for its mark.
var interfaceKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: typeInterface, ListedWith: cloud.TypePort, Incidental: true, Supports: true},
	collection: ports,
	expand:     expandInterfaces,
	uses: func(r *cloud.Resource, _ cloud.Index) []cloud.Use {
		return hardUses(append(subnetIDs(r), r.Network, r.Text(fieldRouter))...)
	},
	get:     (*Driver).getInterface,
	create:  (*Driver).createInterface,
	setMark: (*Driver).markInterface,
	delete:  (*Driver).deleteInterface,
}

var interfaceOwners = []string{"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"}

func (p *portRecord) asInterface(r *cloud.Resource) *cloud.Resource {
	r.Type = typeInterface
	cloud.SetField(r, fieldRouter, p.DeviceID)
	cloud.SetField(r, fieldSubnet, cloud.Set(subnetIDs(r)...))
	if len(r.Addresses) > 0 {
		r.Identity = interfaceIdentity(r.Addresses[0].Subnet, r.Addresses[0].IP.String())
	}
	return r
}

func interfaceIdentity(subnet, address string) string { return "interface " + subnet + " " + address }

// interfaceKey names an interface after its subnet's reference, so that the order of the list does not matter.
func interfaceKey(router cloud.Key, subnet v1alpha1.Reference) cloud.Key {
	if subnet.Ref != "" {
		return router.Part("interface", strings.ReplaceAll(subnet.Ref, "/", "."))
	}
	return router.Part("interface", cloud.Hash(cloud.DigestLength, subnet.ID, subnet.Name, cloud.Set(subnet.Tags...).String()))
}

func expandInterfaces(e *expansion) {
	for routerKey, router := range cloud.All[*v1alpha1.Router](e.objects) {
		withIPv6 := map[cloud.Key]bool{}
		for i, ref := range router.Spec.Subnets {
			s, key := e.in(routerKey).item("subnets", i), interfaceKey(routerKey, ref)
			switch subnet, network := e.declaredSubnet(ref), cloud.SubnetKey(ref.Ref).Object(); {
			case subnet.Gateway == noGateway:
				s.refuse("subnet %s has no gateway address for the router to take; give it one", ref.Ref)
			case !cloud.RangeOf(subnet).Addr().Is6():
			case withIPv6[network]:
				s.refuse("a router can serve only one IPv6 subnet of a network; put %s on a network of its own", ref.Ref)
			default:
				withIPv6[network] = true
			}
			s.need(tagExtension)
			s.declare(routers, cloud.Desired{Key: key, Type: typeInterface, Spec: func(v cloud.View) cloud.Spec {
				return interfaceSpec(v, e.objects.CloudName(key), v.Need(routerKey), v.Resolve(cloud.TypeSubnet, ref))
			}})
		}
	}
}

// declaredSubnet returns the stack's subnet that a reference names, or an empty one.
func (e *expansion) declaredSubnet(ref v1alpha1.Reference) v1alpha1.Subnet {
	networkName, name, _ := strings.Cut(ref.Ref, "/")
	network := cloud.OrZero(cloud.Lookup[*v1alpha1.Network](e.objects, cloud.KindNetwork, networkName))
	if i := slices.IndexFunc(network.Spec.Subnets, func(s v1alpha1.Subnet) bool { return s.Name == name }); i >= 0 {
		return network.Spec.Subnets[i]
	}
	return v1alpha1.Subnet{}
}

func interfaceSpec(v cloud.View, name string, router, subnet *cloud.Resource) cloud.Spec {
	gateway := subnet.Text("gateway")
	spec := cloud.Spec{
		Fields: []cloud.Field{
			{Name: fieldRouter, Value: cloud.IDOf(router), Change: cloud.Replace},
			{Name: fieldSubnet, Value: cloud.IDOf(subnet), Change: cloud.Replace},
			defaultIf(true, setting(fieldName, cloud.InPlace, "name", name)),
		},
		Identity: interfaceIdentity(subnet.ID, gateway),
		Queue:    router.ID,
	}
	for _, existing := range interfacesOn(v, subnet.ID) {
		if existing.Text(fieldRouter) == router.ID {
			spec.Identity = existing.Identity
			return spec
		}
	}
	for _, other := range v.OfType(typeInterface) {
		// Neutron would add an IPv6 subnet to the router's IPv6 port on that network, so that port has to go first.
		if subnet.CIDR.Addr().Is6() && other.Text(fieldRouter) == router.ID && other.Network == subnet.Network &&
			slices.ContainsFunc(other.Addresses, func(a cloud.Address) bool { return a.IP.Is6() }) {
			spec.Identity = other.Identity
		}
	}
	if gateway == noGateway && subnet.Mark == nil {
		v.Refuse("subnet %s has no gateway address for the router to take; give it one", subnet.ID)
	}
	return spec
}

// interfacesOn returns the interfaces that the project has on a subnet.
func interfacesOn(index cloud.Index, subnet string) []*cloud.Resource {
	var found []*cloud.Resource
	for _, r := range index.OfType(typeInterface) {
		if slices.Contains(subnetIDs(r), subnet) {
			found = append(found, r)
		}
	}
	return found
}

// refersTo reports whether a reference stands for the subnet with that ID, without coming to depend on another.
func (e *expansion) refersTo(v cloud.View, ref v1alpha1.Reference, id string) bool {
	if ref.Ref == "" {
		found, _ := v.Find(cloud.Select(cloud.TypeSubnet, ref))
		return len(found) == 1 && found[0].ID == id
	}
	if subnet := v.ByID(id); v.Owns(subnet) && subnet.Mark != nil {
		return cloud.OrZero(v.Existing(cloud.SubnetKey(ref.Ref))).ID == id
	}
	return cloud.OrZero(e.declaredSubnet(ref).Adopt).ID == id
}

// deleteInterface has the router let go, which deletes the port too.
func (d *Driver) deleteInterface(ctx context.Context, live *cloud.Resource) error {
	if router := live.Text(fieldRouter); router != "" {
		err := d.send(ctx, routers.at(http.MethodPut, router, "remove_router_interface").with(attributes{"port_id": live.ID}))
		if statusOf(err) != http.StatusNotFound {
			return err
		}
	}
	return d.remove(ctx, ports, live.ID)
}
