package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func setOf(replicas, template string) string {
	return object("ServerSet", "w", "replicas: "+replicas+", template: {"+boot+template+"}")
}

func TestWhatExpandsTooFarIsRefused(t *testing.T) {
	const resources, bytes, userData = "the stack has more than 250000 resources", "the settings and user data", "with its vars filled in"
	uses, vars := strings.Repeat("${berth.x}", 1100), "vars: {x: {value: "+strings.Repeat("y", 1000)+"}}"
	pool := func(kind, name, size string) string { return object(kind, name, "network: {ref: lan}, size: "+size) }
	checkRefusals(t, base, map[string]refusal{
		"pools": refuses(pool("PortPool", "a", "100000")+pool("PublicIPPool", "b", "100000")+pool("PortPool", "c", "»100000")+pool("PortPool", "d", "100000"),
			"portpool/c size: "+resources),
		"ports":    refuses(setOf("»100000", "ports: [{name: a}, {name: b}]"), "serverset/w replicas: "+resources),
		"subports": refuses(setOf("»60000", "ports: [{name: a, trunk: {subports: [{}, {}]}}]"), "serverset/w replicas: "+resources),
		"members": refuses(object("LoadBalancer", "l", "»listeners: ["+strings.Repeat("{members: [{serverSet: {ref: w}}]},", 30)+"]")+setOf("10000", nic),
			"loadbalancer/l listeners: "+resources),
		"copies of settings":  refuses(setOf("»100000", nic+", metadata: {a: "+strings.Repeat("y", 6000)+"}"), "serverset/w replicas: "+bytes),
		"copies of user data": refuses(setOf("»100000", nic+", userData: {value: '"+uses[:100]+"', "+vars+"}"), "serverset/w replicas: "+bytes),
		"vars":                refuses(server("s", nic+", »userData: {value: '"+uses+"', "+vars+"}"), "server/s userData: "+userData),
		"vars in a Secret": refuses(server("s", nic+", »userData: {secretRef: {name: a, key: k}, "+vars+"}")+secretNamed("a", "stringData: {k: '"+uses+"'}"),
			"server/s userData: "+userData),
		"vars in an instance": refuses(object("ServerSet", "»w", "instances: {0: {userData: {value: '"+uses+"', "+vars+"}}}"), "serverset/w userData: "+userData),
	})
}

func TestALargeFleetFits(t *testing.T) {
	mustParse(t, base+setOf("10000", nic+", userData: {value: "+strings.Repeat("y", 48<<10)+"}"))
}

func TestOnlyWhatDoesNotFitIsOversized(t *testing.T) {
	stack := cloud.NewObjects(mustParse(t, base).Stack)
	var pools []v1alpha1.Object
	for i, size := range []int32{6, 5, 4, MaxPoolSize, MaxPoolSize, MaxPoolSize} {
		pool := &v1alpha1.PublicIPPool{}
		pool.Name, pool.Spec.Size = fmt.Sprint("p", i), &size
		pools = append(pools, pool)
		if err := stack.Add(pool); err != nil {
			t.Fatal(err)
		}
	}
	var refused []string
	for err := range (Limit{Resources: 10}).Oversized(pools[:4], nil) {
		refused = append(refused, err.Object.Name())
	}
	if !slices.Equal(refused, []string{"p1", "p3"}) {
		t.Errorf("refused %v, want p1 and p3", refused)
	}
	if err := Validate(stack); !strings.Contains(fmt.Sprint(err), "publicippool/p5 size: the stack has more than") {
		t.Errorf("Validate gave %v", err)
	}
}
