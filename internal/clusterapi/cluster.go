package clusterapi

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
)

// Objects are normalized, and share no memory with the specs that they were made from.
type Objects map[cloud.Key]v1alpha1.Object

func (o Objects) add(name string, object v1alpha1.Object) {
	object = object.DeepCopyObject().(v1alpha1.Object)
	object.SetName(name)
	manifest.Normalize(object)
	o[cloud.KeyOf(object)] = object
}

// Stack returns the cluster's Stack.
func Stack(spec *infrav1.BerthClusterSpec, name string) *v1alpha1.Stack {
	stack := &v1alpha1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: *spec.StackSpec.DeepCopy()}
	manifest.Normalize(stack)
	return stack
}

// ClusterObjects returns what the cluster itself has. Its balancer has no machines yet.
func ClusterObjects(spec *infrav1.BerthClusterSpec) Objects {
	o := Objects{}
	for _, item := range spec.Networks {
		o.add(item.Name, &v1alpha1.Network{Spec: item.NetworkSpec})
	}
	for _, item := range spec.Routers {
		o.add(item.Name, &v1alpha1.Router{Spec: item.RouterSpec})
	}
	for _, item := range spec.SecurityGroups {
		// Left to the driver, its VPC would follow the ports that use it, and one machine could block it for all.
		if spec.AWS != nil && item.Network == nil && len(spec.Networks) == 1 && spec.Subnet.Ref != "" {
			item.Network = &v1alpha1.Reference{Ref: spec.Networks[0].Name}
		}
		o.add(item.Name, &v1alpha1.SecurityGroup{Spec: item.SecurityGroupSpec})
	}
	for _, item := range spec.ServerGroups {
		o.add(item.Name, &v1alpha1.ServerGroup{Spec: item.ServerGroupSpec})
	}
	for _, item := range spec.PortPools {
		o.add(item.Name, &v1alpha1.PortPool{Spec: item.PortPoolSpec})
	}
	for _, item := range spec.PublicIPPools {
		o.add(item.Name, &v1alpha1.PublicIPPool{Spec: item.PublicIPPoolSpec})
	}
	if spec.Bastion != nil {
		bastion := &v1alpha1.Server{Spec: *spec.Bastion.DeepCopy()}
		place(&bastion.Spec.ServerTemplate, SubnetIn(spec, bastion.Spec.Zone))
		o.add(bastionName, bastion)
	}
	switch api := cloud.OrZero(spec.APIServer); {
	case api.LoadBalancer != nil:
		o.SetMembers(spec, nil, nil)
	case api.PublicIP != nil:
		o.add(endpointName, &v1alpha1.PublicIP{Spec: v1alpha1.PublicIPSpec{PublicIPRequest: *api.PublicIP}})
	case api.VirtualPort != nil:
		port := &v1alpha1.Port{Spec: *api.VirtualPort.DeepCopy()}
		port.Spec.Virtual = true
		placePort(&port.Spec.PortOptions, spec.Subnet)
		o.add(endpointName, port)
	}
	return o
}

// Check refuses what is wrong with a cluster's spec and with none of its objects.
func Check(spec *infrav1.BerthClusterSpec) error {
	var faults []error
	check := func(field string, subnet v1alpha1.Reference) {
		declared := slices.ContainsFunc(spec.Networks, func(network infrav1.Network) bool {
			return slices.ContainsFunc(network.Subnets, func(s v1alpha1.Subnet) bool { return network.Name+"/"+s.Name == subnet.Ref })
		})
		if subnet.Ref+subnet.ID+subnet.Name == "" && len(subnet.Tags) == 0 {
			faults = append(faults, fmt.Errorf("%s: it needs one of ref, id, name or tags. Set one", field))
		} else if subnet.Ref != "" && !declared {
			faults = append(faults, fmt.Errorf("%s.ref: networks has no subnet %.80q. Write NETWORK/SUBNET, or select what exists by name, id or tags", field, subnet.Ref))
		}
	}
	check("subnet", spec.Subnet)
	for i, domain := range spec.FailureDomains {
		if domain.Subnet != nil {
			check(fmt.Sprintf("failureDomains[%d].subnet", i), *domain.Subnet)
		}
	}
	objects := ClusterObjects(spec)
	for _, key := range objects.Keys() {
		if reflect.ValueOf(objects[key]).Elem().FieldByName("Spec").FieldByName("Stack").String() != "" {
			faults = append(faults, fmt.Errorf("%s stack: it is in the cluster's stack. Remove this", key))
		}
	}
	return errors.Join(faults...)
}

// Keys returns the keys in order.
func (o Objects) Keys() []cloud.Key { return slices.SortedFunc(maps.Keys(o), cloud.CompareKeys) }

// SubnetIn returns the cluster's subnet for a zone.
func SubnetIn(spec *infrav1.BerthClusterSpec, zone string) v1alpha1.Reference {
	for _, domain := range spec.FailureDomains {
		if domain.Name == zone && domain.Subnet != nil {
			return *domain.Subnet
		}
	}
	return spec.Subnet
}
