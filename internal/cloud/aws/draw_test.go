package aws_test

import (
	"slices"
	"strings"
	"testing"

	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

func TestANamedAddressIsTakenBeforeEC2ChoosesAny(t *testing.T) {
	const private, public = "10.0.0.50", "203.0.113.3"
	namedPort, anyPort := object("Port", "named", "addresses: [{subnet: {ref: vpc/a}, address: "+private+"}]"), object("Port", "any", onA)
	const balancer = "subnets: [{ref: vpc/a}], listeners: [{name: http, port: 80}]"
	for name, c := range map[string]struct{ objects, address, chooser string }{
		"a port before a port":     {namedPort + anyPort, private, "CreateNetworkInterface"},
		"a member before a port":   {object("PortPool", "named", "subnet: {ref: vpc/a}, addresses: ["+private+"]") + anyPort, private, "CreateNetworkInterface"},
		"a balancer before a port": {object("LoadBalancer", "named", balancer+", address: "+private) + anyPort, private, "CreateNetworkInterface"},
		"a port before a balancer": {namedPort + object("LoadBalancer", "any", balancer), private, "CreateLoadBalancer"},
		"a port before a gateway":  {namedPort + object("Router", "any", "gateway: {nat: {subnet: {ref: vpc/a}}}"), private, "CreateNatGateway"},
		"public addresses": {object("PublicIPPool", "own", "aws: {publicIPv4Pool: {id: "+sandbox.PoolID+"}}, size: 3") +
			object("PublicIP", "named", "address: "+public), public, "AllocateAddress"},
	} {
		t.Run(name, func(t *testing.T) {
			inAccount(t, sandbox.Options{}, func(a *account) {
				names := func(call wire.Call) bool { return call.Write && strings.Contains(call.Body, c.address) }
				throttled := 0
				a.inject = func(call wire.Call) wire.Fault {
					if names(call) && throttled < 5 {
						throttled++
						return wire.Throttled
					}
					return wire.NoFault
				}
				a.apply(site + c.objects)
				writes := a.line.Writes()
				named := slices.IndexFunc(writes, func(call wire.Call) bool { return names(call) && call.Status == 200 })
				chosen := slices.IndexFunc(writes, func(call wire.Call) bool { return !names(call) && call.Action == c.chooser })
				if named < 0 || chosen < named {
					a.Errorf("write %d takes %s, and write %d lets EC2 choose", named, c.address, chosen)
				}
			})
		})
	}
}
