package aws

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
)

type loadBalancer struct {
	resource
	ARN         string         `json:"LoadBalancerArn"`
	Name        string         `json:"LoadBalancerName"`
	DNSName     string         `json:"DNSName"`
	Type        string         `json:"Type"`
	Scheme      string         `json:"Scheme"`
	AddressType string         `json:"IpAddressType"`
	VPC         string         `json:"VpcId"`
	State       balancerState  `json:"State"`
	CreatedTime time.Time      `json:"CreatedTime"`
	Zones       []balancerZone `json:"AvailabilityZones"`
	Groups      []string       `json:"SecurityGroups,omitempty"`
	Attributes  attributes     `json:"attributes" wire:"-"`
}

type balancerState struct {
	Code string `json:"Code"`
}

type balancerZone struct {
	Name      string            `json:"ZoneName"`
	Subnet    string            `json:"SubnetId"`
	Addresses []balancerAddress `json:"LoadBalancerAddresses"`
	Interface string            `json:"interfaceId" wire:"-"`
}

// balancerAddress shows only an address that was asked for. The others are on the interface alone.
type balancerAddress struct {
	PublicIP   netip.Addr `json:"IpAddress,omitzero"`
	Allocation string     `json:"AllocationId,omitempty"`
	PrivateIP  string     `json:"PrivateIPv4Address,omitempty"`
}

type subnetMapping struct{ subnet, allocation, privateIP string }

const (
	internetFacing = "internet-facing"
	// A balancer needs a subnet of at least this size, with this much room.
	balancerPrefix, balancerFreeAddresses = 27, 8
)

var loadBalancers = newKind[loadBalancer](kindInfo{name: "loadbalancer", parameter: "LoadBalancerArn", notFound: "LoadBalancerNotFound"})

func (b *loadBalancer) name() string { return b.Name }

func describeLoadBalancers(c *call) object {
	arns := append(c.texts("LoadBalancerArns.member"), loadBalancers.idsByName(c, "Names.member", (*loadBalancer).name)...)
	return loadBalancers.listPage(c, "LoadBalancers", arns, func(*loadBalancer) bool { return true })
}

// requestedMappings returns the request's subnets in order of ID.
func requestedMappings(c *call) []subnetMapping {
	var mappings []subnetMapping
	for _, id := range c.texts("Subnets.member") {
		mappings = append(mappings, subnetMapping{subnet: id})
	}
	if len(mappings) > 0 == c.given("SubnetMappings.member") {
		refuse("ValidationError", "You must specify either subnets or subnet mappings, not both")
	}
	for _, p := range c.list("SubnetMappings.member") {
		mappings = append(mappings, subnetMapping{p.required("SubnetId"), p.text("AllocationId"), p.text("PrivateIPv4Address")})
	}
	slices.SortFunc(mappings, func(a, b subnetMapping) int { return cmp.Compare(a.subnet, b.subnet) })
	return mappings
}

func (z balancerZone) follows(m subnetMapping) bool {
	var asked balancerAddress
	if len(z.Addresses) > 0 {
		asked = z.Addresses[0]
	}
	return m == subnetMapping{z.Subnet, asked.Allocation, asked.PrivateIP}
}

func createLoadBalancer(c *call) object {
	b := &loadBalancer{resource: freshFromELBRequest(c), Name: requestedName(c), Type: c.textOr("Type", "application"),
		Scheme: c.oneOf("Scheme", internetFacing, "internal"), AddressType: c.oneOf("IpAddressType", "ipv4", "dualstack"),
		Groups: slices.Sorted(slices.Values(c.texts("SecurityGroups.member"))), State: balancerState{"provisioning"}, CreatedTime: c.now,
		Attributes: attributes{deletionProtection: "false", crossZone: "false"}}
	if b.Type != "network" {
		refuse("ValidationError", "The sandbox has only network load balancers, not the type '%s'", b.Type)
	}
	if strings.HasPrefix(b.Name, "internal-") {
		refuse("ValidationError", "The load balancer name '%s' cannot begin with 'internal-'", b.Name)
	}
	// The service makes these calls with the caller's rights.
	c.authorize("ec2:DescribeAccountAttributes", "ec2:DescribeInternetGateways", "ec2:GetSecurityGroupsForVpc")
	mappings := requestedMappings(c)
	if old := loadBalancers.first(c, func(old *loadBalancer) bool { return old.Name == b.Name }); old != nil {
		if old.Scheme != b.Scheme || old.AddressType != b.AddressType || !slices.Equal(old.Groups, b.Groups) || !slices.EqualFunc(old.Zones, mappings, balancerZone.follows) {
			refuse("DuplicateLoadBalancerName", "A load balancer with the same name '%s' exists, but with different settings", b.Name)
		}
		return object{"LoadBalancers": []any{old}} // Whoever made it, and with the tags that it had.
	}
	checkQuota(loadBalancers.count(c), maxLoadBalancers, "TooManyLoadBalancers")
	suffix := fmt.Sprintf("%016x", c.draw())
	path := "net/" + b.Name + "/" + suffix
	b.ARN, b.DNSName = c.arn(elbServiceName, "loadbalancer/"+path), b.Name+"-"+suffix+".elb."+c.region+".sandbox.invalid"
	for _, m := range mappings {
		b.addZone(c, m, "ELB "+path)
	}
	b.applyGroups(c)
	c.after(c.options.bootTime(), "loadbalancer-active", b.ARN)
	return object{"LoadBalancers": []any{loadBalancers.add(c, b.ARN, b)}}
}

func (b *loadBalancer) inZone(name string) bool {
	return slices.ContainsFunc(b.Zones, func(z balancerZone) bool { return z.Name == name })
}

func (b *loadBalancer) addZone(c *call, m subnetMapping, description string) {
	s, isPublic := subnets.named(c, m.subnet), b.Scheme == internetFacing
	switch b.VPC = cmp.Or(b.VPC, s.VPC); {
	case s.VPC != b.VPC:
		refuse("InvalidConfigurationRequest", "All subnets must belong to the same VPC")
	case b.inZone(s.Zone):
		refuse("InvalidConfigurationRequest", "A load balancer cannot be attached to multiple subnets in the same Availability Zone")
	case s.CIDR.Bits() > balancerPrefix || s.Available < balancerFreeAddresses:
		refuse("InvalidSubnet", "Not enough IP space available in %s. ELB requires at least %d free IP addresses in each subnet.", s.ID, balancerFreeAddresses)
	case isPublic && gatewayOf(c, s.VPC) == nil:
		refuse("InvalidSubnet", "VPC %s has no internet gateway", s.VPC)
	case isPublic && m.privateIP != "", !isPublic && m.allocation != "":
		refuse("InvalidConfigurationRequest", "Elastic IPs are for internet-facing load balancers, and private addresses for internal ones")
	}
	n := newManagedInterface(c, s, "network_load_balancer", description, m.privateIP)
	if b.AddressType == "dualstack" {
		n.assignIPv6(c, []string{""})
	}
	z := balancerZone{Name: s.Zone, Subnet: s.ID, Interface: n.ID}
	switch {
	case m.allocation != "":
		a := addresses.named(c, m.allocation)
		if a.Association != "" {
			refuse("ResourceInUse", "The allocation ID %s is not available for use", a.ID)
		}
		a.associate(c, n, n.PrivateIP)
		z.Addresses = []balancerAddress{{PublicIP: a.IP, Allocation: a.ID}}
	case m.privateIP != "":
		z.Addresses = []balancerAddress{{PrivateIP: m.privateIP}}
	case isPublic:
		n.Addresses[0].Public = &association{IP: takeAmazonAddress(c, n.ID), Owner: amazon}
	}
	b.Zones = append(b.Zones, z)
}

func (b *loadBalancer) applyGroups(c *call) {
	if len(b.Groups) > 0 {
		for _, z := range b.Zones {
			interfaces.edit(c, z.Interface).Groups = groupsFor(c, b.VPC, b.Groups)
		}
	}
}

func activateLoadBalancer(c *call, arn string) {
	if b := loadBalancers.edit(c, arn); b != nil {
		b.State.Code = "active"
	}
}

func setSecurityGroups(c *call) object {
	b := loadBalancers.requested(c)
	if len(b.Groups) == 0 {
		refuse("InvalidConfigurationRequest", "You cannot set security groups on a Network Load Balancer which was created without any security groups")
	}
	c.required("SecurityGroups.member.1")
	b.Groups = slices.Sorted(slices.Values(c.texts("SecurityGroups.member")))
	b.applyGroups(c)
	return object{"SecurityGroupIds": b.Groups}
}

// deleteLoadBalancer leaves the interfaces for a while, and they go on holding subnets, groups and Elastic IPs.
func deleteLoadBalancer(c *call) object {
	b := loadBalancers.peek(c, c.required("LoadBalancerArn"))
	if b == nil {
		return object{}
	}
	if b.Attributes[deletionProtection] == "true" {
		refuse("OperationNotPermitted", "Load balancer '%s' cannot be deleted because deletion protection is enabled", b.ARN)
	}
	for _, l := range listeners.where(c, func(l *listener) bool { return l.Balancer == b.ARN }) {
		listeners.remove(c, l.ARN)
	}
	for _, z := range b.Zones {
		c.after(2*c.options.terminateTime(), "interface-removed", z.Interface)
	}
	loadBalancers.remove(c, b.ARN)
	return object{}
}
