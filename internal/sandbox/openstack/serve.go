package openstack

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// api is what all clouds share: paths, schemas and background steps.
type api struct {
	mux         *http.ServeMux
	collections map[string]*collection
	parts       map[string]*balancerPart
	steps       map[string]step
	// views complete a copy of a resource with what follows from others, and hide what the caller may not see.
	views map[string]func(c *call, stored, shown doc)
}

var sharedAPI = sync.OnceValue(func() *api {
	a := &api{
		mux: http.NewServeMux(), collections: map[string]*collection{}, parts: map[string]*balancerPart{},
		steps: map[string]step{}, views: map[string]func(*call, doc, doc){},
	}
	a.serveKeystone()
	a.serveNeutron()
	a.serveNova()
	a.serveGlance()
	a.serveCinder()
	a.serveOctavia()
	a.open("/", func(*call) reply {
		noSuchPath()
		return reply{}
	})
	return a
})

// call is one request, or one piece of background work, with the cloud locked.
type call struct {
	*Cloud
	user    user
	now     time.Time
	request *http.Request
	payload []byte
	header  http.Header
	// microversion is the minor part of Nova's.
	microversion int
	answer       reply
	// duration holds the answer back, with the cloud unlocked, so that other requests can overlap this one.
	duration time.Duration
}

type reply struct {
	status int
	body   doc
}

var (
	noContent = reply{status: http.StatusNoContent}
	accepted  = reply{status: http.StatusAccepted}
)

func ok(body doc) reply { return reply{http.StatusOK, body} }

type handler func(*call) reply

type callKey struct{}

// open serves a path that needs no token.
func (a *api) open(pattern string, serve handler) {
	a.mux.HandleFunc(pattern, func(_ http.ResponseWriter, request *http.Request) {
		c := request.Context().Value(callKey{}).(*call)
		c.request = request
		defer c.enter()()
		c.now = time.Now()
		c.requests++
		requestID := "req-" + c.uuid("request", c.requests)
		c.header.Set("X-Openstack-Request-Id", requestID)
		service, _, _ := strings.Cut(request.URL.Path[1:], "/")
		if service == "compute" {
			c.header.Set("X-Compute-Request-Id", requestID)
		}
		if failure := c.try(func() { c.answer = serve(c) }); failure != nil {
			c.answer = failure.reply(service)
		}
	})
}

func (a *api) handle(pattern string, serve handler) {
	a.open(pattern, func(c *call) reply {
		c.authenticate()
		return serve(c)
	})
}

// ServeHTTP answers for every service.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	current := &call{Cloud: c, header: w.Header()}
	if request.Body != nil {
		var err error
		if current.payload, err = io.ReadAll(http.MaxBytesReader(w, request.Body, 4<<20)); err != nil {
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
			return
		}
	}
	sharedAPI().mux.ServeHTTP(w, request.WithContext(context.WithValue(request.Context(), callKey{}, current)))
	time.Sleep(current.duration)
	switch answer := current.answer; {
	case answer.body != nil:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.status)
		_ = json.NewEncoder(w).Encode(answer.body) // It fails only if the client has gone.
	case answer.status != 0:
		w.WriteHeader(answer.status)
	}
}

// operator acts as the services act towards each other, with an administrator's rights.
func (c *Cloud) operator(now time.Time) *call {
	return &call{Cloud: c, user: users["admin"], now: now, microversion: c.options.maxMicroversion()}
}

func (c *call) elevated() *call { return c.operator(c.now) }

func (c *call) owns(d doc) bool { return c.user.admin || d.project() == c.user.project }

func (c *call) path(name string) string { return c.request.PathValue(name) }

func (c *call) query() url.Values { return c.request.URL.Query() }

func (c *call) baseURL() string {
	if c.request.TLS != nil {
		return "https://" + c.request.Host
	}
	return "http://" + c.request.Host
}

func (c *call) body() doc {
	var body doc
	if err := json.Unmarshal(c.payload, &body); err != nil || body == nil {
		refuseAs(http.StatusBadRequest, "MalformedRequestBody", "Malformed request body: Body contains invalid data.")
	}
	return body
}

// wrapped returns the object that the body holds under the name.
func (c *call) wrapped(name string) doc {
	inner := c.body().child(name)
	if inner == nil {
		refuse(http.StatusBadRequest, "Unable to find '%s' in request body", name)
	}
	return inner
}

func (c *call) timestamp() string { return c.now.UTC().Format(time.RFC3339) }

func (c *Cloud) digest(purpose string, n uint64) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%d %s %d", c.options.Seed, purpose, n))
}

func (c *Cloud) uuid(purpose string, n uint64) string {
	b := c.digest(purpose, n)
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:16])
}

func (c *Cloud) newID() string {
	c.serial++
	return c.uuid("resource", c.serial)
}
