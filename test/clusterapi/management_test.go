//go:build e2e

// Package clusterapi runs berth-controller, under the RBAC that it ships with, beside Cluster API's own
// reconcilers and clusterctl's library, on two real API servers.
package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	clusterctl "sigs.k8s.io/cluster-api/cmd/clusterctl/client"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/util/index"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
)

const (
	provider = "berth:v0.1.0"
	image    = "example.invalid/berth-controller:v0.1.0"
)

const clusterctlConfig = `
providers: [{name: berth, type: InfrastructureProvider, url: %q}]
overridesFolder: %q
OPENSTACK_CLOUD: lab
OPENSTACK_IMAGE: cirros
OPENSTACK_FLAVOR: m1.tiny
AWS_REGION: eu-west-1
AWS_ZONE: eu-west-1a
AWS_IMAGE: ` + awssandbox.ImageID + `
AWS_CONTROL_PLANE_PROFILE: control-plane
AWS_WORKER_PROFILE: worker
`

var (
	scheme = runtime.NewScheme()
	// tool is clusterctl, with the repository that make clusterctl-files wrote.
	tool           clusterctl.Client
	source, target = &management{name: "source"}, &management{name: "target"}
	account        = awssandbox.New(awssandbox.Options{})
	accountWrites  = &recorder{Handler: account}
)

// management is a management cluster.
type management struct {
	client.Client
	name, kubeconfig string
	env              *envtest.Environment
	berth            *exec.Cmd
	logged           strings.Builder
	providers        []*exec.Cmd
}

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	if err := withManagementClusters(m); err != nil {
		log.Fatal(err)
	}
}

func run(name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	command.Dir, command.Stderr = "../..", os.Stderr
	output, err := command.Output()
	return strings.TrimSpace(string(output)), err
}

func withManagementClusters(m *testing.M) (err error) {
	server, err := exec.LookPath("kube-apiserver")
	if err != nil {
		return fmt.Errorf("these tests need kube-apiserver and etcd; run make e2e: %w", err)
	}
	folder, err := os.MkdirTemp("", "berth-clusterapi")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	repository, config := filepath.Join(folder, "infrastructure-berth", "v0.1.0"), filepath.Join(folder, "clusterctl.yaml")
	_, built := run("go", "build", "-ldflags=-s", "-o", folder, "./cmd/berth-controller")
	_, made := run("make", "clusterctl-files", "OUT="+repository, "VERSION=v0.1.0", "IMAGE="+image)
	module, listed := run("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api")
	if err := errors.Join(built, made, listed,
		os.WriteFile(config, fmt.Appendf(nil, clusterctlConfig, filepath.Join(repository, "infrastructure-components.yaml"), filepath.Join(folder, "none")), 0o600),
		clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), clusterv1.AddToScheme(scheme), infrav1.AddToScheme(scheme),
	); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if tool, err = clusterctl.New(ctx, config); err != nil {
		return err
	}
	aws := httptest.NewServer(accountWrites)
	defer aws.Close()

	failed := false
	var starting errgroup.Group
	clusters := []*management{source, target}
	if withProviders {
		clusters = clusters[:1]
	}
	for _, c := range clusters {
		defer func() {
			stop()
			err = errors.Join(err, c.stop(failed))
		}()
		components, err := tool.GetProviderComponents(ctx, provider, clusterctlv1.InfrastructureProviderType, clusterctl.ComponentsOptions{})
		starting.Go(func() error {
			if err != nil {
				return err
			}
			return c.start(ctx, filepath.Dir(server), folder, module, components, aws.URL)
		})
	}
	if err := starting.Wait(); err != nil {
		return err
	}
	failed = m.Run() != 0
	return nil
}

// start installs and starts Berth before Cluster API, which it has to notice later.
func (c *management) start(ctx context.Context, binaries, folder, module string, components clusterctl.Components, awsURL string) error {
	c.env = &envtest.Environment{
		UseExistingCluster: new(false), BinaryAssetsDirectory: binaries, Scheme: scheme,
		ControlPlaneStartTimeout: 5 * time.Minute, ControlPlaneStopTimeout: time.Minute,
	}
	c.env.ControlPlane.GetAPIServer().Configure().Set("shutdown-watch-termination-grace-period", "2s")
	// A lab has no default route, from which the API server would take its address.
	c.env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	config, err := c.env.Start()
	if err != nil {
		return err
	}
	if c.Client, err = client.New(config, client.Options{Scheme: scheme, FieldValidation: metav1.FieldValidationStrict}); err != nil {
		return err
	}
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, object := range components.Objs() {
		if err := c.Create(ctx, &object); err != nil {
			return err
		}
		if object.GetKind() == "CustomResourceDefinition" {
			crds = append(crds, &apiextensionsv1.CustomResourceDefinition{})
			err = errors.Join(err, scheme.Convert(&object, crds[len(crds)-1], nil))
		}
	}
	patient := envtest.CRDInstallOptions{MaxTime: 3 * time.Minute, PollInterval: time.Second}
	var asBerth string
	if err = errors.Join(err, envtest.WaitForCRDs(config, crds, patient)); err == nil {
		c.kubeconfig, err = c.addUser(folder, envtest.User{Name: "admin", Groups: []string{"system:masters"}})
	}
	if err == nil {
		asBerth, err = c.addUser(folder, envtest.User{Name: "system:serviceaccount:berth-system:berth-controller"})
	}
	if err != nil {
		return err
	}
	berth := exec.Command(filepath.Join(folder, "berth-controller"), "--kubeconfig", asBerth, "--aws-endpoint", awsURL)
	berth.Env, berth.Stderr = []string{"AWS_EC2_METADATA_DISABLED=true"}, &c.logged
	if err := berth.Start(); err != nil {
		return err
	}
	c.berth = berth
	if err := c.installClusterAPI(module, patient); err != nil {
		return err
	} else if withProviders {
		return c.startProviders(ctx, folder, module)
	}
	return c.startClusterAPI(ctx)
}

func (c *management) addUser(folder string, who envtest.User) (kubeconfig string, err error) {
	user, err := c.env.AddUser(who, nil)
	if err != nil {
		return "", err
	}
	kubeconfig = filepath.Join(folder, c.name+"-"+strings.ReplaceAll(who.Name, ":", "-"))
	data, err := user.KubeConfig()
	return kubeconfig, errors.Join(err, os.WriteFile(kubeconfig, data, 0o600))
}

// installClusterAPI labels the CRDs as clusterctl would. With no webhook to convert them, older versions are left out.
func (c *management) installClusterAPI(module string, options envtest.CRDInstallOptions) error {
	for _, part := range providerFolders {
		options.Paths = append(options.Paths, filepath.Join(module, part, "config", "crd", "bases"))
	}
	options.ErrorIfPathMissing = true
	if err := envtest.ReadCRDFiles(&options); err != nil {
		return err
	}
	for _, crd := range options.CRDs {
		crd.Labels = map[string]string{clusterctlv1.ClusterctlLabel: "", clusterv1.GroupVersion.String(): clusterv1.GroupVersion.Version}
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
	}
	options.Paths = nil
	_, err := envtest.InstallCRDs(c.env.Config, options)
	return err
}

func (c *management) startClusterAPI(ctx context.Context) error {
	name := "cluster-api-" + c.name
	mgr, err := manager.New(c.env.Config, manager.Options{
		Scheme: scheme, Cache: setup.ManagerCacheOptions(scheme, name, "", 10*time.Minute), Client: setup.ManagerClientOptions(),
		Metrics: metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	options := controller.Options{SkipNameValidation: new(true), MaxConcurrentReconciles: 4, CacheSyncTimeout: 5 * time.Minute}
	secrets, err := setup.CreateSecretCachingClient(mgr)
	if err = errors.Join(err, index.AddDefaultIndexes(ctx, mgr)); err != nil {
		return err
	}
	workloads, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: secrets, Cache: setup.ClusterCacheCacheOptions(), Client: setup.ClusterCacheClientOptions(name, 20, 30),
	}, options)
	if err != nil {
		return err
	}
	cached, direct := mgr.GetClient(), mgr.GetAPIReader()
	if err := errors.Join(
		(&cluster.Reconciler{Client: cached, APIReader: direct, ClusterCache: workloads, RemoteConnectionGracePeriod: time.Minute}).SetupWithManager(ctx, mgr, options),
		(&machine.Reconciler{Client: cached, APIReader: direct, ClusterCache: workloads, RemoteConditionsGracePeriod: 5 * time.Minute}).SetupWithManager(ctx, mgr, options),
		(&machineset.Reconciler{Client: cached, APIReader: direct, ClusterCache: workloads}).SetupWithManager(ctx, mgr, options),
	); err != nil {
		return err
	}
	go func() {
		if err := mgr.Start(ctx); err != nil && ctx.Err() == nil {
			log.Printf("Cluster API stopped on the %s: %v", c.name, err)
		}
	}()
	return nil
}

// stop fails if berth-controller logged an error, was refused anything or quoted bootstrap data.
func (c *management) stop(failed bool) (err error) {
	for _, provider := range c.providers {
		// Its context has ended it.
		_ = provider.Wait()
	}
	if c.berth != nil {
		err = errors.Join(c.berth.Process.Signal(os.Interrupt), c.berth.Wait())
		running, _, _ := strings.Cut(c.logged.String(), "Stopping and waiting")
		if failed || err != nil || strings.Contains(running, `"level":"ERROR"`) || strings.Contains(running, "forbidden") || strings.Contains(running, joinToken) {
			err = errors.Join(err, fmt.Errorf("berth-controller on the %s logged:\n%s", c.name, &c.logged))
		}
	}
	if c.env != nil {
		err = errors.Join(err, c.env.Stop())
	}
	return err
}
