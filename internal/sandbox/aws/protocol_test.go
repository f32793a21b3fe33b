package aws_test

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/berth/berth/internal/sandbox/aws"
)

func TestIdentityNeedsTheSandboxKey(t *testing.T) {
	simulate(t, aws.Options{}, func(a *account) {
		equal(a, "account", *ok(a, sts.NewFromConfig(a.config).GetCallerIdentity, sts.GetCallerIdentityInput{}).Account, aws.AccountID)
		a.config.Credentials = credentials.NewStaticCredentialsProvider("OTHER", "other", "")
		refused(a, "InvalidClientTokenId", sts.NewFromConfig(a.config).GetCallerIdentity, sts.GetCallerIdentityInput{})
		refused(a, "AuthFailure", ec2.NewFromConfig(a.config).DescribeVpcs, ec2.DescribeVpcsInput{})
	})
}

func TestRepliesCarryARequestID(t *testing.T) {
	simulate(t, calm, func(a *account) {
		id, _ := middleware.GetRequestIDMetadata(ok(a, a.ec2.DescribeVpcs, ec2.DescribeVpcsInput{}).ResultMetadata)
		equal(a, "length of the ID", len(id), 36)
	})
}

func TestCatalogueInAnyRegion(t *testing.T) {
	simulate(t, calm, func(a *account) {
		a.config.Region = "us-east-2"
		client := ec2.NewFromConfig(a.config)
		var zones []string
		for _, zone := range ok(a, client.DescribeAvailabilityZones, ec2.DescribeAvailabilityZonesInput{}).AvailabilityZones {
			zones = append(zones, *zone.ZoneName)
		}
		equal(a, "zones", slices.Sorted(slices.Values(zones)), []string{"us-east-2a", "us-east-2b", "us-east-2c"})
		image := ok(a, client.DescribeImages, ec2.DescribeImagesInput{Owners: []string{"self"}, Filters: filter("name", "*-2")}).Images[0]
		equal(a, "image", []string{*image.ImageId, *image.RootDeviceName}, []string{aws.SecondImageID, "/dev/sda1"})
		micro := ok(a, client.DescribeInstanceTypes, ec2.DescribeInstanceTypesInput{Filters: filter("instance-type", "t3.micro")}).InstanceTypes[0]
		equal(a, "interfaces", *micro.NetworkInfo.MaximumNetworkInterfaces, 2)
		refused(a, "InvalidInstanceType", client.DescribeInstanceTypes, ec2.DescribeInstanceTypesInput{InstanceTypes: []types.InstanceType{"x.y"}})
	})
}

func TestWhatIsNotSimulatedIsRefusedWithoutATrace(t *testing.T) {
	simulate(t, calm, func(a *account) {
		refused(a, "InvalidAction", a.ec2.DescribeVpnGateways, ec2.DescribeVpnGatewaysInput{})
		refused(a, "InvalidParameterValue", a.ec2.DescribeNetworkInterfaces, ec2.DescribeNetworkInterfacesInput{Filters: filter("client-token", "x")})
		refused(a, "UnknownParameter", a.ec2.CreateVpc, ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), Ipv4IpamPoolId: new("ipam-pool-1")})
		refused(a, "UnknownParameter", a.ec2.AllocateAddress, ec2.AllocateAddressInput{TagSpecifications: tagged("vpc", "k", "v")})
		refused(a, "DryRunOperation", a.ec2.AllocateAddress, ec2.AllocateAddressInput{DryRun: new(true)})
		equal(a, "records", len(a.cloud.Records()), 0)
		equal(a, "Amazon addresses", a.cloud.AmazonAddressesEver(), 0)
	})
}

func TestDeniedActionsAndQuotas(t *testing.T) {
	simulate(t, calm, func(a *account) {
		a.cloud.Configure(func(o *aws.Options) { o.Denied, o.Quotas.VPCs = []string{"Delete*"}, 1 })
		refused(a, "UnauthorizedOperation", a.ec2.DeleteVpc, ec2.DeleteVpcInput{VpcId: a.vpc(), DryRun: new(true)})
		refused(a, "VpcLimitExceeded", a.ec2.CreateVpc, ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")})
	})
}

func TestTagLimitsRollTheCreateBack(t *testing.T) {
	simulate(t, calm, func(a *account) {
		create := func(tags []types.TagSpecification) ec2.CreateVpcInput {
			return ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16"), TagSpecifications: tags}
		}
		for key, value := range map[string]string{"aws:x": "", strings.Repeat("k", 128): "", "k": strings.Repeat("v", 257)} {
			refused(a, "InvalidParameterValue", a.ec2.CreateVpc, create(tagged("vpc", key, value)))
		}
		equal(a, "records", len(a.cloud.Records()), 0)
		ids := []string{*ok(a, a.ec2.CreateVpc, create(tagged("vpc", "first", "<&>"))).Vpc.VpcId}
		var tags []types.Tag
		for n := range 50 {
			tags = append(tags, types.Tag{Key: new(strconv.Itoa(n))})
		}
		refused(a, "TagLimitExceeded", a.ec2.CreateTags, ec2.CreateTagsInput{Resources: ids, Tags: tags})
		ok(a, a.ec2.CreateTags, ec2.CreateTagsInput{Resources: ids, Tags: tags[1:]})
		ok(a, a.ec2.DeleteTags, ec2.DeleteTagsInput{Resources: ids, Tags: append(tags, types.Tag{Key: new("first"), Value: new("other")})})
		left := ok(a, a.ec2.DescribeTags, ec2.DescribeTagsInput{Filters: filter("resource-id", ids...)}).Tags
		equal(a, "tags left", []any{len(left), *left[0].Value}, []any{1, "<&>"})
	})
}

func TestFilterValues(t *testing.T) {
	simulate(t, calm, func(a *account) {
		for _, value := range []string{"web", "Web", "web1", "web*", `a\b.`} {
			ok(a, a.ec2.AllocateAddress, ec2.AllocateAddressInput{TagSpecifications: tagged("elastic-ip", "n", value)})
		}
		for patterns, want := range map[string][]string{
			"web": {"web"}, "web Web": {"Web", "web"}, "web*": {"web", "web*", "web1"}, `web\*`: {"web*"},
			"?eb": {"Web", "web"}, `a\\b.`: {`a\b.`}, "w.b*": nil,
		} {
			var got []string
			for _, found := range ok(a, a.ec2.DescribeAddresses, ec2.DescribeAddressesInput{Filters: filter("tag:n", strings.Fields(patterns)...)}).Addresses {
				got = append(got, *found.Tags[0].Value)
			}
			equal(a, patterns, slices.Sorted(slices.Values(got)), want)
		}
		refused(a, "FilterLimitExceeded", a.ec2.DescribeAddresses, ec2.DescribeAddressesInput{Filters: filter("tag:n", slices.Repeat([]string{"x"}, 201)...)})
	})
}

func TestPagesAreSmallShuffledAndComplete(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		var want []string
		for range 12 {
			want = append(want, *a.eni(subnet))
		}
		orders := map[string]bool{}
		for range 5 {
			var got []string
			pages := 0
			for p := ec2.NewDescribeNetworkInterfacesPaginator(a.ec2, &ec2.DescribeNetworkInterfacesInput{}); p.HasMorePages(); pages++ {
				page, err := p.NextPage(ctx)
				if err != nil {
					a.Fatal(err)
				}
				for _, n := range page.NetworkInterfaces {
					got = append(got, *n.NetworkInterfaceId)
				}
			}
			orders[strings.Join(got, " ")] = true
			equal(a, "pages", pages, 3)
			equal(a, "interfaces", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
		}
		equal(a, "orders", len(orders), 5)
		refused(a, "InvalidParameterValue", a.ec2.DescribeRouteTables, ec2.DescribeRouteTablesInput{MaxResults: new(int32(101))})
		refused(a, "InvalidParameterCombination", a.ec2.DescribeSubnets, ec2.DescribeSubnetsInput{SubnetIds: []string{*subnet}, MaxResults: new(int32(5))})
	})
}

func TestNestedListsAreShuffled(t *testing.T) {
	simulate(t, calm, func(a *account) {
		_, subnet := a.network()
		id, firsts := a.run(launchOn(a.eni(subnet), a.eni(subnet))), map[int32]bool{}
		for range 20 {
			firsts[*a.instance(id).NetworkInterfaces[0].Attachment.DeviceIndex] = true
		}
		equal(a, "device indexes listed first", slices.Sorted(maps.Keys(firsts)), []int32{0, 1})
	})
}

func TestRunInstancesIsThrottledAtFiveAndTwoASecond(t *testing.T) {
	simulate(t, aws.Options{Lag: -1}, func(a *account) {
		_, subnet := a.network()
		for _, allowed := range []int{5, 2} {
			for range allowed {
				a.run(launchIn(subnet))
			}
			_, err := a.ec2.RunInstances(ctx, new(launchIn(subnet)))
			equal(a, "code", codeOf(err), "RequestLimitExceeded")
			response, _ := errors.AsType[*smithyhttp.ResponseError](err)
			equal(a, "status", response.HTTPStatusCode(), 503)
			time.Sleep(time.Second)
		}
		equal(a, "instances", a.count("instance"), 7)
	})
}

func TestReadsLagAndGoBackInTime(t *testing.T) {
	simulate(t, aws.Options{Lag: 4 * time.Second, NoThrottling: true}, func(a *account) {
		seen := func() string {
			found := ok(a, a.ec2.DescribeVpcs, ec2.DescribeVpcsInput{}).Vpcs
			if len(found) == 0 {
				return "absent"
			}
			return strconv.Itoa(len(found[0].Tags)) + " tags"
		}
		expect := func(before, after string) {
			a.Helper()
			equal(a, "at once", seen(), before)
			time.Sleep(2 * time.Second)
			var reads string
			for range 30 {
				reads += seen() + ","
			}
			equal(a, "an old read follows a new one", strings.Contains(reads, after+","+before), true)
			time.Sleep(2 * time.Second)
			for range 30 {
				equal(a, "after the lag", seen(), after)
			}
		}
		vpc := a.vpc()
		tag := ec2.CreateTagsInput{Resources: []string{*vpc}, Tags: []types.Tag{{Key: new("k")}}}
		refused(a, "InvalidVpcID.NotFound", a.ec2.CreateTags, tag)
		equal(a, "records do not lag", a.count("vpc"), 1)
		expect("absent", "0 tags")
		ok(a, a.ec2.CreateTags, tag)
		expect("0 tags", "1 tags")
		ok(a, a.ec2.DeleteVpc, ec2.DeleteVpcInput{VpcId: vpc})
		expect("1 tags", "absent")
	})
}

func TestAnIDWhosePrefixHasAHyphenTakesTags(t *testing.T) {
	simulate(t, calm, func(a *account) {
		ok(a, a.ec2.CreateIpamPool, ec2.CreateIpamPoolInput{IpamScopeId: new(ipamScope), AddressFamily: types.AddressFamilyIpv4})
		ok(a, a.ec2.CreateTags, ec2.CreateTagsInput{Resources: []string{a.cloud.Records()[0].ID}, Tags: []types.Tag{{Key: new("Name"), Value: new("ranges")}}})
		equal(a, "pools", len(ok(a, a.ec2.DescribeIpamPools, ec2.DescribeIpamPoolsInput{Filters: filter("tag:Name", "ranges")}).IpamPools), 1)
	})
}
