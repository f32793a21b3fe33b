package cloud

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
)

// Server is a Server, or one server of a ServerSet with its overrides merged in.
type Server struct {
	Key Key
	v1alpha1.ServerTemplate
	// Set is nil for a Server.
	Set *v1alpha1.ServerSet
	// ReplacePolicy is its own, or its set's.
	ReplacePolicy v1alpha1.ReplacePolicy
	// RenamedFrom is the name that it had, by its own renamedFrom or its set's.
	RenamedFrom string
	// SpreadZone is its turn of the set's zones. Unlike Zone, it moves no live server.
	SpreadZone string
}

// InlineKey returns the key under which the server's port has its trunk and public address.
func (s *Server) InlineKey(port v1alpha1.ServerPort) Key { return s.Key.Part("port", port.Name) }

// PortKey returns the key of the port itself, which is a Port object's when the server takes one.
func (s *Server) PortKey(port v1alpha1.ServerPort) Key {
	if port.From != nil && port.From.Port != nil && port.From.Port.Ref != "" {
		return KindPort.Key(port.From.Port.Ref)
	}
	return s.InlineKey(port)
}

// Replicas returns how many servers a set has.
func Replicas(set *v1alpha1.ServerSet) int {
	if set.Spec.Replicas == nil {
		return 1
	}
	return int(*set.Spec.Replicas)
}

func serversOf(object v1alpha1.Object) []*Server {
	switch object := object.(type) {
	case *v1alpha1.Server:
		return []*Server{{Key: KeyOf(object), ServerTemplate: object.Spec.ServerTemplate, ReplacePolicy: object.Spec.ReplacePolicy, RenamedFrom: object.Spec.RenamedFrom}}
	case *v1alpha1.ServerSet:
		servers := make([]*Server, max(Replicas(object), 0))
		for i := range servers {
			servers[i] = SetServer(object, i)
		}
		return servers
	}
	return nil
}

// SetServer returns the set's server with that index.
func SetServer(set *v1alpha1.ServerSet, index int) *Server {
	suffix := "-" + strconv.Itoa(index)
	server := &Server{Key: KindServer.Key(set.Name + suffix), ServerTemplate: set.Spec.Template, Set: set, ReplacePolicy: set.Spec.ReplacePolicy}
	if server.DisplayName != "" {
		server.DisplayName += suffix
	}
	if set.Spec.RenamedFrom != "" {
		server.RenamedFrom = set.Spec.RenamedFrom + suffix
	}
	if zones := set.Spec.Zones; len(zones) > 0 {
		server.SpreadZone = zones[index%len(zones)]
	}
	override, overridden := set.Spec.Instances[strconv.Itoa(index)]
	if !overridden {
		return server
	}
	ports := mergeByName(server.Ports, override.Ports, func(p v1alpha1.ServerPort) string { return p.Name })
	volumes := mergeByName(server.DataVolumes, override.DataVolumes, func(v v1alpha1.DataVolume) string { return v.Name })
	overlay(reflect.ValueOf(&server.ServerTemplate).Elem(), reflect.ValueOf(override))
	server.Ports, server.DataVolumes = ports, volumes
	return server
}

func mergeByName[T any](base, over []T, name func(T) string) []T {
	merged := slices.Clone(base)
	for _, item := range over {
		if i := slices.IndexFunc(merged, func(other T) bool { return name(other) == name(item) }); i >= 0 {
			overlay(reflect.ValueOf(&merged[i]).Elem(), reflect.ValueOf(item))
		} else {
			merged = append(merged, item)
		}
	}
	return merged
}

// overlay copies the fields that are set. A deep merge would mix two references into one.
func overlay(base, over reflect.Value) {
	for i := range base.NumField() {
		switch field := over.Field(i); {
		case base.Type().Field(i).Anonymous:
			overlay(base.Field(i), field)
		case !field.IsZero():
			base.Field(i).Set(field)
		}
	}
}

// IsGzip reports whether user data is compressed, as cloud-init takes it.
func IsGzip(userData string) bool { return strings.HasPrefix(userData, "\x1f\x8b") }
