package aws

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// tagsIn reads one KEY=VALUE from each line.
func tagsIn(text string) tags {
	t := tags{}
	for line := range strings.SplitSeq(text, "\n") {
		key, value, _ := strings.Cut(line, "=")
		t[key] = value
	}
	return t
}

// FuzzTags holds that what a user may write is no mark and hides none, and that a claim which shows can be withdrawn.
func FuzzTags(f *testing.F) {
	f.Add("berth.dev/mark=berth/1 shop cli server/web retain\nberth.dev/stack=shop\nberth.dev/note.generation=2\nberth.dev/set.userData=x\nName=web")
	f.Add("berth.dev/claim.office-vpn.bg7bp3dqe=bc1.office-vpn.bg7bp3dqerjrj5r\nberth.dev/claim.a.b=bc2.a.abcdefghi")
	f.Add("berth.dev/claim.copy=bc1.office-vpn.bg7bp3dqerjrj5r")
	f.Fuzz(func(t *testing.T, text string) {
		stored := tagsIn(text)
		port := readInterface(types.NetworkInterface{}, stored)
		if port.Mark != nil && port.Mark.Version == cloud.MarkVersion && port.Mark.Key == port.Mark.Key.Object() && port.Mark.Key.Kind() != cloud.KindPort {
			t.Fatalf("an interface has the mark of %s", port.Mark.Key)
		}
		for _, claim := range port.Claims {
			if _, found := stored[slotKey(claimPrefix, claim)]; !found && claim.Version == cloud.MarkVersion {
				t.Fatalf("withdrawing %+v would remove no tag", claim)
			}
		}

		maps.DeleteFunc(stored, func(key, _ string) bool { return isReserved(key) })
		if foreign := readInstance(types.Instance{}, stored); foreign.Mark != nil || len(foreign.Claims) > 0 {
			t.Fatalf("a user's tags give %+v", foreign)
		}
		mark := cloud.NewMark("s", cloud.ManagerCLI, "server/web")
		mark.Notes = map[string]string{"generation": text}
		maps.Copy(stored, markTags(mark))
		if ours := readInstance(types.Instance{}, stored); !reflect.DeepEqual(ours.Mark, &mark) || ours.MarkIncomplete {
			t.Fatalf("beside a user's tags, the mark reads as %+v", ours.Mark)
		}
	})
}

// FuzzRouteTags holds that a tag owns only the very route that it names, and that no two entries share an ID.
func FuzzRouteTags(f *testing.F) {
	owner := func(stack string, key cloud.Key, route string) string {
		mark := cloud.NewMark(stack, cloud.ManagerCLI, key)
		return slotKey(routePrefix, mark) + "=" + mark.Describe(route) + "\n"
	}
	f.Add(owner("a", "route/r", "10.1.0.0/16 eni-1")+owner("b", "route/r", "10.1.0.0/16 eni-2")+owner("a", "router/e/route/default", "0.0.0.0/0 igw-1"), "10.1.0.0/16", "eni-1")
	f.Add("berth.dev/route.a.x=berth/2 a next\nberth.dev/route.a.y=berth/2 a next", "::/0", "eni-1")
	f.Fuzz(func(t *testing.T, text, destination, target string) {
		stored := tagsIn(text)
		routes := routesOf(types.RouteTable{RouteTableId: new("rtb-1"), Routes: []types.Route{{DestinationCidrBlock: &destination, NetworkInterfaceId: &target}}}, stored)
		for i, route := range routes {
			e := rawOf[entry](route)
			if e.installed != (i == 0) || e.mark == nil && !e.installed {
				t.Fatalf("entry %d is %+v", i, e)
			}
			if e.mark == nil || e.mark.Version != cloud.MarkVersion {
				continue
			}
			if slices.ContainsFunc(routes[:i], func(other *cloud.Resource) bool { return other.ID == route.ID }) {
				t.Fatalf("two entries have the ID %q", route.ID)
			}
			mark, named := cloud.ParseMark(stored[slotKey(routePrefix, *e.mark)])
			if !reflect.DeepEqual(mark, e.mark) || e.installed && strings.TrimSpace(named) != e.text() {
				t.Fatalf("the tag for %q owns %+v", named, e)
			}
		}
	})
}
