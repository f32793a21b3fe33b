package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/compute"
)

func init() { register(&serverKind) }

var servers = collection{
	feature: feature{service: nova}, path: "servers", listPath: "servers/detail", one: "server", many: "servers",
	record: func() record { return new(serverRecord) },
}

var serverKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeServer, SlowDelete: true},
	collection: servers,
	expand:     expandServers,
	uses: func(r *cloud.Resource, _ cloud.Index) []cloud.Use {
		return hardUses(append(recordOf[serverRecord](r).volumeIDs(), r.Text(fieldServerGroup))...)
	},
	list: (*Driver).listServers,
	filter: func(selector cloud.Selector) url.Values {
		// Nova takes the name for a regular expression.
		return neutronFilter(cloud.Selector{Name: regexp.QuoteMeta(selector.Name), Tags: selector.Tags})
	},
	create:  (*Driver).createServer,
	update:  (*Driver).updateServer,
	setMark: (*Driver).markServer,
	detach:  (*Driver).detachPort,
	delete:  (*Driver).deleteServer,
}

const (
	fieldImage  = "image"
	fieldFlavor = "flavor"
	fieldZone   = "zone"

	statusActive      = "ACTIVE"
	statusStopped     = "SHUTOFF"
	statusBuild       = "BUILD"
	statusError       = "ERROR"
	statusSoftDeleted = "SOFT_DELETED"

	powerShutdown = 4
)

var (
	downStatuses = []string{statusStopped, "PAUSED", "SUSPENDED", "SHELVED", "SHELVED_OFFLOADED", "RESCUE"}
	// A server is busy for as long as one of these lasts. Others, such as a snapshot, can take hours and leave it running.
	busyStatuses = []string{statusBuild, "UNKNOWN", "RESIZE", "REVERT_RESIZE"}
	busyTasks    = []string{"powering-off", "powering-on", "resize_confirming", "unpausing", "resuming", "unshelving", "spawning"}
)

type serverRecord struct {
	standard
	Made     timestamp `json:"created"`
	KeyName  string    `json:"key_name"`
	Metadata map[string]string
	Flavor   flavorRecord
	Fault    struct{ Message string }
	Locked   bool
	// Addresses is read only for whether it is empty.
	Addresses map[string][]struct{}
	Image     serverImage
	Zone      string `json:"OS-EXT-AZ:availability_zone"`
	Power     int    `json:"OS-EXT-STS:power_state"`
	Task      string `json:"OS-EXT-STS:task_state"`
	// Launched is raw, since only a null, and not its absence, says that the server never ran.
	Launched json.RawMessage  `json:"OS-SRV-USG:launched_at"`
	Volumes  []attachedVolume `json:"os-extended-volumes:volumes_attached"`
}

type attachedVolume struct {
	ID         string
	GoesWithIt bool `json:"delete_on_termination"`
}

// serverImage has no ID for a server that boots from a volume, of which Nova gives "" in place of an object.
type serverImage struct{ ID string }

func (i *serverImage) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	return jsonv2.Unmarshal(data, (*struct{ ID string })(i), decoding)
}

func (s *serverRecord) imageID() string { return s.Image.ID }

func (s *serverRecord) resource(d *Driver) *cloud.Resource {
	r := s.identify(d, cloud.TypeServer)
	r.Created, r.Zone, r.Fault = time.Time(s.Made), s.Zone, strings.TrimSuffix(s.Fault.Message, ".")
	readMarks(r, serverMark(s.Metadata), s.Tags, true)
	if r.Mark != nil && !slices.Contains(s.Tags, cloud.StackTag(r.Mark.Stack)) {
		r.MarkIncomplete = true
	}
	switch {
	case s.Status == "DELETED":
		r.State = cloud.Gone
	case s.Task == "deleting" || s.Task == "soft-deleting":
		r.State = cloud.Deleting
	case s.Status == statusError || s.Status == statusSoftDeleted:
		r.State = cloud.Failed
	case slices.Contains(busyStatuses, s.Status) || slices.Contains(busyTasks, s.Task):
		if r.State = cloud.Pending; s.Task == "powering-off" {
			r.Doing = "stop"
		} else if strings.HasPrefix(s.Task, "resize") {
			r.Doing = "be resized"
		}
	case s.Status == statusVerifyResize:
		cloud.SetField(r, fieldResize, "not confirmed")
	}
	if s.Locked {
		r.Lock = "is locked"
	}
	r.Down = slices.Contains(downStatuses, s.Status) || s.Status == statusVerifyResize && s.Power == powerShutdown
	r.Standby, r.KeepsDisk = s.standby(), s.keepsRoot()
	r.NeverServed = string(s.Launched) == "null" && (s.Status == statusBuild || s.Status == statusError)
	for field, key := range creationRecords {
		cloud.SetField(r, field, s.Metadata[key])
	}
	cloud.SetField(r, fieldImage, cmp.Or(s.imageID(), r.Text(fieldImage)))
	cloud.SetField(r, fieldFlavor, s.Flavor.OriginalName)
	cloud.SetField(r, fieldZone, s.Zone)
	cloud.SetField(r, fieldMetadata, metadataValue(s.Metadata))
	cloud.SetField(r, fieldVolumes, s.volumesValue())
	cloud.SetField(r, fieldKeepRoot, s.keepRootValue())
	cloud.SetField(r, compute.FieldPower, powerText(s.Status))
	if record := s.Metadata[writtenKey]; record != "" {
		cloud.SetField(r, fieldWritten, record)
	}
	for _, volume := range s.Volumes {
		if !s.mayBeRoot(volume.ID) {
			r.Attached = append(r.Attached, volume.ID)
		}
		if volume.GoesWithIt {
			r.Takes = append(r.Takes, "volume "+volume.ID)
		}
	}
	slices.Sort(r.Takes)
	return r
}

func (s *serverRecord) volumeIDs() []string {
	return cloud.Each(s.Volumes, func(v attachedVolume) string { return v.ID })
}

func (d *Driver) listServers(ctx context.Context, stack string) ([]*cloud.Resource, error) {
	var query url.Values
	if stack != "" {
		query = url.Values{"tags": {cloud.StackTag(stack)}}
	}
	found, err := d.list(ctx, servers, query)
	found = slices.DeleteFunc(found, isForeign)
	d.readBootFaults(ctx, found)
	return found, err
}

func (d *Driver) updateServer(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (*cloud.Resource, error) {
	if busy, err := d.resize(ctx, live, changed); busy {
		return nil, err
	}
	if keep, ok := nativeOf[bool](changed, fieldKeepRoot); ok {
		if err := d.setKeepRoot(ctx, live, keep); err != nil {
			return nil, err
		}
	}
	if root, ok := nativeOf[*v1alpha1.RootVolume](changed, fieldRootVolume); ok {
		if err := d.extendRoot(ctx, live, root); err != nil {
			return nil, err
		}
	}
	if err := d.setServerTags(ctx, live, changed); err != nil {
		return nil, err
	}
	if a := attributesOf(changed); len(a) > 0 {
		if err := d.send(ctx, servers.at(http.MethodPut, live.ID).with(attributes{"server": a})); err != nil {
			return nil, err
		}
	}
	if wanted, ok := nativeOf[map[string]string](changed, fieldMetadata); ok {
		if err := d.setUserMetadata(ctx, live, wanted); err != nil {
			return nil, err
		}
	}
	if hash := (cloud.Spec{Fields: changed}).Text(fieldUserData); hash != "" {
		if err := d.addMetadata(ctx, live, map[string]string{creationRecords[fieldUserData]: hash}); err != nil {
			return nil, err
		}
	}
	if records, ok := nativeOf[map[string]string](changed, fieldVolumeRecords); ok {
		if err := d.addMetadata(ctx, live, records); err != nil {
			return nil, err
		}
	}
	if wanted, ok := nativeOf[[]volumeAttachment](changed, fieldVolumes); ok {
		return nil, d.setVolumes(ctx, live, wanted)
	}
	if wanted, ok := nativeOf[v1alpha1.PowerState](changed, compute.FieldPower); ok {
		return nil, d.setPower(ctx, live, wanted)
	}
	return nil, nil
}

// deleteServer forces the end of a server that the cloud would keep for a while, since it keeps its ports too.
func (d *Driver) deleteServer(ctx context.Context, live *cloud.Resource) error {
	if live.Status == statusSoftDeleted {
		return d.act(ctx, live, "forceDelete", nil)
	}
	if err := d.markKeptRoot(ctx, live); err != nil {
		return err
	}
	return d.remove(ctx, servers, live.ID)
}

// Attach implements cloud.Driver.
func (d *Driver) Attach(ctx context.Context, server, port *cloud.Resource) error {
	return d.send(ctx, servers.at(http.MethodPost, server.ID, "os-interface").with(attributes{"interfaceAttachment": attributes{"port_id": port.ID}}))
}

func (d *Driver) detachPort(ctx context.Context, server, port *cloud.Resource) error {
	if server.State != cloud.Gone {
		return d.send(ctx, servers.at(http.MethodDelete, server.ID, "os-interface", port.ID))
	}
	_, err := d.putIfStill(ctx, ports, port, attributes{"device_id": "", "device_owner": ""}, func(fresh *cloud.Resource) bool { return fresh.Holder == server.ID })
	return err
}
