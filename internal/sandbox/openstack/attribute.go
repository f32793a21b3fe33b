package openstack

import (
	"fmt"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"
)

// attribute is one field of a resource's schema.
type attribute struct {
	access  access
	initial any
	check   check
	// extension is the Neutron alias that brings the field.
	extension string
	// since is the Nova microversion that brings the field.
	since int
}

type schema map[string]attribute

type access int

const (
	onCreate access = 1 << iota
	onUpdate
	mandatory
	// adminWrites and adminReads are what default policy keeps from members.
	adminWrites
	adminReads
	// unfiltered fields cannot be named in a query.
	unfiltered

	readOnly access = 0
	writable        = onCreate | onUpdate
	required        = onCreate | mandatory
)

func (a attribute) is(wanted access) bool { return a.access&wanted != 0 }

func field(access access, initial any, check check) attribute {
	return attribute{access: access, initial: initial, check: check}
}

func (a attribute) from(extension string) attribute {
	a.extension = extension
	return a
}

func (a attribute) at(microversion int) attribute {
	a.since = microversion
	return a
}

func (s schema) initial() doc {
	d := make(doc, len(s))
	for name, a := range s {
		d[name] = plain(a.initial)
	}
	return d
}

// missing returns the first mandatory field that the input lacks, or "".
func (s schema) missing(input doc) string {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if s[name].is(mandatory) && !input.has(name) {
			return name
		}
	}
	return ""
}

// check returns what is wrong with a value, or nothing.
type check func(value any) string

var none = []any{}

func anything(any) string { return "" }

func expect(what string, valid func(any) bool) check {
	return func(value any) string {
		if valid(value) {
			return ""
		}
		if value == nil {
			value = "None"
		}
		return fmt.Sprintf("'%s' is not %s", spell(value), what)
	}
}

var (
	uuidPattern = regexp.MustCompile(`^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$`)

	isUUID    = expect("a valid UUID", func(v any) bool { return uuidPattern.MatchString(spell(v)) })
	isBool    = expect("a valid boolean value", func(v any) bool { return v == true || v == false })
	isObject  = expect("a dictionary", func(v any) bool { return asDoc(v) != nil })
	isAddress = expect("a valid IP address", func(v any) bool { return address(spell(v)).IsValid() })
	isCIDR    = expect("a valid IP subnet", func(v any) bool { return prefix(spell(v)).IsValid() })
	isMAC     = expect("a valid MAC address", func(v any) bool {
		mac, err := net.ParseMAC(spell(v))
		return err == nil && len(mac) == 6
	})
	isAddressOrCIDR = expect("a valid IP address or subnet", func(v any) bool {
		return isAddress(v) == "" || isCIDR(v) == ""
	})
	isLabel = isText(255)
)

func isText(limit int) check {
	return func(value any) string {
		text, isString := value.(string)
		if isString && utf8.RuneCountInString(text) > limit {
			return fmt.Sprintf("'%s' exceeds maximum length of %d", text, limit)
		}
		return expect("a valid string", func(any) bool { return isString })(value)
	}
}

func between(low, high int) check {
	return expect(fmt.Sprintf("an integer from %d to %d", low, high), func(v any) bool {
		n, err := strconv.Atoi(spell(v))
		return err == nil && low <= n && n <= high
	})
}

func oneOf(values ...string) check {
	return expect(fmt.Sprintf("in valid_values %v", values), func(v any) bool { return slices.Contains(values, spell(v)) })
}

func nullOr(inner check) check {
	return func(value any) string {
		if value == nil {
			return ""
		}
		return inner(value)
	}
}

func listOf(inner check) check {
	return func(value any) string {
		items, isList := value.([]any)
		for _, item := range items {
			if problem := inner(item); problem != "" {
				return problem
			}
		}
		return expect("a list", func(any) bool { return isList })(value)
	}
}

func objectOf(fields map[string]check, mandatory ...string) check {
	return func(value any) string {
		object := asDoc(value)
		for _, key := range object.keys() {
			if fields[key] == nil {
				return "Unexpected keys supplied: " + key
			}
			if problem := fields[key](object[key]); problem != "" {
				return problem
			}
		}
		for _, key := range mandatory {
			if !object.has(key) {
				return "Expected key missing: " + key
			}
		}
		return isObject(value)
	}
}

// address and prefix give the invalid zero value for bad text.
func address(text string) netip.Addr {
	parsed, _ := netip.ParseAddr(text)
	return parsed
}

func prefix(text string) netip.Prefix {
	parsed, _ := netip.ParsePrefix(text)
	return parsed.Masked()
}

func ipVersion(ip netip.Addr) int {
	if ip.Is4() {
		return 4
	}
	return 6
}
