package aws

import (
	"crypto/rand"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// tokenUse is the token that stands for a stable one, and the ID that it last gave.
type tokenUse struct{ token, gave string }

// withToken sends a create with a token that any run would derive alike from the
// mark, what the resource stands on and its predecessors, so that a repeat makes nothing.
//
// A token outlives its resource, and then answers with the dead one or with an
// error for good. So a spent token gives way to a random one, which this process
// keeps to. That doubles no instance or NAT gateway, as their interface and address
// serve only one; a second interface or route table is removed as a spare.
func (d *Driver) withToken(c creation, parent string, send func(token *string) (*cloud.Resource, error)) (*cloud.Resource, error) {
	stable := "berth-" + cloud.Hash(40, append([]string{c.Mark.Stack, string(c.Mark.Key), parent}, c.Predecessors...)...)
	use, known := d.tokens.load(stable)
	if !known {
		use.token = stable
	}
	made, err := send(&use.token)
	if hasCode(err, "IdempotentParameterMismatch", "IdempotentInstanceTerminated") || err == nil && use.isSpentOn(made, c.Mark) {
		use = tokenUse{token: "berth-" + rand.Text()}
		d.tokens.store(stable, use)
		made, err = send(&use.token)
	}
	if err == nil {
		d.tokens.store(stable, tokenUse{use.token, made.ID})
	}
	return made, err
}

func (u tokenUse) isSpentOn(replayed *cloud.Resource, mark cloud.Mark) bool {
	// An interface, table or volume has no lasting state that tells of its end. But the engine asks
	// again only when lists, after the settle time, lack what it was given before.
	vanished := replayed.ID == u.gave && (!kinds[replayed.Type].SlowDelete || replayed.Type == cloud.TypeVolume)
	return vanished || replayed.Mark == nil || replayed.Mark.Key != mark.Key || replayed.State == cloud.Gone || replayed.State == cloud.Deleting
}

// replied returns the tags of a reply, which for a replay need not be those that were sent.
func (c creation) replied(list []types.Tag) tags {
	if len(list) == 0 {
		return c.tags
	}
	return fromEC2(list)
}
