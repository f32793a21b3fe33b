package aws

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// resizeTag is on an instance from before Berth stops it until it runs again. It holds the type that
// it had and the type that it is to get, which are alike once it goes back. It is part of the stored format.
const resizeTag = "berth.dev/resize"

const (
	// fieldResize tells how far a resize is.
	fieldResize = "resize"
	// fieldFailedResize, with an instance type, says why a resize to it was undone.
	fieldFailedResize = "failed resize to "
)

// failedResize keeps a run, or a controller for a while, from stopping an instance again for a type that it could not get.
type failedResize struct {
	flavor, reason string
	at             time.Time
}

func resizeText(instance types.Instance, t tags) string {
	from, to, begun := strings.Cut(t[resizeTag], " ")
	if !begun {
		return ""
	}
	text := fmt.Sprintf("from %s to %s, now %s as %s", from, to, cloud.OrZero(instance.State).Name, instance.InstanceType)
	if reason := startFailure(instance); reason != "" {
		text += " (" + reason + ")"
	}
	return text
}

// startFailure gives the reason if it was EC2 that left the instance stopped, as it may after it has accepted a start.
func startFailure(instance types.Instance) string {
	reason := cloud.OrZero(instance.StateReason)
	if code := cloud.OrZero(reason.Code); isStopped(instance) && (strings.HasPrefix(code, "Server.") || code == "Client.InternalError") {
		return cloud.OrZero(reason.Message)
	}
	return ""
}

func isStopped(instance types.Instance) bool {
	return cloud.OrZero(instance.State).Name == types.InstanceStateNameStopped
}

func isRefusal(err error) bool { return err != nil && cloud.ClassOf(classify(err)) == cloud.Blocked }

// beginResize leaves an instance that is stopped so.
func (d *Driver) beginResize(ctx context.Context, live *cloud.Resource, flavor string) (*cloud.Resource, error) {
	if isStopped(rawOf[types.Instance](live)) {
		return d.setInstanceType(ctx, live, flavor)
	}
	live, err := d.tagResize(ctx, live, live.Text(fieldFlavor), flavor)
	if err != nil {
		return nil, err
	}
	return d.stopForResize(ctx, live)
}

// continueResize goes one step further. Each is safe to repeat, since a read that lags may call for it again.
func (d *Driver) continueResize(ctx context.Context, live *cloud.Resource, wanted string) (next *cloud.Resource, err error) {
	instance := rawOf[types.Instance](live)
	from, to, _ := strings.Cut(tagsOf(live)[resizeTag], " ")
	has := string(instance.InstanceType)
	switch {
	case !isStopped(instance) && (has == to || wanted != to):
		return d.endResize(ctx, live)
	case !isStopped(instance):
		return d.stopForResize(ctx, live)
	case wanted != to && from != to:
		// The consent was for a type that the spec no longer names.
		return d.tagResize(ctx, live, from, from)
	case has != to:
		next, err = d.setInstanceType(ctx, live, to)
	case from != to && startFailure(instance) != "":
		err = cloud.Errorf(cloud.Blocked, "%s", startFailure(instance))
	default:
		next, err = d.start(ctx, live)
	}
	if from == to || !isRefusal(err) {
		return next, err
	}
	d.failedResizes.store(live.ID, failedResize{to, fmt.Sprintf("EC2 would not run it as %s (%v), so it is back at %s", to, classify(err), from), time.Now()})
	return d.tagResize(ctx, live, from, from)
}

func (d *Driver) tagResize(ctx context.Context, live *cloud.Resource, from, to string) (*cloud.Resource, error) {
	return d.retagInstance(ctx, live, tags{resizeTag: from + " " + to})
}

func (d *Driver) endResize(ctx context.Context, live *cloud.Resource) (*cloud.Resource, error) {
	return d.retagInstance(ctx, live, nil, resizeTag)
}

func (d *Driver) stopForResize(ctx context.Context, live *cloud.Resource) (*cloud.Resource, error) {
	next, err := d.stop(ctx, live)
	if isRefusal(err) {
		// The tag would let a later run stop it without consent.
		if _, err := d.endResize(ctx, live); err != nil {
			return nil, err
		}
	}
	return next, err
}

func (d *Driver) stop(ctx context.Context, live *cloud.Resource) (*cloud.Resource, error) {
	reply, err := d.ec2.StopInstances(ctx, &ec2.StopInstancesInput{InstanceIds: []string{live.ID}})
	return afterStateChange(live, cloud.OrZero(reply).StoppingInstances), err
}

func (d *Driver) start(ctx context.Context, live *cloud.Resource) (*cloud.Resource, error) {
	reply, err := d.ec2.StartInstances(ctx, &ec2.StartInstancesInput{InstanceIds: []string{live.ID}})
	return afterStateChange(live, cloud.OrZero(reply).StartingInstances), err
}

func afterStateChange(live *cloud.Resource, changes []types.InstanceStateChange) *cloud.Resource {
	instance := rawOf[types.Instance](live)
	instance.State, instance.StateReason = only(changes).CurrentState, nil
	return readInstance(instance, tagsOf(live))
}

func (d *Driver) setInstanceType(ctx context.Context, live *cloud.Resource, flavor string) (*cloud.Resource, error) {
	_, err := d.ec2.ModifyInstanceAttribute(ctx, &ec2.ModifyInstanceAttributeInput{InstanceId: &live.ID, InstanceType: &types.AttributeValue{Value: &flavor}})
	instance := rawOf[types.Instance](live)
	instance.InstanceType = types.InstanceType(flavor)
	return readInstance(instance, tagsOf(live)), err
}

func (d *Driver) withFailedResize(instance *cloud.Resource) *cloud.Resource {
	failed, known := d.failedResizes.load(instance.ID)
	if !known || time.Since(failed.at) > keptFor {
		return instance
	}
	own := instance.Native.(record)
	own.base.Fields = maps.Clone(own.base.Fields)
	cloud.SetField(&own.base, fieldFailedResize+failed.flavor, failed.reason)
	return resource(own.base, own.raw, own.tags)
}
