package cloud

import (
	"cmp"
	"fmt"

	"github.com/berth/berth/api/v1alpha1"
)

// Volume is a Volume, or one of a server's dataVolumes.
type Volume struct {
	Key Key
	v1alpha1.VolumeOptions
	// Server is the one that attaches it, or nil.
	Server *Server
	// Field is its place in its server's spec. It is empty for a Volume.
	Field string
}

// VolumeKey returns the key of one of the server's dataVolumes.
func (s *Server) VolumeKey(volume v1alpha1.DataVolume) Key { return s.Key.Part("volume", volume.Name) }

// RootDisk returns the key of the root volume that the server k retains.
func (k Key) RootDisk() Key { return k.Part("root") }

// IsRootDisk reports whether the key is that of a retained root volume. No spec stands for one, so its mark has no manager or protection.
func (k Key) IsRootDisk() bool { return k.Kind() == KindServer && k == k.Object().RootDisk() }

// OfRootDisk returns the mark of the root volume that a server with this mark retains.
func (m Mark) OfRootDisk() *Mark {
	mark := NewMark(m.Stack, m.Manager, m.Key.RootDisk())
	mark.Retain = true
	return &mark
}

// Volumes returns all that the stack is to make or adopt, each retained unless it says otherwise.
func (o *Objects) Volumes() []Volume {
	var volumes []Volume
	attachers := map[string]*Server{}
	for _, server := range o.Servers() {
		for _, attachment := range server.Volumes {
			attachers[attachment.Volume.Ref] = server
		}
		for i, volume := range server.DataVolumes {
			volumes = append(volumes, Volume{server.VolumeKey(volume), volume.VolumeOptions, server, fmt.Sprintf("dataVolumes[%d]", i)})
		}
	}
	for key, volume := range All[*v1alpha1.Volume](o) {
		volumes = append(volumes, Volume{Key: key, VolumeOptions: volume.Spec.VolumeOptions, Server: attachers[volume.Name]})
	}
	for i := range volumes {
		volumes[i].Retain = cmp.Or(volumes[i].Retain, new(true))
	}
	return volumes
}

// ReadVolumeMark gives a volume the mark that it stores, unless that is a copy. Backups and snapshots pass a mark on, so a whole
// one names its volume. The create request cannot, and so leaves it incomplete.
func (r *Resource) ReadVolumeMark(stored string) {
	switch mark, id := ParseMark(stored); {
	case mark == nil:
	case id == r.ID || mark.Version != MarkVersion:
		if r.Mark = mark; mark.Key.IsRootDisk() {
			mark.Manager = ""
		}
	case id == "" && !mark.Key.IsRootDisk():
		r.Mark, r.MarkIncomplete = mark, true
	}
}
