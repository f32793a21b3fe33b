package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/gophercloud/gophercloud/v2"

	"github.com/berth/berth/internal/cloud"
)

// novaVersion has tags at boot and flavor names, and every release since Queens has it.
const novaVersion = "2.60"

// decoding reads JSON as encoding/json does, but in one pass, and has equal strings share their memory.
var decoding = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// attribute is one of a request's.
type attribute struct {
	name  string
	value any
}

// attributes are a resource's, or a request's, as the API spells them.
type attributes map[string]any

// record is a resource as the API reports it.
type record interface {
	resource(*Driver) *cloud.Resource
}

// collection is where an API keeps one kind of resource.
type collection struct {
	feature
	// one and many are the keys that replies wrap a record, and a list of them, in.
	path, one, many string
	// listPath is set where lists are not read at path.
	listPath string
	record   func() record
}

type request struct {
	service      service
	method, path string
	query        url.Values
	body, into   any
	// about is the ID whose absence, and nothing else's, is NotFound.
	about string
	// repeatable is set on a write that can do no harm by happening twice.
	repeatable bool
	// revision, when set, has Neutron refuse the write if the resource has moved on.
	revision     *int
	microversion string
	// atRoot asks for the version document, which is above any project ID in the endpoint.
	atRoot bool
}

// at returns a request about one resource, or about something below it.
func (c collection) at(method, id string, below ...string) request {
	path := c.path + "/" + url.PathEscape(id)
	for _, segment := range below {
		path += "/" + url.PathEscape(segment)
	}
	return request{service: c.service, method: method, path: path, about: id}
}

func (r request) with(body any) request {
	r.body = body
	return r
}

func (d *Driver) send(ctx context.Context, r request) error {
	if lack := d.lacks(feature{service: r.service}); lack != "" {
		return cloud.Errorf(cloud.Blocked, "this cloud lacks %s", lack)
	}
	options := &gophercloud.RequestOpts{
		JSONBody: r.body, KeepResponseBody: true, MoreHeaders: map[string]string{},
		OkCodes: []int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent},
	}
	if r.service == nova {
		version := cmp.Or(r.microversion, novaVersion)
		options.MoreHeaders["X-OpenStack-Nova-API-Version"] = version
		options.MoreHeaders["OpenStack-API-Version"] = "compute " + version
	}
	if r.service == cinder && r.microversion != "" {
		options.MoreHeaders["OpenStack-API-Version"] = "volume " + r.microversion
	}
	if r.revision != nil {
		options.MoreHeaders["If-Match"] = "revision_number=" + strconv.Itoa(*r.revision)
	}
	address := d.endpoints[r.service] + r.path
	if root := versionInPath.FindStringIndex(address); r.atRoot && root != nil {
		address = address[:root[1]]
	}
	if len(r.query) > 0 {
		address += "?" + r.query.Encode()
	}
	response, err := d.provider.Request(ctx, r.method, address, options)
	if err != nil {
		return classify(r, err)
	}
	defer func() { _ = response.Body.Close() }()
	if r.into != nil && response.StatusCode != http.StatusNoContent {
		if err := jsonv2.UnmarshalRead(response.Body, r.into, decoding); err != nil {
			return classify(r, err)
		}
	}
	// Only a 200 always has a body, which every API gives as JSON.
	if contentType := response.Header.Get("Content-Type"); response.StatusCode == http.StatusOK && r.into == nil && response.ContentLength != 0 && !strings.Contains(contentType, "json") {
		return cloud.Errorf(cloud.Unknown, "the reply is not the %s service's own, but %.40q", r.service, contentType)
	}
	return nil
}

func (d *Driver) decode(c collection, data json.RawMessage) (*cloud.Resource, error) {
	rec := c.record()
	if err := jsonv2.Unmarshal(data, rec, decoding); err != nil {
		return nil, fmt.Errorf("reading the %s service's reply about %s: %w", c.service, c.many, err)
	}
	return d.resourceOf(c, rec)
}

func (d *Driver) resourceOf(c collection, rec record) (*cloud.Resource, error) {
	r := rec.resource(d)
	if r.ID == "" {
		return nil, fmt.Errorf("the %s service's reply about %s has no ID", c.service, c.many)
	}
	r.Native = rec
	return r, nil
}

// exchange sends a request whose reply is one resource.
func (d *Driver) exchange(ctx context.Context, c collection, r request) (*cloud.Resource, error) {
	var data json.RawMessage
	r.into = &data
	if err := d.send(ctx, r); err != nil {
		return nil, err
	}
	var wrapped map[string]json.RawMessage
	if c.one != "" && jsonv2.Unmarshal(data, &wrapped, decoding) == nil {
		data = wrapped[c.one]
	}
	return d.decode(c, data)
}

func (d *Driver) read(ctx context.Context, c collection, id string) (*cloud.Resource, error) {
	return d.exchange(ctx, c, c.at(http.MethodGet, id))
}

func (d *Driver) post(ctx context.Context, c collection, a any) (*cloud.Resource, error) {
	return d.exchange(ctx, c, request{service: c.service, method: http.MethodPost, path: c.path, body: attributes{c.one: a}})
}

func (d *Driver) put(ctx context.Context, c collection, id string, a attributes) (*cloud.Resource, error) {
	return d.exchange(ctx, c, c.at(http.MethodPut, id).with(attributes{c.one: a}))
}

func (d *Driver) remove(ctx context.Context, c collection, id string) error {
	return d.send(ctx, c.at(http.MethodDelete, id))
}

// recordOf returns a resource's record, or an empty one for nil or a placeholder.
func recordOf[T any](r *cloud.Resource) *T {
	if r != nil {
		if rec, ok := r.Native.(*T); ok {
			return rec
		}
	}
	return new(T)
}
