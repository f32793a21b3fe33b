//go:build e2e

package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/test/rig"
)

// checkDatabase requires the volume on its server, and web servers that tell an outside client where that is. It returns the volume's ID.
func (s *stack) checkDatabase(volume, server cloud.Key) string {
	s.t.Helper()
	state := s.state()
	data := s.one(state, volume)
	rig.Equal(s.t, "the volume's status, and whether the database has it",
		[]any{data.Fields["status"], strings.Contains(fmt.Sprint(data.Fields["attachments"]), s.one(state, server).ID)}, "[in-use true]")
	front, want := fmt.Sprint(state.Kind("floatingip")[0].Fields["floating_ip_address"], ":80"), "database "+rig.AddressOf(s.one(state, server.Part("port", "main")))
	settles(s.t, "the answer", []string{want}, func() []string { return answers(front) })
	return data.ID
}

func TestOVNAVolumeKeepsItsIDThroughEveryChange(t *testing.T) {
	t.Parallel()
	rig.NeedLab(t, rig.OVNLab)
	p := newProject(t)
	larger, s, folder := p.privateFlavor(), p.newStack(), t.TempDir()
	manifest, file, plan := rig.Example(t, "database"), filepath.Join(folder, "database.yaml"), filepath.Join(folder, "reviewed.plan")
	applyReviewed := func(edits ...string) {
		t.Helper()
		manifest = strings.NewReplacer(edits...).Replace(manifest)
		if err := os.WriteFile(file, []byte(manifest), 0o600); err != nil {
			t.Fatal(err)
		}
		s.run("", "plan", "-f", file, "--out", plan, "--allow-replace", "--prune")
		s.succeeded(s.startExactly(nil, "", "apply", plan))
		s.run(manifest, "plan", "--detailed-exitcode")
	}
	ids := func() (all []string) {
		for _, record := range s.state() {
			all = append(all, record.ID)
		}
		return slices.Sorted(slices.Values(all))
	}
	applyReviewed()
	volume, first := s.checkDatabase("volume/data", "server/db"), s.one(s.state(), "server/db").ID

	applyReviewed("sizeGiB: 2", "sizeGiB: 3", "name: m1.tiny}\n  volumes", "id: "+larger+"}\n  volumes")
	state := s.state()
	rig.Equal(t, "after a resize, the volume, its size and the server", []any{s.checkDatabase("volume/data", "server/db"), s.one(state, "volume/data").Fields["size"], s.one(state, "server/db").ID},
		fmt.Sprint([]any{volume, 3, first}))

	applyReviewed("  volumes:", "  generation: 1\n  volumes:")
	rig.Equal(t, "after a replacement, the volume and whether the server stayed", []any{s.checkDatabase("volume/data", "server/db"), s.one(s.state(), "server/db").ID == first},
		fmt.Sprint([]any{volume, false}))

	before := ids()
	var renames []string
	for old, name := range map[string]string{"data": "records", "db": "postgres", "web": "shop", "front": "door", "lan": "net"} {
		renames = append(renames, "name: "+old+"\nspec:\n", "name: "+name+"\nspec:\n  renamedFrom: "+old+"\n", "ref: "+old, "ref: "+name)
	}
	applyReviewed(append(renames, "name: http,", "name: www, renamedFrom: http,")...)
	rig.Equal(t, "after a rename, the IDs", ids(), fmt.Sprint(before))
	rig.Equal(t, "after a rename, the volume", s.checkDatabase("volume/records", "server/postgres"), volume)

	s.destroy()
	rig.Equal(t, "what a destroy leaves", ids(), fmt.Sprint([]string{volume}))
	applyReviewed()
	rig.Equal(t, "after a new apply, the volume", s.checkDatabase("volume/records", "server/postgres"), volume)
	s.destroyClean("--include-retained")
}
