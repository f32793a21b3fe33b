// Package credentials reads a clouds.yaml entry, or the variables of an openrc, as the openstack client reads them.
//
// A setting that decides who logs in, where, or how securely is either honoured or refused by name. So is one
// that the client would overlook, or that another setting contradicts, since its author meant something by it.
//
// Gophercloud's reader does not suffice. It overlooks regions, per-service settings and OIDC, reads YAML 1.2
// where the client reads 1.1, and consults the environment and opens files even for a Secret's contents.
package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"os"
)

// Source says where the credentials are.
type Source struct {
	// Cloud names an entry of clouds.yaml. Without it, OS_CLOUD or the other OS_* variables apply.
	Cloud string
	// Region is what --os-region-name is to the client.
	Region string
	// CloudsYAML, when set, is the only source: no file or variable is read.
	CloudsYAML []byte
	// CACert is PEM text that takes the place of the entry's cacert.
	CACert []byte
}

// Credentials say how to log in, and which endpoints to use afterwards.
type Credentials struct {
	Login Login
	// Services has an element for each service that Berth uses and the entry does not turn off, by its official type.
	Services map[string]Service
	TLS      TLS
}

// Load reads the credentials. Its errors hold no secret.
func Load(source Source) (*Credentials, error) {
	if source.CloudsYAML != nil {
		return fromSecret(source)
	}
	source.Cloud = cmp.Or(source.Cloud, os.Getenv("OS_CLOUD"))
	source.Region = cmp.Or(source.Region, os.Getenv("OS_REGION_NAME"))
	if source.Cloud == "" {
		return fromVariables(source)
	}
	files, err := findFiles()
	if err != nil {
		return nil, err
	}
	if files.clouds.path == "" && files.secure.path == "" {
		return nil, fmt.Errorf("cloud %q: there is no clouds.yaml in the working directory, ~/.config/openstack or /etc/openstack; set OS_CLIENT_CONFIG_FILE", source.Cloud)
	}
	return fromEntry(files, source)
}

func fromSecret(source Source) (*Credentials, error) {
	only, err := parseFile("clouds.yaml", source.CloudsYAML)
	if err != nil {
		return nil, err
	}
	files := files{clouds: only, public: func() (file, error) { return only, nil }}
	if names := files.names(); source.Cloud == "" && len(names) == 1 {
		source.Cloud = names[0]
	}
	return fromEntry(files, source)
}

func fromEntry(files files, source Source) (*Credentials, error) {
	s := &settings{}
	s.readEntry(files, source.Cloud, source.Region)
	if source.CloudsYAML == nil {
		s.addVariables()
	}
	c, err := s.credentials(source)
	if err != nil {
		return nil, fmt.Errorf("%s: cloud %q: %w", cmp.Or(files.clouds.path, files.secure.path), source.Cloud, err)
	}
	return c, nil
}

func fromVariables(source Source) (*Credentials, error) {
	if os.Getenv("OS_AUTH_URL") == "" {
		return nil, errors.New("there are no OpenStack credentials: name an entry of clouds.yaml (openstack.cloud, --cloud or OS_CLOUD), or set OS_AUTH_URL and the other OS_* variables")
	}
	s := &settings{values: map[string]value{"region_name": literal("the region", source.Region)}}
	s.addVariables()
	s.checkOverlookedVariables()
	c, err := s.credentials(source)
	if err != nil {
		return nil, fmt.Errorf("the OS_* variables: %w", err)
	}
	return c, nil
}

func (s *settings) credentials(source Source) (*Credentials, error) {
	if s.err != nil {
		return nil, s.err
	}
	for _, key := range sortedKeys(unsupported) {
		if v := s.values[key]; v.isSet() {
			s.fail("%s is not supported: %s", v.name, unsupported[key])
		}
	}
	c := &Credentials{Login: s.login(), Services: s.services(), TLS: s.tls(source)}
	return c, s.err
}

// unsupported has the settings that Berth cannot honour, each with the way out.
var unsupported = map[string]string{
	"system_scope":      "a stack lives in a project; remove it, and set project_name or project_id",
	"service_provider":  "Berth does not log in through a second Keystone; create an application credential on the remote cloud",
	"idp_otp_key":       "Berth cannot ask for a one-time password; use an application credential",
	"passcode":          "Berth cannot renew a login that needs a one-time password; use an application credential",
	"endpoint":          "name the service, as in network_endpoint_override",
	"endpoint_override": "name the service, as in network_endpoint_override",
	"vendor_hook":       "Berth cannot run the vendor's Python code; remove it",
}
