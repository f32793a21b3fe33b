package openstack_test

import (
	"testing"

	"github.com/berth/berth/internal/sandbox/openstack"
)

func TestAnAttachedVolumeGrowsFromMicroversion42(t *testing.T) {
	for version, want := range map[string]int{"3.5": 400, "3.41": 400, "3.42": 202, "latest": 202} {
		play(t, openstack.Options{}, func(s scene) {
			const volumes = "/volume/v3/" + openstack.DemoProjectID + "/volumes"
			volume, server := s.make(volumes, "volume", `"size": 1`), s.boot("cirros", "reserved-1")
			wait()
			s.expect(200, "POST", nova+"servers/"+server+"/os-volume_attachments", `{"volumeAttachment": {"volumeId": %q}}`, volume)
			wait()
			token := s.logIn(openstack.Password).Header().Get("X-Subject-Token")
			reply := s.serve("POST", volumes+"/"+volume+"/action", `{"os-extend": {"new_size": 2}}`, "X-Auth-Token", token, "OpenStack-API-Version", "volume "+version)
			if reply.Code != want {
				s.Errorf("version %s: got %d, want %d", version, reply.Code, want)
			}
		})
	}
}
