package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

var tooManyPorts = fmt.Sprintf("there are more than %d ports. Carry the networks on a trunk", MaxPorts)

func nameTakenBy(set cloud.Key) string {
	return fmt.Sprintf("%s names its servers %s-0, %[2]s-1 and so on. Rename the Server, or use the set's instances", set, set.Name())
}

func (c fieldCheck) serverObject(server *v1alpha1.Server) {
	if set, _, ok := c.object.SetMember(); ok && c.objects.Has(set) {
		c.fail("%s", nameTakenBy(set))
	}
	c.serverTemplate(server.Spec.ServerTemplate)
}

func (c fieldCheck) serverSet(set *v1alpha1.ServerSet) {
	spec, replicas := set.Spec, max(cloud.Replicas(set), 0)
	c.in("replicas").atLeast(spec.Replicas, 0)
	if last := set.Name + "-" + strconv.Itoa(max(replicas-1, 0)); len(set.Name) <= cloud.MaxObjectName && len(last) > cloud.MaxObjectName {
		c.fail("its server %s would have a name of more than %d characters. Shorten the name", last, cloud.MaxObjectName)
	}
	if update := spec.Update; update != nil {
		c.in("update.maxUnavailable").atLeast(update.MaxUnavailable, 1)
		c.in("update.minReadySeconds").atLeast(&update.MinReadySeconds, 0)
	}
	for _, key := range slices.SortedFunc(maps.Keys(spec.Instances), compareMapKeys) {
		if _, ok := parseIndex(key); !ok {
			c.key("instances", key).fail("%q is not a server's index. Use 0 for %s-0, 1 for %[2]s-1 and so on", key, set.Name)
		}
		// Merging by name would hide these.
		names := distinct{}
		for i, port := range spec.Instances[key].Ports {
			names.add(c.key("instances", key).item("ports", i).in("name"), fmt.Sprintf("the name %q", port.Name))
		}
		names = distinct{}
		for i, volume := range spec.Instances[key].DataVolumes {
			names.add(c.key("instances", key).item("dataVolumes", i).in("name"), fmt.Sprintf("the name %q", volume.Name))
		}
	}
	for _, server := range c.samplesOf(set) {
		at := fieldCheck{validator: c.validator, object: server.Key, server: server.Key}
		if !isOverridden(server) {
			at.object, at.path = c.object, "template"
		}
		at.serverTemplate(server.ServerTemplate)
	}
}

// samplesOf returns enough servers of a set to validate it: two made from the template alone, which
// shows values that servers cannot share, and each one that has an override.
func (v *validator) samplesOf(set *v1alpha1.ServerSet) []*cloud.Server {
	samples := v.samples[set]
	if samples != nil {
		return samples
	}
	count := max(cloud.Replicas(set), 1)
	for i := 0; i < count && len(samples) < 2; i++ {
		if _, overridden := set.Spec.Instances[strconv.Itoa(i)]; !overridden {
			samples = append(samples, cloud.SetServer(set, i))
		}
	}
	for _, i := range overriddenIndexes(set, count) {
		samples = append(samples, cloud.SetServer(set, i))
	}
	v.samples[set] = samples
	return samples
}

// overriddenIndexes returns, in order, those below count that have an instance.
func overriddenIndexes(set *v1alpha1.ServerSet, count int) []int {
	var indexes []int
	for key := range set.Spec.Instances {
		if i, ok := parseIndex(key); ok && i < count {
			indexes = append(indexes, i)
		}
	}
	slices.Sort(indexes)
	return indexes
}

func isOverridden(server *cloud.Server) bool {
	_, index, _ := server.Key.SetMember()
	_, ok := server.Set.Spec.Instances[strconv.Itoa(index)]
	return ok
}

func (c fieldCheck) serverTemplate(spec v1alpha1.ServerTemplate) {
	c.ownership(spec.Ownership)
	c.forbid("it is required. Set it, as in {name: NAME}", choice{"image", spec.Image == nil}, choice{"flavor", spec.Flavor == nil})
	c.in("image").selector(spec.Image)
	c.in("flavor").selector(spec.Flavor)
	c.taggedReferences(spec)
	if spec.Generation != nil && *spec.Generation < 0 {
		c.in("generation").fail("%d is too low. Use 0 or more", *spec.Generation)
	}
	if spec.RootVolume != nil {
		c.in("rootVolume.sizeGiB").atLeast(&spec.RootVolume.SizeGiB, 1)
	}
	c.in("aws").awsServer(spec.AWS)
	c.serverVolumes(spec)
	for _, key := range slices.Sorted(maps.Keys(spec.Metadata)) {
		if cloud.IsReserved(key) {
			c.key("metadata", key).fail("the key looks like one of Berth's marks. Give it another prefix")
		} else if key == "" || !isOneLine(key) {
			c.key("metadata", key).fail("the key is empty or has a control character. Write it as one line of plain text")
		}
	}
	c.in("userData").userData(spec.UserData)
	c.serverPorts(spec)
}

func (c fieldCheck) serverPorts(spec v1alpha1.ServerTemplate) {
	switch {
	case len(spec.Ports) == 0:
		c.in("ports").fail("a server needs at least one port. Add one, as in [{name: main, network: {ref: NAME}}]")
		return
	case len(spec.Ports) > MaxPorts:
		c.in("ports").fail("%s", tooManyPorts)
		return
	}
	names, primary := distinct{}, -1
	for i, port := range spec.Ports {
		at := c.item("ports", i)
		at.partName(port.Name, names)
		at.serverPort(port)
		switch {
		case port.Primary == nil || !*port.Primary:
		case primary >= 0:
			at.in("primary").fail("port %s is primary already. Mark only one", spec.Ports[primary].Name)
		default:
			primary = i
		}
	}
	if at := c.in("primarySubnet"); at.reference(spec.PrimarySubnet, kindSubnet) {
		if named := c.subnetOf(spec.PrimarySubnet); named != nil && !c.anyMayHave(spec.Ports, addressNeed{subnet: named}) {
			at.fail("no port of the server can be on %s. Add one, or name a subnet that a port is on", named.ref)
		}
	}
}
