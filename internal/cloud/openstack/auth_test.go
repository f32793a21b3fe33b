package openstack_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
)

// federation is the sandbox, an identity provider, and the web server in front of Keystone that checks the provider's tokens.
type federation struct {
	*httptest.Server
	box             *sandbox.Cloud
	grants, outages atomic.Int32
}

func newFederation(t *testing.T) *federation {
	f, mux := &federation{box: sandbox.New(sandbox.Options{Bare: true})}, http.NewServeMux()
	mux.Handle("/", f.box)
	mux.HandleFunc("GET /idp/discovery", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"token_endpoint": "http://%s/idp/token", "grant_types_supported": ["password"]}`, r.Host)
	})
	mux.HandleFunc("POST /idp/token", func(w http.ResponseWriter, r *http.Request) {
		_, secret, _ := r.BasicAuth()
		switch {
		case f.outages.Add(-1) >= 0:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.PostFormValue("password") != "hunter+1" && secret != "hunter+1":
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": "%s is wrong"}`, r.PostFormValue("password"))
		default:
			f.grants.Add(1)
			fmt.Fprint(w, `{"access_token": "hunter-bearer"}`)
		}
	})
	mux.HandleFunc("POST /identity/v3/OS-FEDERATION/identity_providers/sso/protocols/openid/auth", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter-bearer" {
			http.Redirect(w, r, "/idp/login-page", http.StatusFound)
			return
		}
		body := fmt.Sprintf(`{"auth": {"identity": {"password": {"user": {"name": "demo", "domain": {"id": "default"}, "password": %q}}}}}`, sandbox.Password)
		f.box.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/identity/v3/auth/tokens", strings.NewReader(body)))
	})
	f.Server = httptest.NewServer(mux)
	t.Cleanup(f.Close)
	return f
}

func (f *federation) entry(method, auth string) []byte {
	return fmt.Appendf(nil, "clouds: {a: {auth_type: %s, auth: {auth_url: %s/identity, identity_provider: sso, protocol: openid, project_name: demo, %s}}}",
		method, f.URL, strings.ReplaceAll(auth, "IDP", f.URL+"/idp"))
}

func TestOIDCLoginIsRenewed(t *testing.T) {
	for method, test := range map[string]struct {
		auth   string
		grants int32
	}{
		"v3oidcpassword":          {"discovery_endpoint: IDP/discovery, client_id: c, username: ann, password: hunter+1", 2},
		"v3oidcclientcredentials": {"access_token_endpoint: IDP/token, client_id: c, client_secret: hunter+1", 2},
		"v3oidcaccesstoken":       {"access_token: hunter-bearer", 0},
	} {
		t.Run(method, func(t *testing.T) {
			f := newFederation(t)
			f.outages.Store(1)
			var log bytes.Buffer
			// A login is no write, so it needs no lease.
			ctx := cloud.WithGate(t.Context(), func() error { return fmt.Errorf("the lease is lost") })
			driver, err := openstack.Connect(ctx, openstack.Config{
				CloudsYAML: f.entry(method, test.auth), Log: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
			})
			if err != nil || driver.Traits().Project.ID != sandbox.DemoProjectID {
				t.Fatalf("not logged in to project demo: %v", err)
			}
			f.box.ExpireTokens()
			if _, err := driver.List(ctx, "network", "app"); err != nil || f.grants.Load() != test.grants {
				t.Errorf("after the token expired: %v, with %d grants; want %d", err, f.grants.Load(), test.grants)
			}
			if strings.Contains(log.String(), "hunter") {
				t.Errorf("the log holds a secret:\n%s", &log)
			}
		})
	}
}

func TestOIDCRefusals(t *testing.T) {
	f := newFederation(t)
	const ann = "client_id: c, username: ann, "
	for refusal, entry := range map[string][]byte{
		"answered invalid_grant":             f.entry("v3oidcpassword", ann+"password: hunter2, access_token_endpoint: IDP/token"),
		"gave no id_token":                   f.entry("v3oidcpassword", ann+"password: hunter+1, access_token_endpoint: IDP/token, access_token_type: id_token"),
		"/idp/missing":                       f.entry("v3oidcpassword", ann+"password: hunter+1, discovery_endpoint: IDP/missing"),
		"needs the grant client_credentials": f.entry("v3oidcclientcredentials", "client_id: c, client_secret: hunter+1, discovery_endpoint: IDP/discovery"),
		"protocols/openid/auth: Found (302)": f.entry("v3oidcaccesstoken", "access_token: hunter-expired"),
	} {
		_, err := openstack.Connect(t.Context(), openstack.Config{CloudsYAML: entry})
		wantError(t, err, refusal)
		if cloud.ClassOf(err) != cloud.Blocked || strings.Contains(fmt.Sprint(err), "hunter") {
			t.Errorf("the error must block and hold no secret: class %d, %v", cloud.ClassOf(err), err)
		}
	}
}
