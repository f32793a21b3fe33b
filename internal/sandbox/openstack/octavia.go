package openstack

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

const provisioning = "provisioning_status"

func (c *call) octaviaTimestamp() string { return c.now.UTC().Format("2006-01-02T15:04:05") }

// balancerPart is one kind of Octavia resource: a load balancer, or something that belongs to one.
type balancerPart struct {
	kind, title, path string
	fields            schema
	// parent returns the load balancer or pool that a create request names.
	parent func(c *call, input doc) doc
	// creating completes d before it is stored. The load balancer is locked by then.
	creating func(c *call, balancer, d doc)
	created  func(c *call, d, input doc)
	// checking judges the resource as a create or update would leave it.
	checking func(c *call, balancer, d doc)
	view     func(c *call, stored, shown doc)
}

func balancerFields(fields schema) schema {
	all := schema{
		"id":               field(readOnly, "", nil),
		"name":             nameField,
		"project_id":       field(onCreate, "", isLabel),
		"tenant_id":        field(onCreate, "", isLabel),
		"admin_state_up":   adminStateField,
		"tags":             field(writable, none, listOf(isLabel)),
		provisioning:       field(readOnly, "PENDING_CREATE", nil),
		"operating_status": field(readOnly, "OFFLINE", nil),
		"created_at":       field(readOnly, "", nil),
		"updated_at":       field(readOnly, nil, nil),
	}
	maps.Copy(all, fields)
	return all
}

func (a *api) serveOctavia() {
	a.serveVersions("/load-balancer", "v2", http.StatusOK, func(o *Options) doc {
		if o.isOVN() {
			return doc{"id": "v2.30"}
		}
		return doc{"id": "v2.26"}
	})
	for _, p := range []*balancerPart{loadBalancers(), listeners(), pools(), members(), healthMonitors()} {
		a.parts[p.kind], a.views[p.kind] = p, p.view
		a.octavia("GET", p.path, p.list)
		a.octavia("POST", p.path, p.post)
		a.octavia("PUT", p.path+"/{id}", p.put)
		a.octavia("DELETE", p.path+"/{id}", p.delete)
		a.octavia("GET", p.path+"/{id}", func(c *call) reply {
			return ok(doc{p.kind: selectFields(c.query(), c.show(p.addressed(c)))})
		})
	}
	a.octavia("PUT", "pools/{pool}/members", replaceMembers)
	a.octavia("GET", "loadbalancers/{id}/status", statusTree)
	a.steps["provision"] = provision
	a.steps["add-member"], a.steps["update-member"], a.steps["remove-member"] = addMember, updateMember, removeMember
	a.serveBalancerOffers()
	for _, root := range octaviaRoots {
		a.serveQuotas(root+"quotas/{project}", "quota", octaviaQuotas, http.StatusAccepted, http.StatusAccepted)
	}
}

var octaviaRoots = []string{"/load-balancer/v2/lbaas/", "/load-balancer/v2.0/lbaas/"}

func (a *api) octavia(method, path string, serve handler) {
	for _, root := range octaviaRoots {
		a.handle(method+" "+root+path, serve)
	}
}

// findPart answers 403, not 404, for another project's resource.
func (c *call) findPart(kind, id string) doc {
	d := c.get(kind, id)
	if d == nil {
		refuse(http.StatusNotFound, "%s %s not found.", c.api.parts[kind].title, id)
	}
	if !c.owns(d) {
		refuse(http.StatusForbidden, "Policy does not allow this request to be performed.")
	}
	return d
}

func (p *balancerPart) addressed(c *call) doc {
	d := c.findPart(p.kind, c.path("id"))
	if p.kind == "member" && d.text("_pool") != c.findPart("pool", c.path("pool")).id() {
		refuse(http.StatusNotFound, "Member %s not found.", d.id())
	}
	return d
}

func (c *call) balancerOf(d doc) doc { return c.get("loadbalancer", d.text("_loadbalancer")) }

func (p *balancerPart) list(c *call) reply {
	query, ids := c.query(), c.table(p.kind).ids
	if p.kind == "member" {
		ids = c.idsWhere("member", "_pool", c.findPart("pool", c.path("pool")).id())
	}
	if project := query.Get("project_id"); project != "" && project != c.user.project && !c.user.admin {
		refuse(http.StatusForbidden, "Policy does not allow this request to be performed.")
	}
	filters := map[string][]string{}
	for name, values := range query {
		_, known := p.fields[name]
		switch {
		case slices.Contains(listControls, name) || slices.Contains(tagFilters, name):
		case name == "load_balancer_id" || name == "loadbalancer_id":
			filters["_loadbalancer"] = values
		case known:
			filters[name] = values
		default:
			refuse(http.StatusBadRequest, "One or more arguments are either duplicate or invalid")
		}
	}
	if marker := query.Get("marker"); marker != "" && c.get(p.kind, marker) == nil {
		refuse(http.StatusBadRequest, "Supplied pagination marker '%s' is not valid.", marker)
	}
	hasTags := tagFilter(query)
	found, next := c.page(p.kind, ids, func(d doc) bool {
		for name, values := range filters {
			if !containsFold(values, spell(d[name])) {
				return false
			}
		}
		return c.owns(d) && hasTags(d)
	})
	answer := listReply(p.kind+"s", collect(found, func(d doc) doc { return selectFields(query, c.show(d)) }), next)
	if next == "" {
		answer.body[p.kind+"s_links"] = none
	}
	return answer
}

// validate takes null for any optional field, as "the default".
func (p *balancerPart) validate(input doc, when access) {
	for _, name := range input.keys() {
		a := p.fields[name]
		switch {
		case !a.is(when):
			refuse(http.StatusBadRequest, "Unknown attribute for argument %s.%[1]s: %s", p.kind, name)
		case input[name] == nil && !a.is(mandatory):
			input[name] = plain(a.initial)
		case a.check(input[name]) != "":
			refuse(http.StatusBadRequest, "Invalid input for field/attribute %s. %s", name, a.check(input[name]))
		}
	}
	if name := p.fields.missing(input); name != "" && when == onCreate {
		refuse(http.StatusBadRequest, "Invalid input for field/attribute %s. Value: 'None'. Mandatory field missing.", name)
	}
}

func (p *balancerPart) post(c *call) reply {
	input := c.wrapped(p.kind)
	p.validate(input, onCreate)
	var parent doc
	if p.parent != nil {
		parent = p.parent(c, input)
		c.lock(parent)
	}
	made := c.createPart(p.kind, parent, input)
	c.work(made)
	return reply{http.StatusCreated, doc{p.kind: c.show(made)}}
}

// nestedInputs are the fields that create other resources, and are not stored as they came.
var nestedInputs = []string{"listeners", "pools", "default_pool", "members", "healthmonitor"}

func (c *call) createPart(kind string, parent, input doc) doc {
	p, project := c.api.parts[kind], c.user.project
	p.validate(input, onCreate)
	if parent != nil {
		project = parent.project()
	}
	quota := strings.NewReplacer("loadbalancer", "load_balancer", "healthmonitor", "health_monitor").Replace(kind)
	if c.exceeds(project, quota, 1) {
		refuse(http.StatusForbidden, "Quota has been met for resources: %s", p.title)
	}
	d := p.fields.initial().with(input).with(doc{
		"id": c.newID(), "project_id": project, "tenant_id": project, "created_at": c.octaviaTimestamp(),
	})
	for _, name := range nestedInputs {
		delete(d, name)
	}
	balancer := d
	if parent != nil {
		balancer = c.balancerOf(parent)
	}
	if d["_loadbalancer"] = balancer.id(); parent.kind() == "pool" {
		d["_pool"] = parent.id()
	}
	if p.creating != nil {
		p.creating(c, balancer, d)
	}
	if p.checking != nil {
		p.checking(c, balancer, d)
	}
	if d = c.add(kind, d); p.created != nil {
		p.created(c, d, input)
	}
	return c.get(kind, d.id())
}

func (p *balancerPart) put(c *call) reply {
	changes := c.wrapped(p.kind)
	p.validate(changes, onUpdate)
	d := p.addressed(c)
	c.lock(d)
	d = c.updatePart(d, changes)
	c.strandListeners(d, changes)
	c.work(d)
	return ok(doc{p.kind: c.show(d)})
}

func (c *call) updatePart(d, changes doc) doc {
	if checking := c.api.parts[d.kind()].checking; checking != nil {
		checking(c, c.balancerOf(d), d.with(changes))
	}
	return c.set(d, changes.with(doc{provisioning: "PENDING_UPDATE", "_stranded": false, "updated_at": c.octaviaTimestamp()}))
}

func (p *balancerPart) delete(c *call) reply {
	d := p.addressed(c)
	if p.kind == "loadbalancer" {
		c.checkBalancerDelete(d)
	} else {
		c.lock(d)
	}
	c.work(c.set(d, doc{provisioning: "PENDING_DELETE"}))
	return noContent
}

// lock takes the whole load balancer for a change to any part of it.
func (c *call) lock(d doc) {
	balancer := c.balancerOf(d)
	if balancer.text(provisioning) != "ACTIVE" {
		refuse(http.StatusConflict, "Load Balancer %s is immutable and cannot be updated.", balancer.id())
	}
	c.set(balancer, doc{provisioning: "PENDING_UPDATE"})
}

// work hands the pending changes to the worker. It comes last, since no fault takes an event back.
func (c *call) work(d doc) {
	c.enqueue(c.balancerOf(d), "provision", "")
}

// enqueue puts a step behind the work that the load balancer already has.
func (c *call) enqueue(balancer doc, step, detail string) {
	after := delay(c.options.ProvisionTime)
	if ends := c.get("loadbalancer", balancer.id()).time("_work_ends"); ends.After(c.now) {
		after += ends.Sub(c.now)
	}
	c.set(balancer, doc{"_work_ends": c.now.Add(after)})
	c.schedule(after, step, balancer, detail)
}

func validationFailure(format string, args ...any) {
	refuse(http.StatusBadRequest, "Validation failure: "+format, args...)
}

func references(ids ...string) any {
	return plain(collect(ids, func(id string) doc { return doc{"id": id} }))
}
