package credentials_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/berth/berth/internal/cloud/openstack/credentials"
)

// The package test/credentials holds these readings to the openstack client's.

const login = "auth_url: 'https://id.example/v3', username: ann, password: hunter2, project_name: shop"

type files = map[string]string

// load reads cloud a in a home of its own, which is also the parent of the working directory.
func load(t *testing.T, source credentials.Source, content files, variables ...string) (*credentials.Credentials, error) {
	home := t.TempDir()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") || strings.HasPrefix(name, "XDG_") || strings.HasSuffix(name, "_CA_BUNDLE") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", home)
	for _, variable := range variables {
		name, text, _ := strings.Cut(variable, "=")
		t.Setenv(name, text)
	}
	write := func(name, text string) {
		path := filepath.Join(home, "work", name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	write("empty", "")
	for name, text := range content {
		write(name, text)
	}
	t.Chdir(filepath.Join(home, "work"))
	return credentials.Load(source)
}

func entry(settings string) files { return files{"clouds.yaml": "clouds: {a: {" + settings + "}}"} }

func TestReadings(t *testing.T) {
	type got = *credentials.Credentials
	project := func(c got) any { return c.Login.Project.Name }
	secret := func(c got) any { return c.Login.Secret }
	insecure := func(c got) any {
		config, err := c.TLS.Config()
		return err == nil && config.InsecureSkipVerify
	}
	const regions = "auth: {" + login + "}, regions: [One, {name: Two, values: {auth: {project_name: two}}}]"
	for name, test := range map[string]struct {
		files     files
		variables []string
		read      func(got) any
		want      any
	}{
		"the first region":             {entry(regions), nil, func(c got) any { return c.Services["network"].Region }, "One"},
		"a region's values":            {entry(regions), []string{"OS_REGION_NAME=Two"}, project, "two"},
		"verify: no":                   {entry("verify: no, auth: {" + login + "}"), nil, insecure, true},
		"insecure: Off":                {entry("insecure: Off, auth: {" + login + "}"), nil, insecure, false},
		"OS_INSECURE beside an entry":  {entry("auth: {" + login + "}"), []string{"OS_INSECURE=true"}, insecure, false},
		"a number as the password":     {entry("password: 1234, auth: {auth_url: 'http://id', user_id: u}"), nil, secret, "1234"},
		"OS_PASSWORD over the entry's": {entry("auth: {" + login + "}"), []string{"OS_PASSWORD=new"}, secret, "new"},
		"dashes and an alias":          {entry("auth: {auth-url: 'http://id', user-id: u, password: p, tenant-name: old}"), nil, project, "old"},
		"a merge key":                  {files{"clouds.yaml": "x: &x {" + login + "}\nclouds: {a: {auth: {project_name: own, <<: *x}}}"}, nil, project, "own"},
		"JSON in the home":             {files{"../.config/openstack/clouds.json": `{"clouds": {"a": {"auth": {"auth_url": "http://id", "user_id": "u", "password": "no"}}}}`}, nil, secret, "no"},
		"a path that looks like a version": {
			entry("region_name: dev3, auth: {auth_url: 'http://id/{region_name}/v3/', user_id: u, password: p}"), nil, func(c got) any { return c.Login.URL }, "http://id/dev3/",
		},
		"a service's own settings": {
			entry("interface: internal, region_name: One, volumev3_region_name: Two, volume_endpoint_type: adminURL, auth: {" + login + "}"), nil,
			func(c got) any {
				return []string{c.Services["image"].Interfaces[0], c.Services["block-storage"].Interfaces[0], c.Services["block-storage"].Region}
			},
			[]string{"internal", "admin", "Two"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, err := load(t, credentials.Source{Cloud: "a"}, test.files, test.variables...)
			if err != nil {
				t.Fatal(err)
			}
			if got := test.read(c); !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestRefusalsNameTheKeyAndNoSecret(t *testing.T) {
	const auth = "auth: {" + login + "}, "
	password := func(text string) files { return entry("auth: {auth_url: 'http://id', user_id: u, " + text + "}") }
	for refusal, test := range map[string]struct {
		files     files
		variables []string
	}{
		"is not in regions":                            {entry(auth + "regions: [One]"), []string{"OS_REGION_NAME=Two"}},
		`region_name is "Two", but regions`:            {entry(auth + "regions: [One, Two], region_name: Two"), nil},
		"regions[0] must have a name":                  {entry(auth + "regions: [{name: One, auth: {}}]"), nil},
		"OS_PROJECT_ID would override":                 {entry(auth), []string{"OS_PROJECT_ID=1"}},
		"OS_AUTH_URL would override":                   {entry(auth), []string{"OS_AUTH_URL=https://other.example"}},
		"OS_CLIENT_SECURE_FILE":                        {entry(auth), []string{"OS_CLIENT_SECURE_FILE=missing"}},
		"auth.password and password disagree":          {entry(auth + "password: hunter3"), nil},
		"system_scope is not supported":                {entry(auth + "system_scope: all"), nil},
		`profile "ovh"`:                                {entry(auth + "profile: ovh"), nil},
		"verify must be true or false, without quotes": {entry(auth + "verify: 'false'"), nil},
		"overlooks default_domain":                     {entry(auth + "default_domain: corp"), nil},
		"placeholder {password}":                       {entry(auth + "image_endpoint_override: 'http://{password}'"), nil},
		"auth.auth_url must be an http":                {entry("auth: {auth_url: 'http://ann:hunter2@id', user_id: u, password: p}"), nil},
		"auth.password, at line 1, is a number":        {password("password: 0123"), nil},
		"auth.password, at line 1, has a YAML tag":     {password("password: !vault hunter2"), nil},
		"auth.password, at line 1, must be a single":   {password("password: [hunter2]"), nil},
		"names no anchor":                              {password("password: *hunter2"), nil},
		"unknown key at line 1":                        {password("password: a,hunter"), nil},
		"auth.projct_id":                               {password("password: p, projct_id: x"), nil},
		`"password" already defined`:                   {password("password: hunter2, password: hunter3"), nil},
		"a second YAML document":                       {files{"clouds.yaml": "clouds: {}\n---\nclouds: {}"}, nil},
	} {
		t.Run(refusal, func(t *testing.T) {
			_, err := load(t, credentials.Source{Cloud: "a"}, test.files, test.variables...)
			if err == nil || !strings.Contains(err.Error(), refusal) || strings.Contains(err.Error(), "hunter") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSecretReadsNoFileOrVariable(t *testing.T) {
	source := credentials.Source{CloudsYAML: []byte(entry("auth: {" + login + "}")["clouds.yaml"])}
	alone, err := load(t, source, nil)
	if err != nil {
		t.Fatal(err)
	}
	around := files{"secure.yaml": "clouds: {a: {verify: false}}", "clouds-public.yaml": "public-clouds: {p: {}}", "../ca.pem": ""}
	beside, err := load(t, source, around, "OS_CLOUD=b", "OS_PASSWORD=x", "OS_REGION_NAME=x", "OS_DEFAULT_DOMAIN=x", "OS_INTERFACE=admin", "OS_CERT=x", "REQUESTS_CA_BUNDLE=x")
	if err != nil || !reflect.DeepEqual(alone, beside) {
		t.Errorf("got %+v, %v; want %+v", beside, err, alone)
	}
	for setting, refusal := range map[string]string{"profile: p": `profile "p"`, "cacert: ~/ca.pem": "may not read", "cert: empty": "may not read"} {
		c, err := load(t, credentials.Source{CloudsYAML: []byte(entry(setting + ", auth: {" + login + "}")["clouds.yaml"])}, around)
		if err == nil {
			_, err = c.TLS.Config()
		}
		if err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func TestAnyEncoding(t *testing.T) {
	const text = "clouds:\n  a:\n    auth:\n      auth_url: http://id\n      user_id: u\n      password: pässword\n"
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, saved := range []string{windows, "\ufeff" + text, wide, "---\n" + text + "---\n"} {
		if c, err := credentials.Load(credentials.Source{CloudsYAML: []byte(saved)}); err != nil || c.Login.Secret != "pässword" {
			t.Errorf("%q: got %+v, %v", saved, c, err)
		}
	}
}

func FuzzSecret(f *testing.F) {
	f.Add([]byte(entry("auth: {" + login + "}, regions: [One, {name: Two, values: {verify: no}}]")["clouds.yaml"]))
	f.Add([]byte("clouds: &a {a: {<<: *a, auth: *a, regions: [*a]}}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := credentials.Load(credentials.Source{CloudsYAML: append([]byte{}, data...)})
		if err == nil && (c.Login.Method == "" || !strings.HasPrefix(strings.ToLower(c.Login.URL), "http")) {
			t.Errorf("accepted %+v", c.Login)
		}
	})
}
