package wire

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// Call is one request, to either cloud.
type Call struct {
	Method, Path, Query string
	// Action is AWS's name for the call.
	Action string
	Body   string
	// Write is set when the call is meant to change the cloud.
	Write bool
	// Name is the same for this call in another run, whatever IDs that run is given.
	Name string
	// Status is that of the cloud's reply, and 0 if the cloud never saw the call.
	Status int
}

var (
	idPattern   = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{32}`)
	markPattern = regexp.MustCompile(`berth/1 \S+ \S+ ([a-z0-9/.:-]+)`)
	// The tag of a route or an interface ends with the hash of an address or ID that the cloud chose.
	routerTagPattern = regexp.MustCompile(`(/b[ri]1\.[a-z0-9-]+\.[a-z2-7]{9}).*`)
)

// Describe returns the call that a request with that body makes.
func Describe(request *http.Request, body []byte) Call {
	call := Call{Method: request.Method, Path: request.URL.Path, Query: request.URL.RawQuery, Body: string(body)}
	call.Write = call.Method != http.MethodGet && !strings.HasSuffix(call.Path, "/auth/tokens")
	call.Name = call.Method + " " + routerTagPattern.ReplaceAllString(idPattern.ReplaceAllString(call.Path, "ID"), "$1")
	if strings.HasPrefix(request.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		form, _ := url.ParseQuery(call.Body)
		call.Action = form.Get("Action")
		call.Body, _ = url.QueryUnescape(call.Body)
		call.Write = !strings.HasPrefix(call.Action, "Describe") && !strings.HasPrefix(call.Action, "Get")
		call.Name = call.Action
	}
	if mark := markPattern.FindStringSubmatch(call.Body); mark != nil {
		call.Name += " " + mark[1]
	}
	return call
}
