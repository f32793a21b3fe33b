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
		Labelling: labelling(r), Ownership: im.Adopt(r), Zone: r.Zone,
		Image: &v1alpha1.Reference{ID: r.Fields[fieldImage]}, Flavor: named(r.Fields[fieldFlavor]),
		SSHKey: named(r.Fields[fieldSSHKey]), ServerGroup: named(r.Fields[fieldServerGroup]),
		AWS: &v1alpha1.AWSServer{InstanceProfile: r.Fields[fieldProfile], RequireIMDSv2: new(r.Fields[fieldIMDSv2] == "true")},
	}
	if r.Fields[fieldSpot] != "" {
		template.AWS.Spot = &v1alpha1.AWSSpot{}
	}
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

func (im *importer) port(r *cloud.Resource) {
	im.add(r, &v1alpha1.Port{Spec: v1alpha1.PortSpec{PortOptions: im.portOptions(r), PublicIP: im.addressOn(r)}})
}

func (im *importer) portOptions(r *cloud.Resource) v1alpha1.PortOptions {
	eni := rawOf[types.NetworkInterface](r)
	if cloud.OrZero(eni.RequesterManaged) {
		im.fail("%s is managed by an AWS service, which removes it; leave it out", r.Ref())
	}
	ips := ipv4Of(eni)
	slices.Sort(ips[1:])
	options := v1alpha1.PortOptions{
		Labelling: labelling(r), Ownership: im.Adopt(r),
		Addresses: new(cloud.Each(ips, func(ip string) v1alpha1.PortAddress {
			return v1alpha1.PortAddress{Subnet: new(im.Ref(cloud.OrZero(eni.SubnetId))), Address: ip}
		})),
	}
	if groups := slices.Sorted(slices.Values(groupsOf(eni))); len(groups) > 0 {
		options.SecurityGroups = new(cloud.Each(groups, im.Ref))
	}
	if r.Fields[fieldSourceDestCheck] == "false" {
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
	l := labelling(r)
	return &v1alpha1.PublicIPRequest{Ownership: im.Adopt(r), Description: l.Description, Tags: l.Tags}
}

func (im *importer) publicIP(r *cloud.Resource) {
	im.add(r, &v1alpha1.PublicIP{Spec: v1alpha1.PublicIPSpec{PublicIPRequest: *im.publicIPRequest(r)}})
}
