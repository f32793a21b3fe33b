package aws

import (
	"net/http"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"golang.org/x/time/rate"
)

// headroom is the share of a published limit that Berth takes, since the account has other clients.
const headroom = 0.8

// bucket is one of AWS's published token buckets.
type bucket struct {
	name          string
	burst, refill float64
}

// limits holds the limiters of one account and region, by bucket name.
type limits struct{ sync.Map }

var limitsByAccount sync.Map

// limitsOf returns the same limits to every driver of the process, as AWS counts them together.
func limitsOf(endpoint, account, region string) *limits {
	shared, _ := limitsByAccount.LoadOrStore([3]string{endpoint, account, region}, &limits{})
	return shared.(*limits)
}

func (l *limits) limiter(r *http.Request) *rate.Limiter {
	b := ec2Bucket(actionOf(r))
	if middleware.GetServiceID(r.Context()) == elb.ServiceID {
		b = elbBucket(actionOf(r))
	}
	limiter, _ := l.LoadOrStore(b.name, rate.NewLimiter(rate.Limit(b.refill*headroom), int(b.burst*headroom)))
	return limiter.(*rate.Limiter)
}

// ec2Bucket has a bucket for each action, as EC2 does.
func ec2Bucket(action string) bucket {
	switch {
	case isRead(action):
		return bucket{action, 50, 10}
	case action == "RunInstances":
		return bucket{action, 5, 2}
	case strings.HasSuffix(action, "NatGateway"):
		return bucket{action, 10, 1}
	case strings.HasSuffix(action, "Tags"):
		return bucket{action, 100, 10}
	}
	return bucket{action, 50, 5}
}

// elbBucket has a bucket for each class of action, as Elastic Load Balancing does.
func elbBucket(action string) bucket {
	switch {
	case isRead(action):
		return bucket{"elb reads", 40, 10}
	case action == "CreateLoadBalancer":
		return bucket{"elb creates", 10, 0.2}
	}
	return bucket{"elb writes", 20, 3}
}

func actionOf(r *http.Request) string { return middleware.GetOperationName(r.Context()) }

func isRead(action string) bool {
	return strings.HasPrefix(action, "Describe") || strings.HasPrefix(action, "Get")
}
