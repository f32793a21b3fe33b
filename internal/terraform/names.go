package terraform

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// A field of the API becomes an attribute of the same name in snake case. These
// tables hold the exceptions, by TYPE.FIELD. Users' blocks and state hold the names, so CONTRIBUTING.md's compatibility rule covers them.

// leftOut holds the fields that Terraform has its own means for.
var leftOut = set(
	"Membership.stack", "Status.conditions", "NetworkSpec.subnets", "NetworkStatus.subnets", "Subnet.name",
	"UserData.secretRef", "UserData.file", "UserData.vars", "Member.serverSet", "ServerSpec.replacePolicy", "ServerSetSpec.replacePolicy",
	"RollingUpdate.rollOnUserData",
)

// flattenings holds the structs whose attributes move up into their parent, with a prefix.
var flattenings = map[string]string{
	"RouteSpec.nextHop": "next_hop_", "ServerTemplate.userData": "user_data_", "ServerPort.from": "", "PublicIPRequest.from": "",
}

var selectedByName = set(
	"ServerTemplate.image", "ServerTemplate.flavor", "ServerTemplate.sshKey", "Gateway.network", "PublicIPRequest.network",
	"PublicIPRequest.subnet", "Subnet.subnetPool", "VolumeOptions.image", "VolumeOptions.snapshot",
	"PublicIPPoolSpec.network", "OpenStackPort.qosPolicy", "OpenStackLoadBalancer.flavor", "AddressSource.port", "Member.port",
)

// renames is by TYPE.ATTRIBUTE. An empty name drops the attribute.
var renames = map[string]string{
	"PortOptions.addresses":          "fixed_ips",
	"PortAddress.address":            "ip_address",
	"AddressPair.address":            "ip_address",
	"AddressPair.mac":                "mac_address",
	"OpenStackPort.mac":              "mac_address",
	"PortDetails.mac":                "mac_address",
	"SubportStatus.mac":              "mac_address",
	"PublicIPSpec.public_ip_id":      "",
	"RouteSpec.destination":          "destination_cidr",
	"RouteSpec.next_hop_address":     "next_hop",
	"RouteStatus.next_hop":           "active_next_hop",
	"ServerTemplate.user_data_value": "user_data",
	"ServerTemplate.ssh_key_id":      "key_pair_id",
	"ServerTemplate.ssh_key_name":    "key_pair",
	"ServerStatus.ports":             "attached_ports",
	"Member.port_id":                 "",
	"LoadBalancerStatus.listeners":   "active_listeners",
}

func set(names ...string) map[string]bool {
	members := map[string]bool{}
	for _, name := range names {
		members[name] = true
	}
	return members
}

var (
	// wordsWithCapitals would otherwise be split in the middle.
	wordsWithCapitals = strings.NewReplacer("GiB", "Gib", "IPv4", "Ipv4", "IMDSv2", "Imdsv2", "CIDRs", "Cidrs", "IP", "Ip")
	wordStart         = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

func snakeCase(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(wordsWithCapitals.Replace(name), "${1}_${2}"))
}

// additions returns the attributes of a struct that are not simply one of its fields.
func (d deriver) additions(t reflect.Type) attributes {
	private := &attribute{
		name: "all_fixed_ips", path: []string{"addresses"}, shape: list, element: &attribute{}, output: true,
		doc:    "Its private addresses, the primary first.",
		decode: func(addresses any) any { return addressesOfType(addresses, v1alpha1.InternalIP) },
	}
	public := &attribute{
		name: "public_address", path: []string{"addresses"}, output: true,
		doc:    "Its first public address, or an empty string.",
		decode: func(addresses any) any { return append(addressesOfType(addresses, v1alpha1.ExternalIP), "")[0] },
	}
	switch t {
	case reflect.TypeFor[v1alpha1.PortDetails](), reflect.TypeFor[v1alpha1.ServerStatus](), reflect.TypeFor[v1alpha1.LoadBalancerStatus]():
		return attributes{private, public}
	case reflect.TypeFor[v1alpha1.ServerTemplate]():
		return d.otherUserData()
	case reflect.TypeFor[v1alpha1.RouterStatus]():
		return attributes{public}
	case reflect.TypeFor[v1alpha1.Rule]():
		return attributes{{
			name: "self", path: []string{"securityGroup", "ref"}, shape: flag, input: true, change: cloud.InPlace,
			doc:    "Makes this group's own members the peer.",
			encode: (*encoder).self, decode: func(any) any { return true },
		}}
	}
	return nil
}

func addressesOfType(addresses any, wanted v1alpha1.AddressType) []any {
	found := []any{}
	for _, address := range items(addresses) {
		if fields := fieldsOf(address); fields.text("type") == string(wanted) {
			found = append(found, fields["address"])
		}
	}
	return found
}

// internetGateway rides in an annotation, as in the API a VPC's gateway is asked for by a Router.
func internetGateway() *attribute {
	a := deriver{input: true, owners: []string{"Gateway"}, change: cloud.InPlace}.value(reflect.TypeFor[v1alpha1.Ownership]())
	a.name, a.path = "internet_gateway", []string{"metadata", "annotations", internetGatewayAnnotation}
	a.doc = "{} gives the VPC the internet gateway that routers with a gateway, and public addresses, need (AWS)."
	a.encode = func(e *encoder, value any) any {
		data, err := json.Marshal(e.fields(a.fields, fieldsOf(value)))
		if err != nil {
			return e.fail("%v", err)
		}
		return string(data)
	}
	return a
}
