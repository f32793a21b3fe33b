package contract

import "testing"

// The Zed lab has no Cinder.
func TestOVNVolumes(t *testing.T) {
	run(t, func(s *session) {
		const volume, attachments = "cinder/volumes/$volume", "nova/servers/$server/os-volume_attachments"
		const available, inUse = `{"volume": {"status": "available", "attachments": []}}`, `{"volume": {"status": "in-use", "attachments": [{"server_id": "$server"}]}}`
		const attach = `{"volumeAttachment": {"volumeId": "$volume"}}`
		s.post("cinder/volumes", `{"volume": {"size": 0}}`).is(400)
		s.post("cinder/volumes", `{"volume": {"name": "$run", "size": 1}}`).is(202).named("volume").has(`{"volume": {"status": "creating"}}`)
		s.get("glance/images?name=cirros").named("image")
		s.microversion("2.79").post("nova/servers", `{"server": {"name": "$run", "flavorRef": "1", "networks": "none", "block_device_mapping_v2": [
			{"boot_index": 0, "source_type": "image", "uuid": "$image", "destination_type": "volume", "volume_size": 1, "delete_on_termination": true}]}}`).named("server")
		s.until(volume, available).has(`{"volume": {"bootable": "false", "multiattach": false}}`)
		s.post(volume+"/metadata", `{"metadata": {"empty": ""}}`).is(200).has(`{"metadata": {"empty": ""}}`)
		s.get("cinder/volumes/detail?name=$run").has(`{"volumes": [{"id": "$volume"}]}`)
		s.get("cinder/os-availability-zone").has(`{"availabilityZoneInfo": [{"zoneName": "nova", "zoneState": {"available": true}}]}`)
		s.post("cinder/volumes", `{"volume": {"size": 1, "availability_zone": "mars"}}`).is(400)
		s.post("cinder/volumes", `{"volume": {"size": 1, "volume_type": "gold"}}`).is(404)
		s.post("cinder/snapshots", `{"snapshot": {"name": "$run", "volume_id": "$volume"}}`).is(202).named("snapshot")
		s.until("cinder/snapshots/$snapshot", `{"snapshot": {"status": "available", "size": 1}}`)
		s.get("cinder/snapshots?name=$run").has(`{"snapshots": [{"id": "$snapshot", "size": 1}]}`)
		s.delete(volume).is(400)
		s.delete("cinder/snapshots/$snapshot").is(202)
		s.untilGone("cinder/snapshots/$snapshot")
		s.as("lab").get("cinder/volumes/$volume").is(404)
		s.until("nova/servers/$server", active).has(`{"server": {"image": "", "os-extended-volumes:volumes_attached": [{"delete_on_termination": true}]}}`).
			keep("root", "server.os-extended-volumes:volumes_attached.0.id")
		s.get("cinder/volumes/$root").has(inUse).has(`{"volume": {"bootable": "true", "volume_image_metadata": {"image_id": "$image"}}}`)
		s.delete(attachments+"/$root").is(400, "Cannot detach a root device volume")
		s.microversion("2.85").put(attachments+"/$root", `{"volumeAttachment": {"volumeId": "$root", "delete_on_termination": false}}`).is(202)
		s.get("nova/servers/$server").has(`{"server": {"os-extended-volumes:volumes_attached": [{"delete_on_termination": false}]}}`)
		s.microversion("2.85").put(attachments+"/$root", `{"volumeAttachment": {"volumeId": "$root", "delete_on_termination": true}}`).is(202)

		const extend = `{"os-extend": {"new_size": 2}}`
		s.send("POST", "cinder/volumes/$root/action", extend).is(400)
		s.with("OpenStack-API-Version", "volume 3.42").send("POST", "cinder/volumes/$root/action", extend).is(202)
		s.until("cinder/volumes/$root", `{"volume": {"status": "in-use", "size": 2}}`)
		s.send("POST", volume+"/metadata", `{"metadata": {"a.b": "$run"}}`).is(200)
		s.get("cinder/volumes/detail?metadata=%7B%22a.b%22:%22$run%22%7D").has(`{"volumes": [{"id": "$volume"}]}`)
		s.put(volume+"/metadata", `{"metadata": {}}`).is(200)
		s.get("cinder/volumes/detail?metadata=%7B%22a.b%22:%22$run%22%7D").has(`{"volumes": []}`)
		s.get("cinder/limits").has(`{"limits": {"absolute": {"totalVolumesUsed": "*"}}}`)

		s.post(attachments, attach).is(200).has(attach)
		s.post(attachments, attach).is(400, "already attached")
		s.delete(volume).is(400)
		s.until(volume, inUse)
		s.delete(attachments + "/$volume").is(202)
		s.until(attachments, `{"volumeAttachments": [{"volumeId": "$root"}]}`)
		s.until(volume, available)
		s.delete(attachments + "/$volume").is(404)

		s.post(attachments, attach).is(200)
		s.until(volume, inUse)
		s.discard("nova/servers/$server")
		s.get(volume).has(available)
		s.untilGone("cinder/volumes/$root")
		s.delete(volume).is(202)
		s.untilGone(volume)
	})
}
