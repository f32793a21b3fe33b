package aws_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

// with adds settings to the one server of a manifest.
func with(manifest, settings string) string { return edit(manifest, "ports:", settings+", ports:") }

func TestAReplacementThatIsSureToFailIsRefusedBeforeAnyWrite(t *testing.T) {
	inAccount(t, sandbox.Options{NotOffered: map[string][]string{"eu-west-1a": {"m5.large"}}}, func(a *account) {
		manifest := edit(oneServer, onA, "addresses: [{address: 10.0.0.10, subnet: {ref: vpc/a}}, {address: 10.0.0.11}, {address: 10.0.0.12}]") +
			object("ServerGroup", "close", "policy: Affinity")
		a.apply(manifest)
		volume := func(root, ebs string) string {
			return with(manifest, "rootVolume: {"+root+"}, aws: {rootVolume: {"+ebs+"}}")
		}
		for changed, words := range map[string]string{
			edit(manifest, "t3.large", "t3.micro"):                     "t3.micro takes 2 addresses on a port, and port main has 3",
			edit(manifest, "t3.large", "m5.large"):                     "eu-west-1a does not offer m5.large; use another instance type, or one of the zones that do: [eu-west-1b, eu-west-1c]",
			with(manifest, "generation: 1, serverGroup: {ref: close}"): "t3.large cannot be in a cluster placement group",
			volume("sizeGiB: 4", ""):                                   "at least 8 GiB",
			volume("sizeGiB: 20, type: io2", ""):                       "io2 needs aws.rootVolume.iops",
			volume("sizeGiB: 20, type: io1", "iops: 1001"):             "at most 1000 IOPS",
			volume("sizeGiB: 20, type: gp3", "iops: 100"):              "iops is from 3000 to 80000, not 100",
			volume("sizeGiB: 20, type: gp3", "throughput: 751"):        "needs at least 3004 IOPS",
			volume("sizeGiB: 20", "throughput: 200"):                   "gp2 takes no aws.rootVolume.throughput",
			volume("sizeGiB: 20000", ""):                               "from 1 to 16384, not 20000",
			volume("sizeGiB: 200, type: st1", ""):                      `cannot boot from a volume of type "st1"`,
		} {
			a.fail(changed, engine.Request{Replace: []cloud.Key{"server/web"}}, words)
			a.wroteNothing()
		}
	})
}

func TestATypeThatTheZoneLacksIsRefusedBeforeTheNetworkIsMade(t *testing.T) {
	inAccount(t, sandbox.Options{NotOffered: map[string][]string{"eu-west-1a": {"t3.large"}}}, func(a *account) {
		a.fail(oneServer, engine.Request{}, "eu-west-1a does not offer t3.large")
		a.wroteNothing()
	})
}

func TestTheDryRunIsTheRealRequest(t *testing.T) {
	inAccount(t, sandbox.Options{RequiredTag: "team"}, func(a *account) {
		manifest := with(oneServer, "tags: [team=shop], aws: {spot: {}, rootVolume: {kmsKey: alias/shop}}")
		a.apply(manifest)
		old := a.marked("server/web").ID
		a.fail(edit(manifest, "tags: [team=shop]", "generation: 1"), allowReplace, old+" stays", "UnauthorizedOperation")

		a.succeed(manifest, engine.Request{Replace: []cloud.Key{"server/web"}})
		launches := a.calls("RunInstances")
		parameters := func(call wire.Call) url.Values {
			form := must(url.ParseQuery(call.Body))
			form.Del("DryRun")
			form.Del("ClientToken")
			return form
		}
		a.equal("whether the first is a dry run", strings.Contains(launches[0].Body, "DryRun=true"), true)
		a.equal("the dry run", parameters(launches[0]), parameters(launches[len(launches)-1]))
	})
}

func TestALaunchThatEC2EndsGivesItsReason(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		manifest := with(oneServer, "aws: {rootVolume: {kmsKey: alias/shop}}")
		a.withheld = []string{"kms:CreateGrant"}
		a.fail(manifest, engine.Request{}, "server/web", "Client.InvalidKMSKey.InvalidState", "may use it")
		a.equal("the count of launches", len(a.accepted("RunInstances")), 1)
		a.withheld = nil
		a.apply(manifest)
		a.equal("the key", text(a.all("volume")[0], "kmsKeyId"), "alias/shop")
	})
}

func TestARunThatMayNotWaitLearnsWhyALaunchEnded(t *testing.T) {
	inAccount(t, sandbox.Options{BootTime: time.Minute}, func(a *account) {
		a.Configure(func(o *sandbox.Options) { o.FailLaunches = 1 })
		told := strings.Join(a.reconcile(oneServer, engine.Request{}, func() {}), "\n")
		if !strings.Contains(told, "Server.InternalError") {
			a.Errorf("the passes told only:\n%s", told)
		}
	})
}

func TestRootVolumesAreEncryptedAndOlderServersStay(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		root := func() []string {
			volume := a.all("volume")[0]
			return []string{text(volume, "encrypted"), text(volume, "iops"), text(volume, "throughput")}
		}
		a.apply(with(oneServer, "aws: {rootVolume: {encrypted: false}}"))
		a.equal("the volume that opted out", root(), []string{"false", "", ""})
		// Without the tag, it is a server from before there was a default.
		must(a.ec2.DeleteTags(a.ctx, &ec2.DeleteTagsInput{Resources: []string{a.marked("server/web").ID}, Tags: []types.Tag{{Key: new("berth.dev/set.aws.rootVolume")}}}))
		a.quiet(oneServer)
		a.succeed(with(oneServer, "aws: {rootVolume: {kmsKey: alias/shop}}"), allowReplace)
		a.wroteNothing()

		a.succeed(oneServer, engine.Request{Replace: []cloud.Key{"server/web"}})
		a.equal("the default volume", root(), []string{"true", "", ""})
		fast := with(oneServer, "rootVolume: {sizeGiB: 20, type: gp3}, aws: {rootVolume: {iops: 4000, throughput: 500}}")
		a.succeed(fast, allowReplace)
		a.equal("the fast volume", root(), []string{"true", "4000", "500"})
		a.quiet(fast)
		a.destroy()
	})
}

func TestAnInterruptedSpotInstanceComesBackWithItsAddresses(t *testing.T) {
	inAccount(t, sandbox.Options{TerminateTime: 2 * time.Minute}, func(a *account) {
		manifest := with(publicServer, `aws: {spot: {maxPrice: "0.05"}}`)
		before := statusOf[*v1alpha1.Server](a.apply(manifest), "web").Status
		a.equal("whether the price was sent", strings.Contains(a.calls("RunInstances")[0].Body, "MaxPrice=0.05"), true)
		a.quiet(manifest)
		for _, noticedAfter := range []time.Duration{time.Second, 10 * time.Minute, 2 * time.Hour} {
			old := a.marked("server/web").ID
			if err := a.InterruptSpot(old); err != nil {
				a.Fatal(err)
			}
			time.Sleep(noticedAfter)
			after := statusOf[*v1alpha1.Server](a.apply(manifest), "web").Status
			a.equal("whether it is another", after.ID != old, true)
			a.equal("its interface and addresses", fmt.Sprint(after.Ports[0].ID, after.Addresses), fmt.Sprint(before.Ports[0].ID, before.Addresses))
		}
		a.equal("the count of Amazon addresses ever", a.AmazonAddressesEver(), 1)
		a.destroy()
	})
}

func TestAutomaticAddressesWhereEC2RefusesToTurnThemOff(t *testing.T) {
	assigning := func(manifest string) string {
		return edit(manifest, "zone: eu-west-1a", "zone: eu-west-1a, aws: {mapPublicIPOnLaunch: true}")
	}
	inAccount(t, sandbox.Options{AutoAssignNeedsInstance: true}, func(a *account) {
		a.apply(oneServer)
		a.equal("the calls on a subnet that assigns none", len(a.calls("ModifyNetworkInterfaceAttribute")), 0)
		// The interface keeps what the subnet said when it was made.
		a.succeed(with(assigning(oneServer), "generation: 1"), allowReplace)
		a.destroy()

		a.fail(assigning(oneServer), engine.Request{}, "would get an Amazon public address", "not the primary interface", "mapPublicIPOnLaunch")
		a.fail(oneServer, engine.Request{}, "would get an Amazon public address")
		a.apply(assigning(edit(oneServer, "}]}]", "}]}, {name: second, "+onA+"}]")))
		a.equal("the count of Amazon addresses ever", a.AmazonAddressesEver(), 0)
	})
}

func TestASuccessorsInterfaceIsCheckedWhileThePredecessorRuns(t *testing.T) {
	inAccount(t, sandbox.Options{AutoAssignNeedsInstance: true}, func(a *account) {
		a.apply(oneServer)
		old := a.marked("server/web").ID
		a.fail(edit(oneServer, "zone: eu-west-1a", "zone: eu-west-1a, aws: {mapPublicIPOnLaunch: true}", "name: main", "name: other"), allowReplace, old+" stays")
		a.equal("the server", a.marked("server/web").ID, old)
	})
}
