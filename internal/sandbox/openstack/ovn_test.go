package openstack_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/berth/berth/internal/sandbox/openstack"
)

// route puts a router with a gateway on the network "provider", and returns its ID.
func (s scene) route() string {
	s.Helper()
	router := s.make(neutron+"routers", "router", `"external_gateway_info": {"network_id": %q}`, s.record("network", "public").ID)
	s.expect(200, "PUT", neutron+"routers/"+router+"/add_router_interface", `{"subnet_id": %q}`, s.record("subnet", "provider-subnet").ID)
	return router
}

func TestOnlyRouteWritesThatOverlapAreLost(t *testing.T) {
	for release, lost := range map[openstack.Release]int{openstack.OVN: 1, openstack.Zed: 0} {
		play(t, openstack.Options{Release: release}, func(s scene) {
			router := s.route()
			write := func(action string, n int) {
				s.expect(200, "PUT", neutron+"routers/"+router+"/"+action, `{"router": {"routes": [{"destination": "10.9.%d.0/24", "nexthop": "10.50.0.9"}]}}`, n)
			}
			write("add_extraroutes", 1)
			write("add_extraroutes", 2)
			if got := s.InstalledRoutes(router); !slices.Equal(got, []string{"10.9.1.0/24 via 10.50.0.9", "10.9.2.0/24 via 10.50.0.9"}) {
				s.Errorf("%s: two writes in turn installed %q", release, got)
			}
			var both sync.WaitGroup
			both.Go(func() { write("remove_extraroutes", 1) })
			both.Go(func() { write("remove_extraroutes", 2) })
			both.Wait()
			if got := s.LostRoutes(); len(got) != lost {
				s.Errorf("%s: two removals at once gave %q, want %d differences", release, got, lost)
			}
		})
	}
}

func TestLaterOVNReleases(t *testing.T) {
	for _, isLater := range []bool{false, true} {
		play(t, openstack.Options{Release: openstack.OVN, AtomicRoutes: isLater, VIPOwner: isLater}, func(s scene) {
			s.says(s.expect(200, "GET", neutron+"extensions", ""), "extraroute-atomic", isLater)
			balancer := s.make(octavia+"loadbalancers", "loadbalancer", `"vip_subnet_id": %q`, s.record("subnet", "provider-subnet").ID)
			s.says(s.expect(200, "GET", neutron+"ports?device_owner=ovn-lb:vip&device_id=lb-"+balancer, ""), "ovn-lb-vip-", isLater)
		})
	}
}

func TestOVNMemberIsHealthyUntilChecked(t *testing.T) {
	play(t, openstack.Options{Release: openstack.OVN, HealthTime: time.Minute, UnhealthyMembers: []string{"10.50.0.2"}}, func(s scene) {
		s.make(octavia+"loadbalancers", "loadbalancer", `"vip_subnet_id": %q, "pools": [{"name": "pool", "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT",
			"healthmonitor": {"type": "TCP", "delay": 5, "timeout": 3, "max_retries": 2}, "members": [
			{"name": "sick", "address": "10.50.0.2", "protocol_port": 80}, {"name": "absent", "address": "10.50.0.99", "protocol_port": 80}]}]`,
			s.record("subnet", "provider-subnet").ID)
		wait()
		s.want("member", "sick", "operating_status", "ONLINE")
		s.want("member", "absent", "operating_status", "ERROR")
		time.Sleep(time.Minute)
		s.want("member", "sick", "operating_status", "ERROR")

		s.expect(202, "PUT", octavia+"pools/"+s.record("pool", "pool").ID+"/members", `{"members": [{"address": "10.50.0.3", "protocol_port": 80}]}`)
		s.want("member", "sick", "provisioning_status", "PENDING_DELETE")
		time.Sleep(600 * time.Millisecond)
		s.want("member", "sick", "provisioning_status", "ACTIVE")
		wait()
		s.want("member", "sick", "id", nil)
	})
}

func TestDeletedServerStaysInItsGroupForAMoment(t *testing.T) {
	play(t, openstack.Options{Release: openstack.OVN}, func(s scene) {
		group := s.make(nova+"os-server-groups", "server_group", `"name": "g", "policy": "affinity"`)
		s.expect(202, "POST", nova+"servers", `{"server": {"name": "one", "flavorRef": "1", "imageRef": %q, "networks": "none"},
			"os:scheduler_hints": {"group": %q}}`, s.record("image", "cirros").ID, group)
		server := s.record("server", "one").ID
		s.expect(204, "DELETE", nova+"servers/"+server, "")
		time.Sleep(600 * time.Millisecond)
		s.says(s.expect(200, "GET", nova+"servers/detail", ""), `"status":"DELETED"`, true)
		s.says(s.expect(200, "GET", nova+"os-server-groups/"+group, ""), server, true)
		wait()
		s.says(s.expect(200, "GET", nova+"os-server-groups/"+group, ""), server, false)
	})
}

func TestUnifiedLimitsReportZeroAndDoNotEnforceIt(t *testing.T) {
	play(t, openstack.Options{UnifiedLimits: true, Quotas: map[string]int{"instances": 3}}, func(s scene) {
		limits := s.expect(200, "GET", nova+"limits", "")
		s.says(limits, `"maxTotalCores":0`, true)
		s.says(limits, `"maxTotalInstances":3`, true)
		s.boot("cirros", "reserved-1")
	})
}

func TestVolumeWorkFailsAfterItIsAccepted(t *testing.T) {
	play(t, openstack.Options{FailVolumeAttach: true, FailVolumeDetach: true}, func(s scene) {
		volume := s.make("/volume/v3/"+openstack.DemoProjectID+"/volumes", "volume", `"size": 1`)
		path := nova + "servers/" + s.boot("cirros", "reserved-1") + "/os-volume_attachments"
		attach := func(status string) {
			s.Helper()
			wait()
			s.expect(200, "POST", path, `{"volumeAttachment": {"volumeId": %q}}`, volume)
			s.expect(400, "DELETE", path+"/"+volume, "")
			wait()
			s.want("volume", volume, "status", status)
		}
		attach("available")
		s.Configure(func(o *openstack.Options) { o.FailVolumeAttach = false })
		attach("in-use")
		s.expect(202, "DELETE", path+"/"+volume, "")
		s.want("volume", volume, "status", "detaching")
		wait()
		s.want("volume", volume, "status", "in-use")
		s.says(s.expect(200, "GET", path, ""), volume, true)
	})
}

func TestPortForwardingsGoWithTheirFloatingIP(t *testing.T) {
	play(t, openstack.Options{PortForwarding: true}, func(s scene) {
		router, port := s.route(), s.record("port", "reserved-1").ID
		path := neutron + "floatingips/" + s.make(neutron+"floatingips", "floatingip", `"floating_network_id": %q`, s.record("network", "public").ID)
		forwarding := s.make(path+"/port_forwardings", "port_forwarding",
			`"internal_port_id": %q, "internal_ip_address": "10.50.0.2", "internal_port": 22, "external_port": 2222, "protocol": "tcp"`, port)
		shown := s.expect(200, "GET", path, "")
		for _, phrase := range []string{forwarding, `"port_id":null`, fmt.Sprintf(`"router_id":%q`, router)} {
			s.says(shown, phrase, true)
		}
		s.expect(409, "PUT", path, `{"floatingip": {"port_id": %q}}`, port)
		s.expect(409, "PUT", neutron+"routers/"+router+"/remove_router_interface", `{"subnet_id": %q}`, s.record("subnet", "provider-subnet").ID)
		s.expect(204, "DELETE", path, "")
		s.want("port_forwarding", forwarding, "id", nil)
	})
}
