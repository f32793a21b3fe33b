package main

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
)

// stack uses as many of the driver's calls as it can. Its lines that end in "# dropped" go in a second apply.
//
//go:embed stack.yaml
var stack string

var dropped = regexp.MustCompile(`(?m)^.*# dropped\n`)

// sample is what the sandbox answered over one stack's life, by action.
type sample struct {
	mu      sync.Mutex
	outputs map[string]reflect.Type
	// given holds the values at each path of every reply.
	given map[string]map[string][]any
	// latest holds the last reply, and standing the last while the whole stack stood.
	latest, standing map[string]any
	// refusals holds the answer to each of the provocations.
	refusals map[string]reply
}

type reply struct {
	status     int
	code, body string
}

// provocations holds, by action and code, the parameters that make AWS refuse. A placebo file lacks its request.
// $KIND stands for the ID of a resource of the stack.
var provocations = map[string]string{
	"DescribeSubnets InvalidSubnetID.NotFound":                     "SubnetId.1=subnet-0badbad0",
	"DeleteSubnet InvalidSubnetID.NotFound":                        "SubnetId=subnet-0badbad0",
	"DescribeAddresses InvalidAllocationID.NotFound":               "AllocationId.1=eipalloc-0badbad0",
	"ReleaseAddress InvalidAllocationID.NotFound":                  "AllocationId=eipalloc-0badbad0",
	"DescribeVolumes InvalidVolume.NotFound":                       "VolumeId.1=vol-0badbad0",
	"DescribeSecurityGroups InvalidGroup.NotFound":                 "GroupId.1=sg-0badbad0",
	"DeleteSecurityGroup InvalidGroup.NotFound":                    "GroupId=sg-0badbad0",
	"DescribeNetworkInterfaces InvalidNetworkInterfaceID.NotFound": "NetworkInterfaceId.1=eni-0badbad0",
	"DeleteNetworkInterface InvalidNetworkInterfaceID.NotFound":    "NetworkInterfaceId=eni-0badbad0",
	"DescribeInternetGateways InvalidInternetGatewayID.NotFound":   "InternetGatewayId.1=igw-0badbad0",
	"DeleteSubnet DependencyViolation":                             "SubnetId=$subnet",
	"DeleteInternetGateway DependencyViolation":                    "InternetGatewayId=$internet-gateway",
	"CreateTags MissingParameter":                                  "Tag.1.Key=a&Tag.1.Value=b",
	"TerminateInstances OperationNotPermitted":                     "InstanceId.1=$instance",
	"DeleteLoadBalancer OperationNotPermitted":                     "LoadBalancerArn=$loadbalancer",
	"AuthorizeSecurityGroupIngress InvalidPermission.Duplicate":    duplicateRule,
}

const duplicateRule = "GroupId=$security-group&IpPermissions.1.IpProtocol=tcp&IpPermissions.1.FromPort=7&IpPermissions.1.ToPort=7&IpPermissions.1.IpRanges.1.CidrIp=0.0.0.0/0"

func (s *sample) note(action string, send func() (any, error)) (any, error) {
	output, err := send()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.given[action] == nil {
		s.given[action] = map[string][]any{}
	}
	earlier := s.latest[action]
	s.outputs[action], s.latest[action] = reflect.TypeOf(output).Elem(), output
	if tags, ok := earlier.(*elb.DescribeTagsOutput); ok {
		// One list asks for tags several times, and one reply must serve for all.
		s.latest[action] = &elb.DescribeTagsOutput{TagDescriptions: slices.Concat(tags.TagDescriptions, output.(*elb.DescribeTagsOutput).TagDescriptions)}
	}
	for path, values := range leaves(fieldsOf(output)) {
		s.given[action][path] = append(s.given[action][path], values...)
	}
	return output, nil
}

func sampleSandbox(ctx context.Context) (*sample, error) {
	s := &sample{outputs: map[string]reflect.Type{}, given: map[string]map[string][]any{}, latest: map[string]any{}, refusals: map[string]reply{}}
	account := sandbox.New(sandbox.Options{Lag: -1, PageSize: -1, NoThrottling: true})
	driver, err := connect(ctx, account, s.note)
	if err != nil {
		return nil, err
	}
	send(account, "CreateVolume", "AvailabilityZone=eu-west-1a&Size=1&TagSpecification.1.ResourceType=volume&TagSpecification.1.Tag.1.Key=Name&TagSpecification.1.Tag.1.Value=data")
	apply := func(text string, destroy bool) error {
		objects, err := manifest.Parse("stack.yaml", []byte(text), manifest.Options{})
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		e := engine.New(driver, engine.Options{Stack: objects.Stack.Name, Manager: cloud.ManagerCLI, SettleTime: 100 * time.Millisecond})
		_, err = e.Apply(ctx, engine.Request{Objects: objects, Destroy: destroy})
		return err
	}
	if err := apply(stack, false); err != nil {
		return nil, err
	}
	if _, err := readAll(ctx, driver); err != nil {
		return nil, err
	}
	s.standing = maps.Clone(s.latest)
	if err := s.provoke(account); err != nil {
		return nil, err
	}
	if err := apply(dropped.ReplaceAllString(stack, ""), false); err != nil {
		return nil, err
	}
	return s, apply(stack, true)
}

// provoke works on a copy of the account.
func (s *sample) provoke(original *sandbox.Cloud) error {
	account := sandbox.New(sandbox.Options{Lag: -1})
	saved, err := original.MarshalJSON()
	if err == nil {
		err = account.UnmarshalJSON(saved)
	}
	if err != nil {
		return err
	}
	for action, parameters := range map[string]string{
		"AuthorizeSecurityGroupIngress": duplicateRule,
		"ModifyInstanceAttribute":       "InstanceId=$instance&DisableApiTermination.Value=true",
		"ModifyLoadBalancerAttributes":  "LoadBalancerArn=$loadbalancer&Attributes.member.1.Key=deletion_protection.enabled&Attributes.member.1.Value=true",
	} {
		if got := send(account, action, parameters); got.code != "" {
			return fmt.Errorf("%s: %s", action, got.body)
		}
	}
	for name, parameters := range provocations {
		s.refusals[name] = send(account, strings.Fields(name)[0], parameters)
	}
	return nil
}

func send(account *sandbox.Cloud, action, parameters string) reply {
	for _, record := range account.Records() {
		parameters = regexp.MustCompile(`\$`+record.Kind+`(&|$)`).ReplaceAllString(parameters, record.ID+"$1")
	}
	form, _ := url.ParseQuery(parameters) // They are all written in this file.
	var answer reply
	answer.status, answer.body = sandbox.Call(account, action, form)
	if code := errorCode.FindStringSubmatch(answer.body); code != nil && answer.status >= 400 {
		answer.code = code[1]
	}
	return answer
}
