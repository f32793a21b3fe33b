package aws

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

func init() {
	register(kind{
		TypeInfo: cloud.TypeInfo{Type: cloud.TypePort},
		keys:     []string{"port/*", "portpool/*/member/*", "server/*/port/*"},
		expand:   expandPorts,
		list:     (*Driver).listInterfaces,
		uses:     interfaceUses,
		create:   (*Driver).createInterface,
		update:   (*Driver).updateInterface,
		delete:   (*Driver).deleteInterface,
	})
}

// hiddenInterfaces are part of a gateway or balancer, which is listed in their stead.
var hiddenInterfaces = []types.NetworkInterfaceType{types.NetworkInterfaceTypeNatGateway, "nat_gateway", types.NetworkInterfaceTypeNetworkLoadBalancer}

// plainInterfaces are the types that users make for their own instances.
var plainInterfaces = []types.NetworkInterfaceType{"", types.NetworkInterfaceTypeInterface, types.NetworkInterfaceTypeEfa}

func groupsOf(eni types.NetworkInterface) []string {
	return cloud.Each(eni.Groups, func(group types.GroupIdentifier) string { return cloud.OrZero(group.GroupId) })
}

func ipv4Of(eni types.NetworkInterface) []string {
	all := cloud.Each(eni.PrivateIpAddresses, func(a types.NetworkInterfacePrivateIpAddress) string { return cloud.OrZero(a.PrivateIpAddress) })
	return append([]string{cloud.OrZero(eni.PrivateIpAddress)}, cloud.Without(all, []string{cloud.OrZero(eni.PrivateIpAddress)})...)
}

func readInterface(eni types.NetworkInterface, t tags) *cloud.Resource {
	subnet := cloud.OrZero(eni.SubnetId)
	r := cloud.Resource{
		Type: cloud.TypePort, ID: cloud.OrZero(eni.NetworkInterfaceId), Status: string(eni.Status),
		Network: cloud.OrZero(eni.VpcId), Zone: cloud.OrZero(eni.AvailabilityZone), MAC: cloud.OrZero(eni.MacAddress),
	}
	for _, ip := range ipv4Of(eni) {
		r.Addresses = append(r.Addresses, addresses(&ip, subnet, "")...)
	}
	r.Fields = cloud.Fields{
		fieldNetwork: cloud.ValueOf(r.Network), fieldSubnet: cloud.ValueOf(subnet), fieldZone: cloud.ValueOf(r.Zone), fieldDescription: valueAt(eni.Description),
		cloud.FieldAddresses: cloud.AddressSet(r.Addresses), fieldFirstAddress: valueAt(eni.PrivateIpAddress),
		fieldSecurityGroups:  cloud.Set(groupsOf(eni)...),
		fieldSourceDestCheck: cloud.ValueOf(eni.SourceDestCheck == nil || *eni.SourceDestCheck),
	}
	for _, address := range eni.Ipv6Addresses {
		r.Addresses = append(r.Addresses, addresses(address.Ipv6Address, subnet, "")...)
	}
	attached := eni.Attachment != nil && eni.Attachment.Status != types.AttachmentStatusDetached
	if attached {
		r.Holder = cloud.OrZero(eni.Attachment.InstanceId)
	}
	// A pod's branch interface is in use without an attachment, and only its type tells.
	if cloud.OrZero(eni.RequesterManaged) || attached && r.Holder == "" || !slices.Contains(plainInterfaces, eni.InterfaceType) {
		r.Reserved = managedByService
	}
	return resource(r, eni, t)
}

// automaticAddress returns the public address that Amazon lends an interface while its instance runs, if any.
func automaticAddress(eni types.NetworkInterface) string {
	if public := cloud.OrZero(eni.Association); cloud.OrZero(public.IpOwnerId) == amazon && public.AllocationId == nil {
		return cloud.OrZero(public.PublicIp)
	}
	return ""
}

func interfaceUses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	eni := rawOf[types.NetworkInterface](r)
	uses := standsOn(append(groupsOf(eni), cloud.OrZero(eni.SubnetId))...)
	if automaticAddress(eni) != "" {
		uses = append(uses, cloud.Use{ID: gatewayOf(index, r.Network)})
	}
	return uses
}

func (d *Driver) listInterfaces(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeNetworkInterfacesInput{
		Filters: filters(selector, "network-interface-id", byNameTag), IncludeManagedResources: new(true), MaxResults: new(pageSize),
	}
	enis, err := everyPage(ctx, ec2.NewDescribeNetworkInterfacesPaginator(d.ec2, input),
		func(page *ec2.DescribeNetworkInterfacesOutput) []types.NetworkInterface {
			return page.NetworkInterfaces
		})
	if err != nil {
		return nil, err
	}
	enis = slices.DeleteFunc(enis, func(eni types.NetworkInterface) bool { return slices.Contains(hiddenInterfaces, eni.InterfaceType) })
	ports := cloud.Each(enis, func(eni types.NetworkInterface) *cloud.Resource { return readInterface(eni, fromEC2(eni.TagSet)) })
	return ports, d.reserveAutoAssigning(ctx, ports)
}

// fixedIPs returns the addresses that are asked for by value, and how many more are left to EC2.
func fixedIPs(field cloud.Field) (ips []string, open int32) {
	wanted, _ := field.Native.([]addressing.Request)
	for _, address := range wanted {
		if address.IP.IsValid() {
			ips = append(ips, address.IP.String())
		} else {
			open++
		}
	}
	return ips, open
}

func (d *Driver) createInterface(ctx context.Context, c creation) (*cloud.Resource, error) {
	input := &ec2.CreateNetworkInterfaceInput{
		SubnetId: c.value(fieldSubnet), Description: c.value(fieldDescription), TagSpecifications: c.tags.on(types.ResourceTypeNetworkInterface),
	}
	input.Groups, _ = c.Spec.Field(fieldSecurityGroups).Native.([]string)
	ips, _ := fixedIPs(c.Spec.Field(cloud.FieldAddresses))
	for i, ip := range ips {
		input.PrivateIpAddresses = append(input.PrivateIpAddresses, types.PrivateIpAddressSpecification{PrivateIpAddress: &ip, Primary: new(i == 0)})
	}
	return d.withToken(c, cloud.OrZero(input.SubnetId), func(token *string) (*cloud.Resource, error) {
		input.ClientToken = token
		reply, err := d.ec2.CreateNetworkInterface(ctx, input)
		if err != nil {
			return nil, addressTaken(err)
		}
		eni := cloud.OrZero(reply.NetworkInterface)
		return readInterface(eni, c.replied(eni.TagSet)), nil
	})
}

// addressTaken keeps a fixed address that another interface has from being waited for without end.
func addressTaken(err error) error {
	if hasCode(err, "InvalidIPAddress.InUse") {
		return reclassify(err, cloud.Stale)
	}
	return err
}

func (d *Driver) updateInterface(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	eni := rawOf[types.NetworkInterface](live)
	input := &ec2.ModifyNetworkInterfaceAttributeInput{NetworkInterfaceId: &live.ID}
	switch field.Name {
	case cloud.FieldAddresses:
		return d.setPrivateAddresses(ctx, live, field)
	case fieldDescription:
		eni.Description = new(field.Value.String())
		input.Description = &types.AttributeValue{Value: eni.Description}
	case fieldSecurityGroups:
		input.Groups = field.Native.([]string)
		eni.Groups = cloud.Each(input.Groups, func(id string) types.GroupIdentifier { return types.GroupIdentifier{GroupId: &id} })
	case fieldSourceDestCheck:
		eni.SourceDestCheck = new(field.Native.(bool))
		input.SourceDestCheck = &types.AttributeBooleanValue{Value: eni.SourceDestCheck}
	}
	_, err := d.ec2.ModifyNetworkInterfaceAttribute(ctx, input)
	return readInterface(eni, tagsOf(live)), err
}

// setPrivateAddresses leaves the request that is not safe to repeat, for any addresses, until last.
func (d *Driver) setPrivateAddresses(ctx context.Context, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	eni := rawOf[types.NetworkInterface](live)
	ips, open := fixedIPs(field)
	if extra := cloud.Without(ipv4Of(eni), ips); len(extra) > 0 {
		if _, err := d.ec2.UnassignPrivateIpAddresses(ctx, &ec2.UnassignPrivateIpAddressesInput{NetworkInterfaceId: &live.ID, PrivateIpAddresses: extra}); err != nil {
			return nil, err
		}
	}
	if missing := cloud.Without(ips, ipv4Of(eni)); len(missing) > 0 {
		_, err := d.ec2.AssignPrivateIpAddresses(ctx, &ec2.AssignPrivateIpAddressesInput{NetworkInterfaceId: &live.ID, PrivateIpAddresses: missing, AllowReassignment: new(false)})
		if err != nil {
			return nil, addressTaken(err)
		}
	}
	if open > 0 {
		reply, err := d.ec2.AssignPrivateIpAddresses(ctx, &ec2.AssignPrivateIpAddressesInput{NetworkInterfaceId: &live.ID, SecondaryPrivateIpAddressCount: &open})
		if err != nil {
			return nil, err
		}
		assigned := cloud.Each(reply.AssignedPrivateIpAddresses, func(a types.AssignedPrivateIpAddress) string { return cloud.OrZero(a.PrivateIpAddress) })
		ips = append(ips, cloud.Without(assigned, ips)...)
	}
	eni.PrivateIpAddresses = cloud.Each(ips, func(ip string) types.NetworkInterfacePrivateIpAddress {
		return types.NetworkInterfacePrivateIpAddress{PrivateIpAddress: &ip}
	})
	return readInterface(eni, tagsOf(live)), nil
}

func isInterfaceInUse(err error) bool {
	return hasCode(err, "InvalidNetworkInterface.InUse") || hasCode(err, "InvalidParameterValue") && strings.Contains(err.Error(), "in use")
}

func (d *Driver) deleteInterface(ctx context.Context, live *cloud.Resource) error {
	_, err := d.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: &live.ID})
	if isInterfaceInUse(err) {
		// So EC2 answers for a while after a detach.
		return reclassify(err, cloud.Retry)
	}
	return err
}

func (d *Driver) attachInterface(ctx context.Context, server, port *cloud.Resource) error {
	// What the engine knows of the instance is older than the last attach.
	now, err := d.Get(ctx, cloud.TypeServer, server.ID)
	if cloud.ClassOf(err) == cloud.NotFound {
		return reclassify(err, cloud.Retry)
	} else if err != nil {
		return err
	}
	index := int32(1)
	for interfaceAtIndex(rawOf[types.Instance](now), index) != "" {
		index++
	}
	_, err = d.ec2.AttachNetworkInterface(ctx, &ec2.AttachNetworkInterfaceInput{InstanceId: &server.ID, NetworkInterfaceId: &port.ID, DeviceIndex: &index})
	if hasCode(err, "InvalidParameterValue") && strings.Contains(err.Error(), "device index") {
		return reclassify(err, cloud.Retry)
	}
	return err
}

func (d *Driver) detachInterface(ctx context.Context, _, port *cloud.Resource) error {
	attachment := cloud.OrZero(rawOf[types.NetworkInterface](port).Attachment)
	_, err := d.ec2.DetachNetworkInterface(ctx, &ec2.DetachNetworkInterfaceInput{AttachmentId: attachment.AttachmentId})
	return err
}
