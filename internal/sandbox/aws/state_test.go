package aws_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/internal/sandbox/aws"
)

// buildUntilMidBoot makes one of every kind, and stops with transitions due and reads lagging.
func (a *account) buildUntilMidBoot() {
	a.cloud.Configure(func(o *aws.Options) { o.Lag = -1 })
	vpc, subnet := a.network()
	table, eni := a.table(vpc), a.eni(subnet)
	nat := ok(a, a.ec2.CreateNatGateway, ec2.CreateNatGatewayInput{SubnetId: subnet, AllocationId: a.ownAddress(), ClientToken: new("nat")}).NatGateway.NatGatewayId
	ok(a, a.ec2.AssociateRouteTable, ec2.AssociateRouteTableInput{RouteTableId: table, SubnetId: subnet})
	ok(a, a.ec2.CreateRoute, ec2.CreateRouteInput{RouteTableId: table, DestinationCidrBlock: new("0.0.0.0/0"), NatGatewayId: nat})
	ok(a, a.ec2.AssociateAddress, ec2.AssociateAddressInput{AllocationId: ok(a, a.ec2.AllocateAddress, ec2.AllocateAddressInput{}).AllocationId, NetworkInterfaceId: eni})
	ok(a, a.ec2.CreatePlacementGroup, ec2.CreatePlacementGroupInput{GroupName: new("apart"), Strategy: "spread"})
	ok(a, a.ec2.ImportKeyPair, ec2.ImportKeyPairInput{KeyName: new("key"), PublicKeyMaterial: []byte("ssh-ed25519 AAAA")})
	group := a.targetGroup(groupIn(vpc, "api"))
	a.listener(forward(a.balancer(balancerIn(subnet, "api")), group))
	ok(a, a.elb.RegisterTargets, elb.RegisterTargetsInput{TargetGroupArn: group, Targets: []elbtypes.TargetDescription{{Id: a.describeENI(eni).PrivateIpAddress}}})
	a.cloud.Configure(func(o *aws.Options) { o.Lag = 0 })
	time.Sleep(300 * time.Millisecond)
	input := launchOn(eni)
	input.ClientToken, input.TagSpecifications = new("launch"), tagged("instance", "Name", "web")
	a.run(input)
}

func (a *account) save() []byte {
	data, err := json.Marshal(a.cloud)
	if err != nil {
		a.Fatal(err)
	}
	return data
}

// resume loads the state that buildUntilMidBoot leaves, and sees the boot through.
func (a *account) resume(data []byte) {
	time.Sleep(300 * time.Millisecond)
	if err := json.Unmarshal(data, a.cloud); err != nil {
		a.Fatal(err)
	}
	states := func() (states []types.InstanceStateName) {
		for _, r := range ok(a, a.ec2.DescribeInstances, ec2.DescribeInstancesInput{Filters: filter("tag:Name", "web")}).Reservations {
			states = append(states, r.Instances[0].State.Name)
		}
		return states
	}
	equal(a, "hidden by lag", states(), nil)
	time.Sleep(500 * time.Millisecond)
	equal(a, "booting", states(), []types.InstanceStateName{"pending"})
	settle()
	equal(a, "booted", states(), []types.InstanceStateName{"running"})
	group := ok(a, a.elb.DescribeTargetGroups, elb.DescribeTargetGroupsInput{}).TargetGroups[0].TargetGroupArn
	equal(a, "health", ok(a, a.elb.DescribeTargetHealth, elb.DescribeTargetHealthInput{TargetGroupArn: group}).TargetHealthDescriptions[0].TargetHealth.State, "healthy")
	nat := ok(a, a.ec2.DescribeNatGateways, ec2.DescribeNatGatewaysInput{}).NatGateways[0]
	repeated := ok(a, a.ec2.CreateNatGateway, ec2.CreateNatGatewayInput{SubnetId: nat.SubnetId, AllocationId: nat.NatGatewayAddresses[0].AllocationId, ClientToken: new("nat")})
	equal(a, "token", []any{*repeated.NatGateway.NatGatewayId, repeated.NatGateway.State}, []any{*nat.NatGatewayId, types.NatGatewayStateAvailable})
	equal(a, "Amazon addresses", a.cloud.AmazonAddressesEver(), 1)
}

func TestStateSurvivesMidBoot(t *testing.T) {
	var data []byte
	simulate(t, aws.Options{}, func(a *account) {
		a.buildUntilMidBoot()
		data = a.save()
		loaded := aws.New(aws.Options{})
		equal(a, "error", json.Unmarshal(data, loaded), nil)
		equal(a, "records", loaded.Records(), a.cloud.Records())
	})
	simulate(t, aws.Options{}, func(a *account) { a.resume(data) })
}

// The file is never regenerated: users have files like it.
func TestVersion1StateKeepsLoading(t *testing.T) {
	data, err := os.ReadFile("testdata/state-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	simulate(t, aws.Options{}, func(a *account) { a.resume(data) })
}

func TestUnreadableStateIsRefusedAndChangesNothing(t *testing.T) {
	simulate(t, calm, func(a *account) {
		a.vpc()
		for data, want := range map[string]string{
			`{"version":2}`: "version 2", `{"version":1,"tables":{"moon":{}}}`: `kind "moon"`,
			`{"version":1,"due":[{"step":"x"}]}`: `transition "x"`, `{"version":1,"tables":{"vpc":{"rows":{"a":1}}}}`: "vpc: ",
		} {
			if err := json.Unmarshal([]byte(data), a.cloud); err == nil || !strings.Contains(err.Error(), want) {
				a.Errorf("%s: got %v, want %s", data, err, want)
			}
		}
		equal(a, "VPCs", a.count("vpc"), 1)
	})
}

func TestSeedDecidesIDsWhateverWasRead(t *testing.T) {
	ids := func(seed uint64, reads int) (id string) {
		simulate(t, aws.Options{Seed: seed}, func(a *account) {
			for range reads {
				ok(a, a.ec2.DescribeVpcs, ec2.DescribeVpcsInput{})
			}
			id = *a.vpc()
		})
		return id
	}
	if first, same, other := ids(1, 0), ids(1, 3), ids(2, 0); first != same || first == other {
		t.Errorf("seeds 1, 1 and 2 gave %s, %s and %s", first, same, other)
	}
}

func TestEdit(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		settle()
		a.cloud.Configure(func(o *aws.Options) { o.Lag = time.Second })
		id := a.run(launchIn(subnet))
		equal(a, "error", a.cloud.Edit("instance", *id, func(fields map[string]any) { fields["launchTime"] = "1990-01-01T00:00:00Z" }), nil)
		equal(a, "launch year", a.instance(id).LaunchTime.Year(), 1990)
		equal(a, "misspelt field refused", a.cloud.Edit("instance", *id, func(fields map[string]any) { fields["launched"] = 1 }) != nil, true)
		equal(a, "unknown ID refused", a.cloud.Edit("instance", "i-0", func(map[string]any) {}) != nil, true)
	})
}
