package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the apiVersion of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "berth.dev", Version: "v1alpha1"}

// Object is any of the kinds in this package.
// +kubebuilder:object:generate=false
type Object interface {
	metav1.Object
	runtime.Object
	// CommonStatus returns the part of the status that every kind has.
	CommonStatus() *Status
}

// kinds has every kind but Stack with its list, each after those that it usually refers to.
var kinds = []struct {
	object Object
	list   runtime.Object
}{
	{&Network{}, &NetworkList{}},
	{&Router{}, &RouterList{}},
	{&SecurityGroup{}, &SecurityGroupList{}},
	{&PortPool{}, &PortPoolList{}},
	{&PublicIPPool{}, &PublicIPPoolList{}},
	{&Port{}, &PortList{}},
	{&PublicIP{}, &PublicIPList{}},
	{&KeyPair{}, &KeyPairList{}},
	{&Volume{}, &VolumeList{}},
	{&ServerGroup{}, &ServerGroupList{}},
	{&Server{}, &ServerList{}},
	{&ServerSet{}, &ServerSetList{}},
	{&LoadBalancer{}, &LoadBalancerList{}},
	{&Route{}, &RouteList{}},
}

// MemberKinds returns a blank object of each kind that a Stack can have, each after those that it usually refers to.
func MemberKinds() []Object {
	objects := make([]Object, len(kinds))
	for i, kind := range kinds {
		objects[i] = kind.object.DeepCopyObject().(Object)
	}
	return objects
}

// AddToScheme registers every kind and its list.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Stack{}, &StackList{})
	for _, kind := range kinds {
		scheme.AddKnownTypes(GroupVersion, kind.object, kind.list)
	}
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
