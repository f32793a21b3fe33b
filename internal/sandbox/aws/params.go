package aws

import (
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// params is a request's dotted parameters as a tree that remembers what was read.
// An absent branch is nil, and can be read like an empty one.
type params struct {
	value    string
	read     bool
	children map[string]*params
}

func parseParams(form url.Values) *params {
	root := &params{}
	for name := range form {
		node := root
		for part := range strings.SplitSeq(name, ".") {
			if node.children == nil {
				node.children = map[string]*params{}
			}
			if node.children[part] == nil {
				node.children[part] = &params{}
			}
			node = node.children[part]
		}
		node.value = form.Get(name)
	}
	return root
}

func (p *params) at(path string) *params {
	for part := range strings.SplitSeq(path, ".") {
		if p == nil {
			return nil
		}
		p = p.children[part]
	}
	return p
}

func (p *params) given(path string) bool { return p.at(path) != nil }

func (p *params) text(path string) string { return p.textOr(path, "") }

func (p *params) textOr(path, standard string) string {
	node := p.at(path)
	if node == nil {
		return standard
	}
	node.read = true
	return node.value
}

func (p *params) required(path string) string {
	value := p.text(path)
	if value == "" {
		refuse("MissingParameter", "The request must contain the parameter %s", path)
	}
	return value
}

func (p *params) oneOf(path, standard string, allowed ...string) string {
	value := p.textOr(path, standard)
	if value != standard && !slices.Contains(allowed, value) {
		refuseValue(path, value)
	}
	return value
}

func (p *params) flag(path string, standard bool) bool {
	return p.oneOf(path, strconv.FormatBool(standard), "true", "false") == "true"
}

func (p *params) number(path string, standard, lowest, highest int) int {
	if !p.given(path) {
		return standard
	}
	value, err := strconv.Atoi(p.text(path))
	if err != nil || value < lowest || value > highest {
		refuseValue(path, p.text(path))
	}
	return value
}

func (p *params) requiredNumber(path string, lowest, highest int) int {
	p.required(path)
	return p.number(path, 0, lowest, highest)
}

// cidr returns a block in canonical form, as EC2 stores it.
func (p *params) cidr(path string, isIPv6 bool) netip.Prefix {
	block, err := netip.ParsePrefix(p.required(path))
	if err != nil || block.Addr().Is6() != isIPv6 {
		refuseValue(path, p.text(path))
	}
	return block.Masked()
}

func (p *params) list(path string) []*params {
	var items []*params
	for parent := p.at(path); parent.given(strconv.Itoa(len(items) + 1)); {
		items = append(items, parent.at(strconv.Itoa(len(items)+1)))
	}
	return items
}

func (p *params) texts(path string) []string {
	var values []string
	for _, item := range p.list(path) {
		item.read = true
		values = append(values, item.value)
	}
	return values
}

// acceptAll counts every parameter as read.
func (p *params) acceptAll() {
	p.read = true
	for _, child := range p.children {
		child.acceptAll()
	}
}

func (p *params) refuseUnread(path string) {
	if !p.read && p.value != "" {
		refuse("UnknownParameter", "The parameter %s is not recognized by the sandbox", path[1:])
	}
	for _, name := range slices.Sorted(maps.Keys(p.children)) {
		p.children[name].refuseUnread(path + "." + name)
	}
}

// attribute returns the name and the value of the one that a request asks for.
func (p *params) attribute(values object) (string, any) {
	name := p.required("Attribute")
	value, isKnown := values[name]
	if !isKnown {
		refuseValue("Attribute", name)
	}
	return name, value
}

func refuseValue(name, value string) {
	refuse("InvalidParameterValue", "Value (%s) for parameter %s is invalid.", value, name)
}

// exactlyOne returns which of the alternatives is given. Attributes, for one, change one to a call.
func (p *params) exactlyOne(alternatives ...string) string {
	given := slices.DeleteFunc(slices.Clone(alternatives), func(name string) bool { return !p.given(name) })
	if len(given) != 1 {
		refuse("InvalidParameterCombination", "The request must contain exactly one of %s", strings.Join(alternatives, ", "))
	}
	return given[0]
}
