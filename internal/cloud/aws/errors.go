package aws

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/berth/berth/internal/cloud"
)

// classes holds the codes whose class their form and HTTP status do not tell.
var classes = map[string]cloud.Class{
	"RequestLimitExceeded":       cloud.Retry,
	"RequestThrottled":           cloud.Retry,
	"Throttling":                 cloud.Retry,
	"ThrottlingException":        cloud.Retry,
	"ConcurrentTagAccess":        cloud.Retry,
	"PriorRequestNotComplete":    cloud.Retry,
	"DependencyViolation":        cloud.Retry,
	"IncorrectModificationState": cloud.Retry,
	"IncorrectState":             cloud.Retry,
	"IncorrectInstanceState":     cloud.Retry,
	"InvalidInstanceID":          cloud.Retry,
	"Gateway.NotAttached":        cloud.Retry,
	"ResourceInUse":              cloud.Retry,
	"VolumeInUse":                cloud.Retry,
	"InvalidSubnet":              cloud.Stale,
	"InvalidSecurityGroup":       cloud.Stale,
	"InvalidSubnet.Conflict":     cloud.Stale,
	"InvalidSubnet.Range":        cloud.Stale,
	"RouteAlreadyExists":         cloud.Stale,
	"DuplicateLoadBalancerName":  cloud.Stale,
	"DuplicateTargetGroupName":   cloud.Stale,
	"DuplicateListener":          cloud.Stale,
	"InvalidAMIID.NotFound":      cloud.Blocked,
	"InvalidPermission.NotFound": cloud.Stale,
	"Resource.AlreadyAssociated": cloud.Stale,
}

// advice holds the way out, where AWS's own message gives none.
var advice = map[string]string{
	"UnauthorizedOperation":             "Allow the action in the IAM policy; docs/aws-policy.json lists all that Berth needs",
	"AccessDenied":                      "Allow the action in the IAM policy; docs/aws-policy.json lists all that Berth needs",
	"AddressLimitExceeded":              "Release an address, or have the Elastic IP quota raised",
	"InsufficientFreeAddressesInSubnet": "Free an address, or use another subnet",
	"InsufficientInstanceCapacity":      "Try again later, or use another zone or instance type",
	"TagLimitExceeded":                  "A resource holds 50 tags, and a route table spends one on each route and subnet",
}

// iamLag is how long EC2 may take to learn of a new instance profile.
const iamLag = 2 * time.Minute

// classify turns an error of the SDK into one that the engine can act on.
func classify(err error) error {
	if err == nil {
		return nil
	}
	if classified, ok := errors.AsType[*cloud.Error](err); ok {
		return classified
	}
	failure := &cloud.Error{Code: codeOf(err), Message: err.Error(), Cause: err}
	call, ok := errors.AsType[*smithy.OperationError](err)
	if !ok {
		return failure
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		failure.Message = fmt.Sprintf("%s: %s: %s", call.OperationName, failure.Code, strings.TrimSuffix(refusal.ErrorMessage(), "."))
	}
	if wayOut := advice[failure.Code]; wayOut != "" {
		failure.Message += ". " + wayOut
	}
	status := 0
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok {
		status = reply.HTTPStatusCode()
	}
	failure.Class = classOf(failure.Code, status)
	// Elastic Load Balancing tells of a VPC or group that it has not heard of yet only in words.
	unheardOf := hasCode(err, "ValidationError", "InvalidSecurityGroup") && strings.Contains(failure.Message, "does not exist")
	if hasCode(err, "InvalidParameterValue") && isAboutNewProfile(failure.Message) {
		unheardOf, failure.LongestLag = true, iamLag
	}
	if unheardOf || failure.Class == cloud.Retry && isMissing(failure.Code) {
		failure.Class, failure.MayBeLag = cloud.Retry, true
	}
	if failure.Class == cloud.Unknown && isRead(call.OperationName) {
		failure.Class = cloud.Retry
	}
	return failure
}

// isAboutNewProfile goes by the words, as EC2 has no code for a profile that it does not know, or knows without its role.
func isAboutNewProfile(message string) bool {
	return strings.Contains(message, "Invalid IAM Instance Profile") || strings.Contains(message, "has no associated IAM Roles")
}

func classOf(code string, status int) cloud.Class {
	if class, listed := classes[code]; listed {
		return class
	}
	switch {
	case strings.HasPrefix(code, "Insufficient"), strings.Contains(code, "PublicIpv4Pool"):
		return cloud.Blocked
	case isMissing(code), strings.HasSuffix(code, ".InUse"), status == http.StatusTooManyRequests:
		// What was just made may not show yet, and what was just deleted may still.
		return cloud.Retry
	case strings.HasSuffix(code, ".Duplicate"):
		return cloud.Stale
	case status >= 400 && status < 500 && status != http.StatusRequestTimeout:
		return cloud.Blocked
	}
	return cloud.Unknown
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// isMissing goes by AWS's code alone: a proxy's bare 404 says nothing about a resource.
func isMissing(code string) bool {
	return code != "NotFound" && strings.HasSuffix(code, "NotFound") || code == "InvalidPlacementGroup.Unknown"
}

func hasCode(err error, codes ...string) bool { return slices.Contains(codes, codeOf(err)) }

// unlessMissing is for a step that undoes something, which is done if that has gone already.
func unlessMissing(err error) error {
	if isMissing(codeOf(err)) {
		return nil
	}
	return err
}

// reclassify is for a code that means something else in this one call.
func reclassify(err error, class cloud.Class) error {
	return &cloud.Error{Class: class, Code: codeOf(err), Message: classify(err).Error(), Cause: err}
}
