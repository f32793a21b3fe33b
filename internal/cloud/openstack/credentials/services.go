package credentials

import (
	"cmp"
	"slices"
	"strings"
)

// serviceTypes has the services that Berth uses, each with the types that a catalog may give it, best first.
var serviceTypes = map[string][]string{
	"network":       {"network"},
	"compute":       {"compute"},
	"image":         {"image"},
	"load-balancer": {"load-balancer"},
	"block-storage": {"block-storage", "volumev3", "volumev2", "volume", "block-store"},
}

// Service says which endpoint of the catalog to take.
type Service struct {
	// Types and Interfaces are in order of preference.
	Types, Interfaces []string
	// Name and Region, when set, must match.
	Name, Region string
	// Override takes the place of the catalog. It may hold %(project_id)s and %(user_id)s.
	Override string
	// ChosenBy has the settings that are particular to this service. With any, it is an error to find no endpoint.
	ChosenBy []string
}

var identifiers = strings.NewReplacer("%(project_id)s", "id", "%(user_id)s", "id")

func prefixes(official string) []string {
	var prefixes []string
	for _, name := range serviceTypes[official] {
		prefixes = append(prefixes, strings.ReplaceAll(name, "-", "_")+"_")
	}
	return prefixes
}

func (s *settings) services() map[string]Service {
	services := map[string]Service{}
	for _, official := range sortedKeys(serviceTypes) {
		if s.flag(s.values["has_"+strings.ReplaceAll(official, "-", "_")], true) {
			services[official] = s.service(official)
		}
	}
	return services
}

func (s *settings) service(official string) Service {
	service := Service{Types: serviceTypes[official]}
	own := func(suffix string) value {
		for _, prefix := range prefixes(official) {
			v := s.first(prefix + suffix)
			if suffix == "interface" {
				old := s.first(prefix + "endpoint_type")
				if v.isSet() && old.isSet() && !slices.Equal(s.interfaces(v), s.interfaces(old)) {
					s.fail("%s and %s disagree; keep one", v.name, old.name)
				}
				v = cmp.Or(v, old)
			}
			if v.isSet() {
				service.ChosenBy = append(service.ChosenBy, v.name)
				return v
			}
		}
		return value{}
	}
	service.Interfaces = s.interfaces(cmp.Or(own("interface"), s.first("endpoint_type", "interface"), literal("interface", "public")))
	service.Region = s.expand(cmp.Or(own("region_name"), s.values["region_name"]))
	service.Name = s.expand(own("service_name"))
	service.Override = s.address(cmp.Or(own("endpoint_override"), own("endpoint")))
	if name := s.expand(own("service_type")); name != "" && name != official {
		service.Types = []string{name}
		if slices.Contains(serviceTypes[official], name) {
			service.Types = append(service.Types, official)
		}
	}
	return service
}

func (s *settings) interfaces(v value) []string {
	var faces []string
	for _, item := range v.items() {
		face := trimInterface(s.expand(item))
		if !slices.Contains([]string{"public", "internal", "admin"}, face) {
			s.fail("%s is %q; write public, internal or admin", item.name, face)
		}
		faces = append(faces, face)
	}
	if faces == nil {
		s.fail("%s is an empty list; write public, internal or admin", v.name)
	}
	return faces
}

func trimInterface(name string) string { return strings.TrimSuffix(name, "URL") }
