package aws_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/manifest"
)

func TestWhatAWSCannotDoIsRefusedByField(t *testing.T) {
	network := func(subnet string) string { return "aws: {cidrs: [10.5.0.0/16]}, subnets: [{name: s, " + subnet + "}]" }
	listener := func(options string) string {
		return "subnets: [{ref: vpc/a}], listeners: [{name: l, port: 80, " + options + "}]"
	}
	server := "IMAGE, ports: [{name: p, " + onA + "}], "
	for _, test := range []struct{ kind, spec, field, says string }{
		{"Network", "", "aws", "needs a range"},
		{"Network", "aws: {cidrs: [10.0.0.0/8]}", "aws.cidrs[0]", "/16 to /28"},
		{"Network", network(`cidr: "fd00::/64"`), "subnets[0].cidr", "only IPv4"},
		{"Network", network("cidr: 10.6.0.0/24"), "subnets[0].cidr", "outside the VPC's ranges"},
		{"Network", network("cidr: 10.5.0.0/24, dnsServers: [10.5.0.2]"), "subnets[0].dnsServers", "only OpenStack"},
		{"Router", "gateway: {network: {name: public}}", "gateway.network", "only OpenStack"},
		{"Router", "gateway: {retain: true}, subnets: [{id: subnet-1}]", "gateway", "stays its owner's"},
		{"Route", "router: {ref: edge}, destination: 10.7.0.0/16, nextHop: {publicIP: {id: eipalloc-1}}", "nextHop", "network interface"},
		{"SecurityGroup", "ingress: [{protocol: SCTP, portRange: 9}]", "ingress[0].portRange", "would open them all"},
		{"SecurityGroup", `egress: [{description: "café"}]`, "egress[0].description", "ASCII"},
		{"SecurityGroup", "ingress: [{securityGroup: {ref: x}, family: IPv4}]", "ingress[0].family", "both families"},
		{"Port", onA + ", trunk: {}", "trunk", "no trunks"},
		{"Port", onA + ", virtual: true", "virtual", "Route or a PublicIP"},
		{"Port", onA + ", securityGroups: []", "securityGroups", "at least one group"},
		{"Port", onA + ", allowedAddressPairs: [{address: 10.0.0.9}]", "allowedAddressPairs", "sourceDestCheck"},
		{"Port", onA + ", tags: [plain]", "tags[0]", "key=value"},
		{"Port", onA + ", displayName: one, tags: [Name=two]", "displayName", "two values"},
		{"Port", "network: {ref: vpc}, addresses: []", "addresses", "at least one address"},
		{"PublicIP", "network: {name: public}", "network", "only OpenStack"},
		{"ServerGroup", "policy: SoftAffinity", "policy", "no placement like"},
		{"Server", server + "volumes: [{volume: {id: vol-1}}]", "volumes[0]", "device"},
		{"Server", server + `metadata: {"aws:x": y1}`, "metadata[aws:x]", "reserved"},
		{"ServerSet", "replicas: 3, template: {IMAGE, ports: [{name: p, " + onA + ", trunk: {}}]}", "ports[0].trunk", "no trunks"},
		{"LoadBalancer", listener("algorithm: RoundRobin"), "listeners[0].algorithm", "hashes each flow"},
		{"LoadBalancer", listener("proxyProtocol: V1"), "listeners[0].proxyProtocol", "V2"},
		{"LoadBalancer", listener("connectTimeout: 5s"), "listeners[0].connectTimeout", "only OpenStack"},
		{"LoadBalancer", listener("certificate: mine"), "listeners[0].certificate", "is no ARN"},
		{"LoadBalancer", listener("protocol: UDP, certificate: 'arn:a'"), "listeners[0].certificate", "TCP alone"},
		{"LoadBalancer", listener("protocol: HTTP"), "listeners[0].protocol", "does not read HTTP"},
		{"LoadBalancer", listener("connectionLimit: 9"), "listeners[0].connectionLimit", "only OpenStack"},
		{"LoadBalancer", listener("members: [{address: 10.0.0.9, weight: 0}]"), "listeners[0].members[0].weight", "only OpenStack"},
		{"LoadBalancer", listener("members: [{address: 10.0.0.9, backup: true}]"), "listeners[0].members[0].backup", "only OpenStack"},
		{"LoadBalancer", "subnets: [{ref: vpc/a}], listeners: [{name: t, port: 53}, {name: u, port: 53, protocol: UDP, proxyProtocol: V2}]", "listeners[1].proxyProtocol", "with one listener"},
		{"LoadBalancer", listener("idleTimeout: 5s"), "listeners[0].idleTimeout", "60 to 6000"},
		{"LoadBalancer", listener("protocol: UDP, healthCheck: {}"), "listeners[0].healthCheck.protocol", "cannot check over UDP"},
		{"LoadBalancer", "subnets: [{ref: vpc/a}], description: what?", "description", "only letters"},
		{"LoadBalancer", "subnets: [{ref: vpc/a}, {ref: vpc/b}], publicIP: {from: {publicIP: {id: eipalloc-1}}}", "publicIP", "each of the 2 subnets"},
	} {
		t.Run(test.kind+" "+test.field, func(t *testing.T) {
			objects, err := manifest.Parse("test.yaml", []byte(site+object(test.kind, "x", test.spec)), manifest.Options{})
			if err != nil {
				t.Fatal(err)
			}
			_, err = aws.Expand(objects)
			refusal, _ := errors.AsType[*cloud.SpecError](err)
			if refusal == nil || refusal.Field != test.field || !strings.Contains(refusal.Message, test.says) || strings.Contains(err.Error(), "\n") {
				t.Errorf("the error is %v", err)
			}
		})
	}
}
