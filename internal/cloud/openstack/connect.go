package openstack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"golang.org/x/time/rate"

	"github.com/berth/berth/internal/cloud"
)

const (
	requestsPerSecond = 200
	idleConnections   = 32
	connectAttempts   = 4
)

// Config says how to reach a project.
type Config struct {
	// Cloud names an entry of clouds.yaml. Without it, OS_CLOUD or the other OS_* variables apply.
	Cloud string
	// Region overrides that of the credentials.
	Region string
	// ProjectID refuses credentials for any other project.
	ProjectID string
	// CloudsYAML, when set, is the only source of credentials: no file or variable is read.
	CloudsYAML []byte
	// CACert is PEM text that takes the place of the entry's cacert.
	CACert []byte
	// Transport, when set, carries the requests and makes its own TLS settings.
	Transport http.RoundTripper
	Log       *slog.Logger
}

// Connect logs in, and reads which extensions Neutron has.
func Connect(ctx context.Context, config Config) (*Driver, error) {
	c, err := loadCredentials(config)
	if err != nil {
		return nil, refused(err)
	}
	options, err := c.authOptions()
	if err != nil {
		return nil, refused(err)
	}
	d := &Driver{kinds: map[cloud.Type]*kind{}, extensions: map[string]bool{}}
	for _, k := range kinds {
		d.kinds[k.Type] = k
	}
	if d.provider, err = newProvider(c, config); err != nil {
		return nil, refused(err)
	}
	err = persist(ctx, func() error {
		return loginError(openstack.AuthenticateV3(ctx, d.provider, options, gophercloud.EndpointOpts{}))
	})
	if err != nil {
		return nil, err
	}
	if err := d.readToken(c, config); err != nil {
		return nil, refused(err)
	}
	if err := persist(ctx, func() error { return d.readExtensions(ctx) }); err != nil {
		return nil, err
	}
	if lack := d.lacks(extension("standard-attr-description")); lack != "" {
		return nil, cloud.Errorf(cloud.Blocked, "this cloud lacks %s, without which nothing can be marked", lack)
	}
	return d, nil
}

// persist repeats a read that may work next time. No engine is there yet to do it.
func persist(ctx context.Context, read func() error) error {
	for attempt := 1; ; attempt++ {
		err := read()
		if err == nil || cloud.ClassOf(err) != cloud.Retry || attempt == connectAttempts {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond << attempt):
		case <-ctx.Done():
			return err
		}
	}
}

func newProvider(c *credentials, config Config) (*gophercloud.ProviderClient, error) {
	provider, err := openstack.NewClient(c.Auth.URL)
	if err != nil {
		return nil, fmt.Errorf("auth_url: %w", err)
	}
	base := config.Transport
	if base == nil {
		tlsConfig, err := c.tlsConfig(config)
		if err != nil {
			return nil, err
		}
		base = &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: idleConnections,
			// Servers drop idle connections after 5 s by default, and a write that meets that has an unknown outcome.
			IdleConnTimeout: 4 * time.Second,
		}
	}
	limiter := rate.NewLimiter(requestsPerSecond, requestsPerSecond)
	provider.UserAgent.Prepend("berth")
	provider.HTTPClient.Transport = &cloud.Transport{
		Base:    base,
		Limiter: func(*http.Request) *rate.Limiter { return limiter },
		IsWrite: func(r *http.Request) bool {
			return r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/auth/tokens")
		},
		Log:      cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		Describe: func(r *http.Request) string { return r.Method + " " + r.URL.RequestURI() },
	}
	return provider, nil
}

// readToken takes the project and the endpoints from the token.
func (d *Driver) readToken(c *credentials, config Config) error {
	token, ok := d.provider.GetAuthResult().(interface {
		ExtractProject() (*tokens.Project, error)
		ExtractServiceCatalog() (*tokens.ServiceCatalog, error)
	})
	if !ok {
		return errors.New("the identity service gave no version 3 token")
	}
	project, projectErr := token.ExtractProject()
	catalog, catalogErr := token.ExtractServiceCatalog()
	switch err := errors.Join(projectErr, catalogErr); {
	case err != nil:
		return fmt.Errorf("reading the token: %w", err)
	case project == nil:
		return errors.New("the credentials are for no project; add auth.project_name or auth.project_id")
	case config.ProjectID != "" && project.ID != config.ProjectID:
		return fmt.Errorf("the credentials are for project %s (%s), and the stack's projectID is %s; use that project's credentials", project.ID, project.Name, config.ProjectID)
	}
	d.project = project.ID
	d.endpoints = map[service]string{
		neutron: c.NetworkEndpoint, nova: c.ComputeEndpoint, glance: c.ImageEndpoint, cinder: c.BlockStorageEndpoint, octavia: c.LoadBalancerEndpoint,
	}
	region, visibility := cmp.Or(config.Region, c.Region), strings.TrimSuffix(cmp.Or(c.Interface, c.EndpointType, "public"), "URL")
	for s, override := range d.endpoints {
		address, regions := s.locate(catalog, region, visibility)
		if override == "" && len(regions) > 1 {
			return fmt.Errorf("the cloud has the regions %q; choose one with region_name or openstack.region", regions)
		}
		d.endpoints[s] = s.versioned(cmp.Or(override, address))
	}
	if d.endpoints[neutron] == "" {
		return fmt.Errorf("the catalog has no %s network endpoint in region %q; check region_name and interface", visibility, region)
	}
	return nil
}

// service is a type of the catalog.
type service string

const (
	neutron service = "network"
	nova    service = "compute"
	glance  service = "image"
	cinder  service = "block-storage"
	octavia service = "load-balancer"
)

func (s service) locate(catalog *tokens.ServiceCatalog, region, visibility string) (address string, regions []string) {
	for _, entry := range catalog.Entries {
		if entry.Type != string(s) && (s != cinder || entry.Type != "volumev3") {
			continue
		}
		for _, endpoint := range entry.Endpoints {
			if endpoint.Interface == visibility && (region == "" || region == endpoint.Region || region == endpoint.RegionID) {
				address, regions = endpoint.URL, append(regions, cmp.Or(endpoint.RegionID, endpoint.Region))
			}
		}
	}
	return address, slices.Compact(slices.Sorted(slices.Values(regions)))
}

var (
	versionInPath = regexp.MustCompile(`[^/]/v[0-9]+(\.[0-9]+)?/`)
	versions      = map[service]string{neutron: "v2.0/", nova: "v2.1/", glance: "v2/", cinder: "v3/", octavia: "v2/"}
)

// versioned adds the API version where the catalog leaves it out, which spares a discovery call for each service.
func (s service) versioned(address string) string {
	if address == "" {
		return ""
	}
	if address = gophercloud.NormalizeURL(address); versionInPath.MatchString(address) {
		return address
	}
	return address + versions[s]
}

func (d *Driver) readExtensions(ctx context.Context) error {
	var reply struct {
		Extensions []struct{ Alias string }
	}
	err := d.send(ctx, request{service: neutron, method: http.MethodGet, path: "extensions", into: &reply})
	for _, e := range reply.Extensions {
		d.extensions[e.Alias] = true
	}
	return err
}
