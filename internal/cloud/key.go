package cloud

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
)

// Key identifies a resource within a stack: KIND/NAME for an object's main
// resource, with more segments for its parts, as in server/vpn/port/wan.
type Key string

// Kind is the first segment of a key: a manifest kind in lower case.
type Kind string

// The kinds that more than their own files know of.
const (
	KindNetwork       Kind = "network"
	KindRouter        Kind = "router"
	KindRoute         Kind = "route"
	KindSecurityGroup Kind = "securitygroup"
	KindPort          Kind = "port"
	KindPortPool      Kind = "portpool"
	KindPublicIP      Kind = "publicip"
	KindPublicIPPool  Kind = "publicippool"
	KindServer        Kind = "server"
	KindServerSet     Kind = "serverset"
	KindServerGroup   Kind = "servergroup"
	KindLoadBalancer  Kind = "loadbalancer"
	KindVolume        Kind = "volume"
)

// Kinds lists every kind, each after those that it usually refers to.
var Kinds = Each(v1alpha1.MemberKinds(), KindOf)

// KindOf returns an object's kind.
func KindOf(object v1alpha1.Object) Kind { return Kind(strings.ToLower(KindName(object))) }

// New returns a blank object of the kind, or nil if there is no such kind.
func (k Kind) New() v1alpha1.Object {
	if i := slices.Index(Kinds, k); i >= 0 {
		return v1alpha1.MemberKinds()[i]
	}
	return nil
}

// The longest names, chosen so that any mark fits Neutron's 255 characters.
const (
	MaxStackName  = 40
	MaxObjectName = 63
	MaxPartName   = 24
)

// Marks are checked against these without regular expressions, since a plan reads every resource's.
const (
	digits        = "0123456789"
	letters       = "abcdefghijklmnopqrstuvwxyz"
	labelAlphabet = letters + digits + "-"
	hashAlphabet  = letters + "234567"
)

// consistsOf reports whether the text is not empty and has only the alphabet's characters.
func consistsOf(text, alphabet string) bool { return text != "" && strings.Trim(text, alphabet) == "" }

// IsLabel reports whether name is a lower-case DNS label of at most limit characters.
func IsLabel(name string, limit int) bool {
	return len(name) <= limit && consistsOf(name, labelAlphabet) && strings.Trim(name, "-") == name
}

func (k Key) isWellFormed() bool {
	kind, rest, _ := strings.Cut(string(k), "/")
	for segment := range strings.SplitSeq(rest, "/") {
		if !consistsOf(segment, labelAlphabet+".:") || strings.TrimLeft(segment, "-.:") != segment {
			return false
		}
	}
	return consistsOf(kind, letters)
}

// Key returns the key of the object of this kind that has the name.
func (k Kind) Key(name string) Key { return Key(string(k) + "/" + name) }

// ParseObjectKey reads KIND/NAME as a user types it.
func ParseObjectKey(text string) (Key, error) {
	kind, name, _ := strings.Cut(text, "/")
	for _, known := range Kinds {
		if strings.EqualFold(kind, string(known)) && IsLabel(name, MaxObjectName) {
			return known.Key(name), nil
		}
	}
	names := Each(Kinds, func(known Kind) string { return string(known) })
	return "", fmt.Errorf("%q is not KIND/NAME, such as server/web-0; the kinds are %s", text, strings.Join(names, ", "))
}

// Part returns the key of a part below k.
func (k Key) Part(segments ...string) Key { return k + "/" + Key(strings.Join(segments, "/")) }

// Kind returns the kind of the object that k belongs to.
func (k Key) Kind() Kind {
	kind, _, _ := strings.Cut(string(k), "/")
	return Kind(kind)
}

// Name returns the name of the object that k belongs to.
func (k Key) Name() string {
	_, rest, _ := strings.Cut(string(k), "/")
	name, _, _ := strings.Cut(rest, "/")
	return name
}

// Object returns the key of the object that k belongs to.
func (k Key) Object() Key {
	if k == "" {
		return ""
	}
	return k[:min(len(k), len(k.Kind())+1+len(k.Name()))]
}

// Last returns the last segment.
func (k Key) Last() string { return string(k[strings.LastIndexByte(string(k), '/')+1:]) }

// SetMember reports the set and index that a server of this name would have in a ServerSet.
func (k Key) SetMember() (set Key, index int, ok bool) {
	name := k.Name()
	dash := strings.LastIndexByte(name, '-')
	index, err := strconv.Atoi(name[dash+1:])
	if k.Kind() != KindServer || dash < 1 || err != nil || strconv.Itoa(index) != name[dash+1:] {
		return "", 0, false
	}
	return KindServerSet.Key(name[:dash]), index, true
}

// Replicas returns the keys of a set's first servers, and nothing for any other key.
func (k Key) Replicas(count int) []Key {
	var servers []Key
	for i := 0; k.Kind() == KindServerSet && i < count; i++ {
		servers = append(servers, KindServer.Key(k.Name()+"-"+strconv.Itoa(i)))
	}
	return servers
}

// DigestLength is the length of a key's digest.
const DigestLength = 9

// Digest stands for the key where a tag is too short to hold it.
func (k Key) Digest() string { return Hash(DigestLength, string(k)) }

// ObjectDigest tells which object a claim is for.
func (k Key) ObjectDigest() string { return Hash(shortHashLength, string(k.Object())) }

var lowerBase32 = base32.NewEncoding(hashAlphabet).WithPadding(base32.NoPadding)

// Hash returns the first length characters of the lower-case base32 SHA-256 of
// the values, joined by newlines. It is part of the stored format.
func Hash(length int, values ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(values, "\n")))
	var text [2 * sha256.Size]byte
	lowerBase32.Encode(text[:], sum[:])
	return string(text[:length])
}

// SubnetKey returns the key of the subnet that a ref of the form NETWORK/SUBNET names.
func SubnetKey(ref string) Key {
	network, subnet, _ := strings.Cut(ref, "/")
	return KindNetwork.Key(network).Part("subnet", subnet)
}

// PublicIP returns the key of the public address of the port, balancer or gateway k.
func (k Key) PublicIP() Key { return k.Part("ip") }

// Trunk returns the key of the trunk on the port k.
func (k Key) Trunk() Key { return k.Part("trunk") }

// Subport returns the key of a subport of the trunk on the port k.
func (k Key) Subport(name string) Key { return k.Part("subport", name) }

// Members returns the key of what holds the members of a listener of the balancer k.
func (k Key) Members(listener string) Key { return k.Part("pool", listener) }
