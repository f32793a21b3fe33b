package cloud

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
)

// Named is an object, or a part that has a name of its own.
type Named struct {
	Key Key
	// From is its renamedFrom, and Field the path to that in its object's spec.
	From, Field string
}

// Former returns the key that it had within the same parent.
func (n Named) Former() Key { return n.Key[:len(n.Key)-len(n.Key.Last())] + Key(n.From) }

// RenamedFrom returns the name that an object had, or "".
func RenamedFrom(object v1alpha1.Object) string {
	return reflect.ValueOf(object).Elem().FieldByName("Spec").FieldByName("RenamedFrom").String()
}

// EachNamed visits every object, every server of a set and every named part, in order.
func (o *Objects) EachNamed(visit func(Named)) {
	for _, key := range o.Keys() {
		visit(Named{key, RenamedFrom(o.byKey[key]), "renamedFrom"})
		switch object := o.byKey[key].(type) {
		case *v1alpha1.Network:
			for i, subnet := range object.Spec.Subnets {
				visit(namedPart(key.Part("subnet", subnet.Name), subnet.Renaming, "subnets", i))
			}
		case *v1alpha1.Port:
			eachSubport(key, object.Spec.Trunk, "", visit)
		case *v1alpha1.LoadBalancer:
			for i, listener := range object.Spec.Listeners {
				for _, resource := range []string{"listener", "pool", "monitor"} {
					visit(namedPart(key.Part(resource, listener.Name), listener.Renaming, "listeners", i))
				}
			}
		}
	}
	for _, server := range o.Servers() {
		if server.Set != nil {
			visit(Named{server.Key, server.RenamedFrom, "renamedFrom"})
		}
		server.EachNamed(visit)
	}
}

// EachNamed visits a server's named parts, each port before its subports.
func (s *Server) EachNamed(visit func(Named)) {
	for i, port := range s.Ports {
		if visit(namedPart(s.InlineKey(port), port.Renaming, "ports", i)); port.Trunk != nil {
			eachSubport(s.InlineKey(port), port.Trunk, fmt.Sprintf("ports[%d].", i), visit)
		}
	}
	for i, volume := range s.DataVolumes {
		visit(namedPart(s.VolumeKey(volume), volume.Renaming, "dataVolumes", i))
	}
}

func eachSubport(owner Key, trunk *v1alpha1.Trunk, path string, visit func(Named)) {
	for i, subport := range OrZero(trunk).Subports {
		visit(namedPart(owner.Subport(subport.Name), subport.Renaming, path+"trunk.subports", i))
	}
}

func namedPart(key Key, of v1alpha1.Renaming, list string, index int) Named {
	named := Named{Key: key, From: of.RenamedFrom}
	if named.From != "" {
		named.Field = fmt.Sprintf("%s[%d].renamedFrom", list, index)
	}
	return named
}

// Renames holds the former key of each object or part that has a renamedFrom.
type Renames map[Key]Key

// Renames returns those of the objects.
func (o *Objects) Renames() Renames {
	renames := Renames{}
	o.EachNamed(func(n Named) {
		if n.From != "" {
			renames[n.Key] = n.Former()
		}
	})
	return renames
}

// FormerKeys returns every key that a resource may have had. An object and its parts need not have been renamed at the same time.
func (r Renames) FormerKeys(key Key) []Key {
	keys := []Key{key}
	for end := len(key); end > 0; end = strings.LastIndexByte(string(key[:end]), '/') {
		if former, renamed := r[key[:end]]; renamed {
			keys = append(keys, Each(keys, func(k Key) Key { return former + k[end:] })...)
		}
	}
	return keys[1:]
}

// RenamedTo returns the resource as it will be with the mark, or nil unless that gives it another key.
func (r *Resource) RenamedTo(mark *Mark) *Resource {
	if r.Mark == nil || mark == nil || r.Mark.Digest == mark.Digest {
		return nil
	}
	renamed := *r
	renamed.Mark = mark
	return &renamed
}
