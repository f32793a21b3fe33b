// Package openstack simulates Keystone, Neutron, Nova, Glance, Cinder and Octavia at the HTTP level.
// It imitates the real services, faults included, and test/contract holds it to them.
//
// Every service lives under one base URL: /identity/v3, /network/v2.0, /compute/v2.1, /image/v2,
// /volume/v3/PROJECT and /load-balancer/v2.
package openstack

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/sandbox/wire"
)

// Cloud is a simulated OpenStack. It is safe for concurrent use, and starts no goroutine or timer.
type Cloud struct {
	mu      sync.Mutex
	options Options
	api     *api
	store
	// serial counts the IDs handed out.
	serial uint64
	// tokenEpoch is part of every token, so that raising it ends them all.
	tokenEpoch int
	requests   uint64
	random     *rand.Rand
}

// New returns a cloud that holds only what an operator would have prepared.
func New(options Options) *Cloud {
	c := &Cloud{api: sharedAPI(), store: newStore(), options: Options{Seed: options.Seed, Release: options.Release, NoDHCPPorts: options.NoDHCPPorts}}
	c.random = rand.New(rand.NewPCG(options.Seed, 0))
	c.operator(time.Now()).prepare(options.Bare)
	c.options = options
	return c
}

// Configure changes the options. Work that is under way keeps its schedule.
func (c *Cloud) Configure(change func(*Options)) {
	defer c.enter()()
	change(&c.options)
}

// Edit changes a resource behind the API's back, for states that no request can produce. The kinds
// are those of Records. Fields that follow from other resources, such as a server's addresses, cannot
// be set. It panics if there is no such resource, since the calling test would prove nothing.
func (c *Cloud) Edit(kind, id string, change func(map[string]any)) {
	defer c.enter()()
	old := c.get(kind, id)
	if old == nil {
		panic(fmt.Sprintf("the sandbox has no %s %q", kind, id))
	}
	edited := old.clone()
	change(edited)
	c.put(kind, id, edited.clone())
}

// Records returns every resource of every project as an administrator would see it, by kind and ID.
// It leaves out a server that is DELETED, of which only the row remains.
func (c *Cloud) Records() []wire.Record {
	defer c.enter()()
	operator := c.operator(time.Now())
	var records []wire.Record
	for _, kind := range slices.Sorted(maps.Keys(c.tables)) {
		for _, d := range keep(c.all(kind), lacking("status", "DELETED")) {
			records = append(records, wire.Record{Kind: kind, ID: d.id(), Fields: operator.describe(d)})
		}
	}
	return records
}

// Call sends one request as the user demo, other or admin, at Nova's newest microversion, and returns
// the status and the decoded reply. The body is JSON or empty. It is for arranging a test's cloud.
func (c *Cloud) Call(userName, method, path, body string) (int, map[string]any) {
	request := httptest.NewRequest(method, "http://127.0.0.1"+path, strings.NewReader(body))
	leave := c.enter()
	request.Header.Set("X-Auth-Token", c.token(userName, time.Now().Add(time.Hour)))
	leave()
	request.Header.Set("OpenStack-API-Version", "compute latest")
	recorder := httptest.NewRecorder()
	c.ServeHTTP(recorder, request)
	var decoded map[string]any
	_ = json.Unmarshal(recorder.Body.Bytes(), &decoded) // Many replies have no body.
	return recorder.Code, decoded
}

// enter locks the cloud and brings it up to the present. The result unlocks it.
func (c *Cloud) enter() (leave func()) {
	c.mu.Lock()
	c.advance(time.Now())
	return func() {
		c.commit()
		c.mu.Unlock()
	}
}
