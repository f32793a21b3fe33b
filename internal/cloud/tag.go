package cloud

import (
	"regexp"
	"strconv"
	"strings"
)

// TagRole says what a short tag stands for.
type TagRole string

// The roles. Each is its tag's prefix, with # for the version.
const (
	// OwnerTag repeats the long form, so that an edited description orphans nothing.
	OwnerTag TagRole = "berth#"
	// ClaimTag is a claim on a borrowed resource.
	ClaimTag TagRole = "bc#"
	// RouteTag, on a router, owns one of its routes.
	RouteTag TagRole = "br#"
	// InterfaceTag, on a router, owns its interface on one subnet until that port carries its own mark.
	InterfaceTag TagRole = "bi#"
)

// shortHashLength is what a tag has room for beside the digest.
const shortHashLength = 5

// Tag is the short form of a mark: PREFIX.STACK.DIGEST[OBJECT|PART][FLAG], in at most
// 60 lower-case characters without a comma or slash.
type Tag struct {
	Role TagRole
	Mark Mark
	// Part is the RouteHash or InterfaceHash of what a router's tag owns.
	Part string
}

// RouteHash identifies a route within its router.
func RouteHash(destination, nextHop string) string {
	return Hash(shortHashLength, destination, nextHop)
}

// InterfaceHash identifies an interface within its router.
func InterfaceHash(subnet string) string { return Hash(shortHashLength, subnet) }

// StackTag is the tag that lets Nova list a stack's servers. It has no version,
// so that a server with a newer mark is still found.
func StackTag(stack string) string { return "berth." + stack }

func (t Tag) String() string {
	flag := ""
	switch {
	case t.Mark.Retain && t.Mark.Protect:
		flag = "b"
	case t.Mark.Retain:
		flag = "r"
	case t.Mark.Protect:
		flag = "p"
	}
	prefix := strings.Replace(string(t.Role), "#", strconv.Itoa(t.Mark.Version), 1)
	detail := t.Part
	if t.Role == ClaimTag {
		detail = t.Mark.ObjectDigest
	}
	return prefix + "." + t.Mark.Stack + "." + t.Mark.Digest + detail + flag
}

var (
	tagPattern  = regexp.MustCompile(`^(berth|bc|br|bi)([1-9][0-9]{0,3})\.([a-z0-9-]{1,40})\.([a-z0-9.]{9,})$`)
	bodyPattern = regexp.MustCompile(`^([a-z2-7]{9})([a-z2-7]{5})?([rpb]?)$`)
)

// ParseTag reads a short form. Of another version's tag it reads only the role, version and stack.
func ParseTag(text string) (Tag, bool) {
	match := tagPattern.FindStringSubmatch(text)
	if match == nil {
		return Tag{}, false
	}
	version, _ := strconv.Atoi(match[2])
	tag := Tag{Role: TagRole(match[1] + "#"), Mark: Mark{Version: version, Stack: match[3]}}
	if version != MarkVersion {
		return tag, true
	}
	body := bodyPattern.FindStringSubmatch(match[4])
	if body == nil || (tag.Role == OwnerTag) != (body[2] == "") {
		return Tag{}, false
	}
	tag.Mark.Digest = body[1]
	if tag.Role == ClaimTag {
		tag.Mark.ObjectDigest = body[2]
	} else {
		tag.Part = body[2]
	}
	tag.Mark.Retain = body[3] == "r" || body[3] == "b"
	tag.Mark.Protect = body[3] == "p" || body[3] == "b"
	return tag, true
}

var reservedPattern = regexp.MustCompile(`(?i)^(berth[0-9]*[.:/]|b[cri][0-9]+\.[^.]+\.)`)

// IsReserved reports whether a tag, tag key or metadata key is Berth's to write and not a user's.
func IsReserved(text string) bool { return reservedPattern.MatchString(text) }
