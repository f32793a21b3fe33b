package aws

import (
	"net/netip"
	"slices"
	"strings"
	"time"
)

type instance struct {
	resource
	ID           string          `json:"instanceId"`
	Reservation  string          `json:"reservationId" wire:"-"`
	Image        string          `json:"imageId"`
	Type         string          `json:"instanceType"`
	State        instanceState   `json:"instanceState"`
	Reason       stateReason     `json:"stateReason,omitzero"`
	LaunchTime   time.Time       `json:"launchTime"`
	ClientToken  string          `json:"clientToken"`
	KeyName      string          `json:"keyName,omitempty"`
	Placement    placement       `json:"placement"`
	Profile      instanceProfile `json:"iamInstanceProfile,omitzero"`
	Metadata     metadataOptions `json:"metadataOptions"`
	RootDevice   string          `json:"rootDeviceName"`
	Architecture string          `json:"architecture"`
	Lifecycle    string          `json:"instanceLifecycle,omitempty"`
	Operator     operator        `json:"operator,omitzero"`
	UserData     string          `json:"userData,omitempty" wire:"-"`
	Protected    bool            `json:"disableApiTermination,omitempty" wire:"-"`
	Unstoppable  bool            `json:"disableApiStop,omitempty" wire:"-"`
	// Interfaces has the primary interface first.
	Interfaces []string `json:"interfaceIds" wire:"-"`
	Volumes    []string `json:"volumeIds" wire:"-"`
}

type instanceState struct {
	Code int    `json:"code"`
	Name string `json:"name"`
}

var (
	pending      = instanceState{0, "pending"}
	running      = instanceState{16, "running"}
	shuttingDown = instanceState{32, "shutting-down"}
	terminated   = instanceState{48, "terminated"}
	stopping     = instanceState{64, "stopping"}
	stopped      = instanceState{80, "stopped"}
)

// operator is set on an instance that a service runs in the account.
type operator struct {
	Managed bool `json:"managed"`
	Hidden  bool `json:"hiddenByDefault"`
}

type stateReason struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

const spot = "spot"

// launching is the reason that EC2 gives until an instance first runs.
var launching = stateReason{"pending", "pending"}

var userShutdown = stateReason{"Client.UserInitiatedShutdown", "Client.UserInitiatedShutdown: User initiated shutdown"}

type placement struct {
	Zone    string `json:"availabilityZone"`
	Group   string `json:"groupName"`
	GroupID string `json:"groupId,omitempty"`
	Tenancy string `json:"tenancy"`
}

type instanceProfile struct {
	ARN string `json:"arn"`
}

type metadataOptions struct {
	State    string `json:"state"`
	Tokens   string `json:"httpTokens"`
	Endpoint string `json:"httpEndpoint"`
	HopLimit int    `json:"httpPutResponseHopLimit"`
}

type shownInstance struct {
	instance
	VPC             string           `json:"vpcId,omitempty"`
	Subnet          string           `json:"subnetId,omitempty"`
	PrivateIP       netip.Addr       `json:"privateIpAddress,omitzero"`
	PrivateName     string           `json:"privateDnsName"`
	PublicIP        netip.Addr       `json:"ipAddress,omitzero"`
	SourceDestCheck *bool            `json:"sourceDestCheck,omitempty"`
	Groups          []groupReference `json:"groupSet"`
	Attached        []any            `json:"networkInterfaceSet"`
	RootDeviceType  string           `json:"rootDeviceType"`
	Devices         []object         `json:"blockDeviceMapping"`
}

var instances = newKind[instance](kindInfo{name: "instance", prefix: "i", parameter: "InstanceId", notFound: "InvalidInstanceID.NotFound"})

func (i *instance) shown(c *call) any {
	shown := shownInstance{instance: *i, RootDeviceType: "ebs"}
	for position, id := range i.Interfaces {
		n := *interfaces.peek(c, id)
		n.Tags = nil // An instance does not show the tags of its interfaces.
		shown.Attached = append(shown.Attached, n.shown(c))
		if position > 0 {
			continue
		}
		shown.VPC, shown.Subnet, shown.PrivateIP, shown.Groups, shown.SourceDestCheck = n.VPC, n.Subnet, n.PrivateIP, n.Groups, &n.SourceDestCheck
		shown.PrivateName = "ip-" + strings.ReplaceAll(n.PrivateIP.String(), ".", "-") + "." + c.region + ".compute.internal"
		if public := n.Addresses[0].Public; public != nil {
			shown.PublicIP = public.IP
		}
	}
	for _, id := range i.Volumes {
		if a := volumes.peek(c, id).Attachments[0]; a.Status != "attaching" || !i.is(pending) { // Disks show only once the boot is under way.
			shown.Devices = append(shown.Devices, object{"deviceName": a.Device, "ebs": a})
		}
	}
	return shown
}

func describeInstances(c *call) object {
	result := instances.describeUnlessHidden(c, func(i *instance) bool { return i.Operator.Hidden }, listing{set: "reservationSet", maxResults: 1000, filters: map[string]string{
		"instance-id": "instanceId", "client-token": "clientToken", "image-id": "imageId", "instance-type": "instanceType",
		"instance-state-name": "instanceState.name", "instance-state-code": "instanceState.code", "key-name": "keyName",
		"availability-zone": "placement.availabilityZone", "placement-group-name": "placement.groupName",
		"vpc-id": "vpcId", "subnet-id": "subnetId", "private-ip-address": "privateIpAddress", "ip-address": "ipAddress",
		"private-dns-name": "privateDnsName", "instance.group-id": "groupSet.groupId",
		"network-interface.network-interface-id": "networkInterfaceSet.networkInterfaceId",
		"network-interface.subnet-id":            "networkInterfaceSet.subnetId",
		"block-device-mapping.volume-id":         "blockDeviceMapping.ebs.volumeId",
	}})
	var reservations []object
	byID := map[string]object{}
	for _, item := range result["reservationSet"].([]any) {
		id := item.(shownInstance).Reservation
		if byID[id] == nil {
			byID[id] = reservation(id, nil)
			reservations = append(reservations, byID[id])
		}
		byID[id]["instancesSet"] = append(byID[id]["instancesSet"].([]any), item)
	}
	result["reservationSet"] = reservations
	return result
}

func reservation(id string, members []any) object {
	return object{"reservationId": id, "ownerId": AccountID, "instancesSet": members}
}

func (i *instance) is(states ...instanceState) bool {
	return i != nil && slices.Contains(states, i.State)
}

func (i *instance) gone() bool { return i.is(terminated) }

func (i *instance) require(states ...instanceState) {
	if !i.is(states...) {
		refuse("IncorrectInstanceState", "The instance '%s' is %s, which is not a valid state for this operation.", i.ID, i.State.Name)
	}
}

func (i *instance) primaryInterface(c *call) *networkInterface {
	i.require(pending, running, stopping, stopped, shuttingDown)
	return interfaces.edit(c, i.Interfaces[0])
}

func (i *instance) onlyInterface(c *call) *networkInterface {
	if len(i.Interfaces) > 1 {
		refuse("InvalidInstanceID", "There are multiple interfaces attached to instance '%s'. Please specify an interface ID for the operation instead.", i.ID)
	}
	return i.primaryInterface(c)
}

func describeInstanceAttribute(c *call) object {
	i := instances.requested(c)
	name, value := c.attribute(object{"userData": i.UserData, "instanceType": i.Type, "disableApiTermination": i.Protected, "disableApiStop": i.Unstoppable})
	return object{"instanceId": i.ID, name: object{"value": value}}
}

func modifyInstanceAttribute(c *call) object {
	i := instances.requested(c)
	i.require(pending, running, stopping, stopped)
	switch c.exactlyOne("DisableApiTermination", "DisableApiStop", "SourceDestCheck", "InstanceType", "BlockDeviceMapping") {
	case "DisableApiTermination":
		i.Protected = c.flag("DisableApiTermination.Value", i.Protected)
	case "DisableApiStop":
		i.Unstoppable = c.flag("DisableApiStop.Value", i.Unstoppable)
	case "SourceDestCheck":
		i.onlyInterface(c).SourceDestCheck = c.flag("SourceDestCheck.Value", true)
	case "InstanceType":
		i.require(stopped)
		i.Type = checkedInstanceType(c.required("InstanceType.Value"), i.Architecture)
	default:
		for _, mapping := range c.list("BlockDeviceMapping") {
			v := i.volumeAt(c, mapping.required("DeviceName"))
			if v == nil {
				refuse("InvalidInstanceAttributeValue", "No device is currently mapped at %s", mapping.text("DeviceName"))
			}
			v.Attachments[0].DeleteOnTermination = mapping.flag("Ebs.DeleteOnTermination", v.Attachments[0].DeleteOnTermination)
		}
	}
	return succeeded()
}

func (m *metadataOptions) update(p *params) {
	m.Tokens = p.oneOf("HttpTokens", m.Tokens, "optional", "required")
	m.Endpoint = p.oneOf("HttpEndpoint", m.Endpoint, "enabled", "disabled")
	m.HopLimit = p.number("HttpPutResponseHopLimit", m.HopLimit, 1, 64)
}

func modifyMetadataOptions(c *call) object {
	i := instances.requested(c)
	i.require(running, stopped)
	i.Metadata.update(c.params)
	return object{"instanceId": i.ID, "instanceMetadataOptions": i.Metadata}
}
