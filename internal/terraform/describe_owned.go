package terraform

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
	"github.com/berth/berth/internal/engine"
)

// describeOwned adds what only the marks tell of a resource that the stack has. A block without that would make its parts anew.
func (r *objectResource) describeOwned(ctx context.Context, inputs values, live *cloud.Resource, seen *engine.Plan) error {
	if live.Mark.Retain {
		inputs[attrRetain] = true
	}
	if live.Type == cloud.TypeServer {
		orderPorts(inputs, live, seen)
	}
	nameParts("", map[string]any(inputs), live, seen)
	switch object := live.Mark.Key; live.Type {
	case cloud.TypeNetwork:
		if r.onAWS() && len(ownedAs(seen, func(key cloud.Key) bool { return key.Object() == object })) > 1 {
			inputs["internet_gateway"] = map[string]any{}
		}
	case cloud.TypeLoadBalancer:
		nameListeners(inputs, object, seen)
	case cloud.TypeServer:
		if generation, err := strconv.Atoi(live.Mark.Notes["generation"]); err == nil {
			inputs["generation"] = float64(generation)
		}
		return r.describeDataVolumes(ctx, inputs, object, seen)
	}
	return nil
}

// adoptedID returns the ID of the resource that a described part stands for.
func adoptedID(part any) string { return fieldsOf(fieldsOf(part)[attrAdopt]).text(attrID) }

// orderPorts restores what decides a server's primary address, which the cloud does not keep.
func orderPorts(inputs values, server *cloud.Resource, seen *engine.Plan) {
	nics, subnet := addressing.LiveNICs(seen.Observed(), server)
	position := func(port any) int {
		return slices.IndexFunc(nics, func(nic addressing.NIC) bool { return nic.Port().ID == adoptedID(port) })
	}
	slices.SortStableFunc(items(inputs[attrPorts]), func(a, b any) int { return cmp.Compare(position(a), position(b)) })
	for _, port := range items(inputs[attrPorts]) {
		if i := position(port); i >= 0 && nics[i].Primary {
			fieldsOf(port)["primary"] = true
		}
	}
	if subnet != "" {
		inputs["primary_subnet_id"] = subnet
	}
}

// nameParts gives the parts in an attribute's value the names in their marks, and turns those that are borrowed into references.
func nameParts(attribute string, value any, live *cloud.Resource, seen *engine.Plan) {
	for _, item := range items(value) {
		nameParts(attribute, item, live, seen)
	}
	part, id := fieldsOf(value), adoptedID(value)
	switch mark := cloud.OrZero(cloud.OrZero(seen.Observed().ByID(id)).Mark); {
	case id == "" || id == live.ID:
	case mark.Key.Object() == live.Mark.Key:
		if part[attrName] != nil {
			part[attrName] = mark.Key.Last()
		}
		if mark.Retain != live.Mark.Retain {
			part[attrRetain] = mark.Retain
		}
	case attribute == attrPorts || attribute == attrPublicIP:
		maps.DeleteFunc(part, func(field string, _ any) bool {
			return field != attrName && field != attrPublicIP && field != "primary"
		})
		part[strings.TrimSuffix(attribute, "s")+"_id"] = id
	}
	for field, inner := range part {
		nameParts(field, inner, live, seen)
	}
}

// nameListeners goes by port and protocol, as a listener has no adopt to tell its ID.
func nameListeners(inputs values, balancer cloud.Key, seen *engine.Plan) {
	for _, live := range ownedAs(seen, func(key cloud.Key) bool { return key == balancer.Part("listener", key.Last()) }) {
		port, protocol := cmp.Or(live.Text("port"), live.Text("listener port")), live.Text("protocol")
		if protocol == "TCP_UDP" {
			// AWS has one listener for the two, with the name of the TCP one.
			protocol = "TCP"
		}
		for _, item := range items(inputs["listeners"]) {
			if listener := fieldsOf(item); fmt.Sprint(listener["port"]) == port && listener["protocol"] == protocol {
				listener[attrName] = live.Mark.Key.Last()
			}
		}
	}
}

// describeDataVolumes moves a server's own volumes out of those that it only attaches.
func (s *session) describeDataVolumes(ctx context.Context, inputs values, server cloud.Key, seen *engine.Plan) error {
	attached := items(inputs["volumes"])
	for _, volume := range ownedAs(seen, func(key cloud.Key) bool { return key.Object() == server && isDataVolume(key) }) {
		own, err := s.describer(cloud.TypeVolume).describeLive(ctx, volume, false)
		if err != nil {
			return err
		}
		own[attrName] = volume.Mark.Key.Last()
		if s.onAWS() {
			// It is in its server's.
			delete(own, "zone")
		}
		if i := slices.IndexFunc(attached, func(a any) bool { return fieldsOf(a)["volume_id"] == volume.ID }); i >= 0 {
			put(own, []string{"device"}, fieldsOf(attached[i])["device"])
			attached = slices.Delete(attached, i, i+1)
		}
		inputs[attrDataVolumes] = append(items(inputs[attrDataVolumes]), map[string]any(own))
	}
	if delete(inputs, "volumes"); len(attached) > 0 {
		inputs["volumes"] = attached
	}
	return nil
}
