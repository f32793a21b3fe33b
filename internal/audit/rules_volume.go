package audit

import (
	"cmp"

	"github.com/berth/berth/internal/cloud/inventory"
)

// judgeVolume never finds a leak: nothing proves that nobody wants its data.
func (p *project) judgeVolume(volume *inventory.Item) *judgement {
	const observed = "it is attached to nothing"
	switch mark, users := volume.Mark, p.users[volume.ID]; {
	case volume.AttachedTo != "" || volume.Active:
		return nil
	case mark != nil && (mark.Retain || mark.Key.IsRootDisk()):
		return judged(RetainedDisk, Kept, observed, "stack "+mark.Stack+" retains it")
	case len(users) > 0:
		return judged(UnattachedVolume, Kept, observed, users[0].Ref()+" holds it for a server")
	}
	j := p.idle(volume, UnattachedVolume, observed)
	// Kubernetes detaches a volume whenever no pod runs on it.
	if persistent := persistentVolumeOf(volume); j.verdict == Suspect && persistent != "" {
		j.evidence[1] = "PersistentVolume " + persistent + " may still have it"
	}
	return j
}

func persistentVolumeOf(volume *inventory.Item) string {
	return cmp.Or(tagAfter(volume, "csi.storage.k8s.io/pv/name="), tagAfter(volume, "kubernetes.io/created-for/pv/name="), tagAfter(volume, "CSIVolumeName="))
}
