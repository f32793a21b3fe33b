package manifest

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// Validate returns, joined, a *cloud.SpecError for everything in normalized
// objects that is wrong on any cloud. What only one cloud lacks is its driver's to refuse.
func Validate(objects *cloud.Objects) error {
	v := &validator{objects: objects, keys: objects.Keys(), firstUse: map[string]fieldCheck{}, reported: map[string]bool{}}
	// The checks below take time in proportion to the size.
	for err := range (Limit{}).Oversized(cloud.Each(v.keys, objects.Get), objects.Secrets) {
		return err
	}
	v.samples = map[*v1alpha1.ServerSet][]*cloud.Server{}
	v.indexSubnets()
	v.stack(objects.Stack)
	for _, key := range v.keys {
		v.byKind(fieldCheck{validator: v, object: key}, objects.Get(key))
	}
	v.pairCycles()
	v.renames()
	return errors.Join(v.errs...)
}

type validator struct {
	objects *cloud.Objects
	keys    []cloud.Key
	// subnets are by ref, and networks by name.
	subnets  map[string]*subnet
	networks map[string][]*subnet
	// firstUse holds the first user of each thing that only one may have.
	firstUse map[string]fieldCheck
	// samples are by set.
	samples     map[*v1alpha1.ServerSet][]*cloud.Server
	suggestions int

	errs     []error
	reported map[string]bool
}

func (v *validator) byKind(at fieldCheck, object v1alpha1.Object) {
	at.name(object.GetName(), cloud.MaxObjectName)
	at.stringFormats(object)
	switch object := object.(type) {
	case *v1alpha1.Network:
		at.network(object)
	case *v1alpha1.Router:
		at.router(object.Spec)
	case *v1alpha1.Route:
		at.route(object.Spec)
	case *v1alpha1.SecurityGroup:
		at.securityGroup(object.Spec)
	case *v1alpha1.Port:
		at.portObject(object.Spec)
	case *v1alpha1.PortPool:
		at.portPool(object.Spec)
	case *v1alpha1.PublicIP:
		at.publicIPObject(object.Spec.PublicIPRequest)
	case *v1alpha1.PublicIPPool:
		at.publicIPPool(object.Spec)
	case *v1alpha1.Volume:
		at.volume(object.Spec.VolumeOptions)
	case *v1alpha1.Server:
		at.serverObject(object)
	case *v1alpha1.ServerSet:
		at.serverSet(object)
	case *v1alpha1.LoadBalancer:
		at.loadBalancer(object.Spec)
	default:
		at.taggedReferences(reflect.ValueOf(object).Elem().FieldByName("Spec").Interface())
	}
}

func (v *validator) stack(stack *v1alpha1.Stack) {
	at, spec := fieldCheck{validator: v}, stack.Spec
	at.name(stack.Name, cloud.MaxStackName)
	at.stringFormats(stack)
	at.exactlyOne(choice{"openstack", spec.OpenStack != nil}, choice{"aws", spec.AWS != nil})
	at.in("aws").awsCloud(spec.AWS)
	if spec.Defaults != nil {
		at.in("defaults.publicIPPool").ownReference(spec.Defaults.PublicIPPool, cloud.KindPublicIPPool)
	}
	if spec.SettleTime != nil && spec.SettleTime.Duration < 0 {
		at.in("settleTime").fail("it is negative. Leave it out for 10s")
	}
}

// partName checks the name of an item of a list that is keyed by name.
func (c fieldCheck) partName(name string, names distinct) {
	if name != "" {
		c.in("name").name(name, cloud.MaxPartName)
		names.add(c.in("name"), fmt.Sprintf("the name %q", name))
	}
}

func (c fieldCheck) name(name string, limit int) {
	if !cloud.IsLabel(name, limit) {
		c.fail("the name %.80q is not valid. Use at most %d lower-case letters, digits and inner hyphens, as in %s",
			name, limit, cloud.Names{}.For(name, "main", limit))
	}
}

// stringFormats checks the format of every string in the spec.
func (c fieldCheck) stringFormats(object v1alpha1.Object) {
	eachString(object, false, func(l stringField) {
		at, text := c.in(l.path), l.text()
		switch format := formatOf(l); {
		case isFreeText(l):
		case text == "" && !l.field.optional:
			at.fail("it is required. Set it")
		case text == "":
			at.fail("it is empty. Fill it in or remove it")
		case format != nil && (l.checksItself() || mayBeUserData(text)):
			// Such a value is never quoted, as a secret may have been pasted in its place.
			if _, fault := format(text); fault != "" {
				at.fail("%s", fault)
			}
		case format != nil:
			if canonical, fault := format(text); fault != "" {
				at.fail("%.60q %s", text, fault)
			} else if !l.value.Equal(l.valueOf(canonical)) {
				at.fail("%q is not in its usual form. Write %s", text, canonical)
			}
		case !isOneLine(text):
			at.fail("it has a line break or another control character. Write it as one line of plain text")
		case l.field.name == "tags" && !isSelector(l.parent) && cloud.IsReserved(text):
			at.fail("the tag %q looks like one of Berth's marks. Give it another prefix", text)
		}
	})
}

func isFreeText(l stringField) bool {
	return l.field.name == "metadata" || l.field.name == "values" || l.field.name == "value" && l.field.optional
}

func isSelector(t reflect.Type) bool {
	return t == reflect.TypeFor[v1alpha1.Reference]() || t == reflect.TypeFor[v1alpha1.PoolMatch]()
}

func isOneLine(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func (c fieldCheck) ownership(o v1alpha1.Ownership) {
	if o.Adopt != nil && o.Adopt.ID != "" {
		c.in("adopt.id").requireUniqueExisting("", v1alpha1.Reference{ID: o.Adopt.ID})
	}
}

// requireUniqueExisting refuses a resource that is adopted or borrowed twice.
func (c fieldCheck) requireUniqueExisting(t cloud.Type, ref v1alpha1.Reference) {
	thing := cloud.Select(t, ref).String()
	if ref.ID != "" {
		thing = "the resource " + ref.ID
	}
	c.requireUnique("existing", thing, "Only one can adopt or borrow it")
}
