package behaviour

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func serverWith(spec string) string { return "Server a: " + rig.Tiny + spec }

func listenerWith(spec string) string {
	return "LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: w, port: 80, " + spec + "}]"
}

func (p *project) editImage(field string, value any) {
	p.Sandbox.Edit("image", p.user.List("images?name=cirros")[0].ID, func(image map[string]any) { image[field] = value })
}

func TestWhatTheCloudCannotDoIsRefusedBeforeAnyWrite(t *testing.T) {
	named := func(port, name string) string {
		return fmt.Sprintf("{name: %s, network: {ref: lan}, openstack: {dnsName: %s}}", port, name)
	}
	var tags []string
	for i := range 50 {
		tags = append(tags, fmt.Sprint("t", i))
	}
	zed, old := sandbox.Options{Release: sandbox.Zed, Providers: []string{"amphora", "octavia"}}, sandbox.Options{Release: sandbox.OVN, MaxMicroversion: 65}
	both := sandbox.Options{Release: sandbox.OVN, Providers: []string{"ovn", "amphora"}}
	for name, c := range map[string]struct {
		options sandbox.Options
		image   map[string]any
		objects []string
		says    string
	}{
		"allowedCIDRs on ovn":     {onOVN, nil, []string{listenerWith("allowedCIDRs: [192.0.2.0/24]")}, "listeners[0].allowedCIDRs"},
		"SourceIP on ovn":         {onOVN, nil, []string{listenerWith("algorithm: SourceIP")}, "listeners[0].algorithm"},
		"SourceIPPort on amphora": {zed, nil, []string{listenerWith("algorithm: SourceIPPort")}, "listeners[0].algorithm"},
		"neither provider":        {both, nil, []string{listenerWith("algorithm: SourceIPPort, proxyProtocol: V2")}, "listeners[0].algorithm"},
		"a member elsewhere":      {onOVN, nil, []string{listenerWith("members: [{address: 10.9.0.4}]")}, "listeners[0].members[0]"},
		"no such provider":        {onOVN, nil, []string{"LoadBalancer lb: subnets: [{ref: lan/main}], openstack: {provider: amphora}"}, "no provider amphora"},
		"a quick UDP check":       {onOVN, nil, []string{listenerWith("protocol: UDP, healthCheck: {interval: 2s, timeout: 1s}")}, "healthCheck.interval"},
		"no such key pair":        {onOVN, nil, []string{serverWith("sshKey: {name: nobody}, " + onePort)}, "no key pair nobody"},
		"an image's memory":       {onOVN, map[string]any{"min_ram": 4096}, []string{serverWith(onePort)}, "4096 MiB"},
		"an image's least disk":   {onOVN, map[string]any{"min_disk": 20}, []string{serverWith(onePort)}, "20 GiB"},
		"an image's size":         {onOVN, map[string]any{"size": 3 << 30}, []string{serverWith("rootVolume: {sizeGiB: 2}, " + onePort)}, "3 GiB"},
		"a volume type":           {old, nil, []string{serverWith("rootVolume: {sizeGiB: 2, type: ssd}, " + onePort)}, "microversion 2.67"},
		"a hostname":              {old, nil, []string{serverWith("ports: [" + named("a", "db") + "]")}, "dnsName is not s-a"},
		"two DNS names":           {onOVN, nil, []string{serverWith("ports: [" + named("a", "db") + ", " + named("b", "web") + "]")}, "dnsName web"},
		"too many tags":           {onOVN, nil, []string{"Port p: network: {ref: lan}, tags: [" + strings.Join(tags, ", ") + "]"}, "room for 49 tags"},
		"a router's tags":         {onOVN, nil, append(routesOn("{ref: edge}", 0, 9), rig.Edge+", tags: ["+strings.Join(tags[:40], ", ")+"]"), "40 tags and 9 routes"},
		"a virtual port": {onOVN, nil, []string{
			"Port other: network: {ref: lan}, allowedAddressPairs: [{address: 10.0.0.7}]",
			serverWith("ports: [{name: a, network: {ref: lan}, addresses: [{address: 10.0.0.7}]}]"),
		}, "address pair of port/other"},
	} {
		t.Run(name, func(t *testing.T) {
			onSandbox(t, c.options, func(p *project) {
				for field, value := range c.image {
					p.editImage(field, value)
				}
				p.failsUnwritten(strict(rig.Manifest("s", append(c.objects, rig.LAN)...)), c.says)
			})
		})
	}
}

func TestABalancerGetsTheOneProviderThatCanServeIt(t *testing.T) {
	for listener, providers := range map[string][]string{"allowedCIDRs: [192.0.2.0/24]": {"ovn", "amphora"}, "algorithm: SourceIPPort": {"amphora", "ovn"}} {
		onSandbox(t, sandbox.Options{Release: sandbox.OVN, Providers: providers}, func(p *project) {
			job := strict(rig.Manifest("s", rig.LAN, listenerWith(listener)))
			if reads := callsTo(p.Must(job), "/providers"); reads != 1 {
				p.t.Errorf("the providers were read %d times", reads)
			}
			if got := field(p.one("loadbalancer/lb"), "provider"); got != providers[1] {
				p.t.Errorf("with %s the provider is %s", listener, got)
			}
			p.MustBeQuiet(job)
		})
	}
}

func TestAMemberOnAnotherSubnetIsPlacedForTheOVNProvider(t *testing.T) {
	onSandbox(t, onOVN, func(p *project) {
		p.Apply(rig.Manifest("nodes", "Network nodes: subnets: [{name: main, cidr: 10.9.0.0/24}]"))
		p.Apply(rig.Manifest("s", rig.LAN, listenerWith("members: [{address: 10.9.0.4}]")))
		if got, want := field(p.made("member")[0], "subnet_id"), p.one("network/nodes/subnet/main").ID; got != want {
			p.t.Errorf("the member is on subnet %s, want %s", got, want)
		}
	})
}

func TestAServerTakesItsHostnameFromItsPort(t *testing.T) {
	onSandbox(t, onOVN, func(p *project) {
		stack := func(generation int, more string) rig.Job {
			return with(rig.Manifest("s", rig.LAN, serverWith(fmt.Sprintf("generation: %d, ports: [{name: a, network: {ref: lan}, openstack: {dnsName: db}}%s]", generation, more))),
				engine.Request{AllOrNothing: true, AllowReplace: rig.AllowAll})
		}
		for generation := range 2 {
			p.Must(stack(generation, ""))
			if status, name := field(p.one("server/a"), "status"), field(p.one("server/a/port/a"), "dns_name"); status != "ACTIVE" || name != "db" {
				p.t.Fatalf("the server is %s, and its port is called %s", status, name)
			}
		}
		p.failsUnwritten(stack(1, ", {name: b, network: {ref: lan}, openstack: {dnsName: web}}"), "dnsName web", "hostname, db")
		p.Must(stack(1, ", {name: b, network: {ref: lan}, openstack: {dnsName: db}}"))
	})
}

func TestAServerBootsFromAnImageWithAColonOnAPortWithMinimumBandwidth(t *testing.T) {
	onSandbox(t, onOVN, func(p *project) {
		p.editImage("name", "ubuntu:24.04")
		admin := p.Client("lab-admin")
		policy := admin.Create("qos/policies", `{"policy": {"name": "floor", "shared": true}}`)
		admin.Create("qos/policies/"+policy+"/minimum_bandwidth_rules", `{"minimum_bandwidth_rule": {"min_kbps": 1000}}`)
		p.Apply(rig.Manifest("s", rig.LAN, `Server a: image: {name: "ubuntu:24.04"}, flavor: {name: m1.tiny},
			ports: [{name: a, network: {ref: lan}, openstack: {qosPolicy: {name: floor}}}]`))
		if status := field(p.one("server/a"), "status"); status != "ACTIVE" {
			p.t.Fatalf("the server is %s", status)
		}
	})
}

func TestAQuotaThatReadsZeroStopsNoReplacement(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.OVN, UnifiedLimits: true}, func(p *project) {
		p.Apply(rig.Manifest("s", rig.LAN, serverWith(onePort)))
		old := p.one("server/a").ID
		p.Must(with(rig.Manifest("s", rig.LAN, serverWith("generation: 2, "+onePort)), engine.Request{AllowReplace: rig.AllowAll}))
		if p.one("server/a").ID == old {
			p.t.Fatal("the server was not replaced")
		}
	})
}

func TestAVolumeChangeThatFailsAfterItsReplyIsNotDone(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.OVN, VolumeTime: 15 * time.Second, DeleteTime: 15 * time.Second}, func(p *project) {
		_, reply := p.Sandbox.Call("demo", http.MethodPost, "/volume/v3/"+p.user.List("security-groups")[0].Fields["project_id"].(string)+"/volumes", `{"volume": {"name": "data", "size": 1}}`)
		volume := reply["volume"].(map[string]any)["id"].(string)
		without := strict(rig.Manifest("s", rig.LAN, serverWith(onePort)))
		attached := strict(rig.Manifest("s", rig.LAN, serverWith("volumes: [{volume: {name: data}}], "+onePort)))
		p.Must(without)
		time.Sleep(time.Minute)
		for _, step := range []struct {
			job    rig.Job
			status string
		}{{attached, "in-use"}, {without, "available"}} {
			p.Sandbox.Configure(func(o *sandbox.Options) { o.FailVolumeAttach, o.FailVolumeDetach = true, true })
			p.fails(step.job, "server/a", volume)
			p.Sandbox.Configure(func(o *sandbox.Options) { o.FailVolumeAttach, o.FailVolumeDetach = false, false })
			if p.Must(step.job); field(p.byID(volume), "status") != step.status {
				p.t.Fatalf("the volume is %s, want %s", field(p.byID(volume), "status"), step.status)
			}
			p.MustBeQuiet(step.job)
		}
		if metadata := field(p.one("server/a"), "metadata"); strings.Contains(metadata, volume) {
			p.t.Fatalf("the server still records the volume: %s", metadata)
		}
	})
}

func TestASetRollsAndGoesBehindAnOVNBalancer(t *testing.T) {
	// A server is listed as deleted, and as a member of its group, for half of DeleteTime.
	onSandbox(t, sandbox.Options{Release: sandbox.OVN, VIPOwner: true, DeleteTime: time.Minute, ProvisionTime: 6 * time.Second}, func(p *project) {
		for generation, replicas := range []int{3, 3, 1} {
			job := with(rig.Manifest("s", rig.LAN, "ServerGroup apart: policy: SoftAntiAffinity",
				fmt.Sprintf("ServerSet web: replicas: %d, template: {generation: %d, serverGroup: {ref: apart}, %s}", replicas, generation, rig.Tiny+onePort),
				listenerWith("healthCheck: {}, members: [{serverSet: {ref: web}}]")), engine.Request{AllowReplace: rig.AllowAll, Prune: true})
			p.Must(job)
			p.wantCount("member", replicas)
			if slices.ContainsFunc(p.made("member"), func(m wire.Record) bool { return field(m, "provisioning_status") != "ACTIVE" }) {
				p.t.Fatalf("the run ended before its members did: %v", p.made("member"))
			}
		}
		planned := rig.Destroy("s")
		planned.PlanOnly = true
		if obstacles := p.Must(planned).Plan.Obstacles(); len(obstacles) > 0 {
			p.t.Fatalf("destroy's plan has an obstacle: %s", obstacles[0].Message)
		}
		p.Must(rig.Destroy("s"))
		time.Sleep(time.Minute)
		p.wantAsFound()
	})
}

func TestThePlanWarnsOfAnAddressThatWillNotAnswer(t *testing.T) {
	admin := func(gateway string) string {
		return "Network admin: subnets: [{name: main, cidr: 10.0.1.0/24" + gateway + "}]"
	}
	second := serverWith("ports: [{name: admin, network: {ref: admin}}, {name: wan, network: {ref: lan}, publicIP: {}}]")
	balanced := func(cidr string) string {
		return rig.Manifest("s", rig.LAN, rig.Edge, "SecurityGroup web: ingress: [{protocol: TCP, portRange: 80, cidr: "+cidr+"}]",
			serverWith("ports: [{name: a, network: {ref: lan}, securityGroups: [{ref: web}]}]"), listenerWith("members: [{server: {ref: a}}]")+", publicIP: {}")
	}
	onSandbox(t, onOVN, func(p *project) {
		for manifest, want := range map[string]string{
			rig.Manifest("s", rig.LAN, rig.Edge, admin(""), second):                "default route is on its first port, admin",
			rig.Manifest("s", rig.LAN, rig.Edge, admin(", gateway: None"), second): "",
			balanced("10.0.0.0/24"):         "admit none from outside",
			balanced("0.0.0.0/0"):           "",
			rig.Example(t, "vpn"):           "",
			rig.Example(t, "control-plane"): "",
		} {
			warnings := ""
			for _, step := range p.Must(rig.Job{Manifest: manifest, PlanOnly: true}).Plan.Steps {
				warnings += strings.Join(step.Warnings, "")
			}
			if !strings.Contains(warnings, want) || want == "" && warnings != "" {
				p.t.Errorf("the warnings are %q, want %q, for\n%s", warnings, want, manifest)
			}
		}
	})
}

func TestARollThatMayNotWaitReturnsItsWait(t *testing.T) {
	onSandbox(t, onOVN, func(p *project) {
		set := func(generation int) string {
			return rig.Manifest("s", rig.LAN, fmt.Sprintf("ServerSet web: replicas: 2, update: {minReadySeconds: 900}, template: {generation: %d, %s}", generation, rig.Tiny+onePort))
		}
		p.Apply(set(1))
		second := p.one("server/web-1").ID
		objects, err := manifest.Parse("stack.yaml", []byte(set(2)), manifest.Options{})
		if err != nil {
			p.t.Fatal(err)
		}
		driver, err := p.Connect(p.t.Context(), wire.Direct(p))
		if err != nil {
			p.t.Fatal(err)
		}
		controller, began := engine.New(driver, engine.Options{Stack: "s", Manager: "cli"}), time.Now()
		for {
			called := time.Now()
			_, err := controller.Apply(p.t.Context(), engine.Request{Objects: objects, AllowReplace: rig.AllowAll, NoWait: true})
			if time.Since(called) > 0 || time.Since(began) > time.Hour {
				p.t.Fatalf("one run took %s, and the roll %s: %v", time.Since(called), time.Since(began), err)
			}
			if err == nil {
				break
			}
			time.Sleep(time.Minute)
			if time.Since(began) < 900*time.Second && p.one("server/web-1").ID != second {
				p.t.Fatal("the second server went before the first had stayed ready")
			}
		}
		if p.one("server/web-1").ID == second {
			p.t.Fatal("the second server was not replaced")
		}
	})
}
