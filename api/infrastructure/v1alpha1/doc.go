// Package v1alpha1 holds the kinds of Berth's Cluster API infrastructure provider.
// They are made of the specs of group berth.dev: a cluster is a stack, and a machine is a Server in it.
//
// +kubebuilder:object:generate=true
// +groupName=infrastructure.cluster.x-k8s.io
package v1alpha1

//go:generate go tool controller-gen object paths=.
//go:generate go tool controller-gen crd paths=. output:crd:dir=../../../config/crd
