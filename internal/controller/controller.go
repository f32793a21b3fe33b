// Package controller is the Kubernetes front end of the engine. It reconciles a
// whole Stack at a time, all Services of its class as one more stack, and each of
// Cluster API's clusters, with its machines, as a stack of its own.
//
// The cache may only confirm that there is nothing to do. Every write to the
// cloud or to an object's metadata rests on a read from the API server itself.
package controller

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// The names that are stored on Kubernetes objects.
const (
	// cloudFinalizer is on every object that may have something in the cloud.
	cloudFinalizer = "berth.dev/cloud-resources"
	// stackFinalizerPrefix and a Stack's name keep the Secret that it logs in with.
	stackFinalizerPrefix = "berth.dev/stack-"
	// servicesFinalizer keeps the Secret that Services' balancers need.
	servicesFinalizer = "berth.dev/services"

	managerAnnotation  = "berth.dev/manager"
	stackAnnotation    = "berth.dev/stack"
	takeOverAnnotation = "berth.dev/take-over"
)

const (
	firstPause = time.Second
	// longestWait caps the pause while the cloud is at work. What is blocked backs off to the resync period.
	longestWait = 30 * time.Second
	runTimeout  = 10 * time.Minute
)

// Options configure the controllers.
type Options struct {
	// Namespace is the only one that is watched. Empty means all.
	Namespace string
	// WatchFilter, if set, limits Cluster API's Clusters to those whose watch-filter label has this value.
	WatchFilter string
	// Resync is how often a converged stack is compared with the cloud.
	Resync time.Duration
	// Workers is how many Stacks, and how many clusters, are reconciled side by side.
	Workers int
	// Holder tells other writers who has a stack's lease.
	Holder string
	// AWSEndpoint is the base URL of every AWS service, in place of AWS's own.
	AWSEndpoint string
	Transport   http.RoundTripper
	// Log gets each request to a cloud.
	Log      *slog.Logger
	Services ServiceOptions
}

// NewScheme returns a scheme with every kind that the controllers read.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), infrav1.AddToScheme(scheme), clusterv1.AddToScheme(scheme))
}

// Setup adds the controllers to a manager. That of Services needs Options.Services.Secret.
func Setup(mgr manager.Manager, options Options) error {
	c := cluster{cache: mgr.GetCache(), api: mgr.GetAPIReader(), writer: mgr.GetClient(), events: mgr.GetEventRecorder("berth-controller")}
	err := errors.Join(newStackReconciler(c, options).watch(mgr), newClusterReconciler(c, options).watchOnceInstalled(mgr))
	if err != nil || options.Services.Secret.Name == "" {
		return err
	}
	return newServiceReconciler(c, options).watch(mgr)
}

// cluster is the way to Kubernetes.
type cluster struct {
	cache, api client.Reader
	writer     client.Client
	events     events.EventRecorder
}

// reconciler is what Stacks, Services and clusters have in common.
type reconciler struct {
	cluster
	Options
	advice engine.Advice
	// decorate, if set, wraps each driver.
	decorate      func(cloud.Driver) cloud.Driver
	metricsPrefix string
	// sessions holds a *session for each request.
	sessions sync.Map
	pauses   workqueue.TypedRateLimiter[reconcile.Request]
}

func newReconciler(c cluster, options Options, advice engine.Advice) *reconciler {
	return &reconciler{
		cluster: c, Options: options, advice: advice,
		pauses: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstPause, options.Resync),
	}
}

// errCached ends a pass that read from the cache and found something to write.
var errCached = errors.New("a write must not rest on the cache")

// pace says when to look again. The most urgent one of a pass counts.
type pace int

const (
	// never is for a request that has no stack.
	never pace = iota
	atResync
	whileBlocked
	whileWaiting
)

// pass is one attempt at a request.
type pass struct {
	*reconciler
	request reconcile.Request
	reader  client.Reader
	cached  bool
	pace    pace
	// failures are the Kubernetes writes that failed. Each holds up only its own object.
	failures []error
}

func (p *pass) again(at pace) { p.pace = max(p.pace, at) }

// run tries the work on the cache, and once more on the API server if anything must be written.
func (r *reconciler) run(ctx context.Context, request reconcile.Request, work func(context.Context, *pass) error) (reconcile.Result, error) {
	p := &pass{reconciler: r, request: request, reader: r.cache, cached: true}
	err := errors.Join(work(ctx, p), p.failed())
	if errors.Is(err, errCached) {
		p = &pass{reconciler: r, request: request, reader: r.api}
		err = errors.Join(work(ctx, p), p.failed())
	}
	switch {
	case ctx.Err() != nil:
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	case p.pace == whileWaiting:
		return reconcile.Result{RequeueAfter: min(r.pauses.When(request), longestWait)}, nil
	case p.pace == whileBlocked:
		return reconcile.Result{RequeueAfter: r.pauses.When(request)}, nil
	}
	r.pauses.Forget(request)
	if p.pace == never {
		r.sessions.Delete(request)
		forgetMetrics(r.metricsName(request))
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: wait.Jitter(r.Resync, 0.1)}, nil
}

func (p *pass) failed() error { return errors.Join(p.failures...) }
