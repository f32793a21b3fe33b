// Package v1alpha1 holds the manifest types of group berth.dev.
//
// A "+berth:change" marker says what editing a field does to a live resource:
// in-place, replace, next-creation or refused. A field without one behaves as
// the field that holds it. A reference's "refersTo" tag names the kind that its ref is checked against.
//
// +kubebuilder:object:generate=true
// +groupName=berth.dev
package v1alpha1

//go:generate go tool controller-gen object paths=.
//go:generate go tool controller-gen crd paths=. output:crd:dir=../../config/crd
