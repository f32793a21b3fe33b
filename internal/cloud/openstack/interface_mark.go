package openstack

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// createInterface has Neutron make the port, since one made beforehand cannot take a SLAAC subnet's gateway, and
// drags that subnet along when it is meant for another. Neutron's port has no mark, so a tag on the router owns it
// from before it exists until it has one.
func (d *Driver) createInterface(ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
	router, subnet := creation.Spec.Text(fieldRouter), creation.Spec.Text(fieldSubnet)
	tag := []string{cloud.Tag{Role: cloud.InterfaceTag, Mark: creation.Mark, Part: cloud.InterfaceHash(subnet)}.String()}
	if _, err := d.swapTags(ctx, routers, router, nil, nil, tag); err != nil {
		return nil, err
	}
	var reply struct {
		Port string `json:"port_id"`
	}
	r := routers.at(http.MethodPut, router, "add_router_interface").with(attributes{"subnet_id": subnet})
	r.into = &reply
	if err := d.send(ctx, r); err != nil {
		return nil, err
	}
	port, err := d.put(ctx, ports, reply.Port, attributes{"name": creation.Spec.Text(fieldName), "description": creation.Mark.String()})
	if err != nil {
		return nil, err
	}
	_, err = d.swapTags(ctx, routers, router, tag, tag, nil)
	return port, err
}

// interfaceTags returns the tags with which a router's own stack owns interfaces.
func interfaceTags(router *cloud.Resource) []string {
	return tagsWhere(router.Tags, cloud.InterfaceTag, func(t cloud.Tag) bool { return router.Mark != nil && t.Mark.Stack == router.Mark.Stack })
}

func isUnmarkedInterface(r *cloud.Resource) bool { return r.Type == typeInterface && r.Mark == nil }

// markFromRouters gives each interface that has no mark the one that its router holds for it, if any.
func markFromRouters(found, routers []*cloud.Resource) {
	for _, router := range routers {
		for _, text := range interfaceTags(router) {
			tag, _ := cloud.ParseTag(text)
			if hasKey(router.Mark) {
				tag.Mark.ObjectDigest = router.Mark.Key.ObjectDigest()
			}
			for _, r := range found {
				if isUnmarkedInterface(r) && r.Text(fieldRouter) == router.ID && cloud.InterfaceHash(r.Text(fieldSubnet)) == tag.Part {
					r.Mark, r.MarkIncomplete, recordOf[portRecord](r).routerTags = &tag.Mark, true, []string{text}
				}
			}
		}
	}
}

// listPorts reads the routers too, if one of them may hold an interface's mark.
func (d *Driver) listPorts(ctx context.Context, _ string) ([]*cloud.Resource, error) {
	found, err := d.listOwn(ctx, ports)
	if err != nil || !slices.ContainsFunc(found, isUnmarkedInterface) {
		return found, err
	}
	all, err := d.listOwn(ctx, routers)
	markFromRouters(found, all)
	return found, err
}

func (d *Driver) getInterface(ctx context.Context, id string) (*cloud.Resource, error) {
	r, err := d.read(ctx, ports, id)
	if err != nil || !isUnmarkedInterface(r) {
		return r, err
	}
	all, err := d.listOwn(ctx, routers)
	markFromRouters([]*cloud.Resource{r}, all)
	return r, err
}

func (d *Driver) markInterface(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	marked, err := d.markNeutron(ctx, live, mark)
	if err != nil {
		return nil, err
	}
	tags := recordOf[portRecord](live).routerTags
	_, err = d.swapTags(ctx, routers, live.Text(fieldRouter), tags, tags, nil)
	return marked, err
}

// markRouter also drops the tags of interfaces, once each port that exists has its own.
func (d *Driver) markRouter(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	stale := interfaceTags(live)
	if len(stale) == 0 {
		return d.markNeutron(ctx, live, mark)
	}
	attached, err := d.list(ctx, ports, url.Values{"device_id": {live.ID}})
	if err != nil {
		return nil, err
	}
	markFromRouters(attached, []*cloud.Resource{live})
	for _, port := range attached {
		if mark != nil && len(recordOf[portRecord](port).routerTags) > 0 {
			if _, err := d.markNeutron(ctx, port, port.Mark); err != nil {
				return nil, err
			}
		}
	}
	if _, err := d.swapTags(ctx, routers, live.ID, live.Tags, stale, nil); err != nil {
		return nil, err
	}
	_, err = d.markNeutron(ctx, live, mark)
	return nil, err
}
