package aws

import (
	"cmp"
	"time"
)

// Options tune the simulation. For numbers and durations, zero means the
// default and a negative value means none.
type Options struct {
	// Seed drives IDs, addresses, the order of replies and the lag of each call.
	Seed uint64
	// PageSize is the most items on a page. The default is 5; negative leaves only the API's own limit.
	PageSize int
	// Lag is how old a read may be, and for how long a write may fail to find a
	// new resource. Each call draws its own lag up to this. The default is 300 ms.
	Lag time.Duration
	// BootTime is how long instances, NAT gateways and load balancers take to
	// come up. The default is 1 s.
	BootTime time.Duration
	// HealthTime is how long a new target takes to pass its checks. The default is BootTime.
	HealthTime time.Duration
	// DrainTime cuts a target group's deregistration delay short. The default is TerminateTime.
	DrainTime time.Duration
	// TerminateTime is how long things take to stop, detach or go. A deleted
	// load balancer's interfaces stay twice as long. The default is 1 s.
	TerminateTime time.Duration
	// PoolSize is the number of addresses in the pool PoolID, at most 256. The default is 16.
	PoolSize int
	// NoThrottling lifts the request rate limits.
	NoThrottling bool
	// FailLaunches is how many of the next instances are accepted and then terminate without having run.
	FailLaunches int
	// FailStarts are the instance types whose start is accepted, and ends with the instance stopped again.
	FailStarts []string
	// FullZones and FullTypes have no capacity to launch or start an instance.
	FullZones, FullTypes []string
	// NotOffered lists, by zone, the instance types that it lacks.
	NotOffered map[string][]string
	// UnhealthyTargets are addresses or instance IDs that fail their health checks.
	UnhealthyTargets []string
	// InstanceProfiles are the profiles that exist. Nil accepts any name.
	InstanceProfiles []string
	// TagsInMetadata is the account's default for showing an instance its tags, which limits their keys.
	TagsInMetadata bool
	// AutoAssignNeedsInstance refuses to change whether an interface gets an automatic public address while it
	// is not attached. The documentation allows that change, and no recording shows it.
	AutoAssignNeedsInstance bool
	// Denied lists the actions that the caller may not use, such as "RunInstances" or "Delete*".
	Denied []string
	// Allowed, unless nil, lists all that the caller's policy allows, such as "ec2:RunInstances" or "kms:ReEncrypt*".
	Allowed []string
	// RequiredTag is a key without which the caller's policy allows no launch of an instance or its volumes.
	RequiredTag string
	// Roles holds the roles that can be assumed, by ARN. Nil accepts any.
	Roles  map[string]Role
	Quotas Quotas
}

// Quotas are the account's limits. Zero means the default and a negative value allows none.
type Quotas struct {
	// VPCs defaults to 5.
	VPCs int
	// Addresses limits Elastic IPs from Amazon's pool. The default is 5.
	Addresses int
	// Instances has no limit by default.
	Instances int
}

// The limits that no option changes.
const (
	maxInternetGateways   = 5
	maxNATGatewaysPerZone = 5
	maxRulesPerDirection  = 60
	maxRoutesPerTable     = 50
	maxLoadBalancers      = 50
)

// listedAfterDeletion is how long terminated instances and deleted NAT gateways stay in lists.
const listedAfterDeletion = time.Hour

func setting[T int | time.Duration](value, standard T) T { return max(cmp.Or(value, standard), 0) }

func (o *Options) lag() time.Duration           { return setting(o.Lag, 300*time.Millisecond) }
func (o *Options) bootTime() time.Duration      { return setting(o.BootTime, time.Second) }
func (o *Options) terminateTime() time.Duration { return setting(o.TerminateTime, time.Second) }
func (o *Options) healthTime() time.Duration    { return setting(o.HealthTime, o.bootTime()) }
func (o *Options) drainTime() time.Duration     { return setting(o.DrainTime, o.terminateTime()) }
func (o *Options) poolSize() int                { return min(setting(o.PoolSize, 16), 256) }

func checkQuota(used, limit int, code string) {
	if used >= limit {
		refuse(code, "The limit of %d has been reached.", max(limit, 0))
	}
}
