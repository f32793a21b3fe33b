package audit

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

func (p *project) indexNetworkUse(item *inventory.Item) {
	switch {
	case item.Router != "":
		p.served[item.Router] = append(p.served[item.Router], item.Network)
		// On AWS the route tables of a VPC do not pass traffic to each other.
		if item.DeviceOwner != "" && !slices.Contains(p.routers[item.Network], item.Router) {
			p.routers[item.Network] = append(p.routers[item.Network], item.Router)
		}
	case item.Type == cloud.TypePort && !item.Plumbing, item.NextHop.IsValid():
		p.inhabited[item.Network] = true
	}
}

// isEmpty is false for a network whose ports may not all be seen, and for one that links routers.
func (p *project) isEmpty(id string) bool {
	network := p.byID[id]
	return network != nil && !network.Foreign && !p.inhabited[id] && len(p.routers[id]) < 2
}

func (p *project) judgeNetwork(network *inventory.Item) *judgement {
	if !p.isEmpty(network.ID) {
		return nil
	}
	return p.idle(network, EmptyNetwork, "no server, balancer or other port is on it")
}

func (p *project) judgeRouter(router *inventory.Item) *judgement {
	served := p.served[router.ID]
	switch {
	case slices.ContainsFunc(served, func(id string) bool { return !p.isEmpty(id) || p.byID[id].Shared }):
		return nil
	case len(served) > 0:
		return p.idle(router, IdleRouter, "nothing is on the networks that it serves")
	}
	return p.idle(router, IdleRouter, "it serves no subnet")
}
