package aws

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/internal/cloud"
)

// The keys of Berth's tags. They are part of the stored format.
const (
	stackTag    = "berth.dev/stack"
	markTag     = "berth.dev/mark"
	notePrefix  = "berth.dev/note."
	claimPrefix = "berth.dev/claim."
	// routePrefix and subnetPrefix, on a route table, own one of its routes and associations.
	routePrefix  = "berth.dev/route."
	subnetPrefix = "berth.dev/subnet."
	// recordedPrefix holds the value of a field that no list shows.
	recordedPrefix = "berth.dev/set."

	nameTag        = "Name"
	descriptionTag = "Description"
)

type tags map[string]string

// tag is the Native of a field that is stored as a tag.
type tag struct{ key, value string }

// tagChanges returns what the fields that are tags come to. One without a value is removed.
func tagChanges(fields []cloud.Field) (set tags, remove []string) {
	set = tags{}
	for _, field := range fields {
		switch t, isTag := field.Native.(tag); {
		case isTag && field.Value.IsZero():
			remove = append(remove, t.key)
		case isTag:
			set[t.key] = t.value
		}
	}
	return set, remove
}

func markTags(mark cloud.Mark) tags {
	t := tags{stackTag: mark.Stack, markTag: mark.String()}
	maps.Copy(t, mark.Records)
	for name, note := range mark.Notes {
		t[notePrefix+name] = note
	}
	return t
}

func creationTags(spec cloud.Spec, mark cloud.Mark) tags {
	t, _ := tagChanges(spec.Fields)
	maps.Copy(t, markTags(mark))
	return t
}

// slotKey is the key of a tag that one desired resource keeps on a resource that is not its own.
func slotKey(prefix string, mark cloud.Mark) string { return prefix + mark.Stack + "." + mark.Digest }

// inSlot reports whether a tag has the key that Berth would remove it by. Another version's need only have the prefix.
func inSlot(key, prefix string, mark cloud.Mark) bool {
	return strings.HasPrefix(key, prefix) && (mark.Version != cloud.MarkVersion || key == slotKey(prefix, mark))
}

func readMarks(r *cloud.Resource, t tags) {
	switch mark, _ := cloud.ParseMark(t[markTag]); {
	case mark == nil, mark.Version == cloud.MarkVersion && !kinds[r.Type].fits(mark.Key):
	case r.Type == cloud.TypeVolume:
		r.ReadVolumeMark(t[markTag])
	default:
		r.Mark, r.MarkIncomplete = mark, t[stackTag] != mark.Stack
	}
	for _, key := range slices.Sorted(maps.Keys(t)) {
		if name, ok := strings.CutPrefix(key, notePrefix); ok && r.Mark != nil && r.Type == cloud.TypeServer {
			if r.Mark.Notes == nil {
				r.Mark.Notes = map[string]string{}
			}
			r.Mark.Notes[name] = t[key]
		}
		if claim, ok := cloud.ParseTag(t[key]); ok && claim.Role == cloud.ClaimTag && inSlot(key, claimPrefix, claim.Mark) {
			r.Claims = append(r.Claims, claim.Mark)
		}
	}
}

func (d *Driver) setMarkTags(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	var set tags
	if mark != nil {
		if set = markTags(*mark); live.Type == cloud.TypeVolume {
			set[markTag] = mark.Describe(live.ID)
		}
	}
	var remove []string
	for _, key := range slices.Sorted(maps.Keys(tagsOf(live))) {
		if _, stays := set[key]; !stays && (key == stackTag || key == markTag || strings.HasPrefix(key, notePrefix) || mark == nil && strings.HasPrefix(key, recordedPrefix)) {
			remove = append(remove, key)
		}
	}
	return d.retag(ctx, live, set, remove...)
}

// retag writes tags, and returns the resource with them.
func (d *Driver) retag(ctx context.Context, live *cloud.Resource, set tags, remove ...string) (*cloud.Resource, error) {
	if err := d.addTags(ctx, live.ID, set); err != nil {
		return nil, err
	}
	if err := d.removeTags(ctx, live.ID, remove...); err != nil {
		return nil, err
	}
	now := tags{}
	maps.Copy(now, tagsOf(live))
	maps.Copy(now, set)
	for _, key := range remove {
		delete(now, key)
	}
	return retagged(live, now), nil
}

func (d *Driver) addTags(ctx context.Context, id string, set tags) (err error) {
	switch {
	case len(set) == 0:
	case arn.IsARN(id):
		d.neighbours.exclude(id)
		_, err = d.elb.AddTags(ctx, &elb.AddTagsInput{ResourceArns: []string{id}, Tags: set.forELB()})
	default:
		_, err = d.ec2.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{id}, Tags: set.forEC2()})
	}
	return err
}

func (d *Driver) removeTags(ctx context.Context, id string, keys ...string) (err error) {
	switch {
	case len(keys) == 0:
		// DeleteTags without a key would delete every tag.
	case arn.IsARN(id):
		_, err = d.elb.RemoveTags(ctx, &elb.RemoveTagsInput{ResourceArns: []string{id}, TagKeys: keys})
	default:
		input := &ec2.DeleteTagsInput{Resources: []string{id}}
		for _, key := range keys {
			input.Tags = append(input.Tags, types.Tag{Key: &key})
		}
		_, err = d.ec2.DeleteTags(ctx, input)
	}
	return err
}

func fromEC2(list []types.Tag) tags {
	t := make(tags, len(list))
	for _, item := range list {
		t[cloud.OrZero(item.Key)] = cloud.OrZero(item.Value)
	}
	return t
}

func (t tags) forEC2() (list []types.Tag) {
	for _, key := range slices.Sorted(maps.Keys(t)) {
		list = append(list, types.Tag{Key: &key, Value: new(t[key])})
	}
	return list
}

func (t tags) forELB() (list []elbtypes.Tag) {
	for _, item := range t.forEC2() {
		list = append(list, elbtypes.Tag{Key: item.Key, Value: item.Value})
	}
	return list
}

// on puts the tags in a create request.
func (t tags) on(resourceType types.ResourceType) []types.TagSpecification {
	return []types.TagSpecification{{ResourceType: resourceType, Tags: t.forEC2()}}
}

// recordAfter stores the value of a field that no list shows, unless writing it failed.
func (d *Driver) recordAfter(ctx context.Context, failure error, live *cloud.Resource, field cloud.Field) (*cloud.Resource, error) {
	if failure != nil {
		return nil, failure
	}
	set, remove := tagChanges([]cloud.Field{recorded(field)})
	return d.retag(ctx, live, set, remove...)
}
