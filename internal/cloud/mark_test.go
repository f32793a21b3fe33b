package cloud

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// These strings are on resources in users' clouds. They never change.
func TestStoredForms(t *testing.T) {
	mark := NewMark("office-vpn", ManagerCLI, "server/vpn/port/wan")
	flagged := mark
	flagged.Retain, flagged.Protect = true, true
	retained := mark
	retained.Retain = true
	route := NewMark("office-vpn", ManagerCLI, "route/office")
	route.Protect = true
	for got, want := range map[string]string{
		mark.String():                                          "berth/1 office-vpn cli server/vpn/port/wan",
		flagged.Describe("uplink | b"):                         "berth/1 office-vpn cli server/vpn/port/wan retain protect | uplink | b",
		Tag{Role: OwnerTag, Mark: mark}.String():               "berth1.office-vpn.bg7bp3dqe",
		Tag{Role: OwnerTag, Mark: flagged}.String():            "berth1.office-vpn.bg7bp3dqeb",
		Tag{Role: ClaimTag, Mark: retained.AsClaim()}.String(): "bc1.office-vpn.bg7bp3dqerjrj5r",
		Tag{Role: RouteTag, Mark: route, Part: RouteHash("10.3.4.0/24", "10.0.0.5")}.String(): "br1.office-vpn.xihnki3pus5lf4p",
		StackTag("office-vpn"): "berth.office-vpn",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestParseMark(t *testing.T) {
	plain := NewMark("a", "cli", "port/p")
	retained := plain
	retained.Retain = true
	for _, c := range []struct {
		description, text string
		mark              *Mark
	}{
		{"berth/1 a cli port/p", "", &plain},
		{"berth/1 a cli port/p | retain", "retain", &plain},
		{"berth/1 a cli port/p retain | x | y", "x | y", &retained},
		{"berth/1 a cli port/p retain do not delete", "do not delete", &retained},
		{"berth/1 a cli port/p retained", "retained", &plain},
		{"berth/2 a whatever comes next", "", &Mark{Version: 2, Stack: "a"}},
		{"see berth/1 a cli port/p", "see berth/1 a cli port/p", nil},
		{"Berth/1 a cli port/p", "Berth/1 a cli port/p", nil},
		{"berth/1 a cli", "berth/1 a cli", nil},
	} {
		mark, text := ParseMark(c.description)
		if diff := cmp.Diff(c.mark, mark); diff != "" || text != c.text {
			t.Errorf("%q: text %q, want %q; mark: %s", c.description, text, c.text, diff)
		}
	}
}

func TestLongestFormsFit(t *testing.T) {
	part := strings.Repeat("p", MaxPartName)
	key := KindServer.Key(strings.Repeat("n", MaxObjectName)+"-99999").Part("port", part).Subport(part)
	mark := NewMark(strings.Repeat("s", MaxStackName), strings.Repeat("m", 16), key)
	mark.Retain, mark.Protect = true, true
	if len(mark.String()) > 255 {
		t.Errorf("the longest mark has %d characters", len(mark.String()))
	}
	for _, tag := range []Tag{{OwnerTag, mark, ""}, {ClaimTag, mark.AsClaim(), ""}, {RouteTag, mark, RouteHash("::/0", "::1")}} {
		if !regexp.MustCompile(`^[a-z0-9.-]{1,60}$`).MatchString(tag.String()) || !IsReserved(tag.String()) {
			t.Errorf("%q is not a safe, reserved tag", tag)
		}
		if read, ok := ParseTag(tag.String()); !ok || read.String() != tag.String() || read.Mark.Digest != key.Digest() {
			t.Errorf("%q reads back as %+v", tag, read)
		}
	}
}

func TestOrdinaryTagsAreNotMarks(t *testing.T) {
	for _, text := range []string{"berth", "berth-prod", "approved", "br0", "br0.100", "berthing.dock.a"} {
		if _, ok := ParseTag(text); ok || IsReserved(text) {
			t.Errorf("%q is taken for Berth's", text)
		}
	}
}
