package aws

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// fit refuses what EC2 would refuse only at launch, when a predecessor has gone already. A dry run is not promised to find any of it.
type fit struct {
	cloud.View
	server *cloud.Server
	flavor string
	// info is zero while the instance type is not known.
	info types.InstanceTypeInfo
}

// lacks reports whether a list that EC2 gave is without the value.
func lacks[T ~string](list []T, value string) bool {
	return value != "" && len(list) > 0 && !slices.Contains(list, T(value))
}

func (f fit) checkImage(image types.Image) {
	id := cloud.OrZero(image.ImageId)
	switch {
	case image.State != "" && image.State != types.ImageStateAvailable:
		f.Refuse("image %s is %s; use one that is available", id, image.State)
	case lacks(cloud.OrZero(f.info.ProcessorInfo).SupportedArchitectures, string(image.Architecture)):
		f.Refuse("image %s is for %s, which %s cannot run; change one of them", id, image.Architecture, f.flavor)
	case image.BootMode != types.BootModeValuesUefiPreferred && lacks(f.info.SupportedBootModes, string(image.BootMode)):
		f.Refuse("image %s boots with %s, which %s cannot; change one of them", id, image.BootMode, f.flavor)
	case id != "" && !cloud.OrZero(image.EnaSupport) && cloud.OrZero(f.info.NetworkInfo).EnaSupport == types.EnaSupportRequired:
		f.Refuse("image %s lacks support for ENA, which %s needs; change one of them", id, f.flavor)
	}
}

func (f fit) checkOptions() {
	if cloud.OrZero(f.server.AWS).Spot != nil && lacks(f.info.SupportedUsageClasses, string(types.UsageClassTypeSpot)) {
		f.Refuse("%s is not sold as a Spot Instance; remove aws.spot, or use another instance type", f.flavor)
	}
	if ref := f.server.ServerGroup; ref != nil {
		strategy := rawOf[types.PlacementGroup](f.Resolve(cloud.TypeServerGroup, *ref)).Strategy
		if lacks(cloud.OrZero(f.info.PlacementGroupInfo).SupportedStrategies, string(strategy)) {
			f.Refuse("%s cannot be in a %s placement group; change the instance type or the group", f.flavor, strategy)
		}
	}
}

// checkPorts counts the addresses that a port is to have, since a plan sees it before its update.
func (f fit) checkPorts() {
	f.checkPortCount(len(f.server.Ports))
	for _, port := range f.server.Ports {
		key, named := f.server.PortKey(port), port.Addresses
		if object, ok := f.Manifest().Get(key).(*v1alpha1.Port); ok {
			named = object.Spec.Addresses
		}
		count := len(cloud.OrZero(named))
		if named == nil {
			count = len(ipv4Of(rawOf[types.NetworkInterface](f.Need(key))))
		}
		f.checkAddressCount(port.Name, count)
	}
}

func (f fit) checkPortCount(count int) {
	if most := cloud.OrZero(f.info.NetworkInfo).MaximumNetworkInterfaces; most != nil && count > int(*most) {
		f.Refuse("%s takes %d ports, not %d; use a larger instance type", f.flavor, *most, count)
	}
}

func (f fit) checkAddressCount(port string, count int) {
	if most := cloud.OrZero(f.info.NetworkInfo).Ipv4AddressesPerInterface; most != nil && count > int(*most) {
		f.Refuse("%s takes %d addresses on a port, and port %s has %d; use a larger instance type", f.flavor, *most, port, count)
	}
}

func (f fit) checkZone(zone string) {
	if zone == "" || f.info.InstanceType == "" {
		return
	}
	offerings, known := f.Find(cloud.Selector{Type: typeOffering, Name: f.flavor})
	zones := cloud.Each(offerings, func(r *cloud.Resource) string { return r.Zone })
	if known && !slices.Contains(zones, zone) {
		f.Refuse("%s does not offer %s; use another instance type, or one of the zones that do: [%s]", zone, f.flavor, cloud.Set(zones...))
	}
}
