//go:build e2e

package clusterapi

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	clusterctl "sigs.k8s.io/cluster-api/cmd/clusterctl/client"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
)

func TestClusterctlReadsTheComponents(t *testing.T) {
	components, err := tool.GetProviderComponents(t.Context(), provider, clusterctlv1.InfrastructureProviderType, clusterctl.ComponentsOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(components.Images(), []string{image}) || len(components.Variables()) > 0 || components.TargetNamespace() != "berth-system" {
		t.Errorf("the images are %v, the variables %v and the namespace %s", components.Images(), components.Variables(), components.TargetNamespace())
	}
	var deployment appsv1.Deployment
	err = source.Get(t.Context(), client.ObjectKey{Namespace: "berth-system", Name: "berth-controller"}, &deployment)
	if err != nil || deployment.Spec.Template.Spec.Containers[0].Name != "manager" {
		t.Errorf("the Deployment is %v: %v", deployment.Spec.Template.Spec, err)
	}
}

func TestTheAPIServerTakesTheTemplatesAndRefusesWhatMustNotChange(t *testing.T) {
	for flavor, other := range map[string]string{"openstack": `"openstack": null, "aws": {"region": "eu-west-1"}`, "aws": `"aws": null, "openstack": {}`} {
		w := newWorkload(t, flavor)
		for _, object := range w.generate(flavor + "-topology") {
			w.must(w.on.Create(w.Context(), &object, client.DryRunAll))
		}
		template := &infrav1.BerthClusterTemplate{ObjectMeta: w.meta("")}
		template.Spec.Template.Spec = w.infra.Spec
		machine := &infrav1.BerthMachine{ObjectMeta: w.meta(""), Spec: w.workers.Spec.Template.Spec}
		w.infra.Spec.ControlPlaneEndpoint.Host, machine.Spec.ProviderID, machine.Labels = "api.example.com", "openstack:///one", nil
		w.infra.Spec.ControlPlaneEndpoint.Port = 6443
		w.create(template, &w.infra, &w.workers, machine)
		for _, c := range []struct {
			object        client.Object
			spec, refusal string
		}{
			{&w.infra, `"controlPlaneEndpoint": null`, "host cannot change"},
			{&w.infra, `"controlPlaneEndpoint": {"port": 443}`, "port cannot change"},
			{&w.infra, `"apiServer": {"loadBalancer": {"publicIP": null}}`, "is the endpoint"},
			{&w.infra, `"apiServer": null`, "cannot be dropped"},
			{&w.infra, `"apiServer": {"publicIP": {}}`, "exactly one of loadBalancer"},
			{&w.infra, `"deletionProtection": true`, "use retain"},
			{&w.infra, other, "another cloud"},
			{machine, `"providerID": null`, "providerID cannot change"},
			{machine, `"userData": {"value": "text"}`, "takes only vars"},
			{machine, `"retain": true`, "cannot be retained"},
			{&w.workers, `"template": {"spec": {"providerID": "openstack:///one"}}`, "a template cannot have them"},
		} {
			if err := source.Patch(t.Context(), c.object, mergePatch(`{"spec": {%s}}`, c.spec)); err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: got %v, want %q", c.spec, err, c.refusal)
			}
		}
	}
}
