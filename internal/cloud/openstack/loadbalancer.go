package openstack

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&balancerKind) }

var balancers = octaviaCollection("loadbalancer", func() record { return new(balancerRecord) })

var balancerKind = octaviaKind(kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeLoadBalancer, Cascades: []cloud.Type{typeListener}},
	collection: balancers,
	expand:     expandBalancers,
	uses: func(r *cloud.Resource, _ cloud.Index) []cloud.Use {
		return hardUses(r.Network, r.Text(fieldSubnet), r.Port)
	},
	list:   (*Driver).listBalancers,
	filter: byName,
	delete: func(d *Driver, ctx context.Context, live *cloud.Resource) error {
		r := balancers.at(http.MethodDelete, live.ID)
		if live.State == cloud.Failed {
			r.query = url.Values{"cascade": {"true"}}
		}
		return d.send(ctx, r)
	},
})

const fieldProvider = "provider"

type balancerRecord struct {
	provisioned
	Provider         string
	Listeners, Pools []idRef
	Address          string     `json:"vip_address"`
	PortID           string     `json:"vip_port_id"`
	SubnetID         string     `json:"vip_subnet_id"`
	NetworkID        string     `json:"vip_network_id"`
	FlavorID         string     `json:"flavor_id"`
	Zone             string     `json:"availability_zone"`
	QoSPolicy        string     `json:"vip_qos_policy_id"`
	MoreAddresses    []struct{} `json:"additional_vips"`
}

func (b *balancerRecord) resource(d *Driver) *cloud.Resource {
	r := b.describe(d, cloud.TypeLoadBalancer)
	r.Network, r.Port, r.Zone = b.NetworkID, b.PortID, b.Zone
	r.Addresses = addressesOf([]fixedIP{{b.SubnetID, b.Address}})
	// Only an active balancer takes a listener or pool, so one without any has carried nothing.
	r.Pristine = len(b.Listeners)+len(b.Pools) == 0
	r.NeverServed = r.Pristine && r.State != cloud.Ready
	cloud.SetField(r, fieldSubnet, b.SubnetID)
	cloud.SetField(r, "address", canonicalAddress(b.Address))
	cloud.SetField(r, fieldProvider, b.Provider)
	cloud.SetField(r, fieldFlavor, b.FlavorID)
	cloud.SetField(r, fieldZone, b.Zone)
	return r
}

// listBalancers returns the parts too. Members cost a call for each pool, so only the stack's are read.
func (d *Driver) listBalancers(ctx context.Context, stack string) ([]*cloud.Resource, error) {
	found, err := d.listOwn(ctx, balancers)
	// By default Octavia is closed to users without a role of its own, who can still run a stack that has no balancer.
	if statusOf(err) == http.StatusForbidden {
		return nil, fmt.Errorf("%w: %w", cloud.ErrListForbidden, err)
	}
	if err != nil || len(found) == 0 {
		return nil, err
	}
	byID := map[string]*cloud.Resource{}
	for _, r := range found {
		byID[r.ID] = r
	}
	for _, c := range []collection{listeners, pools, monitors} {
		parts, err := d.listOwn(ctx, c)
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			if part.Type == typePool && part.Mark != nil && (stack == "" || part.Mark.Stack == stack) {
				if err := ignoreNotFound(d.readMembers(ctx, part)); err != nil {
					return nil, err
				}
			}
			relatePart(part, byID)
			byID[part.ID], found = part, append(found, part)
		}
	}
	return found, nil
}

// relatePart fills in what only the other parts tell.
func relatePart(part *cloud.Resource, byID map[string]*cloud.Resource) {
	if pool := byID[part.Text(fieldPool)]; part.Type == typeMonitor && pool != nil {
		cloud.SetField(part, fieldBalancer, pool.Text(fieldBalancer))
	}
	// A pool that has no mark can be told only by its listener.
	if listener := byID[firstID(recordOf[poolRecord](part).Listeners)]; listener != nil && part.Mark == nil {
		part.Identity = poolIdentity(listener.Identity)
	}
	// Only the balancer tells whether a change is under way: parts that were made in one request with it may stay pending for ever.
	if balancer := byID[part.Text(fieldBalancer)]; balancer != nil && (part.State == cloud.Ready || part.State == cloud.Pending) {
		if part.State = cloud.Ready; balancer.State == cloud.Pending {
			part.State, part.Status = cloud.Pending, balancer.Status
		}
		// The ovn provider reports the balancer active after each member of a batch.
		if balancer.Text(fieldProvider) == providerOVN && recordOf[poolRecord](part).membersPending {
			part.State, part.Status = cloud.Pending, "PENDING_UPDATE"
		}
	}
}

func expandBalancers(e *expansion) {
	for key, balancer := range cloud.All[*v1alpha1.LoadBalancer](e.objects) {
		s, spec, options := e.in(key), balancer.Spec, cloud.OrZero(balancer.Spec.OpenStack)
		s.checkText(spec.Labelling, roomBesideMark(e.objects.Stack.Name, key), longestText)
		s.refuseAWS("aws", spec.AWS != nil)
		if len(cloud.OrZero(options.Flavor).Tags) > 0 {
			s.at("openstack.flavor").refuse("flavors have no tags; select it by name or id")
		}
		if len(spec.Subnets) != 1 {
			s.at("subnets").refuse("a balancer has one subnet on OpenStack, and this lists %d", len(spec.Subnets))
			continue
		}
		if spec.PublicIP != nil && cloud.RangeOf(e.declaredSubnet(spec.Subnets[0])).Addr().Is6() {
			s.at("publicIP").refuse("public addresses are IPv4, and the balancer's subnet is IPv6; remove publicIP")
		}
		s.declare(balancers, cloud.Desired{Key: key, Type: cloud.TypeLoadBalancer, Ownership: spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
			return cloud.Spec{Fields: slices.Concat(labelFields(v, spec.Labelling, e.objects.CloudName(key)), balancerFields(v, spec), e.providerFields(v, spec), vipTagFields(v))}
		}})
		s.declarePublicIP(key, spec.PublicIP, balancerTarget(key, spec.Subnets[0]))
		for i, listener := range spec.Listeners {
			s.item("listeners", i).declareListener(frontend{Listener: listener, balancer: key, subnet: spec.Subnets[0], provider: options.Provider})
		}
	}
}

// madeForPrefix and a stack's name are a tag on a balancer and on its port. Credentials that may
// not list balancers see from the port that the stack has one. It is part of the stored format.
const madeForPrefix = "berth.for."

const fieldVIPTag = "tag of its port"

// vipTagFields puts the balancer's tag on a port that lacks it.
func vipTagFields(v cloud.View) []cloud.Field {
	live := cloud.OrZero(v.Live())
	if port := v.ByID(live.Port); port != nil && port.MadeFor == "" && live.Mark != nil && slices.Contains(live.Tags, madeForPrefix+live.Mark.Stack) {
		return []cloud.Field{{Name: fieldVIPTag, Value: cloud.ValueOf(live.Mark.Stack), Change: cloud.InPlace, First: true, Quiet: true, On: port, Native: live.Mark.Stack}}
	}
	return nil
}

func (d *Driver) tagVIP(ctx context.Context, balancer *cloud.Resource, stack string) error {
	_, err := d.swapTags(ctx, ports, balancer.Port, nil, nil, []string{madeForPrefix + stack})
	return err
}

func balancerFields(v cloud.View, spec v1alpha1.LoadBalancerSpec) []cloud.Field {
	subnet, options, flavor := v.Resolve(cloud.TypeSubnet, spec.Subnets[0]), cloud.OrZero(spec.OpenStack), cloud.Value{}
	if v.Live() == nil {
		v.RequestAddress(subnet.ID, spec.Address != "")
	}
	if options.Flavor != nil {
		flavor = cloud.IDOf(v.Resolve(typeBalancerFlavor, *options.Flavor))
	}
	return written(
		setting(fieldSubnet, cloud.Refused, "vip_subnet_id", cloud.IDOf(subnet)),
		setting("address", cloud.Refused, "vip_address", spec.Address),
		setting(fieldFlavor, cloud.Refused, "flavor_id", flavor),
		setting(fieldZone, cloud.Refused, "availability_zone", options.Zone),
	)
}

func balancerTarget(key cloud.Key, subnetRef v1alpha1.Reference) *target {
	return &target{key: key, subnets: []v1alpha1.Reference{subnetRef}, endpoint: func(v cloud.View) cloud.Endpoint {
		balancer, subnet := v.Need(key), v.Resolve(cloud.TypeSubnet, subnetRef)
		if subnet.CIDR.Addr().Is6() {
			v.Refuse("public addresses are IPv4, and the balancer's subnet is IPv6; remove publicIP")
		}
		at := cloud.Endpoint{Value: balancer.Fields["address"], Port: &cloud.Resource{Type: cloud.TypePort, ID: balancer.Port}}
		if !subnet.Placeholder {
			at.Subnet = subnet.ID
		}
		if at.Value.IsZero() || balancer.Port == "" {
			at.Value, at.Port = cloud.Placeholder("address of "+string(key)), cloud.NewPlaceholder(cloud.TypePort, "port of "+string(key))
		}
		return at
	}}
}
