package behaviour

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/importer"
	"github.com/berth/berth/internal/manifest"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/mess"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func disownAll(stack string) rig.Job {
	return rig.Job{Stack: stack, Request: engine.Request{Disown: true}}
}

// leaveUnowned makes what a manifest says, and takes every trace of Berth off it.
func leaveUnowned(t *testing.T, c *rig.Cloud, text string) {
	t.Helper()
	c.Must(disownAll(c.Apply(text).Plan.Stack))
	for _, record := range c.State() {
		if fields := fmt.Sprint(record.Fields); strings.Contains(fields, "berth/1") || strings.Contains(fields, "berth.dev/") || strings.Contains(fields, "[berth.") {
			t.Errorf("disown left a trace on %s: %s", record.Kind, fields)
		}
	}
}

// importWhole imports the project, adopts it and disowns it. The manifest must say all of said, and the comments all of omitted.
func importWhole(t *testing.T, c *rig.Cloud, spec v1alpha1.StackSpec, said, omitted []string) (text string) {
	t.Helper()
	time.Sleep(time.Hour)
	found, stack := c.State().Documents(), &v1alpha1.Stack{Spec: spec}
	stack.Name = "old"
	driver, err := c.Connect(t.Context(), wire.Direct(c))
	if err != nil {
		t.Fatal(err)
	}
	imported, err := importer.Project(t.Context(), driver.(connect.Driver), stack)
	var file strings.Builder
	if err != nil || manifest.Write(&file, append([]v1alpha1.Object{stack}, imported.Objects...)) != nil {
		t.Fatal(err)
	}
	for text, phrases := range map[string][]string{file.String(): said, strings.Join(imported.Omissions, "\n"): omitted} {
		for _, phrase := range phrases {
			if !strings.Contains(text, phrase) {
				t.Errorf("%q is missing from:\n%s", phrase, text)
			}
		}
	}
	rig.Equal(t, "the writes beyond marks", rig.BeyondMarks(c.Must(strict(file.String())).Line.Writes()), "[]")
	c.MustBeQuiet(rig.Job{Manifest: file.String()})
	c.Must(disownAll("old"))
	time.Sleep(time.Hour)
	if diff := cmp.Diff(found, c.State().Documents()); diff != "" {
		t.Errorf("the project is not as it was found:\n%s", diff)
	}
	return file.String()
}

var (
	onLab     = v1alpha1.StackSpec{OpenStack: &v1alpha1.OpenStackCloud{Cloud: "lab"}}
	inIreland = v1alpha1.StackSpec{AWS: &v1alpha1.AWSCloud{Region: "eu-west-1"}}
)

func TestAnOpenStackProjectIsImportedWholeAndDisownedAsFound(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		p.user.SubnetPool("ranges", "10.8.0.0/16")
		leaveUnowned(p.t, p.Cloud, rig.Manifest("s", rig.Edge,
			`Network lan: description: office, tags: [blue], openstack: {mtu: 1400},
				subnets: [{name: main, subnetPool: {name: ranges}, hostRoutes: [{destination: 10.9.0.0/16, nextHop: 10.8.0.9}]}]`,
			"SecurityGroup g: ingress: [{protocol: vrrp, securityGroup: {ref: g}}]", "Volume data: sizeGiB: 3, type: fast", "Volume spare: sizeGiB: 2, image: {name: cirros}",
			"Port vip: network: {ref: lan}, publicIP: {}, openstack: {dhcpOptions: [{name: mtu, value: '1300'}]}",
			"Route r: router: {ref: edge}, destination: 10.1.0.0/16, nextHop: {server: {ref: db}}",
			"Server db: "+rig.Tiny+"powerState: Stopped, metadata: {role: db}, rootVolume: {sizeGiB: 5, retain: true}, volumes: [{volume: {ref: data}}], "+publicPort,
			`LoadBalancer front: subnets: [{ref: lan/main}], listeners: [{name: b, port: 81}, {name: c, port: 82}, {name: a, protocol: HTTP, port: 443, certificate: shop, connectionLimit: 9, healthCheck: {},
				members: [{address: 10.8.0.201, weight: 5}, {address: 10.8.0.202, backup: true, disabled: true}]}]`))
		lan := p.networkID("s-lan")
		p.user.Do(http.MethodPut, "networks/"+lan, `{"network": {"admin_state_up": false}}`)
		p.user.Create("ports", `{"port": {"network_id": %q, "name": "wordy", "description": %q}}`, lan, strings.Repeat("x", 250))
		odd := p.user.Create("security-groups", `{"security_group": {"name": "odd"}}`)
		p.user.Create("security-group-rules", `{"security_group_rule": {"security_group_id": %q, "direction": "ingress", "description": "two\nlines"}}`, odd)
		p.user.Create("ports", `{"port": {"network_id": %q, "name": "guarded", "security_groups": [%q]}}`, lan, odd)
		p.user.Create("volumes", `{"volume": {"size": 1, "metadata": {"csi.storage.k8s.io/pv/name": "pvc-1"}}}`)
		p.Apply(rig.Manifest("other", "PublicIP a: "))
		front := p.user.List("lbaas/loadbalancers")[0]
		p.user.Do(http.MethodPut, "ports/"+field(front, "vip_port_id"), `{"port": {"security_groups": [%q]}}`, odd)
		for _, listener := range p.State().Kind("listener") {
			label := map[string]string{"81": `"name": "listener_0_kube_service_c_n_s"`, "82": `"tags": ["kube_service_c_n_s"]`}[field(listener, "protocol_port")]
			if time.Sleep(time.Minute); label != "" {
				p.user.Do(http.MethodPut, "lbaas/listeners/"+listener.ID, `{"listener": {%s}}`, label)
			}
		}
		for _, volume := range p.State().Kind("volume") {
			if field(volume, "size") == "5" {
				p.Sandbox.Edit("volume", volume.ID, func(fields map[string]any) { fields["name"], fields["description"] = "boot", "the system" })
			}
		}

		text := importWhole(p.t, p.Cloud, onLab, []string{
			"mtu: 1400", "subnetPool: {id: ", "nextHop: 10.8.0.9", "protocol: 112", "volume: {ref: s-data}", "type: fast", "name: s-spare", "value: \"1300\"", "powerState: Stopped",
			"retain: true", "kind: Route", "certificate: shop", "connectionLimit: 9", "weight: 5", "backup: true", "disabled: true", "name: guarded", "{id: " + odd + "}",
		}, []string{
			"(s-lan): its attribute admin_state_up", "(wordy): all of it", "no room for the mark", "(odd): all of it", "PersistentVolume pvc-1", "user data", "(ranges)", "stack other",
			"(s-edge): its gateway's address", "(s-front): the security groups of its port", "(boot): its name", "(boot): its description", "since a Kubernetes Service has it",
		})
		rig.Equal(p.t, "the count of the Services' listeners", strings.Count(text, "name: tcp-8"), "0")
		rig.Equal(p.t, "the count of Volumes", strings.Count(text, "kind: Volume"), "2")
	})
}

func TestImportLeavesWhatOtherControllersManage(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		if _, err := mess.OpenStack(p.t.Context(), mess.InSandbox(p.Sandbox)); err != nil {
			p.t.Fatal(err)
		}
		second := p.Client("lab-admin").Create("subnets", `{"subnet": {"network_id": %q, "cidr": "203.0.113.0/24", "ip_version": 4}}`, p.networkID("public"))
		p.user.Create("floatingips", `{"floatingip": {"floating_network_id": %q, "subnet_id": %q}}`, p.networkID("public"), second)
		text := importWhole(p.t, p.Cloud, onLab, []string{"name: keepalived", "subnet: {id: " + second}, []string{"(shop-md-0-b5n8r): all of it", "OpenStack cloud controller manages it"})
		rig.Equal(p.t, "whether it has a server or a balancer", strings.Contains(text, "kind: Server") || strings.Contains(text, "kind: LoadBalancer"), "false")
	})
}

func TestAnAWSRegionIsImportedWholeAndDisownedAsFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := rig.NewAWS(t, awssandbox.Options{})
		machine := "image: {id: " + awssandbox.ImageID + "}, flavor: {name: t3.micro}, "
		leaveUnowned(t, a.Cloud, strings.Replace(rig.Manifest("s",
			"Network lan: aws: {cidrs: [10.0.0.0/16]}, tags: [team=a], subnets: [{name: main, cidr: 10.0.0.0/24, zone: eu-west-1a}, {name: back, cidr: 10.0.1.0/24, zone: eu-west-1a}]",
			"Router edge: gateway: {}, subnets: [{ref: lan/main}]", "Router back: gateway: {nat: {subnet: {ref: lan/main}}}, subnets: [{ref: lan/back}]",
			"SecurityGroup g: ingress: [{protocol: vrrp, securityGroup: {ref: g}}]", "Volume data: sizeGiB: 30, aws: {iops: 4000}", "Volume spare: sizeGiB: 2, type: gp2, zone: eu-west-1b",
			"Server db: "+machine+"powerState: Stopped, rootVolume: {sizeGiB: 20, retain: true}, volumes: [{volume: {ref: data}, device: /dev/sdf}], "+onePort,
			"Server web: "+machine+"aws: {metadataHopLimit: 3}, ports: [{name: main, addresses: [{subnet: {ref: lan/main}}, {subnet: {ref: lan/main}}], securityGroups: [{ref: g}], publicIP: {}}]",
			"Route r: router: {ref: back}, destination: 10.1.0.0/16, nextHop: {server: {ref: web}}", "PublicIP spare: ", "KeyPair admin: publicKey: "+firstKey,
			"LoadBalancer front: subnets: [{ref: lan/main}], publicIP: {}, listeners: [{name: a, port: 80, members: [{server: {ref: web}}]}]",
		), "openstack: {cloud: lab}", "aws: {region: eu-west-1}", 1))
		id := func(kind, name string) (found string) {
			for _, record := range a.State().Kind(kind) {
				if strings.Contains(fmt.Sprint(record.Fields["tagSet"]), name) {
					found = record.ID
				}
			}
			return found
		}
		a.Do("AssociateVpcCidrBlock", "VpcId", id("vpc", "s-lan"), "AmazonProvidedIpv6CidrBlock", "true")
		a.Do("CreateRoute", "RouteTableId", id("route-table", "s-edge"), "DestinationIpv6CidrBlock", "::/0", "GatewayId", a.State().Kind("internet-gateway")[0].ID)

		text := importWhole(t, a.Cloud, inIreland, []string{
			"team=a", "nat:", "protocol: 112", "volume: {ref: s-data}", "device: /dev/sdf", "iops: 4000", "type: gp2", "powerState: Stopped", "sizeGiB: 20", "retain: true",
			"metadataHopLimit: 3", "kind: Route", "kind: PublicIP", "kind: LoadBalancer",
		}, []string{"its IPv6 ranges", "its route to ::/0", "goes only with its VPC", "user data", "servers refer to it by name"})
		rig.Equal(t, "the counts of Volumes and Servers", []int{strings.Count(text, "kind: Volume"), strings.Count(text, "kind: Server")}, "[2 2]")
	})
}

func TestImportLeavesWhatOtherControllersManageOnAWS(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := rig.NewAWS(t, awssandbox.Options{})
		if _, err := mess.AWS(t.Context(), a.Sandbox); err != nil {
			t.Fatal(err)
		}
		importWhole(t, a.Cloud, inIreland, []string{"name: shop-vpc"}, []string{"Amazon VPC CNI manages it"})
	})
}

func TestImportOnAWSListsWhatItLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := rig.NewAWS(t, awssandbox.Options{})
		objects := []string{
			"Port shared: addresses: [{subnet: {ref: lan/main}}], tags: [kubernetes.io/cluster/c=shared]",
			`LoadBalancer front: subnets: [{ref: lan/main}], listeners: [{name: a, port: 80},
				{name: b, port: 443, certificate: 'arn:aws:acm:eu-west-1:123456789012:certificate/one', healthCheck: {protocol: HTTP}}]`,
			"LoadBalancer service: subnets: [{ref: lan/main}], tags: [service.k8s.aws/stack=n/s]",
		}
		omitted := []string{
			"its tag service.k8s.aws/stack", "its target group is left out", "that it is internet-facing", "that it is dualstack",
			"expected codes", "further certificates", "its ALPN policy", "its tag of-listener", "its tag of-group",
		}
		for i, key := range []string{"elbv2.k8s.aws/cluster", "kubernetes.io/service-name", "kubernetes.io/cluster/c", "karpenter.sh/nodepool"} {
			objects, omitted = append(objects, fmt.Sprintf("SecurityGroup theirs-%d: tags: [%s=owned]", i, key)), append(omitted, "its tag "+key)
		}
		leaveUnowned(t, a.Cloud, (&anyCloud{aws: a}).manifest(objects...))
		edit := func(r wire.Record, name string, value any) {
			if err := a.Sandbox.Edit(r.Kind, r.ID, func(fields map[string]any) { fields[name] = value }); err != nil {
				t.Fatal(err)
			}
		}
		tag := func(r wire.Record, key string) {
			a.Do("AddTags", "Version", "2015-12-01", "ResourceArns.member.1", r.ID, "Tags.member.1.Key", key, "Tags.member.1.Value", "x")
		}
		for _, r := range a.State() {
			switch {
			case r.Fields["Scheme"] != nil:
				edit(r, "Scheme", "internet-facing")
				edit(r, "IpAddressType", "dualstack")
			case r.Fields["Certificates"] != nil:
				edit(r, "AlpnPolicy", []string{"HTTP2Only"})
				tag(r, "of-listener")
			case r.Fields["Matcher"] != nil:
				edit(r, "Matcher", map[string]any{"HttpCode": "200"})
				tag(r, "of-group")
			case r.Fields["TargetType"] != nil:
				tag(r, "elbv2.k8s.aws/cluster")
			}
		}
		text := importWhole(t, a.Cloud, inIreland, []string{"name: s-shared", "name: tcp-443"}, omitted)
		rig.Equal(t, "what it has of others'", regexp.MustCompile(`name: (s-theirs|s-service\n|tcp-80)`).FindAllString(text, -1), "[]")
	})
}

func TestWhatAnAdoptedServersManifestDropsIsTakenBack(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		volume, device := "Volume data: sizeGiB: 3", ""
		if p.aws != nil {
			volume, device = volume+", zone: eu-west-1a", ", device: /dev/sdf"
		}
		settings := "description: legacy, tags: [cost=a], metadata: {role: db}, volumes: [{volume: {ref: data}" + device + "}], "
		whole := p.manifest(volume, "Server a: "+settings+p.machine+onePort)
		p.Apply(whole)
		id, disk := p.one("server/a").ID, p.one("volume/data").ID
		p.Must(rig.Job{Stack: "s", Request: engine.Request{Disown: true, Targets: []cloud.Key{"server/a"}}})
		time.Sleep(time.Hour)
		port := p.State().Kind("port")
		if p.aws != nil {
			port = p.State().Kind("network-interface")
		}
		port = slices.DeleteFunc(port, func(r wire.Record) bool { return !strings.Contains(fmt.Sprint(r.Fields), id) })
		adopting := strings.Replace(whole, onePort, "adopt: {id: "+id+"}, ports: [{name: main, network: {ref: lan}, adopt: {id: "+port[0].ID+"}}]", 1)
		rig.Equal(p.t, "the writes beyond marks", rig.BeyondMarks(p.Apply(adopting).Line.Writes()), "[]")
		p.Apply(strings.Replace(adopting, settings, "", 1))
		time.Sleep(time.Minute)
		rig.Equal(p.t, "what is left", regexp.MustCompile(`legacy|cost|role|`+disk).FindAllString(fmt.Sprint(p.one("server/a").Fields), -1), "[]")
	})
}

func TestWhatAnAdoptedNetworksOrListenersManifestDropsIsTakenBack(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		leaveUnowned(p.t, p.Cloud, rig.Manifest("s", "Network lan: tags: [blue], openstack: {mtu: 1300}, subnets: [{name: main, cidr: 10.0.0.0/24}]",
			"LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: a, port: 80, connectionLimit: 9, allowedCIDRs: [192.0.2.0/24]}]"))
		lan := p.networkID("s-lan")
		manifest := func(network, listener string) string {
			return rig.Manifest("s", "Network lan: adopt: {id: "+lan+"}"+network, "LoadBalancer lb: adopt: {id: "+p.made("loadbalancer")[0].ID+
				"}, subnets: [{name: s-lan-main}], listeners: [{name: a, port: 80"+listener+"}]")
		}
		p.Apply(manifest(", tags: [blue], openstack: {mtu: 1300}", ", connectionLimit: 9, allowedCIDRs: [192.0.2.0/24]"))
		p.Apply(manifest("", ""))
		left := []any{strings.Contains(field(p.byID(lan), "tags"), "blue"), field(p.byID(lan), "mtu") == "1300", field(p.made("listener")[0], "connection_limit")}
		rig.Equal(p.t, "the tag, the MTU and the limit", left, "[false false -1]")
		rig.Equal(p.t, "whether the clients are limited", strings.Contains(field(p.made("listener")[0], "allowed_cidrs"), "192"), false)
		p.MustBeQuiet(rig.Job{Manifest: manifest("", "")})
	})
}

func TestTheLastHostRouteOfAnAdoptedSubnetCanBeRemoved(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		const routes = ", hostRoutes: [{destination: 10.9.0.0/16, nextHop: 10.0.0.9}]"
		leaveUnowned(p.t, p.Cloud, rig.Manifest("s", "Network lan: subnets: [{name: main, cidr: 10.0.0.0/24"+routes+"}]"))
		id := p.user.List("subnets?cidr=10.0.0.0/24")[0].ID
		adopting := rig.Manifest("s", "Network lan: adopt: {id: "+p.networkID("s-lan")+"}, subnets: [{name: main, adopt: {id: "+id+"}, cidr: 10.0.0.0/24"+routes+"}]")
		p.Apply(adopting)
		p.Apply(strings.Replace(adopting, routes, "", 1))
		rig.Equal(p.t, "the routes", field(p.byID(id), "host_routes"), "[]")
	})
}

func TestDisowningAStackKeepsOnlyWhatCannotLoseItsMark(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.Apply(rig.Manifest("s", rig.LAN, "LoadBalancer front: subnets: [{ref: lan/main}], listeners: [{name: a, port: 80}]", "ServerGroup apart: policy: SoftAntiAffinity", "Server a: serverGroup: {ref: apart}, "+rig.Tiny+onePort))
		left := p.Must(disownAll("s")).Plan.Steps
		rig.Equal(p.t, "what is left", []any{len(left), left[0].Key, left[0].Action}, "[1 servergroup/apart retain]")
		p.wantCount("server", 1)
		time.Sleep(time.Minute)
		rig.Equal(p.t, "the listener's state", field(p.made("listener")[0], "provisioning_status"), "ACTIVE")
	})
}

func TestAnAdoptionThatHasNoRoomForItsTagsIsRefused(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		id := p.user.Create("networks", `{"network": {"name": "old"}}`)
		for i := range 49 {
			p.user.Do(http.MethodPut, fmt.Sprint("networks/", id, "/tags/t-", i), "")
		}
		p.failsUnwritten(strict(rig.Manifest("s", "Network lan: adopt: {id: "+id+"}, tags: [t-0]")), "too many tags", "remove 1")
	})
}

func TestAnAdoptedServersRootVolumeIsNeverRecordedAsAttached(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		const server = "Server a: rootVolume: {sizeGiB: 2}, "
		p.Apply(rig.Manifest("s", rig.LAN, server+rig.Tiny+onePort))
		id, port, root := p.one("server/a").ID, p.one("server/a/port/main").ID, p.made("volume")[0].ID
		p.Must(rig.Job{Stack: "s", Request: engine.Request{Disown: true, Targets: []cloud.Key{"server/a"}}})
		other := p.user.Create("volumes", `{"volume": {"size": 1}}`)
		time.Sleep(time.Minute)
		p.user.Do(http.MethodPost, "servers/"+id+"/os-volume_attachments", `{"volumeAttachment": {"volumeId": %q}}`, other)
		time.Sleep(time.Minute)
		p.Apply(rig.Manifest("s", rig.LAN, server+rig.Tiny+"adopt: {id: "+id+"}, volumes: [{volume: {id: "+root+"}}], ports: [{name: main, network: {ref: lan}, adopt: {id: "+port+"}}]"))
		rig.Equal(p.t, "whether a volume is recorded", strings.Contains(field(p.byID(id), "metadata"), "berth.volume."), false)
	})
}
