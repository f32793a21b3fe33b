package manifest

import (
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// stringField is one string in a spec: a field, a list's item or a map's value.
type stringField struct {
	// parent is the struct that has the field.
	parent reflect.Type
	field  field
	// value can be set unless it is in a map of strings.
	value reflect.Value
	path  string
}

// eachString visits the strings of an object's spec, except optional fields
// that are empty. With rewrite, the visitor may set them.
func eachString(object v1alpha1.Object, rewrite bool, visit func(stringField)) {
	walk(stringField{value: reflect.ValueOf(object).Elem().FieldByName("Spec")}, rewrite, visit)
}

func walk(at stringField, rewrite bool, visit func(stringField)) {
	v := reflect.Indirect(at.value)
	switch {
	case v.Kind() == reflect.String || v.Type() == reflect.TypeFor[intstr.IntOrString]():
		visit(stringField{at.parent, at.field, v, at.path})
	case v.Kind() == reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			if value := v.FieldByIndex(f.index); !f.optional || !value.IsZero() {
				walk(stringField{v.Type(), f, value, joinPath(at.path, f.name)}, rewrite, visit)
			}
		}
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			walk(stringField{at.parent, at.field, v.Index(i), at.path + "[" + strconv.Itoa(i) + "]"}, rewrite, visit)
		}
	case v.Kind() == reflect.Map:
		for _, key := range sortedMapKeys(v) {
			value := reflect.New(v.Type().Elem()).Elem()
			value.Set(v.MapIndex(key))
			walk(stringField{at.parent, at.field, value, at.path + "[" + key.String() + "]"}, rewrite, visit)
			if rewrite {
				v.SetMapIndex(key, value)
			}
		}
	}
}

func joinPath(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// stringFormat checks a string. It returns the canonical spelling, or else what is wrong.
type stringFormat func(text string) (canonical, fault string)

// canonicalizer is a string type of the API that knows its own format.
type canonicalizer interface{ Canonical() (string, error) }

func (l stringField) checksItself() bool {
	return l.value.Type().Implements(reflect.TypeFor[canonicalizer]())
}

// formatOf goes by the field's type and name, so that a new field with a usual name cannot go unchecked.
func formatOf(l stringField) stringFormat {
	if l.checksItself() {
		return func(string) (string, string) {
			canonical, err := l.value.Interface().(canonicalizer).Canonical()
			if err != nil {
				return "", err.Error()
			}
			return canonical, ""
		}
	}
	if values := enums[l.value.Type()]; values != nil {
		return func(text string) (string, string) { return enumFormat(text, values) }
	}
	switch l.field.name {
	case "address", "addresses", "start", "end", "dnsServers", "nextHop":
		if l.parent == reflect.TypeFor[v1alpha1.AddressPair]() && strings.Contains(l.value.String(), "/") {
			return cidrFormat
		}
		return addressFormat
	case "gateway":
		return gatewayFormat
	case "cidr", "cidrs", "allowedCIDRs", "destination":
		return cidrFormat
	case "mac":
		return macFormat
	case "protocol":
		return protocolFormat
	case "portRange":
		return portRangeFormat
	}
	return nil
}

var enums = map[reflect.Type][]string{
	reflect.TypeFor[v1alpha1.IPFamily]():           {"IPv4", "IPv6"},
	reflect.TypeFor[v1alpha1.ListenerProtocol]():   {"TCP", "UDP", "HTTP"},
	reflect.TypeFor[v1alpha1.Algorithm]():          {"RoundRobin", "LeastConnections", "SourceIP", "SourceIPPort"},
	reflect.TypeFor[v1alpha1.SessionPersistence](): {"None", "ClientIP"},
	reflect.TypeFor[v1alpha1.PowerState]():         {"Running", "Stopped"},
	reflect.TypeFor[v1alpha1.ReplacePolicy]():      {"Never", "Allow"},
	reflect.TypeFor[v1alpha1.ProxyProtocol]():      {"None", "V1", "V2"},
	reflect.TypeFor[v1alpha1.CheckProtocol]():      {"TCP", "UDP", "HTTP", "HTTPS"},
	reflect.TypeFor[v1alpha1.Direction]():          {"Ingress", "Egress"},
	reflect.TypeFor[v1alpha1.IPv6Mode]():           {"SLAAC", "DHCPv6Stateful", "DHCPv6Stateless"},
	reflect.TypeFor[v1alpha1.Fallback]():           {"None", "Amazon"},
	reflect.TypeFor[v1alpha1.PlacementPolicy]():    {"Affinity", "AntiAffinity", "SoftAffinity", "SoftAntiAffinity"},
	reflect.TypeFor[v1alpha1.LeaseMode]():          {"SubnetPool", "None"},
}

func enumFormat(text string, values []string) (string, string) {
	if i := slices.IndexFunc(values, func(value string) bool { return strings.EqualFold(value, text) }); i >= 0 {
		return values[i], ""
	}
	return "", "is not allowed. Use " + inWords(values, "or")
}

func addressFormat(text string) (string, string) {
	address, err := netip.ParseAddr(text)
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return "", "is a range, not one address. Write " + prefix.Addr().String()
	}
	if err != nil || address.Zone() != "" || address.Is4In6() {
		return "", "is not an IP address. Write it as in 10.0.0.5 or 2001:db8::5"
	}
	return address.String(), ""
}

// noGateway is the gateway of a subnet that has none.
const noGateway = "None"

func gatewayFormat(text string) (string, string) {
	if strings.EqualFold(text, noGateway) {
		return noGateway, ""
	}
	return addressFormat(text)
}

func cidrFormat(text string) (string, string) {
	if address, fault := addressFormat(text); fault == "" {
		return "", "has no prefix length. For that one address, write " + address + "/" + strconv.Itoa(netip.MustParseAddr(address).BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	switch {
	case err != nil || prefix.Addr().Is4In6():
		return "", "is not a CIDR. Write it as in 10.0.0.0/24 or 2001:db8::/64"
	case prefix != prefix.Masked():
		return "", "has host bits set. Did you mean " + prefix.Masked().String() + "?"
	}
	return prefix.String(), ""
}

func macFormat(text string) (string, string) {
	mac, err := net.ParseMAC(text)
	if err != nil || len(mac) != 6 {
		return "", "is not a MAC address. Write it as in fa:16:3e:00:00:01"
	}
	return mac.String(), ""
}

var protocolNumbers = map[string]int{"TCP": 6, "UDP": 17, "SCTP": 132, "ICMP": 1, "ICMPv6": 58}

func protocolFormat(text string) (string, string) {
	number, isNumber := parseIndex(text)
	for name, known := range protocolNumbers {
		if strings.EqualFold(name, text) || isNumber && number == known {
			return name, ""
		}
	}
	if known := cloud.ProtocolNumbers[strings.ToLower(text)]; known != "" {
		return known, ""
	}
	if !isNumber || number > 255 {
		return "", "is not a protocol. Use TCP, UDP, SCTP, ICMP, ICMPv6, a name such as VRRP, ESP or GRE, or a number up to 255, or leave it out for all"
	}
	return text, ""
}

const maxPort = 65535

func portRangeFormat(text string) (string, string) {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	first, last = strings.TrimSpace(first), strings.TrimSpace(last)
	low, _ := parseIndex(first)
	high, _ := parseIndex(last)
	switch {
	case min(low, high) < 1 || max(low, high) > maxPort:
		return "", "is not a port or a range of ports from 1 to 65535. Write it as in 443 or 8000-8080, or leave it out for all"
	case low > high:
		return "", "runs backwards. Did you mean " + last + "-" + first + "?"
	case low == high:
		return first, ""
	}
	return first + "-" + last, ""
}

// parseIndex reads a number that is written the one plain way: no sign, no leading zero.
func parseIndex(text string) (int, bool) {
	number, err := strconv.Atoi(text)
	if err != nil || number < 0 || strconv.Itoa(number) != text {
		return 0, false
	}
	return number, true
}

func (l stringField) text() string {
	if l.value.Kind() == reflect.String {
		return l.value.String()
	}
	return new(l.value.Interface().(intstr.IntOrString)).String()
}

// valueOf converts a text to the field's type.
func (l stringField) valueOf(text string) reflect.Value {
	if l.value.Kind() == reflect.String {
		return reflect.ValueOf(text).Convert(l.value.Type())
	}
	return reflect.ValueOf(intstr.Parse(text))
}
