package property

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/berth/berth/test/rig"
)

// model is the manifest that a history edits.
type model struct {
	replicas, generation, rulePort int
	nextImage                      bool
	nics                           map[string]nic
	primary, route                 string
}

type nic struct {
	// network is lan, back or pool.
	network         string
	public, grouped bool
	vlans           []int
}

// The name of a NIC fixes its network, which cannot change. Only a has a trunk, which cannot be added once it is bound.
var networkOf = map[string]string{"a": "lan", "b": "lan", "c": "back", "d": "pool"}

// identity changes when the servers are to be replaced.
func (m *model) identity() string { return fmt.Sprint(m.generation, m.nextImage) }

func (m *model) names() []string { return slices.Sorted(maps.Keys(m.nics)) }

func (m *model) primaryIndex() int { return max(0, slices.Index(m.names(), m.primary)) }

func (m *model) edit(t *rapid.T) {
	name := rapid.SampledFrom([]string{"a", "b", "c", "d"}).Draw(t, "NIC")
	switch rapid.SampledFrom([]string{"scale", "image", "generation", "set NIC", "drop NIC", "primary", "rule", "route"}).Draw(t, "edit") {
	case "scale":
		m.replicas = rapid.IntRange(0, 3).Draw(t, "replicas")
	case "image":
		m.nextImage = !m.nextImage
	case "generation":
		m.generation++
	case "set NIC":
		m.nics[name] = nic{
			network: networkOf[name], public: rapid.Bool().Draw(t, "public"), grouped: rapid.Bool().Draw(t, "grouped"),
			vlans: rapid.SliceOfNDistinct(rapid.IntRange(1, 3), 0, 2, rapid.ID).Draw(t, "VLANs"),
		}
	case "drop NIC":
		if name != "a" {
			delete(m.nics, name)
		}
	case "primary":
		m.primary = name
	case "rule":
		m.rulePort = rapid.IntRange(0, 2).Draw(t, "rule")
	case "route":
		m.route = rapid.SampledFrom([]string{"", "10.8.0.0/24", "10.9.0.0/24"}).Draw(t, "route")
	}
}

func (m *model) manifest() string {
	var ports []string
	for _, name := range m.names() {
		ports = append(ports, m.port(name))
	}
	image := map[bool]string{false: "cirros", true: "cirros-next"}[m.nextImage]
	objects := []string{
		rig.LAN, rig.Edge, "Network back: subnets: [{name: main, cidr: 10.0.1.0/24}]",
		"PortPool approved: network: {name: provider}, match: {tags: [approved]}",
		fmt.Sprintf("SecurityGroup web: ingress: [{protocol: TCP, portRange: %d}, {securityGroup: {ref: web}}]", 80+m.rulePort),
		fmt.Sprintf("ServerSet web: replicas: %d, template: {image: {name: %s}, flavor: {name: m1.tiny}, generation: %d, ports: [%s]}",
			m.replicas, image, m.generation, strings.Join(ports, ", ")),
	}
	if m.route != "" && m.replicas > 0 {
		objects = append(objects, "Route r: router: {ref: edge}, destination: "+m.route+", nextHop: {server: {ref: web-0}, port: {name: a}}")
	}
	return rig.Manifest("s", objects...)
}

func (m *model) port(name string) string {
	n, fields := m.nics[name], []string{"name: " + name}
	if name == m.primary {
		fields = append(fields, "primary: true")
	}
	if n.network == "pool" {
		return "{" + strings.Join(append(fields, "from: {pool: {ref: approved}}"), ", ") + "}"
	}
	fields = append(fields, "network: {ref: "+n.network+"}", map[bool]string{false: "securityGroups: []", true: "securityGroups: [{ref: web}]"}[n.grouped])
	if n.public && n.network == "lan" {
		fields = append(fields, "publicIP: {}")
	}
	if name == "a" {
		var subports []string
		for i, vlan := range n.vlans {
			subports = append(subports, fmt.Sprintf("{name: v%d, vlan: %d, network: {ref: back}}", i, vlan))
		}
		fields = append(fields, "trunk: {subports: ["+strings.Join(subports, ", ")+"]}")
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
