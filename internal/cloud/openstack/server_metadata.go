package openstack

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// The metadata keys here are part of the stored format.
const (
	markKey    = "berth.mark"
	notePrefix = "berth.note."
	// keyRecord holds a hash of each user key that Berth wrote, so that a dropped one can be told from others'.
	keyRecord = "berth.keys"

	keyHashLength    = 5
	mostMetadataKeys = longestText / keyHashLength

	fieldMetadata = "metadata"
)

func serverMark(metadata map[string]string) *cloud.Mark {
	mark, _ := cloud.ParseMark(metadata[markKey])
	if mark == nil {
		return nil
	}
	mark.Notes = map[string]string{}
	for key, value := range metadata {
		if name, ok := strings.CutPrefix(key, notePrefix); ok {
			mark.Notes[name] = value
		}
	}
	return mark
}

func markMetadata(mark cloud.Mark) map[string]string {
	metadata := map[string]string{markKey: mark.String()}
	maps.Copy(metadata, mark.Records)
	for name, value := range mark.Notes {
		metadata[notePrefix+name] = value
	}
	return metadata
}

// markServer writes the stack's tag first: it is no mark by itself, and without it no list would show the rest.
func (d *Driver) markServer(ctx context.Context, live *cloud.Resource, mark *cloud.Mark) (*cloud.Resource, error) {
	if mark == nil {
		return nil, d.unmarkServer(ctx, live)
	}
	if renamed := live.RenamedTo(mark); renamed != nil {
		if err := d.markKeptRoot(ctx, renamed); err != nil {
			return nil, err
		}
	}
	tags, err := d.swapTags(ctx, servers, live.ID, live.Tags, nil, []string{cloud.StackTag(mark.Stack)})
	if err == nil && hasKey(mark) {
		err = d.setMetadata(ctx, live, markMetadata(*mark), func(key string) bool { return strings.HasPrefix(key, notePrefix) })
	}
	if err == nil {
		_, err = d.swapTags(ctx, servers, live.ID, tags, tagsWhere(tags, cloud.OwnerTag, nil), []string{ownerTag(*mark)})
	}
	return nil, err
}

// unmarkServer removes both tags last and at once, since either alone would stay for ever.
func (d *Driver) unmarkServer(ctx context.Context, live *cloud.Resource) error {
	if err := d.setMetadata(ctx, live, nil, cloud.IsReserved); err != nil {
		return err
	}
	fresh, err := d.read(ctx, servers, live.ID)
	if err != nil {
		return err
	}
	return d.send(ctx, servers.at(http.MethodPut, live.ID, "tags").with(attributes{"tags": append([]string{}, userTags(fresh.Tags)...)}))
}

// setMetadata deletes the managed keys that are not wanted, and then writes those that differ.
func (d *Driver) setMetadata(ctx context.Context, live *cloud.Resource, wanted map[string]string, managed func(key string) bool) error {
	have := recordOf[serverRecord](live).Metadata
	keys := slices.SortedFunc(maps.Keys(have), func(a, b string) int { return strings.Compare(deletionOrder(a), deletionOrder(b)) })
	for _, key := range keys {
		if _, stays := wanted[key]; !stays && managed(key) {
			if err := d.removeMetadata(ctx, live.ID, key); err != nil {
				return err
			}
		}
	}
	return d.addMetadata(ctx, live, wanted)
}

func (d *Driver) removeMetadata(ctx context.Context, server, key string) error {
	if err := d.send(ctx, servers.at(http.MethodDelete, server, "metadata", key)); statusOf(err) != http.StatusNotFound {
		return err
	}
	return nil
}

func (d *Driver) addMetadata(ctx context.Context, live *cloud.Resource, wanted map[string]string) error {
	have, differing := recordOf[serverRecord](live).Metadata, maps.Clone(wanted)
	maps.DeleteFunc(differing, func(key, value string) bool {
		old, present := have[key]
		return present && old == value
	})
	if len(differing) == 0 {
		return nil
	}
	return d.send(ctx, servers.at(http.MethodPost, live.ID, "metadata").with(attributes{"metadata": differing}))
}

// deletionOrder has the keys that tell of others go after those.
func deletionOrder(key string) string {
	if key == keyRecord || key == markKey {
		return "2" + key
	}
	return "1" + key
}

func metadataValue(metadata map[string]string) cloud.Value {
	var pairs []string
	for key, value := range metadata {
		if !cloud.IsReserved(key) {
			pairs = append(pairs, key+"="+value)
		}
	}
	return cloud.Set(pairs...)
}

// wroteKey reports whether Berth wrote a user's key.
func (s *serverRecord) wroteKey(key string) bool {
	for hash := range slices.Chunk([]byte(s.Metadata[keyRecord]), keyHashLength) {
		if string(hash) == cloud.Hash(keyHashLength, key) {
			return true
		}
	}
	return false
}

func withKeyRecord(metadata map[string]string) map[string]string {
	all := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		all[key] = metadata[key]
		all[keyRecord] += cloud.Hash(keyHashLength, key)
	}
	return all
}

// metadataField asks for others' keys too, since they stay.
func metadataField(live *cloud.Resource, wanted map[string]string) cloud.Field {
	rec, all := recordOf[serverRecord](live), map[string]string{}
	for key, value := range rec.Metadata {
		if !rec.wroteKey(key) {
			all[key] = value
		}
	}
	maps.Copy(all, wanted)
	return cloud.Field{Name: fieldMetadata, Value: metadataValue(all), Change: cloud.InPlace, Native: wanted}
}

func (d *Driver) setUserMetadata(ctx context.Context, live *cloud.Resource, wanted map[string]string) error {
	return d.setMetadata(ctx, live, withKeyRecord(wanted), func(key string) bool {
		return key == keyRecord || !cloud.IsReserved(key) && recordOf[serverRecord](live).wroteKey(key)
	})
}
