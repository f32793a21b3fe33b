package manifest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// document is an object with the nodes that it was read from.
type document struct {
	object v1alpha1.Object
	root   *node
}

func (d *document) name() *node { return d.root.get("metadata").get("name") }

type secret struct {
	at     Position
	values map[string][]byte
}

var (
	apiVersion           = v1alpha1.GroupVersion.String()
	kindTypes, kindNames = registeredKinds()
	metadataFields       = fieldNames(fieldsOf(reflect.TypeFor[metav1.ObjectMeta]()))
)

func registeredKinds() (map[string]reflect.Type, []string) {
	scheme := runtime.NewScheme()
	utilruntime.Must(v1alpha1.AddToScheme(scheme))
	types, names := map[string]reflect.Type{}, []string{"Secret"}
	for name, t := range scheme.KnownTypes(v1alpha1.GroupVersion) {
		if reflect.PointerTo(t).Implements(reflect.TypeFor[v1alpha1.Object]()) {
			types[name], names = t, append(names, name)
		}
	}
	slices.Sort(names)
	return types, names
}

func (r *reader) readObject(root *node) {
	if root.shape == null || r.overLimit {
		return
	}
	if root.shape != mapping {
		r.report(root.at, "this is not an object. Each document needs apiVersion, kind and metadata.name; put several in a List, or --- between them")
		r.incomplete = true
		return
	}
	kind, name := root.get("kind").text, root.get("metadata").get("name").text
	d := &decoder{reader: r, subject: fmt.Sprintf("%.30s/%.70s", strings.ToLower(cmp.Or(kind, "object")), name), sensitive: kind == "Secret"}
	d.subject = strings.TrimSuffix(d.subject, "/")
	if item, isList := strings.CutSuffix(kind, "List"); isList && (item == "" || slices.Contains(kindNames, item)) {
		d.readList(root)
		return
	}
	if r.used.objects++; r.used.objects > MaxObjects {
		r.exceed(root.at, "there are more than %d objects. Split the stack, or use a ServerSet for like servers", MaxObjects)
		return
	}
	if kind == "Secret" {
		d.readSecret(root)
	} else if t := d.typeOf(root); t != nil {
		d.readKind(root, t)
	}
}

func (d *decoder) readList(root *node) {
	d.onlyFields(root, "", []string{"apiVersion", "kind", "metadata", "items"})
	items := root.get("items")
	if items.shape != list && items.shape != null {
		d.mismatch(items, "items", "a list of objects")
	}
	for _, item := range items.items {
		d.readObject(item)
	}
}

// typeOf returns the type of a kind. For a misspelt kind it returns the likely
// one, so that refs to the object are not reported too.
func (d *decoder) typeOf(root *node) reflect.Type {
	kind := root.get("kind")
	if t := kindTypes[kind.text]; t != nil {
		return t
	}
	wayOut := "The kinds are " + inWords(kindNames, "and")
	if kind.text == "" {
		d.refuse(kind, "", "kind is missing. %s", wayOut)
		d.incomplete = true
		return nil
	}
	near := nearest(kind.text, kindNames)
	if root.get("apiVersion").text != apiVersion && !strings.EqualFold(near, kind.text) {
		// Service is a Kubernetes kind, and not a misspelling of Server.
		d.refuse(kind, "", "unknown kind %.60q. %s", kind.text, wayOut)
		return nil
	}
	d.refuse(kind, "", "unknown kind %.60q. %s", kind.text, suggest(kind.text, kindNames, wayOut))
	return kindTypes[near]
}

// readHead checks what every object has, and returns its name. The rest of the metadata is Kubernetes' own.
func (d *decoder) readHead(root *node, version string, fields ...string) string {
	d.onlyFields(root, "", append([]string{"apiVersion", "kind", "metadata"}, fields...))
	if found := root.get("apiVersion"); found.text != version {
		d.mismatch(found, "apiVersion", version)
	}
	metadata := root.get("metadata")
	d.onlyFields(metadata, "metadata", metadataFields)
	name := metadata.get("name")
	text := d.text(name, "metadata.name")
	if text == "" && !name.refused && !metadata.refused && !metadata.unknownKey {
		d.refuse(name, "", "metadata.name is missing. Give the object a name")
	}
	name.refused = name.refused || text == ""
	return text
}

func (d *decoder) readKind(root *node, t reflect.Type) {
	value := reflect.New(t)
	object := value.Interface().(v1alpha1.Object)
	object.SetName(d.readHead(root, apiVersion, "spec", "status"))
	d.decode(root.get("spec"), value.Elem().FieldByName("Spec"), ".spec")
	if object.GetName() == "" {
		d.incomplete = true
		return
	}
	Normalize(object)
	d.documents = append(d.documents, &document{object, root})
}

func (d *decoder) readSecret(root *node) {
	name := d.readHead(root, "v1", "data", "stringData", "type", "immutable")
	values := map[string][]byte{}
	for _, e := range d.entries(root.get("data"), "data", "a mapping of keys to base64") {
		path := "data[" + e.key + "]"
		var err error
		if values[e.key], err = base64.StdEncoding.DecodeString(d.text(e.value, path)); err != nil {
			d.refuse(e.value, path, "the value is not base64. Encode it, or move it to stringData")
		}
	}
	for _, e := range d.entries(root.get("stringData"), "stringData", "a mapping of keys to text") {
		values[e.key] = []byte(d.text(e.value, "stringData["+e.key+"]"))
	}
	at := root.get("metadata").get("name").at
	if first, taken := d.secrets[name]; taken && name != "" {
		d.reportTwice(at, cloud.Key(d.subject), first.at)
		return
	}
	d.secrets[name] = secret{at, values}
}

func (r *reader) reportTwice(at Position, key cloud.Key, first Position) {
	r.report(at, "%s: it is declared twice, first at %s. Rename or remove one", key, first)
}
