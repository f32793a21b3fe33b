package engine

import (
	"slices"

	"github.com/berth/berth/internal/cloud"
)

// Observed returns what the plan was made from.
func (p *Plan) Observed() cloud.Index { return p.planned }

// Owned returns all that the stack has marked or claimed, whether or not the request was about it.
func (p *Plan) Owned() []*cloud.Resource { return slices.Clone(p.planned.Ours()) }
