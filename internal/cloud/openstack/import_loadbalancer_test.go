package openstack_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
)

func TestImportCarriesABalancersOptionsAndListsTheRest(t *testing.T) {
	inProject(t, sandbox.Options{Release: sandbox.Zed}, func(p *project) {
		id := p.call("demo", "POST", "/load-balancer/v2/lbaas/loadbalancers", `{"loadbalancer": {"name": "lb", "vip_subnet_id": "%s", "listeners": [
			{"protocol": "TERMINATED_HTTPS", "protocol_port": 443, "default_tls_container_ref": "one", "connection_limit": 9, "insert_headers": {"X-Forwarded-For": "true"},
				"default_pool": {"name": "a", "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN", "session_persistence": {"type": "HTTP_COOKIE"},
					"healthmonitor": {"type": "HTTP", "delay": 5, "timeout": 9, "max_retries": 2, "expected_codes": "204"},
					"members": [{"address": "10.50.0.8", "protocol_port": 80, "weight": 0}, {"address": "10.50.0.9", "protocol_port": 80, "backup": true, "admin_state_up": false}]}},
			{"protocol": "HTTPS", "protocol_port": 444, "default_pool": {"name": "b", "protocol": "HTTPS", "lb_algorithm": "ROUND_ROBIN",
				"healthmonitor": {"type": "PING", "delay": 5, "timeout": 3, "max_retries": 2}}},
			{"name": "redirect", "protocol": "HTTP", "protocol_port": 80},
			{"protocol": "SCTP", "protocol_port": 9, "default_pool": {"name": "c", "protocol": "SCTP", "lb_algorithm": "ROUND_ROBIN"}}]}}`, p.the("subnet", "provider-subnet").ID)
		selectors, found := []cloud.Selector{{Type: cloud.TypeLoadBalancer, ID: id}}, p.settings()
		described, err := p.driver().Import(p.Context(), selectors)
		if err != nil {
			p.Fatal(err)
		}
		wantError(p.T, errors.New(strings.Join(described.Omissions, "\n")),
			"persistence by cookie", "interval and timeout", "expected codes", "checks by PING", "(redirect): all of it", "speaks SCTP", "(c): all of it")
		objects := p.imported(selectors)
		listeners := cloud.Lookup[*v1alpha1.LoadBalancer](objects, cloud.KindLoadBalancer, "lb").Spec.Listeners
		wantError(p.T, errors.New(text(listeners)), `"protocol":"HTTP","port":443,"certificate":"one","insertHeaders":["X-Forwarded-For"],"connectionLimit":9`,
			`"weight":0`, `"backup":true,"disabled":true`, `"protocol":"TCP","port":444`)
		if err := p.run(engine.Request{Objects: objects}); err != nil {
			p.Fatal(err)
		}
		writes := len(p.line.Writes())
		if err := p.run(engine.Request{Objects: objects}); err != nil || len(p.line.Writes()) > writes {
			p.Errorf("a second apply wrote %v, with error %v", p.line.Writes()[writes:], err)
		}
		if diff := cmp.Diff(found, p.settings()); diff != "" {
			p.Errorf("adoption changed more than marks:\n%s", diff)
		}
	})
}
