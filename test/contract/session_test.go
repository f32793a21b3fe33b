package contract

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/berth/berth/internal/sandbox/openstack"
)

// session sends raw requests as one user. In every path, body and expectation, $name stands for a
// value that an earlier reply gave. $run is unique to the test, and $project is the user's project.
type session struct {
	t          *testing.T
	client     *http.Client
	release    openstack.Release
	cloudsYAML []byte
	values     map[string]string
	header     map[string]string
	endpoints  map[string]string
	// installedRoutes reads a router's data plane, as "DESTINATION via NEXTHOP", in order.
	installedRoutes func(routerID string) []string
}

// services maps the first word of a path to its catalog type and what follows the catalog's URL.
var services = map[string][2]string{
	"neutron": {"network", "v2.0/"}, "nova": {"compute", ""}, "glance": {"image", "v2/"},
	"octavia": {"load-balancer", "v2/lbaas/"}, "keystone": {"identity", ""}, "cinder": {"block-storage", ""},
}

// run lets tests overlap their waits. One that lowers a quota must use runAlone.
func run(t *testing.T, test func(*session)) {
	t.Parallel()
	runAlone(t, test)
}

// isFor goes by the test's name, as the Makefile does.
func isFor(t *testing.T, release openstack.Release) bool {
	other := map[openstack.Release]string{openstack.OVN: "TestZed", openstack.Zed: "TestOVN"}
	return !strings.HasPrefix(t.Name(), other[release])
}

func (s *session) isOVN() bool { return s.release == openstack.OVN }

// either picks what to expect where the releases differ.
func either[T any](s *session, onOVN, onZed T) T {
	if s.isOVN() {
		return onOVN
	}
	return onZed
}

func newSession(t *testing.T, release openstack.Release, transport http.RoundTripper, cloudsYAML []byte) *session {
	values := map[string]string{"run": "contract-" + strings.ToLower(rand.Text()[:8])}
	return (&session{t: t, client: &http.Client{Transport: transport}, release: release, cloudsYAML: cloudsYAML, values: values}).as("lab-other")
}

// as logs in to another entry of clouds.yaml. The values are shared.
func (s *session) as(cloud string) *session {
	s.t.Helper()
	auth, _, _, err := clouds.Parse(clouds.WithCloudsYAML(bytes.NewReader(s.cloudsYAML)), clouds.WithCloudName(cloud))
	s.check(err)
	provider, err := config.NewProviderClient(s.t.Context(), auth, config.WithHTTPClient(*s.client))
	s.check(err)
	login := provider.GetAuthResult().(tokens.CreateResult)
	project, err := login.ExtractProject()
	s.check(err)
	catalog, err := login.ExtractServiceCatalog()
	s.check(err)
	if s.values["project"] == "" {
		s.values["project"] = project.ID
	}
	other := *s
	other.header = map[string]string{"X-Auth-Token": provider.Token(), "Content-Type": "application/json", "OpenStack-API-Version": "compute 2.60"}
	other.endpoints = map[string]string{}
	for _, entry := range catalog.Entries {
		for _, endpoint := range entry.Endpoints {
			if endpoint.Interface == "public" {
				other.endpoints[strings.Replace(entry.Type, "volumev3", "block-storage", 1)] = gophercloud.NormalizeURL(endpoint.URL)
			}
		}
	}
	return &other
}

func (s *session) with(header, value string) *session {
	other := *s
	other.header = maps.Clone(s.header)
	other.header[header] = s.expand(value)
	return &other
}

func (s *session) microversion(version string) *session {
	return s.with("OpenStack-API-Version", "compute "+version)
}

func (s *session) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) expand(text string) string {
	s.t.Helper()
	return os.Expand(text, func(name string) string {
		if s.values[name] == "" {
			s.t.Fatalf("$%s has no value", name)
		}
		return s.values[name]
	})
}

func (s *session) get(path string) *answer { s.t.Helper(); return s.send("GET", path, "") }

func (s *session) delete(path string) *answer { s.t.Helper(); return s.send("DELETE", path, "") }

func (s *session) put(path, body string) *answer { s.t.Helper(); return s.send("PUT", path, body) }

// post deletes what it created when the test ends, even if the test expected a refusal.
func (s *session) post(path, body string) *answer {
	s.t.Helper()
	a := s.send("POST", path, body)
	service, collection, _ := strings.Cut(a.path, "/")
	isBalancerPart := service == "octavia" && collection != "loadbalancers"
	if a.status < 300 && !isBalancerPart && !strings.Contains(strings.TrimPrefix(collection, "qos/"), "/") {
		for _, id := range a.createdIDs() {
			s.t.Cleanup(func() { s.discard(a.path + "/" + id) })
		}
	}
	return a
}

// discard waits out both a resource that is busy and one that goes slowly.
func (s *session) discard(path string) {
	s.t.Helper()
	if strings.HasPrefix(path, "neutron/") || strings.HasPrefix(path, "glance/") {
		s.await("deleting "+path, func() bool { status := s.delete(path).status; return status == 204 || status == 404 })
		return
	}
	s.await("deleting "+path, func() bool { return s.delete(path+"?cascade=true").status == 404 })
}

func (s *session) send(method, path, body string) *answer {
	s.t.Helper()
	path = s.expand(path)
	url := path
	if service, rest, _ := strings.Cut(path, "/"); services[service][0] != "" {
		url = s.endpoints[services[service][0]] + services[service][1] + rest
	}
	// The test's own context has ended by the time that clean-up runs.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(s.expand(body)))
	s.check(err)
	for name, value := range s.header {
		request.Header.Set(name, value)
	}
	if strings.HasPrefix(path, "cinder/") && !strings.HasPrefix(request.Header.Get("OpenStack-API-Version"), "volume") {
		request.Header.Set("OpenStack-API-Version", "volume 3.0")
	}
	response, err := s.client.Do(request)
	s.check(err)
	raw, err := io.ReadAll(response.Body)
	s.check(err)
	s.check(response.Body.Close())
	a := &answer{s: s, method: method, path: path, status: response.StatusCode, header: response.Header, raw: string(raw)}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") && len(raw) > 0 {
		s.check(json.Unmarshal(raw, &a.body))
	}
	return a
}

func (s *session) await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(400 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up %s", what)
		}
	}
}

// until polls a path until its reply has the pattern.
func (s *session) until(path, pattern string) (last *answer) {
	s.t.Helper()
	s.await("waiting for "+pattern+" at "+path, func() bool { last = s.get(path); return last.fits(pattern) })
	return last
}

func (s *session) untilGone(path string) {
	s.t.Helper()
	s.await("waiting for the end of "+path, func() bool { return s.get(path).status == 404 })
}
