package crash

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/test/rig"
)

// volumeAndRenameScenarios make and remove volumes, carry them through a replacement, edit them, and rename everything, on each cloud.
func volumeAndRenameScenarios() (all []scenario) {
	for _, prefix := range []string{"", "aws-"} {
		base := scenario{stack: "disks", newCloud: openStack}
		volumes, renamed := file("testdata/"+prefix+"volumes.yaml"), file("testdata/"+prefix+"renamed.yaml")
		if base.decoy = volumes; prefix != "" {
			base.newCloud, base.tokenless, base.polls = amazon, true, true
		}
		nextImage := strings.NewReplacer("cirros", "cirros-next", "abcdef0", "abcdef1").Replace(volumes)
		edited := strings.NewReplacer("sizeGiB: 2", "sizeGiB: 3", "Running", "Stopped").Replace(regexp.MustCompile(`.*dataVolumes.*\n`).ReplaceAllString(volumes, ""))
		all = slices.Concat(all, lifecycle(prefix+"volumes", base, volumes),
			[]scenario{change(prefix+"volumes-replace", base, volumes, nextImage), change(prefix+"volumes-update", base, volumes, edited)})
		base.stack, base.decoy = "moved", ""
		all = append(all, change(prefix+"rename", base, rig.BeforeRename(renamed), renamed))
	}
	return all
}
