package aws_test

import (
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
)

func TestWhatWasDisownedIsImportedWithNoChangeButTheMark(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		original := edit(ownIPv4(), "replicas: 2", "replicas: 0", "      publicIP: {}\n---", "      publicIP: {}\n      securityGroups: [{ref: ssh}]\n---") +
			object("SecurityGroup", "ssh", `ingress: [{protocol: TCP, portRange: 22, description: ssh}, {protocol: ICMP, icmpType: 3, icmpCode: 4},
  {protocol: UDP, portRange: 1-9, securityGroup: {ref: ssh}}, {protocol: 47, cidr: 10.0.0.0/8}]`) +
			object("Port", "spare", "tags: [team=a], description: spare, addresses: [{subnet: {ref: vpc/private}}, {subnet: {ref: vpc/private}}]") +
			object("PublicIP", "idle", "") +
			object("Route", "office", "router: {ref: private}, destination: 192.168.0.0/16, nextHop: {server: {ref: bastion}}") +
			object("LoadBalancer", "front", "subnets: [{ref: vpc/public}], publicIP: {}, listeners: [{name: ssh, port: 22, members: [{server: {ref: bastion}}, {address: 10.0.0.99, disabled: true}]},"+
				"{name: tls, port: 443, certificate: 'arn:aws:acm:eu-west-1:123456789012:certificate/one'}, {name: t, port: 53}, {name: u, port: 53, protocol: UDP}]")
		a.apply(original)
		var selectors []cloud.Selector
		for key, t := range map[string]cloud.Type{
			"network/vpc": cloud.TypeNetwork, "router/public": cloud.TypeRouter, "router/private": cloud.TypeRouter, "server/bastion": cloud.TypeServer,
			"securitygroup/ssh": cloud.TypeSecurityGroup, "loadbalancer/front/securitygroup/clients": cloud.TypeSecurityGroup, "port/spare": cloud.TypePort,
			"publicip/idle": cloud.TypePublicIP, "server/bastion/port/main/ip": cloud.TypePublicIP, "loadbalancer/front": cloud.TypeLoadBalancer,
		} {
			selectors = append(selectors, cloud.Selector{Type: t, ID: a.marked(key).ID})
		}
		if _, err := a.driver().Import(a.ctx, selectors); err == nil || !strings.Contains(err.Error(), "stack shop owns") {
			a.Errorf("importing what a stack owns gives %v", err)
		}
		a.succeed("", engine.Request{Disown: true, Targets: a.parse(original).Keys()})
		count := len(a.Records())

		var written strings.Builder
		if err := manifest.Write(&written, must(a.driver().Import(a.ctx, selectors)).Objects); err != nil {
			a.Fatal(err)
		}
		imported := stackYAML + "---\n" + written.String()
		for text, count := range map[string]int{"certificate/one": 1, "port: 53": 2, "10.0.0.99": 0} {
			a.equal("the count of "+text, strings.Count(imported, text), count)
		}
		for _, step := range a.plan(imported).Steps {
			if step.Action != engine.Adopt && step.Action != engine.None || len(step.Changes)+len(step.Warnings) > 0 {
				a.Errorf("the plan has %+v", step)
			}
		}
		a.apply(imported)
		for _, call := range a.line.Writes() {
			if call.Action != "CreateTags" && call.Action != "AddTags" {
				a.Errorf("adopting wrote %s", call.Body)
			}
		}
		a.equal("the count of resources", len(a.Records()), count)
		a.quiet(imported)
		a.fail("", engine.Request{Destroy: true}, "acceptLoss")
	})
}
