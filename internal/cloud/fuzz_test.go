package cloud

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func FuzzParseMark(f *testing.F) {
	f.Add("berth/1 office-vpn cli server/vpn/port/wan retain protect | text")
	f.Add("berth/1 a terraform portpool/p/member/at-fd00::1 protect ask first | x")
	f.Add("berth/1 a cli port/p typed | ends with | ")
	f.Add("berth/7 a ?")
	f.Fuzz(func(t *testing.T, description string) {
		mark, text := ParseMark(description)
		switch {
		case mark == nil && text != description:
			t.Fatalf("the text of %q became %q", description, text)
		case mark == nil:
			return
		case !strings.HasPrefix(description, fmt.Sprintf("berth/%d %s ", mark.Version, mark.Stack)):
			t.Fatalf("%q reads as %+v", description, mark)
		case mark.Version != MarkVersion:
			return
		}
		rest, found := strings.CutPrefix(description, mark.String())
		if !found || rest != "" && rest[0] != ' ' {
			t.Fatalf("%q does not start with the whole of its mark, %q", description, mark)
		}
		// Only the separator may be lost.
		if lost, found := strings.CutSuffix(rest, text); !found || strings.Trim(lost, " ") != "" && strings.Trim(lost, " ") != "|" {
			t.Fatalf("the text of %q became %q", description, text)
		}
		if again, textAgain := ParseMark(mark.Describe(text)); !reflect.DeepEqual(mark, again) || textAgain != text {
			t.Fatalf("%q does not survive a rewrite: %v %q", description, again, textAgain)
		}
	})
}

// FuzzStoredForms holds that every form of any mark reads back, and that no text of the user's changes it.
func FuzzStoredForms(f *testing.F) {
	f.Add("office-vpn", "cli", "vpn", "wan", "retain | berth/1 b cli port/p", false, true)
	f.Fuzz(func(t *testing.T, stack, manager, name, part, text string, retain, protect bool) {
		if !IsLabel(stack, MaxStackName) || !IsLabel(manager, MaxStackName) || !IsLabel(name, MaxObjectName) || !IsLabel(part, MaxPartName) {
			return
		}
		mark := NewMark(stack, manager, KindServer.Key(name).Part("port", part))
		mark.Retain, mark.Protect = retain, protect
		if read, readText := ParseMark(mark.Describe(text)); !reflect.DeepEqual(read, &mark) || readText != text {
			t.Fatalf("%q reads as %v with the text %q", mark.Describe(text), read, readText)
		}
		short := Mark{Version: MarkVersion, Stack: stack, Digest: mark.Digest, Retain: retain, Protect: protect}
		for _, tag := range []Tag{{OwnerTag, short, ""}, {ClaimTag, mark.AsClaim(), ""}, {RouteTag, short, RouteHash(text, part)}} {
			if read, ok := ParseTag(tag.String()); !ok || !reflect.DeepEqual(read, tag) || len(tag.String()) > 60 {
				t.Fatalf("%q reads as %+v", tag, read)
			}
		}
		if _, ok := ParseTag(StackTag(stack)); ok || !IsReserved(StackTag(stack)) {
			t.Fatalf("%q is a mark, or a user's to write", StackTag(stack))
		}
	})
}

// FuzzParseTag holds that no tag that a user may write is a mark, and that a mark has one spelling.
func FuzzParseTag(f *testing.F) {
	for _, text := range []string{"berth1.a.abcdefghir", "bc1.a-b.abcdefghiabcde", "br1.a.abcdefghiabcdeb", "berth2.a.what.comes.next", "br0.100"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tag, ok := ParseTag(text)
		if !ok {
			return
		}
		if !IsReserved(text) || strings.Split(text, ".")[1] != tag.Mark.Stack || tag.Mark.Version == MarkVersion && tag.String() != text {
			t.Fatalf("%q reads as %q", text, tag)
		}
	})
}

func FuzzParseObjectKey(f *testing.F) {
	f.Add("Server/web-0")
	f.Add("loadbalancer/a/listener/b")
	f.Fuzz(func(t *testing.T, text string) {
		key, err := ParseObjectKey(text)
		if err != nil {
			return
		}
		if mark, _ := ParseMark(NewMark("s", ManagerCLI, key).String()); mark == nil || mark.Key != key || key.Object() != key {
			t.Fatalf("%q gives the key %q, which no mark can hold", text, key)
		}
	})
}

// FuzzKeys holds that the keys that marks can hold come apart as they were put together, and have a total order.
func FuzzKeys(f *testing.F) {
	f.Add("server/web-10/port/a", "server/web-2", "subnet/web-02")
	f.Fuzz(func(t *testing.T, first, second, third string) {
		a, b, c := Key(first), Key(second), Key(third)
		for _, key := range []Key{a, b, c} {
			if !keyPattern.MatchString(string(key)) {
				return
			}
			if object := key.Object(); object != key.Kind().Key(key.Name()) || !strings.HasPrefix(string(key)+"/", string(object)+"/") {
				t.Fatalf("%q is a part of %q", key, object)
			}
			if set, index, ok := key.SetMember(); ok && KindServer.Key(fmt.Sprintf("%s-%d", set.Name(), index)) != key.Object() {
				t.Fatalf("%q is server %d of %q", key, index, set)
			}
		}
		ab, bc := CompareKeys(a, b), CompareKeys(b, c)
		if (ab == 0) != (a == b) || ab != -CompareKeys(b, a) || ab*bc >= 0 && CompareKeys(a, c) != cmp.Or(ab, bc) {
			t.Fatalf("%q, %q and %q have no one order", a, b, c)
		}
	})
}
