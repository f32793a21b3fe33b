package openstack

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
)

func marksIn(description string, tags []string) *cloud.Resource {
	r := &cloud.Resource{Fields: cloud.Fields{}}
	mark, text := cloud.ParseMark(description)
	cloud.SetField(r, fieldDescription, text)
	readMarks(r, mark, tags, true)
	return r
}

// FuzzNeutronMarks holds that what a resource says depends on no order of tags, and that what a user may write says nothing.
func FuzzNeutronMarks(f *testing.F) {
	f.Add("berth/1 office-vpn cli server/vpn/port/wan | uplink", "blue,berth1.office-vpn.bg7bp3dqe")
	f.Add("edited", "berth1.a.abcdefghir,berth2.b.abcdefghi,bc1.office-vpn.bg7bp3dqerjrj5r")
	f.Fuzz(func(t *testing.T, description, list string) {
		tags := slices.Compact(slices.Sorted(strings.SplitSeq(list, ",")))
		read := marksIn(description, tags)
		slices.Reverse(tags)
		if reversed := marksIn(description, tags); !reflect.DeepEqual(read, reversed) {
			t.Fatalf("one order gives %+v, and another %+v", read, reversed)
		}
		if foreign := marksIn("see "+description, userTags(tags)); foreign.Mark != nil || len(foreign.Claims) > 0 {
			t.Fatalf("a user's tags give %+v", foreign)
		}
		mark := cloud.NewMark("s", cloud.ManagerCLI, "port/p")
		ours := marksIn(mark.Describe(description), append(userTags(tags), ownerTag(mark)))
		if !reflect.DeepEqual(ours.Mark, &mark) || ours.MarkIncomplete || ours.Text(fieldDescription) != description || !ours.Fields[fieldTags].Equal(read.Fields[fieldTags]) {
			t.Fatalf("beside a user's text and tags, the mark reads as %+v", ours)
		}
	})
}

// FuzzRouteTags holds that each of a router's route tags is found exactly once, under an ID of its own.
func FuzzRouteTags(f *testing.F) {
	f.Add("br1.office-vpn.xihnki3pus5lf4p,br1.other.xihnki3pus5lf4,br2.a.abcdefghi,blue", "10.3.4.0/24", "10.0.0.5")
	f.Fuzz(func(t *testing.T, list, destination, nextHop string) {
		tags := slices.Compact(slices.Sorted(strings.SplitSeq(list, ",")))
		ids, found := map[string]bool{}, []string(nil)
		for _, route := range routesOf(&cloud.Resource{ID: "r", Tags: tags, Native: &routerRecord{Routes: []extraRoute{{Destination: destination, NextHop: nextHop}}}}) {
			own := recordOf[routeRecord](route).tags
			if ids[route.ID] || (route.Mark == nil) != (len(own) == 0) {
				t.Fatalf("%+v is there twice, or has the wrong mark", route)
			}
			ids[route.ID], found = true, append(found, own...)
		}
		if slices.Sort(found); !slices.Equal(found, tagsWhere(tags, cloud.RouteTag, nil)) {
			t.Fatalf("the routes have the tags %q", found)
		}
	})
}

// FuzzServerMetadata holds that a server's mark and notes read back beside any key of the user's.
func FuzzServerMetadata(f *testing.F) {
	f.Add("selector.image", "abcdefghi", "role", "berth/1 b cli server/x")
	f.Fuzz(func(t *testing.T, note, noted, key, value string) {
		if cloud.IsReserved(key) {
			return
		}
		metadata := withKeyRecord(map[string]string{key: value})
		if mark := serverMark(metadata); mark != nil || !(&serverRecord{Metadata: metadata}).wroteKey(key) {
			t.Fatalf("%q has the mark %v, or no record of its key", metadata, mark)
		}
		mark := cloud.NewMark("s", cloud.ManagerCLI, "server/web")
		mark.Notes = map[string]string{note: noted}
		maps.Copy(metadata, markMetadata(mark))
		if read := serverMark(metadata); !reflect.DeepEqual(read, &mark) || metadataValue(metadata).String() != key+"="+value {
			t.Fatalf("%q reads as %+v", metadata, read)
		}
	})
}
