package openstack_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/internal/sandbox/openstack"
)

func TestStateSurvivesMidBoot(t *testing.T) {
	play(t, openstack.Options{Seed: 7, Release: openstack.Zed}, func(s scene) {
		s.boot("cirros", "reserved-1")
		s.balance()
		loaded := scene{s.T, openstack.New(openstack.Options{Seed: 7, Bare: true})}
		if err := json.Unmarshal(must(json.Marshal(s.Cloud)), loaded.Cloud); err != nil {
			s.Fatal(err)
		}
		loaded.want("server", "one", "status", "BUILD")
		wait()
		for _, each := range []scene{s, loaded} {
			each.make(neutron+"ports", "port", `"network_id": %q`, s.record("network", "provider").ID)
		}
		loaded.want("server", "one", "status", "ACTIVE")
		if diff := cmp.Diff(s.Records(), loaded.Records()); diff != "" {
			s.Errorf("the loaded cloud went its own way (-original +loaded):\n%s", diff)
		}
	})
}

// The file holds a server in BUILD and a pending load balancer. Users have such files: never rewrite it.
func TestVersion1KeepsLoading(t *testing.T) {
	play(t, openstack.Options{Release: openstack.OVN, Bare: true}, func(s scene) {
		if err := json.Unmarshal(must(os.ReadFile("testdata/state-v1.json")), s.Cloud); err != nil {
			s.Fatal(err)
		}
		s.want("server", "one", "status", "BUILD")
		wait()
		server := s.record("server", "one").ID
		s.says(s.expect(200, "GET", nova+"servers/detail", ""), `"original_name":"m1.tiny"`, true)
		s.want("server", server, "status", "ACTIVE")
		s.want("port", "reserved-1", "device_id", server)
		s.want("member", "member", "operating_status", "ONLINE")
		s.want("loadbalancer", s.balance(), "provider", "amphora")
		s.says(s.expect(409, "POST", neutron+"ports", `{"port": {"network_id": %q, "fixed_ips": [{"ip_address": "10.50.0.2"}]}}`,
			s.record("network", "provider").ID), "IpAddressAlreadyAllocated", true)
	})
}

func TestBadStateIsRefusedAndChangesNothing(t *testing.T) {
	play(t, openstack.Options{}, func(s scene) {
		before := s.Records()
		for state, problem := range map[string]string{
			`{"version": 2}`: "has version 2", `{}`: "has version 0", `[]`: "cannot unmarshal",
			`{"version": 1, "resources": {"port": [{}]}}`: "damaged port",
			`{"version": 1, "release": "austin"}`:         `unknown release "austin"`,
			`{"version": 1, "events": [{"step": "fly"}]}`: `unknown step "fly"`,
		} {
			err := s.UnmarshalJSON([]byte(state))
			if err == nil {
				s.Fatalf("%s was loaded", state)
			}
			s.says(err.Error(), problem, true)
		}
		if diff := cmp.Diff(before, s.Records()); diff != "" {
			s.Error(diff)
		}
	})
}
