package aws_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

// account is a sandbox with the real SDK's clients, which do not retry.
type account struct {
	*testing.T
	cloud  *aws.Cloud
	config sdk.Config
	ec2    *ec2.Client
	elb    *elb.Client
}

var (
	ctx = context.Background()
	// calm leaves out the lag and throttling that other tests are about.
	calm = aws.Options{Lag: -1, NoThrottling: true}
)

func simulate(t *testing.T, options aws.Options, test func(a *account)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		a := &account{T: t, cloud: aws.New(options)}
		a.config = sdk.Config{
			Region: aws.Region, BaseEndpoint: new("http://sandbox.invalid"), HTTPClient: &http.Client{Transport: wire.Direct(a.cloud)},
			Credentials: credentials.NewStaticCredentialsProvider(aws.AccessKeyID, aws.SecretAccessKey, ""),
			Retryer:     func() sdk.Retryer { return sdk.NopRetryer{} },
		}
		a.ec2, a.elb = ec2.NewFromConfig(a.config), elb.NewFromConfig(a.config)
		test(a)
	})
}

// ok makes a call that must succeed.
func ok[In, Out, Option any](a *account, action func(context.Context, *In, ...Option) (*Out, error), input In) *Out {
	a.Helper()
	output, err := action(ctx, &input)
	if err != nil {
		a.Fatal(err)
	}
	return output
}

// refused makes a call that must fail with the code.
func refused[In, Out, Option any](a *account, code string, action func(context.Context, *In, ...Option) (*Out, error), input In) {
	a.Helper()
	if _, err := action(ctx, &input); codeOf(err) != code {
		a.Errorf("got %v, want %s", err, code)
	}
}

func codeOf(err error) string {
	if refusal, isRefusal := errors.AsType[smithy.APIError](err); isRefusal {
		return refusal.ErrorCode()
	}
	return ""
}

func equal[T any](a *account, what string, got, want T) {
	a.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		a.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func settle() { time.Sleep(10 * time.Second) }

func filter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func tagged(kind types.ResourceType, key, value string) []types.TagSpecification {
	return []types.TagSpecification{{ResourceType: kind, Tags: []types.Tag{{Key: &key, Value: &value}}}}
}

func (a *account) count(kind string) int {
	count := 0
	for _, record := range a.cloud.Records() {
		if record.Kind == kind {
			count++
		}
	}
	return count
}

func (a *account) vpc() *string {
	return ok(a, a.ec2.CreateVpc, ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")}).Vpc.VpcId
}

func (a *account) subnet(vpc *string, cidr, zone string) *string {
	return ok(a, a.ec2.CreateSubnet, ec2.CreateSubnetInput{VpcId: vpc, CidrBlock: &cidr, AvailabilityZone: new(aws.Region + zone)}).Subnet.SubnetId
}

func (a *account) gateway(vpc *string) *string {
	id := ok(a, a.ec2.CreateInternetGateway, ec2.CreateInternetGatewayInput{}).InternetGateway.InternetGatewayId
	ok(a, a.ec2.AttachInternetGateway, ec2.AttachInternetGatewayInput{InternetGatewayId: id, VpcId: vpc})
	return id
}

// network makes a VPC with an internet gateway and a subnet in zone a.
func (a *account) network() (vpc, subnet *string) {
	vpc = a.vpc()
	a.gateway(vpc)
	return vpc, a.subnet(vpc, "10.0.0.0/24", "a")
}

func (a *account) group(vpc *string, name string) *string {
	return ok(a, a.ec2.CreateSecurityGroup, ec2.CreateSecurityGroupInput{VpcId: vpc, GroupName: &name, Description: &name}).GroupId
}

func (a *account) eni(subnet *string) *string {
	return ok(a, a.ec2.CreateNetworkInterface, ec2.CreateNetworkInterfaceInput{SubnetId: subnet}).NetworkInterface.NetworkInterfaceId
}

func (a *account) ownAddress() *string {
	return ok(a, a.ec2.AllocateAddress, ec2.AllocateAddressInput{PublicIpv4Pool: new(aws.PoolID)}).AllocationId
}

func launchOn(interfaces ...*string) ec2.RunInstancesInput {
	input := ec2.RunInstancesInput{ImageId: new(aws.ImageID), InstanceType: "t3.micro", MinCount: new(int32(1)), MaxCount: new(int32(1))}
	for index, id := range interfaces {
		input.NetworkInterfaces = append(input.NetworkInterfaces, types.InstanceNetworkInterfaceSpecification{NetworkInterfaceId: id, DeviceIndex: new(int32(index))})
	}
	return input
}

func launchIn(subnet *string) ec2.RunInstancesInput {
	input := launchOn()
	input.SubnetId = subnet
	return input
}

func (a *account) run(input ec2.RunInstancesInput) *string {
	a.Helper()
	return ok(a, a.ec2.RunInstances, input).Instances[0].InstanceId
}

func (a *account) terminate(id *string) {
	ok(a, a.ec2.TerminateInstances, ec2.TerminateInstancesInput{InstanceIds: []string{*id}})
}

func (a *account) instance(id *string) types.Instance {
	a.Helper()
	return ok(a, a.ec2.DescribeInstances, ec2.DescribeInstancesInput{InstanceIds: []string{*id}}).Reservations[0].Instances[0]
}

func (a *account) describeENI(id *string) types.NetworkInterface {
	a.Helper()
	return ok(a, a.ec2.DescribeNetworkInterfaces, ec2.DescribeNetworkInterfacesInput{NetworkInterfaceIds: []string{*id}}).NetworkInterfaces[0]
}

func (a *account) address(id *string) types.Address {
	a.Helper()
	return ok(a, a.ec2.DescribeAddresses, ec2.DescribeAddressesInput{AllocationIds: []string{*id}}).Addresses[0]
}
