//go:build e2e

package lab

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/test/rig"
)

func TestZedListenersEndTLSAndAreImportedWhole(t *testing.T) {
	t.Parallel()
	rig.NeedLab(t, rig.ZedLab)
	s := newStack(t)
	// The lab has no Barbican, so its Octavia reads certificates from files.
	for _, name := range []string{"one", "two"} {
		file := "/state/data/octavia/" + s.name + name
		rig.OnLab(t, "", "tool", "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=web", "-keyout", file+".key", "-out", file+".crt")
	}
	manifest := func(listener, member string) string {
		return rig.Manifest("s", rig.LAN, fmt.Sprintf(`LoadBalancer front: subnets: [{ref: lan/main}],
			listeners: [{name: web, port: 443, healthCheck: {}, members: [{address: 10.0.0.201, %s}], %s}]`, member, listener))
	}
	apply := func(manifest, want string) {
		t.Helper()
		s.apply(manifest)
		s.wantQuiet(manifest)
		l, m := s.user.List("lbaas/listeners")[0].Fields, s.user.List("lbaas/pools/" + s.user.List("lbaas/pools")[0].ID + "/members")[0].Fields
		rig.Equal(t, "the listener and its member", strings.TrimSpace(fmt.Sprintln(
			l["protocol"], l["default_tls_container_ref"], l["connection_limit"], l["insert_headers"], m["weight"], m["backup"], m["admin_state_up"])), want)
	}
	const limited, drained = "insertHeaders: [X-Forwarded-For], connectionLimit: 9", "weight: 0, backup: true, disabled: true"
	apply(manifest("protocol: TCP", "weight: 5"), "TCP <nil> -1 map[] 5 false true")
	apply(manifest("protocol: HTTP, "+limited, drained), "HTTP <nil> 9 map[X-Forwarded-For:true] 0 true false")
	apply(manifest("protocol: HTTP", "targetPort: 443"), "HTTP <nil> -1 map[] 1 false true")
	apply(manifest("protocol: HTTP, certificate: "+s.name+"one", "targetPort: 443"), "TERMINATED_HTTPS "+s.name+"one -1 map[] 1 false true")
	last := "TERMINATED_HTTPS " + s.name + "two 9 map[X-Forwarded-For:true] 0 true false"
	apply(manifest("protocol: HTTP, certificate: "+s.name+"two, "+limited, drained), last)

	s.run("", "disown", "loadbalancer/front", "--cloud", "lab", "--yes")
	imported := s.run("", "import", "--load-balancer", s.name+"-front", "--cloud", "lab").stdout.String()
	for _, text := range []string{"certificate: " + s.name + "two", "connectionLimit: 9", "X-Forwarded-For", "weight: 0", "backup: true", "disabled: true"} {
		if !strings.Contains(imported, text) {
			t.Errorf("%q is missing from:\n%s", text, imported)
		}
	}
	apply(imported, last)
	s.destroyClean()
}
