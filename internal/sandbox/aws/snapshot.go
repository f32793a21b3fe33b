package aws

import "strings"

type volumeSnapshot struct {
	resource
	ID     string `json:"snapshotId"`
	Volume string `json:"volumeId"`
	Size   int    `json:"volumeSize"`
	Status string `json:"status"`
	Owner  string `json:"ownerId"`
}

var snapshots = newKind[volumeSnapshot](kindInfo{name: "snapshot", prefix: "snap", parameter: "SnapshotId", notFound: "InvalidSnapshot.NotFound"})

func (i *image) snapshotID() string { return strings.Replace(i.ID, "ami", "snap", 1) }

func createSnapshot(c *call) object {
	v := volumes.requested(c)
	s := &volumeSnapshot{resource: snapshots.fresh(c), ID: c.newID("snap"), Volume: v.ID, Size: v.Size, Status: "completed", Owner: AccountID}
	snapshots.add(c, s.ID, s)
	return object{"snapshotId": s.ID, "volumeId": v.ID, "volumeSize": s.Size, "status": "pending"}
}

func describeSnapshots(c *call) object {
	c.texts("Owner") // Every snapshot here is the account's own.
	return snapshots.describe(c, listing{set: "snapshotSet", maxResults: 1000, filters: map[string]string{"snapshot-id": "snapshotId"}})
}

// snapshotSize also knows the snapshots of the images.
func snapshotSize(c *call, id string) int {
	if i := images.first(c, func(i *image) bool { return i.snapshotID() == id }); i != nil {
		return i.Size
	}
	return snapshots.named(c, id).Size
}
