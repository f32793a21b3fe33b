package cloud

import (
	"encoding/json"
	"testing"
)

func TestValuesThatReadAlikeDiffer(t *testing.T) {
	for _, pair := range [][2]Value{
		{Set("a=1", "b=2"), ValueOf("a=1, b=2")},
		{Set("a", "b, c"), Set("a, b", "c")},
		{Placeholder("port/a"), ValueOf("<port/a>")},
		{ValueOf("v1").WithStatus("attaching"), ValueOf("v1 (attaching)")},
	} {
		if a, b := pair[0], pair[1]; a.String() != b.String() || a.Equal(b) || !a.Equal(a) {
			t.Errorf("%q and %q must read alike, and each equal only itself", a, b)
		}
	}
}

func TestASetHasNoOrderAndNoRepeats(t *testing.T) {
	for _, pair := range [][2]Value{
		{Set("b", "a", "b"), Set("a", "b")}, {Set("a", "a"), ValueOf("a")}, {Set[string](), {}}, {Set("", "a"), ValueOf("a")}, {Set(10, 9), Set("9", "10")},
	} {
		if !pair[0].Equal(pair[1]) {
			t.Errorf("%q differs from %q", pair[0], pair[1])
		}
	}
}

func TestASetIsKnownOnceAllItsMembersAre(t *testing.T) {
	partly := Set(ValueOf("a"), Placeholder("port/b"))
	if members := partly.Members(); partly.Known() || members[0].Known() || !members[1].Known() || !Set("a", "<b>").Known() {
		t.Errorf("%q has the members %q", partly, members)
	}
}

func TestJSONGivesAValueAsItsText(t *testing.T) {
	text, err := json.Marshal([]Value{{}, ValueOf(true), Set("b", "a")})
	if want := `["","true","a, b"]`; err != nil || string(text) != want {
		t.Errorf("got %s (%v), want %s", text, err, want)
	}
}
