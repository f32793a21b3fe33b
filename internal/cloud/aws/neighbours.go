package aws

import (
	"sync"
	"time"
)

const (
	// tagLag is how long after a resource was first seen a read of its tags may still miss some.
	tagLag = 5 * time.Second
	// tagsKeptFor is how long a neighbour's tags are reused.
	tagsKeptFor = 5 * time.Minute
)

// neighbourTags remembers the tags of balancers and target groups. No list can be narrowed
// by tag, so without it each poll would read those of the whole region.
type neighbourTags struct {
	mu    sync.Mutex
	byARN map[string]tagReading
	// written holds the ARNs that this driver has tagged lately, whose tags are not reused.
	written recent[bool]
}

type tagReading struct {
	tags        tags
	first, last time.Time
}

func (n *neighbourTags) exclude(arn string) { n.written.store(arn, true) }

// recall returns the tags that may be reused, and forgets all but the listed ARNs.
func (n *neighbourTags) recall(listed []string) map[string]tags {
	n.mu.Lock()
	defer n.mu.Unlock()
	kept, reusable := map[string]tagReading{}, map[string]tags{}
	for _, arn := range listed {
		reading, known := n.byARN[arn]
		if _, written := n.written.load(arn); !known || written {
			continue
		}
		kept[arn] = reading
		if reading.last.Sub(reading.first) >= tagLag && time.Since(reading.last) < tagsKeptFor {
			reusable[arn] = reading.tags
		}
	}
	n.byARN = kept
	return reusable
}

// remember follows a recall.
func (n *neighbourTags) remember(read map[string]tags) {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := time.Now()
	for arn, t := range read {
		reading, known := n.byARN[arn]
		if !known {
			reading.first = now
		}
		reading.tags, reading.last = t, now
		n.byARN[arn] = reading
	}
}
