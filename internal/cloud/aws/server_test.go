package aws_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
)

var allowReplace = engine.Request{AllowReplace: func(cloud.Key) bool { return true }}

func TestAReplacementKeepsInterfaceAndAddressAndNeedsConsent(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(publicServer)
		old, port, address := a.marked("server/web").ID, a.marked("server/web/port/main").ID, a.marked("server/web/port/main/ip").ID
		newer := edit(publicServer, sandbox.ImageID, sandbox.SecondImageID)
		a.fail(newer, engine.Request{}, "has to be replaced; allow that")
		a.Configure(func(o *sandbox.Options) { o.Denied = []string{"RunInstances"} })
		a.fail(newer, allowReplace, old+" stays")
		a.Configure(func(o *sandbox.Options) { o.Denied = nil })

		a.succeed(newer, allowReplace)
		a.equal("the image", text(a.marked("server/web"), "imageId"), sandbox.SecondImageID)
		a.equal("the interface", text(a.marked("server/web"), "networkInterfaceSet", "networkInterfaceId"), port)
		a.equal("its address", text(a.marked("server/web/port/main"), "association", "allocationId"), address)
		a.quiet(newer)
		a.destroy()
	})
}

func TestASetsSubnetFollowsItsZoneAndEditingZonesMovesNothing(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := site + object("ServerGroup", "apart", "policy: AntiAffinity") + object("ServerSet", "web",
			"replicas: 3, zones: [eu-west-1b, eu-west-1a], template: {IMAGE, serverGroup: {ref: apart}, ports: [{name: main, network: {ref: vpc}}]}")
		a.apply(manifest)
		for i, subnet := range []string{"b", "a", "b"} {
			server := a.marked(fmt.Sprint("server/web-", i))
			a.equal("the subnet", text(server, "subnetId"), a.marked("network/vpc/subnet/"+subnet).ID)
			a.equal("the placement group", text(server, "placement", "groupName"), text(a.marked("servergroup/apart"), "groupName"))
		}
		a.quiet(edit(manifest, "[eu-west-1b, eu-west-1a]", "[eu-west-1a]"))
		a.succeed(edit(manifest, "replicas: 3", "replicas: 1"), engine.Request{Prune: true})
		a.equal("the count of instances and interfaces", len(a.all("instance"))+len(a.all("network-interface")), 2)
		a.destroy()
	})
}

func TestLaunchOptionsReachTheInstanceAndUserDataStaysHidden(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := edit(oneServer, "ports:", `userData: {value: hunter2}, rootVolume: {sizeGiB: 40, type: gp3, retain: true}, metadata: {team: a},
  aws: {instanceProfile: web, requireIMDSv2: false, metadataHopLimit: 3}, ports:`)
		a.apply(manifest)
		server := a.marked("server/web")
		data := must(a.ec2.DescribeInstanceAttribute(a.ctx, &ec2.DescribeInstanceAttributeInput{InstanceId: &server.ID, Attribute: types.InstanceAttributeNameUserData}))
		a.equal("the user data", *data.UserData.Value, base64.StdEncoding.EncodeToString([]byte("hunter2")))
		a.equal("the options", []string{text(server, "metadataOptions", "httpTokens"), text(server, "metadataOptions", "httpPutResponseHopLimit"), text(server, "tagSet", "team")},
			[]string{"optional", "3", "a"})
		a.equal("the profile", strings.HasSuffix(text(server, "iamInstanceProfile", "arn"), "/web"), true)
		a.quiet(manifest)

		told := ""
		for _, step := range a.apply(edit(manifest, "hunter2", "hunter3")).Steps {
			told += fmt.Sprint(step.Warnings, step.Changes)
		}
		a.wroteNothing()
		if !strings.Contains(told, "userData differs") || strings.Contains(told+text(server, "tagSet"), "hunter") {
			a.Errorf("the plan says %s, and the tags are %s", told, text(server, "tagSet"))
		}
		a.fail(edit(manifest, "type: gp3", "type: gp2"), engine.Request{}, "rootVolume cannot change in place")

		a.succeed("", engine.Request{Destroy: true})
		if left := a.Records(); len(left) != 1 || text(left[0], "size") != "40" || text(left[0], "volumeType") != "gp3" {
			a.Errorf("what is left is %v", left)
		}
	})
}

func TestPortsAndVolumesComeAndGoOnALiveServer(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		volume := func() string {
			return *must(a.ec2.CreateVolume(a.ctx, &ec2.CreateVolumeInput{AvailabilityZone: new("eu-west-1a"), Size: new(int32(1))})).VolumeId
		}
		ours, theirs := volume(), volume()
		before := a.Records()
		a.apply(oneServer)
		server := a.marked("server/web").ID
		must(a.ec2.AttachVolume(a.ctx, &ec2.AttachVolumeInput{InstanceId: &server, VolumeId: &theirs, Device: new("/dev/sdg")}))
		holders := func() (ids []string) {
			for _, id := range []string{ours, theirs} {
				for _, attachment := range must(a.ec2.DescribeVolumes(a.ctx, &ec2.DescribeVolumesInput{VolumeIds: []string{id}})).Volumes[0].Attachments {
					ids = append(ids, *attachment.VolumeId)
				}
			}
			return ids
		}

		more := edit(oneServer, "ports: [", "volumes: [{volume: {id: "+ours+"}, device: /dev/sdf}], ports: [{name: x, "+onA+"}, {name: z, "+onA+"}, ")
		a.apply(more)
		for _, port := range []string{"main", "x", "z"} {
			a.equal("the instance of port "+port, text(a.marked("server/web/port/"+port), "attachment", "instanceId"), server)
		}
		a.equal("the attached volumes", holders(), []string{ours, theirs})
		a.quiet(more)

		a.apply(oneServer)
		a.equal("the count of interfaces", len(a.all("network-interface")), 1)
		a.equal("the attached volumes at the end", holders(), []string{theirs})
		a.fail(edit(oneServer, "name: main", "name: other"), engine.Request{}, "first port cannot change in place")
		a.destroy(before...)
	})
}

func TestAnInterfaceChangesInPlaceAndKeepsItsFirstAddress(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := func(spec string) string {
			return site + object("SecurityGroup", "web", "") + object("Port", "p", "network: {ref: vpc}, "+spec)
		}
		addresses := func(spec string) (all []string) {
			for _, address := range statusOf[*v1alpha1.Port](a.apply(manifest(spec)), "p").Status.Addresses {
				all = append(all, address.Address)
			}
			a.quiet(manifest(spec))
			return all
		}
		a.equal("the addresses", addresses("addresses: [{address: 10.0.0.200}, {address: 10.0.0.10}], securityGroups: [{ref: web}], description: one"),
			[]string{"10.0.0.10", "10.0.0.200"})
		port := a.marked("port/p")
		a.equal("its group and description", []string{text(port, "groupSet", "groupId"), text(port, "description")}, []string{a.marked("securitygroup/web").ID, "one"})

		a.equal("the address that is left", addresses(onA), []string{"10.0.0.200"})
		a.equal("its group", text(a.marked("port/p"), "groupSet", "groupName"), "default")
		a.equal("the count of addresses", len(addresses("addresses: [{address: 10.0.0.200}, {address: 10.0.0.11}, {subnet: {ref: vpc/a}}]")), 3)
		a.equal("the interface", a.marked("port/p").ID, port.ID)
		a.fail(manifest("addresses: [{address: 10.0.0.11}]"), engine.Request{}, "first address cannot change")
		a.fail(manifest("addresses: [{subnet: {ref: vpc/b}}]"), engine.Request{}, "subnet cannot change")
		a.fail(manifest("addresses: [{subnet: {ref: vpc/a}}, {subnet: {ref: vpc/b}}]"), engine.Request{}, "on one subnet")
	})
}

func TestAStoppedServerStaysAndDriftIsRepaired(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(publicServer)
		server, port, address := a.marked("server/web").ID, a.marked("server/web/port/main").ID, a.marked("server/web/port/main/ip")
		must(a.ec2.StopInstances(a.ctx, &ec2.StopInstancesInput{InstanceIds: []string{server}}))
		must(a.ec2.DisassociateAddress(a.ctx, &ec2.DisassociateAddressInput{AssociationId: new(text(address, "associationId"))}))
		must(a.ec2.DeleteTags(a.ctx, &ec2.DeleteTagsInput{Resources: []string{port}, Tags: []types.Tag{{Key: new("berth.dev/stack")}, {Key: new("Name")}}}))
		must(a.ec2.ModifyNetworkInterfaceAttribute(a.ctx, &ec2.ModifyNetworkInterfaceAttributeInput{
			NetworkInterfaceId: &port, SourceDestCheck: &types.AttributeBooleanValue{Value: new(false)},
		}))
		status := statusOf[*v1alpha1.Server](a.apply(publicServer), "web").Status
		a.equal("the server", []any{status.ID, status.State}, []any{server, "stopped"})
		now := a.marked("server/web/port/main")
		a.equal("its interface", []string{text(now, "association", "allocationId"), text(now, "sourceDestCheck"), text(now, "tagSet", "Name"), text(now, "tagSet", "berth.dev/stack")},
			[]string{address.ID, "true", "shop-web-main", "shop"})
	})
}

func TestAPoolThatTheStackKeepsLendsItsMembers(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := edit(site, "zone: eu-west-1a", "zone: eu-west-1a, aws: {mapPublicIPOnLaunch: true}") +
			object("PortPool", "fixed", "subnet: {ref: vpc/a}, addresses: [10.0.0.21, 10.0.0.22]") +
			object("PublicIPPool", "known", "size: 1, aws: {publicIPv4Pool: {id: "+sandbox.PoolID+"}}") +
			object("Server", "web", "IMAGE, ports: [{name: main, from: {pool: {ref: fixed}}, publicIP: {from: {pool: {ref: known}}}}]")
		a.equal("the addresses", statusOf[*v1alpha1.Server](a.apply(manifest), "web").Status.Addresses, []v1alpha1.Address{
			{Type: v1alpha1.InternalIP, Address: "10.0.0.21"},
			{Type: v1alpha1.ExternalIP, Address: text(a.marked("publicippool/known/member/0"), "publicIp"), Source: sandbox.PoolID},
		})
		a.equal("the count of Amazon addresses ever", a.AmazonAddressesEver(), 0)
		a.quiet(manifest)
		a.destroy()
	})
}

func TestARootVolumeGoesWithItsServerWhateverTheImageSays(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		a.apply(edit(oneServer, sandbox.ImageID, sandbox.SecondImageID))
		a.destroy()
	})
}

func TestALaunchWorksWhereTheAccountShowsTagsInMetadata(t *testing.T) {
	inAccount(t, sandbox.Options{TagsInMetadata: true}, func(a *account) {
		a.apply(oneServer)
		a.succeed(with(edit(oneServer, "t3.large", "t3.small"), "generation: 1"), allowReplace)
		a.equal("the instance type", text(a.marked("server/web"), "instanceType"), "t3.small")
	})
}
