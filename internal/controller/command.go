package controller

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
)

// shutdownTimeout leaves time to finish the cloud writes in flight and to release the leases.
const shutdownTimeout = 80 * time.Second

// command is the command line of berth-controller.
type command struct {
	Options
	metricsAddress, probeAddress, leaderNamespace string
	leaderElect, debug                            bool
}

func parseCommand(args []string, usage io.Writer) (*command, error) {
	c, flags := &command{}, flag.NewFlagSet("berth-controller", flag.ContinueOnError)
	flags.SetOutput(usage)
	config.RegisterFlags(flags)
	flags.StringVar(&c.Namespace, "namespace", "", "watch only this namespace")
	flags.StringVar(&c.WatchFilter, "watch-filter", "", "serve only the Cluster API Clusters whose label cluster.x-k8s.io/watch-filter has this value")
	flags.StringVar(&c.metricsAddress, "metrics-bind-address", "0", "address of the Prometheus metrics, such as :8080; 0 for none")
	flags.StringVar(&c.probeAddress, "health-probe-bind-address", "0", "address of /healthz and /readyz, such as :8081; 0 for none")
	flags.BoolVar(&c.leaderElect, "leader-elect", false, "work only while holding the leader's Lease")
	flags.StringVar(&c.leaderNamespace, "leader-election-namespace", "", "namespace of that Lease (default: the pod's)")
	flags.DurationVar(&c.Resync, "resync", 5*time.Minute, "how often a converged stack is checked for drift")
	flags.IntVar(&c.Workers, "workers", 8, "how many Stacks, and how many clusters, are reconciled side by side")
	flags.StringVar(&c.AWSEndpoint, "aws-endpoint", "", "base URL of every AWS service, in place of AWS's own")
	flags.Func("aws-pod-identity", "comma-separated `NAMESPACES` whose Secrets may ask for the controller's own AWS identity", func(text string) error {
		for namespace := range strings.SplitSeq(text, ",") {
			if len(validation.IsDNS1123Label(namespace)) > 0 {
				return fmt.Errorf("%q is no namespace's name", namespace)
			}
			c.PodIdentityNamespaces = append(c.PodIdentityNamespaces, namespace)
		}
		return nil
	})
	flags.BoolVar(&c.debug, "debug", false, "log every wait and every request to a cloud")

	s := &c.Services
	flags.Func("service-secret", "serve Services of class "+service.LoadBalancerClass+" with the credentials in the Secret `NAMESPACE/NAME`", func(text string) error {
		s.Secret.Namespace, s.Secret.Name, _ = strings.Cut(text, "/")
		if !reconciler.IsSecretName(s.Secret.Namespace) || !reconciler.IsSecretName(s.Secret.Name) {
			return errors.New("write NAMESPACE/NAME")
		}
		return nil
	})
	flags.Func("service-subnets", "comma-separated `IDs` of the balancers' subnets: one for each IP family on OpenStack, one for each zone on AWS", func(text string) error {
		s.Subnets = append(s.Subnets, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
		return nil
	})
	flags.StringVar(&s.Cloud, "service-cloud", "", "entry of the Secret's clouds.yaml (default: the only one)")
	flags.StringVar(&s.Region, "service-region", "", "region of the balancers; required on AWS")
	flags.StringVar(&s.PublicNetwork, "service-public-network", "", "ID of the external network (default: that of the subnet's router)")
	flags.StringVar(&s.Provider, "service-provider", "", "Octavia provider of new balancers (default: the cloud's, or the only one that can serve the Service)")
	flags.StringVar(&s.NodeGroup, "service-node-group", "", "keep a security group of this name that opens the node ports, for the nodes to join")
	flags.StringVar(&s.Stack, "service-stack", "", "stack of the balancers (default: derived from the UID of kube-system)")
	flags.BoolVar(&s.TakeOver, "service-take-over", false, "take that stack over from another cluster")
	flags.BoolVar(&s.WithoutClass, "service-without-class", false, "also serve the Services that have no loadBalancerClass")
	flags.StringVar(&s.InheritFrom, "service-inherit-from", "", "take over the balancers that cloud-provider-openstack made under this --cluster-name")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	err := c.check(flags)
	if err != nil {
		fmt.Fprintln(usage, err)
	}
	return c, err
}

func (c *command) check(flags *flag.FlagSet) (err error) {
	switch s := c.Services; {
	case flags.NArg() > 0:
		return fmt.Errorf("%q is no flag; see --help", flags.Arg(0))
	case c.Resync < time.Second || c.Workers < 1:
		return errors.New("--resync must be at least 1s, and --workers at least 1")
	case s.Secret.Name != "" && len(s.Subnets) == 0:
		return errors.New("--service-secret needs --service-subnets")
	case s.InheritFrom != "" && !s.WithoutClass:
		return errors.New("--service-inherit-from needs --service-without-class")
	case s.Stack != "" && !cloud.IsLabel(s.Stack, cloud.MaxStackName):
		return fmt.Errorf("--service-stack takes at most %d lower-case letters, digits and inner hyphens", cloud.MaxStackName)
	}
	flags.Visit(func(f *flag.Flag) {
		if strings.HasPrefix(f.Name, "service-") && c.Services.Secret.Name == "" {
			err = fmt.Errorf("--%s needs --service-secret", f.Name)
		}
	})
	return err
}

// Main runs berth-controller until ctx ends, and returns its exit code.
func Main(ctx context.Context, args []string, stderr io.Writer) int {
	c, err := parseCommand(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 1
	}
	level := slog.LevelInfo
	if c.debug {
		level = slog.LevelDebug
	}
	c.Log = slog.New(slog.NewJSONHandler(stderr, &slog.HandlerOptions{Level: level}))
	log.SetLogger(logr.FromSlogHandler(c.Log.Handler()))
	klog.SetSlogLogger(c.Log)
	if err := c.Run(ctx); err != nil {
		c.Log.Error("the controller stopped", "error", err)
		return 1
	}
	return 0
}

func (c *command) Run(ctx context.Context) error {
	rest, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster; give --kubeconfig: %w", err)
	}
	scheme, err := NewScheme()
	if err != nil {
		return err
	}
	host, _ := os.Hostname()
	c.Holder = "berth-controller@" + host
	mgr, err := manager.New(rest, manager.Options{
		Scheme: scheme, Cache: c.cacheOptions(), GracefulShutdownTimeout: new(shutdownTimeout),
		Metrics: metricsserver.Options{BindAddress: c.metricsAddress}, HealthProbeBindAddress: c.probeAddress,
		LeaderElection: c.leaderElect, LeaderElectionNamespace: c.leaderNamespace,
		LeaderElectionID: strings.TrimSuffix("berth-controller-"+c.Namespace, "-"), LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return err
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping), Setup(mgr, c.Options)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func (c *command) cacheOptions() cache.Options {
	secrets := cache.ByObject{Transform: func(item any) (any, error) {
		// kubectl apply copies a Secret's values into an annotation.
		if secret, ok := item.(client.Object); ok {
			secret.SetAnnotations(nil)
			secret.SetManagedFields(nil)
		}
		return item, nil
	}}
	options := cache.Options{DefaultTransform: cache.TransformStripManagedFields()}
	if c.Namespace != "" {
		options.DefaultNamespaces = map[string]cache.Config{c.Namespace: {}}
		secrets.Namespaces = map[string]cache.Config{c.Namespace: {}}
		if namespace := c.Services.Secret.Namespace; namespace != "" {
			secrets.Namespaces[namespace] = cache.Config{}
		}
	}
	options.ByObject = map[client.Object]cache.ByObject{reconciler.SecretMetadata(): secrets}
	return options
}
