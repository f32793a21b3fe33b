package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// movePrefix, a type, a dot and an ID are the key of a tag on an interface: the next instance to have the interface is to get
// that too. Its value is the instance that had it, and then a volume's device. It is part of the stored format.
const movePrefix = "berth.dev/move."

func moveKey(move string) string { return movePrefix + strings.Replace(move, " ", ".", 1) }

// launchTakes is how long after its first interface an instance gets its image's volumes. None can be attached until it runs.
const launchTakes = 5 * time.Second

// volumesToMove names the volumes that were attached to an instance by hand, and that its successor's spec lacks.
func volumesToMove(old *cloud.Resource, spec cloud.Spec) (moves []string) {
	instance := rawOf[types.Instance](old)
	launched := cloud.OrZero(attachmentOf(instance, old.Text(fieldFirstPort)).AttachTime)
	for _, id := range cloud.Without(attachedVolumes(instance), managedVolumes(instance, tagsOf(old))) {
		attached := cloud.OrZero(mappingOf(instance, id).Ebs).AttachTime
		fromImage := id == rootID(old) || attached != nil && attached.Before(launched.Add(launchTakes))
		if _, wanted := devicesOf(spec)[id]; !fromImage && !wanted {
			moves = append(moves, string(cloud.TypeVolume)+" "+id)
		}
	}
	return moves
}

func devicesOf(spec cloud.Spec) map[string]string {
	devices, _ := spec.Field(fieldVolumes).Native.(map[string]string)
	return devices
}

// checkMoves refuses a successor that could not take what was attached to its predecessor by hand.
func (f fit) checkMoves(old *cloud.Resource, spec cloud.Spec, zone string) {
	var ports []string
	for _, port := range f.HeldBy(old.ID) {
		if !f.Owns(port) && !slices.Contains(spec.Holds, port.ID) {
			ports = append(ports, port.Ref())
		}
	}
	if moves := slices.Concat(spec.Moves, ports); len(moves) > 0 && zone != "" && zone != old.Zone {
		f.Refuse("what was attached by hand cannot move from %s to %s; detach %s first", old.Zone, zone, cloud.Set(moves...))
	}
	if len(ports) > 0 {
		f.checkPortCount(len(spec.Holds) + len(ports))
	}
}

func attachmentOf(instance types.Instance, port string) types.InstanceNetworkInterfaceAttachment {
	for _, eni := range instance.NetworkInterfaces {
		if cloud.OrZero(eni.NetworkInterfaceId) == port {
			return cloud.OrZero(eni.Attachment)
		}
	}
	return types.InstanceNetworkInterfaceAttachment{}
}

func devicesInUse(server *cloud.Resource) []string {
	return cloud.Each(rawOf[types.Instance](server).BlockDeviceMappings, func(m types.InstanceBlockDeviceMapping) string { return cloud.OrZero(m.DeviceName) })
}

// freeDevice returns one of the names that AWS recommends for data volumes.
func freeDevice(taken []string) string {
	for letter := 'f'; letter < 'z'; letter++ {
		if name := string(letter); !slices.Contains(taken, "/dev/sd"+name) && !slices.Contains(taken, "/dev/xvd"+name) {
			return "/dev/sd" + name
		}
	}
	return "/dev/sdz"
}

// NoteMoves implements cloud.Mover.
func (d *Driver) NoteMoves(ctx context.Context, server, port *cloud.Resource, spec cloud.Spec) (_ *cloud.Resource, err error) {
	instance, record := rawOf[types.Instance](server), tags{}
	wanted := slices.Collect(maps.Values(devicesOf(spec)))
	taken := slices.Concat(wanted, devicesInUse(server))
	for _, move := range spec.Moves {
		record[moveKey(move)] = server.ID
		t, id, _ := strings.Cut(move, " ")
		if cloud.Type(t) == cloud.TypeVolume {
			device := cloud.OrZero(mappingOf(instance, id).DeviceName)
			if slices.Contains(wanted, device) {
				device = freeDevice(taken)
				taken = append(taken, device)
			}
			record[moveKey(move)] += " " + device
			_, err = d.setDeleteOnTermination(ctx, server, id, false)
		} else if attachment := attachmentOf(instance, id); cloud.OrZero(attachment.DeleteOnTermination) {
			_, err = d.ec2.ModifyNetworkInterfaceAttribute(ctx, &ec2.ModifyNetworkInterfaceAttributeInput{
				NetworkInterfaceId: &id, Attachment: &types.NetworkInterfaceAttachmentChanges{AttachmentId: attachment.AttachmentId, DeleteOnTermination: new(false)},
			})
		}
		if err != nil {
			return nil, classify(err)
		}
	}
	port, err = d.retag(ctx, port, record)
	return port, classify(err)
}

// Move implements cloud.Mover. The record stays until all show their new instance, since an attach may yet fail.
func (d *Driver) Move(ctx context.Context, server, port *cloud.Resource) (*cloud.Resource, error) {
	var underWay error
	for _, move := range port.Moves {
		done, err := d.moveOne(ctx, server, move, tagsOf(port)[moveKey(move)])
		if err != nil {
			return nil, classify(err)
		}
		if !done {
			underWay = cmp.Or(underWay, cloud.Errorf(cloud.Retry, "%s is being attached", move))
		}
	}
	if underWay != nil {
		return nil, underWay
	}
	port, err := d.retag(ctx, port, nil, cloud.Each(port.Moves, moveKey)...)
	return port, classify(err)
}

// moveOne is done with what has gone, or what somebody else has taken meanwhile.
func (d *Driver) moveOne(ctx context.Context, server *cloud.Resource, move, record string) (done bool, err error) {
	t, id, _ := strings.Cut(move, " ")
	predecessor, device, _ := strings.Cut(record, " ")
	r, err := d.Get(ctx, cloud.Type(t), id)
	if cloud.ClassOf(err) == cloud.NotFound {
		return true, nil
	} else if err != nil {
		return false, err
	}
	switch holder := cmp.Or(r.Holder, r.AttachedTo); {
	case holder == server.ID:
		return only(rawOf[types.Volume](r).Attachments).State != types.VolumeAttachmentStateAttaching, nil
	case holder != "":
		return holder != predecessor, nil
	case r.Type == cloud.TypePort:
		return false, d.attachInterface(ctx, server, r)
	}
	if taken := devicesInUse(server); slices.Contains(taken, device) {
		device = freeDevice(taken)
	}
	_, err = d.ec2.AttachVolume(ctx, &ec2.AttachVolumeInput{InstanceId: &server.ID, VolumeId: &id, Device: &device})
	return false, err
}
