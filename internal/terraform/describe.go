package terraform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
	"github.com/berth/berth/internal/engine"
)

// describe puts the inputs of an imported resource in its state, from which Terraform can generate a block.
func (r *objectResource) describe(ctx context.Context, state values, pending *imported) error {
	seen, err := r.engine.Status(ctx, nil)
	if err != nil {
		return err
	}
	var inputs values
	switch {
	case r.isSet():
		inputs, err = r.describeSet(ctx, seen, r.key(state))
	case r.isPool():
		inputs = describePool(seen, r.key(state))
	default:
		inputs, err = r.describeResource(ctx, seen, pending)
	}
	forgetAdopt(map[string]any(inputs))
	for name, value := range inputs {
		if state[name] == nil {
			state[name] = value
		}
	}
	return err
}

func (r *objectResource) describeResource(ctx context.Context, seen *engine.Plan, pending *imported) (values, error) {
	live, err := r.find(ctx, pending.ID)
	if err != nil || live == nil {
		return nil, err
	}
	if live.Mark == nil && r.attributes.named(attrAdopt) == nil {
		return nil, fmt.Errorf("only a %s that the stack made can be imported; have the servers refer to this one instead", r.main)
	}
	inputs, err := r.describeLive(ctx, live, pending.Moved)
	switch {
	case err != nil || inputs == nil:
	case live.Mark != nil:
		nameParts(inputs, live, seen)
		if r.main == cloud.TypeNetwork && r.stack.Spec.AWS != nil && len(ownedAs(seen, func(key cloud.Key) bool { return key.Object() == live.Mark.Key })) > 1 {
			inputs["internet_gateway"] = map[string]any{}
		}
		// A route's mark has only the digest of its name, which then serves as the name.
		inputs[attrName] = cmp.Or(live.Mark.Key.Name(), live.Mark.Digest)
	case inputs[attrAdopt] != nil:
		if pending.Moved {
			// The other provider has a port's public address and trunk as resources of their own.
			delete(inputs, attrPublicIP)
			delete(inputs, "trunk")
		}
		pending.Adoption = inputs.clone()
	}
	return inputs, err
}

// describeLive returns inputs that have an adopt wherever a resource can be adopted as described.
func (r *objectResource) describeLive(ctx context.Context, live *cloud.Resource, anyHolder bool) (values, error) {
	if inputs := describeByFields(live); inputs != nil {
		inputs[attrName] = cloud.Names{}.For(live.Name, string(cloud.KeyOf(r.blank).Kind()), cloud.MaxObjectName)
		return inputs, nil
	}
	if live.Mark != nil || anyHolder {
		object, err := r.connected.Describe(ctx, live)
		if err != nil {
			return nil, err
		}
		return r.inputsOf(object)
	}
	imported, err := r.driver.Import(ctx, []cloud.Selector{{Type: r.main, ID: live.ID}})
	for _, object := range imported.Objects {
		if cloud.KindName(object) == cloud.KindName(r.blank) {
			return r.inputsOf(object)
		}
	}
	return nil, err
}

// describeByFields is for the types that the drivers describe only along with another, or not at all.
func describeByFields(live *cloud.Resource) values {
	switch live.Type {
	case cloud.TypeSubnet:
		return describeSubnet(live)
	case cloud.TypeRoute:
		hop := "next_hop"
		if !strings.ContainsAny(live.Text(cloud.FieldNextHop), ".:") {
			hop = "next_hop_port_id"
		}
		return values{"router_id": live.Text("router"), "destination_cidr": live.Text("destination"), hop: live.Text(cloud.FieldNextHop)}
	case cloud.TypeServerGroup:
		strategies := map[string]v1alpha1.PlacementPolicy{"cluster": v1alpha1.Affinity, "spread": v1alpha1.AntiAffinity, "partition": v1alpha1.SoftAntiAffinity}
		return values{"policy": cmp.Or(live.Text("policy"), string(strategies[live.Text("strategy")]))}
	}
	return nil
}

func describeSubnet(live *cloud.Resource) values {
	inputs := values{attrAdopt: map[string]any{attrID: live.ID}}
	var pools, routes []any
	for _, route := range live.Fields["hostRoutes"].Texts() {
		destination, hop, _ := strings.Cut(route, " via ")
		routes = append(routes, map[string]any{"destination": destination, "next_hop": hop})
	}
	for _, span := range live.Fields["allocationPools"].Texts() {
		start, end, _ := strings.Cut(span, "-")
		pools = append(pools, map[string]any{"start": start, "end": end})
	}
	tags := slices.DeleteFunc(slices.Clone(live.Tags), func(tag string) bool {
		key, _, _ := strings.Cut(tag, "=")
		return cloud.IsReserved(key) || key == "Name" || key == "Description" || strings.HasPrefix(key, "aws:")
	})
	for at, value := range map[string]any{
		attrNetworkID: live.Network, "cidr": live.Text("cidr"), "zone": live.Zone, "display_name": live.Text("displayName"), "description": live.Text("description"),
		attrTags: anyList(tags), "gateway": live.Text("gateway"), "dns_servers": anyList(strings.Fields(strings.ReplaceAll(live.Text("dnsServers"), ",", " "))), "allocation_pools": pools, "host_routes": routes,
		"openstack.ipv6_mode": live.Text("ipv6Mode"), "aws.map_public_ip_on_launch": live.Text("aws.mapPublicIPOnLaunch") == "true",
	} {
		if all, isList := value.([]any); !reflect.ValueOf(value).IsZero() && (!isList || len(all) > 0) {
			put(inputs, strings.Split(at, "."), value)
		}
	}
	if live.Text("dhcp") == "false" {
		put(inputs, []string{"openstack", "dhcp"}, false)
	}
	return inputs
}

// describeDataVolumes moves a server's own volumes out of those that it only attaches.
func describeDataVolumes(inputs values, server cloud.Key, seen *engine.Plan) {
	for _, volume := range ownedAs(seen, func(key cloud.Key) bool { return key == server.Part("volume", key.Last()) }) {
		size, _ := strconv.ParseFloat(volume.Text(compute.FieldSize), 64)
		own := map[string]any{attrName: volume.Mark.Key.Last(), "size_gib": size, "retain": volume.Mark.Retain}
		others := slices.DeleteFunc(items(inputs["volumes"]), func(attachment any) bool {
			if fieldsOf(attachment)["volume_id"] != volume.ID {
				return false
			}
			put(own, []string{"device"}, fieldsOf(attachment)["device"])
			return true
		})
		if delete(inputs, "volumes"); len(others) > 0 {
			inputs["volumes"] = others
		}
		inputs[attrDataVolumes] = append(items(inputs[attrDataVolumes]), own)
	}
}

// nameParts gives the parts of a resource that the stack has the names in their marks, and turns those that it borrows into references.
func nameParts(inputs values, live *cloud.Resource, seen *engine.Plan) {
	object := live.Mark.Key
	var name func(attribute string, value any)
	name = func(attribute string, value any) {
		for _, item := range items(value) {
			name(attribute, item)
		}
		part := fieldsOf(value)
		id := fieldsOf(part[attrAdopt]).text(attrID)
		switch key := cloud.OrZero(cloud.OrZero(seen.Observed().ByID(id)).Mark).Key; {
		case id == "" || id == live.ID:
		case key.Object() == object && part[attrName] != nil:
			part[attrName] = key.Last()
		case key.Object() != object && (attribute == attrPorts || attribute == attrPublicIP):
			maps.DeleteFunc(part, func(field string, _ any) bool { return field != attrName && field != attrPublicIP })
			part[strings.TrimSuffix(attribute, "s")+"_id"] = id
		}
		for field, inner := range part {
			name(field, inner)
		}
	}
	name("", map[string]any(inputs))
	describeDataVolumes(inputs, object, seen)
	for _, item := range items(inputs["listeners"]) {
		for _, part := range seen.Owned() {
			key, listener := cloud.OrZero(part.Mark).Key, fieldsOf(item)
			if key == object.Part("listener", key.Last()) && part.Text("port") == fmt.Sprint(listener["port"]) && part.Text("protocol") == listener["protocol"] {
				listener[attrName] = key.Last()
			}
		}
	}
}

// ownedAs returns the resources whose key passes the test, in the order of their keys.
func ownedAs(seen *engine.Plan, test func(cloud.Key) bool) []*cloud.Resource {
	found := slices.DeleteFunc(seen.Owned(), func(r *cloud.Resource) bool { return r.Mark == nil || r.Mark.Stack != seen.Stack || !test(r.Mark.Key) })
	slices.SortFunc(found, func(a, b *cloud.Resource) int { return cloud.CompareKeys(a.Mark.Key, b.Mark.Key) })
	return found
}

// describePool tells a pool from the members that the stack keeps. One that only matches has none.
func describePool(seen *engine.Plan, key cloud.Key) values {
	inputs, size := values{}, 0.0
	var addresses []any
	for _, member := range ownedAs(seen, func(part cloud.Key) bool { return part.Object() == key }) {
		if address, fixed := strings.CutPrefix(member.Mark.Key.Last(), "at-"); fixed {
			addresses = append(addresses, address)
			inputs["addresses"] = addresses
		} else {
			size++
			inputs["size"] = size
		}
		switch {
		case member.Type == cloud.TypePort && len(member.Addresses) == 1:
			inputs["subnet_id"] = member.Addresses[0].Subnet
		case member.Network != "":
			inputs[attrNetworkID] = member.Network
		}
		if groups := groupsOf(member); len(groups) > 0 {
			inputs[attrGroupIDs] = anyList(groups)
		}
	}
	return inputs
}

// describeSet takes the first server for the template, and gives each other an entry of instances for where it differs.
func (r *objectResource) describeSet(ctx context.Context, seen *engine.Plan, key cloud.Key) (values, error) {
	servers := ownedAs(seen, func(part cloud.Key) bool { return part == part.Object() && isOf(part, key) })
	if len(servers) == 0 {
		return nil, fmt.Errorf("stack %s has no server %s-0, %[2]s-1 and so on; give a set's name, or take other servers with adopt in instances", r.stack.Name, key.Name())
	}
	single := &objectResource{kind: kinds()[slices.IndexFunc(kinds(), func(k *kind) bool { return k.main == cloud.TypeServer })], session: r.session}
	inputs := values{}
	for _, live := range servers {
		server, err := single.describeLive(ctx, live, false)
		if err != nil || server == nil {
			return nil, err
		}
		nameParts(server, live, seen)
		forgetAdopt(map[string]any(server))
		forgetOwn(server)
		_, index, _ := live.Mark.Key.SetMember()
		if inputs["replicas"] = float64(index + 1); inputs["template"] == nil {
			inputs["template"] = map[string]any(server)
			continue
		}
		for name, value := range server {
			if !reflect.DeepEqual(value, fieldsOf(inputs["template"])[name]) {
				put(inputs, []string{"instances", strconv.Itoa(index), name}, value)
			}
		}
	}
	return inputs, nil
}

// forgetOwn drops what no two servers of a set can share.
func forgetOwn(server values) {
	delete(server, attrName)
	delete(server, "display_name")
	for _, item := range items(server[attrPorts]) {
		port := fieldsOf(item)
		delete(port, "display_name")
		delete(fieldsOf(port["openstack"]), "mac_address")
		for _, address := range items(port[attrFixedIPs]) {
			delete(fieldsOf(address), "ip_address")
		}
	}
}

func forgetAdopt(value any) {
	if fieldsOf(fieldsOf(value)[attrAdopt]) != nil {
		delete(fieldsOf(value), attrAdopt)
	}
	for _, field := range fieldsOf(value) {
		forgetAdopt(field)
	}
	for _, item := range items(value) {
		forgetAdopt(item)
	}
}
