package openstack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&listenerKind) }

const (
	typeListener cloud.Type = "listener"

	fieldProtocol = "protocol"
	fieldPool     = "pool"
)

var listeners = octaviaCollection("listener", func() record { return new(listenerRecord) })

var listenerKind = octaviaKind(kind{
	TypeInfo:   cloud.TypeInfo{Type: typeListener, Cascades: []cloud.Type{typeListener}},
	collection: listeners,
	uses: func(r *cloud.Resource, index cloud.Index) []cloud.Use {
		return append(balancerUse(r, index), hardUses(r.Fields[fieldPool])...)
	},
	delete: func(d *Driver, ctx context.Context, live *cloud.Resource) error {
		if policy := firstID(recordOf[listenerRecord](live).Policies); policy != "" {
			return cloud.Errorf(cloud.Blocked, "%s has L7 policy %s, which would go with it; delete that first", live.Ref(), policy)
		}
		return d.remove(ctx, listeners, live.ID)
	},
})

type listenerRecord struct {
	provisioned
	Protocol      string
	LoadBalancers []idRef
	Policies      []idRef  `json:"l7policies"`
	Port          int32    `json:"protocol_port"`
	PoolID        string   `json:"default_pool_id"`
	AllowedCIDRs  []string `json:"allowed_cidrs"`
	// The timeouts are in milliseconds.
	ClientTimeout  int64 `json:"timeout_client_data"`
	MemberTimeout  int64 `json:"timeout_member_data"`
	ConnectTimeout int64 `json:"timeout_member_connect"`
}

func milliseconds(count int64) time.Duration { return time.Duration(count) * time.Millisecond }

func (l *listenerRecord) resource(d *Driver) *cloud.Resource {
	r := l.describe(d, typeListener)
	r.Identity = listenerIdentity(firstID(l.LoadBalancers), l.Protocol, l.Port)
	r.Fields[fieldBalancer], r.Fields[fieldPool] = firstID(l.LoadBalancers), l.PoolID
	r.Fields[fieldProtocol], r.Fields["port"] = l.Protocol, strconv.Itoa(int(l.Port))
	r.Fields["allowedCIDRs"] = setOf(cloud.Each(l.AllowedCIDRs, parseRange))
	r.Fields["idleTimeout"] = cloud.Set(milliseconds(l.ClientTimeout).String(), milliseconds(l.MemberTimeout).String())
	r.Fields["connectTimeout"] = milliseconds(l.ConnectTimeout).String()
	return r
}

func listenerIdentity(balancer, protocol string, port int32) string {
	return fmt.Sprintf("listener %s %s %d", balancer, protocol, port)
}

// frontend is a manifest's listener, which comes to a listener, a pool and perhaps a monitor.
type frontend struct {
	v1alpha1.Listener
	balancer cloud.Key
	subnet   v1alpha1.Reference
	// provider is the one that the manifest names, if any.
	provider string
}

func (s specPath) declareListener(f frontend) {
	f.Protocol = cmp.Or(f.Protocol, v1alpha1.TCP)
	s.refuseAWS("aws", f.AWS != nil)
	for _, limit := range f.limits(f.provider) {
		s.at(limit.field).refuse("%s", limit.reason)
	}
	s.declarePool(f)
	s.declareMembers(f)
	s.declareMonitor(f)
	key := f.balancer.Part("listener", f.Name)
	s.declare(listeners, cloud.Desired{Key: key, Type: typeListener, Spec: func(v cloud.View) cloud.Spec {
		balancer := f.needBalancer(v)
		fields := append(labelFields(v, v1alpha1.Labelling{}, s.objects.CloudName(key)),
			setting(fieldBalancer, cloud.Replace, "loadbalancer_id", balancer.ID),
			setting(fieldProtocol, cloud.Replace, "protocol", f.Protocol),
			setting("port", cloud.Replace, "protocol_port", f.Port),
			setting(fieldPool, cloud.InPlace, "default_pool_id", v.Need(f.balancer.Members(f.Name)).ID),
			defaultIf(len(f.AllowedCIDRs) == 0, shownAs(cloud.Set(f.AllowedCIDRs...), "allowedCIDRs", cloud.InPlace, "allowed_cidrs", append([]string{}, f.AllowedCIDRs...))),
		)
		if f.IdleTimeout != nil {
			idle := f.IdleTimeout.Milliseconds()
			both := attributes{"timeout_client_data": idle, "timeout_member_data": idle}
			fields = append(fields, cloud.Field{Name: "idleTimeout", Value: milliseconds(idle).String(), Change: cloud.InPlace, Native: both})
		}
		if f.ConnectTimeout != nil {
			connect := f.ConnectTimeout.Milliseconds()
			fields = append(fields, shownAs(milliseconds(connect).String(), "connectTimeout", cloud.InPlace, "timeout_member_connect", connect))
		}
		return cloud.Spec{Fields: fields, Identity: listenerIdentity(balancer.ID, string(f.Protocol), f.Port)}
	}})
}

// needBalancer also refuses what the provider of a balancer that exists lacks. A new balancer checks that itself.
func (f frontend) needBalancer(v cloud.View) *cloud.Resource {
	balancer := v.Need(f.balancer)
	for _, limit := range slices.Concat(f.limits(balancer.Fields[fieldProvider]), f.memberLimits(v, balancer.Fields[fieldProvider])) {
		v.Refuse("%s", limit)
	}
	return balancer
}
