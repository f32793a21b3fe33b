package aws

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Driver works on one account and region.
type Driver struct {
	ec2 *ec2.Client
	elb *elb.Client
	// account is the ID of the credentials' account.
	account, region string
	// tokens holds a tokenUse for each stable client token.
	tokens recent[tokenUse]
	// adoptees holds the ARNs of the balancers that objects adopt.
	adoptees recent[bool]
	// borrowings holds each way in which objects borrow interfaces, by its text.
	borrowings recent[borrowing]
	// starting holds, by ID, the instances that this driver launched and has not seen run, with EC2's reason once it has ended one.
	starting recent[string]
	// failedResizes holds, by the instance's ID, the last resize that had to be undone.
	failedResizes recent[failedResize]
	// neighbours holds the tags of others' balancers and target groups.
	neighbours neighbourTags
}

var (
	_ cloud.Driver   = (*Driver)(nil)
	_ cloud.Importer = (*Driver)(nil)
)

// Traits implements cloud.Driver.
func (d *Driver) Traits() cloud.Traits {
	traits := cloud.Traits{Project: cloud.Project{ID: d.account, Region: d.region}, ReadsLag: true, Mover: d}
	for _, t := range slices.Sorted(maps.Keys(kinds)) {
		if len(kinds[t].keys) > 0 {
			traits.Types = append(traits.Types, kinds[t].TypeInfo)
		}
	}
	return traits
}

// Expand implements cloud.Driver.
func (*Driver) Expand(objects *cloud.Objects) (*cloud.Expansion, error) { return Expand(objects) }

// Check implements cloud.Driver. Every region has all that Expand accepts, so it only
// notes the resources without a mark that List must spend a request of their own on.
func (d *Driver) Check(_ context.Context, objects *cloud.Objects, _ *cloud.Expansion) error {
	for _, balancer := range cloud.All[*v1alpha1.LoadBalancer](objects) {
		if adopt := balancer.Spec.Adopt; adopt != nil {
			d.adoptees.store(adopt.ID, true)
		}
	}
	d.noteBorrowings(objects)
	return nil
}

// List implements cloud.Driver.
func (d *Driver) List(ctx context.Context, t cloud.Type, stack string) (found []*cloud.Resource, err error) {
	if listFor := kinds[t].listFor; listFor != nil {
		found, err = listFor(d, ctx, stack)
	} else {
		found, err = d.list(ctx, cloud.Selector{Type: t})
	}
	for i, r := range found {
		if err == nil && r.Mark != nil && r.Mark.Stack == stack {
			found[i], err = d.withAttributes(ctx, r)
		}
	}
	return found, classify(err)
}

func (d *Driver) list(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	list := kinds[selector.Type].list
	if list == nil {
		return nil, cloud.Errorf(cloud.Blocked, "AWS has no %s", selector.Type)
	}
	found, err := list(d, ctx, selector)
	return found, classify(err)
}

// Get implements cloud.Driver.
func (d *Driver) Get(ctx context.Context, t cloud.Type, id string) (*cloud.Resource, error) {
	found, err := d.Find(ctx, cloud.Selector{Type: t, ID: id})
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, cloud.Errorf(cloud.NotFound, "there is no %s %s", t, id)
	}
	return d.withAttributes(ctx, found[0])
}

// Find implements cloud.Driver.
func (d *Driver) Find(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	found, err := d.list(ctx, selector)
	for _, r := range found {
		// What has a name of its own, as a security group does, answers to its Name tag too.
		if selector.Name != "" && tagsOf(r)[nameTag] == selector.Name {
			r.Name = selector.Name
		}
	}
	return slices.DeleteFunc(found, func(r *cloud.Resource) bool { return !selector.Matches(r) }), err
}

// Uses implements cloud.Driver.
func (*Driver) Uses(r *cloud.Resource, index cloud.Index) []cloud.Use {
	if uses := kinds[r.Type].uses; uses != nil {
		return uses(r, index)
	}
	return nil
}

// Create implements cloud.Driver.
func (d *Driver) Create(ctx context.Context, request cloud.Creation) (*cloud.Resource, error) {
	c := creation{Creation: request, tags: creationTags(request.Spec, request.Mark)}
	made, err := kinds[c.Type].create(d, ctx, c)
	return made, classify(err)
}

// Update implements cloud.Driver.
func (d *Driver) Update(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	set, remove := tagChanges(changed)
	// A dropped tag goes before the record that says that it was Berth's.
	live, err := d.retag(ctx, live, nil, remove...)
	if err == nil {
		live, err = d.retag(ctx, live, set)
	}
	for _, field := range changed {
		if _, isTag := field.Native.(tag); !isTag && err == nil {
			live, err = kinds[live.Type].update(d, ctx, live, field)
		}
	}
	if err != nil {
		return nil, classify(err)
	}
	return d.withFailedResize(live), nil
}

// SetMark implements cloud.Driver.
func (d *Driver) SetMark(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	setMark := kinds[live.Type].setMark
	if setMark == nil {
		setMark = (*Driver).setMarkTags
	}
	marked, err := setMark(d, ctx, live, mark)
	return marked, classify(err)
}

// SetClaim implements cloud.Driver.
func (d *Driver) SetClaim(ctx context.Context, live *cloud.Resource, claim cloud.Mark, held bool) (*cloud.Resource, error) {
	key := slotKey(claimPrefix, claim)
	set, remove := tags{key: cloud.Tag{Role: cloud.ClaimTag, Mark: claim.AsClaim()}.String()}, []string(nil)
	if !held {
		set, remove = nil, []string{key}
	}
	claimed, err := d.retag(ctx, live, set, remove...)
	return claimed, classify(err)
}

// Delete implements cloud.Driver.
func (d *Driver) Delete(ctx context.Context, live *cloud.Resource) error {
	err := kinds[live.Type].delete(d, ctx, live)
	if isMissing(codeOf(err)) {
		return reclassify(err, cloud.NotFound)
	}
	return classify(err)
}

// Attach implements cloud.Driver.
func (d *Driver) Attach(ctx context.Context, server, port *cloud.Resource) error {
	return classify(d.attachInterface(ctx, server, port))
}

// Detach implements cloud.Driver.
func (d *Driver) Detach(ctx context.Context, user, used *cloud.Resource) error {
	return classify(unlessMissing(kinds[user.Type].detach(d, ctx, user, used)))
}

// CheckReplacement implements cloud.Driver.
func (d *Driver) CheckReplacement(ctx context.Context, live *cloud.Resource, spec cloud.Spec) error {
	if live.Type != cloud.TypeServer {
		return nil
	}
	return classify(d.rehearseLaunch(ctx, live, spec))
}
