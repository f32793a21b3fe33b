package aws

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

type image struct {
	resource
	ID           string `json:"imageId"`
	Name         string `json:"name"`
	Owner        string `json:"imageOwnerId"`
	State        string `json:"imageState"`
	Architecture string `json:"architecture"`
	CreationDate string `json:"creationDate"`
	RootDevice   string `json:"rootDeviceName"`
	Size         int    `json:"size" wire:"-"`
	// KeepsRoot is set when the root volume outlives its instance unless the launch says otherwise.
	KeepsRoot bool `json:"keepsRoot,omitempty" wire:"-"`
}

var images = newKind[image](kindInfo{name: "image", prefix: "ami", parameter: "ImageId", notFound: "InvalidAMIID.NotFound", unrecorded: true})

// publishImages gives the two images different root devices and defaults, as real ones have.
func publishImages(s *state) {
	for _, i := range []*image{
		{ID: ImageID, Name: "sandbox-linux-1", CreationDate: "1999-01-01T00:00:00.000Z", RootDevice: "/dev/xvda"},
		{ID: SecondImageID, Name: "sandbox-linux-2", CreationDate: "1999-06-01T00:00:00.000Z", RootDevice: "/dev/sda1", KeepsRoot: true},
	} {
		i.Owner, i.State, i.Architecture, i.Size = AccountID, "available", "x86_64", 8
		s.Tables[images.name].rows[i.ID] = i
	}
}

func (i *image) shown(*call) any {
	return struct {
		image
		RootDeviceType string   `json:"rootDeviceType"`
		ENA            bool     `json:"enaSupport"`
		Devices        []object `json:"blockDeviceMapping"`
	}{*i, "ebs", true, []object{{"deviceName": i.RootDevice, "ebs": object{"snapshotId": i.snapshotID(), "volumeSize": i.Size, "volumeType": "gp2", "deleteOnTermination": !i.KeepsRoot}}}}
}

func describeImages(c *call) object {
	c.flag("IncludeDeprecated", false) // No image is deprecated here.
	result := images.describe(c, listing{set: "imagesSet", maxResults: 1000, filters: map[string]string{
		"image-id": "imageId", "name": "name", "owner-id": "imageOwnerId", "state": "imageState", "architecture": "architecture",
	}})
	if owners := c.texts("Owner"); len(owners) > 0 && !slices.Contains(owners, "self") && !slices.Contains(owners, AccountID) {
		return object{"imagesSet": []any{}}
	}
	return result
}

type instanceType struct {
	architecture string
	cpus, memory int
	// interfaces is the most per instance, and addresses the most per interface.
	interfaces, addresses int
}

var instanceTypes = map[string]instanceType{
	"t3.nano":    {"x86_64", 2, 512, 2, 2},
	"t3.micro":   {"x86_64", 2, 1024, 2, 2},
	"t3.small":   {"x86_64", 2, 2048, 3, 4},
	"t3.medium":  {"x86_64", 2, 4096, 3, 6},
	"t3.large":   {"x86_64", 2, 8192, 3, 12},
	"t3.xlarge":  {"x86_64", 4, 16384, 4, 15},
	"m5.large":   {"x86_64", 2, 8192, 3, 10},
	"m5.xlarge":  {"x86_64", 4, 16384, 4, 15},
	"m5.4xlarge": {"x86_64", 16, 65536, 8, 30},
	"m5d.large":  {"x86_64", 2, 8192, 3, 10},
	"c5.large":   {"x86_64", 2, 4096, 3, 10},
	"t4g.micro":  {"arm64", 2, 1024, 2, 2},
}

// strategiesOf leaves burstable types out of cluster placement groups.
func strategiesOf(instanceType string) []string {
	if strings.HasPrefix(instanceType, "t") {
		return []string{"partition", "spread"}
	}
	return []string{"cluster", "partition", "spread"}
}

func checkedInstanceType(name, architecture string) string {
	if known, exists := instanceTypes[name]; !exists {
		refuseValue("InstanceType", name)
	} else if known.architecture != architecture {
		refuse("InvalidParameterValue", "The architecture '%s' of the specified instance type does not match the architecture '%s' of the specified AMI.", known.architecture, architecture)
	}
	return name
}

func describeInstanceTypes(c *call) object {
	names := c.texts("InstanceType")
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(instanceTypes))
	}
	rows := map[string]object{}
	for _, name := range names {
		t, exists := instanceTypes[name]
		if !exists {
			refuse("InvalidInstanceType", "The following supplied instance types do not exist: [%s]", name)
		}
		rows[name] = object{
			"instanceType": name, "vCpuInfo": object{"defaultVCpus": t.cpus}, "memoryInfo": object{"sizeInMiB": t.memory},
			"supportedUsageClasses": []string{"on-demand", spot}, "placementGroupInfo": object{"supportedStrategies": strategiesOf(name)},
			"instanceStorageSupported": strings.Contains(name, "d."),
			"processorInfo":            object{"supportedArchitectures": []string{t.architecture}},
			"networkInfo":              object{"enaSupport": "required", "maximumNetworkInterfaces": t.interfaces, "ipv4AddressesPerInterface": t.addresses, "ipv6AddressesPerInterface": t.addresses},
		}
	}
	return list(c, listing{set: "instanceTypeSet", maxResults: 100, filters: map[string]string{"instance-type": "instanceType"}}, maps.All(rows))
}

func (c *call) offers(zone, instanceType string) bool {
	return !slices.Contains(c.options.NotOffered[zone], instanceType)
}

func describeOfferings(c *call) object {
	rows, by := map[string]object{}, c.oneOf("LocationType", "region", "availability-zone")
	for name := range instanceTypes {
		for _, z := range c.zones() {
			location := z.Name
			if by == "region" {
				location = z.Region
			}
			if c.offers(z.Name, name) {
				rows[name+" "+location] = object{"instanceType": name, "locationType": by, "location": location}
			}
		}
	}
	return list(c, listing{set: "instanceTypeOfferingSet", maxResults: 1000, filters: map[string]string{"instance-type": "instanceType", "location": "location"}}, maps.All(rows))
}

type zone struct {
	Name   string `json:"zoneName"`
	ID     string `json:"zoneId"`
	Region string `json:"regionName"`
	State  string `json:"zoneState"`
	Type   string `json:"zoneType"`
}

func (c *call) zones() []zone {
	var zones []zone
	for n, letter := range "abc" {
		zones = append(zones, zone{c.region + string(letter), c.region + "-az" + strconv.Itoa(n+1), c.region, "available", "availability-zone"})
	}
	return zones
}

func (c *call) namedZone() zone {
	return c.zoneCalled(c.required(c.exactlyOne("AvailabilityZone", "AvailabilityZoneId")))
}

func (c *call) zoneCalled(nameOrID string) zone {
	zones := c.zones()
	n := slices.IndexFunc(zones, func(z zone) bool { return z.Name == nameOrID || z.ID == nameOrID })
	if n < 0 {
		refuseValue("availabilityZone", nameOrID)
	}
	return zones[n]
}

func describeZones(c *call) object {
	rows := map[string]zone{}
	for _, name := range append(c.texts("ZoneName"), c.texts("ZoneId")...) {
		rows[name] = c.zoneCalled(name)
	}
	if len(rows) == 0 {
		for _, z := range c.zones() {
			rows[z.Name] = z
		}
	}
	return list(c, listing{set: "availabilityZoneInfo", filters: map[string]string{
		"zone-name": "zoneName", "zone-id": "zoneId", "region-name": "regionName", "state": "zoneState", "zone-type": "zoneType",
	}}, maps.All(rows))
}
