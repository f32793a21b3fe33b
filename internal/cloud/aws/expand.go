package aws

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// expander collects what the kinds make of a stack's objects.
type expander struct {
	*cloud.Objects
	expansion cloud.Expansion
	refusals  []error
	refused   map[cloud.SpecError]bool

	// onlyNetwork is the stack's Network if it has just one.
	onlyNetwork vpcRef
	// publicRouters holds, by the name of a Network, those that lead to its internet gateway.
	publicRouters map[string][]*v1alpha1.Router
	// waysOut holds, by the key of a subnet, the keys of the association and route that lead it to a gateway.
	waysOut map[cloud.Key][]cloud.Key
	// servers is Objects.Servers, sorted once.
	servers []*cloud.Server
	// taken holds the keys of the PublicIP objects that something asks for.
	taken map[cloud.Key]bool
}

// Expand turns valid objects into desired resources without calling AWS. Its error joins a *cloud.SpecError for all that AWS cannot do.
func Expand(objects *cloud.Objects) (*cloud.Expansion, error) {
	x := &expander{Objects: objects, servers: objects.Servers(), refused: map[cloud.SpecError]bool{}, taken: map[cloud.Key]bool{}}
	x.onlyNetwork = onlyNetwork(objects)
	x.indexGateways()
	for _, t := range slices.Sorted(maps.Keys(kinds)) {
		if expand := kinds[t].expand; expand != nil {
			expand(x)
		}
	}
	if err := errors.Join(x.refusals...); err != nil {
		return nil, err
	}
	return &x.expansion, nil
}

func (x *expander) declare(desired cloud.Desired) {
	if spec := desired.Spec; desired.Of == "" {
		desired.Spec = func(v cloud.View) cloud.Spec { return withTagRecord(v.Live(), desired.Key, v.Adopts(), spec(v)) }
	}
	x.expansion.Resources = append(x.expansion.Resources, &desired)
}

// specPath is a place in an object's spec.
type specPath struct {
	*expander
	object cloud.Key
	// path is empty, or ends with a dot.
	path string
	// code is given to its refusals.
	code cloud.Code
}

func (s specPath) coded(code cloud.Code) specPath {
	s.code = code
	return s
}

func (x *expander) in(object cloud.Key) specPath { return specPath{expander: x, object: object} }

func (s specPath) at(format string, args ...any) specPath {
	s.path += fmt.Sprintf(format, args...) + "."
	return s
}

func (s specPath) refuse(field, format string, args ...any) {
	refusal := cloud.SpecError{Object: s.object, Field: s.path + field, Message: fmt.Sprintf(format, args...), Code: s.code}
	// A set's servers share a template, whose faults are told once.
	once := refusal
	if server := s.Server(s.object.Name()); server != nil && server.Set != nil && server.Key == s.object {
		once.Object = cloud.KeyOf(server.Set)
	}
	if !s.refused[once] {
		s.refused[once], s.refusals = true, append(s.refusals, &refusal)
	}
}

// openStackOnly refuses each of the fields that is set.
func (s specPath) openStackOnly(set map[string]bool) {
	for _, field := range slices.Sorted(maps.Keys(set)) {
		if set[field] {
			s.refuse(field, "only OpenStack has this, and the stack is on AWS; remove it")
		}
	}
}

// vpcRef says which VPC something is in, by the VPC or by one of its subnets.
type vpcRef struct{ network, subnet *v1alpha1.Reference }

func (l vpcRef) known() bool { return l.network != nil || l.subnet != nil }

// object returns the name of the stack's Network, or nothing for a VPC that is selected.
func (l vpcRef) object() string {
	if l.network != nil {
		return l.network.Ref
	}
	return cloud.SubnetKey(cloud.OrZero(l.subnet).Ref).Name()
}

// id returns the VPC's ID, or nothing if the vpcRef does not tell.
func (l vpcRef) id(v cloud.View) cloud.Value {
	switch {
	case l.object() != "":
		return cloud.IDOf(v.Need(cloud.KindNetwork.Key(l.object())))
	case l.network != nil:
		return cloud.IDOf(v.Resolve(cloud.TypeNetwork, *l.network))
	case l.subnet == nil:
		return cloud.Value{}
	}
	if subnet := v.Resolve(cloud.TypeSubnet, *l.subnet); !subnet.Placeholder {
		return cloud.ValueOf(subnet.Network)
	}
	return cloud.Placeholder("network")
}

func onlyNetwork(objects *cloud.Objects) vpcRef {
	var all []vpcRef
	for key := range cloud.All[*v1alpha1.Network](objects) {
		all = append(all, vpcRef{network: &v1alpha1.Reference{Ref: key.Name()}})
	}
	if len(all) != 1 {
		return vpcRef{}
	}
	return all[0]
}

// networkField places a group or table, whose object names no VPC: where its
// users are, or else where it is already, or else in the stack's only Network.
func (x *expander) networkField(v cloud.View, users vpcRef, wayOut string) cloud.Field {
	id := users.id(v)
	if id.IsZero() && v.Live() != nil {
		id = cloud.ValueOf(v.Live().Network)
	}
	if id.IsZero() {
		id = x.onlyNetwork.id(v)
	}
	if id.IsZero() {
		v.Refuse("on AWS it belongs to a VPC, and nothing tells which; %s", wayOut)
	}
	return fixed(fieldNetwork, id)
}
