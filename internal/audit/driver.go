// Package audit finds what any tool has left behind in a cloud project, says who
// made it, and deletes only what is proved to have lost its owner or what the user names.
package audit

import (
	"context"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

// Driver is what an audit needs of a cloud. It holds no rule.
type Driver interface {
	Traits() cloud.Traits
	Get(ctx context.Context, t cloud.Type, id string) (*cloud.Resource, error)
	SetClaim(ctx context.Context, live *cloud.Resource, claim cloud.Mark, held bool) (*cloud.Resource, error)

	// Survey reads the whole project, whoever made what is in it. It fails if any list does.
	Survey(ctx context.Context) (*inventory.Survey, error)
	// Discard deletes what Get returned, of any maker and with its own parts, or starts to.
	Discard(ctx context.Context, live *cloud.Resource) error
}
