package openstack

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
)

const hostnameField = "OS-EXT-SRV-ATTR:hostname"

var (
	hostnamePattern = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9-]{0,61}[a-zA-Z0-9]$`)
	isHostname      = expect("a valid hostname", func(v any) bool { return hostnamePattern.MatchString(spell(v)) })
	notInHostnames  = regexp.MustCompile(`[^a-z0-9-]`)
)

// hostnameFrom is what Nova makes of a server's name when it is given no hostname.
func hostnameFrom(name string) string {
	name = strings.NewReplacer(" ", "-", "_", "-", ".", "-").Replace(strings.ToLower(name[:min(len(name), 63)]))
	return strings.Trim(notInHostnames.ReplaceAllString(name, ""), "-")
}

// nameAfter gives a port that Nova binds the server's hostname. A port that has another name cannot be used.
func (c *call) nameAfter(server, port doc) {
	if c.options.lacks("dns-integration") {
		return
	}
	// A stored server may have no hostname.
	name, hostname := port.text("dns_name"), cmp.Or(server.text(hostnameField), hostnameFrom(server.text("name")))
	if name != "" && name != hostname {
		refuseAs(http.StatusBadRequest, "PortNotUsableDNS", "Port %s not usable for instance %s. Value %s assigned to dns_name attribute does not match instance's hostname %s",
			port.id(), server.id(), name, hostname)
	}
	c.set(port, doc{"dns_name": hostname})
}
