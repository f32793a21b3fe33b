package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/berth/berth/internal/cloud/openstack/credentials"
)

// service is a type of the catalog.
type service string

const (
	neutron service = "network"
	nova    service = "compute"
	glance  service = "image"
	cinder  service = "block-storage"
	octavia service = "load-balancer"
)

// endpoints returns each service's address, which is empty for one that the cloud lacks.
func (s *session) endpoints(choices map[string]credentials.Service) (map[service]string, error) {
	if _, wanted := choices[string(neutron)]; !wanted {
		return nil, errors.New("has_network is false, and every stack needs the network service; remove it")
	}
	identifiers := strings.NewReplacer("%(project_id)s", s.project.ID, "%(user_id)s", s.user.ID)
	endpoints := map[service]string{}
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		choice, kind := choices[name], service(name)
		address := identifiers.Replace(choice.Override)
		if address == "" {
			var regions []string
			if address, regions = s.locate(kind, choice); len(regions) > 1 {
				// The client would take whichever Keystone lists first, and that may change.
				return nil, fmt.Errorf("the cloud has the regions %q; choose one with region_name or openstack.region", regions)
			}
		}
		if address == "" && (kind == neutron || choice.ChosenBy != nil) {
			return nil, fmt.Errorf("the catalog has no %s %s endpoint in region %q; check %s", strings.Join(choice.Interfaces, " or "), name, choice.Region,
				strings.Join(slices.Concat(choice.ChosenBy, []string{"region_name and interface"}), ", "))
		}
		endpoints[kind] = kind.versioned(address)
	}
	return endpoints, nil
}

// region returns the catalog's own name for the region of the network service, so that writing it out changes nothing.
func (s *session) region(network credentials.Service) string {
	_, regions := s.locate(neutron, network)
	if len(regions) == 1 {
		return regions[0]
	}
	return network.Region
}

// locate returns the first endpoint of the best type and interface, and the regions that have such a one.
func (s *session) locate(kind service, choice credentials.Service) (address string, regions []string) {
	for _, name := range choice.Types {
		for _, face := range choice.Interfaces {
			for _, entry := range s.catalog.Entries {
				if entry.Type != name || choice.Name != "" && entry.Name != "" && entry.Name != choice.Name {
					continue
				}
				for _, endpoint := range entry.Endpoints {
					region := cmp.Or(endpoint.RegionID, endpoint.Region)
					if endpoint.Interface == face && (choice.Region == "" || choice.Region == region || choice.Region == endpoint.Region) &&
						endpoint.URL != "" && (kind != cinder || !oldCinder.MatchString(endpoint.URL)) {
						address, regions = cmp.Or(address, endpoint.URL), append(regions, region)
					}
				}
			}
			if address != "" {
				return address, slices.Compact(slices.Sorted(slices.Values(regions)))
			}
		}
	}
	return "", nil
}

var (
	oldCinder     = regexp.MustCompile(`[^/]/v[12](/|$)`)
	versionInPath = regexp.MustCompile(`[^/]/v[0-9]+(\.[0-9]+)?/`)
	versions      = map[service]string{neutron: "v2.0/", nova: "v2.1/", glance: "v2/", cinder: "v3/", octavia: "v2/"}
)

// versioned adds the API version where the catalog leaves it out, which spares a discovery call for each service.
func (s service) versioned(address string) string {
	if address == "" {
		return ""
	}
	if address = gophercloud.NormalizeURL(address); versionInPath.MatchString(address) {
		return address
	}
	return address + versions[s]
}
