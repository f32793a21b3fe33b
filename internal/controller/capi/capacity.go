package capi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

// reportCapacities gives each of the cluster's machine templates the capacity of its flavor. A template has
// no credentials of its own, so this waits until Cluster API has made the Cluster its owner.
func (p *pass) reportCapacities(ctx context.Context) error {
	var templates infrav1.BerthMachineTemplateList
	if err := p.Cache.List(ctx, &templates, client.InNamespace(p.Request.Namespace)); err != nil {
		return fmt.Errorf("reading the machine templates: %w", err)
	}
	for i := range templates.Items {
		template := &templates.Items[i]
		if clusterOf(template) != p.Request.Name || template.Status.Capacity != nil && template.Status.ObservedGeneration == template.Generation {
			continue
		}
		// A failure clears the status, which describes an earlier flavor.
		status, err := p.capacityOf(ctx, template)
		if err != nil {
			p.Event(template, corev1.EventTypeWarning, "UnknownCapacity", err.Error())
			p.Requeue(reconciler.WhileBlocked)
		}
		reconciler.StoreStatus(ctx, p.Pass, template, func(t *infrav1.BerthMachineTemplate) { t.Status = status })
	}
	return nil
}

func (p *pass) capacityOf(ctx context.Context, template *infrav1.BerthMachineTemplate) (status infrav1.BerthMachineTemplateStatus, err error) {
	spec := template.Spec.Template.Spec
	flavor := cloud.OrZero(spec.Flavor)
	if flavor.ID == "" && flavor.Name == "" {
		return status, errors.New("the template names no flavor")
	}
	selector := cloud.Select(cloud.TypeFlavor, flavor)
	found, err := p.session.Find(ctx, selector)
	if err != nil {
		return status, fmt.Errorf("looking for the %s: %w", selector, err)
	} else if found = slices.DeleteFunc(found, func(r *cloud.Resource) bool { return !selector.Matches(r) }); len(found) != 1 {
		return status, fmt.Errorf("the %s has %d matches, and needs one", selector, len(found))
	}
	hardware := found[0].Hardware
	status.ObservedGeneration, status.NodeInfo.Architecture = template.Generation, hardware.Architecture
	status.Capacity = map[string]resource.Quantity{
		"cpu":               *resource.NewQuantity(hardware.CPUs, resource.DecimalSI),
		"memory":            *resource.NewQuantity(hardware.MemoryMiB<<20, resource.BinarySI),
		"ephemeral-storage": *resource.NewQuantity(cmp.Or(int64(cloud.OrZero(spec.RootVolume).SizeGiB), hardware.DiskGiB)<<30, resource.BinarySI),
		"nvidia.com/gpu":    *resource.NewQuantity(hardware.NvidiaGPUs, resource.DecimalSI),
	}
	maps.DeleteFunc(status.Capacity, func(_ string, amount resource.Quantity) bool { return amount.IsZero() })
	return status, nil
}
