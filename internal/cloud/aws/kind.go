package aws

import (
	"context"
	"path"
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// kind is all that the driver knows of one type of resource. Its functions return
// the SDK's errors as they are. Marks, claims and fields that are tags are not their concern.
type kind struct {
	cloud.TypeInfo
	// keys are the patterns of the keys that it can have. Tools copy an instance's
	// tags to its interfaces, so a mark with any other key is no mark. A kind
	// without keys is only ever referred to.
	keys []string
	// expand adds the desired resources of the objects whose main resource has this type.
	expand func(*expander)

	// list returns at least all that the selector matches. An empty one matches all.
	list func(*Driver, context.Context, cloud.Selector) ([]*cloud.Resource, error)
	// listFor, if set, stands in for list where reading all of every stack's would cost too much.
	listFor func(d *Driver, ctx context.Context, stack string) ([]*cloud.Resource, error)
	// attributes, if set, reads the settings of one that no list shows, by AWS's names.
	attributes func(d *Driver, ctx context.Context, id string) (map[string]string, error)
	uses       func(*cloud.Resource, cloud.Index) []cloud.Use
	create     func(*Driver, context.Context, creation) (*cloud.Resource, error)
	// update sets one field.
	update func(*Driver, context.Context, *cloud.Resource, cloud.Field) (*cloud.Resource, error)
	delete func(*Driver, context.Context, *cloud.Resource) error
	// detach undoes a loose use.
	detach func(d *Driver, ctx context.Context, user, used *cloud.Resource) error
	// setMark is for a type that has no tags of its own.
	setMark func(*Driver, context.Context, *cloud.Resource, *cloud.Mark) (*cloud.Resource, error)
}

// creation is a request to make a resource, with the tags that must be in it.
type creation struct {
	cloud.Creation
	tags tags
}

// value returns the value of one of the spec's fields, or nil if it has none.
func (c creation) value(field string) *string { return optional(c.Spec.Text(field)) }

var kinds = map[cloud.Type]kind{}

func register(k kind) { kinds[k.Type] = k }

func (k kind) fits(key cloud.Key) bool {
	return slices.ContainsFunc(k.keys, func(pattern string) bool {
		matched, _ := path.Match(pattern, string(key))
		return matched
	})
}

// standsOn returns firm uses of the IDs.
func standsOn(ids ...string) []cloud.Use {
	uses := make([]cloud.Use, len(ids))
	for i, id := range ids {
		uses[i].ID = id
	}
	return uses
}

func onNetwork(r *cloud.Resource, _ cloud.Index) []cloud.Use { return standsOn(r.Network) }
