package openstack_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

// isolate hides the developer's own credentials, and returns the working directory.
func isolate(t *testing.T) string {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") {
			t.Setenv(name, "")
		}
	}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("REQUESTS_CA_BUNDLE", "")
	t.Setenv("CURL_CA_BUNDLE", "")
	folder := t.TempDir()
	t.Chdir(folder)
	return folder
}

func TestCredentials(t *testing.T) {
	fill := strings.NewReplacer("URL", baseURL+"/identity/v3", "BARE", baseURL+"/identity", "PASSWORD", sandbox.Password, "PROJECT", sandbox.DemoProjectID).Replace
	const demo = "auth_url: URL, username: demo, password: PASSWORD, project_name: demo"
	for name, test := range map[string]struct {
		config     openstack.Config
		secret     string
		files, env map[string]string
		refusal    string
	}{
		"the only cloud of a Secret":    {secret: "{a: {auth: {" + demo + "}}}"},
		"an auth_url without a version": {secret: "{a: {auth: {auth_url: BARE, username: demo, password: PASSWORD, project_id: PROJECT}}}"},
		"a domain by both ID and name":  {secret: "{a: {auth: {" + demo + ", user_domain_id: default, user_domain_name: Default}}}"},
		"an application credential beside a project and a password": {
			secret: "{a: {auth_type: v3applicationcredential, auth: {auth_url: URL, project_name: demo, password: wrong, application_credential_id: demo-credential, application_credential_secret: PASSWORD}}}",
		},
		"a region's own project": {
			config: openstack.Config{Region: sandbox.Region},
			secret: "{a: {auth: {auth_url: URL, username: other, password: PASSWORD, project_name: other}, regions: [Mars, {name: RegionOne, values: {auth: {username: demo, project_name: demo}}}]}}",
		},
		"a Secret ignores the environment": {secret: "{a: {auth: {" + demo + "}}}", env: map[string]string{"OS_CLOUD": "b", "OS_REGION_NAME": "Mars", "OS_CACERT": "missing.pem"}},
		"a profile and secure.yaml": {config: openstack.Config{Cloud: "a"}, files: map[string]string{
			"clouds.yaml":        "clouds: {a: {profile: vendor, auth: {username: demo, project_name: demo}}}",
			"secure.yaml":        "clouds: {a: {auth: {password: PASSWORD}}}",
			"clouds-public.yaml": "public-clouds: {vendor: {auth: {auth_url: URL, username: nobody}}}",
		}},
		"OS_CLOUD with the password in the environment": {
			files: map[string]string{"elsewhere.yaml": "clouds: {a: {auth: {auth_url: URL, username: demo, project_name: demo}}}"},
			env:   map[string]string{"OS_CLOUD": "a", "OS_CLIENT_CONFIG_FILE": "elsewhere.yaml", "OS_PASSWORD": "PASSWORD"},
		},
		"variables alone": {env: map[string]string{"OS_AUTH_URL": "URL", "OS_USERNAME": "demo", "OS_PASSWORD": "PASSWORD", "OS_PROJECT_NAME": "demo", "OS_USER_DOMAIN_NAME": "Default"}},

		"nothing":                          {refusal: "there are no OpenStack credentials"},
		"an unknown cloud":                 {config: openstack.Config{Cloud: "b"}, secret: "{a: {auth: {" + demo + "}}}", refusal: `no cloud "b"; set openstack.cloud to one of ["a"]`},
		"a wrong password":                 {secret: "{a: {auth: {auth_url: URL, username: demo, password: hunter2, project_name: demo}}}", refusal: "check the credentials"},
		"a malformed entry":                {secret: "{a: {auth: hunter2}}", refusal: "auth, at line 1, must be a mapping"},
		"another project":                  {config: openstack.Config{ProjectID: sandbox.OtherProjectID}, secret: "{a: {auth: {" + demo + "}}}", refusal: "the stack's projectID is " + sandbox.OtherProjectID},
		"an unknown region":                {config: openstack.Config{Region: "Mars"}, secret: "{a: {auth: {" + demo + "}}}", refusal: `network endpoint in region "Mars"`},
		"a login in a browser":             {secret: "{a: {auth_type: v3oidcauthcode, auth: {" + demo + "}}}", refusal: "auth_type v3oidcauthcode is not supported"},
		"no project":                       {secret: "{a: {auth: {auth_url: URL, username: demo, password: PASSWORD}}}", refusal: "add project_name or project_id"},
		"a service that the catalog lacks": {secret: "{a: {image_interface: admin, auth: {" + demo + "}}}", refusal: "check image_interface"},
		"an application credential of another project than the entry's": {
			secret: "{a: {auth: {auth_url: URL, project_name: other, application_credential_id: demo-credential, application_credential_secret: PASSWORD}}}", refusal: "project_name names another",
		},
		"a revoked application credential": {
			secret: "{a: {auth: {auth_url: URL, application_credential_id: gone, application_credential_secret: hunter2}}}", refusal: "cannot log in",
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := isolate(t)
			for file, content := range test.files {
				if err := os.WriteFile(filepath.Join(folder, file), []byte(fill(content)), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			for variable, value := range test.env {
				t.Setenv(variable, fill(value))
			}
			if test.secret != "" {
				test.config.CloudsYAML = []byte(fill("clouds: " + test.secret))
			}
			test.config.Transport = wire.Direct(sandbox.New(sandbox.Options{Bare: true}))
			driver, err := openstack.Connect(t.Context(), test.config)
			if test.refusal == "" {
				if err != nil || driver.Traits().Project.ID != sandbox.DemoProjectID {
					t.Fatalf("not logged in to project demo: %v", err)
				}
				return
			}
			wantError(t, err, test.refusal)
			if cloud.ClassOf(err) != cloud.Blocked || strings.Contains(fmt.Sprint(err), "hunter2") {
				t.Errorf("the error must block and hold no secret: class %d, %v", cloud.ClassOf(err), err)
			}
		})
	}
}

func TestPrivateCA(t *testing.T) {
	folder := isolate(t)
	box := sandbox.New(sandbox.Options{Bare: true})
	site := httptest.NewUnstartedServer(box)
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})
	entry := func(extra string) []byte {
		return fmt.Appendf(nil, "clouds: {a: {%s auth: {auth_url: %s/identity/v3, username: demo, password: %s, project_name: demo}}}", extra, site.URL, sandbox.Password)
	}
	for file, content := range map[string][]byte{"ca.pem": authority, "clouds.yaml": entry("cacert: ca.pem,")} {
		if err := os.WriteFile(filepath.Join(folder, file), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, config := range map[string]openstack.Config{
		"a file":          {Cloud: "a"},
		"a Secret's key":  {CloudsYAML: entry("cacert: /etc/ca.pem,"), CACert: authority},
		"inline":          {CloudsYAML: entry(fmt.Sprintf("cacert: %q,", authority))},
		"no verification": {CloudsYAML: entry("verify: false,")},
	} {
		if _, err := openstack.Connect(t.Context(), config); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	_, err := openstack.Connect(t.Context(), openstack.Config{CloudsYAML: entry("")})
	wantError(t, err, "name the cloud's CA in cacert")
	_, err = openstack.Connect(t.Context(), openstack.Config{CloudsYAML: entry("cacert: ca.pem,")})
	wantError(t, err, "cacert names a file, which these credentials may not read")
}
