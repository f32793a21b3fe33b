package openstack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&listenerKind) }

const (
	typeListener cloud.Type = "listener"

	fieldProtocol    = "protocol"
	fieldPool        = "pool"
	fieldCertificate = "certificate"

	terminatedHTTPS   = "TERMINATED_HTTPS"
	noConnectionLimit = -1
)

var listeners = octaviaCollection("listener", func() record { return new(listenerRecord) })

var listenerKind = octaviaKind(kind{
	TypeInfo:   cloud.TypeInfo{Type: typeListener, Cascades: []cloud.Type{typeListener}},
	collection: listeners,
	uses: func(r *cloud.Resource, index cloud.Index) []cloud.Use {
		return append(balancerUse(r, index), hardUses(r.Text(fieldPool))...)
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
	Protocol         string
	LoadBalancers    []idRef
	Policies         []idRef           `json:"l7policies"`
	Port             int32             `json:"protocol_port"`
	PoolID           string            `json:"default_pool_id"`
	AllowedCIDRs     []string          `json:"allowed_cidrs"`
	Certificate      string            `json:"default_tls_container_ref"`
	MoreCertificates []string          `json:"sni_container_refs"`
	ClientCA         string            `json:"client_ca_tls_container_ref"`
	Headers          map[string]string `json:"insert_headers"`
	ConnectionLimit  int32             `json:"connection_limit"`
	// The timeouts are in milliseconds.
	ClientTimeout  int64 `json:"timeout_client_data"`
	MemberTimeout  int64 `json:"timeout_member_data"`
	ConnectTimeout int64 `json:"timeout_member_connect"`
	InspectTimeout int64 `json:"timeout_tcp_inspect"`
}

// plainProtocol returns a manifest's word for a listener's or pool's protocol. Octavia's HTTPS passes TLS through, as TCP does.
func plainProtocol(octavia string) v1alpha1.ListenerProtocol {
	return cmp.Or(map[string]v1alpha1.ListenerProtocol{terminatedHTTPS: v1alpha1.HTTP, "HTTPS": v1alpha1.TCP}[octavia], v1alpha1.ListenerProtocol(octavia))
}

func (l *listenerRecord) insertedHeaders() (names []string) {
	for name, value := range l.Headers {
		if strings.EqualFold(value, "true") {
			names = append(names, name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func milliseconds(count int64) time.Duration { return time.Duration(count) * time.Millisecond }

func (l *listenerRecord) resource(d *Driver) *cloud.Resource {
	r := l.describe(d, typeListener)
	r.Identity = listenerIdentity(firstID(l.LoadBalancers), plainProtocol(l.Protocol), l.Port)
	cloud.SetField(r, fieldBalancer, firstID(l.LoadBalancers))
	cloud.SetField(r, fieldPool, l.PoolID)
	cloud.SetField(r, fieldProtocol, plainProtocol(l.Protocol))
	cloud.SetField(r, "port", l.Port)
	cloud.SetField(r, fieldCertificate, l.Certificate)
	cloud.SetField(r, "insertHeaders", cloud.Set(l.insertedHeaders()...))
	if l.ConnectionLimit != noConnectionLimit {
		cloud.SetField(r, "connectionLimit", l.ConnectionLimit)
	}
	cloud.SetField(r, "allowedCIDRs", setOf(cloud.Each(l.AllowedCIDRs, parseRange)))
	cloud.SetField(r, "idleTimeout", cloud.Set(milliseconds(l.ClientTimeout).String(), milliseconds(l.MemberTimeout).String()))
	cloud.SetField(r, "connectTimeout", milliseconds(l.ConnectTimeout).String())
	return r
}

func listenerIdentity(balancer string, protocol v1alpha1.ListenerProtocol, port int32) string {
	return fmt.Sprintf("listener %s %s %d", balancer, protocol.Transport(), port)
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
			setting(fieldBalancer, cloud.Replace, "loadbalancer_id", cloud.IDOf(balancer)),
			setting("port", cloud.Replace, "protocol_port", f.Port),
			setting(fieldPool, cloud.InPlace, "default_pool_id", cloud.IDOf(v.Need(f.balancer.Members(f.Name)))),
			defaultIf(len(f.AllowedCIDRs) == 0, shownAs(cloud.Set(f.AllowedCIDRs...), "allowedCIDRs", cloud.InPlace, "allowed_cidrs", append([]string{}, f.AllowedCIDRs...))),
		)
		fields = slices.Concat(fields, f.protocolFields(v.Live()), optional("connectionLimit", cloud.InPlace, "connection_limit", f.ConnectionLimit))
		if f.IdleTimeout != nil {
			idle := f.IdleTimeout.Milliseconds()
			both := attributes{"timeout_client_data": idle, "timeout_member_data": idle}
			fields = append(fields, cloud.Field{Name: "idleTimeout", Value: cloud.ValueOf(milliseconds(idle).String()), Change: cloud.InPlace, Native: both})
		}
		if f.ConnectTimeout != nil {
			connect := f.ConnectTimeout.Milliseconds()
			fields = append(fields, shownAs(milliseconds(connect).String(), "connectTimeout", cloud.InPlace, "timeout_member_connect", connect))
		}
		return cloud.Spec{Fields: fields, Identity: listenerIdentity(balancer.ID, f.Protocol, f.Port)}
	}})
}

// protocolFields renews a certificate in place. Octavia counts TLS as part of the protocol, so it cannot be turned on or off so.
func (f frontend) protocolFields(live *cloud.Resource) []cloud.Field {
	protocol := setting(fieldProtocol, cloud.Replace, "protocol", f.Protocol)
	if f.Protocol != v1alpha1.HTTP {
		return []cloud.Field{protocol}
	}
	if f.Certificate != "" {
		protocol.Native = attributes{"protocol": terminatedHTTPS}
	}
	certificate := shownAs(f.Certificate, fieldCertificate, cloud.InPlace, "default_tls_container_ref", orNull(f.Certificate))
	if live != nil && (recordOf[listenerRecord](live).Protocol == terminatedHTTPS) != (f.Certificate != "") {
		certificate.Change = cloud.Replace
	}
	headers := map[string]string{}
	for _, name := range f.InsertHeaders {
		headers[name] = "true"
	}
	return []cloud.Field{protocol, certificate, defaultIf(f.InsertHeaders == nil, shownAs(cloud.Set(f.InsertHeaders...), "insertHeaders", cloud.InPlace, "insert_headers", headers))}
}

// needBalancer also refuses what the provider of a balancer that exists lacks. A new balancer checks that itself.
func (f frontend) needBalancer(v cloud.View) *cloud.Resource {
	balancer := v.Need(f.balancer)
	for _, limit := range slices.Concat(f.limits(balancer.Text(fieldProvider)), f.memberLimits(v, balancer.Text(fieldProvider))) {
		v.Refuse("%s", limit)
	}
	return balancer
}
