package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// attribute is a setting that no list shows. A tag records that the manifest writes it, and without that it is neither read nor reset.
type attribute struct {
	// key is AWS's name for it, and usual is AWS's default.
	key, usual string
	// on is the manifest's word for true, where that has "None" for false.
	on string
}

// attributes holds them by the name of their field.
var attributes = map[string]attribute{
	fieldDNSHostnames:  {key: string(types.VpcAttributeNameEnableDnsHostnames), usual: "false"},
	fieldCrossZone:     {key: "load_balancing.cross_zone.enabled", usual: "false"},
	fieldIdleTimeout:   {key: "tcp.idle_timeout.seconds", usual: "350"},
	fieldDrainDelay:    {key: "deregistration_delay.timeout_seconds", usual: "300"},
	fieldClientIP:      {key: "preserve_client_ip.enabled", usual: "false"},
	fieldPersistence:   {key: "stickiness.enabled", on: string(v1alpha1.PersistenceClientIP)},
	fieldProxyProtocol: {key: "proxy_protocol_v2.enabled", on: string(v1alpha1.ProxyV2)},
}

// attributeField has no value while the manifest leaves the attribute out.
func attributeField(v cloud.View, name, value string) []cloud.Field {
	if isCandidate(v) {
		return nil
	}
	return []cloud.Field{inPlace(name, value, nil)}
}

// attributeOf returns a field as AWS takes it.
func attributeOf(field cloud.Field) (key, value *string) {
	a := attributes[field.Name]
	if a.on != "" {
		return &a.key, new(strconv.FormatBool(field.Value.String() == a.on))
	}
	return &a.key, new(cmp.Or(field.Value.String(), a.usual))
}

// inManifest returns AWS's value in the manifest's words.
func (a attribute) inManifest(value string) string {
	switch {
	case a.on == "":
		return value
	case value == "true":
		return a.on
	}
	return "None"
}

// withAttributes returns a resource whose records have the values that AWS has now, so that an edit by hand shows.
func (d *Driver) withAttributes(ctx context.Context, r *cloud.Resource) (*cloud.Resource, error) {
	read := kinds[r.Type].attributes
	if read == nil {
		return r, nil
	}
	names := slices.DeleteFunc(slices.Collect(maps.Keys(attributes)), func(name string) bool { return r.Text(name) == "" })
	if len(names) == 0 {
		return r, nil
	}
	values, err := read(d, ctx, r.ID)
	t := maps.Clone(tagsOf(r))
	for _, name := range names {
		if value := values[attributes[name].key]; value != "" {
			t[recordedPrefix+name] = attributes[name].inManifest(value)
		}
	}
	return retagged(r, t), classify(unlessMissing(err))
}

func (d *Driver) vpcAttributes(ctx context.Context, id string) (map[string]string, error) {
	name := types.VpcAttributeNameEnableDnsHostnames
	reply, err := d.ec2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &id, Attribute: name})
	if on := cloud.OrZero(cloud.OrZero(reply).EnableDnsHostnames).Value; on != nil {
		return map[string]string{string(name): strconv.FormatBool(*on)}, err
	}
	return nil, err
}

func (d *Driver) balancerAttributes(ctx context.Context, arn string) (map[string]string, error) {
	reply, err := d.elb.DescribeLoadBalancerAttributes(ctx, &elb.DescribeLoadBalancerAttributesInput{LoadBalancerArn: &arn})
	values := map[string]string{}
	for _, a := range cloud.OrZero(reply).Attributes {
		values[cloud.OrZero(a.Key)] = cloud.OrZero(a.Value)
	}
	return values, err
}

func (d *Driver) listenerAttributes(ctx context.Context, arn string) (map[string]string, error) {
	reply, err := d.elb.DescribeListenerAttributes(ctx, &elb.DescribeListenerAttributesInput{ListenerArn: &arn})
	values := map[string]string{}
	for _, a := range cloud.OrZero(reply).Attributes {
		values[cloud.OrZero(a.Key)] = cloud.OrZero(a.Value)
	}
	return values, err
}

func (d *Driver) targetGroupAttributes(ctx context.Context, arn string) (map[string]string, error) {
	reply, err := d.elb.DescribeTargetGroupAttributes(ctx, &elb.DescribeTargetGroupAttributesInput{TargetGroupArn: &arn})
	values := map[string]string{}
	for _, a := range cloud.OrZero(reply).Attributes {
		values[cloud.OrZero(a.Key)] = cloud.OrZero(a.Value)
	}
	return values, err
}
