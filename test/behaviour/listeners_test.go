package behaviour

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

func listening(options string) string {
	return rig.Manifest("s", rig.LAN, "LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: l, port: 443, "+options+"}]")
}

// shown returns some fields of everything of a kind that the test made.
func (p *project) shown(kind, fields string) string {
	var lines []string
	for _, record := range p.made(kind) {
		lines = append(lines, strings.Join(cloud.Each(strings.Fields(fields), func(name string) string { return field(record, name) }), " "))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}

func TestAListenerGoesFromTCPToHTTPToTLSAndRenewsItsCertificateInPlace(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		const rest = ", members: [{address: 10.0.0.9}], healthCheck: {}"
		var id string
		for _, step := range []struct {
			options, listener, pool string
			inPlace                 bool
		}{
			{"connectionLimit: 9", "TCP <nil> map[] 9", "TCP", false},
			{"protocol: TCP", "TCP <nil> map[] -1", "TCP", true},
			{"protocol: HTTP, insertHeaders: [X-Forwarded-For]", "HTTP <nil> map[X-Forwarded-For:true] -1", "HTTP", false},
			{"protocol: HTTP", "HTTP <nil> map[] -1", "HTTP", true},
			{"protocol: HTTP, certificate: one", "TERMINATED_HTTPS one map[] -1", "HTTP", false},
			{"protocol: HTTP, certificate: two", "TERMINATED_HTTPS two map[] -1", "HTTP", true},
			{"protocol: HTTP", "HTTP <nil> map[] -1", "HTTP", false},
			{"protocol: TCP", "TCP <nil> map[] -1", "TCP", false},
		} {
			p.Apply(listening(step.options + rest))
			rig.Equal(p.t, "the listener", p.shown("listener", "protocol default_tls_container_ref insert_headers connection_limit"), step.listener)
			rig.Equal(p.t, "the pool and its check", p.shown("pool", "protocol")+p.shown("healthmonitor", "type"), step.pool+step.pool)
			rig.Equal(p.t, "the listener's pool", p.shown("listener", "default_pool_id"), p.shown("pool", "id"))
			rig.Equal(p.t, "the members", p.members(), "10.0.0.9")
			rig.Equal(p.t, "whether "+step.options+" keeps the listener", p.shown("listener", "id") == id, step.inPlace)
			id = p.shown("listener", "id")
			wantNoWrite(p.t, p.Apply(listening(step.options+rest)))
		}
		p.destroyClean("s")
	})
}

func TestMembersGetTheirOptionsAndLoseOnlyThoseThatBerthSet(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		const fields = "address weight backup admin_state_up"
		p.Apply(listening("members: [{address: 10.0.0.7, weight: 0}, {address: 10.0.0.8, backup: true, disabled: true}, {address: 10.0.0.9}]"))
		rig.Equal(p.t, "the members", p.shown("member", fields), "10.0.0.7 0 false true; 10.0.0.8 1 true false; 10.0.0.9 1 false true")
		for _, member := range p.made("member") {
			if field(member, "address") == "10.0.0.9" {
				p.Sandbox.Edit("member", member.ID, func(fields map[string]any) { fields["admin_state_up"] = false })
			}
		}
		p.Apply(listening("members: [{address: 10.0.0.7}, {address: 10.0.0.8, weight: 5}, {address: 10.0.0.9}]"))
		rig.Equal(p.t, "the members", p.shown("member", fields), "10.0.0.7 1 false true; 10.0.0.8 5 false true; 10.0.0.9 1 false false")
	})
}

func TestARollDoesNotWaitForTheHealthOfAMemberThatGetsNoTraffic(t *testing.T) {
	onSandbox(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		manifest := rig.Manifest("s", rig.LAN, "ServerSet web: replicas: 2, update: {waitForHealthy: true}, template: {"+rig.Tiny+onePort+"}",
			"LoadBalancer lb: subnets: [{ref: lan/main}], listeners: [{name: l, port: 80, healthCheck: {}, members: ["+
				"{serverSet: {ref: web}, weight: 0}, {serverSet: {ref: web}, targetPort: 81, disabled: true}]}]")
		p.Apply(manifest)
		p.Must(rolling(nextImage(manifest)))
		rig.Equal(p.t, "the members", p.shown("member", "weight admin_state_up"), "0 true; 0 true; 1 false; 1 false")
	})
}

func TestOVNRefusesWhatItWouldIgnoreAndLeavesADisabledMemberOut(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		for options, text := range map[string]string{
			"protocol: HTTP": "carries only TCP and UDP", "connectionLimit: 9": "connectionLimit: the ovn provider lacks",
			"members: [{address: 10.0.0.7, weight: 2}]": "members[0].weight", "members: [{address: 10.0.0.7, backup: true}]": "members[0].backup",
			"certificate: one": "only on an HTTP listener",
		} {
			p.failsUnwritten(strict(listening(options)), text)
		}
		p.Apply(listening("members: [{address: 10.0.0.7, disabled: true}, {address: 10.0.0.8}]"))
		rig.Equal(p.t, "the members", p.members(), "10.0.0.8")
	})
}
