// Package reconciler holds what the reconcilers of Stacks, Services and Cluster API share: reading
// credentials, running the engine, storing finalizers and conditions, and choosing when to requeue.
//
// The cache may be stale, so it can only confirm that there is nothing to do. Every write to the
// cloud or to an object's metadata is based on a read from the API server itself.
package reconciler

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/internal/cloud"
)

const (
	initialBackoff = time.Second
	// maxWaitBackoff caps the backoff while the cloud is at work. A blocked request backs off as far as the resync period.
	maxWaitBackoff = 30 * time.Second
	// RunTimeout limits one login, or one run of the engine.
	RunTimeout = 10 * time.Minute
)

// Options are the settings that every reconciler takes.
type Options struct {
	// Namespace is the only one that is watched. Empty means all.
	Namespace string
	// Resync is how often a converged stack is compared with the cloud.
	Resync time.Duration
	// Workers is how many Stacks, and how many clusters, are reconciled side by side.
	Workers int
	// Holder tells other writers who has a stack's lease.
	Holder string
	// AWSEndpoint is the base URL of every AWS service, in place of AWS's own.
	AWSEndpoint string
	// PodIdentityNamespaces are those whose Secrets may ask for the controller's own AWS identity.
	PodIdentityNamespaces []string
	Transport             http.RoundTripper
	// Log gets each request to a cloud.
	Log *slog.Logger
}

// Clients read and write Kubernetes objects. Cache may be stale, while API asks the API server itself.
type Clients struct {
	Cache, API client.Reader
	Writer     client.Client
	Events     events.EventRecorder
}

// Base is embedded by each reconciler. It keeps the session and the backoff of each request between passes.
type Base struct {
	Clients
	Options
	wording cloud.Wording
	// WrapDriver, if set, wraps each driver.
	WrapDriver func(cloud.Driver) cloud.Driver
	// MetricsPrefix goes before the name in the "stack" label of the metrics.
	MetricsPrefix string
	// sessions holds a *Session for each request whose stack exists.
	sessions sync.Map
	backoff  workqueue.TypedRateLimiter[backoffKey]
}

// NewBase returns a Base. The wording gives the engine's ways out in terms of the reconciler's own objects.
func NewBase(c Clients, options Options, wording cloud.Wording) *Base {
	wording[cloud.TryAgain] = cloud.Words("It is replaced after a pause that grows with each failure, or when its spec changes")
	wording[cloud.ReplaceAgain] = cloud.Words("It is tried again when its spec or generation changes")
	return &Base{
		Clients: c, Options: options, wording: wording,
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[backoffKey](initialBackoff, options.Resync),
	}
}

// ErrCached ends a pass that read from the cache and found something to write.
var ErrCached = errors.New("a write must not be based on the cache")

// RequeuePolicy says when a request is reconciled again. The policies are listed from the least urgent to the most.
type RequeuePolicy int

const (
	// never is for a request that has no stack.
	never RequeuePolicy = iota
	// AtResync waits for the next periodic check for drift.
	AtResync
	// WhileBlocked is for a problem that somebody has to mend.
	WhileBlocked
	// WhileWaiting is for something that ends by itself, such as a boot.
	WhileWaiting
)

// Pass is one attempt to reconcile a request.
type Pass struct {
	*Base
	Request reconcile.Request
	// Reader is the cache if Cached is set, and otherwise the API server.
	Reader  client.Reader
	Cached  bool
	requeue RequeuePolicy
	// settlesAt is the time before which nothing can be written.
	settlesAt time.Time
	// pause is the shortest that an unfinished object asks for, or 0.
	pause time.Duration
	// failures are the Kubernetes writes that failed. Each holds up only its own object.
	failures []error
}

// Requeue asks for another reconcile. If it is called more than once, the most urgent policy wins.
func (p *Pass) Requeue(policy RequeuePolicy) { p.requeue = max(p.requeue, policy) }

// Run never sleeps. It calls work with a pass that reads from the cache. If that returns ErrCached, it calls work again
// with a pass that reads from the API server. The result says when to requeue.
func (r *Base) Run(ctx context.Context, request reconcile.Request, work func(context.Context, *Pass) error) (reconcile.Result, error) {
	ctx = cloud.WithoutPauses(ctx)
	p := &Pass{Base: r, Request: request, Reader: r.Cache, Cached: true}
	err := errors.Join(work(ctx, p), p.failed())
	if errors.Is(err, ErrCached) {
		p = &Pass{Base: r, Request: request, Reader: r.API}
		err = errors.Join(work(ctx, p), p.failed())
	}
	switch {
	case ctx.Err() != nil:
		return reconcile.Result{}, nil
	case err != nil:
		return reconcile.Result{}, err
	case time.Now().Before(p.settlesAt):
		return reconcile.Result{RequeueAfter: time.Until(p.settlesAt)}, nil
	}
	if p.backOff(); p.pause > 0 {
		return reconcile.Result{RequeueAfter: p.pause}, nil
	}
	if p.requeue == never {
		r.sessions.Delete(request)
		forgetMetrics(r.metricsName(request))
		return reconcile.Result{}, nil
	}
	return reconcile.Result{RequeueAfter: wait.Jitter(r.Resync, 0.1)}, nil
}

// StopRequeueing is for a pass that has removed its stack. The request's session and metrics are then dropped.
func (p *Pass) StopRequeueing() { p.requeue, p.pause = never, 0 }

func (p *Pass) failed() error { return errors.Join(p.failures...) }
