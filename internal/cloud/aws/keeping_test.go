package aws_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
)

func (a *account) untag(id, key string) {
	must(a.ec2.DeleteTags(a.ctx, &ec2.DeleteTagsInput{Resources: []string{id}, Tags: []types.Tag{{Key: &key}}}))
}

func TestWhatWasAttachedByHandMovesToTheSuccessor(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(oneServer)
		old, port := a.marked("server/web").ID, a.othersInterface(a.marked("network/vpc/subnet/a").ID, "")
		volume := *must(a.ec2.CreateVolume(a.ctx, &ec2.CreateVolumeInput{AvailabilityZone: new("eu-west-1a"), Size: new(int32(1))})).VolumeId
		must(a.ec2.AttachVolume(a.ctx, &ec2.AttachVolumeInput{InstanceId: &old, VolumeId: &volume, Device: new("/dev/sdh")}))
		attached := must(a.ec2.AttachNetworkInterface(a.ctx, &ec2.AttachNetworkInterfaceInput{InstanceId: &old, NetworkInterfaceId: &port, DeviceIndex: new(int32(1))}))
		must(a.ec2.ModifyNetworkInterfaceAttribute(a.ctx, &ec2.ModifyNetworkInterfaceAttributeInput{
			NetworkInterfaceId: &port, Attachment: &types.NetworkInterfaceAttachmentChanges{AttachmentId: attached.AttachmentId, DeleteOnTermination: new(true)},
		}))
		a.fail(edit(oneServer, "name: main, "+onA, "name: other, addresses: [{subnet: {ref: vpc/b}}]"), allowReplace, "cannot move from eu-west-1a to eu-west-1b", volume, port)
		a.wroteNothing()

		next := with(oneServer, "generation: 1")
		if told := a.warnings(next); !strings.Contains(told, "moves to the successor: volume "+volume+", port "+port) {
			a.Errorf("the plan warns: %s", told)
		}
		a.succeed(next, allowReplace)
		successor := a.marked("server/web").ID
		disk := must(a.ec2.DescribeVolumes(a.ctx, &ec2.DescribeVolumesInput{VolumeIds: []string{volume}})).Volumes[0].Attachments[0]
		eni := must(a.ec2.DescribeNetworkInterfaces(a.ctx, &ec2.DescribeNetworkInterfacesInput{NetworkInterfaceIds: []string{port}})).NetworkInterfaces[0]
		a.equal("where they are", []any{successor != old, *disk.InstanceId, *disk.Device, *eni.Attachment.InstanceId}, []any{true, successor, "/dev/sdh", successor})
		a.equal("whether a record is left", strings.Contains(fmt.Sprint(a.Records()), "berth.dev/move."), false)
		a.quiet(next)
	})
}

func TestARetainedDiskIsMarkedAndItsCopyIsNot(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := with(oneServer, "tags: [team=a], rootVolume: {sizeGiB: 10, retain: true}")
		a.apply(manifest)
		disk := a.marked("server/web/root")
		// Without these, it is a server from before they were written.
		a.untag(disk.ID, "berth.dev/mark")
		a.untag(a.marked("server/web").ID, "berth.dev/set.tagKeys")
		a.quiet(manifest)
		a.succeed("", engine.Request{Destroy: true})
		a.equal("the marked disk", a.marked("server/web/root").ID, disk.ID)

		restored := must(a.ec2.CreateVolume(a.ctx, &ec2.CreateVolumeInput{
			AvailabilityZone: new("eu-west-1a"), Size: new(int32(10)), TagSpecifications: tagged(types.ResourceTypeVolume, "berth.dev/mark", text(disk, "tagSet", "berth.dev/mark")),
		}))
		surveyed := slices.DeleteFunc(must(a.driver().Survey(a.ctx)).Items, func(item *inventory.Item) bool { return item.Type != cloud.TypeVolume || item.Mark == nil })
		a.equal("the marked disks of the audit", cloud.Each(surveyed, func(item *inventory.Item) string { return item.ID }), []string{disk.ID})
		a.succeed("", engine.Request{Destroy: true, IncludeRetained: true})
		a.equal("what is left", []any{len(a.Records()), a.Records()[0].ID}, []any{1, *restored.VolumeId})
	})
}

func TestAddingARootVolumeExtendsTheImages(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(oneServer)
		disk := a.all("volume")[0].ID
		a.fail(with(oneServer, "rootVolume: {sizeGiB: 4}"), allowReplace, "cannot shrink")
		a.fail(with(oneServer, "rootVolume: {sizeGiB: 20000}"), allowReplace, "at most 16384 GiB")
		a.apply(with(oneServer, "rootVolume: {sizeGiB: 20, retain: true}"))
		a.equal("the disk", []string{a.marked("server/web/root").ID, text(a.all("volume")[0], "size")}, []string{disk, "20"})
	})
}

func TestAServerThatCannotBeTerminatedKeepsItsWayOut(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(edit(oneServer, "subnets: [{ref: vpc/a}, {ref: vpc/b}]", "subnets: [{ref: vpc/b}]") +
			object("Router", "inner", "gateway: {nat: {subnet: {ref: vpc/b}}}, subnets: [{ref: vpc/a}]"))
		before := a.Records()
		a.withheld = []string{"ec2:TerminateInstances"}
		a.fail("", engine.Request{Destroy: true}, "server/web", "UnauthorizedOperation")
		a.equal("what is left", a.Records(), before)
	})
}

func TestAProtectedBalancerStaysWholeAndItsListenerCanBeRenamed(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := site + object("LoadBalancer", "front", "subnets: [{ref: vpc/a}], publicIP: {}, listeners: [{name: old, port: 80, members: [{address: 10.0.0.9}]}]")
		a.apply(manifest)
		count := len(a.Records())
		a.apply(edit(manifest, "name: old", "name: new"))
		a.equal("the count of resources, and whether one has the old name", []any{len(a.Records()), strings.Contains(fmt.Sprint(a.Records()), "/old")}, []any{count, false})

		must(a.elb.ModifyLoadBalancerAttributes(a.ctx, &elb.ModifyLoadBalancerAttributesInput{
			LoadBalancerArn: new(a.marked("loadbalancer/front").ID), Attributes: []elbtypes.LoadBalancerAttribute{{Key: new("deletion_protection.enabled"), Value: new("true")}},
		}))
		a.fail("", engine.Request{Destroy: true}, "has deletion protection; lift that first")
		a.wroteNothing()
	})
}

func TestDroppedSettingsAndMetadataAreTakenBack(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(with(edit(oneServer, "cidrs: [10.0.0.0/16]", "cidrs: [10.0.0.0/16], dnsHostnames: true"), "metadata: {team: a}"))
		a.apply(oneServer)
		vpc := must(a.ec2.DescribeVpcAttribute(a.ctx, &ec2.DescribeVpcAttributeInput{VpcId: new(a.marked("network/vpc").ID), Attribute: types.VpcAttributeNameEnableDnsHostnames}))
		a.equal("what is left of them", []any{*vpc.EnableDnsHostnames.Value, text(a.marked("server/web"), "tagSet", "team")}, []any{false, ""})
		a.quiet(oneServer)
	})
}

func TestAnAttributeThatWasEditedByHandIsHealedOnlyIfTheManifestWritesIt(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(site)
		vpc := new(a.marked("network/vpc").ID)
		turnOn := func() {
			must(a.ec2.ModifyVpcAttribute(a.ctx, &ec2.ModifyVpcAttributeInput{VpcId: vpc, EnableDnsHostnames: &types.AttributeBooleanValue{Value: new(true)}}))
		}
		turnOn()
		a.withheld = []string{"ec2:DescribeVpcAttribute"}
		a.quiet(site)

		off := edit(site, "cidrs: [10.0.0.0/16]", "cidrs: [10.0.0.0/16], dnsHostnames: false")
		a.withheld = nil
		a.apply(off)
		turnOn()
		a.withheld = []string{"ec2:DescribeVpcAttribute"}
		a.fail(off, engine.Request{}, "DescribeVpcAttribute", "Allow the action in the IAM policy")
		a.wroteNothing()
		a.withheld = nil
		a.apply(off)
		now := must(a.ec2.DescribeVpcAttribute(a.ctx, &ec2.DescribeVpcAttributeInput{VpcId: vpc, Attribute: types.VpcAttributeNameEnableDnsHostnames}))
		a.equal("DNS host names", *now.EnableDnsHostnames.Value, false)
	})
}
