package openstack

import (
	"cmp"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// The Nova microversions that a boot may need, by the number after "2.".
const (
	baseVersion       = 60
	volumeTypeVersion = 67
	// bandwidthVersion is needed by a port with a minimum-bandwidth policy. Only an administrator can see
	// whether a port has one, so every boot uses it where it is offered.
	bandwidthVersion = 72
	hostnameVersion  = 90
	fqdnVersion      = 94
)

// checkBoot refuses a new server that Nova is bound to turn down or to fail, and picks the microversion.
func (e *expansion) checkBoot(v cloud.View, server *cloud.Server, name string, b *boot) {
	offered := capabilitiesOf(v, nova).microversion
	need := func(version int, what string) {
		if b.version = max(b.version, version); offered > 0 && offered < version {
			v.Refuse("%s needs Nova microversion 2.%d, and this cloud has 2.%d", what, version, offered)
		}
	}
	b.version = min(offered, bandwidthVersion)
	need(baseVersion, "a server")
	if b.root != nil && b.root.Type != "" {
		need(volumeTypeVersion, "rootVolume.type")
	}
	if hostname := e.hostnameFromPorts(v, server); hostname != "" && hostname != defaultHostname(name) {
		b.hostname = hostname
		version := hostnameVersion
		if strings.Contains(hostname, ".") {
			version = fqdnVersion
		}
		need(version, "a port whose dnsName is not "+defaultHostname(name))
	}
	if b.image.Native != nil && b.flavor.Native != nil {
		checkImageFits(v, recordOf[imageRecord](b.image), recordOf[flavorRecord](b.flavor), b.root)
	}
	zone, _, _ := strings.Cut(cmp.Or(server.Zone, server.SpreadZone), ":")
	checkOffered(v, "zone", zone, offeredZones)
	checkOffered(v, "rootVolume.type", cloud.OrZero(b.root).Type, offeredVolumeTypes)
	// By default only an administrator may boot from an image with such a flavor. Only a server that did shows that this cloud differs.
	if old := recordOf[serverRecord](v.Replacing()); old.ID != "" && b.root == nil && b.flavor.Native != nil &&
		recordOf[flavorRecord](b.flavor).Disk == 0 && (old.Flavor.Disk > 0 || old.imageID() == "") {
		v.Refuse("flavor %s has no disk; add a rootVolume, or choose another flavor", b.flavor.Name)
	}
}

// leastDisk is in GiB.
func (i *imageRecord) leastDisk() int {
	const gib = 1 << 30
	return max(i.MinDisk, int((max(i.Size, i.VirtualSize)+gib-1)/gib))
}

func checkImageFits(v cloud.View, image *imageRecord, flavor *flavorRecord, root *v1alpha1.RootVolume) {
	disk, needed := flavor.Disk, image.leastDisk()
	if root != nil {
		disk = int(root.SizeGiB)
	}
	switch {
	case image.Status != "active":
		v.Refuse("image %s is %s, not active; wait for it, or choose another", image.Name, image.Status)
	case image.MinRAM > flavor.RAM:
		v.Refuse("image %s needs %d MiB of memory, and flavor %s has %d; choose a larger flavor", image.Name, image.MinRAM, flavor.Name, flavor.RAM)
	case disk > 0 && needed > disk:
		v.Refuse("image %s needs %d GiB of disk, and the server would have %d; choose a larger flavor or rootVolume", image.Name, needed, disk)
	}
}

var notInHostname = regexp.MustCompile(`[^a-z0-9-]`)

// defaultHostname returns the hostname that Nova derives from a server's name.
func defaultHostname(name string) string {
	name = strings.NewReplacer(" ", "-", "_", "-", ".", "-").Replace(strings.ToLower(name[:min(len(name), cloud.MaxObjectName)]))
	return strings.Trim(notInHostname.ReplaceAllString(name, ""), "-")
}

// dnsNameOf returns the DNS name that a port has when Nova comes to bind it. Nova clears the one that it gave when it unbinds.
func (e *expansion) dnsNameOf(v cloud.View, server *cloud.Server, spec v1alpha1.ServerPort) string {
	name := strings.ToLower(cloud.OrZero(e.portOptions(server, spec).OpenStack).DNSName)
	if port := v.Need(server.PortKey(spec)); port.Holder == "" {
		return cmp.Or(name, port.Text("dnsName"))
	}
	return name
}

// hostnameFromPorts returns the hostname that the ports call for: Nova binds none whose DNS name is another.
func (e *expansion) hostnameFromPorts(v cloud.View, server *cloud.Server) string {
	hostname := ""
	for _, port := range server.Ports {
		name := e.dnsNameOf(v, server, port)
		if hostname = cmp.Or(hostname, name); name != "" && name != hostname {
			v.Refuse("port %s has the dnsName %s and another has %s, but Nova needs each to be the server's hostname; give them one name", port.Name, name, hostname)
		}
	}
	return hostname
}

// checkBinding refuses a port that Nova could not give to the server.
func (e *expansion) checkBinding(v cloud.View, server *cloud.Server, spec v1alpha1.ServerPort, port *cloud.Resource) {
	if live := v.Live(); live != nil {
		if port.Holder == live.ID {
			return
		}
		hostname := cmp.Or(recordOf[serverRecord](live).Metadata[hostnameRecord], defaultHostname(live.Name))
		if name := e.dnsNameOf(v, server, spec); name != "" && name != hostname {
			v.Refuse("port %s has the dnsName %s, and Nova attaches only one with the server's hostname, %s; change the dnsName, or remove it", spec.Name, name, hostname)
		}
	}
	other := e.pairedPort(v, server, spec, port)
	if other == "" {
		return
	}
	const problem = "port %s has an address that is an allowed address pair of %s, which on OVN makes it a virtual port that no server can have; " +
		"share the address of a Port with virtual: true instead, or write the pair as a wider range"
	if runsOVN(v) {
		v.Refuse(problem, spec.Name, other)
	} else {
		v.Warn(problem, spec.Name, other)
	}
}

// pairHolder is a port that the manifest gives an allowed address pair.
type pairHolder struct {
	key     cloud.Key
	network *v1alpha1.Reference
}

// notePairs indexes a port's pairs by their address or by the key of the port that they name.
func (e *expansion) notePairs(port portRequest) {
	for _, pair := range port.AllowedAddressPairs {
		target := canonicalAddress(pair.Address)
		if pair.Port != nil {
			target = string(cloud.KindPort.Key(pair.Port.Ref))
		}
		e.pairs[target] = append(e.pairs[target], pairHolder{port.key, port.Network})
	}
}

// pairedPort names another port of the same network that has, or will have, one of this port's addresses as a pair.
func (e *expansion) pairedPort(v cloud.View, server *cloud.Server, spec v1alpha1.ServerPort, port *cloud.Resource) string {
	key, options := server.PortKey(spec), e.portOptions(server, spec)
	addresses := cloud.Each(port.Addresses, func(a cloud.Address) netip.Addr { return a.IP })
	for _, fixed := range cloud.OrZero(options.Addresses) {
		if address, err := netip.ParseAddr(fixed.Address); err == nil {
			addresses = append(addresses, address)
		}
	}
	holders := slices.Clone(e.pairs[string(key)])
	for _, address := range addresses {
		holders = append(holders, e.pairs[address.String()]...)
		for _, other := range v.PairedWith(address) {
			// What the stack's own ports will have is in the manifest.
			if other.ID != port.ID && other.Network == port.Network && (!v.Owns(other) || other.Mark == nil) {
				return other.Ref()
			}
		}
	}
	for _, holder := range holders {
		if holder.key != key && reflect.DeepEqual(holder.network, options.Network) {
			return string(holder.key)
		}
	}
	return ""
}

// runsOVN looks for signs of OVN, since Neutron does not name its back end.
func runsOVN(v cloud.View) bool {
	return slices.Contains(capabilitiesOf(v, octavia).providers, providerOVN) ||
		slices.ContainsFunc(v.OfType(cloud.TypePort), func(r *cloud.Resource) bool {
			return strings.HasPrefix(recordOf[portRecord](r).DeviceID, "ovnmeta-")
		})
}
