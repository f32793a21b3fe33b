package aws_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/report"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

const stackYAML = `apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec: {aws: {region: eu-west-1}}
`

// object writes one manifest document. IMAGE stands for what every server needs.
func object(kind, name, spec string) string {
	spec = strings.ReplaceAll(spec, "IMAGE", "image: {id: "+sandbox.ImageID+"}, flavor: {name: t3.large}")
	return fmt.Sprintf("---\napiVersion: berth.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

// site is a stack with a VPC that has a public subnet in each of two zones.
var site = stackYAML +
	object("Network", "vpc", `aws: {cidrs: [10.0.0.0/16]}, subnets: [
  {name: a, cidr: 10.0.0.0/24, zone: eu-west-1a}, {name: b, cidr: 10.0.1.0/24, zone: eu-west-1b}]`) +
	object("Router", "edge", `gateway: {}, subnets: [{ref: vpc/a}, {ref: vpc/b}]`)

const onA = "addresses: [{subnet: {ref: vpc/a}}]"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ownIPv4() string { return string(must(os.ReadFile("../../../examples/own-ipv4.yaml"))) }

// edit replaces the first of each old text with the new one after it.
func edit(text string, oldNew ...string) string {
	for pair := range slices.Chunk(oldNew, 2) {
		if !strings.Contains(text, pair[0]) {
			panic("the manifest lacks " + pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

// account is a simulated account, with clients that stand for its other users.
type account struct {
	*testing.T
	*sandbox.Cloud
	ec2 *ec2.Client
	elb *elb.Client
	ctx context.Context
	// line is that of the latest run, and inject picks the faults of the next.
	line   *wire.Line
	inject func(wire.Call) wire.Fault
	log    *slog.Logger
	// withheld are the actions of the documented policy that runs do without.
	withheld []string
}

// inAccount runs a test on virtual time.
func inAccount(t *testing.T, options sandbox.Options, test func(*account)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		a := &account{T: t, Cloud: sandbox.New(options), ctx: t.Context()}
		others := sdk.Config{
			Region: sandbox.Region, BaseEndpoint: new(a.endpoint()), HTTPClient: &http.Client{Transport: unhurried{wire.Direct(a.Cloud)}},
			Credentials: credentials.NewStaticCredentialsProvider(sandbox.AccessKeyID, sandbox.SecretAccessKey, ""),
		}
		a.ec2, a.elb = ec2.NewFromConfig(others), elb.NewFromConfig(others)
		test(a)
	})
}

// unhurried waits after each call until its effect shows.
type unhurried struct{ next http.RoundTripper }

func (u unhurried) RoundTrip(r *http.Request) (*http.Response, error) {
	defer time.Sleep(time.Minute)
	return u.next.RoundTrip(r)
}

// endpoint is never dialled. It differs between tests, which so share no rate limiter.
func (a *account) endpoint() string { return "http://" + cloud.Hash(12, a.Name()) + ".invalid" }

func (a *account) config(transport http.RoundTripper) aws.Config {
	return aws.Config{
		Region: sandbox.Region, Endpoint: a.endpoint(), AccessKeyID: sandbox.AccessKeyID, SecretAccessKey: sandbox.SecretAccessKey,
		Transport: transport, Log: a.log,
	}
}

func (a *account) driver() *aws.Driver {
	return must(aws.Connect(a.ctx, a.config(wire.Direct(a.Cloud))))
}

func (a *account) parse(text string) *cloud.Objects {
	a.Helper()
	objects, err := manifest.Parse("test.yaml", []byte(text), manifest.Options{})
	if err != nil {
		a.Fatal(err)
	}
	return objects
}

// run is a new process that applies the manifest.
func (a *account) run(text string, request engine.Request) (*engine.Plan, error) {
	a.Helper()
	ctx, cancel := context.WithTimeout(a.ctx, time.Hour)
	defer cancel()
	a.line, a.inject = &wire.Line{Next: wire.Direct(a.Cloud), Inject: a.inject, Killed: cancel, Latency: 10 * time.Millisecond, Lateness: 3 * time.Second}, nil
	defer a.line.Drain()
	stack := "shop"
	if text != "" {
		request.Objects = a.parse(text)
		stack = request.Objects.Stack.Name
	}
	request.AllOrNothing = true
	// Berth has the documented policy, and the account's other users have every right.
	a.Configure(func(o *sandbox.Options) { o.Allowed = cloud.Without(policyActions(""), a.withheld) })
	defer a.Configure(func(o *sandbox.Options) { o.Allowed = nil })
	return engine.New(must(aws.Connect(ctx, a.config(a.line))), engine.Options{Stack: stack, Manager: cloud.ManagerCLI}).Apply(ctx, request)
}

// reconcile is a controller: one engine whose passes may not wait, until it converges. It returns what held each pass up.
func (a *account) reconcile(text string, request engine.Request, afterPass func()) (obstacles []string) {
	a.Helper()
	a.line, a.inject = &wire.Line{Next: wire.Direct(a.Cloud), Inject: a.inject}, nil
	e := engine.New(must(aws.Connect(a.ctx, a.config(a.line))), engine.Options{Stack: "shop", Manager: cloud.ManagerCLI})
	request.Objects, request.NoWait = a.parse(text), true
	for range 100 {
		_, err := e.Apply(a.ctx, request)
		if afterPass(); err == nil {
			return obstacles
		}
		obstacles = append(obstacles, err.Error())
		time.Sleep(20 * time.Second)
	}
	a.Fatalf("it did not converge: %s", obstacles[len(obstacles)-1])
	return nil
}

func (a *account) succeed(text string, request engine.Request) *engine.Plan {
	a.Helper()
	plan, err := a.run(text, request)
	if err != nil {
		a.Fatal(err)
	}
	return plan
}

func (a *account) apply(text string) *engine.Plan {
	a.Helper()
	return a.succeed(text, engine.Request{})
}

func (a *account) plan(text string) *engine.Plan {
	objects := a.parse(text)
	return must(engine.New(a.driver(), engine.Options{Stack: objects.Stack.Name, Manager: cloud.ManagerCLI}).Plan(a.ctx, engine.Request{Objects: objects}))
}

// fail expects the run to end with an error that says all of the words.
func (a *account) fail(text string, request engine.Request, words ...string) {
	a.Helper()
	_, err := a.run(text, request)
	if err == nil || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		a.Fatalf("the error is %v, and should say %q", err, words)
	}
}

// quiet expects that applying again writes nothing and warns of nothing.
func (a *account) quiet(text string) {
	a.Helper()
	for _, step := range a.apply(text).Steps {
		if len(step.Warnings) > 0 {
			a.Errorf("%s warns: %v", step.Key, step.Warnings)
		}
	}
	a.wroteNothing()
}

func (a *account) wroteNothing() {
	a.Helper()
	for _, call := range a.line.Writes() {
		a.Errorf("it wrote: %s", call.Body)
	}
}

// destroy expects the account to be left with the records that it had before.
func (a *account) destroy(before ...wire.Record) {
	a.Helper()
	a.succeed("", engine.Request{Destroy: true})
	a.equal("what is left", a.Records(), before)
}

func (a *account) equal(what string, got, want any) {
	a.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		a.Errorf("%s is\n%v, and should be\n%v", what, got, want)
	}
}

func (a *account) calls(action string) []wire.Call {
	return slices.DeleteFunc(a.line.Calls(), func(call wire.Call) bool { return call.Action != action })
}

// accepted leaves out the calls that were refused, as any may be while reads lag.
func (a *account) accepted(action string) []wire.Call {
	return slices.DeleteFunc(a.calls(action), func(call wire.Call) bool { return call.Status/100 != 2 })
}

func (a *account) all(kind string) []wire.Record {
	return slices.DeleteFunc(a.Records(), func(r wire.Record) bool { return r.Kind != kind })
}

// marked returns the one record that has the key's mark.
func (a *account) marked(key string) wire.Record {
	a.Helper()
	found := slices.DeleteFunc(a.Records(), func(r wire.Record) bool {
		mark, _ := cloud.ParseMark(text(r, "tagSet", "berth.dev/mark"))
		return mark == nil || string(mark.Key) != key
	})
	if len(found) != 1 {
		a.Fatalf("%d resources have the mark of %s", len(found), key)
	}
	return found[0]
}

// text returns a field of a record, following the first item of any list on the way.
func text(r wire.Record, path ...string) string {
	var value any = r.Fields
	for _, name := range path {
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func statusOf[T v1alpha1.Object](plan *engine.Plan, name string) T {
	for _, object := range report.Objects(plan) {
		if typed, ok := object.(T); ok && object.GetName() == name {
			return typed
		}
	}
	panic("the report lacks " + name)
}

func external(addresses []v1alpha1.Address) []v1alpha1.Address {
	return slices.DeleteFunc(slices.Clone(addresses), func(a v1alpha1.Address) bool { return a.Type != v1alpha1.ExternalIP })
}

func tagged(resourceType types.ResourceType, key, value string) []types.TagSpecification {
	return []types.TagSpecification{{ResourceType: resourceType, Tags: []types.Tag{{Key: &key, Value: &value}}}}
}

// othersSubnet makes a VPC with an internet gateway and one subnet.
func (a *account) othersSubnet() (vpc, subnet string) {
	vpc = *must(a.ec2.CreateVpc(a.ctx, &ec2.CreateVpcInput{CidrBlock: new("10.9.0.0/16")})).Vpc.VpcId
	gateway := must(a.ec2.CreateInternetGateway(a.ctx, &ec2.CreateInternetGatewayInput{})).InternetGateway.InternetGatewayId
	must(a.ec2.AttachInternetGateway(a.ctx, &ec2.AttachInternetGatewayInput{InternetGatewayId: gateway, VpcId: &vpc}))
	return vpc, *must(a.ec2.CreateSubnet(a.ctx, &ec2.CreateSubnetInput{VpcId: &vpc, CidrBlock: new("10.9.0.0/24"), AvailabilityZone: new("eu-west-1a")})).Subnet.SubnetId
}

func (a *account) othersInterface(subnet, role string) string {
	return *must(a.ec2.CreateNetworkInterface(a.ctx, &ec2.CreateNetworkInterfaceInput{
		SubnetId: &subnet, TagSpecifications: tagged(types.ResourceTypeNetworkInterface, "role", cmp.Or(role, "none")),
	})).NetworkInterface.NetworkInterfaceId
}

func (a *account) assignPublicAddresses(subnet string) {
	must(a.ec2.ModifySubnetAttribute(a.ctx, &ec2.ModifySubnetAttributeInput{SubnetId: &subnet, MapPublicIpOnLaunch: &types.AttributeBooleanValue{Value: new(true)}}))
}
