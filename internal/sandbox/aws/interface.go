package aws

import (
	"cmp"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
)

type networkInterface struct {
	resource
	ID              string           `json:"networkInterfaceId"`
	Owner           string           `json:"ownerId"`
	VPC             string           `json:"vpcId"`
	Subnet          string           `json:"subnetId"`
	Zone            string           `json:"availabilityZone"`
	Type            string           `json:"interfaceType"`
	Description     string           `json:"description"`
	MAC             string           `json:"macAddress"`
	Status          string           `json:"status"`
	SourceDestCheck bool             `json:"sourceDestCheck"`
	Managed         bool             `json:"requesterManaged"`
	Groups          []groupReference `json:"groupSet"`
	PrivateIP       netip.Addr       `json:"privateIpAddress"`
	// Addresses has the primary address first.
	Addresses  []privateAddress `json:"privateIpAddressesSet"`
	IPv6       []ipv6Address    `json:"ipv6AddressesSet,omitempty"`
	Attachment *attachment      `json:"attachment,omitempty"`
	// WantsPublicIP is copied from the subnet at creation, and does not follow it afterwards.
	WantsPublicIP bool `json:"associatePublicIpAddress" wire:"-"`
}

type privateAddress struct {
	IP      netip.Addr   `json:"privateIpAddress"`
	Primary bool         `json:"primary"`
	Public  *association `json:"association,omitempty"`
}

type ipv6Address struct {
	IP netip.Addr `json:"ipv6Address"`
}

var interfaces = newKind[networkInterface](kindInfo{name: "network-interface", prefix: "eni", parameter: "NetworkInterfaceId", notFound: "InvalidNetworkInterfaceID.NotFound"})

func describeInterfaces(c *call) object {
	l := listing{set: "networkInterfaceSet", maxResults: 1000, filters: map[string]string{
		"network-interface-id": "networkInterfaceId", "owner-id": "ownerId", "vpc-id": "vpcId", "subnet-id": "subnetId",
		"availability-zone": "availabilityZone", "interface-type": "interfaceType", "description": "description",
		"mac-address": "macAddress", "status": "status", "requester-managed": "requesterManaged",
		"group-id": "groupSet.groupId", "group-name": "groupSet.groupName", "source-dest-check": "sourceDestCheck",
		"private-ip-address":           "privateIpAddressesSet.privateIpAddress",
		"addresses.private-ip-address": "privateIpAddressesSet.privateIpAddress",
		"association.allocation-id":    "privateIpAddressesSet.association.allocationId",
		"association.public-ip":        "privateIpAddressesSet.association.publicIp",
		"attachment.instance-id":       "attachment.instanceId", "attachment.attachment-id": "attachment.attachmentId",
		"attachment.status": "attachment.status", "attachment.device-index": "attachment.deviceIndex",
	}}
	return interfaces.describeUnlessHidden(c, func(n *networkInterface) bool { return n.Managed }, l)
}

func (n *networkInterface) shown(*call) any {
	return struct {
		networkInterface
		Public *association `json:"association,omitempty"`
	}{*n, n.Addresses[0].Public}
}

func (n *networkInterface) hasPublicAddress() bool {
	return slices.ContainsFunc(n.Addresses, func(a privateAddress) bool { return a.Public != nil })
}

// address returns the entry of one private address, or nil.
func (n *networkInterface) address(ip string) *privateAddress {
	if i := slices.IndexFunc(n.Addresses, func(a privateAddress) bool { return a.IP.String() == ip }); i >= 0 {
		return &n.Addresses[i]
	}
	return nil
}

func newInterface(c *call, s *subnet, base resource, primaryIP string) *networkInterface {
	n := &networkInterface{resource: base, ID: c.newID("eni"), Owner: AccountID, VPC: s.VPC, Subnet: s.ID, Zone: s.Zone,
		Type: "interface", Status: "available", MAC: net.HardwareAddr(binary.BigEndian.AppendUint64([]byte{2}, c.draw())[:6]).String()}
	n.PrivateIP = s.takeAddress(c, s.CIDR, primaryIP, n.ID)
	n.Addresses = []privateAddress{{IP: n.PrivateIP, Primary: true}}
	return interfaces.add(c, n.ID, n)
}

// newManagedInterface makes an interface that belongs to a service: the account sees it and may not change it.
func newManagedInterface(c *call, s *subnet, interfaceType, description, ip string) *networkInterface {
	n := newInterface(c, s, resource{Created: c.now}, ip)
	n.Type, n.Description, n.Managed, n.Status = interfaceType, description, true, "in-use"
	n.Attachment = &attachment{ID: c.newID("ela-attach"), DeviceIndex: 1, InstanceOwner: "amazon-aws", Status: "attached"}
	return n
}

// requestedInterface makes an interface from the parameters that CreateNetworkInterface and RunInstances share.
func requestedInterface(c *call, p *params) *networkInterface {
	s, primary := subnets.named(c, p.required("SubnetId")), p.text("PrivateIpAddress")
	var secondary []string
	for _, entry := range p.list("PrivateIpAddresses") {
		if ip := entry.required("PrivateIpAddress"); !entry.flag("Primary", false) {
			secondary = append(secondary, ip)
		} else if primary = cmp.Or(primary, ip); primary != ip {
			refuse("InvalidParameterValue", "Only one primary private IP address can be specified.")
		}
	}
	if primary == "" && len(secondary) > 0 {
		// Holding the chosen addresses keeps the automatic primary one off them.
		for _, ip := range secondary {
			s.takeAddress(c, s.CIDR, ip, "")
		}
		primary = s.takeAddress(c, s.CIDR, "", "").String()
		for _, ip := range append(secondary, primary) {
			freeAddress(c, s.ID, netip.MustParseAddr(ip))
		}
	}
	n := newInterface(c, s, interfaces.fresh(c), primary)
	n.Description, n.SourceDestCheck, n.WantsPublicIP = interfaceDescription(p, "Description"), true, s.MapPublicIP
	n.Groups = groupsFor(c, s.VPC, p.texts("SecurityGroupId"))
	n.assign(c, namedOrCounted(secondary, p.number("SecondaryPrivateIpAddressCount", 0, 1, 1000)))
	var ipv6 []string
	for _, entry := range p.list("Ipv6Addresses") {
		ipv6 = append(ipv6, entry.required("Ipv6Address"))
	}
	if ipv6 = namedOrCounted(ipv6, p.number("Ipv6AddressCount", 0, 0, 1000)); s.AssignIPv6 && len(ipv6) == 0 && !p.given("Ipv6AddressCount") {
		ipv6 = []string{""}
	}
	n.assignIPv6(c, ipv6)
	return n
}

func interfaceDescription(p *params, path string) string {
	if len(p.text(path)) > 255 {
		refuseValue(path, p.text(path))
	}
	return p.text(path)
}

func createInterface(c *call) object {
	return interfaces.once(c, "networkInterface", func() string { return requestedInterface(c, c.params).ID })
}

// ownInterface returns the interface that a write names, unless a service manages it.
func ownInterface(c *call) *networkInterface {
	n := interfaces.requested(c)
	if n.Managed {
		refuse("OperationNotPermitted", "You are not allowed to manage the interface %s, which belongs to a service.", n.ID)
	}
	return n
}

func deleteInterface(c *call) object {
	n := ownInterface(c)
	if n.Attachment != nil {
		refuse("InvalidNetworkInterface.InUse", "Network interface '%s' is currently in use.", n.ID)
	}
	removeInterface(c, n.ID)
	return succeeded()
}

// removeInterface leaves the interface's Elastic IPs allocated.
func removeInterface(c *call, id string) {
	n := interfaces.edit(c, id)
	for i := range n.Addresses {
		n.Addresses[i].dropPublic(c)
		freeAddress(c, n.Subnet, n.Addresses[i].IP)
	}
	for _, a := range n.IPv6 {
		freeAddress(c, n.Subnet, a.IP)
	}
	interfaces.remove(c, id)
}

func describeInterfaceAttribute(c *call) object {
	n := interfaces.requested(c)
	name, value := c.attribute(object{
		"description": object{"value": n.Description}, "sourceDestCheck": object{"value": n.SourceDestCheck},
		"groupSet": n.Groups, "attachment": n.Attachment, "associatePublicIpAddress": n.WantsPublicIP,
	})
	return object{"networkInterfaceId": n.ID, name: value}
}

func modifyInterfaceAttribute(c *call) object {
	n := ownInterface(c)
	switch name := c.exactlyOne("Description", "SourceDestCheck", "SecurityGroupId", "Attachment", "AssociatePublicIpAddress"); name {
	case "Description":
		n.Description = interfaceDescription(c.params, "Description.Value")
	case "SourceDestCheck":
		n.SourceDestCheck = c.flag("SourceDestCheck.Value", n.SourceDestCheck)
	case "SecurityGroupId":
		c.required("SecurityGroupId.1")
		n.Groups = groupsFor(c, n.VPC, c.texts(name))
	case "Attachment":
		if id := c.required("Attachment.AttachmentId"); n.Attachment == nil || n.Attachment.ID != id {
			refuseAttachment(id)
		}
		n.Attachment.DeleteOnTermination = c.flag("Attachment.DeleteOnTermination", n.Attachment.DeleteOnTermination)
	default:
		if c.options.AutoAssignNeedsInstance && n.Attachment == nil {
			refuse("InvalidParameterValue", "The interface %s is not the primary interface of an instance.", n.ID)
		}
		if n.WantsPublicIP = c.flag(name, false); n.WantsPublicIP {
			n.offerAutomaticAddress(c)
		} else {
			n.dropAutomaticAddress(c)
		}
	}
	return succeeded()
}
