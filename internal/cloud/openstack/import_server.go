package openstack

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (im *importer) server(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	rec := recordOf[serverRecord](r)
	server := v1alpha1.ServerTemplate{
		Labelling: im.labels(r, key), Ownership: im.adopt(r), Zone: r.Zone,
		Image: &v1alpha1.Reference{ID: rec.imageID()}, Flavor: &v1alpha1.Reference{Name: rec.Flavor.OriginalName},
		Metadata: map[string]string{},
	}
	if isSet(im.omitOthers(r)["config_drive"]) {
		server.OpenStack = &v1alpha1.OpenStackServer{ConfigDrive: new(true)}
	}
	im.Omit(r, "any user data, which Nova does not show; a successor would need it")
	im.power(r, &server)
	for _, group := range im.listOnce(serverGroups, nil) {
		if slices.Contains(recordOf[serverGroupRecord](group).Members, r.ID) {
			server.ServerGroup = &v1alpha1.Reference{ID: group.ID}
		}
	}
	if rec.KeyName != "" {
		server.SSHKey = &v1alpha1.Reference{Name: rec.KeyName}
	}
	for _, name := range slices.Sorted(maps.Keys(rec.Metadata)) {
		if value := rec.Metadata[name]; !cloud.IsReserved(name) && plain(value) == value && len(server.Metadata) < mostMetadataKeys {
			server.Metadata[name] = value
		} else if !cloud.IsReserved(name) {
			im.Omit(r, "its metadata %s", name)
		}
	}
	im.volumes(r, &server)
	if server.Image.ID == "" {
		im.Refuse("%s boots from a volume that names no image; write its manifest by hand, with adopt and the image for its successor", r.Ref())
	}
	names := cloud.Names{}
	for i, port := range im.where(ports, "device_id", r.ID, func(p *cloud.Resource) string { return p.Holder }) {
		name := names.For(port.Name, "nic-"+strconv.Itoa(i), cloud.MaxPartName)
		portKey := key.Part("port", name)
		server.Ports = append(server.Ports, v1alpha1.ServerPort{
			Name: name, PortOptions: im.portOptions(port, portKey), PublicIP: im.addressOn(port.ID, port.Addresses, portKey), Trunk: im.trunkOn(port, portKey),
		})
	}
	im.OmitWhere(r, map[string]bool{"the order of its ports, which are listed by age; a successor would get that order": len(server.Ports) > 1})
	if len(server.Ports) == 0 {
		im.Refuse("%s has no port; attach one first", r.Ref())
	}
	return &v1alpha1.Server{Spec: v1alpha1.ServerSpec{ServerTemplate: server}}
}

// power refuses a server that Nova would not let be marked.
func (im *importer) power(r *cloud.Resource, server *v1alpha1.ServerTemplate) {
	switch {
	case im.TakesOwned:
	case r.Lock != "":
		im.Refuse("%s is locked, and so can take no mark; unlock it first", r.Ref())
	case r.Status == statusStopped:
		server.PowerState = v1alpha1.PowerStopped
	case r.Status == "PAUSED" || r.Status == "SUSPENDED":
		im.Omit(r, "that it is %s", strings.ToLower(r.Status))
	case r.Status != statusActive:
		im.Refuse("%s is in state %s, and can take a mark only when it runs or is stopped", r.Ref(), r.Status)
	}
}

// rootOf returns the ID of the volume that a server boots from, or "".
func (im *importer) rootOf(server *cloud.Resource) (id string) {
	if im.err == nil && recordOf[serverRecord](server).imageID() == "" {
		id, im.err = im.rootID(im.ctx, server)
	}
	return id
}

func (im *importer) volumes(r *cloud.Resource, server *v1alpha1.ServerTemplate) {
	root := im.rootOf(r)
	for _, attached := range recordOf[serverRecord](r).Volumes {
		switch {
		case attached.ID == root:
			volume := im.byID(cloud.TypeVolume, root)
			rec := recordOf[volumeRecord](volume)
			server.Image.ID, server.RootVolume = rec.Image.ID, &v1alpha1.RootVolume{SizeGiB: rec.Size, Retain: !attached.GoesWithIt}
			if im.Adopted[root] {
				im.Refuse("%s is the root of %s, and goes with that; leave it out", volume.Ref(), r.Ref())
			} else if !im.TakesOwned {
				server.RootVolume.Type = rec.Type
				im.omitOthers(volume)
				im.OmitWhere(volume, map[string]bool{"its name": volume.Text(fieldName) != "", "its description": volume.Text(fieldDescription) != ""})
			}
		case im.Whole && !im.Adopted[attached.ID]:
			im.Omit(r, "that it has volume %s", attached.ID)
		default:
			server.Volumes = append(server.Volumes, v1alpha1.VolumeAttachment{Volume: im.Ref(attached.ID)})
			im.OmitWhere(r, map[string]bool{"that volume " + attached.ID + " is deleted with it": attached.GoesWithIt})
		}
	}
}

func (im *importer) volume(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	rec := recordOf[volumeRecord](r)
	if r.MultiAttach && !im.TakesOwned {
		im.Refuse("%s may be on several servers, and a Volume is on one; refer to it by id instead", r.Ref())
	}
	spec := v1alpha1.VolumeOptions{Labelling: im.labels(r, key), Ownership: im.adopt(r), SizeGiB: rec.Size, Type: rec.Type, Zone: r.Zone}
	if snapshot, _ := im.omitOthers(r)["snapshot_id"].(string); snapshot != "" {
		spec.Snapshot = &v1alpha1.Reference{ID: snapshot}
	} else if rec.Image.ID != "" {
		spec.Image = &v1alpha1.Reference{ID: rec.Image.ID}
	}
	return &v1alpha1.Volume{Spec: v1alpha1.VolumeSpec{VolumeOptions: spec}}
}
