package openstack

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// accountedFor holds the attributes that an import expresses, or that the cloud works out by itself. A star ends a prefix.
// Any other that is set is listed, so that an extension unknown to Berth is not passed over either.
var accountedFor = map[cloud.Type]string{
	"":                      "id name description tags status project_id tenant_id user_id created* updated* revision_number links",
	cloud.TypeNetwork:       "mtu port_security_enabled subnets availability_zones ipv4_address_scope ipv6_address_scope l2_adjacency",
	cloud.TypeSubnet:        "network_id cidr ip_version gateway_ip allocation_pools dns_nameservers host_routes enable_dhcp subnetpool_id ipv6_address_mode ipv6_ra_mode router:external",
	cloud.TypeRouter:        "routes external_gateway_info external_gateways gw_port_id availability_zones",
	cloud.TypeSecurityGroup: "security_group_rules",
	cloud.TypePort: "network_id mac_address fixed_ips ip_allocation device_id device_owner security_groups allowed_address_pairs port_security_enabled admin_state_up " +
		"binding:vnic_type binding:host_id binding:vif_* qos_* dns_name dns_assignment extra_dhcp_opts propagate_uplink_status resource_request trunk_details",
	cloud.TypeTrunk:    "port_id sub_ports",
	cloud.TypePublicIP: "floating_* port_id fixed_ip_address router_id port_details qos_network_policy_id",
	cloud.TypeServer:   "OS-* os-extended-* metadata hostId host_status image flavor addresses key_name security_groups config_drive progress",
	cloud.TypeVolume:   "os-vol-* size volume_type* availability_zone attachments bootable encrypted snapshot_id volume_image_metadata replication_status migration_status",
}

// onByDefault holds the attributes that are worth a mention only when they are false.
var onByDefault = []string{"admin_state_up", "stateful"}

// omitOthers lists the attributes that no object expresses, and returns all of them.
func (im *importer) omitOthers(r *cloud.Resource) attributes {
	c := im.kinds[r.Type].collection
	var reply map[string]attributes
	if im.err == nil {
		read := c.at(http.MethodGet, r.ID)
		read.into = &reply
		im.err = im.send(im.ctx, read)
	}
	known := strings.Fields(accountedFor[""] + " " + accountedFor[r.Type])
	for _, name := range slices.Sorted(maps.Keys(reply[c.one])) {
		accounted := slices.ContainsFunc(known, func(pattern string) bool {
			prefix, open := strings.CutSuffix(pattern, "*")
			return name == pattern || open && strings.HasPrefix(name, prefix)
		})
		if !accounted && isSet(reply[c.one][name]) != slices.Contains(onByDefault, name) {
			im.Omit(r, "its attribute %s", name)
		}
	}
	return reply[c.one]
}

func isSet(value any) bool {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() > 0
	}
	return v.IsValid() && !v.IsZero()
}
