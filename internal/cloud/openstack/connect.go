package openstack

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack/credentials"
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
	// Region chooses among the regions of the credentials.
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
	d := &Driver{kinds: map[cloud.Type]*kind{}, extensions: map[string]bool{}, capabilities: capabilityCache{known: map[service]*capabilities{}}}
	for _, k := range kinds {
		d.kinds[k.Type] = k
	}
	if err := d.logIn(ctx, config); err != nil {
		return nil, err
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
		if err == nil || cloud.ClassOf(err) != cloud.Retry || attempt == connectAttempts || !cloud.MayPause(ctx) {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond << attempt):
		case <-ctx.Done():
			return err
		}
	}
}

// logIn gives the driver its client, its project and its endpoints.
func (d *Driver) logIn(ctx context.Context, config Config) error {
	c, err := credentials.Load(credentials.Source{Cloud: config.Cloud, Region: config.Region, CloudsYAML: config.CloudsYAML, CACert: config.CACert})
	if err != nil {
		return refused(err)
	}
	transport, err := newTransport(c.TLS, config)
	if err != nil {
		return refused(err)
	}
	forLogin := *transport
	forLogin.IsWrite = func(*http.Request) bool { return false }
	auth := authenticator{c.Login, &forLogin}
	s, err := auth.start(ctx)
	if err != nil {
		return err
	}
	if config.ProjectID != "" && s.project.ID != config.ProjectID {
		return cloud.Errorf(cloud.Blocked, "the credentials are for project %s (%s), and the stack's projectID is %s; use that project's credentials", s.project.ID, s.project.Name, config.ProjectID)
	}
	if d.endpoints, err = s.endpoints(c.Services); err != nil {
		return refused(err)
	}
	d.project = cloud.Project{ID: s.project.ID, Name: s.project.Name, Region: s.region(c.Services[string(neutron)])}
	d.provider = auth.provider(s, transport)
	transport.Log.DebugContext(ctx, "logged in", "user", s.user.ID, "project", d.project.ID, "endpoints", d.endpoints)
	return nil
}

func newTransport(trust credentials.TLS, config Config) (*cloud.Transport, error) {
	base := config.Transport
	if base == nil {
		tlsConfig, err := trust.Config()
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
	return &cloud.Transport{
		Base:      base,
		Limiter:   func(*http.Request) *rate.Limiter { return limiter },
		IsWrite:   func(r *http.Request) bool { return r.Method != http.MethodGet },
		Log:       cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		Describe:  func(r *http.Request) string { return r.Method + " " + r.URL.RequestURI() },
		ReadFault: readFault,
	}, nil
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
