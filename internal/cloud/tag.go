package cloud

import (
	"regexp"
	"slices"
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

// ParseTag reads a short form. Of another version's tag it reads only the role, version and stack.
func ParseTag(text string) (Tag, bool) {
	prefix, rest, _ := strings.Cut(text, ".")
	stack, body, _ := strings.Cut(rest, ".")
	word := strings.TrimRight(prefix, digits)
	roles := []TagRole{OwnerTag, ClaimTag, RouteTag, InterfaceTag}
	role, version := slices.Index(roles, TagRole(word+"#")), readVersion(prefix[len(word):], stack)
	if role < 0 || version == 0 || len(body) < DigestLength || !consistsOf(body, letters+digits+".") {
		return Tag{}, false
	}
	tag := Tag{Role: roles[role], Mark: Mark{Version: version, Stack: stack}}
	if version != MarkVersion {
		return tag, true
	}
	length := DigestLength
	if tag.Role != OwnerTag {
		length += shortHashLength
	}
	if len(body) < length || !consistsOf(body[:length], hashAlphabet) || !slices.Contains([]string{"", "r", "p", "b"}, body[length:]) {
		return Tag{}, false
	}
	tag.Mark.Digest = body[:DigestLength]
	if tag.Role == ClaimTag {
		tag.Mark.ObjectDigest = body[DigestLength:length]
	} else {
		tag.Part = body[DigestLength:length]
	}
	flag := body[length:]
	tag.Mark.Retain, tag.Mark.Protect = flag == "r" || flag == "b", flag == "p" || flag == "b"
	return tag, true
}

var reservedPattern = regexp.MustCompile(`(?i)^(berth[0-9]*[.:/]|b[cri][0-9]+\.[^.]+\.)`)

// IsReserved reports whether a tag, tag key or metadata key is Berth's to write and not a user's.
func IsReserved(text string) bool {
	// Nearly all that a list shows have one of these prefixes, which are far quicker to check.
	return strings.HasPrefix(text, "berth.") || strings.HasPrefix(text, "berth1.") || reservedPattern.MatchString(text)
}
