package openstack

import (
	"cmp"
	"context"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&poolKind) }

const typePool cloud.Type = "listener pool"

var pools = octaviaCollection("pool", func() record { return new(poolRecord) })

var poolKind = octaviaKind(kind{
	TypeInfo:   cloud.TypeInfo{Type: typePool, Cascades: []cloud.Type{typeMonitor}},
	collection: pools,
	uses: func(r *cloud.Resource, index cloud.Index) []cloud.Use {
		return append(balancerUse(r, index), memberUses(r, index)...)
	},
	get:    (*Driver).getPool,
	update: (*Driver).updatePool,
	detach: (*Driver).dropServer,
})

var (
	algorithms = map[v1alpha1.Algorithm]string{
		v1alpha1.RoundRobin: "ROUND_ROBIN", v1alpha1.LeastConnections: "LEAST_CONNECTIONS",
		v1alpha1.SourceIP: "SOURCE_IP", v1alpha1.SourceIPPort: "SOURCE_IP_PORT",
	}
	proxyProtocols = map[v1alpha1.ProxyProtocol]string{v1alpha1.ProxyV1: "PROXY", v1alpha1.ProxyV2: "PROXYV2"}
	persistences   = map[v1alpha1.SessionPersistence]string{v1alpha1.PersistenceNone: "", v1alpha1.PersistenceClientIP: "SOURCE_IP"}
)

type poolRecord struct {
	provisioned
	Protocol                          string
	LoadBalancers, Listeners, Members []idRef
	Algorithm                         string                `json:"lb_algorithm"`
	MonitorID                         string                `json:"healthmonitor_id"`
	Persistence                       struct{ Type string } `json:"session_persistence"`
	TLS                               bool                  `json:"tls_enabled"`

	// members is nil until they have been read.
	members        []member
	membersPending bool
}

func (p *poolRecord) resource(d *Driver) *cloud.Resource {
	r := p.describe(d, typePool)
	cloud.SetField(r, fieldBalancer, firstID(p.LoadBalancers))
	cloud.SetField(r, fieldProtocol, plainProtocol(p.Protocol))
	cloud.SetField(r, "algorithm", keyOf(algorithms, p.Algorithm))
	cloud.SetField(r, "sessionPersistence", cmp.Or(string(keyOf(persistences, p.Persistence.Type)), p.Persistence.Type))
	if len(p.Members) == 0 {
		p.members = []member{}
	}
	return r
}

func poolIdentity(listener string) string { return "pool of " + listener }

func (s specPath) declarePool(f frontend) {
	key := f.balancer.Members(f.Name)
	s.declare(pools, cloud.Desired{Key: key, Type: typePool, Spec: func(v cloud.View) cloud.Spec {
		balancer, algorithm := f.needBalancer(v), cmp.Or(f.Algorithm, v1alpha1.RoundRobin)
		if f.Algorithm == "" && cmp.Or(f.provider, balancer.Text(fieldProvider)) == providerOVN {
			algorithm = v1alpha1.SourceIPPort
		}
		if live := v.Live(); live == nil || live.Text("algorithm") != string(algorithm) {
			for _, limit := range f.algorithmLimits(balancer.Text(fieldProvider)) {
				v.Refuse("%s", limit)
			}
		}
		fields := append(labelFields(v, v1alpha1.Labelling{}, s.objects.CloudName(key)),
			setting(fieldBalancer, cloud.Replace, "loadbalancer_id", cloud.IDOf(balancer)),
			setting(fieldProtocol, cloud.Replace, "protocol", cmp.Or(proxyProtocols[f.ProxyProtocol], string(f.Protocol))),
			defaultIf(f.Algorithm == "", shownAs(string(algorithm), "algorithm", cloud.InPlace, "lb_algorithm", algorithms[algorithm])),
		)
		if persistence := cmp.Or(f.SessionPersistence, v1alpha1.PersistenceNone); v.Live() != nil || persistence != v1alpha1.PersistenceNone {
			var value any
			if persistence != v1alpha1.PersistenceNone {
				value = attributes{"type": persistences[persistence]}
			}
			fields = append(fields, defaultIf(f.SessionPersistence == "", shownAs(string(persistence), "sessionPersistence", cloud.InPlace, "session_persistence", value)))
		}
		return cloud.Spec{Fields: fields, Identity: poolIdentity(listenerIdentity(balancer.ID, f.Protocol, f.Port)), Records: adoptedOptions(v, f)}
	}})
}

func (d *Driver) getPool(ctx context.Context, id string) (*cloud.Resource, error) {
	pool, err := d.read(ctx, pools, id)
	if err != nil {
		return nil, err
	}
	return pool, d.readMembers(ctx, pool)
}

func (d *Driver) updatePool(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	for _, field := range changed {
		if wanted, ok := field.Native.([]member); ok {
			return nil, d.setMembers(ctx, live, wanted)
		}
	}
	return d.updateOctavia(ctx, live, changed)
}
