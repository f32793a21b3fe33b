package aws

import "golang.org/x/time/rate"

// bucket is a published request limit: the burst, and the refill per second.
type bucket struct {
	size   int
	refill rate.Limit
}

var ownBuckets = map[string]bucket{
	"RunInstances":                    {5, 2},
	"StartInstances":                  {5, 2},
	"TerminateInstances":              {100, 5},
	"CreateNetworkInterface":          {100, 5},
	"DeleteNetworkInterface":          {100, 5},
	"ModifyNetworkInterfaceAttribute": {100, 5},
	"CreateTags":                      {100, 10},
	"CreateNatGateway":                {10, 1},
	"DeleteNatGateway":                {10, 1},
}

func (cloud *Cloud) throttle(c *call, api *service) {
	if c.options.NoThrottling {
		return
	}
	name := api.name + ":" + c.action
	limit, isOwn := ownBuckets[c.action]
	switch {
	case isOwn:
	case api != ec2Service && c.isRead:
		limit = bucket{40, 10}
	case api != ec2Service:
		limit = bucket{20, 3}
	case !c.isRead:
		limit = bucket{50, 5}
	case len(c.children) == 2: // Only Action and Version: neither filtered nor paginated.
		name, limit = name+":unfiltered", bucket{50, 10}
	default:
		limit = bucket{100, 20}
	}
	cloud.take(c, name, limit, 1)
	if c.action == "RunInstances" {
		cloud.take(c, "instances", bucket{1000, 2}, c.number("MaxCount", 1, 1, 1000))
	}
}

func (cloud *Cloud) take(c *call, name string, limit bucket, tokens int) {
	name = c.region + ":" + name
	if cloud.buckets[name] == nil {
		cloud.buckets[name] = rate.NewLimiter(limit.refill, limit.size)
	}
	if !cloud.buckets[name].AllowN(c.now, tokens) {
		refuse("RequestLimitExceeded", "Request limit exceeded.")
	}
}
