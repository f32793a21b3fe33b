package openstack

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	novaRoot = "/compute/v2.1/"
	zone     = "nova"
)

func (a *api) serveNova() {
	a.serveVersions("/compute", "v2.1", http.StatusOK, func(c *call, version doc) doc {
		return version.with(doc{"min_version": "2.1", "version": fmt.Sprint("2.", c.options.maxMicroversion())})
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
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if a := fields[name]; a.is(mandatory) && a.since <= c.microversion && !input.has(name) {
			refuse(http.StatusBadRequest, invalid, wrapper, "'"+name+"' is a required property")
		}
	}
}

func optional(check check) attribute { return field(onCreate, nil, check) }

func needed(check check) attribute { return field(required, nil, check) }

var isNovaName = expect("a valid name", func(v any) bool {
	return isLabel(v) == "" && v != "" && spell(v) == strings.TrimSpace(spell(v))
})

// lookUp returns a resource of the caller's project, or raises the status with the message.
func (c *call) lookUp(kind, id string, status int, missing string) doc {
	d := c.get(kind, id)
	if d == nil || d.flag("_deleted") || d.has("project_id") && !c.owns(d) {
		refuse(status, missing, id)
	}
	return d
}
