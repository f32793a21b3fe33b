package openstack

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
)

// domain returns the first ID or name that is set, never both, which Keystone's client refuses.
func (c *credentials) domain(of func(login) (id, name string)) (id, name string) {
	for _, l := range []login{c.Auth, c.Outside} {
		if id, name = of(l); id == "" && name == "" {
			id, name = l.DomainID, l.DomainName
		}
		if id != "" {
			return id, ""
		}
		if name != "" {
			return "", name
		}
	}
	return cmp.Or(c.Auth.DefaultDomain, c.Outside.DefaultDomain, "default"), ""
}

func (c *credentials) authOptions() (*gophercloud.AuthOptions, error) {
	a := c.Auth
	if a.URL == "" {
		return nil, errors.New("the credentials have no auth.auth_url")
	}
	options := &gophercloud.AuthOptions{IdentityEndpoint: a.URL, AllowReauth: true, UserID: a.UserID, Scope: &gophercloud.AuthScope{}}
	if a.UserID == "" {
		options.Username = a.Username
		options.DomainID, options.DomainName = c.domain(func(l login) (string, string) { return l.UserDomainID, l.UserDomainName })
	}
	switch method := strings.TrimPrefix(c.AuthType, "v3"); {
	case method == "applicationcredential" || method == "" && a.CredentialSecret != "":
		// It has its project in it, and Keystone refuses any scope beside it.
		options.ApplicationCredentialID, options.ApplicationCredentialName = a.CredentialID, a.CredentialName
		options.ApplicationCredentialSecret = a.CredentialSecret
		return options, nil
	case method == "token" || method == "" && a.Token != "" && a.Password == "":
		options = &gophercloud.AuthOptions{IdentityEndpoint: a.URL, TokenID: a.Token, Scope: options.Scope}
	case method == "password" || method == "":
		options.Password = a.Password
	default:
		return nil, fmt.Errorf("auth_type %s is not supported; use an application credential, a password or a token", c.AuthType)
	}
	switch scope, id, name := options.Scope, cmp.Or(a.ProjectID, a.TenantID), cmp.Or(a.ProjectName, a.TenantName); {
	case a.TrustID != "":
		scope.TrustID = a.TrustID
	case id != "":
		scope.ProjectID = id
	case name != "":
		scope.ProjectName = name
		scope.DomainID, scope.DomainName = c.domain(func(l login) (string, string) { return l.ProjectDomainID, l.ProjectDomainName })
	}
	return options, nil
}

func (c *credentials) tlsConfig(config Config) (*tls.Config, error) {
	pem := func(setting, value string) ([]byte, error) {
		switch {
		case value == "" || strings.Contains(value, "-----BEGIN"):
			return []byte(value), nil
		case config.CloudsYAML != nil:
			return nil, fmt.Errorf("%s names a file, which these credentials may not read; put the PEM text there instead", setting)
		}
		return os.ReadFile(value)
	}
	verify, err := strconv.ParseBool(cmp.Or(c.Verify, "true"))
	if err != nil {
		return nil, fmt.Errorf("verify is %q; write true or false, and name a private CA in cacert", c.Verify)
	}
	insecure, _ := strconv.ParseBool(c.Insecure)
	result := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: !verify || insecure}

	authority := config.CACert
	if authority == nil {
		if authority, err = pem("cacert", c.CACert); err != nil {
			return nil, err
		}
	}
	if len(authority) > 0 {
		if result.RootCAs = x509.NewCertPool(); !result.RootCAs.AppendCertsFromPEM(authority) {
			return nil, errors.New("cacert holds no PEM certificate")
		}
	}
	if c.Cert == "" {
		return result, nil
	}
	cert, certErr := pem("cert", c.Cert)
	key, keyErr := pem("key", cmp.Or(c.Key, c.Cert))
	pair, err := tls.X509KeyPair(cert, key)
	if err = cmp.Or(certErr, keyErr, err); err != nil {
		return nil, fmt.Errorf("client certificate: %w", err)
	}
	result.Certificates = []tls.Certificate{pair}
	return result, nil
}
