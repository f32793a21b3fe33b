package aws

import (
	"cmp"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"time"
)

// The versions of the APIs.
const (
	EC2Version = "2016-11-15"
	ELBVersion = "2015-12-01"
)

// service is one API. A request picks it by version.
type service struct {
	name    string
	actions map[string]func(*call) object
}

var (
	ec2Service = &service{"ec2", ec2Actions}
	elbService = &service{elbServiceName, elbActions}
	stsService = &service{"sts", stsActions}
	services   = map[string]*service{EC2Version: ec2Service, ELBVersion: elbService, "2011-06-15": stsService}
)

// refusal is an error reply.
type refusal struct{ code, message string }

// refuse ends the call with an error reply. It unwinds to perform, which rolls the call back.
func refuse(code, format string, arguments ...any) {
	panic(&refusal{code, fmt.Sprintf(format, arguments...)})
}

var statusByCode = map[string]int{
	"AuthFailure":                  http.StatusUnauthorized,
	"UnauthorizedOperation":        http.StatusForbidden,
	"AccessDenied":                 http.StatusForbidden,
	"InvalidClientTokenId":         http.StatusForbidden,
	"DryRunOperation":              http.StatusPreconditionFailed,
	"InsufficientAddressCapacity":  http.StatusInternalServerError,
	"InsufficientInstanceCapacity": http.StatusInternalServerError,
	"RequestLimitExceeded":         http.StatusServiceUnavailable,
}

// queryCodes are what the services other than EC2 call EC2's errors.
var queryCodes = map[string]string{
	"AuthFailure":                  "InvalidClientTokenId",
	"UnauthorizedOperation":        "AccessDenied",
	"RequestLimitExceeded":         "Throttling",
	"MissingParameter":             "ValidationError",
	"InvalidParameterValue":        "ValidationError",
	"InvalidParameterCombination":  "ValidationError",
	"InvalidVpcID.NotFound":        "ValidationError",
	"InvalidIPAddress.InUse":       "ValidationError",
	"InvalidSubnetID.NotFound":     "SubnetNotFound",
	"InvalidGroup.NotFound":        "InvalidSecurityGroup",
	"InvalidAllocationID.NotFound": "AllocationIdNotFound",
}

// ServeHTTP answers one request to any of the services.
func (cloud *Cloud) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if err := request.ParseForm(); err != nil {
		http.Error(w, "MalformedQueryString", http.StatusBadRequest)
		return
	}
	status, body := cloud.answer(request, w.Header())
	w.Header().Set("Content-Type", "text/xml;charset=UTF-8")
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has left needs no answer.
}

func (cloud *Cloud) answer(request *http.Request, header http.Header) (int, []byte) {
	cloud.mutex.Lock()
	defer cloud.mutex.Unlock()
	c := cloud.catchUp()
	cloud.state.Calls++
	c.params = parseParams(request.Form)
	c.action = c.text("Action")
	c.isRead = strings.HasPrefix(c.action, "Describe") || strings.HasPrefix(c.action, "Get")
	c.stale = map[string]map[string]any{}
	c.chance = rand.New(rand.NewPCG(^c.options.Seed, cloud.state.Calls))
	c.asOf = c.now.Add(-time.Duration(c.chance.Float64() * float64(c.options.lag())))
	if c.given("ClientToken") {
		c.fingerprint = fmt.Sprintf("%x", sha256.Sum256([]byte(request.Form.Encode())))
	}
	api := services[c.text("Version")]
	result, refused := cloud.perform(c, api, request.Header.Get("Authorization"))
	requestID := fmt.Sprintf("00000000-0000-4000-8000-%012x", c.state.Calls)
	header.Set("X-Amzn-Requestid", requestID)
	return render(c, cmp.Or(api, ec2Service), requestID, result, refused)
}

func (cloud *Cloud) perform(c *call, api *service, authorization string) (result object, refused *refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			c.rollBack()
			if refused, _ = cause.(*refusal); refused == nil {
				panic(cause)
			}
		}
	}()
	if api == nil || api.actions[c.action] == nil {
		refuse("InvalidAction", "The action %s is not valid for this web service.", c.action)
	}
	c.authenticate(authorization)
	if api != stsService {
		cloud.throttle(c, api)
		c.authorize(api.name + ":" + c.action)
	}
	if c.flag("DryRun", false) {
		if c.action == "RunInstances" {
			rehearseLaunch(c)
		}
		refuse("DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
	}
	result = api.actions[c.action](c)
	c.refuseUnread("")
	c.commit()
	return result, nil
}

func render(c *call, api *service, requestID string, result object, refused *refusal) (int, []byte) {
	status, root, item := http.StatusOK, c.action+"Response", "member"
	switch {
	case refused == nil && api == ec2Service:
		result["requestId"], item = requestID, "item"
	case refused == nil:
		result = object{c.action + "Result": result, "ResponseMetadata": object{"RequestId": requestID}}
	case api == ec2Service:
		status, root = cmp.Or(statusByCode[refused.code], http.StatusBadRequest), "Response"
		result = object{"Errors": object{"Error": object{"Code": refused.code, "Message": refused.message}}, "RequestID": requestID}
	default:
		code := cmp.Or(queryCodes[refused.code], refused.code)
		status, root = cmp.Or(statusByCode[code], http.StatusBadRequest), "ErrorResponse"
		result = object{"Error": object{"Type": "Sender", "Code": code, "Message": refused.message}, "RequestId": requestID}
	}
	reply := document{item: item, chance: c.chance}
	reply.WriteString(xml.Header)
	reply.element(root, reflect.ValueOf(result))
	return status, reply.Bytes()
}
