package openstack

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/berth/berth/internal/cloud"
)

const quotaAdvice = "free some, or ask the cloud's operator for a higher quota"

// diagnosis says what a refusal means. Neutron's have a code. Nova's and Octavia's can be told apart only by a phrase.
type diagnosis struct {
	code, phrase string
	class        cloud.Class
	advice       string
}

// A clash is Stale, since it may be with an earlier request of our own that has only now taken effect.
var diagnoses = []diagnosis{
	{code: "OverQuota", class: cloud.Blocked, advice: quotaAdvice},
	{phrase: "quota exceeded", class: cloud.Blocked, advice: quotaAdvice},
	{phrase: "quota has been met", class: cloud.Blocked, advice: quotaAdvice},
	{code: "ExternalGatewayForFloatingIPNotFound", class: cloud.Blocked, advice: "there is no router path: list the port's subnet in a Router whose gateway is on that external network"},
	{code: "IpAddressGenerationFailure", class: cloud.Blocked, advice: "free an address, or widen the subnet's allocationPools"},
	{code: "ExternalIpAddressExhausted", class: cloud.Blocked, advice: "release a public address, or use another external network"},
	{code: "SubnetAllocationError", class: cloud.Blocked, advice: "ask for a longer prefixLength, or have the subnet pool widened"},
	{code: "InvalidRoutes", class: cloud.Blocked, advice: "the next hop must be on one of the router's subnets"},
	{code: "RoutesExhausted", class: cloud.Blocked, advice: "remove a route, or ask the cloud's operator to raise max_routes"},
	{code: "IpAddressAlreadyAllocated", class: cloud.Stale, advice: "free that address, or choose another"},
	{code: "IpAddressInUse", class: cloud.Stale, advice: "free that address, or choose another"},
	{code: "MacAddressInUse", class: cloud.Stale, advice: "choose another mac"},
	{code: "FloatingIPPortAlreadyAssociated", class: cloud.Stale, advice: "detach the public address that the port has, or adopt it"},
	{code: "SecurityGroupRuleExists", class: cloud.Stale},
	{code: "ParentPortInUse", class: cloud.Stale, advice: "a port can have one trunk, and this cloud adds none while a server has the port; give the port a new name to have another made with its trunk"},
	{code: "TrunkInUse", class: cloud.Retry, advice: "this cloud deletes a trunk only once no server has its port"},
	{phrase: "overlaps with another subnet", class: cloud.Stale, advice: "choose another cidr, or adopt that subnet"},
	{phrase: "already has a port on subnet", class: cloud.Stale},
	{phrase: "overlaps with cidr", class: cloud.Stale, advice: "the subnets of one router must not overlap"},
	{phrase: "is still in use", class: cloud.Stale},
	{phrase: "invalid volume", class: cloud.Stale},
	{phrase: "while it is in task_state", class: cloud.Retry},
	{phrase: "while it is in vm_state building", class: cloud.Retry},
	// An earlier request of our own may have stopped, started or resized it.
	{phrase: "while it is in vm_state", class: cloud.Stale},
	{phrase: "has not been resized", class: cloud.Stale},
	{phrase: "is immutable", class: cloud.Retry},
	// Octavia reports a deadlock between two writers as a bad request.
	{phrase: "not a valid option for type", class: cloud.Stale},
	{phrase: "invalid state pending", class: cloud.Retry},
	{phrase: "already allocated", class: cloud.Blocked, advice: "free that address, or choose another"},
}

func refused(err error) error {
	return &cloud.Error{Class: cloud.Blocked, Message: err.Error(), Cause: err}
}

func ignoreNotFound(err error) error {
	if cloud.ClassOf(err) == cloud.NotFound {
		return nil
	}
	return err
}

// statusOf returns the HTTP status behind an error, or 0. A proxy's page says nothing of the cloud, so it has none.
func statusOf(err error) int {
	reply, _ := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if _, message := readFault(reply.Body); message == "" {
		return 0
	}
	return reply.Actual
}

// unlessHidden is for what only lets a plan refuse sooner, which a site may hide by any means.
// The request that depends on it then gets the cloud's own refusal.
func unlessHidden(err error) error {
	if reply, _ := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); reply.Actual == http.StatusForbidden || reply.Actual == http.StatusNotFound {
		return nil
	}
	return err
}

// adviseIfForbidden adds a way out to a refusal by the cloud's policy.
func adviseIfForbidden(err error, advice string) error {
	if statusOf(err) != http.StatusForbidden {
		return err
	}
	return fmt.Errorf("%w; or %s", err, advice)
}

func classify(r request, err error) error {
	if failure, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		return loginError(failure.ErrReauth)
	}
	if failure, ok := errors.AsType[*gophercloud.ErrErrorAfterReauthentication](err); ok {
		err = failure.ErrOriginal
	}
	reply, answered := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !answered {
		return transportError(err, r.service, r.method == http.MethodGet)
	}
	code, message := readFault(reply.Body)
	result := &cloud.Error{Code: cmp.Or(code, strconv.Itoa(reply.Actual)), Cause: reply}
	var advice string
	if i := slices.IndexFunc(diagnoses, func(d diagnosis) bool {
		return d.code != "" && d.code == code || d.phrase != "" && strings.Contains(strings.ToLower(message), d.phrase)
	}); i >= 0 {
		result.Class, advice = diagnoses[i].class, diagnoses[i].advice
	} else {
		result.Class, advice = classOfStatus(r, reply.Actual, code, message)
	}
	result.Message = fmt.Sprintf("the %s service says: %s (%s)", r.service, cmp.Or(strings.TrimSuffix(message, "."), http.StatusText(reply.Actual)), result.Code)
	if advice != "" {
		result.Message += "; " + advice
	}
	return result
}

func classOfStatus(r request, status int, code, message string) (class cloud.Class, advice string) {
	reading := r.method == http.MethodGet
	switch {
	case status == http.StatusNotFound && r.about != "" && strings.Contains(message, r.about):
		return cloud.NotFound, ""
	case status == http.StatusNotFound, status == http.StatusPreconditionFailed:
		return cloud.Stale, ""
	case status == http.StatusConflict && (strings.Contains(code, "InUse") || r.service == octavia):
		return cloud.Stale, ""
	case status == http.StatusUnauthorized:
		return cloud.Blocked, "check the credentials"
	case status == http.StatusForbidden:
		return cloud.Blocked, "the cloud's policy does not let these credentials do that, so ask its operator"
	case status == http.StatusNotAcceptable && r.service == nova:
		return cloud.Blocked, "this needs Nova microversion " + cmp.Or(r.microversion, novaVersion)
	case status == http.StatusNotImplemented:
		return cloud.Blocked, "leave that option out"
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return cloud.Retry, ""
	case status < http.StatusInternalServerError:
		return cloud.Blocked, ""
	case reading, r.repeatable && status == http.StatusInternalServerError:
		return cloud.Retry, ""
	}
	return cloud.Unknown, ""
}

// readFault finds the message in any service's error body. A proxy's page has none.
func readFault(body []byte) (code, message string) {
	type fault struct{ Type, Message, Faultstring string }
	var flat fault
	var wrapped map[string]fault
	if json.Unmarshal(body, &flat) == nil && flat.Message+flat.Faultstring != "" {
		wrapped = map[string]fault{"": flat}
	} else if json.Unmarshal(body, &wrapped) != nil {
		return "", ""
	}
	for _, f := range wrapped {
		code, message = f.Type, strings.Join(strings.Fields(f.Message+f.Faultstring), " ")
	}
	return code, message
}

func transportError(err error, s service, harmless bool) error {
	if classified, ok := errors.AsType[*cloud.Error](err); ok {
		return classified
	}
	result := &cloud.Error{Class: cloud.Unknown, Message: fmt.Sprintf("no answer from the %s service: %v", s, err), Cause: err}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		result.Class, result.Message = cloud.Blocked, result.Message+"; name the cloud's CA in cacert"
	} else if harmless {
		result.Class = cloud.Retry
	}
	return result
}

// loginError classifies a failure to get a token. It keeps no status, so that Keystone's 404 is never taken for a resource's.
func loginError(err error) error {
	if err == nil {
		return nil
	}
	if _, unanswered := errors.AsType[*url.Error](err); unanswered {
		return transportError(err, "identity", true)
	}
	reply, answered := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !answered {
		return cloud.Errorf(cloud.Blocked, "cannot log in: %v; check the credentials", err)
	}
	_, message := readFault(reply.Body)
	message = fmt.Sprintf("cannot log in at %s: %s (%d)", reply.URL, cmp.Or(strings.TrimSuffix(message, "."), http.StatusText(reply.Actual)), reply.Actual)
	if reply.Actual >= http.StatusInternalServerError || reply.Actual == http.StatusTooManyRequests {
		return &cloud.Error{Class: cloud.Retry, Code: "LoginFailed", Message: message}
	}
	return &cloud.Error{Class: cloud.Blocked, Code: "LoginFailed", Message: message + "; check the credentials"}
}
