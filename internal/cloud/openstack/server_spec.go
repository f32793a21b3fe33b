package openstack

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

const (
	fieldRootVolume  = "rootVolume"
	fieldKeepRoot    = "rootVolume.retain"
	fieldUserData    = compute.FieldUserData
	fieldSSHKey      = "sshKey"
	fieldServerGroup = "serverGroup"
	fieldConfigDrive = "configDrive"

	longestServerTag = 60
	// mostServerTags is Nova's limit, less the two that mark a server.
	mostServerTags  = 48
	longestUserData = 65535
	// none is recorded for what a server was made without, since no record means that it is not known.
	none = "none"
)

// creationRecords names the metadata that keeps what Nova does not report, or not to everybody. It is part of the stored format.
var creationRecords = map[string]string{
	fieldImage:       "berth.made.image",
	fieldRootVolume:  "berth.made.root-volume",
	fieldKeepRoot:    "berth.made.root-volume-retain",
	fieldUserData:    "berth.made.user-data",
	fieldSSHKey:      "berth.made.ssh-key",
	fieldServerGroup: "berth.made.server-group",
	fieldConfigDrive: "berth.made.config-drive",
}

var metadataKey = regexp.MustCompile(`^[a-zA-Z0-9_:. -]{1,255}$`)

func expandServers(e *expansion) {
	for _, server := range e.objects.Servers() {
		s := e.in(server.Key)
		s.checkServer(server.ServerTemplate)
		s.declare(servers, cloud.Desired{Key: server.Key, Type: cloud.TypeServer, Ownership: server.Ownership, Spec: func(v cloud.View) cloud.Spec {
			return e.serverSpec(v, server)
		}})
	}
}

func (s specPath) checkServer(server v1alpha1.ServerTemplate) {
	s.checkText(server.Labelling, longestText, longestServerTag)
	s.refuseAWS("aws", server.AWS != nil)
	if len(server.Tags) > mostServerTags {
		s.at("tags").refuse("Nova has room for %d tags beside the mark; remove some", mostServerTags)
	}
	if len(server.Metadata) > mostMetadataKeys {
		s.at(fieldMetadata).refuse("Berth keeps track of at most %d keys; remove some", mostMetadataKeys)
	}
	for _, key := range slices.Sorted(maps.Keys(server.Metadata)) {
		s.at(fieldMetadata+"["+key+"]").checkLength(server.Metadata[key], longestText)
		switch {
		case cloud.IsReserved(key):
			s.at(fieldMetadata).refuse("%q has the form of Berth's own keys; choose another", key)
		case !metadataKey.MatchString(key) || strings.Trim(key, ".") == "":
			s.at(fieldMetadata).refuse("Nova takes no key %q: use letters, digits, spaces and -_:.", key)
		}
	}
	if len(cloud.OrZero(server.Flavor).Tags) > 0 {
		s.at(fieldFlavor).refuse("flavors have no tags; select it by name or id")
	}
	if len(cloud.OrZero(server.SSHKey).Tags) > 0 {
		s.at(fieldSSHKey).refuse("Nova knows a key pair only by its name; write {name: NAME}")
	}
	if server.RootVolume != nil {
		s.at(fieldRootVolume).need(volumeKind.feature)
	}
	for i, attachment := range server.Volumes {
		if s.item(fieldVolumes, i).need(volumeKind.feature); len(attachment.Volume.Tags) > 0 {
			s.item(fieldVolumes, i).at("volume").refuse("volumes have no tags; select it by name or id")
		}
	}
}

// boot is what a server is created from, beside its labels and ports.
type boot struct {
	image, flavor *cloud.Resource
	root          *v1alpha1.RootVolume
	options       attributes
	group         string
	// hostname is empty when Nova derives it.
	hostname string
	// version is the microversion, by the number after "2.".
	version int
}

func (e *expansion) serverSpec(v cloud.View, server *cloud.Server) cloud.Spec {
	b := boot{
		image: v.Choose(fieldImage, cloud.TypeImage, cloud.OrZero(server.Image)), flavor: v.Choose(fieldFlavor, cloud.TypeFlavor, cloud.OrZero(server.Flavor)),
		root: server.RootVolume, options: attributes{},
	}
	// The image that it was made from no longer tells what a server that was rebuilt by hand has.
	if rec := recordOf[serverRecord](v.Live()); rec.imageID() != "" && rec.imageID() != cmp.Or(rec.Metadata[creationRecords[fieldImage]], rec.imageID()) {
		b.image = v.Resolve(cloud.TypeImage, cloud.OrZero(server.Image))
	}
	if zone := cmp.Or(server.Zone, server.SpreadZone); zone != "" {
		b.options["availability_zone"] = zone
	}
	spec := cloud.Spec{Native: &b, Fields: slices.Concat(
		labelFields(v, server.Labelling, e.objects.CloudName(server.Key)),
		replacingFields(v.Live(), server, b),
		keepRootFields(v.Live(), b.root),
		creationFields(v, server, &b),
		[]cloud.Field{metadataField(v.Live(), server.Metadata), volumesField(v, server)},
		powerFields(v.Live(), server),
	)}
	if v.Live() == nil {
		e.checkBoot(v, server, spec.Text(fieldName), &b)
		planSuccession(v, server, b, &spec)
	} else if v.Live().Mark == nil {
		spec.Records = adoptionRecords(spec)
	} else {
		spec.Fields = append(spec.Fields, volumeRecordFields(v, spec)...)
	}
	for _, port := range server.Ports {
		key := server.PortKey(port)
		held := v.Need(key)
		spec.Holds = append(spec.Holds, held.ID)
		e.checkBinding(v, server, port, held)
		// Most back ends make no trunk on a bound port.
		if port.Trunk != nil {
			v.Need(server.InlineKey(port).Trunk())
		}
		if object, ok := e.objects.Get(key).(*v1alpha1.Port); ok && object.Spec.Trunk != nil {
			v.Need(key.Trunk())
		}
	}
	return spec
}

// replacingFields leaves out what Nova does not tell of a live server, so that ignorance never replaces one.
func replacingFields(live *cloud.Resource, server *cloud.Server, b boot) []cloud.Field {
	known := func(field string) bool { return live == nil || live.Text(field) != "" }
	var fields []cloud.Field
	if known(fieldImage) || hasKey(live.Mark) {
		fields = append(fields, cloud.Field{Name: fieldImage, Value: cloud.IDOf(b.image), Change: cloud.Replace})
	}
	if known(fieldFlavor) {
		fields = append(fields, flavorFields(live, b.flavor)...)
	}
	// A shelved server is in no zone, and one that is placed as ZONE:HOST reports only the zone.
	if zone, _, _ := strings.Cut(server.Zone, ":"); zone != "" && known(fieldZone) {
		fields = append(fields, cloud.Field{Name: fieldZone, Value: cloud.ValueOf(zone), Change: cloud.Replace})
	}
	if known(fieldRootVolume) || recordOf[serverRecord](live).imageID() != "" {
		fields = append(fields, rootField(live, b.root))
	}
	return fields
}

// creationFields fills in what applies only at creation, and compares it where the live server has a record of it.
func creationFields(v cloud.View, server *cloud.Server, b *boot) []cloud.Field {
	data := compute.UserData(v, server.UserData)
	if text := data.String(); data.Known() && base64.StdEncoding.EncodedLen(len(text)) > longestUserData {
		v.Refuse("userData has %d bytes, and Nova takes %d; shorten or compress it", len(text), longestUserData/4*3)
	} else if text != "" {
		b.options["user_data"] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	var keyName, group, drive cloud.Value
	if server.SSHKey != nil {
		keyName = keyNameOf(v, *server.SSHKey)
		b.options["key_name"] = keyName
	}
	if server.ServerGroup != nil {
		group = cloud.IDOf(v.Resolve(cloud.TypeServerGroup, *server.ServerGroup))
		b.group = group.String()
	}
	if configDrive := cloud.OrZero(server.OpenStack).ConfigDrive; configDrive != nil {
		b.options["config_drive"], drive = *configDrive, cloud.ValueOf(*configDrive)
	}
	return cloud.Where([]cloud.Field{
		compute.UserDataField(v, server, data, 2*cloud.DigestLength, none),
		atCreation(fieldSSHKey, keyName), atCreation(fieldServerGroup, group), atCreation(fieldConfigDrive, drive),
	}, func(field cloud.Field) bool { return v.Live() == nil || v.Live().Text(field.Name) != "" })
}

func atCreation(name string, value cloud.Value) cloud.Field {
	if value.IsZero() {
		return cloud.Field{Name: name, Value: cloud.ValueOf(none), Change: cloud.NextCreation, Default: true}
	}
	return cloud.Field{Name: name, Value: value, Change: cloud.NextCreation}
}
