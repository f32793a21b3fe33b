package aws

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func named(name string) *v1alpha1.Reference {
	if name == "" {
		return nil
	}
	return &v1alpha1.Reference{Name: name}
}

func (im *importer) server(r *cloud.Resource) {
	template := v1alpha1.ServerTemplate{
		Labelling: im.labelling(r), Ownership: im.Adopt(r), Zone: r.Zone,
		Image: &v1alpha1.Reference{ID: r.Text(fieldImage)}, Flavor: named(r.Text(fieldFlavor)),
		SSHKey: named(r.Text(fieldSSHKey)), ServerGroup: named(r.Text(fieldServerGroup)),
		AWS: &v1alpha1.AWSServer{InstanceProfile: r.Text(fieldProfile), RequireIMDSv2: new(r.Text(fieldIMDSv2) == "true")},
	}
	if r.Text(fieldSpot) != "" {
		template.AWS.Spot = &v1alpha1.AWSSpot{}
	}
	instance := rawOf[types.Instance](r)
	if isStopped(instance) && !im.TakesOwned {
		template.PowerState = v1alpha1.PowerStopped
	}
	template.AWS.MetadataHopLimit = cloud.OrZero(instance.MetadataOptions).HttpPutResponseHopLimit
	im.volumes(r, &template)
	metadata := cloud.OrZero(instance.MetadataOptions)
	im.OmitWhere(r, map[string]bool{
		"any user data, protection, CPU and credit options; a successor would need them": true,
		"its detailed monitoring": cloud.OrZero(instance.Monitoring).State == types.MonitoringStateEnabled, "its tenancy": isDedicated(cloud.OrZero(instance.Placement).Tenancy),
		"its hibernation": cloud.OrZero(cloud.OrZero(instance.HibernationOptions).Configured), "its enclave": cloud.OrZero(cloud.OrZero(instance.EnclaveOptions).Enabled),
		"its capacity reservation": instance.CapacityReservationId != nil, "its licences": len(instance.Licenses) > 0, "its Spot price": template.AWS.Spot != nil,
		"its other metadata options": metadata.HttpEndpoint == types.InstanceMetadataEndpointStateDisabled || metadata.InstanceMetadataTags == types.InstanceMetadataTagsStateEnabled,
	})
	index := func(port *cloud.Resource) int32 {
		return cloud.OrZero(cloud.OrZero(rawOf[types.NetworkInterface](port).Attachment).DeviceIndex)
	}
	ports := slices.DeleteFunc(slices.Clone(im.byType[cloud.TypePort]), func(port *cloud.Resource) bool { return port.Holder != r.ID })
	slices.SortStableFunc(ports, func(a, b *cloud.Resource) int { return cmp.Compare(index(a), index(b)) })
	for i, port := range ports {
		template.Ports = append(template.Ports, v1alpha1.ServerPort{Name: fmt.Sprint("eth", i), PortOptions: im.portOptions(port), PublicIP: im.addressOn(port)})
	}
	im.add(r, &v1alpha1.Server{Spec: v1alpha1.ServerSpec{ServerTemplate: template}})
}

// volumes describes for a stack's own instance only those that Berth attached.
func (im *importer) volumes(r *cloud.Resource, server *v1alpha1.ServerTemplate) {
	instance := rawOf[types.Instance](r)
	// Plans go by the record of what Berth launched, where there is one.
	root := v1alpha1.RootVolume{Retain: r.Text(fieldRetainRoot) == "true"}
	if read, _ := fmt.Sscanf(r.Text(fieldRootVolume), "%d GiB %s", &root.SizeGiB, &root.Type); read > 0 {
		server.RootVolume = &root
	}
	for _, id := range attachedVolumes(instance) {
		mapping, volume := mappingOf(instance, id), im.byID[id]
		goes := cloud.OrZero(mapping.Ebs.DeleteOnTermination)
		switch {
		case im.TakesOwned && !slices.Contains(r.Attached, id):
		case volume != nil && im.isRoot(volume):
			raw := rawOf[types.Volume](volume)
			if r.Text(fieldRootVolume) == "" {
				server.RootVolume = &v1alpha1.RootVolume{SizeGiB: cloud.OrZero(raw.Size), Type: string(raw.VolumeType), Retain: !goes}
			}
			im.OmitWhere(volume, map[string]bool{"its tags": len(volume.Tags) > 0, "its key, IOPS and throughput": ebsOptionsOf(raw) != nil})
		case im.Whole && !im.Adopted[id]:
			im.Omit(r, "that it has volume %s", id)
		default:
			server.Volumes = append(server.Volumes, v1alpha1.VolumeAttachment{Volume: im.Ref(id), Device: cloud.OrZero(mapping.DeviceName)})
			im.OmitWhere(r, map[string]bool{"that volume " + id + " is deleted with it": goes})
		}
	}
}

func (im *importer) volume(r *cloud.Resource) {
	if im.isRoot(r) {
		im.Refuse("%s is the root of %s; import that instead", r.Ref(), r.AttachedTo)
	} else if r.MultiAttach && !im.TakesOwned {
		im.Refuse("%s may be on several servers, and a Volume is on one; refer to it by id instead", r.Ref())
	}
	raw := rawOf[types.Volume](r)
	spec := v1alpha1.VolumeOptions{
		Labelling: im.labelling(r), Ownership: im.Adopt(r), SizeGiB: cloud.OrZero(raw.Size), Type: string(raw.VolumeType), Zone: r.Zone,
		Encrypted: new(cloud.OrZero(raw.Encrypted)), AWS: ebsOptionsOf(raw),
	}
	if snapshot := cloud.OrZero(raw.SnapshotId); snapshot != "" {
		spec.Snapshot = &v1alpha1.Reference{ID: snapshot}
	}
	im.add(r, &v1alpha1.Volume{Spec: v1alpha1.VolumeSpec{VolumeOptions: spec}})
}

// ebsOptionsOf leaves out the rates that EBS reports for a type that has no such setting.
func ebsOptionsOf(volume types.Volume) *v1alpha1.AWSVolume {
	options, limits := v1alpha1.AWSVolume{KMSKey: cloud.OrZero(volume.KmsKeyId)}, volumeTypes[volume.VolumeType]
	if limits.iops != (span{}) {
		options.IOPS = volume.Iops
	}
	if limits.throughput != (span{}) {
		options.Throughput = volume.Throughput
	}
	if options == (v1alpha1.AWSVolume{}) {
		return nil
	}
	return &options
}

func (im *importer) port(r *cloud.Resource) {
	im.add(r, &v1alpha1.Port{Spec: v1alpha1.PortSpec{PortOptions: im.portOptions(r), PublicIP: im.addressOn(r)}})
}

func (im *importer) portOptions(r *cloud.Resource) v1alpha1.PortOptions {
	eni := rawOf[types.NetworkInterface](r)
	if cloud.OrZero(eni.RequesterManaged) {
		im.Refuse("%s is managed by an AWS service, which removes it; leave it out", r.Ref())
	}
	im.OmitWhere(r, map[string]bool{
		"its IPv6 addresses": len(eni.Ipv6Addresses) > 0, "its prefixes": len(eni.Ipv4Prefixes)+len(eni.Ipv6Prefixes) > 0,
		"its type": eni.InterfaceType == types.NetworkInterfaceTypeEfa, "its connection tracking timeouts": eni.ConnectionTrackingConfiguration != nil,
		"its automatic public address": automaticAddress(eni) != "",
	})
	ips := ipv4Of(eni)
	slices.Sort(ips[1:])
	options := v1alpha1.PortOptions{
		Labelling: im.labelling(r), Ownership: im.Adopt(r),
		Addresses: new(cloud.Each(ips, func(ip string) v1alpha1.PortAddress {
			return v1alpha1.PortAddress{Subnet: new(im.Ref(cloud.OrZero(eni.SubnetId))), Address: ip}
		})),
	}
	if groups := slices.Sorted(slices.Values(groupsOf(eni))); len(groups) > 0 {
		options.SecurityGroups = new(cloud.Each(groups, im.Ref))
	}
	if r.Text(fieldSourceDestCheck) == "false" {
		options.AWS = &v1alpha1.AWSPort{SourceDestCheck: new(false)}
	}
	return options
}

func (im *importer) addressOn(port *cloud.Resource) *v1alpha1.PublicIPRequest {
	for _, address := range im.byType[cloud.TypePublicIP] {
		if address.Port == port.ID {
			return im.publicIPRequest(address)
		}
	}
	return nil
}

func (im *importer) publicIPRequest(r *cloud.Resource) *v1alpha1.PublicIPRequest {
	l := im.labelling(r)
	im.OmitWhere(r, map[string]bool{"that it is from pool " + r.Text(fieldIPv4Pool): r.Text(fieldIPv4Pool) != amazon})
	return &v1alpha1.PublicIPRequest{Ownership: im.Adopt(r), Description: l.Description, Tags: l.Tags}
}

func (im *importer) publicIP(r *cloud.Resource) {
	im.add(r, &v1alpha1.PublicIP{Spec: v1alpha1.PublicIPSpec{PublicIPRequest: *im.publicIPRequest(r)}})
}
