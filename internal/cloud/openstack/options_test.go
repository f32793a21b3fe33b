package openstack_test

import (
	"slices"
	"testing"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
)

// optionTest applies an object with each stage's options in turn, and checks one field of the cloud's record after each.
type optionTest struct {
	field  string
	stages []stage
}

type stage struct{ options, has string }

func (o optionTest) run(t *testing.T, kind, name string, objects func(options string) []string) {
	options := sandbox.Options{AllowAdminAttributes: true}
	// Only amphora has every option of a listener.
	if slices.Contains([]string{"listener", "pool", "healthmonitor", "member"}, kind) {
		options.Release = sandbox.Zed
	}
	t.Run(o.field, func(t *testing.T) {
		inProject(t, options, func(p *project) {
			var ids []string
			for _, stage := range o.stages {
				p.apply(objects(stage.options)...)
				p.expect(p.the(kind, name), o.field, stage.has)
				ids = append(ids, p.the(kind, name).ID)
			}
			if len(slices.Compact(ids)) != 1 {
				p.Errorf("the %s was replaced: %v", kind, ids)
			}
			p.destroy()
		})
	})
}

func TestPortOptions(t *testing.T) {
	for _, test := range []optionTest{
		{"fixed_ips", []stage{{"addresses: [{address: 10.0.0.7}]", `"10.0.0.7"`}, {"addresses: [{address: 10.0.0.8}]", `!"10.0.0.7"`}, {"addresses: []", "[]"}}},
		{"security_groups", []stage{{"securityGroups: []", "[]"}, {"securityGroups: [{ref: g}]", "![]"}, {"", "![]"}}},
		{"port_security_enabled", []stage{{"", "true"}, {"openstack: {portSecurity: false}", "false"}, {"openstack: {portSecurity: true}", "true"}}},
		{"allowed_address_pairs", []stage{
			{"allowedAddressPairs: [{address: 10.3.0.0/16}]", `"10.3.0.0/16"`},
			{"allowedAddressPairs: [{address: 10.0.0.9/32, mac: 'FA:16:3E:00:00:01'}]", `"fa:16:3e:00:00:01"`},
			{"allowedAddressPairs: [{port: {ref: vip}}]", `"10.0.0.200"`}, {"", "[]"},
		}},
		{"mac_address", []stage{{"openstack: {mac: 'FA:16:3E:00:00:02'}", `"fa:16:3e:00:00:02"`}, {"", `"fa:16:3e:00:00:02"`}}},
		{"admin_state_up", []stage{{"openstack: {adminStateUp: false}", "false"}, {"", "true"}}},
		{"binding:vnic_type", []stage{{"openstack: {vnicType: direct}", `"direct"`}}},
		{"binding:host_id", []stage{{"openstack: {hostID: one}", `"one"`}, {"openstack: {hostID: two}", `"one"`}}},
		{"binding:profile", []stage{
			{"openstack: {bindingProfile: {capabilities: [switchdev], values: {a: b}}}", `{"a":"b","capabilities":["switchdev"]}`},
			{"openstack: {bindingProfile: {trusted: true}}", `{"trusted":true}`}, {"", "{}"},
		}},
		{"dns_name", []stage{{"openstack: {dnsName: one}", `"one"`}, {"openstack: {dnsName: two}", `"two"`}}},
		{"extra_dhcp_opts", []stage{
			{"openstack: {dhcpOptions: [{name: mtu, value: '1400'}]}", `"1400"`},
			{"openstack: {dhcpOptions: [{name: tftp-server, value: a, family: IPv6}]}", `!"mtu"`}, {"", "[]"},
		}},
		{"propagate_uplink_status", []stage{{"openstack: {propagateUplinkStatus: false}", "false"}}},
		{"device_owner", []stage{{"virtual: true", `"berth:virtual"`}, {"", `""`}}},
		{"description", []stage{{"description: one", `port/p | one"`}, {"", `port/p"`}}},
		{"tags", []stage{{"tags: ['a b?']", `"a b?"`}, {"tags: [c]", `!"a b?"`}, {"", `!berth.set.`}}},
	} {
		test.run(t, "port", "s-p", func(options string) []string {
			return []string{lan, "SecurityGroup g {}", "Port vip {network: {ref: lan}, addresses: [{address: 10.0.0.200}]}", "Port p {network: {ref: lan}, " + options + "}"}
		})
	}
}

func TestQoSPolicy(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		id := p.call("admin", "POST", "/network/v2.0/qos/policies", `{"policy": {"name": "gold", "shared": true}}`)
		p.apply(lan, "Port p {network: {ref: lan}, openstack: {qosPolicy: {name: gold}}}")
		p.expect(p.the("port", "s-p"), "qos_policy_id", id)
		p.apply(lan, "Port p {network: {ref: lan}}")
		p.expect(p.the("port", "s-p"), "qos_policy_id", "null")
	})
}

func TestSubnetOptions(t *testing.T) {
	for _, test := range []optionTest{
		{"gateway_ip", []stage{{"", `"10.0.0.1"`}, {"gateway: 10.0.0.254", `"10.0.0.254"`}, {"gateway: None", "null"}}},
		{"allocation_pools", []stage{{"allocationPools: [{start: 10.0.0.5, end: 10.0.0.9}]", `"10.0.0.9"`}, {"", `[{"end":"10.0.0.254","start":"10.0.0.2"}]`}}},
		{"dns_nameservers", []stage{{"dnsServers: [192.0.2.2, 192.0.2.1]", `["192.0.2.2","192.0.2.1"]`}, {"", "[]"}}},
		{"enable_dhcp", []stage{{"openstack: {dhcp: false}", "false"}, {"", "true"}}},
	} {
		test.run(t, "subnet", "s-lan-main", func(options string) []string {
			return []string{"Network lan {subnets: [{name: main, cidr: 10.0.0.0/24, " + options + "}]}"}
		})
	}
}

func TestServerOptions(t *testing.T) {
	for _, test := range []optionTest{
		{"description", []stage{{"description: one", `"one"`}, {"", `!"one"`}}},
		{"tags", []stage{{"tags: [a]", `"a"`}, {"tags: [b c]", `"b c"`}}},
		{"metadata", []stage{{"metadata: {a: b, c d: e}", `"a":"b"`}, {"metadata: {a: f}", `!"c d"`}, {"", `!berth.keys`}}},
		{"OS-EXT-SRV-ATTR:user_data", []stage{{"userData: {value: abcd}", `"YWJjZA=="`}, {"userData: {value: other}", `"YWJjZA=="`}}},
		{"config_drive", []stage{{"openstack: {configDrive: true}", "True"}, {"", "True"}}},
		{"OS-EXT-AZ:availability_zone", []stage{{"zone: nova", `"nova"`}, {"", `"nova"`}}},
	} {
		test.run(t, "server", "s-web", func(options string) []string { return []string{lan, server(options)} })
	}
}

func TestListenerOptions(t *testing.T) {
	objects := func(options string) []string {
		return []string{lan, "LoadBalancer lb {subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, " + options + "}]}"}
	}
	for kind, tests := range map[string][]optionTest{
		"listener": {
			{"allowed_cidrs", []stage{{"allowedCIDRs: [192.0.2.0/24]", "192.0.2.0/24"}, {"", "!192.0.2.0/24"}}},
			{"timeout_member_data", []stage{{"idleTimeout: 1m", "60000"}, {"idleTimeout: 2m", "120000"}}},
			{"timeout_member_connect", []stage{{"connectTimeout: 1500ms", "1500"}}},
		},
		"pool": {
			{"lb_algorithm", []stage{{"algorithm: LeastConnections", "LEAST_CONNECTIONS"}, {"", "ROUND_ROBIN"}}},
			{"session_persistence", []stage{{"sessionPersistence: ClientIP", "SOURCE_IP"}, {"", "null"}}},
		},
		"healthmonitor": {
			{"delay", []stage{{"healthCheck: {}", "10"}, {"healthCheck: {interval: 2s, timeout: 1s}", "2"}}},
			{"url_path", []stage{{"healthCheck: {protocol: HTTP}", `"/"`}, {"healthCheck: {protocol: HTTP, path: /ready}", `"/ready"`}}},
			{"max_retries_down", []stage{{"healthCheck: {unhealthyThreshold: 5}", "5"}, {"healthCheck: {}", "3"}}},
		},
		"member": {
			{"monitor_port", []stage{{"members: [{address: 10.0.0.9}], healthCheck: {port: 81}", "81"}, {"members: [{address: 10.0.0.9}, {address: 10.0.0.9}]", "null"}}},
		},
	} {
		for _, test := range tests {
			test.run(t, kind, "", objects)
		}
	}
}
