package openstack

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
	"github.com/berth/berth/internal/cloud/compute"
)

func init() { register(&membersKind) }

const typeMembers cloud.Type = "member list"

const (
	fieldMembers = "members"
	// membersPrefix and a pool's ID are the ID of its member list.
	membersPrefix = "members:"
)

// Members are a field of their pool. This kind is only the way to ask for those of a pool that is about to be adopted.
var membersKind = kind{
	TypeInfo: cloud.TypeInfo{Type: typeMembers}, collection: pools, referenced: true,
	get: func(d *Driver, ctx context.Context, id string) (*cloud.Resource, error) {
		pool, err := d.getPool(ctx, strings.TrimPrefix(id, membersPrefix))
		if err != nil {
			return nil, err
		}
		return &cloud.Resource{Type: typeMembers, ID: id, Fields: pool.Fields, Native: pool.Native}, nil
	},
}

// findMembers returns the member list of a pool that is about to be adopted, or nil while that is not known.
func findMembers(v cloud.View, pool *cloud.Resource) *cloud.Resource {
	found, _ := v.Find(cloud.Selector{Type: typeMembers, ID: membersPrefix + pool.ID})
	return cmp.Or(found...)
}

// member is what a batch says of one member.
type member struct {
	Address     string `json:"address"`
	Port        int32  `json:"protocol_port"`
	Subnet      string `json:"subnet_id,omitempty"`
	MonitorPort *int32 `json:"monitor_port"`
	// A batch resets these unless it repeats them.
	MonitorAddress string `json:"monitor_address,omitempty"`
	Name           string `json:"name,omitempty"`
	memberOptions
	Tags []string `json:"tags"`

	// id is empty for one that does not exist yet.
	id string
	// isServer is set on one that is wanted as a server of the stack.
	isServer bool
	// unknown is set while only an apply will tell its address.
	unknown bool
}

func (m member) endpoint() string {
	return net.JoinHostPort(canonicalAddress(m.Address), strconv.Itoa(int(m.Port)))
}

func (m member) value() cloud.Value {
	text := m.endpoint() + m.unusualText()
	if m.MonitorPort != nil {
		text += fmt.Sprintf(" checked on %d", *m.MonitorPort)
	}
	return cloud.ValueOf(text).UnknownIf(m.unknown)
}

func membersValue(members []member) cloud.Value {
	return cloud.Set(cloud.Each(members, member.value)...)
}

type memberRecord struct {
	member
	ID           string
	Provisioning string `json:"provisioning_status"`
	Operating    string `json:"operating_status"`
}

func (m *memberRecord) resource(*Driver) *cloud.Resource { return &cloud.Resource{ID: m.ID} }

// readMembers completes a pool that no caller has seen yet.
func (d *Driver) readMembers(ctx context.Context, pool *cloud.Resource) error {
	rec := recordOf[poolRecord](pool)
	if rec.members != nil {
		return nil
	}
	found, err := d.list(ctx, collection{
		feature: pools.feature, path: pools.at(http.MethodGet, pool.ID, "members").path, many: "members",
		record: func() record { return new(memberRecord) },
	}, nil)
	if err != nil {
		return err
	}
	rec.members = []member{}
	var values []cloud.Value
	for _, r := range found {
		m := recordOf[memberRecord](r)
		m.id = m.ID
		value := m.value()
		rec.membersPending = rec.membersPending || strings.HasPrefix(m.Provisioning, "PENDING")
		if m.Provisioning == statusError {
			value = value.WithStatus("failed")
		}
		address, _ := netip.ParseAddrPort(m.endpoint())
		seen := cloud.Member{Address: address, Unhealthy: rec.MonitorID != "" && m.takesTraffic() && m.Operating != "ONLINE", Subnet: m.Subnet, CheckPort: m.MonitorPort}
		seen.Weight, seen.Backup, seen.Disabled = m.unusual()
		pool.Members = append(pool.Members, seen)
		rec.members, values = append(rec.members, m.member), append(values, value)
	}
	slices.SortFunc(pool.Members, func(a, b cloud.Member) int { return a.Address.Compare(b.Address) })
	cloud.SetField(pool, fieldMembers, cloud.Set(values...))
	return nil
}

// isAt reports whether a member is an address of the port. Two networks may have the same address.
func (m member) isAt(port *cloud.Resource) bool {
	return slices.ContainsFunc(port.Addresses, func(a cloud.Address) bool {
		return a.IP.String() == canonicalAddress(m.Address) && cmp.Or(m.Subnet, a.Subnet) == a.Subnet
	})
}

func memberUses(pool *cloud.Resource, index cloud.Index) []cloud.Use {
	var uses []cloud.Use
	for _, m := range recordOf[poolRecord](pool).members {
		uses = append(uses, hardUses(m.Subnet)...)
		for _, port := range index.AtAddress(parseRange(m.Address).Addr()) {
			if port.Holder != "" && m.isAt(port) {
				uses = append(uses, attachedTo(port.Holder))
			}
		}
	}
	return uses
}

// declareMembers makes the members a patch, so that the listener and the monitor wait for no server.
func (s specPath) declareMembers(f frontend) {
	pool := f.balancer.Members(f.Name)
	s.declare(pools, cloud.Desired{Key: pool.Part(fieldMembers), Of: pool, Type: typePool, Spec: func(v cloud.View) cloud.Spec {
		live := v.Live()
		if live == nil || recordOf[poolRecord](live).members != nil {
			wanted := membersOf(v, f, live)
			spec := cloud.Spec{Fields: []cloud.Field{{Name: fieldMembers, Value: membersValue(wanted), Change: cloud.InPlace, Native: wanted}}}
			spec.Fields = append(spec.Fields, optionRecordFields(live, wanted)...)
			spec.Delay, spec.ProofTime = s.waitsOf(v, f, wanted)
			return spec
		}
		if found := findMembers(v, live); found != nil {
			if have, wanted := found.Fields[fieldMembers], membersValue(membersOf(v, f, found)); !have.Equal(wanted) {
				v.Refuse("cannot adopt %s: its members are %q, and the spec says %q", live.Ref(), have, wanted)
			}
		}
		return cloud.Spec{}
	}})
}

// waitsOf is for the ovn provider, which calls a new member healthy, and sends it traffic, until a check has failed.
// So a server joins others only once it has had the time to start that a check would give it, or its set's minReadySeconds.
func (e *expansion) waitsOf(v cloud.View, f frontend, wanted []member) (delay, proof time.Duration) {
	if f.HealthCheck == nil || v.Need(f.balancer).Text(fieldProvider) != providerOVN {
		return 0, 0
	}
	have := map[string]bool{}
	for _, m := range recordOf[poolRecord](v.Live()).members {
		have[m.endpoint()] = true
	}
	proof = timeToFail(f.HealthCheck)
	joins := slices.ContainsFunc(wanted, func(m member) bool { return m.isServer && !have[m.endpoint()] })
	if !joins || !slices.ContainsFunc(wanted, func(m member) bool { return have[m.endpoint()] }) {
		return 0, proof
	}
	delay = proof
	for _, m := range f.Members {
		set := cloud.Lookup[*v1alpha1.ServerSet](e.objects, cloud.KindServerSet, cloud.OrZero(m.ServerSet).Ref)
		delay = max(delay, seconds(int64(cloud.OrZero(cloud.OrZero(set).Spec.Update).MinReadySeconds)))
	}
	return delay, proof
}

// membersOf returns the batch for a pool, which is nil while it does not exist.
func membersOf(v cloud.View, f frontend, pool *cloud.Resource) []member {
	have := map[string]*member{}
	for _, m := range recordedMembers(pool) {
		have[m.endpoint()] = &m
	}
	family, cidr := v1alpha1.IPv4, v.Resolve(cloud.TypeSubnet, f.subnet).CIDR
	onOVN := v.Need(f.balancer).Text(fieldProvider) == providerOVN
	if cidr.Addr().Is6() {
		family = v1alpha1.IPv6
	}
	members, seen := []member{}, map[string]bool{}
	for _, spec := range f.Members {
		for _, source := range compute.MemberSources(v, spec) {
			at := addressing.Of(v, source, family)
			if onOVN && at.Subnet == "" && !cidr.Contains(at.IP) {
				at.Subnet = subnetHolding(v, at.IP)
			}
			m := member{Address: at.Value.String(), Port: valueOr(spec.TargetPort, f.Port), Subnet: at.Subnet, MonitorPort: cloud.OrZero(f.HealthCheck).Port}
			m.isServer, m.unknown = cloud.OrZero(source.Server).Ref != "", !at.Value.Known()
			if seen[m.endpoint()] {
				continue
			}
			seen[m.endpoint()] = true
			live := have[m.endpoint()]
			// The ovn provider sends traffic to a member that is made disabled, and a checked one that is enabled again stays offline.
			if m = m.withOptions(spec, live); !onOVN || valueOr(m.Enabled, true) || live != nil && !valueOr(live.Enabled, true) {
				members = append(members, m)
			}
		}
	}
	return members
}

// setMembers replaces the whole set in one change.
func (d *Driver) setMembers(ctx context.Context, pool *cloud.Resource, batch []member) error {
	return d.send(ctx, pools.at(http.MethodPut, pool.ID, "members").with(attributes{"members": batch}))
}

func (d *Driver) dropServer(ctx context.Context, pool, server *cloud.Resource) error {
	held, err := d.list(ctx, ports, url.Values{"device_id": {server.ID}})
	if err != nil {
		return err
	}
	have := recordOf[poolRecord](pool).members
	kept := slices.DeleteFunc(slices.Clone(have), func(m member) bool {
		return slices.ContainsFunc(held, func(port *cloud.Resource) bool { return port.Holder == server.ID && m.isAt(port) })
	})
	if len(kept) == len(have) {
		return nil
	}
	return d.setMembers(ctx, pool, kept)
}
