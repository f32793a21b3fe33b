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

// AddToScheme registers every kind and its list.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Stack{}, &StackList{},
		&Network{}, &NetworkList{},
		&Router{}, &RouterList{},
		&Route{}, &RouteList{},
		&SecurityGroup{}, &SecurityGroupList{},
		&Port{}, &PortList{},
		&PortPool{}, &PortPoolList{},
		&PublicIP{}, &PublicIPList{},
		&PublicIPPool{}, &PublicIPPoolList{},
		&Server{}, &ServerList{},
		&ServerSet{}, &ServerSetList{},
		&ServerGroup{}, &ServerGroupList{},
		&LoadBalancer{}, &LoadBalancerList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
