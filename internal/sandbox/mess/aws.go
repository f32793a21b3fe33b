package mess

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/berth/berth/internal/sandbox/aws"
)

type awsPlanter struct {
	planter
	handler http.Handler
	subnet  string
}

const (
	vpcName  = "shop-vpc"
	capaOwns = "sigs.k8s.io/cluster-api-provider-aws/cluster/shop=owned"
	capaRole = "sigs.k8s.io/cluster-api-provider-aws/role="
)

// AWS plants the remains of a cluster called shop in a simulated AWS, unless they are there.
func AWS(ctx context.Context, handler http.Handler) (Mess, error) {
	p := &awsPlanter{planter: planter{ctx: ctx}, handler: handler}
	if element(p.do("DescribeVpcs", "Filter.1.Name=tag:Name", "Filter.1.Value.1="+vpcName), "vpcId") != "" {
		return nil, nil
	}
	vpc := element(p.do("CreateVpc", tagged("vpc", "Name="+vpcName), "CidrBlock=10.77.0.0/16"), "vpcId")
	p.subnet = element(p.do("CreateSubnet", "VpcId="+vpc, "CidrBlock=10.77.0.0/24"), "subnetId")
	p.do("AttachInternetGateway", "VpcId="+vpc, "InternetGatewayId="+element(p.do("CreateInternetGateway"), "internetGatewayId"))
	group := func(thing Thing, name string) string {
		thing.ID = element(p.do("CreateSecurityGroup", tagged("security-group", capaOwns), "VpcId="+vpc, "GroupName="+name, "GroupDescription="+name), "groupId")
		return p.note(thing)
	}
	group(Thing{Label: "unused group", Maker: "capa", Verdict: "suspect"}, "shop-bastion")
	nodes := group(Thing{Label: "group in use"}, "shop-node")
	launch := func(label string) string {
		return p.note(Thing{Label: label, ID: element(p.do("RunInstances", tagged("instance", capaOwns, "MachineName=prod/shop-md-0"),
			"ImageId="+aws.ImageID, "InstanceType=t3.micro", "MinCount=1", "MaxCount=1", "NetworkInterface.1.DeviceIndex=0", "NetworkInterface.1.SubnetId="+p.subnet,
			"NetworkInterface.1.SecurityGroupId.1="+nodes, "NetworkInterface.1.AssociatePublicIpAddress=true"), "instanceId")})
	}
	live, dead := launch("server"), launch("dead server")
	p.do("TerminateInstances", "InstanceId.1="+dead)

	forPods := func(thing Thing, instance string) string {
		return p.eni(thing, "aws-K8S-"+instance, "node.k8s.amazonaws.com/instance_id="+instance, "cluster.k8s.amazonaws.com/name=shop", capaOwns)
	}
	forPods(Thing{Label: "dead node's interface", Maker: "vpc-cni", Verdict: "leaked"}, dead)
	second := forPods(Thing{Label: "live interface"}, live)
	p.address(Thing{Label: "dead node's address", Maker: "capa", Verdict: "leaked"}, "", capaOwns, capaRole+"ec2-"+dead)
	p.address(Thing{Label: "cluster address", Maker: "capa", Verdict: "suspect"}, "", capaOwns, capaRole+"lb-apiserver")
	p.address(Thing{Label: "retained address", Maker: "berth", Verdict: "kept"}, aws.PoolID,
		"berth.dev/stack=edge-old", "berth.dev/mark=berth/1 edge-old cli publicip/mail retain")
	own := p.address(Thing{Label: "own address"}, aws.PoolID, capaOwns, capaRole+"ec2-"+live)

	table := p.note(Thing{Label: "idle route table", Maker: "unknown", Verdict: "suspect", ID: element(p.do("CreateRouteTable", "VpcId="+vpc), "routeTableId")})
	hop := p.eni(Thing{Label: "idle interface", Maker: "unknown", Verdict: "suspect"}, "", "Name=old-vpn")
	p.do("CreateRoute", "RouteTableId="+table, "DestinationCidrBlock=192.168.0.0/16", "NetworkInterfaceId="+hop)
	p.note(Thing{Label: "dead route", ID: table + "/192.168.0.0/16", Maker: "unknown", Verdict: "suspect"})
	balancer := p.note(Thing{Label: "balancer", Maker: "unknown", Verdict: "suspect", ID: element(
		p.do("CreateLoadBalancer", "Name=checkout", "Type=network", "Scheme=internal", "Subnets.member.1="+p.subnet), "LoadBalancerArn")})

	shows := func(id, state string) string {
		var reply string
		p.await(id, func() bool {
			reply = p.do("DescribeInstances", "InstanceId.1="+id)
			return strings.Contains(reply, ">"+state+"<")
		})
		return reply
	}
	p.note(Thing{Label: "second address", ID: element(shows(live, "running"), "ipAddress"), Maker: "capa", Verdict: "suspect"})
	p.do("AttachNetworkInterface", "InstanceId="+live, "NetworkInterfaceId="+second, "DeviceIndex=1")
	p.do("AssociateAddress", "AllocationId="+own, "NetworkInterfaceId="+second)
	shows(dead, "terminated")
	p.await("the balancer", func() bool {
		return strings.Contains(p.do("DescribeLoadBalancers", "LoadBalancerArns.member.1="+balancer), ">active<")
	})
	// Reads lag behind the last write.
	p.pause(2 * pollInterval)
	return p.mess, p.err
}

func (p *awsPlanter) eni(thing Thing, description string, tags ...string) string {
	thing.ID = element(p.do("CreateNetworkInterface", tagged("network-interface", tags...), "SubnetId="+p.subnet, "Description="+description), "networkInterfaceId")
	return p.note(thing)
}

func (p *awsPlanter) address(thing Thing, pool string, tags ...string) string {
	thing.ID = element(p.do("AllocateAddress", tagged("elastic-ip", tags...), "PublicIpv4Pool="+pool), "allocationId")
	return p.note(thing)
}

// tagged returns the parameters, one a line, that give a new resource tags of the form KEY=VALUE.
func tagged(resourceType string, tags ...string) string {
	text := "TagSpecification.1.ResourceType=" + resourceType
	for i, tag := range tags {
		key, value, _ := strings.Cut(tag, "=")
		text += fmt.Sprintf("\nTagSpecification.1.Tag.%[1]d.Key=%[2]s\nTagSpecification.1.Tag.%[1]d.Value=%[3]s", i+1, key, value)
	}
	return text
}

// do sends an action with parameters of the form NAME=VALUE, again and again while AWS does not show what it names yet.
func (p *awsPlanter) do(action string, parameters ...string) (body string) {
	form := url.Values{}
	for parameter := range strings.SplitSeq(strings.Join(parameters, "\n"), "\n") {
		if name, value, _ := strings.Cut(parameter, "="); value != "" {
			form.Set(name, value)
		}
	}
	p.await(action, func() bool {
		var status int
		if status, body = aws.Call(p.handler, action, form); status == http.StatusOK {
			return true
		}
		if !passing.MatchString(element(body, "Code")) {
			p.err = fmt.Errorf("%s: %s", action, body)
		}
		return p.err != nil
	})
	return body
}

var passing = regexp.MustCompile(`NotFound$|^RequestLimitExceeded$|^Throttling$|^Incorrect(Instance)?State$`)

// element returns the text of the first element with that name.
func element(document, name string) string {
	_, rest, _ := strings.Cut(document, "<"+name+">")
	text, _, _ := strings.Cut(rest, "<")
	return text
}
