package openstack_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/sandbox/openstack"
)

func TestFailingImageAndFailingBoots(t *testing.T) {
	play(t, openstack.Options{FailImage: "cirros-next"}, func(s scene) {
		good, bad := s.boot("cirros", "reserved-1"), s.boot("cirros-next", "reserved-2")
		s.Configure(func(o *openstack.Options) { o.FailBoots = true })
		late := s.boot("cirros", "reserved-3")
		wait()
		s.want("server", good, "status", "ACTIVE")
		s.want("server", bad, "status", "ERROR")
		s.want("port", "reserved-2", "device_id", "")
		s.says(s.expect(200, "GET", nova+"servers/"+late, ""), "No valid host", true)
	})
}

func TestPortsAreBoundLateAndUnboundLate(t *testing.T) {
	play(t, openstack.Options{BootTime: 10 * time.Second, UnbindTime: 10 * time.Second}, func(s scene) {
		server := s.boot("cirros", "reserved-1")
		wait()
		s.want("port", "reserved-1", "device_id", "")
		time.Sleep(5 * time.Second)
		s.want("port", "reserved-1", "device_id", server)
		s.want("server", server, "status", "BUILD")
		s.expect(204, "DELETE", nova+"servers/"+server, "")
		wait()
		s.expect(404, "GET", nova+"servers/"+server, "")
		s.want("port", "reserved-1", "device_id", server)
		time.Sleep(10 * time.Second)
		s.want("port", "reserved-1", "device_id", "")
	})
}

func TestUnlistedServers(t *testing.T) {
	play(t, openstack.Options{SoftDelete: true, HideServers: true}, func(s scene) {
		server := s.boot("cirros", "reserved-1")
		isListed := func(is bool) { s.Helper(); s.says(s.expect(200, "GET", nova+"servers/detail", ""), server, is) }
		wait()
		isListed(false)
		s.expect(200, "GET", nova+"servers/"+server, "")
		s.Configure(func(o *openstack.Options) { o.HideServers = false })
		isListed(true)

		s.expect(204, "DELETE", nova+"servers/"+server, "")
		wait()
		isListed(false)
		s.says(s.expect(200, "GET", nova+"servers/"+server, ""), "SOFT_DELETED", true)
		s.want("port", "reserved-1", "device_id", server)
		s.expect(202, "POST", nova+"servers/"+server+"/action", `{"forceDelete": null}`)
		wait()
		s.want("port", "reserved-1", "device_id", "")
	})
}

func TestOptionsChangeOneAnswer(t *testing.T) {
	port := func(s scene) string { return neutron + "ports/" + s.record("port", "reserved-1").ID }
	type request struct{ method, path, body string }
	for name, c := range map[string]struct {
		options       openstack.Options
		without, with int
		prepare       func(s scene) request
	}{
		"ForbidSubnetPools": {openstack.Options{ForbidSubnetPools: true}, 201, 403, func(scene) request {
			return request{"POST", neutron + "subnetpools", `{"subnetpool": {"name": "l", "prefixes": ["192.0.2.0/24"]}}`}
		}},
		"ForbidFloatingIPRelease": {openstack.Options{ForbidFloatingIPRelease: true}, 204, 403, func(s scene) request {
			id := s.make(neutron+"floatingips", "floatingip", `"floating_network_id": %q`, s.record("network", "public").ID)
			return request{"DELETE", neutron + "floatingips/" + id, ""}
		}},
		"TagDeadlockRate": {openstack.Options{TagDeadlockRate: 1}, 201, 500, func(s scene) request {
			return request{"PUT", port(s) + "/tags/a", ""}
		}},
		"AllowAdminAttributes": {openstack.Options{AllowAdminAttributes: true}, 403, 200, func(s scene) request {
			return request{"PUT", port(s), `{"port": {"binding:profile": {"trusted": true}}}`}
		}},
		"a missing attribute": {openstack.Options{MissingExtensions: []string{"dns-integration"}}, 200, 400, func(s scene) request {
			return request{"PUT", port(s), `{"port": {"dns_name": "a"}}`}
		}},
		"a missing path": {openstack.Options{MissingExtensions: []string{"trunk"}}, 200, 404, func(scene) request {
			return request{"GET", neutron + "trunks", ""}
		}},
		"Quotas": {openstack.Options{Quotas: map[string]int{"network": 1}}, 201, 409, func(scene) request {
			return request{"POST", neutron + "networks", `{"network": {}}`}
		}},
		"FailLoadBalancers": {openstack.Options{FailLoadBalancers: true}, 200, 409, func(s scene) request {
			id := s.balance()
			wait()
			return request{"PUT", octavia + "loadbalancers/" + id, `{"loadbalancer": {"name": "n"}}`}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for status, options := range map[int]openstack.Options{c.without: {}, c.with: c.options} {
				options.Release = openstack.Zed
				play(t, options, func(s scene) {
					r := c.prepare(s)
					s.expect(status, r.method, r.path, "%s", r.body)
				})
			}
		})
	}
}

func (s scene) serve(method, path, body string, header ...string) *httptest.ResponseRecorder {
	request, recorder := httptest.NewRequest(method, "http://127.0.0.1"+path, strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	s.ServeHTTP(recorder, request)
	return recorder
}

func (s scene) logIn(secret string) *httptest.ResponseRecorder {
	return s.serve("POST", "/identity/v3/auth/tokens", `{"auth": {"identity": {"methods": ["application_credential"],
		"application_credential": {"id": "demo-credential", "secret": "`+secret+`"}}}}`)
}

func TestApplicationCredentialAndTokenLifetime(t *testing.T) {
	play(t, openstack.Options{TokenLifetime: time.Minute, MissingServices: []string{"load-balancer"}}, func(s scene) {
		login := s.logIn(openstack.Password)
		s.says(login.Body.String(), openstack.DemoProjectID, true)
		s.says(login.Body.String(), `"type":"load-balancer"`, false)
		use := func() int {
			return s.serve("GET", neutron+"ports", "", "X-Auth-Token", login.Header().Get("X-Subject-Token")).Code
		}
		fresh := use()
		time.Sleep(time.Minute)
		if got := fmt.Sprint(fresh, use(), s.logIn("wrong").Code); got != "200 401 401" {
			s.Errorf("a fresh token, an old one and a wrong secret gave %s", got)
		}
	})
}

func TestOverlappingUpdatesBothPassIfMatch(t *testing.T) {
	play(t, openstack.Options{IfMatchRace: time.Second}, func(s scene) {
		port, token := s.record("port", "reserved-1"), s.logIn(openstack.Password).Header().Get("X-Subject-Token")
		update := func() int {
			return s.serve("PUT", neutron+"ports/"+port.ID, `{"port": {"name": "n"}}`,
				"X-Auth-Token", token, "If-Match", fmt.Sprint("revision_number=", port.Fields["revision_number"])).Code
		}
		first, second := update(), update()
		wait()
		if got := fmt.Sprint(first, second, update()); got != "200 200 412" {
			s.Errorf("two updates at once and a late one gave %s", got)
		}
	})
}

func TestDHCPPortComesAndGoesWithItsSubnet(t *testing.T) {
	play(t, openstack.Options{Release: openstack.Zed}, func(s scene) {
		network := s.make(neutron+"networks", "network", "")
		subnet := s.make(neutron+"subnets", "subnet", `"network_id": %q, "ip_version": 4, "cidr": "10.1.0.0/24"`, network)
		s.says(s.expect(200, "GET", neutron+"ports?device_owner=network:dhcp", ""), "10.1.0.2", true)
		s.expect(204, "DELETE", neutron+"subnets/"+subnet, "")
		s.says(s.expect(200, "GET", neutron+"ports", ""), network, false)
	})
}

func TestMemberHealthTakesTime(t *testing.T) {
	play(t, openstack.Options{Release: openstack.Zed, HealthTime: time.Minute}, func(s scene) {
		s.balance()
		wait()
		s.want("member", "member", "operating_status", "OFFLINE")
		time.Sleep(time.Minute)
		s.want("member", "member", "operating_status", "ONLINE")
		s.Configure(func(o *openstack.Options) { o.UnhealthyMembers = []string{"10.50.0.99"} })
		s.want("member", "member", "operating_status", "ERROR")
	})
}

func TestEditReachesTheAPI(t *testing.T) {
	play(t, openstack.Options{}, func(s scene) {
		id := s.record("port", "reserved-1").ID
		s.Edit("port", id, func(port map[string]any) { port["status"], port["device_id"] = "ERROR", "ghost" })
		s.says(s.expect(200, "GET", neutron+"ports?device_id=ghost&status=ERROR", ""), id, true)
	})
}
