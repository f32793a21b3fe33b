package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

var (
	tooManyServers = fmt.Sprintf("the stack has more than %d servers. Lower replicas, or split the stack", MaxServers)
	tooManyPorts   = fmt.Sprintf("there are more than %d ports. Carry the networks on a trunk", MaxPorts)
)

func nameTakenBy(set cloud.Key) string {
	return fmt.Sprintf("%s names its servers %s-0, %[2]s-1 and so on. Rename the Server, or use the set's instances", set, set.Name())
}

func (s site) countServers(count int) {
	if s.servers <= MaxServers && s.servers+count > MaxServers {
		s.fail("%s", tooManyServers)
	}
	s.servers += count
}

func (s site) serverObject(server *v1alpha1.Server) {
	s.countServers(1)
	if set, _, ok := s.object.SetMember(); ok && s.objects.Has(set) {
		s.fail("%s", nameTakenBy(set))
	}
	s.serverTemplate(server.Spec.ServerTemplate)
}

func (s site) serverSet(set *v1alpha1.ServerSet) {
	spec, replicas := set.Spec, max(cloud.Replicas(set), 0)
	s.in("replicas").atLeast(spec.Replicas, 0)
	s.in("replicas").countServers(replicas)
	if last := set.Name + "-" + strconv.Itoa(max(replicas-1, 0)); len(set.Name) <= cloud.MaxObjectName && len(last) > cloud.MaxObjectName {
		s.fail("its server %s would have a name of more than %d characters. Shorten the name", last, cloud.MaxObjectName)
	}
	if update := spec.Update; update != nil {
		s.in("update.maxUnavailable").atLeast(update.MaxUnavailable, 1)
		s.in("update.minReadySeconds").atLeast(&update.MinReadySeconds, 0)
	}
	for _, key := range slices.SortedFunc(maps.Keys(spec.Instances), compareMapKeys) {
		if _, ok := parseIndex(key); !ok {
			s.key("instances", key).fail("%q is not a server's index. Use 0 for %s-0, 1 for %[2]s-1 and so on", key, set.Name)
		}
		// Merging by name would hide these.
		names := distinct{}
		for i, port := range spec.Instances[key].Ports {
			names.add(s.key("instances", key).item("ports", i).in("name"), fmt.Sprintf("the name %q", port.Name))
		}
	}
	for _, server := range samplesOf(set) {
		at := site{validator: s.validator, object: server.Key, server: server.Key}
		if !isOverridden(server) {
			at.object, at.path = s.object, "template"
		}
		at.serverTemplate(server.ServerTemplate)
	}
}

// samplesOf returns servers that stand for all of a set: two that are just the
// template, which shows what they cannot share, and then each that is overridden.
// An instance beyond replicas waits for its turn.
func samplesOf(set *v1alpha1.ServerSet) []*cloud.Server {
	var samples []*cloud.Server
	count := max(cloud.Replicas(set), 1)
	for i := 0; i < count && len(samples) < 2; i++ {
		if _, overridden := set.Spec.Instances[strconv.Itoa(i)]; !overridden {
			samples = append(samples, cloud.SetServer(set, i))
		}
	}
	var indexes []int
	for key := range set.Spec.Instances {
		if i, ok := parseIndex(key); ok && i < count {
			indexes = append(indexes, i)
		}
	}
	slices.Sort(indexes)
	for _, i := range indexes {
		samples = append(samples, cloud.SetServer(set, i))
	}
	return samples
}

func isOverridden(server *cloud.Server) bool {
	_, index, _ := server.Key.SetMember()
	_, ok := server.Set.Spec.Instances[strconv.Itoa(index)]
	return ok
}

func (s site) serverTemplate(spec v1alpha1.ServerTemplate) {
	s.ownership(spec.Ownership)
	s.forbid("it is required. Set it, as in {name: NAME}", choice{"image", spec.Image == nil}, choice{"flavor", spec.Flavor == nil})
	s.in("image").selector(spec.Image)
	s.in("flavor").selector(spec.Flavor)
	s.in("sshKey").selector(spec.SSHKey)
	s.in("serverGroup").reference(spec.ServerGroup, cloud.KindServerGroup)
	if spec.Generation != nil && *spec.Generation < 0 {
		s.in("generation").fail("%d is too low. Use 0 or more", *spec.Generation)
	}
	if spec.RootVolume != nil {
		s.in("rootVolume.sizeGiB").atLeast(&spec.RootVolume.SizeGiB, 1)
	}
	if spec.AWS != nil {
		s.in("aws.metadataHopLimit").between(spec.AWS.MetadataHopLimit, 1, 64)
	}
	volumes := distinct{}
	for i, attachment := range spec.Volumes {
		at := s.item("volumes", i)
		at.in("volume").selector(&attachment.Volume)
		volumes.add(at.in("volume"), describe("volume", attachment.Volume))
		if attachment.Device != "" {
			volumes.add(at.in("device"), "device "+attachment.Device)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(spec.Metadata)) {
		if cloud.IsReserved(key) {
			s.key("metadata", key).fail("the key looks like one of Berth's marks. Give it another prefix")
		} else if key == "" || !isOneLine(key) {
			s.key("metadata", key).fail("the key is empty or has a control character. Write it as one line of plain text")
		}
	}
	s.in("userData").userData(spec.UserData)
	s.serverPorts(spec)
}

func (s site) serverPorts(spec v1alpha1.ServerTemplate) {
	switch {
	case len(spec.Ports) == 0:
		s.in("ports").fail("a server needs at least one port. Add one, as in [{name: main, network: {ref: NAME}}]")
		return
	case len(spec.Ports) > MaxPorts:
		s.in("ports").fail("%s", tooManyPorts)
		return
	}
	names, primary := distinct{}, -1
	for i, port := range spec.Ports {
		at := s.item("ports", i)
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
	if at := s.in("primarySubnet"); at.reference(spec.PrimarySubnet, kindSubnet) {
		if named := s.subnetOf(spec.PrimarySubnet); named != nil && !s.anyMayHave(spec.Ports, addressNeed{subnet: named}) {
			at.fail("no port of the server can be on %s. Add one, or name a subnet that a port is on", named.ref)
		}
	}
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	variableUse  = regexp.MustCompile(`\$\{berth\.([^}\s]*)\}`)
)

func (s site) userData(data *v1alpha1.UserData) {
	if data == nil {
		return
	}
	names := slices.Sorted(maps.Keys(data.Vars))
	for _, name := range names {
		at, variable := s.key("vars", name), data.Vars[name]
		if !variableName.MatchString(name) {
			at.fail("%q cannot name a variable. Use letters, digits, _ and -", name)
		}
		at.atMostOne(choice{"value", variable.Value != ""}, choice{"addressOf", variable.AddressOf != nil})
		if variable.AddressOf != nil {
			at.in("addressOf").addressSource(*variable.AddressOf, "")
		}
	}
	// With nothing set it is empty, which is how an instance drops its template's.
	if len(names) > 0 && data.Value == "" && data.SecretRef == nil && data.File == "" {
		s.fail("there is no text for vars to fill in. Set value, secretRef or file")
	}
	switch {
	case !s.atMostOne(choice{"value", data.Value != ""}, choice{"secretRef", data.SecretRef != nil}, choice{"file", data.File != ""}):
	case data.File != "":
		s.in("file").fail("only the command line reads files. Use value or secretRef")
	case data.SecretRef != nil:
		s.in("secretRef").secretUserData(*data.SecretRef, data.Vars)
	default:
		if name, _ := unknownVariable(data.Value, data.Vars); name != nil {
			s.in("value").fail("${berth.%.60s} is not defined. %s", *name, suggest(*name, names, "Add it to userData.vars"))
		}
	}
}

// secretUserData quotes nothing of the Secret's text, not even a variable's name.
func (s site) secretUserData(ref v1alpha1.SecretKey, vars map[string]v1alpha1.Variable) {
	values, exists := s.objects.Secrets[ref.Name]
	value, hasKey := values[ref.Key]
	switch {
	case ref.Name == "" || ref.Key == "":
	case !exists:
		wayOut := "Supply it along with the other objects"
		if s.suggestions++; s.suggestions <= maxSuggestions {
			wayOut = suggest(ref.Name, slices.Sorted(maps.Keys(s.objects.Secrets)), wayOut)
		}
		s.in("name").fail("there is no Secret %q. %s", ref.Name, wayOut)
	case !hasKey:
		s.in("key").fail("Secret %s has no key %q. %s", ref.Name, ref.Key, suggest(ref.Key, slices.Sorted(maps.Keys(values)), "Add it to the Secret"))
	default:
		if name, line := unknownVariable(string(value), vars); name != nil {
			s.fail("line %d of that value has a ${berth.NAME} that is not defined. Add it to userData.vars", line)
		}
	}
}

// unknownVariable returns the first one that the text uses, and its line.
func unknownVariable(text string, vars map[string]v1alpha1.Variable) (*string, int) {
	for _, use := range variableUse.FindAllStringSubmatchIndex(text, -1) {
		name := text[use[2]:use[3]]
		if _, defined := vars[name]; !defined {
			return &name, strings.Count(text[:use[0]], "\n") + 1
		}
	}
	return nil, 0
}
