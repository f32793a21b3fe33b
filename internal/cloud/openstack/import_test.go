package openstack_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
)

// settings returns the cloud's state apart from what a mark, or writing one, changes.
func (p *project) settings() map[string]string {
	p.settle()
	all := map[string]string{}
	for _, r := range p.Records() {
		fields := maps.Clone(r.Fields)
		for _, name := range []string{"description", "tags", "metadata", "revision_number", "updated_at", "updated", "provisioning_status"} {
			delete(fields, name)
		}
		if r.Kind == "healthmonitor" {
			delete(fields, "name")
		}
		all[r.Kind+" "+r.ID] = text(fields)
	}
	return all
}

func TestImportPlansToNothingButMarks(t *testing.T) {
	inProject(t, sandbox.Options{Release: sandbox.Zed, Bare: true}, func(p *project) {
		before := len(p.Records())
		objects := []string{
			"Network lan {description: office, tags: [blue], subnets: [{name: main, cidr: 10.0.0.0/24, dnsServers: [192.0.2.1]}]}", edge,
			"Network vlan {subnets: [{name: main, cidr: 10.9.0.0/24, gateway: None, openstack: {dhcp: false}}]}",
			"Route r {router: {ref: edge}, destination: 10.1.0.0/16, nextHop: {server: {ref: web}}}",
			"SecurityGroup g {ingress: [{protocol: TCP, portRange: 80-90, securityGroup: {ref: g}}, {protocol: ICMPv6, icmpType: 1}, {protocol: 112, cidr: 10.0.0.0/8}]}",
			"Port vip {network: {ref: lan}, virtual: true, publicIP: {}}", "PublicIP spare {description: spare}",
			`Server web {image: {name: cirros}, flavor: {name: m1.tiny}, metadata: {role: web}, ports: [
				{name: a, network: {ref: lan}, securityGroups: [{ref: g}], allowedAddressPairs: [{port: {ref: vip}}], publicIP: {}},
				{name: b, network: {ref: lan}, openstack: {portSecurity: false}, trunk: {subports: [{name: v, vlan: 7, network: {ref: vlan}}]}}]}`,
			"Server disk {image: {name: cirros}, flavor: {name: m1.tiny}, rootVolume: {sizeGiB: 5}, ports: [{name: a, network: {ref: vlan}}]}",
			`LoadBalancer lb {subnets: [{ref: lan/main}], publicIP: {}, listeners: [
				{name: a, port: 80, healthCheck: {protocol: HTTP, port: 81}, members: [{server: {ref: web}, targetPort: 8080}]}, {name: b, protocol: UDP, port: 53}]}`,
		}
		p.apply(objects...)
		wantError(p.T, second(p.driver().Import(p.Context(), []cloud.Selector{{Type: cloud.TypeServer, Name: "s-web"}})), "stack s owns server")
		selectors := []cloud.Selector{
			{Type: cloud.TypeServer, Name: "s-web"}, {Type: cloud.TypeServer, Name: "s-disk"}, {Type: cloud.TypeLoadBalancer, Name: "s-lb"},
			{Type: cloud.TypeNetwork, Name: "s-lan"}, {Type: cloud.TypeNetwork, Name: "s-vlan"}, {Type: cloud.TypeRouter, Name: "s-edge"},
			{Type: cloud.TypeSecurityGroup, Name: "s-g"}, {Type: cloud.TypePort, Name: "s-vip"}, {Type: cloud.TypePort, Name: "s-web-a"},
		}
		for _, address := range p.all("floatingip") {
			selectors = append(selectors, cloud.Selector{Type: cloud.TypePublicIP, Name: address.Fields["floating_ip_address"].(string)})
		}
		if err := p.run(engine.Request{Disown: true, Targets: parse(p.T, objects...).Keys()}); err != nil {
			p.Fatal(err)
		}
		found := p.settings()

		imported := p.imported(selectors)
		plan, err := p.engine().Plan(p.Context(), engine.Request{Objects: imported})
		if err != nil {
			p.Fatal(err)
		}
		for _, step := range plan.Steps {
			if step.Action != engine.None && (step.Action != engine.Adopt || step.Outcome != engine.Planned) {
				p.Errorf("%s: %s %s %s %v", step.Key, step.Action, step.Outcome, step.Message, step.Changes)
			}
		}
		if err := p.run(engine.Request{Objects: imported}); err != nil {
			p.Fatal(err)
		}
		if diff := cmp.Diff(found, p.settings()); diff != "" {
			p.Errorf("adoption changed more than marks:\n%s", diff)
		}
		for _, server := range imported.Servers() {
			server.Adopt.AcceptLoss = true
		}
		if err := p.run(engine.Request{Objects: imported}); err != nil {
			p.Fatal(err)
		}
		if p.destroy(); len(p.Records()) != before {
			p.Errorf("not all was adopted: %v", slices.Sorted(maps.Keys(p.settings())))
		}
	})
}

func TestABalancerMadeInOneRequestCanBeAdopted(t *testing.T) {
	inProject(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		id := p.call("demo", "POST", "/load-balancer/v2/lbaas/loadbalancers", `{"loadbalancer": {"vip_subnet_id": "%s", "listeners": [{"protocol": "TCP", "protocol_port": 80,
			"default_pool": {"name": "p", "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN", "members": [{"address": "10.50.0.9", "protocol_port": 80}]}}]}}`, p.the("subnet", "provider-subnet").ID)
		p.settle()
		if err := p.run(engine.Request{Objects: p.imported([]cloud.Selector{{Type: cloud.TypeLoadBalancer, ID: id}})}); err != nil {
			p.Fatal(err)
		}
		p.expect(p.the("pool", ""), "description", "loadbalancer/loadbalancer/pool/tcp-80")
		if p.destroy(); len(p.all("loadbalancer")) > 0 {
			p.Error("the balancer is left")
		}
	})
}

func second[T any](_ T, err error) error { return err }

// imported returns the objects as they come back from a file.
func (p *project) imported(selectors []cloud.Selector) *cloud.Objects {
	p.Helper()
	imported, err := p.driver().Import(p.Context(), selectors)
	if err != nil {
		p.Fatal(err)
	}
	var file bytes.Buffer
	if err := manifest.Write(&file, append([]v1alpha1.Object{parse(p.T).Stack}, imported.Objects...)); err != nil {
		p.Fatal(err)
	}
	parsed, err := manifest.Parse("imported.yaml", file.Bytes(), manifest.Options{})
	if err != nil {
		p.Fatalf("%v\n%s", err, &file)
	}
	return parsed
}
