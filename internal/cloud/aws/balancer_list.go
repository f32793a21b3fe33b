package aws

import (
	"context"
	"slices"
	"strings"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/internal/cloud"
)

const (
	elbPageSize int32 = 400
	// tagsPerCall is how many ARNs DescribeTags takes.
	tagsPerCall = 20
)

// listStackBalancers reads listeners and members, which take a request for each balancer and target group, only of
// the stack's own, and others' tags only now and then. So a stack's polls do not grow with its neighbours in the account.
func (d *Driver) listStackBalancers(ctx context.Context, stack string) ([]*cloud.Resource, error) {
	isOurs := func(r *cloud.Resource) bool {
		_, adopted := d.adoptees.load(r.ID)
		return adopted || r.Mark != nil && (stack == "" || r.Mark.Stack == stack)
	}
	return d.listBalancers(ctx, isOurs, func(r *cloud.Resource) bool {
		return stack != "" && !isOurs(r) && !strings.HasPrefix(r.Name, elbNameStart(stack+"-"))
	})
}

func (d *Driver) findBalancers(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	return d.listBalancers(ctx, func(r *cloud.Resource) bool {
		return selector.Type == typeListener || selector.Type == typeTargetGroup && r.ID == selector.ID
	}, func(r *cloud.Resource) bool { return selector.ID != "" && r.ID != selector.ID })
}

// listBalancers returns every balancer and target group, and the listeners and members of those that are of interest.
// A neighbour may have the tags of an earlier read. What is deleted meanwhile is left out.
func (d *Driver) listBalancers(ctx context.Context, ofInterest, isNeighbour func(*cloud.Resource) bool) ([]*cloud.Resource, error) {
	balancers, err := everyPage(ctx, elb.NewDescribeLoadBalancersPaginator(d.elb, &elb.DescribeLoadBalancersInput{PageSize: new(elbPageSize)}),
		func(page *elb.DescribeLoadBalancersOutput) []elbtypes.LoadBalancer { return page.LoadBalancers })
	if err != nil {
		return nil, err
	}
	groups, err := everyPage(ctx, elb.NewDescribeTargetGroupsPaginator(d.elb, &elb.DescribeTargetGroupsInput{PageSize: new(elbPageSize)}),
		func(page *elb.DescribeTargetGroupsOutput) []elbtypes.TargetGroup { return page.TargetGroups })
	if err != nil {
		return nil, err
	}
	all, err := d.withTags(ctx, isNeighbour, slices.Concat(
		cloud.Each(balancers, func(b elbtypes.LoadBalancer) *cloud.Resource { return readBalancer(b, nil) }),
		cloud.Each(groups, func(g elbtypes.TargetGroup) *cloud.Resource { return readTargetGroup(targetGroup{TargetGroup: g}, nil) })))
	if err != nil {
		return nil, err
	}
	listeners, err := d.listListeners(ctx, cloud.IDs(slices.DeleteFunc(slices.Clone(all), func(r *cloud.Resource) bool {
		return r.Type != cloud.TypeLoadBalancer || !ofInterest(r)
	})))
	if err != nil {
		return nil, err
	}
	served := map[string]string{}
	for _, listener := range slices.SortedFunc(slices.Values(listeners), cloud.CompareIDs) {
		served[listener.Text(fieldTargetGroup)] = listener.Identity
	}
	found := listeners
	for _, r := range all {
		if r.Type == typeTargetGroup && (served[r.ID] != "" || ofInterest(r)) {
			group := rawOf[targetGroup](r)
			group.listener = served[r.ID]
			if group.targets, group.draining, err = d.listTargets(ctx, r.ID); isMissing(codeOf(err)) {
				continue
			} else if err != nil {
				return nil, err
			}
			r = readTargetGroup(group, tagsOf(r))
		}
		found = append(found, r)
	}
	return found, nil
}

// withTags completes balancers and target groups, whose lists show no tags.
func (d *Driver) withTags(ctx context.Context, isNeighbour func(*cloud.Resource) bool, bare []*cloud.Resource) (all []*cloud.Resource, err error) {
	remembered := d.neighbours.recall(cloud.IDs(bare))
	var unread []*cloud.Resource
	for _, r := range bare {
		if t, known := remembered[r.ID]; known && isNeighbour(retagged(r, t)) {
			all = append(all, retagged(r, t))
		} else {
			unread = append(unread, r)
		}
	}
	tagged, err := d.elbTags(ctx, cloud.IDs(unread))
	if err != nil {
		return nil, err
	}
	d.neighbours.remember(tagged)
	for _, r := range unread {
		if t, exists := tagged[r.ID]; exists {
			all = append(all, retagged(r, t))
		}
	}
	return all, nil
}

// elbTags has an entry for each of the ARNs that still exists.
func (d *Driver) elbTags(ctx context.Context, arns []string) (map[string]tags, error) {
	tagged := map[string]tags{}
	for batches := slices.Collect(slices.Chunk(arns, tagsPerCall)); len(batches) > 0; batches = batches[1:] {
		batch := batches[0]
		reply, err := d.elb.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: batch})
		if unlessMissing(err) != nil {
			return nil, err
		}
		if err != nil {
			// One that has gone fails the whole request, so halve it until that one stands alone.
			if half := len(batch) / 2; half > 0 {
				batches = append(batches, batch[:half], batch[half:])
			}
			continue
		}
		for _, arn := range batch {
			tagged[arn] = tags{}
		}
		for _, description := range reply.TagDescriptions {
			t := tags{}
			for _, item := range description.Tags {
				t[cloud.OrZero(item.Key)] = cloud.OrZero(item.Value)
			}
			tagged[cloud.OrZero(description.ResourceArn)] = t
		}
	}
	return tagged, nil
}
