package aws

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// flavorFields resize an instance. A resize that has begun is finished first, and needs no consent again.
func flavorFields(v cloud.View, server *cloud.Server, flavor *cloud.Resource) []cloud.Field {
	field, live := cloud.Field{Name: fieldFlavor, Value: cloud.IDOf(flavor), Change: cloud.Restart, OrReplace: true}, v.Live()
	switch {
	case live == nil || isCandidate(v):
	case live.Text(fieldResize) != "" && live.State == cloud.Ready:
		return []cloud.Field{{Name: fieldResize, Change: cloud.InPlace, First: true, Native: flavor.ID}}
	case live.Text(fieldResize) != "":
		return nil
	case live.Text(fieldFlavor) != flavor.ID:
		if field.Impossible = whyNoResize(v, server, flavor); field.Impossible == "" && !live.Down {
			warnOfStop(v, live)
		}
	}
	return []cloud.Field{field}
}

// objection is a view that keeps the cause of the first refusal to itself.
type objection struct {
	cloud.View
	cause string
}

func (o *objection) Refuse(format string, args ...any) {
	cause, _, _ := strings.Cut(fmt.Sprintf(format, args...), "; ")
	o.cause = cmp.Or(o.cause, cause)
}

func whyNoResize(v cloud.View, server *cloud.Server, flavor *cloud.Resource) string {
	live, found := v.Live(), &objection{View: v}
	instance := rawOf[types.Instance](live)
	switch {
	case live.Text(fieldSpot) != "":
		return "EC2 does not change the type of a Spot Instance"
	case instance.RootDeviceType == types.DeviceTypeInstanceStore:
		return "EC2 cannot stop an instance whose root device is an instance store"
	case live.Text(fieldFailedResize+flavor.ID) != "":
		return live.Text(fieldFailedResize + flavor.ID)
	}
	f := fit{View: found, server: server, flavor: flavor.ID, info: rawOf[types.InstanceTypeInfo](flavor)}
	// The image may be gone, and the instance tells as much.
	f.checkImage(types.Image{
		ImageId: instance.ImageId, Architecture: instance.Architecture,
		BootMode: types.BootModeValues(instance.CurrentInstanceBootMode), EnaSupport: cmp.Or(instance.EnaSupport, new(true)),
	})
	f.checkOptions()
	f.checkPorts()
	f.checkPortCount(len(instance.NetworkInterfaces))
	for _, eni := range instance.NetworkInterfaces {
		f.checkAddressCount(cloud.OrZero(eni.NetworkInterfaceId), len(eni.PrivateIpAddresses))
	}
	f.checkZone(live.Zone)
	return found.cause
}

// warnOfStop names what does not outlast a stop.
func warnOfStop(v cloud.View, live *cloud.Resource) {
	current, _ := v.Find(cloud.Selector{Type: cloud.TypeFlavor, Name: live.Text(fieldFlavor)})
	if slices.ContainsFunc(current, func(r *cloud.Resource) bool {
		return cloud.OrZero(rawOf[types.InstanceTypeInfo](r).InstanceStorageSupported)
	}) {
		v.Warn("what is on its instance store disks is lost when it stops")
	}
	for _, port := range v.HeldBy(live.ID) {
		if address := automaticAddress(rawOf[types.NetworkInterface](port)); address != "" {
			v.Warn("its automatic public address %s is lost when it stops", address)
		}
	}
}
