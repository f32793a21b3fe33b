package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Describe is Import for one resource that a stack may have already.
func (d *Driver) Describe(ctx context.Context, r *cloud.Resource) (v1alpha1.Object, error) {
	if r.Type == typeKeyPair {
		return d.describeKeyPair(ctx, r)
	}
	im, err := d.newImporter(ctx, func(other *cloud.Resource) bool { return other.ID == r.ID })
	if err != nil {
		return nil, err
	}
	im.TakesOwned = true
	im.describeAll(func(other *cloud.Resource) bool { return other.ID == r.ID })
	if len(im.Objects) == 0 {
		return nil, errors.Join(im.Refused(), fmt.Errorf("%s cannot be described", r.Ref()))
	}
	switch object := im.Objects[0].(type) {
	case *v1alpha1.Network:
		object.Spec.AWS.DNSHostnames = recordedFlag(r, fieldDNSHostnames)
	case *v1alpha1.Server:
		for _, group := range im.byType[cloud.TypeServerGroup] {
			if group.Name == r.Text(fieldServerGroup) {
				object.Spec.ServerGroup = &v1alpha1.Reference{ID: group.ID}
			}
		}
	case *v1alpha1.LoadBalancer:
		im.addClients(object, cloud.OrZero(r.Mark))
		im.addAttributes(&object.Spec, r)
	case *v1alpha1.Router:
		// The importer passes over the routes that have a mark.
		for _, route := range im.byType[cloud.TypeRoute] {
			e := rawOf[entry](route)
			if hop := im.byID[e.target]; e.table == r.ID && e.subject == anywhere && route.Mark != nil && hop != nil && hop.Type != cloud.TypePort {
				object.Spec.Gateway = im.gateway(hop)
			}
		}
	}
	return im.Objects[0], im.Refused()
}

// addAttributes adds those that the stack has set, which an apply without them would reset.
func (im *importer) addAttributes(balancer *v1alpha1.LoadBalancerSpec, r *cloud.Resource) {
	options := v1alpha1.AWSLoadBalancer{CrossZone: recordedFlag(r, fieldCrossZone)}
	for _, live := range im.byType[typeListener] {
		pool := im.byID[live.Text(fieldTargetGroup)]
		for i := range balancer.Listeners {
			listener := &balancer.Listeners[i]
			if live.Identity != listenerIdentity(r.ID, listener.Port) {
				continue
			}
			options.DeregistrationDelay = recordedSeconds(pool, fieldDrainDelay)
			listener.SessionPersistence = v1alpha1.SessionPersistence(pool.Text(fieldPersistence))
			listener.ProxyProtocol = v1alpha1.ProxyProtocol(pool.Text(fieldProxyProtocol))
			if listener.Protocol == v1alpha1.TCP {
				listener.IdleTimeout = recordedSeconds(live, fieldIdleTimeout)
			}
			if pool.Text(fieldClientIP) == "true" {
				listener.AWS = &v1alpha1.AWSListener{SecurityPolicy: cloud.OrZero(listener.AWS).SecurityPolicy, PreserveClientIP: true}
			}
		}
	}
	if options != (v1alpha1.AWSLoadBalancer{}) {
		balancer.AWS = &options
	}
}

func recordedFlag(r *cloud.Resource, field string) *bool {
	if on, err := strconv.ParseBool(r.Text(field)); err == nil {
		return &on
	}
	return nil
}

func recordedSeconds(r *cloud.Resource, field string) *metav1.Duration {
	if seconds, err := strconv.ParseInt(r.Text(field), 10, 32); err == nil {
		return duration(int32(seconds))
	}
	return nil
}

// addClients reads each listener's allowedCIDRs from the group that the stack made for the balancer.
func (im *importer) addClients(balancer *v1alpha1.LoadBalancer, mark cloud.Mark) {
	for _, group := range im.byType[cloud.TypeSecurityGroup] {
		if own := cloud.OrZero(group.Mark); own.Stack != mark.Stack || own.Key != mark.Key.Part("securitygroup", "clients") {
			continue
		}
		for _, r := range rawOf[securityGroup](group).rules[ingress] {
			i := slices.IndexFunc(balancer.Spec.Listeners, func(l v1alpha1.Listener) bool { return l.Port == r.from && protocolName(protocolOf(l)) == r.protocol })
			if i >= 0 && r.peer != anywhere {
				balancer.Spec.Listeners[i].AllowedCIDRs = append(balancer.Spec.Listeners[i].AllowedCIDRs, r.peer)
			}
		}
	}
}

func (d *Driver) describeKeyPair(ctx context.Context, r *cloud.Resource) (v1alpha1.Object, error) {
	reply, err := d.ec2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{KeyPairIds: []string{r.ID}, IncludePublicKey: new(true)})
	pair := &v1alpha1.KeyPair{}
	for _, found := range cloud.OrZero(reply).KeyPairs {
		// EC2 appends the pair's name as a comment.
		words := strings.Fields(cloud.OrZero(found.PublicKey))
		pair.Spec.PublicKey = v1alpha1.PublicKey(strings.Join(words[:min(2, len(words))], " "))
	}
	return pair, classify(err)
}
