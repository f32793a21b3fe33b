package openstack

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

const (
	fieldResize = "resize"

	statusVerifyResize = "VERIFY_RESIZE"
)

// flavorFields resize a server, and confirm a resize that has led to the flavor that is wanted, whoever began it.
func flavorFields(live, flavor *cloud.Resource) []cloud.Field {
	field := cloud.Field{Name: fieldFlavor, Value: cloud.NameOf(flavor), Change: cloud.Restart, OrReplace: true, Native: flavor}
	switch rec, wanted := recordOf[serverRecord](live), recordOf[flavorRecord](flavor); {
	case live == nil:
	case live.Text(fieldFlavor) == flavor.Name:
		return []cloud.Field{field, {Name: fieldResize, Change: cloud.InPlace, First: true}}
	case flavor.Native != nil && rec.imageID() != "" && wanted.Disk < rec.Flavor.Disk && live.Status != statusVerifyResize:
		field.Impossible = fmt.Sprintf("Nova cannot shrink a disk from %d GiB to %d", rec.Flavor.Disk, wanted.Disk)
	case live.Down && live.Status != statusStopped && live.Status != statusVerifyResize:
		field.Impossible = "Nova resizes no server that is " + strings.ToLower(live.Status)
	}
	return []cloud.Field{field}
}

func (d *Driver) act(ctx context.Context, server *cloud.Resource, action string, body any) error {
	return d.send(ctx, servers.at(http.MethodPost, server.ID, "action").with(attributes{action: body}))
}

// resize reports whether the changes held a step of a resize, which leaves the server busy.
func (d *Driver) resize(ctx context.Context, live *cloud.Resource, changed []cloud.Field) (bool, error) {
	flavor, resizes := nativeOf[*cloud.Resource](changed, fieldFlavor)
	switch {
	case resizes && live.Status == statusVerifyResize:
		return true, d.act(ctx, live, "revertResize", nil)
	case resizes:
		return true, d.act(ctx, live, "resize", attributes{"flavorRef": flavor.ID})
	case slices.ContainsFunc(changed, func(f cloud.Field) bool { return f.Name == fieldResize }):
		return true, d.act(ctx, live, "confirmResize", nil)
	}
	return false, nil
}
