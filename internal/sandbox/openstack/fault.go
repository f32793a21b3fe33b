package openstack

import (
	"cmp"
	"fmt"
	"net/http"
)

// fault is a refusal. The services raise exceptions from deep inside a transaction, and the sandbox
// does the same: refuse panics, and store.try recovers and rolls back.
type fault struct {
	status int
	// class is Neutron's name for the exception. The other services go by the status.
	class   string
	message string
}

func refuseAs(status int, class, format string, args ...any) {
	panic(&fault{status, class, fmt.Sprintf(format, args...)})
}

// refuse raises what Neutron would report as a plain HTTP error, such as HTTPBadRequest.
func refuse(status int, format string, args ...any) {
	refuseAs(status, "", format, args...)
}

func noSuchPath() { refuse(http.StatusNotFound, "The resource could not be found.") }

// crash is what a client sees of an exception that Neutron does not handle.
func crash() {
	refuse(http.StatusInternalServerError, "Request Failed: internal server error while processing your request.")
}

var neutronClasses = map[int]string{
	400: "HTTPBadRequest", 403: "HTTPForbidden", 404: "HTTPNotFound", 500: "HTTPInternalServerError",
}

var novaClasses = map[int]string{
	400: "badRequest", 403: "forbidden", 404: "itemNotFound", 409: "conflictingRequest", 413: "overLimit",
}

func (f *fault) reply(service string) reply {
	switch {
	case f.status == http.StatusUnauthorized || service == "identity" || service == "image":
		return reply{f.status, doc{"error": doc{"code": f.status, "title": http.StatusText(f.status), "message": f.message}}}
	case service == "network":
		class := cmp.Or(f.class, neutronClasses[f.status])
		return reply{f.status, doc{"NeutronError": doc{"type": class, "message": f.message, "detail": ""}}}
	case service == "load-balancer":
		side := "Client"
		if f.status >= http.StatusInternalServerError {
			side = "Server"
		}
		return reply{f.status, doc{"faultcode": side, "faultstring": f.message, "debuginfo": nil}}
	}
	class := cmp.Or(novaClasses[f.status], "computeFault")
	return reply{f.status, doc{class: doc{"code": f.status, "message": f.message}}}
}
