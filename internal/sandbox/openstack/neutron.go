package openstack

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

const neutronRoot = "/network/v2.0/"

// collection is one kind of Neutron resource. Every hook is optional.
type collection struct {
	kind, plural, path string
	// title starts the class of the error for a missing one, and missing is its message.
	title, missing string
	extension      string
	fields         schema
	// public reports whether a member of another project may see it.
	public func(c *call, d doc) bool
	// creating completes d, which holds the defaults and the input, before it is stored.
	creating func(c *call, d, input doc)
	created  func(c *call, d, input doc)
	// updating checks and completes the changes.
	updating func(c *call, old, changes doc)
	// beforeDelete runs first, and what it does stands even if the delete is refused.
	beforeDelete func(c *call, d doc)
	deleting     func(c *call, d doc)
	view         func(c *call, stored, shown doc)
}

// standard adds the fields that nearly every Neutron resource has.
func standard(fields schema) schema {
	all := schema{
		"id":              field(readOnly, "", nil),
		"project_id":      field(onCreate, "", isLabel),
		"tenant_id":       field(onCreate, "", isLabel),
		"description":     field(writable, "", isLabel).from("standard-attr-description"),
		"tags":            field(readOnly, none, nil).from("standard-attr-tag"),
		"revision_number": field(readOnly, 1, nil).from("standard-attr-revisions"),
		"created_at":      field(unfiltered, "", nil).from("standard-attr-timestamp"),
		"updated_at":      field(unfiltered, "", nil).from("standard-attr-timestamp"),
	}
	maps.Copy(all, fields)
	return all
}

var (
	nameField       = field(writable, "", isLabel)
	adminStateField = field(writable, true, isBool)
	qosPolicyField  = field(writable, nil, nullOr(isUUID)).from("qos")
)

func (a *api) serveNeutron() {
	a.serveVersions("/network", "v2.0", http.StatusOK, func(*Options) doc { return nil })
	for _, k := range []*collection{
		networks(), segments(), subnets(), subnetPools(), ports(), routers(), securityGroups(),
		securityGroupRules(), floatingIPs(), trunks(), qosPolicies(),
	} {
		a.serveCollection(k)
		a.serveTags(k)
	}
	a.serveExtensions()
	a.serveRouterActions()
	a.serveSubports()
	a.servePortForwardings()
	a.serveQoSRules()
	a.serveNeutronQuotas()
}

// neutron serves a path that exists only with the extension.
func (a *api) neutron(method, path, extension string, serve handler) {
	a.handle(method+" "+neutronRoot+path, func(c *call) reply {
		c.needExtension(extension)
		return serve(c)
	})
}

func (c *call) needExtension(alias string) {
	if c.options.lacks(alias) {
		noSuchPath()
	}
}

func (a *api) serveCollection(k *collection) {
	k.plural = cmp.Or(k.plural, k.kind+"s")
	k.path = cmp.Or(k.path, strings.ReplaceAll(k.plural, "_", "-"))
	k.missing = cmp.Or(k.missing, k.title+" %s could not be found.")
	a.collections[k.kind] = k
	a.views[k.kind] = k.present
	a.neutron("GET", k.path, k.extension, k.list)
	a.neutron("POST", k.path, k.extension, k.post)
	a.neutron("GET", k.path+"/{id}", k.extension, func(c *call) reply {
		return ok(doc{k.kind: selectFields(c.query(), c.show(c.find(k.kind, c.path("id"))))})
	})
	a.neutron("PUT", k.path+"/{id}", k.extension, func(c *call) reply {
		changes := c.wrapped(k.kind)
		k.validate(c, changes, onUpdate)
		d := c.findOwn(k.kind, "update")
		c.matchRevision(d)
		return ok(doc{k.kind: c.show(c.update(d, changes))})
	})
	a.neutron("DELETE", k.path+"/{id}", k.extension, func(c *call) reply {
		d := c.findOwn(k.kind, "delete")
		c.matchRevision(d)
		if k.beforeDelete != nil {
			k.beforeDelete(c, d)
		}
		if failure := c.try(func() { c.remove(d) }); failure != nil {
			return failure.reply("network")
		}
		return noContent
	})
}

func (k *collection) present(c *call, stored, shown doc) {
	if k.view != nil {
		k.view(c, stored, shown)
	}
	for name, a := range k.fields {
		if c.options.lacks(a.extension) || a.is(adminReads) && !c.privileged() {
			delete(shown, name)
		}
	}
}

func (c *call) privileged() bool { return c.user.admin || c.options.AllowAdminAttributes }

func (k *collection) visible(c *call, d doc) bool {
	return c.owns(d) || k.public != nil && k.public(c, d)
}

// find returns a Neutron resource that the caller can see.
func (c *call) find(kind, id string) doc {
	k, d := c.api.collections[kind], c.get(kind, id)
	if d == nil || !k.visible(c, d) {
		refuseAs(http.StatusNotFound, k.title+"NotFound", k.missing, id)
	}
	return d
}

// findOwn returns the resource that the path names, if the caller may write to it.
func (c *call) findOwn(kind, verb string) doc {
	d := c.find(kind, c.path("id"))
	if !c.owns(d) {
		forbid(verb+"_"+kind, "")
	}
	return d
}

func forbid(rule, attribute string) {
	if attribute == "" {
		refuseAs(http.StatusForbidden, "PolicyNotAuthorized", "rule:%s is disallowed by policy", rule)
	}
	refuseAs(http.StatusForbidden, "PolicyNotAuthorized", "(rule:%s and rule:%[1]s:%s) is disallowed by policy", rule, attribute)
}

func invalidInput(format string, args ...any) {
	refuseAs(http.StatusBadRequest, "InvalidInput", "Invalid input for operation: "+format+".", args...)
}

// refuseProblem raises what a check has found, if anything.
func refuseProblem(problem string) {
	if problem != "" {
		invalidInput("%s", problem)
	}
}

func badRequest(resource, format string, args ...any) {
	refuseAs(http.StatusBadRequest, "BadRequest", "Bad "+resource+" request: "+format+".", args...)
}

func conflict(class, format string, args ...any) {
	refuseAs(http.StatusConflict, class, format, args...)
}

var revisionHeader = regexp.MustCompile(`revision_number=(\d+)`)

// matchRevision ignores a malformed header, as Neutron does.
// It also compares before it takes its lock, so updates that overlap all pass.
func (c *call) matchRevision(d doc) {
	match := revisionHeader.FindStringSubmatch(c.request.Header.Get("If-Match"))
	if match == nil || c.options.lacks("revision-if-match") {
		return
	}
	isUpdate := c.request.Method == http.MethodPut
	if match[1] == strconv.Itoa(d.number("revision_number")) {
		if isUpdate && c.options.IfMatchRace > 0 {
			c.set(d, doc{"_matched": match[1], "_race_ends": c.now.Add(c.options.IfMatchRace)})
		}
		return
	}
	if isUpdate && match[1] == d.text("_matched") && c.now.Before(d.time("_race_ends")) {
		return
	}
	refuseAs(http.StatusPreconditionFailed, "RevisionNumberConstraintFailed",
		"Constrained to %s, but current revision is %d", match[1], d.number("revision_number"))
}

func (k *collection) validate(c *call, input doc, when access) {
	unknown := keep(input.keys(), func(name string) bool {
		a, known := k.fields[name]
		return !known || c.options.lacks(a.extension)
	})
	if len(unknown) > 0 {
		refuse(http.StatusBadRequest, "Unrecognized attribute(s) '%s'", strings.Join(unknown, ", "))
	}
	verb := "update_"
	if when == onCreate {
		verb = "create_"
		if name := k.fields.missing(input); name != "" {
			refuse(http.StatusBadRequest, "Failed to parse request. Required attribute '%s' not specified", name)
		}
	}
	for _, name := range input.keys() {
		a := k.fields[name]
		switch {
		case !a.is(when) && when == onCreate:
			refuse(http.StatusBadRequest, "Attribute '%s' not allowed in POST", name)
		case !a.is(when):
			refuse(http.StatusBadRequest, "Cannot update read-only attribute %s", name)
		}
		if _, isList := a.initial.([]any); isList && input[name] == nil {
			input[name] = none
		}
		if problem := a.check(input[name]); problem != "" {
			refuse(http.StatusBadRequest, "Invalid input for %s. Reason: %s.", name, problem)
		}
		if a.is(adminWrites) && !c.privileged() && (when == onUpdate || a.initial != false || input[name] != false) {
			forbid(verb+k.kind, name)
		}
	}
}

func (k *collection) post(c *call) reply {
	createOne := func(input doc) doc {
		k.validate(c, input, onCreate)
		if project := cmp.Or(input.project(), input.text("tenant_id")); !c.user.admin && project != "" && project != c.user.project {
			refuse(http.StatusBadRequest, "Specifying 'project_id' or 'tenant_id' other than the authenticated project in request requires admin privileges")
		}
		return c.create(k.kind, input)
	}
	if !c.body().has(k.plural) {
		return reply{http.StatusCreated, doc{k.kind: c.show(createOne(c.wrapped(k.kind)))}}
	}
	var made []doc
	failure := c.try(func() {
		for _, input := range c.body().children(k.plural) {
			if !c.options.isOVN() {
				// Zed looks for these in the port that it has made, and not in the request.
				delete(input, "allowed_address_pairs")
				delete(input, "extra_dhcp_opts")
			}
			made = append(made, createOne(input))
		}
		if len(made) == 0 {
			refuse(http.StatusBadRequest, "Resources required")
		}
	})
	if failure == nil {
		return reply{http.StatusCreated, doc{k.plural: collect(made, c.show)}}
	}
	if strings.HasPrefix(failure.class, "IpAddress") && !c.options.isOVN() {
		c.leakAddresses(made)
	}
	return failure.reply("network")
}

// create makes a Neutron resource from valid input. The cloud's own belong to the project "".
func (c *call) create(kind string, input doc) doc {
	k := c.api.collections[kind]
	input = input.clone()
	project := cmp.Or(input.text("tenant_id"), c.user.project)
	if input.has("project_id") {
		project = input.project()
	}
	c.reserveNeutron(kind, project)
	d := k.fields.initial().with(input).with(doc{
		"id": c.newID(), "project_id": project, "tenant_id": project, "tags": none,
		"created_at": c.timestamp(), "updated_at": c.timestamp(),
	})
	if c.options.TagPortsAtCreation && input.has("tags") {
		d["tags"] = input["tags"]
	}
	c.checkQoSPolicy(input)
	if k.creating != nil {
		k.creating(c, d, input)
	}
	d = c.add(kind, d)
	if k.created != nil {
		k.created(c, d, input)
	}
	return c.get(kind, d.id())
}

func (c *call) update(d, changes doc) doc {
	c.checkQoSPolicy(changes)
	if updating := c.api.collections[d.kind()].updating; updating != nil {
		updating(c, d, changes)
	}
	if len(changes) == 0 {
		return c.get(d.kind(), d.id())
	}
	return c.revise(d, changes)
}

func (c *call) revise(d, changes doc) doc {
	revision := c.get(d.kind(), d.id()).number("revision_number")
	return c.set(d, changes.with(doc{"revision_number": revision + 1, "updated_at": c.timestamp()}))
}

func (c *call) remove(d doc) {
	if deleting := c.api.collections[d.kind()].deleting; deleting != nil {
		deleting(c, d)
	}
	c.drop(d)
}
