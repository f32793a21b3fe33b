//go:build e2e

package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// withProviders puts Cluster API's three programs, with their webhooks, in place of the few reconcilers that
// the other tests run. They listen on every address, so they are started only on the lab's network.
var withProviders = os.Getenv("BERTH_REAL_NODES") != "" && os.Getenv("BERTH_LAB") != ""

var providerFolders = []string{"core", "bootstrap/kubeadm", "controlplane/kubeadm"}

func needProviders(t *testing.T) {
	if !withProviders {
		t.Fatal("this test needs Cluster API's programs on the lab; run make real-nodes")
	}
}

// providerLogs keeps their logs beside the lab's, which outlast a failure.
func providerLogs() string {
	return filepath.Join(filepath.Dir(os.Getenv("OS_CLIENT_CONFIG_FILE")), "..", "log")
}

func (c *management) startProviders(ctx context.Context, folder, module string) error {
	for _, part := range providerFolders {
		name, hooks := strings.ReplaceAll(part, "/", "-"), envtest.WebhookInstallOptions{Paths: []string{filepath.Join(module, part, "config", "webhook", "manifests.yaml")}}
		// Under bin, a program that is up to date is not linked again.
		program := filepath.Join("bin", "cluster-api", name)
		_, built := run("go", "build", "-ldflags=-s", "-o", program, "sigs.k8s.io/cluster-api/"+part)
		logged, opened := os.Create(filepath.Join(providerLogs(), "cluster-api-"+name+".log"))
		if err := errors.Join(built, opened, hooks.PrepWithoutInstalling()); err != nil {
			return err
		}
		certificates, port := filepath.Join(folder, name), strconv.Itoa(hooks.LocalServingPort)
		provider := exec.CommandContext(ctx, filepath.Join("../..", program), "--kubeconfig", c.kubeconfig, "--webhook-port", port, "--webhook-cert-dir", certificates,
			"--feature-gates=ClusterTopology=true", "--health-addr=0", "--diagnostics-address=0", "--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields")
		provider.Stderr = logged
		if err := errors.Join(os.Rename(hooks.LocalServingCertDir, certificates), provider.Start(), logged.Close()); err != nil {
			return err
		}
		c.providers = append(c.providers, provider)
		err := wait.PollUntilContextTimeout(ctx, time.Second, 3*time.Minute, true, func(context.Context) (bool, error) {
			connection, err := net.Dial("tcp", net.JoinHostPort(hooks.LocalServingHost, port))
			return err == nil && connection.Close() == nil, nil
		})
		// All three give their webhooks the same names.
		for _, hook := range []client.Object{hooks.MutatingWebhooks[0], hooks.ValidatingWebhooks[0]} {
			hook.SetName(name)
			err = errors.Join(err, c.Create(ctx, hook))
		}
		if err != nil {
			return fmt.Errorf("starting %s; see %s: %w", part, logged.Name(), err)
		}
	}
	return nil
}

// No Secret has credentials, so no cloud is called.
func TestProvidersMakeOfAClassWhatItsTemplateHas(t *testing.T) {
	needProviders(t)
	compared := map[string][]string{
		"BerthCluster": {"spec"}, "BerthMachineTemplate": {"spec", "template", "spec"}, "KubeadmConfigTemplate": {"spec", "template", "spec"},
		"KubeadmControlPlane": {"spec", "kubeadmConfigSpec"}, "MachineHealthCheck": {"spec", "checks"},
	}
	for _, variables := range []map[string]string{nil, {"SSH_KEY": "{name: ops}", "NODE_CIDR": "10.7.0.0/24", "OPENSTACK_DNS_SERVERS": "[192.0.2.53]"}} {
		for name, value := range variables {
			t.Setenv(name, value)
		}
		for _, flavor := range []string{"openstack", "aws"} {
			w := newNamespace(t)
			for _, object := range w.generate(flavor + "-topology") {
				w.create(&object)
			}
			w.eventually("the class of "+flavor+" is applied", func(o objects) bool { return hasCondition(o, clusterv1.ClusterTopologyReconciledCondition) })
			for _, plain := range w.generate(flavor) {
				if path := compared[plain.GetKind()]; path != nil {
					w.must(w.on.Create(w.Context(), &plain, client.DryRunAll))
					want, _, _ := unstructured.NestedMap(plain.Object, path...)
					made := unstructured.UnstructuredList{}
					made.SetGroupVersionKind(plain.GroupVersionKind())
					w.must(w.on.List(w.Context(), &made, client.InNamespace(w.name), client.HasLabels{clusterv1.ClusterTopologyOwnedLabel}))
					difference := "there is none"
					for _, object := range made.Items {
						_, forWorkers := object.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]
						if got, _, _ := unstructured.NestedMap(object.Object, path...); len(made.Items) == 1 || forWorkers == strings.HasSuffix(plain.GetName(), "-workers") {
							difference = cmp.Diff(want, got)
						}
					}
					if difference != "" {
						t.Errorf("%s: the class differs in the %s %s: %s", flavor, plain.GetKind(), plain.GetName(), difference)
					}
				}
			}
			w.must(w.on.Patch(w.Context(), &clusterv1.Cluster{ObjectMeta: w.meta("")}, mergePatch(`{"spec": {"paused": true}}`)))
		}
	}
}
