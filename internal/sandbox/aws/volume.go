package aws

import (
	"slices"
	"time"
)

type volume struct {
	resource
	ID          string             `json:"volumeId"`
	Size        int                `json:"size"`
	Type        string             `json:"volumeType"`
	Zone        string             `json:"availabilityZone"`
	Status      string             `json:"status"`
	Encrypted   bool               `json:"encrypted"`
	Key         string             `json:"kmsKeyId,omitempty"`
	IOPS        int                `json:"iops,omitempty"`
	Throughput  int                `json:"throughput,omitempty"`
	Snapshot    string             `json:"snapshotId,omitempty"`
	CreateTime  time.Time          `json:"createTime"`
	Attachments []volumeAttachment `json:"attachmentSet"`
	// NextSize is set while the volume is being extended, and Modified is when that last began.
	NextSize int       `json:"nextSize,omitempty" wire:"-"`
	Modified time.Time `json:"modified,omitzero" wire:"-"`
}

type volumeAttachment struct {
	Volume              string    `json:"volumeId"`
	Instance            string    `json:"instanceId"`
	Device              string    `json:"device"`
	Status              string    `json:"status"`
	Time                time.Time `json:"attachTime"`
	DeleteOnTermination bool      `json:"deleteOnTermination"`
}

var volumes = newKind[volume](kindInfo{name: "volume", prefix: "vol", parameter: "VolumeId", notFound: "InvalidVolume.NotFound"})

func describeVolumes(c *call) object {
	c.flag("IncludeManagedResources", false) // No service owns volumes here.
	return volumes.describe(c, listing{set: "volumeSet", maxResults: 1000, filters: map[string]string{
		"volume-id": "volumeId", "status": "status", "size": "size", "volume-type": "volumeType", "availability-zone": "availabilityZone",
		"attachment.instance-id": "attachmentSet.instanceId", "attachment.device": "attachmentSet.device", "attachment.status": "attachmentSet.status",
	}})
}

func newVolume(c *call, p *params, zone string, size int) *volume {
	v := &volume{resource: volumes.fresh(c), ID: c.newID("vol"), Size: size, Zone: zone, Status: "available", CreateTime: c.now,
		Type: p.oneOf("VolumeType", "gp2", "gp3", "io1", "io2", "st1", "sc1", "standard"), Encrypted: p.flag("Encrypted", false)}
	v.Key, v.IOPS, v.Throughput = p.text("KmsKeyId"), p.number("Iops", 0, 100, 256000), p.number("Throughput", 0, 125, 2000)
	switch provisioned := v.Type == "io1" || v.Type == "io2"; {
	case v.IOPS == 0 && provisioned:
		refuse("InvalidParameterCombination", "The parameter iops must be specified for %s volumes.", v.Type)
	case v.IOPS > 0 && !provisioned && v.Type != "gp3":
		refuse("InvalidParameterCombination", "The parameter iops is not supported for %s volumes.", v.Type)
	case v.Throughput > 0 && v.Type != "gp3":
		refuse("InvalidParameterCombination", "The parameter throughput is not supported for %s volumes.", v.Type)
	case v.Key != "" && !v.Encrypted:
		refuse("InvalidParameterDependency", "The parameter KmsKeyId requires the parameter Encrypted to be set.")
	}
	return volumes.add(c, v.ID, v)
}

const maxVolumeSize = 65536

func createVolume(c *call) object {
	v := volumes.once(c, "volume", func() string {
		size, source := c.requiredNumber("Size", 1, maxVolumeSize), c.text("SnapshotId")
		if source != "" && size < snapshotSize(c, source) {
			refuse("InvalidParameterValue", "Volume of %dGiB is too small; minimum is %dGiB.", size, snapshotSize(c, source))
		}
		v := newVolume(c, c.params, c.namedZone().Name, size)
		v.Status, v.Snapshot = "creating", source
		c.after(c.options.bootTime()/2, "volume-created", v.ID)
		return v.ID
	})["volume"].(*volume)
	return object{
		"volumeId": v.ID, "size": v.Size, "volumeType": v.Type, "availabilityZone": v.Zone, "status": v.Status, "createTime": v.CreateTime,
		"encrypted": v.Encrypted, "iops": v.IOPS, "throughput": v.Throughput, "tagSet": v.Tags,
	}
}

func finishVolume(c *call, id string) {
	if v := volumes.edit(c, id); v != nil {
		v.Status = "available"
	}
}

// createVolumes makes a launch's volumes. A mapping that misses the image's root device makes a second disk.
func (i *instance) createVolumes(c *call, source *image) {
	create := func(device string, ebs *params, size int) {
		v := newVolume(c, ebs, i.Placement.Zone, size)
		v.attach(c, i, device)
		v.Attachments[0].DeleteOnTermination = ebs.flag("DeleteOnTermination", device != source.RootDevice || !source.KeepsRoot)
	}
	var root *params
	for _, mapping := range c.list("BlockDeviceMapping") {
		if device := mapping.required("DeviceName"); device == source.RootDevice {
			root = mapping.at("Ebs")
		} else {
			create(device, mapping.at("Ebs"), mapping.requiredNumber("Ebs.VolumeSize", 1, maxVolumeSize))
		}
	}
	size := root.number("VolumeSize", source.Size, 1, maxVolumeSize)
	if size < source.Size {
		refuse("InvalidBlockDeviceMapping", "Volume of size %dGB is smaller than the snapshot, expect size >= %dGB", size, source.Size)
	}
	create(source.RootDevice, root, size)
}

// mayUseKeys is checked only after a launch has been accepted. The account's own key for EBS needs no permission.
func (i *instance) mayUseKeys(c *call) bool {
	return !slices.ContainsFunc(i.Volumes, func(id string) bool { return volumes.peek(c, id).Key != "" }) ||
		c.may("kms:CreateGrant", "kms:Decrypt", "kms:DescribeKey", "kms:GenerateDataKeyWithoutPlaintext", "kms:ReEncryptFrom", "kms:ReEncryptTo")
}

// volumeAt returns, for editing, the volume at a device, or nil.
func (i *instance) volumeAt(c *call, device string) *volume {
	if n := slices.IndexFunc(i.Volumes, func(id string) bool { return volumes.peek(c, id).Attachments[0].Device == device }); n >= 0 {
		return volumes.edit(c, i.Volumes[n])
	}
	return nil
}

func (v *volume) attach(c *call, i *instance, device string) {
	v.requireFree()
	if v.Zone != i.Placement.Zone {
		refuse("InvalidVolume.ZoneMismatch", "The volume '%s' is not in the same availability zone as instance '%s'", v.ID, i.ID)
	}
	if i.volumeAt(c, device) != nil {
		refuse("InvalidParameterValue", "Attachment point %s is already in use", device)
	}
	v.Status, i.Volumes = "in-use", append(i.Volumes, v.ID)
	v.Attachments = []volumeAttachment{{Volume: v.ID, Instance: i.ID, Device: device, Status: "attaching", Time: c.now}}
	c.after(c.options.bootTime()/2, "volume-attached", v.ID)
}

func (v *volume) attachmentIs(status string) bool {
	return v != nil && len(v.Attachments) > 0 && v.Attachments[0].Status == status
}

func (v *volume) requireFree() {
	if v.Status == "creating" {
		refuse("IncorrectState", "%s is not 'available'.", v.ID)
	}
	if len(v.Attachments) > 0 {
		refuse("VolumeInUse", "%s is already attached to %s", v.ID, v.Attachments[0].Instance)
	}
}

func (v *volume) detach(c *call) {
	i := instances.edit(c, v.Attachments[0].Instance)
	i.Volumes, v.Attachments, v.Status = without(i.Volumes, v.ID), nil, "available"
}

func (a volumeAttachment) reply() object {
	return object{"volumeId": a.Volume, "instanceId": a.Instance, "device": a.Device, "status": a.Status, "attachTime": a.Time}
}

func attachVolume(c *call) object {
	v, i := volumes.requested(c), instances.requested(c)
	if !i.is(running, stopped) {
		refuse("IncorrectState", "Instance '%s' is not 'running'.", i.ID)
	}
	v.attach(c, i, c.required("Device"))
	return v.Attachments[0].reply()
}

func detachVolume(c *call) object {
	v := volumes.requested(c)
	if len(v.Attachments) == 0 {
		refuse("IncorrectState", "Volume '%s' is in the 'available' state.", v.ID)
	}
	a := &v.Attachments[0]
	if c.textOr("InstanceId", a.Instance) != a.Instance || c.textOr("Device", a.Device) != a.Device {
		refuse("InvalidAttachment.NotFound", "The volume '%s' is not attached there", v.ID)
	}
	if i := instances.peek(c, a.Instance); a.Device == i.RootDevice && !i.is(stopped) {
		refuse("IncorrectState", "Unable to detach root volume '%s' from instance '%s'", v.ID, i.ID)
	}
	a.Status = "detaching"
	c.after(c.options.terminateTime()/2, "volume-detached", v.ID)
	return a.reply()
}

func finishVolumeAttach(c *call, id string) {
	if v := volumes.edit(c, id); v.attachmentIs("attaching") {
		v.Attachments[0].Status = "attached"
	}
}

func finishVolumeDetach(c *call, id string) {
	if v := volumes.edit(c, id); v.attachmentIs("detaching") {
		v.detach(c)
	}
}

func deleteVolume(c *call) object {
	v := volumes.requested(c)
	v.requireFree()
	volumes.remove(c, v.ID)
	return succeeded()
}

// optimizingTime is how long a modification takes to complete. The new size shows long before.
const optimizingTime = 5 * time.Minute

func modifyVolume(c *call) object {
	v, size := volumes.requested(c), c.requiredNumber("Size", 1, maxVolumeSize)
	switch {
	case v.Type == "standard":
		refuse("InvalidParameterValue", "Volume type EBS Magnetic is not supported.")
	case c.now.Before(v.Modified.Add(optimizingTime)):
		refuse("IncorrectModificationState", "Volume '%s' cannot be modified in modification state 'OPTIMIZING'", v.ID)
	case size < v.Size:
		refuse("InvalidParameterValue", "New size cannot be smaller than existing size")
	}
	v.NextSize, v.Modified = size, c.now
	v.IOPS, v.Throughput = c.number("Iops", v.IOPS, 100, 256000), c.number("Throughput", v.Throughput, 125, 2000)
	c.after(c.options.bootTime()/2, "volume-extended", v.ID)
	return object{"volumeModification": object{"volumeId": v.ID, "modificationState": "modifying", "originalSize": v.Size, "targetSize": size, "startTime": c.now}}
}

func finishExtension(c *call, id string) {
	if v := volumes.edit(c, id); v != nil {
		v.Size, v.NextSize = v.NextSize, 0
	}
}
