package openstack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// credentials is one entry of clouds.yaml. Gophercloud's own reader will not do:
// it consults the environment and opens files even for a Secret's contents.
type credentials struct {
	Profile      string `yaml:"profile"`
	Cloud        string `yaml:"cloud"`
	AuthType     string `yaml:"auth_type"`
	Auth         login  `yaml:"auth"`
	Outside      login  `yaml:",inline"`
	Region       string `yaml:"region_name"`
	Interface    string `yaml:"interface"`
	EndpointType string `yaml:"endpoint_type"`
	Verify       string `yaml:"verify"`
	Insecure     string `yaml:"insecure"`
	CACert       string `yaml:"cacert"`
	Cert         string `yaml:"cert"`
	Key          string `yaml:"key"`

	NetworkEndpoint      string `yaml:"network_endpoint_override"`
	ComputeEndpoint      string `yaml:"compute_endpoint_override"`
	ImageEndpoint        string `yaml:"image_endpoint_override"`
	BlockStorageEndpoint string `yaml:"block_storage_endpoint_override"`
	LoadBalancerEndpoint string `yaml:"load_balancer_endpoint_override"`
}

type login struct {
	URL               string `yaml:"auth_url"`
	Token             string `yaml:"token"`
	Username          string `yaml:"username"`
	UserID            string `yaml:"user_id"`
	Password          string `yaml:"password"`
	CredentialID      string `yaml:"application_credential_id"`
	CredentialName    string `yaml:"application_credential_name"`
	CredentialSecret  string `yaml:"application_credential_secret"`
	ProjectID         string `yaml:"project_id"`
	ProjectName       string `yaml:"project_name"`
	TenantID          string `yaml:"tenant_id"`
	TenantName        string `yaml:"tenant_name"`
	TrustID           string `yaml:"trust_id"`
	UserDomainID      string `yaml:"user_domain_id"`
	UserDomainName    string `yaml:"user_domain_name"`
	ProjectDomainID   string `yaml:"project_domain_id"`
	ProjectDomainName string `yaml:"project_domain_name"`
	DomainID          string `yaml:"domain_id"`
	DomainName        string `yaml:"domain_name"`
	DefaultDomain     string `yaml:"default_domain"`
}

type cloudsFile struct {
	Clouds   map[string]yaml.Node `yaml:"clouds"`
	Profiles map[string]yaml.Node `yaml:"public-clouds"`
}

func loadCredentials(config Config) (*credentials, error) {
	if config.CloudsYAML != nil {
		var file cloudsFile
		if err := yaml.Unmarshal(config.CloudsYAML, &file); err != nil {
			return nil, fmt.Errorf("clouds.yaml: %w", err)
		}
		if names := slices.Collect(maps.Keys(file.Clouds)); config.Cloud == "" && len(names) == 1 {
			config.Cloud = names[0]
		}
		return mergeEntry(config.Cloud, file, cloudsFile{}, file)
	}
	name := cmp.Or(config.Cloud, os.Getenv("OS_CLOUD"))
	if name == "" {
		return credentialsFromEnvironment()
	}
	clouds, path, cloudsErr := readCloudsFile("clouds", os.Getenv("OS_CLIENT_CONFIG_FILE"), "")
	secure, _, secureErr := readCloudsFile("secure", os.Getenv("OS_CLIENT_SECURE_FILE"), path)
	public, _, publicErr := readCloudsFile("clouds-public", "", path)
	if err := errors.Join(cloudsErr, secureErr, publicErr); err != nil {
		return nil, err
	}
	if path == "" {
		return nil, fmt.Errorf("cloud %q: there is no clouds.yaml in the working directory, ~/.config/openstack or /etc/openstack; set OS_CLIENT_CONFIG_FILE", name)
	}
	c, err := mergeEntry(name, clouds, secure, public)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	// The environment only fills gaps, so that a stray variable cannot move a stack.
	c.Auth.Password = cmp.Or(c.Auth.Password, os.Getenv("OS_PASSWORD"))
	c.Region = cmp.Or(c.Region, os.Getenv("OS_REGION_NAME"))
	c.CACert = cmp.Or(c.CACert, os.Getenv("OS_CACERT"))
	return c, nil
}

// readCloudsFile reads the named file, or else the first that the usual places hold. The path is empty if there is none.
func readCloudsFile(base, named, beside string) (file cloudsFile, path string, err error) {
	home, _ := os.UserHomeDir()
	folders := []string{".", filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "openstack"), "/etc/openstack"}
	if beside != "" {
		folders = slices.Insert(folders, 0, filepath.Dir(beside))
	}
	paths := []string{named}
	if named == "" {
		paths = nil
		for _, folder := range folders {
			paths = append(paths, filepath.Join(folder, base+".yaml"), filepath.Join(folder, base+".yml"))
		}
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) && named == "" {
			continue
		}
		if err == nil {
			err = yaml.Unmarshal(data, &file)
		}
		if err != nil {
			return file, "", fmt.Errorf("%s: %w", path, err)
		}
		return file, path, nil
	}
	return file, "", nil
}

// mergeEntry lays an entry over its profile, and secure.yaml's over both.
func mergeEntry(name string, clouds, secure, public cloudsFile) (*credentials, error) {
	entry, found := clouds.Clouds[name]
	if !found {
		return nil, fmt.Errorf("there is no cloud %q; set openstack.cloud to one of %q", name, slices.Sorted(maps.Keys(clouds.Clouds)))
	}
	var own, merged credentials
	err := entry.Decode(&own)
	profile := cmp.Or(own.Profile, own.Cloud)
	for _, layer := range []yaml.Node{public.Profiles[profile], entry, secure.Clouds[name]} {
		if !layer.IsZero() {
			err = cmp.Or(err, layer.Decode(&merged))
		}
	}
	switch {
	case err != nil:
		// The decoder's message quotes values, which may be secrets.
		return nil, fmt.Errorf("cloud %q, at line %d: it and its auth must be mappings, and their settings single values", name, entry.Line)
	case profile != "" && merged.Auth.URL == "":
		return nil, fmt.Errorf("cloud %q: no clouds-public.yaml has its profile %q; add that, or auth.auth_url", name, profile)
	}
	return &merged, nil
}

// credentialsFromEnvironment reads OS_NAME as clouds.yaml's setting of that name.
func credentialsFromEnvironment() (*credentials, error) {
	settings := yaml.Node{Kind: yaml.MappingNode}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if setting, ok := strings.CutPrefix(name, "OS_"); ok && setting != "AUTH" {
			settings.Content = append(settings.Content,
				&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToLower(setting)},
				&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value})
		}
	}
	var c credentials
	if err := settings.Decode(&c); err != nil {
		return nil, fmt.Errorf("reading the OS_* variables: %w", err)
	}
	if c.Auth = c.Outside; c.Auth.URL == "" {
		return nil, errors.New("there are no OpenStack credentials: name an entry of clouds.yaml (openstack.cloud, --cloud or OS_CLOUD), or set OS_AUTH_URL and the other OS_* variables")
	}
	return &c, nil
}
