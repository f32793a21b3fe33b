package credentials

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"
)

// TLS says whom to trust, and which certificate to show.
type TLS struct {
	insecure, mayReadFiles bool
	authority, cert, key   pemSource
}

// pemSource is PEM text or a path, and the setting that it came from.
type pemSource struct{ setting, text string }

func (s *settings) tls(source Source) TLS {
	pem := func(v value) pemSource { return pemSource{v.name, s.expand(v)} }
	t := TLS{
		mayReadFiles: source.CloudsYAML == nil,
		authority:    pem(s.values["cacert"]), cert: pem(s.values["cert"]), key: pem(s.first("key", "cert")),
	}
	if v := s.values["verify"]; v.isSet() && strings.ContainsAny(v.node.Value, `/\.`) {
		s.fail("%s must be true or false; name a private CA in cacert", v.name)
	}
	t.insecure = !s.flag(s.values["verify"], true)
	// This alone is a boolean to the client when it is quoted.
	if v := s.values["insecure"]; v.isSet() && !strings.EqualFold(v.node.Value, "false") && s.flag(v, false) {
		t.insecure = true
	}
	if source.CACert != nil {
		if t.authority = (pemSource{"cacert", string(source.CACert)}); len(source.CACert) > 0 && !strings.Contains(t.authority.text, pemStart) {
			s.fail("cacert holds no PEM certificate")
		}
	}
	// The client's HTTP library falls back on these.
	for _, name := range []string{"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		if t.mayReadFiles && t.authority.text == "" {
			t.authority = pemSource{name, os.Getenv(name)}
		}
	}
	return t
}

const pemStart = "-----BEGIN"

// Config reads the certificates.
func (t TLS) Config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: t.insecure}
	if !t.insecure && t.authority.text != "" {
		authority, err := t.read(t.authority)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, fmt.Errorf("%s holds no PEM certificate", t.authority.setting)
		}
	}
	if t.cert.text == "" {
		return config, nil
	}
	cert, certErr := t.read(t.cert)
	key, keyErr := t.read(t.key)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("%s and its key: %w", t.cert.setting, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

func (t TLS) read(source pemSource) ([]byte, error) {
	if strings.Contains(source.text, pemStart) {
		return []byte(source.text), nil
	}
	if !t.mayReadFiles {
		return nil, fmt.Errorf("%s names a file, which these credentials may not read; put the PEM text there instead", source.setting)
	}
	path, err := expandHome(source.text)
	var data []byte
	if err == nil {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.setting, err)
	}
	return data, nil
}

// expandHome replaces a leading ~ or ~user.
func expandHome(path string) (string, error) {
	rest, found := strings.CutPrefix(filepath.ToSlash(path), "~")
	if !found {
		return path, nil
	}
	name, rest, _ := strings.Cut(rest, "/")
	if name == "" {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	owner, err := user.Lookup(name)
	if err != nil {
		return "", err
	}
	return filepath.Join(owner.HomeDir, rest), nil
}
