package aws_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/sandbox/aws"
)

func TestTerminatedInstanceStaysListedAndLeavesWhatItWasGiven(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		given := a.eni(subnet)
		input := launchOn(given)
		input.NetworkInterfaces[0].DeleteOnTermination = new(true)
		refused(a, "InvalidParameterCombination", a.ec2.RunInstances, input)
		input = launchOn(given, nil)
		input.NetworkInterfaces[1].SubnetId = subnet
		id := a.run(input)
		equal(a, "state", a.instance(id).State.Name, "pending")
		refused(a, "InvalidNetworkInterface.InUse", a.ec2.RunInstances, launchOn(given))
		settle()
		equal(a, "state", a.instance(id).State.Name, "running")
		a.terminate(id)
		equal(a, "state", a.instance(id).State.Name, "shutting-down")
		refused(a, "InvalidNetworkInterface.InUse", a.ec2.DeleteNetworkInterface, ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: given})
		settle()
		equal(a, "state", a.instance(id).State.Name, "terminated")
		equal(a, "given interface", a.describeENI(given).Status, "available")
		equal(a, "instances, interfaces, volumes", []int{a.count("instance"), a.count("network-interface"), a.count("volume")}, []int{0, 1, 0})
		time.Sleep(time.Hour)
		refused(a, "InvalidInstanceID.NotFound", a.ec2.DescribeInstances, ec2.DescribeInstancesInput{InstanceIds: []string{*id}})
	})
}

func TestAttachAndDetachInterfaces(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc, subnet := a.network()
		primary, second := a.eni(subnet), a.eni(subnet)
		id := a.run(launchOn(primary))
		attach := func(eni *string, index int32) ec2.AttachNetworkInterfaceInput {
			return ec2.AttachNetworkInterfaceInput{InstanceId: id, NetworkInterfaceId: eni, DeviceIndex: &index}
		}
		refused(a, "IncorrectInstanceState", a.ec2.AttachNetworkInterface, attach(second, 1))
		settle()
		refused(a, "InvalidParameterCombination", a.ec2.AttachNetworkInterface, attach(a.eni(a.subnet(vpc, "10.0.1.0/24", "b")), 1))
		attachment := ok(a, a.ec2.AttachNetworkInterface, attach(second, 1)).AttachmentId
		refused(a, "AttachmentLimitExceeded", a.ec2.AttachNetworkInterface, attach(a.eni(subnet), 2))
		refused(a, "PrivateIpAddressLimitExceeded", a.ec2.AssignPrivateIpAddresses, ec2.AssignPrivateIpAddressesInput{NetworkInterfaceId: second, SecondaryPrivateIpAddressCount: new(int32(2))})
		own := a.describeENI(primary).Attachment.AttachmentId
		refused(a, "OperationNotPermitted", a.ec2.DetachNetworkInterface, ec2.DetachNetworkInterfaceInput{AttachmentId: own})
		ok(a, a.ec2.DetachNetworkInterface, ec2.DetachNetworkInterfaceInput{AttachmentId: attachment})
		equal(a, "status", a.describeENI(second).Attachment.Status, "detaching")
		settle()
		equal(a, "status", a.describeENI(second).Status, "available")
		ok(a, a.ec2.ModifyNetworkInterfaceAttribute, ec2.ModifyNetworkInterfaceAttributeInput{NetworkInterfaceId: primary,
			Attachment: &types.NetworkInterfaceAttachmentChanges{AttachmentId: own, DeleteOnTermination: new(true)}})
		a.terminate(id)
		settle()
		refused(a, "InvalidNetworkInterfaceID.NotFound", a.ec2.DeleteNetworkInterface, ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: primary})
	})
}

func TestLaunchTokens(t *testing.T) {
	simulate(t, calm, func(a *account) {
		vpc, subnet := a.network()
		with := func(input ec2.RunInstancesInput) ec2.RunInstancesInput {
			input.ClientToken = new("token")
			return input
		}
		input := with(launchOn(a.eni(subnet)))
		id := a.run(input)
		equal(a, "repeated", a.run(input), id)
		refused(a, "IdempotentParameterMismatch", a.ec2.RunInstances, with(launchIn(subnet)))
		a.run(with(launchIn(a.subnet(vpc, "10.0.1.0/24", "b"))))
		equal(a, "one in each zone", len(ok(a, a.ec2.DescribeInstances, ec2.DescribeInstancesInput{Filters: filter("client-token", "token")}).Reservations), 2)
		a.terminate(id)
		time.Sleep(23 * time.Hour)
		refused(a, "IdempotentInstanceTerminated", a.ec2.RunInstances, input)
		time.Sleep(2 * time.Hour)
		equal(a, "an expired token launches", *a.run(input) != *id, true)
		input.ClientToken = new(strings.Repeat("t", 65))
		refused(a, "InvalidParameterValue", a.ec2.RunInstances, input)
	})
}

func TestInterfaceTokenOutlivesTheInterface(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		input := ec2.CreateNetworkInterfaceInput{SubnetId: subnet, ClientToken: new("token")}
		create := func() *string { return ok(a, a.ec2.CreateNetworkInterface, input).NetworkInterface.NetworkInterfaceId }
		id := create()
		equal(a, "repeated", create(), id)
		ok(a, a.ec2.DeleteNetworkInterface, ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: id})
		equal(a, "repeated after deletion", create(), id)
		equal(a, "interfaces", a.count("network-interface"), 0)
		input.Description = new("other")
		refused(a, "IdempotentParameterMismatch", a.ec2.CreateNetworkInterface, input)
	})
}

func TestLaunchChecksAndKeepsItsOptions(t *testing.T) {
	simulate(t, aws.Options{Lag: -1, NoThrottling: true, InstanceProfiles: []string{"node"}}, func(a *account) {
		_, subnet := a.network()
		input := launchIn(subnet)
		input.KeyName, input.Placement = new("key"), &types.Placement{GroupName: new("apart")}
		input.IamInstanceProfile = &types.IamInstanceProfileSpecification{Name: new("other")}
		input.MetadataOptions = &types.InstanceMetadataOptionsRequest{HttpTokens: "required"}
		input.UserData = new(base64.StdEncoding.EncodeToString(make([]byte, 16385)))
		refused(a, "InvalidPlacementGroup.Unknown", a.ec2.RunInstances, input)
		ok(a, a.ec2.CreatePlacementGroup, ec2.CreatePlacementGroupInput{GroupName: new("apart"), Strategy: "spread"})
		refused(a, "InvalidParameterValue", a.ec2.RunInstances, input)
		input.IamInstanceProfile.Name = new("node")
		refused(a, "InvalidKeyPair.NotFound", a.ec2.RunInstances, input)
		ok(a, a.ec2.ImportKeyPair, ec2.ImportKeyPairInput{KeyName: new("key"), PublicKeyMaterial: []byte("ssh-ed25519 AAAA")})
		refused(a, "InvalidParameterValue", a.ec2.RunInstances, input)
		input.UserData = new("aGk=")
		id := a.run(input)
		got := a.instance(id)
		equal(a, "options", []string{*got.KeyName, *got.Placement.GroupName, *got.IamInstanceProfile.Arn, string(got.MetadataOptions.HttpTokens)},
			[]string{"key", "apart", "arn:aws:iam::" + aws.AccountID + ":instance-profile/node", "required"})
		equal(a, "user data", ok(a, a.ec2.DescribeInstanceAttribute, ec2.DescribeInstanceAttributeInput{InstanceId: id, Attribute: "userData"}).UserData.Value, input.UserData)
		refused(a, "InvalidPlacementGroup.InUse", a.ec2.DeletePlacementGroup, ec2.DeletePlacementGroupInput{GroupName: new("apart")})
		ok(a, a.ec2.ModifyInstanceAttribute, ec2.ModifyInstanceAttributeInput{InstanceId: id, DisableApiTermination: &types.AttributeBooleanValue{Value: new(true)}})
		refused(a, "OperationNotPermitted", a.ec2.TerminateInstances, ec2.TerminateInstancesInput{InstanceIds: []string{*id}})
	})
}

func TestVolumes(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		input, root := launchIn(subnet), &types.EbsBlockDevice{VolumeSize: new(int32(4)), DeleteOnTermination: new(false)}
		input.BlockDeviceMappings = []types.BlockDeviceMapping{{DeviceName: new("/dev/xvda"), Ebs: root}}
		input.TagSpecifications = tagged("volume", "role", "root")
		refused(a, "InvalidBlockDeviceMapping", a.ec2.RunInstances, input)
		*root.VolumeSize = 80
		id := a.run(input)
		data := ok(a, a.ec2.CreateVolume, ec2.CreateVolumeInput{AvailabilityZone: new("eu-west-1a"), Size: new(int32(1))}).VolumeId
		attach := ec2.AttachVolumeInput{InstanceId: id, VolumeId: data, Device: new("/dev/sdf")}
		refused(a, "IncorrectState", a.ec2.AttachVolume, attach)
		settle()
		ok(a, a.ec2.AttachVolume, attach)
		equal(a, "devices", len(a.instance(id).BlockDeviceMappings), 2)
		ok(a, a.ec2.DetachVolume, ec2.DetachVolumeInput{VolumeId: data})
		refused(a, "VolumeInUse", a.ec2.DeleteVolume, ec2.DeleteVolumeInput{VolumeId: data})
		a.terminate(id)
		settle()
		ok(a, a.ec2.DeleteVolume, ec2.DeleteVolumeInput{VolumeId: data})
		kept := ok(a, a.ec2.DescribeVolumes, ec2.DescribeVolumesInput{Filters: filter("tag:role", "root")}).Volumes[0]
		equal(a, "root volume", []any{*kept.Size, kept.State}, []any{int32(80), types.VolumeStateAvailable})
	})
}

func TestLaunchesThatFail(t *testing.T) {
	simulate(t, aws.Options{Lag: -1, FailLaunches: 1, FullZones: []string{"eu-west-1b"}, Quotas: aws.Quotas{Instances: 2}}, func(a *account) {
		vpc, subnet := a.network()
		refused(a, "InsufficientInstanceCapacity", a.ec2.RunInstances, launchIn(a.subnet(vpc, "10.0.1.0/24", "b")))
		failed, sound := a.run(launchIn(subnet)), a.run(launchIn(subnet))
		refused(a, "InstanceLimitExceeded", a.ec2.RunInstances, launchIn(subnet))
		settle()
		equal(a, "failed", []string{string(a.instance(failed).State.Name), *a.instance(failed).StateReason.Code}, []string{"terminated", "Server.InternalError"})
		equal(a, "sound", a.instance(sound).State.Name, "running")
	})
}
