package aws

import (
	"cmp"
	"encoding/base64"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
)

const maxUserData = 16 * 1024

func runInstances(c *call) object {
	if use := c.repeated(); use != nil {
		return launched(c, use.IDs)
	}
	authorizeLaunch(c)
	count := c.requiredNumber("MaxCount", c.requiredNumber("MinCount", 1, 1000), 1000)
	requested := requestedInterfaces(c)
	zone := launchZone(c, requested[0])
	c.refuseUsedToken(zone)
	reservationID, ids := c.newID("r"), make([]string, count)
	for n := range ids {
		ids[n] = launch(c, reservationID, zone, requested).ID
	}
	c.refuseUnread("") // Before FailLaunches is used up, which a rollback would not undo.
	for _, id := range ids {
		step := "instance-booted"
		if !instances.peek(c, id).mayUseKeys(c) {
			step = "instance-lacks-key"
		} else if c.options.FailLaunches > 0 {
			c.options.FailLaunches--
			step = "instance-failed"
		}
		c.after(c.options.bootTime(), step, id)
	}
	c.rememberToken(tokenUse{Zone: zone, IDs: ids})
	return launched(c, ids)
}

// rehearseLaunch makes the checks of a dry run. AWS promises only that of permissions,
// so it passes over all that would be found later, and refuses an interface that is in use.
func rehearseLaunch(c *call) {
	authorizeLaunch(c)
	images.requested(c)
	requestedProfile(c)
	for _, p := range c.list("NetworkInterface") {
		if p.given("NetworkInterfaceId") {
			interfaces.named(c, p.text("NetworkInterfaceId")).requireFree()
		}
	}
}

func authorizeLaunch(c *call) {
	for _, k := range []*kindInfo{instances.kindInfo, volumes.kindInfo} {
		if _, tagged := k.fresh(c).Tags[c.options.RequiredTag]; c.options.RequiredTag != "" && !tagged {
			refuse("UnauthorizedOperation", "You are not authorized to perform: ec2:RunInstances on resource: %s", c.arn("ec2", k.name+"/*"))
		}
	}
}

func launched(c *call, ids []string) object {
	var members []any
	for _, id := range ids {
		i := instances.peek(c, id)
		if i == nil || i.gone() {
			refuse("IdempotentInstanceTerminated", "The client token that you have provided is associated with a terminated instance %s. Please use a different client token.", id)
		}
		members = append(members, i.shown(c))
	}
	return reservation(instances.peek(c, ids[0]).Reservation, members)
}

// requestedInterfaces returns the parameters of each interface, the primary first.
// Without a list, the request's own subnet, address and groups describe the only one.
func requestedInterfaces(c *call) []*params {
	requested := c.list("NetworkInterface")
	if len(requested) == 0 {
		if !c.given("SubnetId") {
			refuse("VPCIdNotSpecified", "No default VPC for this user")
		}
		return []*params{c.params}
	}
	if slices.ContainsFunc([]string{"SubnetId", "SecurityGroupId", "PrivateIpAddress"}, c.given) {
		refuse("InvalidParameterCombination", "Network interfaces and an instance-level subnet, address or security groups may not be specified on the same request")
	}
	index := func(p *params) int { return p.requiredNumber("DeviceIndex", 0, 63) }
	slices.SortFunc(requested, func(a, b *params) int { return cmp.Compare(index(a), index(b)) })
	if index(requested[0]) != 0 {
		refuse("InvalidParameterValue", "When specifying network interfaces, you must include a device at index 0.")
	}
	for _, p := range requested {
		if p.given("AssociatePublicIpAddress") && (len(requested) > 1 || p.given("NetworkInterfaceId")) {
			refuse("InvalidParameterCombination", "The associatePublicIPAddress parameter can only be specified for a single, new network interface.")
		}
		if p.given("NetworkInterfaceId") && p.flag("DeleteOnTermination", false) {
			refuse("InvalidParameterCombination", "A network interface may not specify a network interface ID and delete on termination as true")
		}
	}
	return requested
}

func launchZone(c *call, primary *params) string {
	var zone string
	if primary.given("NetworkInterfaceId") {
		zone = interfaces.named(c, primary.text("NetworkInterfaceId")).Zone
	} else {
		zone = subnets.named(c, primary.required("SubnetId")).Zone
	}
	if asked := c.textOr("Placement.AvailabilityZone", zone); asked != zone {
		refuse("InvalidParameterValue", "Value (%s) for parameter availabilityZone is invalid. The subnet is in the availability zone %s", asked, zone)
	}
	return zone
}

func launch(c *call, reservationID, zone string, requested []*params) *instance {
	source := images.requested(c)
	i := &instance{resource: instances.fresh(c), ID: c.newID("i"), Reservation: reservationID, Image: source.ID,
		Type: checkedInstanceType(c.text("InstanceType"), source.Architecture), Architecture: source.Architecture,
		State: pending, Reason: launching, Lifecycle: requestedMarket(c), LaunchTime: c.now, ClientToken: c.text("ClientToken"), RootDevice: source.RootDevice,
		KeyName: c.text("KeyName"), Placement: requestedPlacement(c, zone), Profile: requestedProfile(c),
		UserData: c.text("UserData"), Protected: c.flag("DisableApiTermination", false),
		Metadata: metadataOptions{State: "applied", Tokens: "optional", Endpoint: "enabled", HopLimit: 1}}
	i.Metadata.update(c.at("MetadataOptions"))
	checkMetadataTags(c, i.Tags)
	if i.KeyName != "" {
		keyPairs.named(c, keyPairs.idByName(c, i.KeyName, (*keyPair).name))
	}
	if data, err := base64.StdEncoding.DecodeString(i.UserData); err != nil {
		refuse("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.")
	} else if len(data) > maxUserData {
		refuse("InvalidParameterValue", "User data is limited to %d bytes", maxUserData)
	}
	if limit := c.options.Quotas.Instances; limit != 0 {
		checkQuota(len(instances.where(c, func(other *instance) bool { return other.is(pending, running) })), limit, "InstanceLimitExceeded")
	}
	i.requireHost(c)
	instances.add(c, i.ID, i)
	for _, p := range requested {
		i.attachAtLaunch(c, p)
	}
	i.primaryInterface(c).offerAutomaticAddress(c)
	i.createVolumes(c, source)
	return i
}

// requireHost refuses a launch or a start that the zone has no room for.
func (i *instance) requireHost(c *call) {
	zone := i.Placement.Zone
	if !c.offers(zone, i.Type) {
		refuse("Unsupported", "Your requested instance type (%s) is not supported in your requested Availability Zone (%s).", i.Type, zone)
	}
	if slices.Contains(c.options.FullZones, zone) || slices.Contains(c.options.FullTypes, i.Type) {
		refuse("InsufficientInstanceCapacity", "We currently do not have sufficient %s capacity in the Availability Zone you requested (%s).", i.Type, zone)
	}
}

var metadataTagKey = regexp.MustCompile(`^[0-9a-zA-Z_+=,.@:-]+$`)

// checkMetadataTags refuses the keys that cannot be part of a path of the metadata service, if that is to show them.
func checkMetadataTags(c *call, tags tagSet) {
	standard := "disabled"
	if c.options.TagsInMetadata {
		standard = "enabled"
	}
	if c.oneOf("MetadataOptions.InstanceMetadataTags", standard, "enabled", "disabled") == "disabled" {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if !metadataTagKey.MatchString(key) {
			refuse("InvalidParameterValue", "'%s' is not a valid tag key. Tag keys must match pattern (%s)", key, metadataTagKey)
		}
	}
}

func (i *instance) attachAtLaunch(c *call, p *params) {
	var n *networkInterface
	isNew := !p.given("NetworkInterfaceId")
	if isNew {
		n = requestedInterface(c, p)
		n.WantsPublicIP = p.flag("AssociatePublicIpAddress", n.WantsPublicIP)
	} else {
		n = interfaces.named(c, p.text("NetworkInterfaceId"))
	}
	n.attach(c, i, p.number("DeviceIndex", 0, 0, 63))
	n.Attachment.DeleteOnTermination = p.flag("DeleteOnTermination", isNew)
}

// requestedMarket takes only a Spot request that ends with its instance.
func requestedMarket(c *call) string {
	market := c.at("InstanceMarketOptions")
	market.oneOf("SpotOptions.SpotInstanceType", "one-time")
	market.oneOf("SpotOptions.InstanceInterruptionBehavior", "terminate")
	if price, err := strconv.ParseFloat(market.textOr("SpotOptions.MaxPrice", "1"), 64); err != nil || price <= 0.001 {
		refuseValue("MaxPrice", market.text("SpotOptions.MaxPrice"))
	}
	return market.oneOf("MarketType", "", spot)
}

func requestedProfile(c *call) instanceProfile {
	if !c.given("IamInstanceProfile") {
		return instanceProfile{}
	}
	value := c.required("IamInstanceProfile." + c.at("IamInstanceProfile").exactlyOne("Name", "Arn"))
	name := path.Base(value)
	if known := c.options.InstanceProfiles; known != nil && !slices.Contains(known, name) || c.given("IamInstanceProfile.Name") && name != value {
		refuse("InvalidParameterValue", "Value (%s) for parameter iamInstanceProfile is invalid. Invalid IAM Instance Profile", value)
	}
	return instanceProfile{ARN: c.textOr("IamInstanceProfile.Arn", "arn:aws:iam::"+AccountID+":instance-profile/"+name)}
}
