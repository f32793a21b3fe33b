package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

const (
	fieldImage       = "image"
	fieldFlavor      = "flavor"
	fieldSSHKey      = "sshKey"
	fieldServerGroup = "serverGroup"
	fieldProfile     = "aws.instanceProfile"
	fieldIMDSv2      = "aws.requireIMDSv2"
	fieldHopLimit    = "aws.metadataHopLimit"
	fieldSpot        = "aws.spot"
	// fieldFirstPort is the interface that an instance was launched on, and keeps for life.
	fieldFirstPort = "first port"

	needsDevice        = "EC2 needs a device name; add device: /dev/sdf or the like"
	isSpot             = "yes"
	longestUserData    = 16 << 10
	userDataHashLength = 32
)

func expandServers(x *expander) {
	for _, server := range x.servers {
		s := x.in(server.Key)
		s.openStackOnly(map[string]bool{"openstack": server.OpenStack != nil})
		for i, volume := range server.Volumes {
			if volume.Device == "" {
				s.refuse(fmt.Sprintf("volumes[%d]", i), needsDevice)
			}
		}
		for i, volume := range server.DataVolumes {
			if volume.Device == "" {
				s.refuse(fmt.Sprintf("dataVolumes[%d]", i), needsDevice)
			}
		}
		if server.PowerState == v1alpha1.PowerStopped && cloud.OrZero(server.AWS).Spot != nil {
			s.refuse(compute.FieldPower, "EC2 cannot stop this Spot Instance; remove it, or remove aws.spot")
		}
		for i, port := range server.Ports {
			s.at("ports[%d]", i).expandServerPort(server, port)
		}
		labels := s.labels(server.Key, server.Labelling, server.Metadata)
		x.declare(cloud.Desired{Key: server.Key, Type: cloud.TypeServer, Ownership: server.Ownership, Spec: func(v cloud.View) cloud.Spec {
			return x.serverSpec(v, server, labels)
		}})
	}
}

func (s specPath) expandServerPort(server *cloud.Server, port v1alpha1.ServerPort) {
	s.refuseTrunk(port.Trunk)
	key, where := server.PortKey(port), portVPC(port.PortOptions)
	if object, ok := s.Get(key).(*v1alpha1.Port); ok {
		s.checkPort(port.PortOptions)
		where = portVPC(object.Spec.PortOptions)
	} else {
		s.expandPort(portRequest{key: key, options: port.PortOptions, borrow: cloud.PortBorrow(port), zone: func(v cloud.View) string {
			zone := ""
			if first := server.PortKey(server.Ports[0]); first != key {
				zone = v.Need(first).Zone
			}
			return cmp.Or(server.Zone, zone, server.SpreadZone)
		}})
	}
	s.expandPortAddress(port.PublicIP, attachment{at: server.InlineKey(port), port: key, server: server.Key, where: where})
}

func (x *expander) serverSpec(v cloud.View, server *cloud.Server, labels []cloud.Field) cloud.Spec {
	image, flavor := v.Choose(fieldImage, cloud.TypeImage, cloud.OrZero(server.Image)), v.Choose(fieldFlavor, cloud.TypeFlavor, cloud.OrZero(server.Flavor))
	data := compute.UserData(v, server.UserData)
	userData := data.String()
	if len(userData) > longestUserData {
		v.Refuse("userData has %d bytes, and EC2 takes %d; shorten it, or have it fetch the rest", len(userData), longestUserData)
	}
	spec := specOf(labels, slices.Concat(
		[]cloud.Field{replacing(fieldImage, cloud.IDOf(image))}, flavorFields(v, server, flavor),
		[]cloud.Field{recorded(compute.UserDataField(v, server, data, userDataHashLength, ""))},
		rootVolumeFields(v, server.RootVolume), []cloud.Field{ebsField(server)}, launchFields(v, server),
	)...)
	if server.Zone != "" {
		spec.Fields = append(spec.Fields, replacing(fieldZone, server.Zone))
	}

	plan, zone := launch{userData: userData, options: cloud.OrZero(server.AWS)}, server.Zone
	for i, wanted := range server.Ports {
		port := v.Need(server.PortKey(wanted))
		if zone = cmp.Or(zone, port.Zone); port.Zone != "" && port.Zone != zone {
			v.Refuse("its port %s is in %s, and an interface cannot move to %s; give the port a new name to have another made", wanted.Name, port.Zone, zone)
		}
		if spec.Holds = append(spec.Holds, port.ID); i == 0 {
			plan.first = firstInterfaceOf(v, port)
		}
		if v.Live() == nil {
			x.needWayOut(v, wanted.PortOptions, port)
		}
	}
	if live := v.Live(); live != nil && live.Text(fieldFirstPort) != "" && len(spec.Holds) > 0 && !slices.Contains(spec.Holds, live.Text(fieldFirstPort)) {
		spec.Fields = append(spec.Fields, replacing(fieldFirstPort, cloud.IDOf(v.Need(server.PortKey(server.Ports[0])))))
	}
	if v.Live() == nil {
		zone = launchZone(v, server, zone)
	}
	// The power comes last, since nothing can be attached while it changes.
	volumes, found := volumesField(v, server, zone)
	spec.Fields, spec.Records = slices.Concat(spec.Fields, []cloud.Field{volumes}, powerFields(v, server)), found
	if v.Live() == nil {
		f := fit{View: v, server: server, flavor: flavor.ID, info: rawOf[types.InstanceTypeInfo](flavor)}
		f.checkImage(rawOf[types.Image](image))
		f.checkOptions()
		f.checkPorts()
		f.checkZone(zone)
		if old := v.Replacing(); old != nil {
			spec.Moves = volumesToMove(old, spec)
			f.checkMoves(old, spec, zone)
		}
		plan.disks = f.rootDisk(rawOf[types.Image](image))
	}
	spec.Native = plan
	return spec
}

// launchZone tells the zone before the ports exist, where the manifest does.
func launchZone(v cloud.View, server *cloud.Server, known string) string {
	if known != "" || len(server.Ports) == 0 {
		return known
	}
	if subnet := portVPC(server.Ports[0].PortOptions).subnet; subnet != nil {
		return v.Resolve(cloud.TypeSubnet, *subnet).Zone
	}
	return server.SpreadZone
}

// needWayOut has a new server wait for its subnet's gateway, since its first boot will want to reach out.
func (x *expander) needWayOut(v cloud.View, options v1alpha1.PortOptions, port *cloud.Resource) {
	subnet := cloud.SubnetKey(cloud.OrZero(portVPC(options).subnet).Ref)
	if on := v.ByID(port.Text(fieldSubnet)); v.Owns(on) {
		subnet = on.Mark.Key
	}
	for _, key := range x.waysOut[subnet] {
		v.Need(key)
	}
}

// powerFields waits for a resize, which starts the instance at its end.
func powerFields(v cloud.View, server *cloud.Server) []cloud.Field {
	live := v.Live()
	if live != nil && live.Text(fieldResize) != "" {
		return nil
	}
	if live != nil && !live.Down && server.PowerState == v1alpha1.PowerStopped {
		warnOfStop(v, live)
	}
	return compute.PowerFields(live, server)
}

// launchFields are the settings that only a new instance takes.
func launchFields(v cloud.View, server *cloud.Server) []cloud.Field {
	options := cloud.OrZero(server.AWS)
	key, group := cloud.ValueOf(cloud.OrZero(server.SSHKey).Name), cloud.Value{}
	// A key pair may be deleted once its servers run.
	if server.SSHKey != nil && (v.Live() == nil || key.IsZero()) {
		key = cloud.NameOf(v.Resolve(typeKeyPair, *server.SSHKey))
	}
	if server.ServerGroup != nil {
		found := v.Resolve(cloud.TypeServerGroup, *server.ServerGroup)
		group = cloud.ValueOf(cmp.Or(cloud.OrZero(rawOf[types.PlacementGroup](found).GroupName), found.Name)).UnknownIf(found.Placeholder)
	}
	imdsV2 := flag(fieldIMDSv2, options.RequireIMDSv2, true)
	imdsV2.Change = cloud.NextCreation
	spot := ""
	if options.Spot != nil {
		spot = isSpot
	}
	fields := []cloud.Field{
		atCreation(fieldSSHKey, key), atCreation(fieldServerGroup, group), atCreation(fieldProfile, profileName(options.InstanceProfile)),
		imdsV2, atCreation(fieldSpot, spot),
	}
	if options.MetadataHopLimit != nil {
		fields = append(fields, atCreation(fieldHopLimit, *options.MetadataHopLimit))
	}
	return fields
}

func profileName(nameOrARN string) string { return nameOrARN[strings.LastIndexByte(nameOrARN, '/')+1:] }
