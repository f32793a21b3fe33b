package openstack

import (
	"maps"
	"slices"
	"strconv"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func (im *importer) server(r *cloud.Resource, key cloud.Key) v1alpha1.Object {
	rec := recordOf[serverRecord](r)
	server := v1alpha1.ServerTemplate{
		Labelling: labelsOf(r, key), Ownership: im.adopt(r), Zone: r.Zone,
		Image: &v1alpha1.Reference{ID: rec.imageID()}, Flavor: &v1alpha1.Reference{Name: rec.Flavor.OriginalName},
		Metadata: map[string]string{},
	}
	server.Tags = server.Tags[:min(len(server.Tags), mostServerTags)]
	if rec.KeyName != "" {
		server.SSHKey = &v1alpha1.Reference{Name: rec.KeyName}
	}
	for _, name := range slices.Sorted(maps.Keys(rec.Metadata)) {
		if value := rec.Metadata[name]; !cloud.IsReserved(name) && plain(value) == value && len(server.Metadata) < mostMetadataKeys {
			server.Metadata[name] = value
		}
	}
	im.volumes(rec, &server)
	if server.Image.ID == "" {
		im.refuse("%s boots from a volume that names no image; write its manifest by hand, with adopt and the image for its successor", r.Ref())
	}
	names := cloud.Names{}
	for i, port := range im.where(ports, "device_id", r.ID, func(p *cloud.Resource) string { return p.Holder }) {
		name := names.For(port.Name, "nic-"+strconv.Itoa(i), cloud.MaxPartName)
		portKey := key.Part("port", name)
		server.Ports = append(server.Ports, v1alpha1.ServerPort{
			Name: name, PortOptions: im.portOptions(port, portKey), PublicIP: im.addressOn(port.ID, port.Addresses, portKey), Trunk: im.trunkOn(port, portKey),
		})
	}
	if len(server.Ports) == 0 {
		im.refuse("%s has no port; attach one first", r.Ref())
	}
	return &v1alpha1.Server{Spec: v1alpha1.ServerSpec{ServerTemplate: server}}
}

// volumes takes the first volume that was made from an image for the root of a server that has no image.
func (im *importer) volumes(rec *serverRecord, server *v1alpha1.ServerTemplate) {
	for _, attached := range rec.Volumes {
		if server.Image.ID == "" {
			if volume := recordOf[volumeRecord](im.byID(cloud.TypeVolume, attached.ID)); volume.Image.ID != "" {
				server.Image.ID = volume.Image.ID
				server.RootVolume = &v1alpha1.RootVolume{SizeGiB: volume.Size, Retain: !attached.GoesWithIt}
				continue
			}
		}
		server.Volumes = append(server.Volumes, v1alpha1.VolumeAttachment{Volume: v1alpha1.Reference{ID: attached.ID}})
	}
}
