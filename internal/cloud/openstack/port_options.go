package openstack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
)

const (
	fieldGroups  = "securityGroups"
	fieldPairs   = "allowedAddressPairs"
	fieldProfile = "bindingProfile"
	// fieldWrittenProfile never differs. It only carries the manifest's own keys.
	fieldWrittenProfile = "written bindingProfile"
	// fieldOthersGroups never differs either. It has Berth record a list of groups that it could not tell for its own later.
	fieldOthersGroups = "others' securityGroups"
)

func (s specPath) checkPort(port portRequest) {
	if port.borrow == nil {
		s.checkLabels(port.key, port.Labelling)
	}
	s.refuseAWS("aws", port.AWS != nil)
	options := cloud.OrZero(port.OpenStack)
	if !valueOr(options.PortSecurity, true) && len(cloud.OrZero(port.SecurityGroups))+len(port.AllowedAddressPairs) > 0 {
		s.at("openstack.portSecurity").refuse("without port security a port can have no securityGroups or allowedAddressPairs; remove one or the other")
	}
	s.needFor(fieldGroups, port.SecurityGroups != nil, securityGroups.extension)
	s.needFor(fieldPairs, len(port.AllowedAddressPairs) > 0, "allowed-address-pairs")
	s = s.at("openstack")
	s.needFor(fieldPortSecurity, options.PortSecurity != nil, "port-security")
	s.needFor("vnicType", options.VNICType != "", "binding")
	s.needFor(fieldProfile, options.BindingProfile != nil, "binding")
	s.needFor("hostID", options.HostID != "", "binding")
	s.needFor("qosPolicy", options.QoSPolicy != nil, qosPolicyKind.extension)
	s.needFor("dnsName", options.DNSName != "", "dns-integration")
	s.needFor("dhcpOptions", len(options.DHCPOptions) > 0, "extra_dhcp_opt")
	s.needFor("propagateUplinkStatus", options.PropagateUplinkStatus != nil, "uplink-status-propagation")
}

type addressPair struct {
	Address string `json:"ip_address"`
	MAC     string `json:"mac_address,omitempty"`
	// unknown is set while only an apply will tell the address.
	unknown bool
}

// pairsValue leaves out the port's own MAC, which Neutron fills in.
func pairsValue(pairs []addressPair, ownMAC string) cloud.Value {
	return cloud.Set(cloud.Each(pairs, func(pair addressPair) cloud.Value {
		text := pair.Address
		if prefix := parseRange(text); prefix.IsSingleIP() {
			text = prefix.Addr().String()
		} else if prefix.IsValid() {
			text = prefix.String()
		}
		if pair.MAC != "" && !strings.EqualFold(pair.MAC, ownMAC) {
			text += " at " + strings.ToLower(pair.MAC)
		}
		return cloud.ValueOf(text).UnknownIf(pair.unknown)
	})...)
}

func securityFields(v cloud.View, port v1alpha1.PortOptions) []cloud.Field {
	pairs := []addressPair{}
	for _, spec := range port.AllowedAddressPairs {
		for _, address := range pairAddresses(v, spec) {
			if pair := (addressPair{address.String(), spec.MAC, !address.Known()}); !slices.Contains(pairs, pair) {
				pairs = append(pairs, pair)
			}
		}
	}
	value := pairsValue(pairs, recordOf[portRecord](v.Live()).MAC)
	fields := []cloud.Field{defaultIf(len(pairs) == 0, shownAs(value, fieldPairs, cloud.InPlace, "allowed_address_pairs", pairs))}
	if groups, managed := portGroups(v, port); managed {
		field := groupsField(groups)
		fields = append(fields, defaultIf(port.SecurityGroups == nil, field))
		isOthers := func(ref v1alpha1.Reference) bool {
			return ref.Ref == "" && !v.Owns(v.Resolve(cloud.TypeSecurityGroup, ref))
		}
		if port.SecurityGroups != nil && (groups.IsZero() || slices.ContainsFunc(*port.SecurityGroups, isOthers)) {
			fields = append(fields, cloud.Field{Name: fieldOthersGroups, Change: cloud.InPlace, Quiet: true})
		}
	}
	return fields
}

func groupsField(ids cloud.Value) cloud.Field {
	return shownAs(ids, fieldGroups, cloud.InPlace, "security_groups", ids.Texts())
}

func pairAddresses(v cloud.View, pair v1alpha1.AddressPair) []cloud.Value {
	if pair.Port == nil {
		return []cloud.Value{cloud.ValueOf(pair.Address)}
	}
	// This waits until the port's addresses are final.
	endpoint := addressing.Of(v, v1alpha1.AddressSource{Port: pair.Port}, "")
	if !endpoint.IP.IsValid() {
		return []cloud.Value{endpoint.Value}
	}
	return cloud.AddressSet(endpoint.Port.Addresses).Members()
}

// portGroups returns the IDs of a port's groups. Where the manifest lists none they are
// left alone, except that those that Berth gave it come off, and the cloud's default takes their place.
func portGroups(v cloud.View, port v1alpha1.PortOptions) (_ cloud.Value, managed bool) {
	if port.SecurityGroups != nil {
		return cloud.ResolveAll(v, cloud.TypeSecurityGroup, *port.SecurityGroups), true
	}
	live := recordOf[portRecord](v.Live())
	security := cloud.OrZero(port.OpenStack).PortSecurity
	if !valueOr(security, true) {
		return cloud.Value{}, true
	}
	dropped := valueOr(live.PortSecurity, true) && recordedHashes(v.Live())[settingHash(fieldOthersGroups)]
	ids := slices.DeleteFunc(slices.Clone(live.Groups), func(id string) bool { return dropped || v.Owns(v.ByID(id)) })
	if turningOn := cloud.OrZero(security) && !valueOr(live.PortSecurity, true); len(ids) == len(live.Groups) && !turningOn && !dropped {
		return cloud.Value{}, false
	}
	if len(ids) == 0 {
		return defaultGroup(v), true
	}
	return cloud.Set(ids...), true
}

// defaultGroup returns the ID of the project's default group, if that is listed.
func defaultGroup(v cloud.View) cloud.Value {
	for _, group := range v.OfType(cloud.TypeSecurityGroup) {
		if group.Name == "default" {
			return cloud.IDOf(group)
		}
	}
	return cloud.Value{}
}

func neutronPortFields(v cloud.View, options v1alpha1.OpenStackPort) []cloud.Field {
	live := recordOf[portRecord](v.Live())
	var policy cloud.Value
	if options.QoSPolicy != nil {
		policy = cloud.IDOf(v.Resolve(qosPolicyKind.Type, *options.QoSPolicy))
	}
	fields := slices.Concat(
		[]cloud.Field{
			defaultIf(options.AdminStateUp == nil, setting("adminStateUp", cloud.InPlace, "admin_state_up", valueOr(options.AdminStateUp, true))),
			defaultIf(policy.IsZero(), shownAs(policy, "qosPolicy", cloud.InPlace, "qos_policy_id", orNull(policy.String()))),
		},
		optional(fieldPortSecurity, cloud.InPlace, "port_security_enabled", options.PortSecurity),
		optional("propagateUplinkStatus", cloud.Refused, "propagate_uplink_status", options.PropagateUplinkStatus),
		written(
			setting("mac", cloud.Refused, "mac_address", options.MAC),
			setting("vnicType", cloud.Refused, "binding:vnic_type", options.VNICType),
			setting("dnsName", cloud.InPlace, "dns_name", strings.ToLower(options.DNSName)),
		),
	)
	if options.HostID != "" && live.DeviceID == "" {
		fields = append(fields, setting("hostID", cloud.NextCreation, "binding:host_id", options.HostID))
	}
	if options.BindingProfile != nil {
		fields = append(fields, profileFields(*options.BindingProfile, live.Profile)...)
	}
	// Ironic writes boot options of its own on a bare-metal port.
	if len(options.DHCPOptions) > 0 || live.VNICType != "baremetal" {
		fields = append(fields, dhcpField(options.DHCPOptions, live.DHCPOptions))
	}
	return fields
}

// profile is a port's binding profile. Others' keys are sent back, so its numbers keep every digit.
type profile map[string]any

func (p *profile) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode((*map[string]any)(p))
}

// profileFields sends others' keys too, since Neutron replaces the whole profile.
func profileFields(spec v1alpha1.BindingProfile, live map[string]any) []cloud.Field {
	own, all := map[string]any{}, map[string]any{}
	for key, value := range spec.Values {
		own[key] = value
	}
	if len(spec.Capabilities) > 0 {
		own["capabilities"] = spec.Capabilities
	}
	if spec.Trusted != nil {
		own["trusted"] = *spec.Trusted
	}
	maps.Copy(all, live)
	maps.Copy(all, own)
	return []cloud.Field{
		shownAs(profileText(all), fieldProfile, cloud.InPlace, "binding:profile", all),
		{Name: fieldWrittenProfile, Change: cloud.InPlace, Quiet: true, Native: own},
	}
}

func writtenProfile(spec cloud.Spec) map[string]any {
	own, _ := nativeOf[map[string]any](spec.Fields, fieldWrittenProfile)
	return own
}

func profileText(profile map[string]any) string {
	if len(profile) == 0 {
		return ""
	}
	text, _ := json.Marshal(profile)
	return string(text)
}

type dhcpOption struct {
	Name string `json:"opt_name"`
	// Value is nil to remove the option.
	Value   *string `json:"opt_value"`
	Version int     `json:"ip_version"`
}

func (o dhcpOption) String() string {
	return fmt.Sprintf("IPv%d %s=%s", cmp.Or(o.Version, 4), o.Name, cloud.OrZero(o.Value))
}

// dhcpField removes dropped options by name, since Neutron merges what it is sent.
func dhcpField(specs []v1alpha1.DHCPOption, live []dhcpOption) cloud.Field {
	options := cloud.Each(specs, func(o v1alpha1.DHCPOption) dhcpOption { return dhcpOption{o.Name, &o.Value, ipVersion(o.Family)} })
	value := setOf(options)
	for _, old := range live {
		if !slices.ContainsFunc(options, func(o dhcpOption) bool { return o.Name == old.Name && o.Version == old.Version }) {
			options = append(options, dhcpOption{Name: old.Name, Version: old.Version})
		}
	}
	return defaultIf(len(specs) == 0, shownAs(value, "dhcpOptions", cloud.InPlace, "extra_dhcp_opts", options))
}
