package aws

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

type surveyor func(context.Context) ([]*inventory.Item, error)

// Survey reads the whole region for an audit.
func (d *Driver) Survey(ctx context.Context) (*inventory.Survey, error) {
	surveyors := []surveyor{d.surveyInterfaces, d.surveyBalancers}
	for _, t := range []cloud.Type{
		cloud.TypeServer, cloud.TypePublicIP, cloud.TypeSecurityGroup, cloud.TypeRouter, cloud.TypeNetwork, cloud.TypeSubnet, cloud.TypeVolume,
	} {
		surveyors = append(surveyors, func(ctx context.Context) ([]*inventory.Item, error) {
			found, err := d.list(ctx, cloud.Selector{Type: t})
			return d.itemsOf(found), err
		})
	}
	lists := make([][]*inventory.Item, len(surveyors))
	group, ctx := errgroup.WithContext(ctx)
	for i, survey := range surveyors {
		group.Go(func() (err error) {
			lists[i], err = survey(ctx)
			return classify(err)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &inventory.Survey{Items: slices.Concat(lists...)}, nil
}

func (d *Driver) itemsOf(found []*cloud.Resource) []*inventory.Item {
	blackholes, foreignTables, vpcs := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, r := range found {
		foreignTables[r.ID] = d.isAnothers(rawOf[types.RouteTable](r).OwnerId)
		for _, route := range rawOf[types.RouteTable](r).Routes {
			if route.State == types.RouteStateBlackhole {
				blackholes[entryID(r.ID, cloud.OrZero(route.DestinationCidrBlock)+cloud.OrZero(route.DestinationIpv6CidrBlock))] = true
			}
		}
	}
	return cloud.Each(found, func(r *cloud.Resource) *inventory.Item {
		item := &inventory.Item{Resource: r, Changed: r.Created, Managed: r.Reserved != "", Blackhole: blackholes[r.ID]}
		switch r.Type {
		case cloud.TypePublicIP:
			item.Uses, item.Billed = []string{r.Port}, r.Text(fieldIPv4Pool) == amazon
		case cloud.TypeSecurityGroup:
			item.Uses = cloud.Each(securityGroupUses(r, nil), func(use cloud.Use) string { return use.ID })
			item.Managed, item.Foreign = r.Name == defaultGroup, d.isAnothers(rawOf[securityGroup](r).owner)
		case cloud.TypeNetwork:
			item.Managed, item.Foreign = cloud.OrZero(rawOf[types.Vpc](r).IsDefault), d.isAnothers(rawOf[types.Vpc](r).OwnerId)
		case cloud.TypeRouter:
			item.Managed, item.Foreign, vpcs[r.ID] = isMain(r) || isAtEdge(r), foreignTables[r.ID], r.Network
		case cloud.TypeVolume:
			item.Active = r.Status != string(types.VolumeStateAvailable) && r.Status != string(types.VolumeStateError)
		case cloud.TypeSubnet:
			item.Uses = []string{r.Network}
		case cloud.TypeLoadBalancer:
			item.Uses = rawOf[elbtypes.LoadBalancer](r).SecurityGroups
		default:
			e := rawOf[entry](r)
			item.Uses, item.Foreign = []string{e.table, e.target}, foreignTables[e.table]
			if r.Type == typeAssociation && e.installed {
				item.Router, item.Network = e.table, vpcs[e.table]
			}
		}
		return item
	})
}

// isAnothers tells what belongs to the owner of a shared VPC, or to another account that uses it. That account's instances look gone.
func (d *Driver) isAnothers(owner *string) bool {
	return cloud.OrZero(owner) != "" && *owner != d.account
}

// surveyInterfaces includes those of gateways and balancers, which hold addresses and groups.
func (d *Driver) surveyInterfaces(ctx context.Context) ([]*inventory.Item, error) {
	input := &ec2.DescribeNetworkInterfacesInput{IncludeManagedResources: new(true), MaxResults: new(pageSize)}
	return everyPage(ctx, ec2.NewDescribeNetworkInterfacesPaginator(d.ec2, input), func(page *ec2.DescribeNetworkInterfacesOutput) []*inventory.Item {
		return cloud.Each(page.NetworkInterfaces, d.interfaceItem)
	})
}

func (d *Driver) interfaceItem(eni types.NetworkInterface) *inventory.Item {
	t := fromEC2(eni.TagSet)
	r := readInterface(eni, t)
	r.Fields, r.Native = nil, nil
	// An IPv6-only interface may have only prefixes, and EC2 never leaves one without an address by mistake.
	r.Allocation = cloud.NoAllocation
	item := &inventory.Item{
		Resource: r, Description: cloud.OrZero(eni.Description), Server: r.Holder, Uses: append(groupsOf(eni), cloud.OrZero(eni.SubnetId)),
		Foreign: d.isAnothers(eni.OwnerId) || r.Holder != "" && d.isAnothers(eni.Attachment.InstanceOwnerId),
		Active:  eni.Status != types.NetworkInterfaceStatusAvailable,
		Managed: r.Reserved != "",
	}
	// EC2 does not tell an interface's age, but the CNI does.
	item.Changed, _ = time.Parse(time.RFC3339, t["node.k8s.amazonaws.com/createdAt"])
	item.Automatic, _ = netip.ParseAddr(automaticAddress(eni))
	return item
}

// surveyBalancers counts targets of every sort, and reads a balancer's groups only until one has some.
func (d *Driver) surveyBalancers(ctx context.Context) ([]*inventory.Item, error) {
	found, err := d.findBalancers(ctx, cloud.Selector{Type: cloud.TypeLoadBalancer})
	if err != nil {
		return nil, err
	}
	groups := map[string][]string{}
	for _, r := range found {
		for _, balancer := range rawOf[targetGroup](r).LoadBalancerArns {
			groups[balancer] = append(groups[balancer], r.ID)
		}
	}
	items := d.itemsOf(slices.DeleteFunc(found, func(r *cloud.Resource) bool { return r.Type != cloud.TypeLoadBalancer }))
	for _, item := range items {
		// An application balancer can redirect or answer by itself.
		item.Empty = len(groups[item.ID]) > 0 || item.Text(fieldType) != string(elbtypes.LoadBalancerTypeEnumApplication)
		for _, group := range groups[item.ID] {
			reply, err := d.elb.DescribeTargetHealth(ctx, &elb.DescribeTargetHealthInput{TargetGroupArn: &group})
			if unlessMissing(err) != nil {
				return nil, err
			}
			if item.Empty = len(cloud.OrZero(reply).TargetHealthDescriptions) == 0; !item.Empty {
				break
			}
		}
	}
	return items, nil
}

// Discard deletes a resource for an audit, whoever made it.
func (d *Driver) Discard(ctx context.Context, live *cloud.Resource) error {
	if live.Type == cloud.TypeRoute && live.Mark == nil {
		return classify(unlessMissing(d.removeRoute(ctx, rawOf[entry](live))))
	}
	return d.Delete(ctx, live)
}
