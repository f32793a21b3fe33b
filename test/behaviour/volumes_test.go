package behaviour

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

const takesData = "volumes: [{volume: {ref: data}, device: /dev/sdf}], "

func (p *anyCloud) wantAttached(volume, server cloud.Key) {
	p.t.Helper()
	if attachments := p.either(p.one(volume), "attachments", "attachmentSet"); !strings.Contains(attachments, p.one(server).ID) {
		p.t.Fatalf("%s is not attached to %s: %s", volume, server, attachments)
	}
}

func (p *anyCloud) attachByHand(volume, server string, goesWithIt bool) {
	if p.aws != nil {
		p.aws.Do("AttachVolume", "InstanceId", server, "VolumeId", volume, "Device", "/dev/sdh")
		p.aws.Do("ModifyInstanceAttribute", "InstanceId", server, "BlockDeviceMapping.1.DeviceName", "/dev/sdh", "BlockDeviceMapping.1.Ebs.DeleteOnTermination", fmt.Sprint(goesWithIt))
		return
	}
	p.openStack.user.Do(http.MethodPost, "servers/"+server+"/os-volume_attachments", `{"volumeAttachment": {"volumeId": %q}}`, volume)
	time.Sleep(time.Minute)
	p.openStack.Sandbox.Edit("volume", volume, func(fields map[string]any) { fields["_delete_on_termination"] = goesWithIt })
}

// looseVolume is one that no server of the manifest attaches.
func (p *anyCloud) looseVolume(name, spec string) string {
	if p.aws != nil {
		spec += ", zone: eu-west-1a"
	}
	return "Volume " + name + ": " + spec
}

func TestAVolumeOutlivesItsServerAndItsStack(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		stack := func(size, generation int) string {
			return p.manifest(fmt.Sprint("Volume data: sizeGiB: ", size), fmt.Sprint("Server db: generation: ", generation, ", ", p.machine, takesData, onePort))
		}
		p.Apply(stack(2, 0))
		id, first := p.one("volume/data").ID, p.one("server/db").ID
		p.Must(with(stack(3, 1), engine.Request{AllowReplace: rig.AllowAll}))
		rig.Equal(p.t, "the size, and whether the server stayed", []any{field(p.one("volume/data"), "size"), p.one("server/db").ID == first}, "[3 false]")
		p.wantAttached("volume/data", "server/db")
		p.failsUnwritten(strict(stack(2, 1)), `sizeGiB cannot change from "3" to "2"`)

		p.Must(rig.Destroy("s"))
		p.Apply(stack(3, 1))
		p.wantAttached("volume/data", "server/db")
		status := object[*v1alpha1.Volume](p.Apply(stack(3, 1)), "data").Status
		rig.Equal(p.t, "the status", []string{status.ID, status.State, status.ServerID}, fmt.Sprint([]string{id, "in-use", p.one("server/db").ID}))

		p.Apply(strings.Replace(stack(3, 1), "sizeGiB", "retain: false, sizeGiB", 1))
		p.destroyClean()
	})
}

func TestEachServerOfASetKeepsItsOwnVolume(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		set := func(replicas, generation int) rig.Job {
			return with(p.manifest(fmt.Sprintf("ServerSet db: replicas: %d, instances: {'1': {dataVolumes: [{name: data, sizeGiB: 4}]}}, "+
				"template: {generation: %d, %sdataVolumes: [{name: data, sizeGiB: 2, device: /dev/sdf}], %s}", replicas, generation, p.machine, onePort)),
				engine.Request{Prune: true, AllowReplace: rig.AllowAll})
		}
		volumes := func() (found []string) {
			for _, server := range []cloud.Key{"server/db-0", "server/db-1"} {
				volume := server.Part("volume", "data")
				p.wantAttached(volume, server)
				found = append(found, p.one(volume).ID, field(p.one(volume), "size"))
			}
			return found
		}
		status := object[*v1alpha1.ServerSet](p.Must(set(2, 0)), "db").Status
		before := volumes()
		rig.Equal(p.t, "the volumes", before, fmt.Sprint([]string{status.Servers[0].DataVolumeIDs["data"], "2", status.Servers[1].DataVolumeIDs["data"], "4"}))
		for _, job := range []rig.Job{set(2, 1), set(1, 1), set(2, 1)} {
			p.Must(job)
		}
		rig.Equal(p.t, "the volumes after a roll and a scale-in", volumes(), fmt.Sprint(before))
	})
}

func TestAVolumeInUseElsewhereFailsThePlan(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		volume, other := p.looseVolume("data", "sizeGiB: 1"), "Server other: "+p.machine+onePort
		p.Apply(p.manifest(volume, other))
		id := p.one("volume/data").ID
		p.attachByHand(id, p.one("server/other").ID, false)
		p.failsUnwritten(strict(p.manifest(volume, other, "Server db: "+p.machine+takesData+onePort)), "is in use by server/other")
		p.Must(rig.Job{Stack: "s", Request: engine.Request{Disown: true, Targets: []cloud.Key{"volume/data", "server/other"}}})
		p.failsUnwritten(strict(p.manifest("Server db: "+p.machine+strings.Replace(takesData, "ref: data", "id: "+id, 1)+onePort)), "is in use by server ")
	})
}

func TestTwoServersSwapTheirVolumes(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		stack := func(first, second string) string {
			return p.manifest("Volume data: sizeGiB: 1", "Volume logs: sizeGiB: 1",
				"Server a: "+p.machine+strings.Replace(takesData, "ref: data", first, 1)+onePort, "Server b: "+p.machine+strings.Replace(takesData, "ref: data", second, 1)+onePort)
		}
		p.Apply(stack("ref: data", "ref: logs"))
		p.failsUnwritten(strict(stack("ref: data", "id: "+p.one("volume/data").ID)), "is in use by server/a")
		p.Apply(stack("ref: logs", "ref: data"))
		p.wantAttached("volume/data", "server/b")
		p.wantAttached("volume/logs", "server/a")
		p.Apply(strings.Replace(stack("ref: spare", "ref: data"), "{name: logs}", "{name: spare}", 1))
		p.wantAttached("volume/spare", "server/a")
	})
}

func TestARetainedVolumeDoesNotGoWithItsServer(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		p.Apply(p.manifest(p.looseVolume("data", "sizeGiB: 1"), "Server db: "+p.machine+onePort))
		p.attachByHand(p.one("volume/data").ID, p.one("server/db").ID, true)
		p.fails(rig.Destroy("s"), "would delete volume/data")
		p.wantAttached("volume/data", "server/db")
	})
}

func TestAVolumeIsFilledAndAdopted(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		first := p.looseVolume("data", "sizeGiB: 10, image: {name: cirros}")
		if p.aws != nil {
			first = p.looseVolume("data", "sizeGiB: 10, image: {id: "+awssandbox.ImageID+"}")
		}
		p.Apply(p.manifest(first))
		made := p.one("volume/data")
		rig.Equal(p.t, "whether the image filled it", p.either(made, "bootable", "snapshotId") == "true" || strings.HasPrefix(field(made, "snapshotId"), "snap-"), "true")
		if p.aws != nil {
			rig.Equal(p.t, "EBS's defaults", []string{field(made, "volumeType"), field(made, "encrypted")}, "[gp3 true]")
			p.aws.Do("CreateSnapshot", "VolumeId", made.ID)
		} else {
			p.openStack.user.Create("snapshots", `{"snapshot": {"volume_id": %q}}`, made.ID)
		}
		snapshot := p.State().Kind("snapshot")[0].ID
		p.failsUnwritten(strict(p.manifest(first, p.looseVolume("copy", "sizeGiB: 9, snapshot: {id: "+snapshot+"}"))), "at least 10 GiB")
		p.Apply(p.manifest(first, p.looseVolume("copy", "sizeGiB: 10, snapshot: {id: "+snapshot+"}")))
		rig.Equal(p.t, "the copy's source", p.either(p.one("volume/copy"), "snapshot_id", "snapshotId"), snapshot)

		p.Must(rig.Job{Stack: "s", Request: engine.Request{Disown: true, Targets: []cloud.Key{"volume/data"}}})
		p.failsUnwritten(strict(p.manifest("Volume old: sizeGiB: 5, adopt: {id: "+made.ID+"}")), "cannot adopt")
		adopting := p.manifest("Volume old: sizeGiB: 10, adopt: {id: " + made.ID + "}")
		rig.Equal(p.t, "the writes of an adoption", len(p.Apply(adopting).Line.Writes()) <= 3, "true")
		rig.Equal(p.t, "the adopted volume", p.one("volume/old").ID, made.ID)
		p.MustBeQuiet(rig.Job{Manifest: adopting})
	})
}

func TestWhatACloudCannotDoWithAVolumeIsRefused(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		refusals := map[string]string{
			"sizeGiB: 1, encrypted: true": "by the volume's type", "sizeGiB: 1, type: gold": `no "gold"`, "sizeGiB: 1, zone: mars": `no "mars"`, "sizeGiB: 1, tags: [a]": "no tags",
		}
		if p.aws != nil {
			refusals = map[string]string{
				"sizeGiB: 1": "nothing tells which", "sizeGiB: 1, type: gold": `no type "gold"`, "sizeGiB: 8, type: io2, zone: eu-west-1a": "needs aws.iops",
				"sizeGiB: 1, type: st1, zone: eu-west-1a": "from 125",
			}
			p.failsUnwritten(strict(p.manifest("Volume data: sizeGiB: 1, zone: eu-west-1b", "Server db: zone: eu-west-1a, "+p.machine+takesData+onePort)), "cannot leave its zone")
		}
		for spec, want := range refusals {
			p.failsUnwritten(strict(p.manifest("Volume data: "+spec)), want)
		}
	})
}

func TestOnlyOneServerAttachesAVolume(t *testing.T) {
	_, err := manifest.Parse("stack.yaml", []byte(rig.Manifest("s", rig.LAN, "Volume data: sizeGiB: 1",
		"ServerSet db: replicas: 2, template: {"+rig.Tiny+takesData+onePort+"}")), manifest.Options{})
	if !strings.Contains(fmt.Sprint(err), "every server of the set would have volume data") {
		t.Fatal(err)
	}
}

func TestAnAdoptedVolumeLosesOnlyTheLabelsThatItsManifestHasListed(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		id := p.user.Create("volumes", `{"volume": {"size": 1, "name": "old", "description": "theirs", "metadata": {"team": "a"}}}`)
		for _, c := range []struct{ labels, want string }{
			{", displayName: old", "[old theirs]"}, {"", "[s-data theirs]"}, {", description: ours", "[s-data ours]"}, {"", "[s-data ]"},
		} {
			manifest := rig.Manifest("s", "Volume data: sizeGiB: 1, adopt: {id: "+id+"}"+c.labels)
			// Each run's first write of the record fails.
			failed := false
			p.Must(rig.Job{Manifest: manifest, Inject: func(call wire.Call) wire.Fault {
				if failed || !strings.HasSuffix(call.Name, "/metadata") {
					return wire.NoFault
				}
				failed = true
				return wire.ServerError
			}})
			rig.Equal(p.t, "the name and description", []string{field(p.byID(id), "name"), field(p.byID(id), "description")}, c.want)
			p.MustBeQuiet(rig.Job{Manifest: manifest})
		}
		p.Must(rig.Job{Stack: "s", Request: engine.Request{Disown: true}})
		rig.Equal(p.t, "the metadata", field(p.byID(id), "metadata"), "map[team:a]")
	})
}
