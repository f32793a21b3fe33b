package aws

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

const managedByService = "is managed by an AWS service"

// record is a resource's Native: all that is needed to build it again with other tags.
type record struct {
	base cloud.Resource
	raw  any
	tags tags
}

// resource completes base with all that its tags say. Raw is what the kind's other functions need.
func resource(base cloud.Resource, raw any, t tags) *cloud.Resource {
	r := base
	r.Native, r.Name = record{base, raw, t}, cmp.Or(base.Name, t[nameTag])
	r.Fields = cloud.Fields{fieldDisplayName: cloud.ValueOf(t[nameTag]), fieldDescription: cloud.ValueOf(t[descriptionTag])}
	for _, key := range slices.Sorted(maps.Keys(t)) {
		text := key + "=" + t[key]
		r.Tags = append(r.Tags, text)
		cloud.SetField(&r, tagFieldName(key), text)
		if field, ok := strings.CutPrefix(key, recordedPrefix); ok {
			cloud.SetField(&r, field, t[key])
		}
		if move, ok := strings.CutPrefix(key, movePrefix); ok && r.Type == cloud.TypePort {
			r.Moves = append(r.Moves, strings.Replace(move, ".", " ", 1))
		}
	}
	maps.Copy(r.Fields, base.Fields)
	readMarks(&r, t)
	return &r
}

func retagged(r *cloud.Resource, t tags) *cloud.Resource {
	own := r.Native.(record)
	return resource(own.base, own.raw, t)
}

// rawOf returns a copy of the kind's own record, which is zero for a placeholder.
func rawOf[T any](r *cloud.Resource) T {
	own, _ := r.Native.(record)
	raw, _ := own.raw.(T)
	return raw
}

func tagsOf(r *cloud.Resource) tags {
	own, _ := r.Native.(record)
	return own.tags
}

// optional leaves an empty parameter out of a request.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// addresses returns the address, or none if the reply has none yet.
func addresses(ip *string, subnet, source string) []cloud.Address {
	parsed, err := netip.ParseAddr(cloud.OrZero(ip))
	if err != nil {
		return nil
	}
	return []cloud.Address{{IP: parsed, Subnet: subnet, Source: source}}
}

// stateOf reads the state words that most EC2 resources share.
func stateOf[S ~string](word S) cloud.State {
	switch word {
	case "pending", "provisioning", "creating":
		return cloud.Pending
	case "failed", "error":
		return cloud.Failed
	case "deleting", "shutting-down":
		return cloud.Deleting
	case "deleted", "terminated":
		return cloud.Gone
	}
	return cloud.Ready
}
