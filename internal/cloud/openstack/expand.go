package openstack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// longestManager is the room that a description leaves for the manager's name.
const longestManager = 16

// mostNeutronTags is how many tags a resource takes since 2025.1, Berth's own included.
const mostNeutronTags = 50

// expansion gathers what the kinds make of a stack's objects.
type expansion struct {
	cloud.Expansion
	objects  *cloud.Objects
	routers  []*v1alpha1.Router
	refusals []error
	// ports counts those that are declared.
	ports int
	// needs holds the first place that needs each feature.
	needs map[feature]specPath
	// takers holds, for each PublicIP that is taken, the key of what takes it.
	takers map[cloud.Key]cloud.Key
	// pairs holds the ports that have each address, or each Port's addresses, as an allowed address pair.
	pairs map[string][]pairHolder
	// defaultRoutes holds, for each port that a guest's default route is not on, the name of the port that it is on.
	defaultRoutes map[cloud.Key]string
}

// specPath is a place in an object's spec.
type specPath struct {
	*expansion
	object cloud.Key
	path   string
}

// Expand turns valid objects into desired resources, and refuses all that OpenStack cannot do. It makes no call.
func Expand(objects *cloud.Objects) (*cloud.Expansion, error) {
	e := &expansion{
		objects: objects, needs: map[feature]specPath{}, takers: map[cloud.Key]cloud.Key{},
		pairs: map[string][]pairHolder{}, defaultRoutes: map[cloud.Key]string{},
	}
	for _, router := range cloud.All[*v1alpha1.Router](objects) {
		e.routers = append(e.routers, router)
	}
	for _, k := range kinds {
		if k.expand != nil {
			k.expand(e)
		}
	}
	e.detachUntakenAddresses()
	if len(e.refusals) > 0 {
		return nil, errors.Join(e.refusals...)
	}
	e.Native = e.needs
	return &e.Expansion, nil
}

// Check implements cloud.Driver.
func (d *Driver) Check(_ context.Context, _ *cloud.Objects, expansion *cloud.Expansion) error {
	var lacking []error
	for needed, s := range expansion.Native.(map[feature]specPath) {
		if lack := d.lacks(needed); lack != "" {
			lacking = append(lacking, s.fault("this cloud lacks %s; leave this out, or ask the cloud's operator for it", lack))
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	slices.SortFunc(lacking, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return refused(errors.Join(lacking...))
}

func (e *expansion) in(object cloud.Key) specPath { return specPath{expansion: e, object: object} }

func (s specPath) at(field string) specPath {
	if s.path != "" {
		field = s.path + "." + field
	}
	s.path = field
	return s
}

func (s specPath) item(field string, index int) specPath {
	return s.at(field + "[" + strconv.Itoa(index) + "]")
}

func (s specPath) fault(format string, args ...any) error {
	return &cloud.SpecError{Object: s.object, Field: s.path, Message: fmt.Sprintf(format, args...)}
}

func (s specPath) refuse(format string, args ...any) {
	s.refusals = append(s.refusals, s.fault(format, args...))
}

// refuseAWS refuses a field, if it is set, that only AWS has.
func (s specPath) refuseAWS(field string, set bool) {
	if set {
		s.at(field).refuse("this is for AWS, and the stack is on OpenStack; remove it")
	}
}

func (s specPath) need(f feature) {
	if _, known := s.needs[f]; !known {
		s.needs[f] = s
	}
}

// needFor notes that a field, if it is set, needs a Neutron extension.
func (s specPath) needFor(field string, set bool, alias string) {
	if set {
		s.at(field).need(extension(alias))
	}
}

// declare adds a desired resource, which needs the collection that its resource is in.
func (s specPath) declare(c collection, desired cloud.Desired) {
	s.need(c.feature)
	if desired.Borrow != nil {
		s.need(tagExtension)
	} else if spec := desired.Spec; desired.Of == "" {
		desired.Spec = func(v cloud.View) cloud.Spec {
			if live := v.Live(); live != nil && live.Mark == nil && c.service != nova && c.service != cinder && desired.Type != cloud.TypeRoute {
				checkRoomForMark(v, live, cloud.NewMark(s.objects.Stack.Name, cloud.ManagerCLI, desired.Key))
			}
			return withRecord(v, c.service, spec(v))
		}
	}
	s.Resources = append(s.Resources, &desired)
}

// checkRoomForMark refuses in the plan an adoption that would stop halfway.
func checkRoomForMark(v cloud.View, live *cloud.Resource, mark cloud.Mark) {
	if _, err := markedDescription(live, &mark); err != nil {
		v.Refuse("%v", err)
	}
}

// checkLabels checks the labels of a Neutron resource, whose description holds the mark too.
func (s specPath) checkLabels(key cloud.Key, labels v1alpha1.Labelling) {
	s.checkText(labels, roomBesideMark(s.objects.Stack.Name, key), longestText)
	if len(labels.Tags) >= mostNeutronTags {
		s.at("tags").refuse("Neutron has room for %d tags beside the mark; remove some", mostNeutronTags-1)
	}
	s.needFor("tags", len(labels.Tags) > 0, tagExtension.extension)
}

// roomBesideMark returns how much text fits in a description, whatever the manager and flags come to be.
func roomBesideMark(stack string, key cloud.Key) int {
	return max(0, longestText-longestBareMark-len(stack)-len(key))
}

// longestBareMark is the length of a mark with its separator, but without the stack and key.
var longestBareMark = len(cloud.Mark{Version: cloud.MarkVersion, Manager: strings.Repeat("m", longestManager), Retain: true, Protect: true}.Describe("x")) - 1

func (s specPath) checkText(labels v1alpha1.Labelling, longestDescription, longestTag int) {
	s.at("displayName").checkLength(labels.DisplayName, longestText)
	s.at("description").checkLength(labels.Description, longestDescription)
	for i, tag := range labels.Tags {
		s.item("tags", i).checkLength(tag, longestTag)
		switch {
		case cloud.IsReserved(tag):
			s.item("tags", i).refuse("%q has the form of Berth's own tags; choose another", tag)
		case !isWritableTag(tag):
			s.item("tags", i).refuse("OpenStack takes no tag %q: it must have more than dots, and no comma or slash", tag)
		}
	}
}

func isWritableTag(tag string) bool {
	return strings.Trim(tag, ".") != "" && !strings.ContainsAny(tag, ",/")
}

func (s specPath) checkLength(text string, limit int) {
	if length := utf8.RuneCountInString(text); length > limit {
		s.refuse("it has %d characters, and OpenStack has room for %d here; shorten it", length, limit)
	}
}
