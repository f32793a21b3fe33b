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

// describeSet gives the servers a template, and each an entry of instances for where it differs.
func (r *objectResource) describeSet(ctx context.Context, seen *engine.Plan, key cloud.Key) (values, error) {
	servers := ownedAs(seen, func(part cloud.Key) bool { return part == part.Object() && isOf(part, key) })
	if len(servers) == 0 {
		return nil, fmt.Errorf("stack %s has no server %s-0, %[2]s-1 and so on; give a set's name, or take other servers with adopt in instances", r.stack.Name, key.Name())
	}
	var template values
	described, replicas := map[int]values{}, 0
	for _, live := range servers {
		server, err := r.describer(cloud.TypeServer).describeLive(ctx, live, false)
		if err != nil || server == nil {
			return nil, err
		}
		if err := r.describeOwned(ctx, server, live, seen); err != nil {
			return nil, err
		}
		forgetAdopt(map[string]any(server))
		r.forgetOwn(server, live.Mark.Key)
		_, index, _ := live.Mark.Key.SetMember()
		if described[index], replicas = server, index+1; template == nil {
			template = server.clone()
			delete(template, attrDisplayName)
			if stem, numbered := strings.CutSuffix(server.text(attrDisplayName), fmt.Sprint("-", index)); numbered && stem != "" {
				template[attrDisplayName] = stem
			}
		}
		keepShared(template, server)
	}
	inputs := values{"replicas": float64(replicas), "template": map[string]any(template)}
	for index, server := range described {
		inherited := template.clone()
		if stem := template.text(attrDisplayName); stem != "" {
			inherited[attrDisplayName] = fmt.Sprint(stem, "-", index)
		}
		for name, value := range server {
			if !reflect.DeepEqual(value, inherited[name]) {
				put(inputs, []string{"instances", strconv.Itoa(index), name}, value)
			}
		}
	}
	return inputs, nil
}

// keepShared drops from a template what a server lacks, since an entry of instances can take nothing away.
func keepShared(template, server values) {
	for name, value := range template {
		if name == attrPorts || name == attrDataVolumes {
			template[name] = cloud.Where(items(value), func(part any) bool {
				own := itemNamed(server[name], fieldsOf(part)[attrName])
				keepShared(fieldsOf(part), own)
				return own != nil
			})
		}
		if server[name] == nil {
			delete(template, name)
		}
	}
}

// forgetOwn drops what no two servers of a set can share, and the names that each has by default.
func (s *session) forgetOwn(server values, key cloud.Key) {
	forgetDefaultName := func(of values, key cloud.Key) {
		if of[attrDisplayName] == cloud.NewObjects(s.stack).CloudName(key) {
			delete(of, attrDisplayName)
		}
	}
	delete(server, attrName)
	forgetDefaultName(server, key)
	for _, item := range items(server[attrDataVolumes]) {
		volume := fieldsOf(item)
		forgetDefaultName(volume, key.Part("volume", volume.text(attrName)))
	}
	for _, item := range items(server[attrPorts]) {
		port := fieldsOf(item)
		forgetDefaultName(port, key.Part("port", port.text(attrName)))
		delete(fieldsOf(port["openstack"]), "mac_address")
		for _, address := range items(port[attrFixedIPs]) {
			delete(fieldsOf(address), "ip_address")
		}
	}
}
