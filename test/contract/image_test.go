package contract

import (
	"strings"
	"testing"
)

// image makes $image, which holds a few bytes, given more fields of its JSON object.
func (s *session) image(fields string) {
	s.t.Helper()
	s.send("POST", "glance/images", `{"disk_format": "raw", "container_format": "bare", `+fields+`}`).is(201).keep("image", "id")
	path := s.expand("glance/images/$image")
	s.t.Cleanup(func() { s.discard(path) })
	s.with("Content-Type", "application/octet-stream").put(path+"/file", "some bytes").is(204)
}

func TestImageNamesWithAColon(t *testing.T) {
	run(t, func(s *session) {
		s.image(`"name": "$run:24.04"`)
		const found = `{"images": [{"id": "$image", "size": 10}]}`
		s.get("glance/images?name=$run:24.04").is(400, "unknown operator")
		s.get("glance/images?name=eq:$run:24.04").has(found)
		s.get("glance/images?name=in:a,%22$run:24.04%22").has(found)
	})
}

func TestImagesTooBigForTheFlavor(t *testing.T) {
	run(t, func(s *session) {
		s.image(`"name": "$run", "min_ram": 513`)
		s.boot(`"networks": "none"`).is(400, "memory is too small")
		s.image(`"name": "$run", "min_disk": 2`)
		s.boot(`"networks": "none"`).is(400, "disk is smaller than the minimum size")
		s.post("nova/servers", `{"server": {"name": "$run", "flavorRef": "1", "networks": "none", "block_device_mapping_v2": [
			{"boot_index": 0, "source_type": "image", "uuid": "$image", "destination_type": "volume", "volume_size": 1}]}}`).is(400, "Volume is smaller than the minimum size")
	})
}

func TestOnlyAReadShowsWhyNoHostTookAServer(t *testing.T) {
	run(t, func(s *session) {
		s.image(`"name": "$run", "trait:HW_CPU_AARCH64_AES": "required"`)
		s.boot(`"networks": "none"`).named("server")
		s.until("nova/servers/$server", broken).is(200, "No valid host")
		if listed := s.get("nova/servers/detail?name=$run").is(200, "ERROR"); strings.Contains(listed.raw, "No valid host") {
			t.Error("the list has the fault")
		}
	})
}
