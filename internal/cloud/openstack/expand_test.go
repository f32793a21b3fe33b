package openstack_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud/openstack"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
)

func TestExpandRefuses(t *testing.T) {
	const ovn = "LoadBalancer lb {subnets: [{ref: lan/main}], openstack: {provider: ovn}, listeners: [{name: a, port: 80, "
	for object, refusal := range map[string]string{
		"Network n {description: " + strings.Repeat("x", 202) + "}": "network/n description: it has 202 characters, and OpenStack has room for 201",
		"Network n {tags: [a/b]}":                                   "network/n tags[0]: OpenStack takes no tag",
		server("tags: [" + strings.Repeat("x", 61) + "]"):           "server/web tags[0]: it has 61 characters",
		server("metadata: {a/b: c}"):                                "server/web metadata: Nova takes no key",
		server("sshKey: {tags: [x]}"):                               "server/web sshKey: Nova knows a key pair only by its name",
		ovn + "allowedCIDRs: [192.0.2.0/24]}]}":                     "listeners[0].allowedCIDRs: the ovn provider lacks this",
		ovn + "algorithm: RoundRobin}]}":                            "listeners[0].algorithm: the ovn provider lacks this",
		ovn + "healthCheck: {protocol: HTTP}}]}":                    "listeners[0].healthCheck.protocol: the ovn provider lacks this",
	} {
		_, err := openstack.Expand(parse(t, lan, object))
		wantError(t, err, refusal)
	}
}

func TestRefusalsComeBeforeAnyWrite(t *testing.T) {
	for refusal, objects := range map[string][]string{
		"there is no router path":             {lan, "Port p {network: {ref: lan}, publicIP: {}}"},
		"is on none of the router's subnets":  {lan, edge, "Route r {router: {ref: edge}, destination: 10.1.0.0/16, nextHop: {address: 10.50.0.9}}"},
		"is not external":                     {"Router r {gateway: {network: {name: provider}}}"},
		"userData has 50000 bytes, and Nova ": {lan, server("userData: {value: " + strings.Repeat("x", 50000) + "}")},
	} {
		inProject(t, sandbox.Options{}, func(p *project) {
			if wantError(p.T, p.try(objects...), refusal); len(p.line.Writes()) > 0 {
				p.Errorf("%s, but only after %v", refusal, p.line.Writes())
			}
		})
	}
}
