package openstack

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&monitorKind) }

const (
	typeMonitor cloud.Type = "health monitor"

	defaultCheckInterval = 10 * time.Second
	defaultCheckTimeout  = 5 * time.Second
	// shortestUDPInterval is Octavia's default. An operator may lower it, which no call shows.
	shortestUDPInterval = 3 * time.Second
	defaultThreshold    = 3
)

var monitors = octaviaCollection("healthmonitor", func() record { return new(monitorRecord) })

var monitorKind = octaviaKind(kind{
	TypeInfo:   cloud.TypeInfo{Type: typeMonitor},
	collection: monitors,
	uses: func(r *cloud.Resource, index cloud.Index) []cloud.Use {
		return append(balancerUse(r, index), hardUses(r.Text(fieldPool))...)
	},
})

var checkTypes = map[v1alpha1.CheckProtocol]string{
	v1alpha1.CheckTCP: "TCP", v1alpha1.CheckUDP: "UDP-CONNECT", v1alpha1.CheckHTTP: "HTTP", v1alpha1.CheckHTTPS: "HTTPS",
}

func isHTTP(protocol v1alpha1.CheckProtocol) bool {
	return protocol == v1alpha1.CheckHTTP || protocol == v1alpha1.CheckHTTPS
}

type monitorRecord struct {
	provisioned
	Type  string
	Pools []idRef
	// Delay and Timeout are in seconds.
	Delay, Timeout int64
	Healthy        int32  `json:"max_retries"`
	Unhealthy      int32  `json:"max_retries_down"`
	Path           string `json:"url_path"`
	Method         string `json:"http_method"`
	Codes          string `json:"expected_codes"`
	Domain         string `json:"domain_name"`
}

func seconds(count int64) time.Duration { return time.Duration(count) * time.Second }

func (m *monitorRecord) resource(d *Driver) *cloud.Resource {
	m.Description = m.Name
	r := m.describe(d, typeMonitor)
	r.Name, r.Identity = r.Text(fieldDescription), monitorIdentity(firstID(m.Pools))
	cloud.SetField(r, fieldPool, firstID(m.Pools))
	cloud.SetField(r, fieldProtocol, m.Type)
	cloud.SetField(r, "path", m.Path)
	cloud.SetField(r, "interval", seconds(m.Delay).String())
	cloud.SetField(r, "timeout", seconds(m.Timeout).String())
	cloud.SetField(r, "healthyThreshold", m.Healthy)
	cloud.SetField(r, "unhealthyThreshold", m.Unhealthy)
	return r
}

func monitorIdentity(pool string) string { return "monitor of " + pool }

func checkTimes(check *v1alpha1.HealthCheck) (interval, timeout time.Duration) {
	interval = valueOr(check.Interval, metav1.Duration{Duration: defaultCheckInterval}).Duration
	return interval, valueOr(check.Timeout, metav1.Duration{Duration: min(defaultCheckTimeout, interval)}).Duration
}

// timeToFail is how long a health check takes to find that a member does not answer.
func timeToFail(check *v1alpha1.HealthCheck) time.Duration {
	interval, timeout := checkTimes(check)
	return time.Duration(valueOr(check.UnhealthyThreshold, defaultThreshold)) * (interval + timeout)
}

func (s specPath) declareMonitor(f frontend) {
	check := f.HealthCheck
	if check == nil {
		return
	}
	protocol := cmp.Or(check.Protocol, v1alpha1.CheckProtocol(f.Protocol))
	interval, timeout := checkTimes(check)
	fields := []cloud.Field{
		setting(fieldProtocol, cloud.Replace, "type", checkTypes[protocol]),
		defaultIf(check.Interval == nil, secondsField("interval", "delay", interval)),
		defaultIf(check.Timeout == nil, secondsField("timeout", "timeout", timeout)),
		thresholdField("healthyThreshold", "max_retries", check.HealthyThreshold),
		thresholdField("unhealthyThreshold", "max_retries_down", check.UnhealthyThreshold),
	}
	if isHTTP(protocol) {
		fields = append(fields, defaultIf(check.Path == "", setting("path", cloud.InPlace, "url_path", cmp.Or(check.Path, "/"))))
	}
	s.declare(monitors, cloud.Desired{Key: f.balancer.Part("monitor", f.Name), Type: typeMonitor, Spec: func(v cloud.View) cloud.Spec {
		pool := v.Need(f.balancer.Members(f.Name))
		if live := v.Live(); protocol == v1alpha1.CheckUDP && interval < shortestUDPInterval && (live == nil || live.Text("interval") != interval.String()) {
			v.Refuse("healthCheck.interval: Octavia checks by UDP at most every %s; lengthen it", shortestUDPInterval)
		}
		return cloud.Spec{Identity: monitorIdentity(pool.ID), Fields: append([]cloud.Field{setting(fieldPool, cloud.Replace, "pool_id", cloud.IDOf(pool))}, fields...)}
	}})
}

func secondsField(name, attribute string, value time.Duration) cloud.Field {
	return shownAs(value.String(), name, cloud.InPlace, attribute, int64(value/time.Second))
}

func thresholdField(name, attribute string, value *int32) cloud.Field {
	return defaultIf(value == nil, setting(name, cloud.InPlace, attribute, valueOr(value, defaultThreshold)))
}
