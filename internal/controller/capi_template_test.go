package controller

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/test/rig"
)

// No node boots in any test, so this checks what a real one would need.
func TestTheOpenStackTemplateGivesNodesWhatTheyNeedToJoin(t *testing.T) {
	for _, resolver := range []string{"", "192.0.2.53"} {
		variables := map[string]string{
			"CLUSTER_NAME": "kube", "KUBERNETES_VERSION": "v1.34.3", "CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "1",
			"OPENSTACK_CLOUD": "lab", "OPENSTACK_IMAGE": "cirros", "OPENSTACK_FLAVOR": "m1.tiny",
		}
		if resolver != "" {
			variables["OPENSTACK_DNS_SERVERS"] = "[" + resolver + "]"
		}
		raw, err := os.ReadFile("../../config/clusterctl/cluster-template-openstack.yaml")
		filled, unfilled := yamlprocessor.NewSimpleProcessor().Process(raw, func(name string) (string, error) {
			if variables[name] == "" {
				return "", os.ErrNotExist
			}
			return variables[name], nil
		})
		if err = errors.Join(err, unfilled); err != nil {
			t.Fatal(err)
		}
		text := string(filled)
		if strings.Count(text, `{name: provider-id, value: "openstack:///{{ instance_id }}"}`) != strings.Count(text, "nodeRegistration:") {
			t.Error("a kubelet is not told its providerID")
		}
		onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
			var shipped infrav1.BerthCluster
			k.must(yaml.UnmarshalStrict([]byte(strings.Split(text, "---\n")[1]), &shipped))
			w := k.newWorkload(namespace, "kube", "", cloudsSecret("", o))
			edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Spec, c.Spec.CredentialsRef = shipped.Spec, nil })
			w.converge()
			made := k.cloud.State().Without(k.start)
			if subnets := fmt.Sprint(made.Kind("subnet")); !strings.Contains(subnets, "dns_nameservers:["+resolver+"]") {
				k.Errorf("the resolver is not %q in %s", resolver, subnets)
			}
			if rule := shipped.Spec.SecurityGroups[1].Ingress[0]; rule.PortRange.IntValue() != 6443 || rule.CIDR != "0.0.0.0/0" {
				k.Errorf("a balancer that keeps clients' addresses would reach no API server by %+v", rule)
			}
		})
	}
}
