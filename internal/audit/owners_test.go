package audit_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth/berth/internal/audit"
	"github.com/berth/berth/internal/audit/kube"
	"github.com/berth/berth/internal/sandbox/openstack"
)

func TestServicesDecideForTheCloudController(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		here, balancer := []string{s.ID("server")}, "lbaas/loadbalancers/"+s.ID("balancer")
		with := func(clusters ...audit.Cluster) *audit.Report {
			s.options.Clusters = clusters
			return s.audit()
		}
		emptied := cluster("shop", audit.Owners{Servers: here})
		report := with(emptied)
		s.want(report, "balancer", audit.Leaked, "store/checkout is gone")
		s.want(report, "service group", audit.Leaked, "store/checkout is gone")
		s.want(report, "service address", audit.Suspect, "keep-floatingip")
		s.want(with(emptied, cluster("shop", audit.Owners{Services: map[string]bool{"store/checkout": true}})), "balancer", audit.Kept, "exists")
		s.want(with(cluster("shop", audit.Owners{Servers: []string{"elsewhere"}})), "balancer", audit.Suspect, "namesake")
		s.want(with(cluster("blog", audit.Owners{Servers: here})), "balancer", audit.Suspect, "not looked for")
		s.want(with(cluster("shop", audit.Owners{Servers: here, Mentions: map[string]string{s.ID("balancer"): "a/b"}})), "balancer", audit.Kept, "a/b")
		vip := fmt.Sprint(s.user.List("lbaas/loadbalancers?id=" + s.ID("balancer"))[0].Fields["vip_address"])
		s.want(with(cluster("shop", audit.Owners{Servers: here, Mentions: map[string]string{vip: "a/inner"}})), "balancer", audit.Kept, "a/inner")

		s.user.Do(http.MethodPut, balancer, `{"loadbalancer": {"tags": ["kube_service_kubernetes_store_cart"]}}`)
		time.Sleep(time.Second)
		second := cluster("kubernetes", audit.Owners{Servers: here})
		s.want(with(emptied), "balancer", audit.Suspect, "not looked for")
		s.want(with(emptied, second), "balancer", audit.Suspect, "many clusters")
		second.Declared = true
		s.want(with(emptied, second), "balancer", audit.Leaked, "is gone")

		pool := s.addMember("balancer")
		s.want(with(), "balancer", "", "")
		report = with(emptied, second)
		s.want(report, "balancer", audit.Leaked, "still has members")
		if stays, err := s.remove(must(report.Choose([]string{s.ID("balancer")}))); s.has("balancer") || s.has(pool) {
			t.Errorf("the balancer stays: %v %v", stays, err)
		}
	})
}

func TestMachinesDecideOnlyWhereTheirClusterIs(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		with := func(change func(*audit.Workload)) *audit.Report {
			w := audit.Workload{Namespace: "prod", Name: "shop", Servers: []string{s.ID("server")}}
			change(&w)
			s.options.Clusters = []audit.Cluster{cluster("management", audit.Owners{Workloads: []audit.Workload{w}})}
			return s.audit()
		}
		report := with(func(*audit.Workload) {})
		s.want(report, "unused port", audit.Leaked, "has no Machine")
		s.want(report, "cluster address", audit.Kept, "prod-shop exists")
		s.want(with(func(w *audit.Workload) { w.Machines = map[string]bool{"shop-md-0-q9w4z": true} }), "unused port", audit.Kept, "exists")
		s.want(with(func(w *audit.Workload) { w.Paused = true }), "unused port", audit.Suspect, "paused")
		s.want(with(func(w *audit.Workload) { w.Name = "blog" }), "unused port", audit.Suspect, "moved")
		s.want(with(func(w *audit.Workload) { w.Servers = nil }), "unused port", audit.Suspect, "namesake")
	})
}

// apiServer serves a cluster called shop, whose Service store/checkout is on the second page.
func apiServer(t *testing.T, node string, fault *atomic.Pointer[http.HandlerFunc]) []audit.Cluster {
	const capi = "/apis/cluster.x-k8s.io"
	list := func(next, items string) string {
		return fmt.Sprintf(`{"metadata": {"resourceVersion": "7", "continue": %q}, "items": [%s]}`, next, items)
	}
	replies := map[string]string{
		"/api/v1/services":         list("more", `{"metadata": {"namespace": "default", "name": "kubernetes"}}`),
		"/api/v1/services?more":    list("", `{"metadata": {"namespace": "store", "name": "checkout"}}`),
		"/api/v1/nodes":            list("", `{"spec": {"providerID": "openstack:///`+node+`"}}`),
		capi:                       `{"preferredVersion": {"groupVersion": "cluster.x-k8s.io/v1beta2"}}`,
		capi + "/v1beta2/clusters": list("", `{"metadata": {"namespace": "prod", "name": "shop"}}`),
		capi + "/v1beta2/machines": list("", `{"metadata": {"namespace": "prod", "name": "m"},
			"spec": {"clusterName": "shop", "providerID": "openstack:///`+node+`", "infrastructureRef": {"name": "shop-md-0-q9w4z"}}}`),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		broken := fault.Load()
		if broken != nil {
			reply := httptest.NewRecorder()
			if (*broken)(reply, r); reply.Body.Len() > 0 {
				(*broken)(w, r)
				return
			}
		}
		fmt.Fprint(w, replies[strings.TrimSuffix(r.URL.Path+"?"+r.URL.Query().Get("continue"), "?")])
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, fmt.Appendf(nil, `{"current-context": "admin",
		"clusters": [{"name": "shop", "cluster": {"server": %q}}], "contexts": [{"name": "admin", "context": {"cluster": "shop"}}]}`, server.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	return must(kube.Clusters([]string{path}, nil))
}

func TestAClusterThatArrivesBetweenTwoListsProvesNothing(t *testing.T) {
	s := openStackScene(t, openstack.Options{BootTime: -1, ProvisionTime: -1})
	var fault atomic.Pointer[http.HandlerFunc]
	s.options.Clusters = apiServer(t, s.ID("server"), &fault)
	// The move ends just after the Machines were listed, when only one of them had arrived.
	var moved atomic.Bool
	fault.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const list = `{"metadata": {"resourceVersion": "7"}, "items": [{"metadata": {"namespace": "prod", "name": %q}, "spec": {%s}}]}`
		switch {
		case strings.HasSuffix(r.URL.Path, "/machines"):
			moved.Store(true)
			fmt.Fprintf(w, list, "first", `"clusterName": "shop", "providerID": "openstack:///`+s.ID("server")+`"`)
		case strings.HasSuffix(r.URL.Path, "/clusters") && !moved.Load():
			fmt.Fprintf(w, list, "shop", `"paused": true`)
		}
	})))
	s.want(s.audit(), "unused port", audit.Suspect, "paused")
}

func TestCase18AFailedPartialOrUnsyncedListOfOwnersDeletesNothing(t *testing.T) {
	s := openStackScene(t, openstack.Options{BootTime: -1, ProvisionTime: -1})
	var fault atomic.Pointer[http.HandlerFunc]
	s.options.Clusters = apiServer(t, s.ID("server"), &fault)
	healthy := s.audit()
	s.want(healthy, "balancer", audit.Kept, "store/checkout exists")
	s.want(healthy, "unused port", audit.Kept, "shop-md-0-q9w4z exists")
	chosen := must(healthy.Choose(nil))
	if len(chosen) == 0 {
		t.Fatal("nothing is leaked, so nothing could be deleted")
	}

	answer := func(where string, status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.String(), where) {
				http.Error(w, body, status)
			}
		}
	}
	for name, broken := range map[string]http.HandlerFunc{
		"down":               answer("/", http.StatusServiceUnavailable, "starting"),
		"second page lost":   answer("continue=more", http.StatusGone, "expired"),
		"cut short":          answer("continue=more", http.StatusOK, `{"metadata": {"resourceVersion": "7"}, "items": [`),
		"no list":            answer("continue=more", http.StatusOK, `{}`),
		"empty":              answer("/services", http.StatusOK, `{"metadata": {"resourceVersion": "7"}, "items": []}`),
		"unsynced":           answer("/machines", http.StatusOK, `{"metadata": {"resourceVersion": "0"}, "items": []}`),
		"machines forbidden": answer("/machines", http.StatusForbidden, "no"),
	} {
		fault.Store(&broken)
		report := s.audit()
		if report.Counts[audit.Leaked] > 0 || len(report.Gaps) != 1 {
			t.Errorf("%s: %d leaked, with the gaps %q", name, report.Counts[audit.Leaked], report.Gaps)
		}
		_, refusal := report.Choose([]string{s.ID("balancer")})
		late := audit.Remove(t.Context(), s.driver, s.options, chosen, func(*audit.Finding, error) {})
		if said := fmt.Sprint(errors.Join(refusal, late)); strings.Count(said, "proves nothing: the owners in cluster shop") != 2 {
			t.Errorf("%s: it said %q", name, said)
		}
	}
	s.wantNoWrite()
}
