package reconciler

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/internal/engine"
)

var (
	resourcesGauge = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "berth_resources", Help: "Cloud resources of a stack, by how they stood after the last run.",
	}, []string{"namespace", "stack", "outcome"})
	leftoversGauge = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "berth_leftover_objects", Help: "Objects that are gone from Kubernetes and still have resources in the cloud.",
	}, []string{"namespace", "stack"})
)

// metricsName keeps a cluster apart from a Stack of the same name.
func (r *Base) metricsName(request reconcile.Request) reconcile.Request {
	request.Name = r.MetricsPrefix + request.Name
	return request
}

func recordMetrics(request reconcile.Request, plan *engine.Plan, leftovers int) {
	for _, outcome := range []engine.Outcome{engine.Done, engine.Planned, engine.Waiting, engine.Blocked} {
		resourcesGauge.WithLabelValues(request.Namespace, request.Name, string(outcome)).Set(float64(plan.Count(outcome)))
	}
	leftoversGauge.WithLabelValues(request.Namespace, request.Name).Set(float64(leftovers))
}

func forgetMetrics(request reconcile.Request) {
	labels := prometheus.Labels{"namespace": request.Namespace, "stack": request.Name}
	resourcesGauge.DeletePartialMatch(labels)
	leftoversGauge.Delete(labels)
}
