package manifest

import (
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func port(name, spec string) string { return object("Port", name, "network: {ref: lan}, "+spec) }

func TestANameWithASlashIsRefusedAtItsOwnObject(t *testing.T) {
	for kind, spec := range map[string]string{
		"Router": "", "SecurityGroup": "", "ServerGroup": "policy: Affinity", "Port": "network: {ref: lan}",
		"PortPool": "network: {ref: lan}, match: {tags: [a]}", "Server": boot + nic, "ServerSet": "replicas: 2, template: {" + boot + nic + "}",
	} {
		for _, name := range []string{"a/b", "edge/x", "/", "a/"} {
			t.Run(kind+" "+name, func(t *testing.T) {
				refuses(base+object(kind, "»"+name, spec), strings.ToLower(kind)+"/"+name+": the name").check(t, Options{})
			})
		}
	}
}

func TestStackAndNames(t *testing.T) {
	checkRefusals(t, "", map[string]refusal{
		"no cloud":   refuses(object("Stack", "»s", ""), "stack: it needs one of openstack or aws"),
		"two clouds": refuses(object("Stack", "s", "openstack: {}, »aws: {region: r}"), "stack aws: openstack and aws cannot be used together"),
		"aws":        refuses(object("Stack", "s", "»aws: {accountID: »12}, settleTime: »-1s"), "stack aws.region: it is required", `stack aws.accountID: "12" is not`, "stack settleTime: it is negative"),
		"default pool": refuses(object("Stack", "s", "openstack: {}, defaults: {»publicIPPool: {name: p}}"),
			"stack defaults.publicIPPool: only a PublicIPPool of this stack will do"),
		"stack name": refuses(object("Stack", "»"+strings.Repeat("a", 41), "openstack: {}"), `stack: the name "aaaa`),
		"object name": refuses(stack+object("Router", "»My_Edge", ""),
			`router/My_Edge: the name "My_Edge" is not valid. Use at most 63 lower-case letters, digits and inner hyphens, as in my-edge`),
		"part name": refuses(stack+object("Network", "n", "subnets: [{name: »"+strings.Repeat("a", 25)+", cidr: 10.0.0.0/8}]"), "network/n subnets[0].name: the name"),
		"text": refuses(stack+object("Router", "r", `displayName: »"a\tb", description: »"a\n", tags: [»berth1.x, »""]`),
			"router/r displayName: it has a line break or another control", "router/r description: it has a line break", `router/r tags[0]: the tag "berth1.x" looks like one of Berth's marks`, "router/r tags[1]: it is empty"),
		"enum": refuses(stack+object("ServerGroup", "g", "policy: »Apart"), `servergroup/g policy: "Apart" is not allowed. Use Affinity, AntiAffinity, SoftAffinity or SoftAntiAffinity`),
	})
}

func TestReferences(t *testing.T) {
	hop := func(source string) string {
		return object("Route", "r", "router: {ref: edge}, destination: 10.9.0.0/16, nextHop: {"+source+"}")
	}
	set := object("ServerSet", "w", "replicas: 2, template: {"+boot+nic+"}")
	checkRefusals(t, base, map[string]refusal{
		"dangling":           refuses(object("Port", "p", "network: {ref: »lam}"), `port/p network.ref: there is no Network "lam" in this stack. Did you mean lan?`),
		"dangling subnet":    refuses(object("Router", "r", "subnets: [{ref: »lan/mian}]"), `router/r subnets[0].ref: there is no subnet "lan/mian" in this stack. Did you mean lan/main?`),
		"wrong kind":         refuses(port("p", "securityGroups: [{ref: »edge}]"), `port/p securityGroups[0].ref: "edge" is a Router, and a SecurityGroup is needed`),
		"network for subnet": refuses(object("Router", "r", "subnets: [{ref: »lan}]"), `router/r subnets[0].ref: "lan" is a Network, and a subnet is needed. Did you mean lan/main?`),
		"subnet for network": refuses(object("Port", "p", "network: {ref: »lan/main}"), `port/p network.ref: "lan/main" is a subnet, and a Network is needed. Did you mean lan?`),
		"set for server":     refuses(set+hop("server: {ref: »w}"), `route/r nextHop.server.ref: "w" is a ServerSet, and one server is needed. Did you mean w-0?`),
		"beyond replicas":    refuses(set+hop("server: {ref: »w-2}"), `route/r nextHop.server.ref: there is no Server "w-2", as serverset/w has replicas: 2`),
		"empty":              refuses(object("Port", "p", "»network: {}"), "port/p network: it needs one of ref, id, name or tags"),
		"two ways":           refuses(object("Port", "p", "network: {id: a, name: »b}"), "port/p network.name: id and name cannot be used together"),
		"ref to an image":    refuses(object("Server", "s", "image: {ref: »a}, flavor: {name: a}, "+nic), "server/s image.ref: ref names an object of the stack"),
		"two sources":        refuses(hop("address: 10.0.0.9, »port: {id: a}"), "route/r nextHop.port: address and port cannot be used together"),
		"no such NIC":        refuses(set+hop("server: {ref: w-1}, port: {name: »zz}"), `route/r nextHop.port.name: server/w-1 has no port "zz". Use a`),
		"NIC by ref":         refuses(set+hop("server: {ref: w-1}, »port: {ref: a}"), "route/r nextHop.port: beside a server, port picks one of that server's ports. Write {name: a}"),
		"cycle": refuses(port("a", "allowedAddressPairs: [{port: {ref: b}}]")+port("b", "allowedAddressPairs: [{»port: {ref: a}}]"),
			"port/b allowedAddressPairs[0].port: the refs form a cycle: port/a -> port/b -> port/a"),
		"address from itself": refuses(object("PublicIP", "a", "from: {»publicIP: {ref: a}}"), "publicip/a from.publicIP: a PublicIP cannot come from a PublicIP"),
		"route twice": refuses(hop("address: 10.0.0.9")+object("Route", "s", "router: {ref: edge}, destination: »10.9.0.0/16, nextHop: {address: 10.0.0.9}"),
			"route/s destination: route/r destination already has the route to 10.9.0.0/16"),
		"hop of another family":    refuses(hop("address: »'fd00::9'"), "route/r nextHop.address: fd00::9 is IPv6, which does not go with IPv4"),
		"server of another family": refuses(server("s", "ports: [{name: a, network: {ref: six}}]")+hop("»server: {ref: s}"), "route/r nextHop.server: server/s will have no IPv4 address"),
		"port without an address":  refuses(port("p", "addresses: []")+hop("»port: {ref: p}"), "route/r nextHop.port: port/p will have no IPv4 address"),
	})
}

func TestNetworksAndRules(t *testing.T) {
	subnet := func(spec string) string { return object("Network", "n", "subnets: [{name: a, "+spec+"}]") }
	rule := func(spec string) string { return object("SecurityGroup", "g", "egress: [{"+spec+"}]") }
	checkRefusals(t, base, map[string]refusal{
		"bad CIDR":  refuses(subnet("cidr: »10.0.0.0/33"), `network/n subnets[0].cidr: "10.0.0.0/33" is not a CIDR`),
		"host bits": refuses(subnet("cidr: »10.0.0.1/24"), `network/n subnets[0].cidr: "10.0.0.1/24" has host bits set. Did you mean 10.0.0.0/24?`),
		"no length": refuses(rule("cidr: »10.0.0.1"), `securitygroup/g egress[0].cidr: "10.0.0.1" has no prefix length. For that one address, write 10.0.0.1/32`),
		"overlap and name": refuses(subnet("cidr: 10.0.5.0/24}, {name: »a, cidr: »10.0.0.0/16"),
			`network/n subnets[1].name: the name "a" is in this list twice`, "network/n subnets[1].cidr: n/a (10.0.0.0/16) overlaps n/a (10.0.5.0/24)"),
		"gateway": refuses(subnet("cidr: 10.0.0.0/24, gateway: »10.1.0.1, openstack: {ipv6Mode: »SLAAC}"),
			"network/n subnets[0].gateway: 10.1.0.1 is outside subnet n/a", "network/n subnets[0].openstack.ipv6Mode: 10.0.0.0/24 is an IPv4 range"),
		"allocation pools": refuses(subnet("cidr: 10.0.0.0/24, gateway: 10.0.0.1, allocationPools: [»{start: 10.0.0.9, end: 10.0.0.8}, »{start: 10.0.0.1, end: 10.0.0.2},"+
			" {start: 10.0.0.20, end: 10.0.0.30}, »{start: 10.0.0.30, end: »10.0.0.255}]"),
			"network/n subnets[0].allocationPools[0]: it ends before", "network/n subnets[0].allocationPools[1]: it holds the gateway",
			"network/n subnets[0].allocationPools[3]: 10.0.0.30-10.0.0.255 overlaps", "network/n subnets[0].allocationPools[3].end: 10.0.0.255 is the network or broadcast"),
		"two routers": refuses(object("Router", "a", "subnets: [{ref: lan/main}]")+object("Router", "b", "subnets: [»{ref: lan/main}]"),
			"router/b subnets[0]: router/a subnets[0] already has subnet lan/main"),
		"router on overlapping subnets": refuses(subnet("cidr: 10.0.0.0/8")+object("Router", "a", "subnets: [{ref: lan/main}, »{ref: n/a}]"), "router/a subnets[1]: n/a (10.0.0.0/8) overlaps lan/main"),
		"router without a gateway":      refuses(subnet("cidr: 10.0.0.0/8, gateway: none")+object("Router", "a", "subnets: [»{ref: n/a}]"), "router/a subnets[0]: subnet n/a has no gateway"),
		"adopted twice":                 refuses(object("Router", "a", "adopt: {id: x}")+object("Router", "b", "adopt: {id: »x}"), "router/b adopt.id: router/a adopt.id already has the resource x"),
		"gateway adopted twice":         refuses(object("Router", "a", "gateway: {adopt: {id: x}}")+object("Router", "b", "gateway: {adopt: {id: »x}}"), "router/b gateway.adopt.id: router/a"),
		"group's network":               refuses(object("SecurityGroup", "g", "network: {ref: »vpc}"), "securitygroup/g network.ref: there is no Network"),
		"backwards range":               refuses(rule("protocol: TCP, portRange: »90-80"), `securitygroup/g egress[0].portRange: "90-80" runs backwards. Did you mean 80-90?`),
		"port too high":                 refuses(rule("protocol: TCP, portRange: »65536"), `securitygroup/g egress[0].portRange: "65536" is not a port`),
		"ports without a protocol":      refuses(rule("portRange: »22"), "securitygroup/g egress[0].portRange: only TCP, UDP and SCTP have ports"),
		"protocol":                      refuses(rule("protocol: »any, portRange: 22"), `securitygroup/g egress[0].protocol: "any" is not a protocol`),
		"ICMP": refuses(rule("protocol: UDP, icmpType: »8}, {protocol: ICMP, icmpCode: »0}, {protocol: »ICMPv6, cidr: 10.0.0.0/8"),
			"securitygroup/g egress[0].icmpType: it applies to ICMP", "securitygroup/g egress[1].icmpCode: a code means nothing", "securitygroup/g egress[2].protocol: ICMPv6 is IPv6"),
		"two peers": refuses(rule("cidr: »10.0.0.0/8, family: IPv6, »securityGroup: {ref: g}"),
			"securitygroup/g egress[0].cidr: 10.0.0.0/8 is IPv4", "securitygroup/g egress[0].securityGroup: cidr and securityGroup cannot"),
	})
}

func TestPortsAndPools(t *testing.T) {
	checkRefusals(t, base, map[string]refusal{
		"outside its subnet":  refuses(port("p", "addresses: [{subnet: {ref: lan/main}, address: »10.0.1.5}]"), "port/p addresses[0].address: 10.0.1.5 is outside subnet lan/main. Use an address in 10.0.0.0/24"),
		"outside its network": refuses(port("p", "addresses: [{address: »10.7.0.5}]"), "port/p addresses[0].address: 10.7.0.5 is in no subnet of network lan"),
		"malformed": refuses(port("p", "addresses: [{address: »10.0.0.05}, {address: »10.0.0.5/24}, »{}], openstack: {mac: »zz}"),
			`port/p addresses[0].address: "10.0.0.05" is not an IP address`, `port/p addresses[1].address: "10.0.0.5/24" is a range`, "port/p addresses[2]: it asks for nothing", `port/p openstack.mac: "zz" is not a MAC`),
		"subnet of another network": refuses(port("p", "addresses: [{»subnet: {ref: six/main}}]"), "port/p addresses[0].subnet: subnet six/main is not on network lan"),
		"address twice, spelt two ways": refuses(object("Port", "a", "network: {ref: six}, addresses: [{address: 'fd00::a'}]")+object("Port", "b", "addresses: [{subnet: {ref: six/main}, address: »'FD00:0::A'}]"),
			"port/b addresses[0].address: port/a addresses[0].address already has the address fd00::a"),
		"MAC twice":     refuses(port("a", "openstack: {mac: 'fa:16:3e:00:00:01'}")+port("b", "openstack: {mac: »FA-16-3E-00-00-01}"), "port/b openstack.mac: port/a openstack.mac already has the MAC"),
		"port security": refuses(port("p", "»securityGroups: [{id: a}], openstack: {portSecurity: false}"), "port/p securityGroups: it needs port security"),
		"VLANs": refuses(port("p", "trunk: {subports: [{name: a, vlan: 5, network: {ref: six}}, {name: b, vlan: »5, network: {ref: six}}, {name: c, vlan: »4095, network: {ref: six}}]}"),
			"port/p trunk.subports[1].vlan: VLAN 5 is in this list twice", "port/p trunk.subports[2].vlan: 4095 is out of range"),
		"virtual trunk": refuses(port("p", "virtual: true, »trunk: {}"), "port/p trunk: a virtual port is never attached"),
		"virtual taken": refuses(port("p", "virtual: true")+server("s", "ports: [{name: a, from: {»port: {ref: p}}}]"), "server/s ports[0].from.port: port/p is virtual"),
		"Port taken twice": refuses(port("p", "")+server("s", "ports: [{name: a, from: {port: {ref: p}}}]")+server("t", "ports: [{name: a, from: {»port: {ref: p}}}]"),
			"server/t ports[0].from.port: server/s ports[0].from.port already has port/p"),
		"settings beside a Port": refuses(port("p", "publicIP: {}")+server("s", "ports: [{name: a, from: {port: {ref: p}}, »tags: [a], »publicIP: {}}]"),
			"server/s ports[0].tags: port/p has its own settings", "server/s ports[0].publicIP: port/p has one already"),
		"PublicIP taken twice": refuses(object("PublicIP", "ip", "")+port("a", "publicIP: {from: {publicIP: {ref: ip}}}")+port("b", "publicIP: {from: {»publicIP: {ref: ip}}}"),
			"port/b publicIP.from.publicIP: port/a publicIP.from.publicIP already has publicip/ip"),
		"from and adopt": refuses(server("s", "ports: [{name: a, from: {port: {id: x}}, »adopt: {id: y}, publicIP: {from: {publicIP: {id: z}}, »adopt: {id: w}}}]"),
			"server/s ports[0].adopt: from and adopt cannot", "server/s ports[0].publicIP.adopt: from and adopt cannot"),
		"empty from":         refuses(server("s", "ports: [{name: a, »from: {}}]"), "server/s ports[0].from: it needs one of port or pool"),
		"pool by name":       refuses(server("s", "ports: [{name: a, from: {»pool: {name: x}}}]"), "server/s ports[0].from.pool: only a PortPool of this stack will do"),
		"public on IPv6":     refuses(object("Port", "p", "network: {ref: six}, »publicIP: {}"), "port/p publicIP: the port will have no IPv4 address"),
		"pool of nothing":    refuses(object("PortPool", "»p", "network: {ref: lan}"), "portpool/p: it needs one of match, addresses or size"),
		"pool of everything": refuses(object("PortPool", "p", "»match: {}, »securityGroups: []"), "portpool/p match: it would match everything", "portpool/p securityGroups: Berth changes nothing"),
		"pool nowhere":       refuses(object("PortPool", "»p", "size: »-1"), "portpool/p: its ports have no network", "portpool/p size: -1 is out of range"),
		"public twice":       refuses(object("PublicIPPool", "p", "addresses: [192.0.2.1, »192.0.2.1]"), "publicippool/p addresses[1]: publicippool/p addresses[0] already has the address"),
	})
}

func TestServers(t *testing.T) {
	set := func(template, rest string) string {
		return object("ServerSet", "w", "replicas: 3, template: {"+boot+template+"}, "+rest)
	}
	checkRefusals(t, base, map[string]refusal{
		"no image": refuses(object("Server", "»s", "flavor: {name: a}, "+nic), "server/s image: it is required"),
		"no ports": refuses(server("s", "»ports: []"), "server/s ports: a server needs at least one port"),
		"two primaries of one name": refuses(server("s", "ports: [{name: a, network: {ref: lan}, primary: true}, {name: »a, network: {ref: lan}, primary: »true}]"),
			`server/s ports[1].name: the name "a" is in this list twice`, "server/s ports[1].primary: port a is primary already"),
		"primarySubnet":      refuses(server("s", "ports: [{name: a, addresses: [{subnet: {ref: lan/main}}]}], »primarySubnet: {ref: lan/spare}"), "server/s primarySubnet: no port of the server can be on lan/spare"),
		"reserved metadata":  refuses(server("s", nic+", metadata: {berth.dev/x: »a}"), "server/s metadata[berth.dev/x]: the key looks like one of Berth's marks"),
		"volume twice":       refuses(server("s", nic+", volumes: [{volume: {id: v}}, {»volume: {id: v}}]"), "server/s volumes[1].volume: volume {id: v} is in this list twice"),
		"unknown variable":   refuses(server("s", nic+", userData: {value: »'${berth.vpi}', vars: {vip: {value: a}}}"), "server/s userData.value: ${berth.vpi} is not defined. Did you mean vip?"),
		"value and file":     refuses(server("s", nic+", userData: {value: a, file: »b}"), "server/s userData.file: value and file cannot"),
		"vars without text":  refuses(server("s", nic+", »userData: {vars: {»a b: {}}}"), "server/s userData: there is no text", `server/s userData.vars[a b]: "a b" cannot name a variable`),
		"no Secret":          refuses(server("s", nic+", userData: {secretRef: {name: »bot, key: k}}")+secretNamed("boot", ""), `server/s userData.secretRef.name: there is no Secret "bot". Did you mean boot?`),
		"no key":             refuses(server("s", nic+", userData: {secretRef: {name: boot, key: »k}}")+secretNamed("boot", ""), `server/s userData.secretRef.key: Secret boot has no key "k"`),
		"Secret twice":       refuses(secretNamed("a", "")+secretNamed("»a", ""), "secret/a: it is declared twice"),
		"named like a set's": refuses(server("»w-1", nic)+server("»w-70", nic)+set(nic, ""), "server/w-1: serverset/w names its servers w-0, w-1", "server/w-70: serverset/w names its servers"),
		"name too long":      refuses(object("ServerSet", "»"+strings.Repeat("w", 62), "template: {"+boot+nic+"}"), "serverset/www"),
		"negative replicas":  refuses(object("ServerSet", "w", "replicas: »-1, update: {maxUnavailable: »0}, template: {"+boot+nic+"}"), "serverset/w replicas: -1 is too low", "serverset/w update.maxUnavailable: 0 is too low"),
		"not an index":       refuses(set(nic, "instances: {»w-0: {}, »01: {}}"), `serverset/w instances[w-0]: "w-0" is not a server's index`, `serverset/w instances[01]: "01" is not`),
		"template, once":     refuses(set("ports: [{name: a, network: {ref: »lam}}]", "instances: {1: {zone: z}}"), "serverset/w template.ports[0].network.ref: there is no Network"),
		"shared by replicas": refuses(set("adopt: {id: »x}, ports: [{name: a, network: {ref: lan}, addresses: [{address: »10.0.0.5}]}, {name: b, from: {»port: {name: p}}}]", ""),
			"serverset/w template.adopt.id: every server of the set would have the resource x. Move it from the template to instances",
			"serverset/w template.ports[0].addresses[0].address: every server of the set would have the address 10.0.0.5",
			"serverset/w template.ports[1].from.port: every server of the set would have port {name: p}"),
		"instance": refuses(set(nic, "instances: {1: {ports: [»{name: b}, {name: a, addresses: [{address: »10.7.0.1}]}]}}"),
			"server/w-1 ports[1]: the port has no network", "server/w-1 ports[0].addresses[0].address: 10.7.0.1 is in no subnet"),
		"port twice in an instance": refuses(set(nic, "instances: {1: {ports: [{name: a}, {name: »a}]}}"), `serverset/w instances[1].ports[1].name: the name "a" is in this list twice`),
	})
}

func TestLoadBalancers(t *testing.T) {
	listener := func(spec string) string {
		return object("LoadBalancer", "b", "subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, "+spec+"}]")
	}
	const at = "loadbalancer/b listeners[0]."
	checkRefusals(t, base, map[string]refusal{
		"no subnet":       refuses(object("LoadBalancer", "»b", ""), "loadbalancer/b subnets: a balancer needs a subnet"),
		"mixed subnets":   refuses(object("LoadBalancer", "b", "subnets: [{ref: six/main}, »{ref: lan/main}], »publicIP: {}"), "loadbalancer/b subnets[1]: subnet lan/main is IPv4", "loadbalancer/b publicIP: a public address is IPv4"),
		"taken address":   refuses(port("p", "addresses: [{address: 10.0.0.5}]")+object("LoadBalancer", "b", "subnets: [{ref: lan/main}], address: »10.0.0.5"), "loadbalancer/b address: port/p addresses[0].address already has"),
		"port twice":      refuses(listener("}, {name: b, protocol: tcp, port: »80"), "loadbalancer/b listeners[1].port: TCP port 80 is in this list twice"),
		"mixed families":  refuses(listener("allowedCIDRs: [»'::/0'], members: [{address: »'fd00::1'}]"), at+"allowedCIDRs[0]: ::/0 is IPv6", at+"members[0].address: fd00::1 is IPv6"),
		"HTTP beside TCP": refuses(listener("}, {name: b, protocol: HTTP, port: »80"), "loadbalancer/b listeners[1].port: TCP port 80 is in this list twice"),
		"listener options": refuses(listener("certificate: »BEGIN KEY, insertHeaders: [»X-Forwarded-For], connectionLimit: »0, members: [{address: 10.0.0.9, weight: »257}]"),
			at+"certificate: this is no reference", at+"insertHeaders[0]: only an HTTP listener", at+"connectionLimit: 0 is out of range", at+"members[0].weight: 257 is out of range"),
		"nobody allowed": refuses(listener("»allowedCIDRs: []"), at+"allowedCIDRs: an empty list would let anyone in"),
		"set of another family": refuses(object("ServerSet", "w", "template: {"+boot+"ports: [{name: a, network: {ref: six}}]}")+listener("members: [{»serverSet: {ref: w}}]"),
			at+"members[0].serverSet: server/w-0 will have no IPv4 address"),
		"members": refuses(listener("members: [»{}, {address: 10.0.0.5, »port: {name: a}, targetPort: »0}]"), at+"members[0]: it needs one of", at+"members[1].port: port picks", at+"members[1].targetPort: 0 is out of range"),
		"health check": refuses(listener("healthCheck: {path: »/a, interval: »1500ms, timeout: »2s}"),
			at+"healthCheck.path: only an HTTP", at+"healthCheck.interval: 1.5s is not a positive multiple of 1s", at+"healthCheck.timeout: 2s is longer than the interval"),
	})
}

func TestWhatOnlyLooksWrongIsAccepted(t *testing.T) {
	knows := func(other string) string {
		return nic + ", userData: {value: '${berth.peer} ${HOME}', vars: {peer: {addressOf: {server: {ref: " + other + "}}}}}"
	}
	route := func(name, hop string) string {
		return object("Route", name, "router: {ref: edge}, destination: 10.9.0.0/16, nextHop: {address: "+hop+"}")
	}
	for name, input := range map[string]string{
		"groups that refer to each other": object("SecurityGroup", "a", "ingress: [{securityGroup: {ref: b}}, {securityGroup: {ref: a}}]") + object("SecurityGroup", "b", "ingress: [{securityGroup: {ref: a}}]"),
		"servers that know each other":    server("a", knows("b")) + server("b", knows("a")),
		"one address on two networks":     port("a", "addresses: [{address: 10.0.0.5}]") + object("Port", "b", "network: {name: other}, addresses: [{address: 10.0.0.5}]"),
		"a set of one with an address":    object("ServerSet", "w", "template: {"+boot+"ports: [{name: a, network: {ref: lan}, addresses: [{address: 10.0.0.5}]}]}"),
		"instances complete a template":   object("ServerSet", "w", "template: {}, instances: {0: {"+boot+nic+"}, 7: {zone: later}}"),
		"an adopted network has more":     object("Network", "n", "adopt: {id: x}, subnets: [{name: a, cidr: 10.5.0.0/24}]") + object("Port", "p", "network: {ref: n}, addresses: [{address: 10.6.0.5}]"),
		"a selected port may be anywhere": server("s", "ports: [{name: a, from: {port: {id: x}}}], primarySubnet: {ref: lan/main}"),
		"one port for TCP and UDP":        object("LoadBalancer", "b", "subnets: [{ref: lan/main}], listeners: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}]"),
		"two hops to one destination":     route("a", "10.0.0.5") + route("b", "10.0.0.6"),
		"selecting by Berth's tag":        object("Port", "p", "network: {tags: [berth.other]}"),
	} {
		if _, err := Parse("m.yaml", []byte(base+input), Options{}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestValidateWantsNormalizedObjects(t *testing.T) {
	network := &v1alpha1.Network{ObjectMeta: metav1.ObjectMeta{Name: "n"}, Spec: v1alpha1.NetworkSpec{Subnets: []v1alpha1.Subnet{{Name: "a", CIDR: "FD00::/64"}}}}
	validate := func() error {
		objects := cloud.NewObjects(mustParse(t, stack).Stack)
		if err := objects.Add(network); err != nil {
			t.Fatal(err)
		}
		return Validate(objects)
	}
	if got, _ := errors.AsType[*cloud.SpecError](validate()); got == nil || got.Object != "network/n" || got.Field != "subnets[0].cidr" {
		t.Errorf("got %v", got)
	}
	Normalize(network)
	if err := validate(); err != nil {
		t.Error(err)
	}
}
