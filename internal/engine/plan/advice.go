package plan

import (
	"github.com/berth/berth/internal/cloud"
)

// Advice holds a front end's words for how its users give consent. Each part
// follows "with" in a message, and one that is not set is left out.
type Advice struct {
	// TakeOver sets Request.TakeOver.
	TakeOver string
	// AllowReplace allows a replacement that the server's spec calls for.
	AllowReplace func(server cloud.Key) string
	// Replace has a server replaced whatever its spec says.
	Replace func(server cloud.Key) string
}

func with(means string) string {
	if means == "" {
		return ""
	}
	return " with " + means
}

func withFor(means func(cloud.Key) string, server cloud.Key) string {
	if means == nil {
		return ""
	}
	return with(means(server))
}
