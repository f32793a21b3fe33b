package openstack

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

// surveyPage keeps a Neutron without a page limit of its own from sending every port in one reply.
const surveyPage = "1000"

// Survey reads the whole project for an audit.
func (d *Driver) Survey(ctx context.Context) (*inventory.Survey, error) {
	survey := &inventory.Survey{AddressesFloat: true}
	own := url.Values{"project_id": {d.project.ID}}
	lists := []struct {
		collection
		filter url.Values
		items  []*inventory.Item
	}{
		// Other projects' ports on this one's networks may use its VIPs and groups, or be its next hops.
		{collection: ports, filter: url.Values{"limit": {surveyPage}}},
		{collection: servers},
		{collection: networkKind.collection, filter: own}, {collection: subnetKind.collection, filter: own}, {collection: routers, filter: own},
		{collection: trunks, filter: own}, {collection: floatingIPs, filter: own}, {collection: securityGroups, filter: own},
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for i := range lists {
		group.Go(func() (err error) {
			lists[i].items, err = d.surveyList(groupCtx, lists[i].collection, lists[i].filter)
			return err
		})
	}
	group.Go(func() (err error) {
		if survey.Items, err = d.surveyBalancers(groupCtx, own); statusOf(err) == http.StatusForbidden {
			survey.Notes, err = []string{"Octavia is closed to this user, so no load balancer was read."}, nil
		}
		return err
	})
	var disks []*inventory.Item
	var diskNotes []string
	group.Go(func() (err error) {
		if disks, err = d.surveyList(groupCtx, volumes, nil); statusOf(err) == http.StatusForbidden {
			diskNotes, err = []string{"Cinder is closed to this user, so no volume was read."}, nil
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	survey.Items, survey.Notes = append(survey.Items, disks...), append(survey.Notes, diskNotes...)
	for _, list := range lists {
		survey.Items = append(survey.Items, list.items...)
	}
	placeNextHops(survey.Items)
	var err error
	if survey.Limits, err = d.limits(ctx); err != nil {
		survey.Notes = append(survey.Notes, "The quotas could not be read: "+err.Error())
	}
	return survey, nil
}

func (d *Driver) surveyList(ctx context.Context, c collection, filter url.Values) ([]*inventory.Item, error) {
	if d.lacks(c.feature) != "" {
		return nil, nil
	}
	found, err := listAs(ctx, d, c, filter, d.itemsOf)
	return slices.Concat(found...), err
}

var serverID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// itemsOf lets go of the resource's record, which is most of its memory.
func (d *Driver) itemsOf(r *cloud.Resource) []*inventory.Item {
	common := standardOf(r)
	item := &inventory.Item{Resource: r, Description: common.Description, Foreign: isForeign(r), Changed: cmp.Or(time.Time(common.Updated), r.Created)}
	items := []*inventory.Item{item}
	switch rec := r.Native.(type) {
	case *portRecord:
		surveyPort(item, rec)
	case *networkRecord:
		item.Shared = isShared(r)
	case *volumeRecord:
		item.Changed, item.Active = cmp.Or(time.Time(rec.Updated), r.Created), r.Status != volumeAvailable && !strings.HasPrefix(r.Status, "error")
		for _, key := range slices.Sorted(maps.Keys(rec.Metadata)) {
			r.Tags = append(r.Tags, key+"="+rec.Metadata[key])
		}
	case *serverRecord:
		item.Uses = append(rec.volumeIDs(), cloud.Each(rec.standbyVolumes(), func(v volumeAttachment) string { return v.ID })...)
	case *subnetRecord:
		item.Uses = []string{r.Network}
	case *floatingIPRecord:
		item.Uses, item.Billed = []string{r.Port}, true
		// An address with port forwardings is in use, though it is on no port.
		for _, f := range rec.Forwardings {
			item.Uses, item.Managed = append(item.Uses, f.PortID), true
		}
	case *trunkRecord, *securityGroupRecord, *balancerRecord:
		item.Uses = cloud.Each(d.Uses(r, nil), func(use cloud.Use) string { return use.ID })
		item.Shared, item.Managed = common.Shared, r.Type == cloud.TypeSecurityGroup && r.Name == "default"
	case *poolRecord:
		item.Empty = len(rec.Members) == 0
	case *routerRecord:
		for _, route := range routesOf(r) {
			items = append(items, &inventory.Item{Resource: route, Uses: []string{r.ID}, Foreign: item.Foreign, Changed: item.Changed})
		}
	}
	r.Native = nil
	return items
}

// plumbingOwners are the device owners of the ports that Neutron adds to a network by itself.
var plumbingOwners = []string{"network:dhcp", "network:distributed", "network:router_centralized_snat"}

func surveyPort(item *inventory.Item, port *portRecord) {
	item.DeviceOwner, item.Active = port.DeviceOwner, port.Status == "ACTIVE"
	item.Uses = slices.Concat([]string{item.Network}, subnetIDs(item.Resource), port.Groups)
	if item.Type == typeInterface {
		item.Uses, item.Router = append(item.Uses, port.DeviceID), port.DeviceID
		return
	}
	item.Plumbing = slices.Contains(plumbingOwners, port.DeviceOwner)
	switch item.Fields = nil; {
	case port.DeviceOwner == inventory.KuryrOwner, port.DeviceOwner == inventory.SubportOwner, port.DeviceOwner == virtualOwner, port.isVIP():
	case item.Holder != "" && port.DeviceOwner != "compute:zun" && serverID.MatchString(item.Holder):
		item.Server = item.Holder
	default:
		item.Managed = item.Reserved != "" || item.Holder != ""
	}
}

func (d *Driver) surveyBalancers(ctx context.Context, own url.Values) ([]*inventory.Item, error) {
	found, err := d.surveyList(ctx, balancers, own)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	parts, err := d.surveyList(ctx, pools, own)
	if err != nil {
		return nil, err
	}
	served := map[string]bool{}
	for _, pool := range parts {
		served[pool.Text(fieldBalancer)] = served[pool.Text(fieldBalancer)] || !pool.Empty
	}
	for _, balancer := range found {
		balancer.Empty = !served[balancer.ID]
	}
	return found, nil
}

// placeNextHops leaves out those on other projects' subnets, where not every port can be seen.
func placeNextHops(items []*inventory.Item) {
	subnets, reached := map[string]*inventory.Item{}, map[string][]string{}
	for _, item := range items {
		switch {
		case item.Type == cloud.TypeSubnet && !item.Foreign:
			subnets[item.ID] = item
		case item.Type == typeInterface:
			reached[item.Text(fieldRouter)] = append(reached[item.Text(fieldRouter)], subnetIDs(item.Resource)...)
		}
	}
	for _, route := range items {
		if route.Type != cloud.TypeRoute {
			continue
		}
		hop, _ := netip.ParseAddr(route.Text(cloud.FieldNextHop))
		for _, id := range reached[route.Text(fieldRouter)] {
			if subnet := subnets[id]; subnet != nil && subnet.CIDR.Contains(hop) && subnet.Text(fieldGateway) != hop.String() {
				route.NextHop, route.Network = hop, subnet.Network
			}
		}
	}
}

func (d *Driver) limits(ctx context.Context) (map[cloud.Type]int, error) {
	var reply struct{ Quota map[string]int }
	err := d.send(ctx, request{service: neutron, method: http.MethodGet, path: "quotas/" + url.PathEscape(d.project.ID), into: &reply})
	limits := map[cloud.Type]int{}
	for t, name := range map[cloud.Type]string{
		cloud.TypePort: "port", cloud.TypePublicIP: "floatingip", cloud.TypeTrunk: "trunk", cloud.TypeSecurityGroup: "security_group",
	} {
		if limit, told := reply.Quota[name]; told && limit >= 0 {
			limits[t] = limit
		}
	}
	return limits, err
}

// Discard deletes a resource for an audit, whoever made it. Neutron deletes a port or address that is in use, so it is told the revision that was checked.
func (d *Driver) Discard(ctx context.Context, live *cloud.Resource) error {
	r := d.kinds[live.Type].at(http.MethodDelete, live.ID)
	switch {
	case live.Type == cloud.TypeRoute:
		_, err := d.WriteBatch(ctx, []cloud.Edit{{Live: live}})
		return err
	case live.Type == cloud.TypeLoadBalancer:
		r.query = url.Values{"cascade": {"true"}}
	case d.lacks(extension("revision-if-match")) == "":
		r.revision = &standardOf(live).Revision
	}
	return d.send(ctx, r)
}
