package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/manifest"
)

// Subnet is a subnet as an object of its own, with the key subnet/NAME. In the API it is a part of a Network.
type Subnet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   SubnetSpec   `json:"spec"`
	Status SubnetStatus `json:"status,omitzero"`
}

// SubnetStatus reports a subnet, whose range a pool may have chosen.
type SubnetStatus struct {
	v1alpha1.Status `json:",inline"`
	CIDR            string `json:"cidr,omitempty"`
}

// SubnetSpec describes a subnet and selects its network.
type SubnetSpec struct {
	Network         v1alpha1.Reference `json:"network"`
	v1alpha1.Subnet `json:",inline"`
}

// CommonStatus implements v1alpha1.Object.
func (s *Subnet) CommonStatus() *v1alpha1.Status { return &s.Status.Status }

// DeepCopyObject implements runtime.Object.
func (s *Subnet) DeepCopyObject() runtime.Object {
	return &Subnet{
		TypeMeta: s.TypeMeta, ObjectMeta: *s.DeepCopy(), Status: SubnetStatus{*s.Status.DeepCopy(), s.Status.CIDR},
		Spec: SubnetSpec{Network: *s.Spec.Network.DeepCopy(), Subnet: *s.Spec.DeepCopy()},
	}
}

// asPart returns a stack whose one Network has only this subnet, which is how validation and the drivers know one.
func (s *Subnet) asPart(stack *v1alpha1.Stack) (*cloud.Objects, error) {
	part := *s.Spec.DeepCopy()
	// The drivers would record an adopted subnet's default name as the manifest's own.
	if part.Name = "only"; part.Adopt == nil {
		part.DisplayName = cmp.Or(part.DisplayName, stack.Name+"-"+s.Name)
	}
	network := &v1alpha1.Network{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Spec: v1alpha1.NetworkSpec{Subnets: []v1alpha1.Subnet{part}}}
	manifest.Normalize(network)
	if stack.Spec.AWS != nil {
		// This VPC is never made, so any range serves for a subnet that has none yet.
		network.Spec.AWS = &v1alpha1.AWSNetwork{CIDRs: []string{cmp.Or(network.Spec.Subnets[0].CIDR, "10.0.0.0/16")}}
	}
	objects := cloud.NewObjects(stack)
	return objects, objects.Add(network)
}

// blame restates the faults of the Network that asPart made as the subnet's own.
func (s *Subnet) blame(err error) error {
	var faults []error
	for _, fault := range leaves(err) {
		if spec, ok := errors.AsType[*cloud.SpecError](fault); ok {
			if strings.HasPrefix(spec.Field, "aws.cidrs") {
				continue
			}
			field := strings.TrimPrefix(strings.TrimPrefix(spec.Field, "subnets[0]"), ".")
			fault = &cloud.SpecError{Object: cloud.KeyOf(s), Field: field, Message: spec.Message, Code: spec.Code}
		}
		faults = append(faults, fault)
	}
	return errors.Join(faults...)
}

// validate refuses what is wrong on any cloud.
func validate(objects *cloud.Objects) error {
	for key, subnet := range cloud.All[*Subnet](objects) {
		if subnet.Spec.Network.ID == "" {
			return &cloud.SpecError{Object: key, Field: "network", Message: "it is empty. Give the ID of a network"}
		}
		whole, err := subnet.asPart(objects.Stack)
		if err != nil {
			return err
		}
		return subnet.blame(manifest.Validate(whole))
	}
	return manifest.Validate(objects)
}

const internetGatewayAnnotation = "berth.dev/internet-gateway"

// singleObjectDriver adapts a driver to being given one object at a time, where a manifest would give it the whole stack.
type singleObjectDriver struct{ connect.Driver }

func (d singleObjectDriver) Expand(objects *cloud.Objects) (*cloud.Expansion, error) {
	for _, subnet := range cloud.All[*Subnet](objects) {
		return d.expandSubnet(objects.Stack, subnet)
	}
	for _, network := range cloud.All[*v1alpha1.Network](objects) {
		if network.Annotations[internetGatewayAnnotation] != "" {
			return d.expandWithGateway(objects.Stack, network)
		}
	}
	expansion, err := d.Driver.Expand(objects)
	if err != nil {
		return nil, err
	}
	// A PublicIP that nothing in the request takes would be detached, but what takes it is in another request.
	expansion.Resources = slices.DeleteFunc(expansion.Resources, func(desired *cloud.Desired) bool {
		return desired.Of != "" && desired.Key.Kind() == cloud.KindPublicIP
	})
	return expansion, nil
}

func (d singleObjectDriver) expandSubnet(stack *v1alpha1.Stack, subnet *Subnet) (*cloud.Expansion, error) {
	whole, err := subnet.asPart(stack)
	if err != nil {
		return nil, err
	}
	expansion, err := d.Driver.Expand(whole)
	if err != nil {
		return nil, cmp.Or(subnet.blame(err), err)
	}
	expansion.Resources = slices.DeleteFunc(expansion.Resources, func(desired *cloud.Desired) bool { return desired.Type != cloud.TypeSubnet })
	desired, partSpec := expansion.Resources[0], expansion.Resources[0].Spec
	desired.Key = cloud.KeyOf(subnet)
	desired.Spec = func(v cloud.View) cloud.Spec {
		spec := partSpec(onNetwork{v, subnet.Spec.Network})
		spec.Fields = slices.Clone(spec.Fields)
		for i, field := range spec.Fields {
			spec.Fields[i].Default = field.Default || field.Name == "displayName" && subnet.Spec.DisplayName == ""
		}
		return spec
	}
	return expansion, nil
}

// onNetwork answers a subnet's one need, its Network, with the network that is selected.
type onNetwork struct {
	cloud.View
	network v1alpha1.Reference
}

func (v onNetwork) Need(cloud.Key) *cloud.Resource { return v.Resolve(cloud.TypeNetwork, v.network) }

// expandWithGateway keeps, of a VPC and a Router that leads out of it, the parts that are the VPC's.
func (d singleObjectDriver) expandWithGateway(stack *v1alpha1.Stack, network *v1alpha1.Network) (*cloud.Expansion, error) {
	key := cloud.KeyOf(network)
	if stack.Spec.AWS == nil {
		return nil, &cloud.SpecError{Object: key, Message: "internet_gateway is for AWS, and the stack is on OpenStack; remove it"}
	}
	objects := cloud.NewObjects(stack)
	router := &v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: network.Name}, Spec: v1alpha1.RouterSpec{Gateway: &v1alpha1.Gateway{}}}
	err := json.Unmarshal([]byte(network.Annotations[internetGatewayAnnotation]), &router.Spec.Gateway.Ownership)
	if err = errors.Join(err, objects.Add(network), objects.Add(router)); err != nil {
		return nil, err
	}
	expansion, err := d.Driver.Expand(objects)
	if err != nil {
		return nil, err
	}
	expansion.Resources = slices.DeleteFunc(expansion.Resources, func(desired *cloud.Desired) bool { return desired.Key.Object() != key })
	return expansion, nil
}
