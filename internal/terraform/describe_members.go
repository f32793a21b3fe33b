package terraform

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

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
		if source := member.Text("aws.publicIPv4Pool"); source != "" && source != "amazon" {
			inputs["aws"] = map[string]any{"public_ipv4_pool_id": source}
		}
		if member.Mark.Retain {
			inputs[attrRetain] = true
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
	inputs := values{}
	for _, live := range servers {
		server, err := r.describer(cloud.TypeServer).describeLive(ctx, live, false)
		if err != nil || server == nil {
			return nil, err
		}
		if err := r.describeOwned(ctx, server, live, seen); err != nil {
			return nil, err
		}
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
	for _, volume := range items(server[attrDataVolumes]) {
		delete(fieldsOf(volume), "display_name")
	}
	for _, item := range items(server[attrPorts]) {
		port := fieldsOf(item)
		delete(port, "display_name")
		delete(fieldsOf(port["openstack"]), "mac_address")
		for _, address := range items(port[attrFixedIPs]) {
			delete(fieldsOf(address), "ip_address")
		}
	}
}
