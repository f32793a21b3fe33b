package behaviour

import (
	"slices"
	"strings"
	"testing"
	"time"

	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// The first addresses that the sandbox would choose.
const firstPrivate, firstPublic = "10.0.0.2", "198.18.0.2"

const (
	anyPort       = "Port any: network: {ref: lan}"
	namedPort     = "Port named: addresses: [{subnet: {ref: lan/main}, address: " + firstPrivate + "}]"
	anyBalancer   = "LoadBalancer any: " + balancerSpec
	namedBalancer = "LoadBalancer named: " + balancerSpec + ", address: " + firstPrivate
	balancerSpec  = "subnets: [{ref: lan/main}], listeners: [{name: l, port: 80}]"
)

func TestANamedAddressIsTakenBeforeTheCloudChoosesAny(t *testing.T) {
	for name, objects := range map[string][]string{
		"a port before a port":     {namedPort, anyPort},
		"a port before a balancer": {namedPort, anyBalancer},
		"a balancer before a port": {namedBalancer, anyPort},
		"public addresses":         {"PublicIP named: address: " + firstPublic, "PublicIP any: "},
	} {
		t.Run(name, func(t *testing.T) {
			onSandbox(t, sandbox.Options{NoDHCPPorts: true, AllowAdminAttributes: true}, func(p *project) {
				// After a server error the named write is late, by the settle time.
				delayed := false
				p.Must(rig.Job{Manifest: rig.Manifest("s", append(objects, rig.LAN)...), Inject: func(call wire.Call) wire.Fault {
					if !delayed && strings.HasSuffix(call.Name, "/named") {
						delayed = true
						return wire.ServerError
					}
					return wire.NoFault
				}})
				rig.Equal(p.t, "whether the named write was delayed", delayed, true)
			})
		})
	}
}

func TestAPortDoesNotWaitForABalancerWithANamedAddressToComeUp(t *testing.T) {
	onSandbox(t, sandbox.Options{NoDHCPPorts: true, ProvisionTime: 5 * time.Minute}, func(p *project) {
		began, made := time.Now(), time.Time{}
		p.Must(rig.Job{Manifest: rig.Manifest("s", rig.LAN, namedBalancer, anyPort), Inject: func(call wire.Call) wire.Fault {
			if call.Write && strings.Contains(call.Name, "port/any") {
				made = time.Now()
			}
			return wire.NoFault
		}})
		if made.IsZero() || made.Sub(began) > time.Minute || time.Since(began) < 5*time.Minute {
			p.t.Errorf("the port was made after %s, of %s", made.Sub(began), time.Since(began))
		}
	})
}

func TestAPortWithANamedAddressMayNeedOneThatTheCloudChooses(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		named := "Port named: addresses: [{subnet: {ref: lan/main}, address: 10.0.0.50}], allowedAddressPairs: [{port: {ref: any}}]"
		result := p.Apply(rig.Manifest("s", rig.LAN, anyPort, named, "Port other: network: {ref: lan}"))
		var order []string
		for _, write := range result.Line.Writes() {
			if _, port, found := strings.Cut(write.Name, " port/"); found {
				order = append(order, port)
			}
		}
		rig.Equal(p.t, "the order", slices.Compact(order), []string{"any", "named", "other"})
	})
}
