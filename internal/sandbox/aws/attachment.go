package aws

import (
	"strings"
	"time"
)

type attachment struct {
	ID                  string    `json:"attachmentId"`
	Instance            string    `json:"instanceId,omitempty"`
	InstanceOwner       string    `json:"instanceOwnerId"`
	DeviceIndex         int       `json:"deviceIndex"`
	Status              string    `json:"status"`
	Time                time.Time `json:"attachTime,omitzero"`
	DeleteOnTermination bool      `json:"deleteOnTermination"`
}

func (n *networkInterface) requireFree() {
	if n.Attachment != nil {
		refuse("InvalidNetworkInterface.InUse", "Interface: [%s] in use.", n.ID)
	}
}

func (n *networkInterface) attach(c *call, i *instance, index int) {
	n.requireFree()
	if n.Zone != i.Placement.Zone {
		refuse("InvalidParameterCombination", "You may not attach a network interface to an instance if they are not in the same availability zone")
	}
	for _, id := range i.Interfaces {
		other := interfaces.peek(c, id)
		checkSameVPC(n.ID, n.VPC, i.ID, other.VPC)
		if other.Attachment.DeviceIndex == index {
			refuse("InvalidParameterValue", "Instance '%s' already has an interface attached at device index '%d'.", i.ID, index)
		}
	}
	checkQuota(len(i.Interfaces), instanceTypes[i.Type].interfaces, "AttachmentLimitExceeded")
	n.Status, i.Interfaces = "in-use", append(i.Interfaces, n.ID)
	n.Attachment = &attachment{ID: c.newID("eni-attach"), Instance: i.ID, InstanceOwner: AccountID, DeviceIndex: index, Status: "attaching", Time: c.now}
	n.checkAddressLimit(c)
	c.after(c.options.bootTime()/2, "interface-attached", n.ID)
}

func finishAttach(c *call, id string) {
	if n := interfaces.edit(c, id); n != nil && n.Attachment != nil && n.Attachment.Status == "attaching" {
		n.Attachment.Status = "attached"
	}
}

func attachInterface(c *call) object {
	n, i := ownInterface(c), instances.requested(c)
	i.require(running, stopped)
	n.attach(c, i, c.requiredNumber("DeviceIndex", 0, 63))
	return object{"attachmentId": n.Attachment.ID, "networkCardIndex": 0}
}

func refuseAttachment(id string) {
	refuse("InvalidAttachmentID.NotFound", "Interface attachment '%s' does not exist.", id)
}

func detachInterface(c *call) object {
	id := c.required("AttachmentId")
	c.flag("Force", false) // No guest holds on to an interface here.
	if strings.HasPrefix(id, "ela-attach") {
		refuse("OperationNotPermitted", "You are not allowed to manage 'ela-attach' attachments.")
	}
	n := interfaces.editOne(c, func(n *networkInterface) bool { return n.Attachment != nil && n.Attachment.ID == id })
	if n == nil {
		refuseAttachment(id)
	}
	if n.Attachment.DeviceIndex == 0 {
		refuse("OperationNotPermitted", "The network interface at device index 0 and networkCard index 0 cannot be detached.")
	}
	n.Attachment.Status = "detaching"
	c.after(c.options.terminateTime()/2, "interface-detached", n.ID)
	return succeeded()
}

func finishDetach(c *call, id string) {
	if n := interfaces.edit(c, id); n != nil && n.Attachment != nil && n.Attachment.Status == "detaching" {
		n.detach(c)
	}
}

func (n *networkInterface) detach(c *call) {
	i := instances.edit(c, n.Attachment.Instance)
	i.Interfaces, n.Attachment, n.Status = without(i.Interfaces, n.ID), nil, "available"
}
