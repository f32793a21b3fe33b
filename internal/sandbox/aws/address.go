package aws

import (
	"maps"
	"net/netip"
	"slices"
)

// amazon stands for Amazon's own pool, and for the owner of an automatic address.
const amazon = "amazon"

// address is an Elastic IP.
type address struct {
	resource
	ID          string     `json:"allocationId"`
	IP          netip.Addr `json:"publicIp"`
	Pool        string     `json:"publicIpv4Pool"`
	Domain      string     `json:"domain"`
	BorderGroup string     `json:"networkBorderGroup"`
	Association string     `json:"associationId,omitempty"`
	Interface   string     `json:"networkInterfaceId,omitempty"`
	PrivateIP   netip.Addr `json:"privateIpAddress,omitzero"`
	// Instance is derived.
	Instance string `json:"instanceId,omitempty"`
}

// association is a public address as its interface shows it. An automatic one has no IDs.
type association struct {
	IP         netip.Addr `json:"publicIp"`
	Owner      string     `json:"ipOwnerId"`
	Allocation string     `json:"allocationId,omitempty"`
	ID         string     `json:"associationId,omitempty"`
}

var addresses = newKind[address](kindInfo{name: "elastic-ip", prefix: "eipalloc", parameter: "AllocationId", notFound: "InvalidAllocationID.NotFound"})

func describeAddresses(c *call) object {
	ids := c.texts("AllocationId")
	for _, ip := range c.texts("PublicIp") {
		found := addresses.first(c, func(a *address) bool { return a.IP.String() == ip })
		if found == nil {
			refuse("InvalidAddress.NotFound", "Address '%s' not found.", ip)
		}
		ids = append(ids, found.ID)
	}
	return addresses.describeIDs(c, listing{set: "addressesSet", filters: map[string]string{
		"allocation-id": "allocationId", "association-id": "associationId", "instance-id": "instanceId", "domain": "domain",
		"network-border-group": "networkBorderGroup", "network-interface-id": "networkInterfaceId",
		"private-ip-address": "privateIpAddress", "public-ip": "publicIp",
	}}, ids)
}

func (a *address) shown(c *call) any {
	shown := *a
	if n := interfaces.peek(c, a.Interface); n != nil && n.Attachment != nil {
		shown.Instance = n.Attachment.Instance
	}
	return shown
}

func addressesFrom(c *call, pool string) int {
	return len(addresses.matching(c, func(a *address) bool { return a.Pool == pool }))
}

func checkPoolID(id string) {
	if id != PoolID {
		refuse("InvalidPublicIpv4PoolID.NotFound", "The pool ID '%s' does not exist.", id)
	}
}

func describePools(c *call) object {
	for _, id := range c.texts("PoolId") {
		checkPoolID(id)
	}
	c.number("MaxResults", 10, 1, 10)
	size := c.options.poolSize()
	free := max(size-addressesFrom(c, PoolID), 0)
	pool := object{"poolId": PoolID, "networkBorderGroup": c.region, "totalAddressCount": size, "totalAvailableAddressCount": free}
	if size > 0 {
		pool["poolAddressRangeSet"] = []object{{
			"firstAddress": poolRange.Addr(), "lastAddress": nth(poolRange, size-1), "addressCount": size, "availableAddressCount": free,
		}}
	}
	return list(c, listing{set: "publicIpv4PoolSet"}, maps.All(map[string]object{PoolID: pool}))
}

func allocateAddress(c *call) object {
	a := &address{resource: addresses.fresh(c), ID: c.newID("eipalloc"), Pool: c.textOr("PublicIpv4Pool", amazon),
		Domain: c.oneOf("Domain", "vpc"), BorderGroup: c.oneOf("NetworkBorderGroup", c.region)}
	if a.Pool != amazon {
		checkPoolID(a.Pool)
	}
	switch {
	case c.given("Address") && c.given("PublicIpv4Pool"):
		refuse("InvalidParameterCombination", "The parameter PublicIpv4Pool cannot be used with the parameter Address")
	case c.given("Address"):
		a.Pool = PoolID
		a.IP, _ = netip.ParseAddr(c.text("Address")) // A malformed one is not in the pool either.
		if !poolRange.Contains(a.IP) || !a.IP.Less(nth(poolRange, c.options.poolSize())) {
			refuse("InvalidAddress.NotFound", "Address '%s' not found.", c.text("Address"))
		}
		if !take(c, publicScope, a.IP, a.ID) {
			refuse("InvalidIPAddress.InUse", "Address %s is in use.", a.IP)
		}
	case a.Pool == PoolID:
		var found bool
		if a.IP, found = takeAny(c, publicScope, poolRange, 0, c.options.poolSize(), a.ID); !found {
			refuse("InsufficientAddressCapacity", "Not enough available addresses to satisfy your minimum request.")
		}
	default:
		checkQuota(addressesFrom(c, amazon), setting(c.options.Quotas.Addresses, 5), "AddressLimitExceeded")
		a.IP = takeAmazonAddress(c, a.ID)
	}
	addresses.add(c, a.ID, a)
	reply := object{"allocationId": a.ID, "domain": a.Domain, "publicIpv4Pool": a.Pool, "networkBorderGroup": a.BorderGroup}
	if a.Pool == amazon { // The documentation allows the address of an own pool to be absent.
		reply["publicIp"] = a.IP
	}
	return reply
}

func releaseAddress(c *call) object {
	a := addresses.requested(c)
	if c.textOr("NetworkBorderGroup", a.BorderGroup) != a.BorderGroup {
		refuse("InvalidAddress.NotFound", "Address '%s' not found.", a.IP)
	}
	if a.Association != "" {
		refuse("InvalidIPAddress.InUse", "Address %s is in use.", a.IP)
	}
	holders.remove(c, holderKey(publicScope, a.IP))
	addresses.remove(c, a.ID)
	return succeeded()
}

func associationTarget(c *call) *networkInterface {
	if c.exactlyOne("InstanceId", "NetworkInterfaceId") == "InstanceId" {
		i := instances.named(c, c.text("InstanceId"))
		if !i.is(running, stopped) {
			refuse("InvalidInstanceID", "The %s instance '%s' is not in a valid state for this operation.", i.State.Name, i.ID)
		}
		return i.onlyInterface(c)
	}
	n := ownInterface(c)
	if n.Attachment != nil {
		instances.peek(c, n.Attachment.Instance).require(running, stopped)
	}
	return n
}

func associateAddress(c *call) object {
	a, n, maySteal := addresses.requested(c), associationTarget(c), c.flag("AllowReassociation", true)
	target := n.address(c.textOr("PrivateIpAddress", n.PrivateIP.String()))
	switch {
	case target == nil:
		refuse("InvalidParameterValue", "The address %s is not mapped to the interface %s", c.text("PrivateIpAddress"), n.ID)
	case gatewayOf(c, n.VPC) == nil:
		refuse("Gateway.NotAttached", "Network %s is not attached to any internet gateway", n.VPC)
	case a.Interface == n.ID && a.PrivateIP == target.IP:
		return object{"return": true, "associationId": a.Association}
	case a.Association != "" && !maySteal:
		refuse("Resource.AlreadyAssociated", "resource %s is already associated with associate-id %s", a.ID, a.Association)
	case a.Association != "":
		a.disassociate(c)
	}
	a.associate(c, n, target.IP)
	return object{"return": true, "associationId": a.Association}
}

// associate displaces whatever public address the private one had.
func (a *address) associate(c *call, n *networkInterface, ip netip.Addr) {
	target := n.address(ip.String())
	target.dropPublic(c)
	a.Association, a.Interface, a.PrivateIP = c.newID("eipassoc"), n.ID, ip
	target.Public = &association{IP: a.IP, Owner: AccountID, Allocation: a.ID, ID: a.Association}
}

func (a *address) disassociate(c *call) {
	n := interfaces.edit(c, a.Interface)
	if n.Managed {
		refuse("AuthFailure", "You do not have permission to access the specified resource.")
	}
	n.address(a.PrivateIP.String()).dropPublic(c)
	n.offerAutomaticAddress(c)
}

func disassociateAddress(c *call) object {
	id := c.required("AssociationId")
	a := addresses.editOne(c, func(a *address) bool { return a.Association == id })
	if a == nil {
		refuse("InvalidAssociationID.NotFound", "The association ID '%s' does not exist", id)
	}
	a.disassociate(c)
	return succeeded()
}

// dropPublic releases an automatic address, and leaves an Elastic IP allocated.
func (p *privateAddress) dropPublic(c *call) {
	if p.Public == nil {
		return
	}
	if p.Public.Owner == amazon {
		holders.remove(c, holderKey(publicScope, p.Public.IP))
	} else {
		a := addresses.edit(c, p.Public.Allocation)
		a.Association, a.Interface, a.PrivateIP = "", "", netip.Addr{}
	}
	p.Public = nil
}

// offerAutomaticAddress gives an Amazon address to an interface that wants
// one, has no public address and is the only interface of a live instance.
func (n *networkInterface) offerAutomaticAddress(c *call) {
	if !n.WantsPublicIP || n.Attachment == nil || n.hasPublicAddress() {
		return
	}
	if i := instances.peek(c, n.Attachment.Instance); i.is(pending, running) && slices.Equal(i.Interfaces, []string{n.ID}) {
		n.Addresses[0].Public = &association{IP: takeAmazonAddress(c, n.ID), Owner: amazon}
	}
}

func (n *networkInterface) dropAutomaticAddress(c *call) {
	if primary := &n.Addresses[0]; primary.Public != nil && primary.Public.Owner == amazon {
		primary.dropPublic(c)
	}
}
