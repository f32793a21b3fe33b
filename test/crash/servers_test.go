package crash

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/test/rig"
)

// serverScenarios change a server that has a disk to lose: in place, by a replacement, and by one that has to be undone.
func serverScenarios() []scenario {
	before, base := file("testdata/disks.yaml"), scenario{stack: "disks", newCloud: withOwnVolume}
	resized := strings.NewReplacer("m1.tiny", "m1.small", "sizeGiB: 5", "sizeGiB: 8, retain: true", "[old]", "[new]", "{name: main, cidr", "{name: front, cidr").Replace(before)
	replaced := strings.NewReplacer("cirros", "cirros-next", "sizeGiB: 5", "sizeGiB: 5, retain: true").Replace(before)
	replacement := func(name string, configure func(*sandbox.Options)) scenario {
		s := change(name, base, before, replaced)
		prepare := s.prepare
		s.prepare = func(c *trialCloud) rig.Job {
			job := prepare(c)
			c.attachOwnVolume("server/db")
			return job
		}
		s.newCloud = func(t *testing.T, seed uint64) *trialCloud {
			c := withOwnVolume(t, seed)
			c.openStack.Sandbox.Configure(configure)
			return c
		}
		return s
	}
	rollback := replacement("rollback", func(o *sandbox.Options) { o.FailImage = "cirros-next" })
	rollback.ends = "is back as it was"
	return []scenario{
		change("resize", base, before, resized),
		replacement("replace", func(*sandbox.Options) {}),
		replacement("replace-without-room", func(o *sandbox.Options) { o.Quotas = map[string]int{"instances": 1} }),
		rollback,
	}
}

func withOwnVolume(t *testing.T, seed uint64) *trialCloud {
	c := openStack(t, seed)
	c.openStack.Client("lab").Create("volumes", `{"volume": {"name": "by-hand", "size": 1}}`)
	return c
}

func (c *trialCloud) attachOwnVolume(server cloud.Key) {
	client := c.openStack.Client("lab")
	client.Do(http.MethodPost, "servers/"+c.State().Marked(server)[0].ID+"/os-volume_attachments",
		`{"volumeAttachment": {"volumeId": %q}}`, client.List("volumes?name=by-hand")[0].ID)
	time.Sleep(time.Minute)
}

// awsServerScenarios resize a server, and replace one that has a volume which was attached by hand.
func awsServerScenarios() []scenario {
	before, base := file("testdata/aws-disks.yaml"), scenario{stack: "disks", newCloud: amazon, tokenless: true, polls: true}
	resized := strings.NewReplacer("t3.micro", "t3.large", "sizeGiB: 10", "sizeGiB: 12, retain: true", "[old=1]", "[new=1]",
		"{name: main, cidr", "{name: front, cidr", "lan/main", "lan/front").Replace(before)
	replacement := change("aws-replace", base, before, strings.NewReplacer("abcdef0", "abcdef1", "sizeGiB: 10", "sizeGiB: 10, retain: true").Replace(before))
	replacement.newCloud = func(t *testing.T, seed uint64) *trialCloud {
		c := amazon(t, seed)
		c.aws.Do("CreateVolume", "AvailabilityZone", "eu-west-1a", "Size", "1")
		return c
	}
	prepare := replacement.prepare
	replacement.prepare = func(c *trialCloud) rig.Job {
		volume := c.State().Kind("volume")[0].ID
		job := prepare(c)
		server := c.State().Marked("server/db")[0].ID
		c.aws.Do("AttachVolume", "InstanceId", server, "VolumeId", volume, "Device", "/dev/sdf")
		c.aws.Do("ModifyInstanceAttribute", "InstanceId", server, "BlockDeviceMapping.1.DeviceName", "/dev/sdf", "BlockDeviceMapping.1.Ebs.DeleteOnTermination", "true")
		return job
	}
	return []scenario{change("aws-resize", base, before, resized), replacement}
}
