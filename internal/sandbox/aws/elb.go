package aws

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

const (
	elbServiceName   = "elasticloadbalancing"
	maxDescribedTags = 20
)

var elbActions = map[string]func(*call) object{
	"AddTags":      addTags,
	"RemoveTags":   removeTags,
	"DescribeTags": describeELBTags,

	"CreateLoadBalancer":             createLoadBalancer,
	"DeleteLoadBalancer":             deleteLoadBalancer,
	"DescribeLoadBalancers":          describeLoadBalancers,
	"DescribeLoadBalancerAttributes": describeLoadBalancerAttributes,
	"ModifyLoadBalancerAttributes":   modifyLoadBalancerAttributes,
	"SetSecurityGroups":              setSecurityGroups,

	"CreateTargetGroup":             createTargetGroup,
	"DeleteTargetGroup":             deleteTargetGroup,
	"DescribeTargetGroups":          describeTargetGroups,
	"ModifyTargetGroup":             modifyTargetGroup,
	"DescribeTargetGroupAttributes": describeTargetGroupAttributes,
	"ModifyTargetGroupAttributes":   modifyTargetGroupAttributes,

	"RegisterTargets":      registerTargets,
	"DeregisterTargets":    deregisterTargets,
	"DescribeTargetHealth": describeTargetHealth,

	"CreateListener":             createListener,
	"DeleteListener":             deleteListener,
	"DescribeListeners":          describeListeners,
	"ModifyListener":             modifyListener,
	"DescribeListenerAttributes": describeListenerAttributes,
	"ModifyListenerAttributes":   modifyListenerAttributes,
}

var (
	validName  = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9-]{0,30}[a-zA-Z0-9])?$`)
	elbTagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$`)
)

func requestedName(c *call) string {
	name := c.required("Name")
	if !validName.MatchString(name) {
		refuse("ValidationError", "The name '%s' must have at most 32 letters, digits or hyphens, and no hyphen at either end", name)
	}
	return name
}

// listPage answers a Describe action with the rows of these ARNs, or with none those that match.
func (k kind[T]) listPage(c *call, set string, arns []string, matches func(*T) bool) object {
	rows, size := map[string]*T{}, c.number("PageSize", 400, 1, 400)
	for _, arn := range arns {
		rows[arn] = k.named(c, arn)
	}
	if len(arns) == 0 {
		size = c.pageSize(size)
		rows = k.matching(c, matches)
	}
	items, next := page(c, maps.All(rows), size, c.text("Marker"), c.show)
	if next == "" {
		return object{set: items}
	}
	return object{set: items, "NextMarker": next}
}

// tagFromELBRequest holds tags to a narrower alphabet than EC2 does.
func (r *resource) tagFromELBRequest(c *call) {
	for _, tag := range c.list("Tags.member") {
		if text := tag.text("Key") + tag.text("Value"); !elbTagText.MatchString(text) {
			refuse("ValidationError", "The tag '%s' failed to satisfy constraint: Member must satisfy regular expression pattern: %s", tag.text("Key"), elbTagText)
		}
	}
	r.tag(c.list("Tags.member"), "TooManyTags")
}

func freshFromELBRequest(c *call) resource {
	created := resource{Created: c.now}
	created.tagFromELBRequest(c)
	return created
}

func resourcesByARN(c *call) map[string]*resource {
	c.required("ResourceArns.member.1")
	named := map[string]*resource{}
	for _, arn := range c.texts("ResourceArns.member") {
		switch {
		case strings.Contains(arn, ":loadbalancer/"):
			named[arn] = loadBalancers.named(c, arn).base()
		case strings.Contains(arn, ":targetgroup/"):
			named[arn] = targetGroups.named(c, arn).base()
		case strings.Contains(arn, ":listener/"):
			named[arn] = listeners.named(c, arn).base()
		default:
			refuseValue("ResourceArns", arn)
		}
	}
	return named
}

func addTags(c *call) object {
	for _, r := range resourcesByARN(c) {
		r.tagFromELBRequest(c)
	}
	return object{}
}

func removeTags(c *call) object {
	for _, r := range resourcesByARN(c) {
		for _, key := range c.texts("TagKeys.member") {
			delete(r.Tags, key)
		}
	}
	return object{}
}

func describeELBTags(c *call) object {
	if len(c.list("ResourceArns.member")) > maxDescribedTags {
		refuse("ValidationError", "You cannot describe tags for more than %d resources", maxDescribedTags)
	}
	var descriptions []object
	named := resourcesByARN(c)
	for _, arn := range slices.Sorted(maps.Keys(named)) {
		descriptions = append(descriptions, object{"ResourceArn": arn, "Tags": named[arn].Tags.pairs("Key", "Value")})
	}
	return object{"TagDescriptions": descriptions}
}
