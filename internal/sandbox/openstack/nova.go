package openstack

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const (
	novaRoot = "/compute/v2.1/"
	zone     = "nova"
)

func (a *api) serveNova() {
	a.serveVersions("/compute", "v2.1", http.StatusOK, func(o *Options) doc {
		return doc{"min_version": "2.1", "version": fmt.Sprint("2.", o.maxMicroversion())}
	})
	a.serveServers()
	a.serveServerLife()
	a.serveServerLabels()
	a.serveInterfaces()
	a.serveVolumeAttachments()
	a.serveServerGroups()
	a.serveKeyPairs()
	a.serveFlavors()
	a.serveNovaQuotas()
	a.nova("GET", "os-availability-zone", func(*call) reply {
		return ok(doc{"availabilityZoneInfo": []doc{{"zoneName": zone, "zoneState": doc{"available": true}, "hosts": nil}}})
	})
}

func (a *api) nova(method, path string, serve handler) {
	a.handle(method+" "+novaRoot+path, func(c *call) reply {
		c.negotiate()
		return serve(c)
	})
}

func (c *call) negotiate() {
	asked := cmp.Or(c.request.Header.Get("X-OpenStack-Nova-API-Version"), "2.1")
	if version, isOurs := strings.CutPrefix(c.request.Header.Get("OpenStack-API-Version"), "compute "); isOurs {
		asked = version
	}
	newest := c.options.maxMicroversion()
	minor, err := strconv.Atoi(strings.TrimPrefix(asked, "2."))
	switch {
	case asked == "latest":
		minor = newest
	case err != nil:
		refuse(http.StatusBadRequest, "API Version String %s is of invalid format. Must be of format MajorNum.MinorNum.", asked)
	case minor < 1 || minor > newest:
		refuse(http.StatusNotAcceptable, "Version %s is not supported by the API. Minimum is 2.1 and maximum is 2.%d.", asked, newest)
	}
	c.microversion = minor
	c.header.Set("OpenStack-API-Version", fmt.Sprint("compute 2.", minor))
	c.header.Set("X-OpenStack-Nova-API-Version", fmt.Sprint("2.", minor))
}

// novaInput returns the body's object after the checks of Nova's JSON schemas.
func (c *call) novaInput(wrapper string, fields schema) doc {
	input := c.wrapped(wrapper)
	c.checkNova(wrapper, input, fields)
	return input
}

func (c *call) checkNova(wrapper string, input doc, fields schema) {
	const invalid = "Invalid input for field/attribute %s. %s"
	for _, name := range input.keys() {
		a, known := fields[name]
		if !known || a.since > c.microversion {
			refuse(http.StatusBadRequest, invalid, wrapper, "Additional properties are not allowed ('"+name+"' was unexpected)")
		}
		if problem := a.check(input[name]); problem != "" {
			refuse(http.StatusBadRequest, invalid, name, problem)
		}
	}
	if name := fields.missing(input); name != "" {
		refuse(http.StatusBadRequest, invalid, wrapper, "'"+name+"' is a required property")
	}
}

func optional(check check) attribute { return field(onCreate, nil, check) }

func needed(check check) attribute { return field(required, nil, check) }

var isNovaName = expect("a valid name", func(v any) bool {
	return isLabel(v) == "" && v != "" && spell(v) == strings.TrimSpace(spell(v))
})

// missingMessages are what the services other than Neutron say of an ID that they do not know, by kind.
var missingMessages = map[string]string{
	"flavor":              "Flavor %s could not be found.",
	"loadbalancer_flavor": "Flavor %s not found.",
	"port":                "Port id %s could not be found.",
	"server":              "Instance %s could not be found.",
	"server_group":        "Instance group %s could not be found.",
	"snapshot":            "Snapshot %s could not be found.",
	"volume":              "Volume %s could not be found.",
}

// lookUp returns a resource of the caller's project, or raises the status.
func (c *call) lookUp(kind, id string, status int) doc {
	d := c.get(kind, id)
	if d == nil || d.flag("_deleted") || d.has("project_id") && !c.owns(d) {
		refuse(status, missingMessages[kind], id)
	}
	return d
}

// requested returns the resource that the path names.
func (c *call) requested(kind string) doc { return c.lookUp(kind, c.path("id"), http.StatusNotFound) }

// showing answers with the resource that the path names, under the wrapper.
func showing(wrapper, kind string) handler {
	return func(c *call) reply { return ok(doc{wrapper: c.show(c.requested(kind))}) }
}
