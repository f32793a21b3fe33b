package openstack

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const (
	ownerDHCP            = "network:dhcp"
	ownerMetadata        = "network:distributed"
	ownerFloatingIP      = "network:floatingip"
	ownerRouterGateway   = "network:router_gateway"
	ownerRouterInterface = "network:router_interface"
)

func isRouterInterface(port doc) bool { return port.text("device_owner") == ownerRouterInterface }

func isRouterPort(port doc) bool {
	return isRouterInterface(port) || port.text("device_owner") == ownerRouterGateway
}

// isTrusted reports a port of Neutron's own, which gets no port security.
func isTrusted(port doc) bool { return strings.HasPrefix(port.text("device_owner"), "network:") }

var (
	isFixedIP  = objectOf(map[string]check{"subnet_id": isUUID, "ip_address": isAddress})
	dnsPattern = regexp.MustCompile(`^(?i:[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.?)*$`)
)

func ports() *collection {
	isPair := objectOf(map[string]check{"ip_address": isAddressOrCIDR, "mac_address": isMAC}, "ip_address")
	isOption := objectOf(map[string]check{"opt_name": isText(64), "opt_value": nullOr(isLabel), "ip_version": oneOf("4", "6")}, "opt_name", "opt_value")
	isVNICType := oneOf("normal", "direct", "macvtap", "baremetal", "direct-physical", "virtio-forwarder", "smart-nic",
		"vdpa", "accelerator-direct", "accelerator-direct-physical", "remote-managed")
	isDNSName := expect("a valid DNS name", func(v any) bool { return dnsPattern.MatchString(spell(v)) })
	return &collection{
		kind: "port", title: "Port",
		fields: standard(schema{
			"name":                    nameField,
			"admin_state_up":          adminStateField,
			"network_id":              field(required, "", isUUID),
			"status":                  field(readOnly, "DOWN", nil),
			"mac_address":             field(writable, "", isMAC),
			"fixed_ips":               field(writable, none, listOf(isFixedIP)),
			"ip_allocation":           field(readOnly, "immediate", nil).from("ip_allocation"),
			"device_id":               field(writable, "", isLabel),
			"device_owner":            field(writable, "", isLabel),
			"security_groups":         field(writable, none, listOf(isUUID)).from("security-group"),
			"port_security_enabled":   field(writable, true, isBool).from("port-security"),
			"allowed_address_pairs":   field(writable|unfiltered, none, listOf(isPair)).from("allowed-address-pairs"),
			"extra_dhcp_opts":         field(writable|unfiltered, none, listOf(isOption)).from("extra_dhcp_opt"),
			"binding:vnic_type":       field(writable, "normal", isVNICType).from("binding"),
			"binding:host_id":         field(writable|adminWrites|adminReads, "", nullOr(isLabel)).from("binding"),
			"binding:profile":         field(writable|adminWrites|adminReads, doc{}, nullOr(isObject)).from("binding"),
			"binding:vif_type":        field(adminReads, "unbound", nil).from("binding"),
			"dns_name":                field(writable, "", isDNSName).from("dns-integration"),
			"propagate_uplink_status": field(onCreate, true, isBool).from("uplink-status-propagation"),
			"qos_policy_id":           qosPolicyField,
			// Accepted, and dropped without a word.
			"tags": field(onCreate, none, listOf(isLabel)).from("standard-attr-tag"),
		}),
		public:   func(c *call, d doc) bool { return c.owns(c.get("network", d.text("network_id"))) },
		creating: createPort,
		updating: updatePort,
		deleting: deletePort,
		view:     viewTrunkDetails,
	}
}

// checkPortPolicy keeps some attributes for the owner of the network.
func (c *call) checkPortPolicy(rule string, network, input doc) {
	if c.owns(network) || c.privileged() {
		return
	}
	if !network.flag("shared") && rule == "create_port" {
		refuse(http.StatusForbidden, "Tenant %s not allowed to create port on this network", c.user.project)
	}
	for _, name := range []string{"mac_address", "port_security_enabled", "allowed_address_pairs"} {
		if input.has(name) {
			forbid(rule, name)
		}
	}
	if slices.ContainsFunc(input.children("fixed_ips"), lacking("ip_address", "")) {
		forbid(rule, "fixed_ips:ip_address")
	}
	if isTrusted(input) {
		forbid(rule, "device_owner")
	}
}

func createPort(c *call, d, input doc) {
	network := c.find("network", d.text("network_id"))
	c.checkPortPolicy("create_port", network, input)
	c.checkRouterOfPort(d)
	c.assignMAC(d)
	if !input.has("port_security_enabled") || isTrusted(d) {
		d["port_security_enabled"] = network.flag("port_security_enabled") && !isTrusted(d)
	}
	if !input.has("security_groups") && d.flag("port_security_enabled") {
		d["security_groups"] = plain(c.idsWhere("security_group", "named", d.project()+"default"))
	}
	c.checkPortSecurity(d, input)
	d["allowed_address_pairs"] = addressPairs(d)
	d["extra_dhcp_opts"] = mergeDHCPOptions(nil, d.children("extra_dhcp_opts"))

	addresses := c.allocationFor(d)
	switch {
	case input.has("fixed_ips") && len(input.children("fixed_ips")) == 0:
		d["ip_allocation"] = "none"
	case input.has("fixed_ips"):
		addresses.requested(input.children("fixed_ips"), nil)
		d["fixed_ips"] = addresses.withAutoconfigured()
	case c.isRouted(network.id()) && d.text("binding:host_id") == "":
		d["ip_allocation"] = "deferred"
	default:
		d["fixed_ips"] = addresses.automatic()
	}
}

func (c *call) assignMAC(port doc) {
	inUse := func(mac string) bool { return c.count("port", "mac", port.text("network_id")+mac) > 0 }
	if chosen, err := net.ParseMAC(port.text("mac_address")); err == nil {
		if port["mac_address"] = chosen.String(); inUse(chosen.String()) {
			conflict("MacAddressInUse", "Unable to complete operation for network %s. The mac address %s is in use.", port.text("network_id"), chosen)
		}
		return
	}
	for attempt := uint64(0); attempt == 0 || inUse(port.text("mac_address")); attempt++ {
		b := c.digest(port.id(), attempt)
		port["mac_address"] = fmt.Sprintf("fa:16:3e:%02x:%02x:%02x", b[0], b[1], b[2])
	}
}

func (c *call) checkPortSecurity(port, input doc) {
	for _, group := range input.texts("security_groups") {
		c.find("security_group", group)
	}
	if port.flag("port_security_enabled") {
		return
	}
	switch {
	case len(port.texts("allowed_address_pairs")) > 0:
		conflict("AddressPairAndPortSecurityRequired", "Port Security must be enabled in order to have allowed address pairs on a port.")
	case len(input.texts("security_groups")) > 0:
		refuseAs(http.StatusBadRequest, "PortSecurityAndIPRequiredForSecurityGroups",
			"Port security must be enabled and port must have an IP address in order to use security groups.")
	case len(port.texts("security_groups")) > 0:
		conflict("PortSecurityPortHasSecurityGroup", "Port has security group associated. Cannot disable port security or IP address until security group is removed.")
	}
}

// addressPairs gives a pair without a MAC the port's own.
func addressPairs(port doc) []doc {
	var pairs []doc
	for _, pair := range port.children("allowed_address_pairs") {
		pair = pair.with(doc{"mac_address": strings.ToLower(cmp.Or(pair.text("mac_address"), port.text("mac_address")))})
		if slices.ContainsFunc(pairs, equalTo(pair)) {
			refuseAs(http.StatusBadRequest, "DuplicateAddressPairInRequest",
				"Request contains duplicate address pair: mac_address %s ip_address %s.", pair["mac_address"], pair["ip_address"])
		}
		pairs = append(pairs, pair)
	}
	if len(pairs) > 10 {
		refuseAs(http.StatusBadRequest, "AllowedAddressPairExhausted", "The number of allowed address pair exceeds the maximum 10.")
	}
	return pairs
}

func equalTo(d doc) func(doc) bool {
	return func(other doc) bool { return reflect.DeepEqual(d, other) }
}

// mergeDHCPOptions keeps the options that are not mentioned. A null value removes one.
func mergeDHCPOptions(options, changes []doc) []doc {
	for _, change := range changes {
		change = change.with(doc{"ip_version": cmp.Or(change.number("ip_version"), 4)})
		options = keep(options, func(o doc) bool {
			return o["opt_name"] != change["opt_name"] || o["ip_version"] != change["ip_version"]
		})
		if change["opt_value"] != nil {
			options = append(options, change)
		}
	}
	return options
}

func updatePort(c *call, old, changes doc) {
	c.checkPortPolicy("update_port", c.get("network", old.text("network_id")), changes)
	port := old.with(changes)
	c.checkRouterOfPort(port)
	if changes.has("mac_address") && !c.privileged() {
		forbid("update_port", "mac_address")
	}
	if port.text("mac_address") != old.text("mac_address") {
		c.assignMAC(port)
		changes["mac_address"] = port["mac_address"]
	}
	if isBound(old) && port["binding:vnic_type"] != old["binding:vnic_type"] {
		portInUse(old)
	}
	c.checkPortSecurity(port, changes)
	if changes.has("allowed_address_pairs") {
		changes["allowed_address_pairs"] = addressPairs(port)
	}
	if changes.has("extra_dhcp_opts") {
		changes["extra_dhcp_opts"] = mergeDHCPOptions(old.children("extra_dhcp_opts"), changes.children("extra_dhcp_opts"))
	}
	if changes.has("fixed_ips") {
		addresses, before := c.allocationFor(port), old.children("fixed_ips")
		addresses.requested(changes.children("fixed_ips"), before)
		// Only a router's interface can give up an autoconfigured address.
		for _, ip := range before {
			if subnet := c.get("subnet", ip.text("subnet_id")); isAutoconfigured(subnet) && !isRouterInterface(old) && !addresses.holds(subnet, ip.text("ip_address")) {
				addresses.held = append(addresses.held, ip)
			}
		}
		changes["fixed_ips"] = addresses.held
		if slices.Equal(distinct(column(before, "ip_address")), distinct(column(addresses.held, "ip_address"))) {
			delete(changes, "fixed_ips")
		}
	}
	// Zed raises the revision even if nothing changes.
	if c.options.isOVN() {
		maps.DeleteFunc(changes, func(name string, value any) bool { return isScalar(value) && value == old[name] })
	}
}

func portInUse(port doc) {
	conflict("PortInUse", "Unable to complete operation on port %s for network %s. Port already has an attached device %s.", port.id(), port["network_id"], port["device_id"])
}

func isScalar(value any) bool {
	switch value.(type) {
	case string, bool, float64, nil:
		return true
	}
	return false
}

func isBound(port doc) bool { return port.text("binding:vif_type") != "unbound" }

func deletePort(c *call, port doc) {
	if trunk := first(c.where("trunk", "port_id", port.id())); trunk != nil {
		conflict("PortInUseAsTrunkParent", "Port %s is currently a parent port for trunk %s.", port.id(), trunk.id())
	}
	if trunk := first(c.where("trunk", "subport", port.id())); trunk != nil {
		conflict("PortInUseAsSubPort", "Port %s is currently a subport for trunk %s.", port.id(), trunk.id())
	}
	device := port.text("device_id")
	inService := isRouterPort(port) && c.get("router", device) != nil || c.get("floatingip", device) != nil
	if inService && len(port.children("fixed_ips")) > 0 {
		conflict("ServicePortInUse", "Port %s cannot be deleted directly via the port API: has device owner %s.", port.id(), port["device_owner"])
	}
	for _, floatingIP := range c.where("floatingip", "port_id", port.id()) {
		c.revise(floatingIP, disassociated)
	}
	for _, forwarding := range c.where("port_forwarding", "internal_port_id", port.id()) {
		c.dropForwarding(forwarding)
	}
}
