package openstack_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
)

func TestOthersMetadataAndVolumesStay(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		volume := func(name string) string {
			return p.call("demo", "POST", "/volume/v3/"+sandbox.DemoProjectID+"/volumes", `{"volume": {"name": "%s", "size": 1}}`, name)
		}
		first, second, theirs := volume("first"), volume("second"), volume("theirs")
		time.Sleep(time.Second)
		p.apply(lan, server("metadata: {ours: a}, volumes: [{volume: {name: first}}]"))
		p.expect(p.the("server", ""), "os-extended-volumes:volumes_attached", first)
		path := "/compute/v2.1/servers/" + p.the("server", "").ID
		p.call("demo", "POST", path+"/metadata", `{"metadata": {"theirs": "b"}}`)
		p.call("demo", "POST", path+"/os-volume_attachments", `{"volumeAttachment": {"volumeId": "%s"}}`, theirs)

		p.apply(lan, server("volumes: [{volume: {id: "+second+"}}]"))
		p.settle()
		p.expect(p.the("server", ""), "metadata", `"theirs"`, `!"ours"`)
		p.expect(p.the("server", ""), "os-extended-volumes:volumes_attached", "!"+first, second, theirs)
		if p.destroy(); len(p.all("volume")) != 3 {
			p.Errorf("%d of 3 volumes are left", len(p.all("volume")))
		}
	})
}

func TestRootVolume(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		p.apply(lan, server("rootVolume: {sizeGiB: 5}"))
		p.expect(p.the("volume", ""), "size", "5")
		p.apply(lan, server("rootVolume: {sizeGiB: 8, retain: true}"))
		p.destroy()
		p.expect(p.the("volume", ""), "size", "8")
	})
}

func TestAServerStaysIfItsReplacementWouldFail(t *testing.T) {
	inProject(t, sandbox.Options{Quotas: map[string]int{"ram": 1024}}, func(p *project) {
		p.apply(lan, server(""))
		id := p.the("server", "").ID
		wantError(p.T, p.try(lan, "Server web {generation: 1, image: {name: cirros}, flavor: {name: m1.small}, ports: [{name: a, network: {ref: lan}}]}"), "2048 MiB of memory, and its quota is 1024")
		wantError(p.T, p.try(lan, server("generation: 1, sshKey: {name: lost}")), "sshKey", "no key pair lost")
		if p.the("server", "").ID != id {
			p.Error("the server was replaced")
		}
		p.call("demo", "POST", "/compute/v2.1/os-keypairs", `{"keypair": {"name": "lost", "public_key": "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"}}`)
		p.apply(lan, server("generation: 1, sshKey: {name: lost}"))
		p.expect(p.the("server", ""), "key_name", `"lost"`)
	})
}

func TestASoftDeletedServerIsForcedOut(t *testing.T) {
	inProject(t, sandbox.Options{SoftDelete: true}, func(p *project) {
		p.apply(lan, server(""))
		p.apply(lan, server("generation: 1"))
		if p.destroy(); len(p.all("server")) > 0 {
			p.Error("a server is left")
		}
	})
}

func TestRules(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		check := func(want ...string) {
			p.Helper()
			var have []string
			for _, r := range p.all("security_group_rule") {
				if f := r.Fields; f["security_group_id"] == p.the("security_group", "s-a").ID {
					have = append(have, fmt.Sprintln(f["direction"], f["ethertype"], f["protocol"], f["port_range_min"], f["port_range_max"], f["remote_group_id"] != nil))
				}
			}
			slices.Sort(have)
			if diff := cmp.Diff(want, have); diff != "" {
				p.Error(diff)
			}
		}
		const peer = "SecurityGroup b {ingress: [{securityGroup: {ref: a}}]}"
		p.apply(peer, `SecurityGroup a {egress: [], ingress: [{protocol: TCP, portRange: 80-90, securityGroup: {ref: b}}, {protocol: ICMP, icmpType: 0},
			{protocol: 112, cidr: 0.0.0.0/0}, {protocol: 112, family: IPv4}]}`)
		check("ingress IPv4 112 <nil> <nil> false\n", "ingress IPv4 icmp 0 <nil> false\n", "ingress IPv4 tcp 80 90 true\n", "ingress IPv6 tcp 80 90 true\n")
		p.apply(peer, "SecurityGroup a {ingress: [{protocol: ICMP, icmpType: 0, description: ping}]}")
		check("egress IPv4 <nil> <nil> <nil> false\n", "egress IPv6 <nil> <nil> <nil> false\n", "ingress IPv4 icmp 0 <nil> false\n")
		p.destroy()
	})
}

func TestARouterServesASLAACSubnet(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		p.apply("Network lan {subnets: [{name: main, cidr: 10.0.0.0/24}, {name: six, cidr: 'fd00::/64', openstack: {ipv6Mode: SLAAC}}]}", "Router edge {subnets: [{ref: lan/six}, {ref: lan/main}]}", server(""))
		p.expect(p.the("port", "s-edge-lan.six"), "fixed_ips", `"fd00::1"`, "!10.0.0.")
		p.expect(p.the("port", "s-edge-lan.six"), "device_id", p.the("router", "").ID)
		p.expect(p.the("port", "s-web-a"), "fixed_ips", "fd00:", "10.0.0.")
		p.apply(lan, "Router edge {subnets: [{ref: lan/main}]}", server(""))
		p.expect(p.the("port", "s-web-a"), "fixed_ips", "!fd00:", "10.0.0.")
		p.destroy()
	})
}

func TestAPublicIPMovesBetweenPortsAndComesOff(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		const takes = ", publicIP: {from: {publicIP: {ref: ip}}}"
		apply := func(a, b string) {
			p.Helper()
			p.apply(lan, edge, "PublicIP ip {}", "Port a {network: {ref: lan}"+a+"}", "Port b {network: {ref: lan}"+b+"}")
		}
		apply(takes, "")
		p.expect(p.the("floatingip", ""), "port_id", p.the("port", "s-a").ID)
		apply("", ", publicIP: {}")
		apply("", takes)
		p.expect(p.the("floatingip", ""), "port_id", p.the("port", "s-b").ID)
		p.expect(p.the("floatingip", ""), "description", "publicip/ip")
		apply("", "")
		p.expect(p.the("floatingip", ""), "port_id", "null")
	})
}

func TestANewProxyProtocolReplacesThePoolAndKeepsTheBalancer(t *testing.T) {
	inProject(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		const balancer = "LoadBalancer lb {subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, healthCheck: {}, members: [{server: {ref: web}}]"
		p.apply(lan, server(""), balancer+"}]}")
		id := p.the("loadbalancer", "").ID
		p.apply(lan, server(""), balancer+", proxyProtocol: V2}]}")
		p.expect(p.the("pool", ""), "protocol", "PROXYV2")
		p.expect(p.the("listener", ""), "default_pool_id", p.the("pool", "").ID)
		p.expect(p.the("listener", ""), "loadbalancers", id)
		p.expect(p.the("healthmonitor", ""), "pools", p.the("pool", "").ID)
		p.expect(p.the("member", ""), "protocol_port", "80")
	})
}

func TestAFailedBalancerGoesWithItsParts(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		objects := []string{lan, "LoadBalancer lb {subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, healthCheck: {}}]}"}
		p.apply(objects...)
		p.Edit("loadbalancer", p.the("loadbalancer", "").ID, func(fields map[string]any) { fields["provisioning_status"] = "ERROR" })
		wantError(p.T, p.try(objects...), "is in state ERROR")
		if p.destroy(); len(p.all("loadbalancer"))+len(p.all("listener"))+len(p.all("pool")) > 0 {
			p.Error("a part is left")
		}
	})
}
