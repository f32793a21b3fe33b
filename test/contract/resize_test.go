package contract

import "testing"

// The Zed lab has no host to resize to.
func TestOVNLockAndResize(t *testing.T) {
	run(t, func(s *session) {
		const server, action = "nova/servers/$server", "nova/servers/$server/action"
		s.as("lab-admin").post("nova/flavors", `{"flavor": {"name": "$run", "vcpus": 1, "ram": 1024, "disk": 1}}`).named("flavor")
		s.boot(`"networks": "none"`).named("server")
		s.until(server, active)

		s.post(action, `{"lock": null}`).is(202)
		s.get(server).has(`{"server": {"locked": true}}`)
		s.delete(server).is(409, "is locked")
		s.post(action, `{"os-stop": null}`).is(409, "is locked")
		s.post(server+"/metadata", `{"metadata": {"a": "b"}}`).is(409, "is locked")
		s.post(action, `{"unlock": null}`).is(202)

		s.post(action, `{"resize": {"flavorRef": "1"}}`).is(400, "must change flavor")
		s.post(action, `{"resize": {"flavorRef": "$flavor"}}`).is(202)
		s.until(server, `{"server": {"status": "VERIFY_RESIZE", "flavor": {"original_name": "$run"}}}`)
		s.post(server+"/metadata", `{"metadata": {"a": "b"}}`).is(409, "vm_state resized")
		s.post(action, `{"revertResize": null}`).is(202)
		s.until(server, `{"server": {"status": "ACTIVE", "OS-EXT-STS:task_state": null, "flavor": {"original_name": "m1.tiny"}}}`)

		s.post(action, `{"os-stop": null}`).is(202)
		s.until(server, `{"server": {"status": "SHUTOFF", "OS-EXT-STS:task_state": null}}`)
		s.post(action, `{"resize": {"flavorRef": "$flavor"}}`).is(202)
		s.until(server, `{"server": {"status": "VERIFY_RESIZE", "OS-EXT-STS:power_state": 4}}`)
		s.post(action, `{"confirmResize": null}`).is(204)
		s.until(server, `{"server": {"status": "SHUTOFF", "flavor": {"original_name": "$run"}}}`)
	})
}

func TestAnMTUOfZeroIsTheDefault(t *testing.T) {
	run(t, func(s *session) {
		s.post("neutron/networks", `{"network": {"name": "$run"}}`).named("net").keep("mtu", "network.mtu")
		s.put("neutron/networks/$net", `{"network": {"mtu": 1300}}`).has(`{"network": {"mtu": 1300}}`)
		s.put("neutron/networks/$net", `{"network": {"mtu": 0}}`).is(200)
		s.get("neutron/networks/$net").has(`{"network": {"mtu": $mtu}}`)
	})
}
