package manifest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth/berth/api/v1alpha1"
)

func written(t *testing.T, objects []v1alpha1.Object) string {
	var out strings.Builder
	if err := Write(&out, objects); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWriteIsClean(t *testing.T) {
	objects := listOf(mustParse(t, stack+object("ServerSet", "w", "instances: {10: {tags: []}, 2: {zone: no}}, replicas: 0, template: {"+boot+
		`userData: {value: "a\n  b\n"}, ports: [{name: a, network: {id: '010'}, securityGroups: [], publicIP: {}}]}`)))
	objects[0].CommonStatus().ID = "1:30"
	const want = `apiVersion: berth.dev/v1alpha1
kind: Stack
metadata:
  name: demo
spec:
  openstack: {}
status:
  id: "1:30"
---
apiVersion: berth.dev/v1alpha1
kind: ServerSet
metadata:
  name: w
spec:
  replicas: 0
  template:
    image: {name: cirros}
    flavor: {name: tiny}
    userData:
      value: |
        a
          b
    ports:
      - name: a
        network: {id: "010"}
        securityGroups: []
        publicIP: {}
  instances:
    "2":
      zone: "no"
    "10":
      tags: []
`
	if diff := cmp.Diff(want, written(t, objects)); diff != "" {
		t.Error(diff)
	}
}

func checkRoundTrip(t *testing.T, objects []v1alpha1.Object) {
	text := written(t, objects)
	if diff := cmp.Diff(objects, listOf(mustParse(t, text))); diff != "" {
		t.Errorf("%s\nin:\n%s", diff, text)
	}
}

func FuzzTextRoundTrips(f *testing.F) {
	for _, text := range []string{
		"", " ", "no", "null", "~", "<<", "010", "1e3", "2001-01-01", "a: b", "a #b", "- a", "*a", "!a", "{a}", "a,b", "'\"\\", "---", "%a", "fd00::", "東京 😀",
		"a\n---\nb\n", "\n a", " a\nb", "a \nb ", "a\n\n", "a\r\nb", "\ta\n", "\x00\x1b", "\u0085\u2028\ufeff", "\x1f\x8b\xff", strings.Repeat("long ", 500),
	} {
		f.Add(text)
	}
	input := base + server("s", nic)
	f.Fuzz(func(t *testing.T, text string) {
		objects := mustParse(t, input)
		spec := &objects.Get("server/s").(*v1alpha1.Server).Spec
		spec.Ports[0].OpenStack = &v1alpha1.OpenStackPort{BindingProfile: &v1alpha1.BindingProfile{Values: map[string]string{text: text}}}
		if text != "" && isOneLine(text) {
			spec.Image.Name = text
		}
		checkRoundTrip(t, listOf(objects))
	})
}
