package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

var errNoSubnet = errors.New("the cloud has none with that ID or name")

// findSubnets reads each subnet once, for its range and so its family. One that only an annotation names holds up only that Service.
func (p *pass) findSubnets(ctx context.Context) error {
	names := slices.Clone(p.options.Subnets)
	for _, service := range p.served {
		svc, _ := p.annotated(service)
		names = append(names, svc.namedSubnets()...)
	}
	p.environment.named, p.environment.unfound = map[string]*cloud.Resource{}, map[string]error{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		subnet, err := p.findSubnet(ctx, name)
		p.environment.named[name], p.environment.unfound[name] = subnet, err
		if cloud.ClassOf(err) == cloud.Retry {
			p.Requeue(reconciler.WhileWaiting)
		}
	}
	for _, id := range p.options.Subnets {
		if err := p.environment.unfound[id]; errors.Is(err, errNoSubnet) {
			return fmt.Errorf("the cloud has no subnet with the ID %q; correct the controller's --service-subnets", id)
		} else if err != nil {
			return err
		}
		p.environment.defaults = append(p.environment.defaults, p.environment.named[id])
	}
	return nil
}

func (p *pass) findSubnet(ctx context.Context, name string) (*cloud.Resource, error) {
	selectors := []cloud.Selector{{Type: cloud.TypeSubnet, Name: name}}
	if cloud.IsLabel(name, cloud.MaxObjectName) {
		selectors = slices.Insert(selectors, 0, cloud.Selector{Type: cloud.TypeSubnet, ID: name})
	}
	for _, selector := range selectors {
		switch found, err := p.session.Driver.Find(ctx, selector); {
		case err != nil && cloud.ClassOf(err) != cloud.NotFound:
			return nil, fmt.Errorf("looking for %s: %w", selector, err)
		case len(found) > 1:
			return nil, fmt.Errorf("the cloud has %d of that name; give an ID", len(found))
		case len(found) == 1:
			return found[0], nil
		}
	}
	return nil, errNoSubnet
}
