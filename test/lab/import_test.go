//go:build e2e

package lab

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	diff "github.com/google/go-cmp/cmp"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

const (
	commonEstate = `subnet pool create --pool-prefix 10.8.0.0/16 --default-prefix-length 24 ranges
network create --mtu 1400 --description "the office" --tag blue lan
subnet create --network lan --subnet-pool ranges --host-route destination=10.9.0.0/16,gateway=10.8.0.9 --dns-nameserver 192.0.2.53 main
subnet create --network lan --ip-version 6 --subnet-range fd00:8::/64 --ipv6-address-mode slaac --ipv6-ra-mode slaac six
router create --external-gateway public --description "the way out" edge
router add subnet edge main
router set --route destination=10.7.0.0/16,gateway=10.8.0.10 edge
security group create --description "keepalived pair" pair
security group rule create --protocol vrrp --remote-group pair pair
security group rule create --protocol tcp --dst-port 5432 --remote-ip 10.8.0.0/24 --description postgres pair
port create --network lan --fixed-ip subnet=main,ip-address=10.8.0.10 --tag vip "The VIP"
port create --network lan --security-group pair --allowed-address ip-address=10.8.0.10 --extra-dhcp-option name=mtu,value=1300 db-0
floating ip create --port "The VIP" --description "front door" PUBLIC
server group create --policy soft-anti-affinity apart
--os-compute-api-version 2.60 server create --image cirros --flavor m1.tiny --port db-0 --property role=db --tag prod --description "the database" --wait db
server create --image cirros --flavor m1.tiny --network lan --use-config-drive --wait "Old Spare"
server stop "Old Spare"
loadbalancer create --vip-subnet-id main --description "the shop" --tag prod --name front --wait
`
	ovnEstate = `volume create --size 1 --type __DEFAULT__ --availability-zone nova --description tables --property backup=daily data
volume create --size 1 --image cirros golden
loadbalancer listener create --protocol TCP --protocol-port 80 --name web --wait front
loadbalancer pool create --listener web --protocol TCP --lb-algorithm SOURCE_IP_PORT --name servers --wait
loadbalancer member create --address 10.8.0.201 --protocol-port 8080 --name first --wait servers
loadbalancer member create --address 10.8.0.202 --protocol-port 8080 --disable --wait servers
volume snapshot create --volume data nightly
server add volume db data
server create --image cirros --boot-from-volume 1 --flavor m1.tiny --network lan --wait rooted
volume create --snapshot nightly restored
`
	// Zed's lab has no Barbican, so its Octavia reads certificates from files.
	amphoraEstate = `loadbalancer listener create --protocol HTTP --protocol-port 80 --connection-limit 9 --insert-headers X-Forwarded-For=true --name web --wait front
loadbalancer pool create --listener web --protocol HTTP --lb-algorithm LEAST_CONNECTIONS --name servers --wait
loadbalancer healthmonitor create --type HTTP --delay 5 --timeout 3 --max-retries 2 --url-path /up --name up --wait servers
loadbalancer member create --address 10.8.0.201 --protocol-port 8080 --weight 5 --name first --wait servers
loadbalancer member create --address 10.8.0.202 --protocol-port 8080 --enable-backup --disable --wait servers
loadbalancer listener create --protocol TERMINATED_HTTPS --protocol-port 443 --default-tls-container-ref CERTIFICATE --name secure --wait front
loadbalancer pool create --listener secure --protocol HTTP --lb-algorithm ROUND_ROBIN --name behind --wait
`
)

func TestImportWhatAWholeProjectHolds(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	said := []string{
		"mtu: 1400", "subnetPool: {id: ", "nextHop: 10.8.0.9", "protocol: 112", "kind: Route", "front door", "role: db", "powerState: Stopped", "configDrive: true", "disabled: true",
		"(apart): all of it", "its members' names", "(ranges): all of it",
	}
	script, public := commonEstate+ovnEstate, "--subnet public-subnet public"
	if rig.Lab(t) == rig.ZedLab {
		script, public = commonEstate+amphoraEstate, "public"
		said = append(said, "protocol: HTTP", "certificate: "+p.login, "connectionLimit: 9", "weight: 5", "backup: true", "path: /up")
		file := "/state/data/octavia/" + p.login
		rig.OnLab(t, "", "tool", "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=web", "-keyout", file+".key", "-out", file+".crt")
	} else {
		said = append(said, "volume: {ref: data}", "snapshot: {id: ", "name: golden", "rootVolume:", "(data): its attribute metadata")
	}
	p.runScript(strings.NewReplacer("PUBLIC", public, "CERTIFICATE", p.login).Replace(script))
	found := p.settledDocuments()

	s := p.newStack()
	manifest := s.run("", "import", "--all", "--cloud", "lab").stdout.String()
	t.Log(manifest)
	for _, text := range said {
		rig.Equal(t, "whether the import has "+text, strings.Contains(manifest, text), true)
	}
	// The default group, the server group and the subnet pool.
	rig.Equal(t, "how many resources are left out", strings.Count(manifest, "all of it"), 3)
	rig.Equal(t, "the writes beyond marks", rig.BeyondMarks(s.apply(manifest).line.Writes()), "[]")
	s.wantQuiet(manifest)
	s.run("", "disown", "--all", "--cloud", "lab", "--yes")
	rig.Equal(t, "how the project differs from what was found", diff.Diff(found, p.settledDocuments()), "")

	// Destroy shows that nothing was missed.
	if rig.Lab(t) == rig.OVNLab {
		p.runScript("volume snapshot delete nightly\n")
	}
	manifest = regexp.MustCompile(`(?m)^kind: Server\n(?:.*\n)*?  adopt:\n`).ReplaceAllString(manifest, "${0}    acceptLoss: true\n")
	s.apply(manifest)
	if rig.Lab(t) == rig.ZedLab {
		// The weight is older than the adoption, and is reset all the same.
		manifest = regexp.MustCompile(`,?\s+weight: 5`).ReplaceAllString(manifest, "")
		s.apply(manifest)
		s.wantQuiet(manifest)
		var weights []any
		for _, pool := range p.user.List("lbaas/pools") {
			weights = append(weights, cloud.Each(p.user.List("lbaas/pools/"+pool.ID+"/members"), func(r wire.Record) any { return r.Fields["weight"] })...)
		}
		rig.Equal(t, "the members' weights", weights, "[1 1]")
	}
	s.destroy("--include-retained")
	rig.Equal(t, "what destroy left", cloud.Each(p.contents(), func(r wire.Record) string { return r.Kind }), "[subnetpool server_group]")
}

// runScript gives many commands to one process of the client, which is slow to start.
func (p *project) runScript(commands string) {
	p.t.Helper()
	// The client's own shell drops quotes, and goes on after an error.
	const each = `import shlex, sys
from openstackclient.shell import main
for line in sys.stdin.read().splitlines():
    if main(shlex.split(line)):
        sys.exit("this failed: " + line)`
	p.tool(commands, "python3", "-c", each)
}

// settledDocuments reads the project once nothing in it is under way.
func (p *project) settledDocuments() (documents map[string]map[string]any) {
	eventually(p.t, "the project to settle", func() bool {
		state := p.contents()
		paths := []string{"lbaas/listeners", "lbaas/pools", "lbaas/healthmonitors"}
		for _, pool := range p.user.List("lbaas/pools") {
			paths = append(paths, "lbaas/pools/"+pool.ID+"/members")
		}
		for _, path := range paths {
			state = append(state, p.user.List(path)...)
		}
		last := documents
		documents = state.Documents()
		return diff.Equal(last, documents) && !slices.ContainsFunc(state, func(r wire.Record) bool {
			status, _ := cmp.Or(r.Fields["provisioning_status"], r.Fields["status"]).(string)
			return r.Fields["OS-EXT-STS:task_state"] != nil || strings.HasPrefix(status, "PENDING") || strings.HasSuffix(status, "ing") || status == "reserved"
		})
	})
	return documents
}
