//go:build e2e

package tofu

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/internal/sandbox/wire"
)

// renaming is a configuration in which NEW ends each new name, and each line with renamed_from comes with the rename.
const renaming = `
resource "berth_network" "lan" {
  name         = "lanNEW"
  renamed_from = "lan"
}
resource "berth_subnet" "main" {
  name         = "mainNEW"
  renamed_from = "main"
  network_id   = berth_network.lan.id
  cidr         = "10.0.0.0/24"
}
resource "berth_port_pool" "spare" {
  name         = "spareNEW"
  renamed_from = "spare"
  subnet_id    = berth_subnet.main.id
  size         = 1
}
resource "berth_volume" "data" {
  name         = "dataNEW"
  renamed_from = "data"
  size_gib     = 1
  retain       = false
}
resource "berth_server" "db" {
  name         = "dbNEW"
  renamed_from = "db"
  image_name   = "cirros"
  flavor_name  = "m1.tiny"
  user_data    = "hello"
  volumes      = [{ volume_id = berth_volume.data.id }]
  data_volumes = [{
    name         = "logsNEW"
    renamed_from = "logs"
    size_gib     = 1
    retain       = false
  }]
  ports = [{
    name         = "frontNEW"
    renamed_from = "front"
    fixed_ips    = [{ subnet_id = berth_subnet.main.id }]
  }, { name = "lent", pool = berth_port_pool.spare.handle }]
}
`

func TestARenameKeepsEveryResourceEvenIfItIsKilled(t *testing.T) {
	t.Parallel()
	var before []string
	for line := range strings.Lines(strings.ReplaceAll(renaming, "NEW", "")) {
		if !strings.Contains(line, "renamed_from") {
			before = append(before, line)
		}
	}
	after, points := strings.ReplaceAll(renaming, "NEW", "-new"), map[string]func(*testing.T){}
	for nth := range 45 {
		if nth > 0 && !thorough() {
			break
		}
		points[fmt.Sprint("killed at write ", nth)] = func(t *testing.T) {
			s, _ := onOpenStack(t, "vpn")
			s.write("main.tf", strings.Join(before, ""))
			s.apply()
			ids := idsOf(s.made())
			s.write("main.tf", strings.Replace(after, `"hello"`, `"other"`, 1))
			s.fails("Cannot rename and replace at once", "plan")
			if s.write("main.tf", after); nth > 0 {
				s.applyUntilKilled(s.tap(func(call wire.Call) wire.Fault {
					if call.Write {
						nth--
					}
					return map[bool]wire.Fault{true: wire.KilledAfter}[call.Write && nth == 0]
				}))
				s.tap(nil)
			}
			s.apply("-lock=false")
			equal(t, "the IDs", idsOf(s.made()), fmt.Sprint(ids))
			equal(t, "what has the new mark", len(s.made().Marked("server/db-new/port/front-new")), 1)
			s.wantEmptyPlan()

			s.write("main.tf", strings.Replace(after, "size_gib     = 1\n  retain", "size_gib = 1\n  type = \"fast\"\n  retain", 1))
			s.fails("type cannot change", "plan")
			s.write("main.tf", after)
			s.destroyClean()
		}
	}
	sideBySide(t, 8, points)
}
