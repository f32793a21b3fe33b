package credentials

import (
	"cmp"
	"net/url"
	"strings"
)

// Method is a way to log in.
type Method string

// The methods that Berth has.
const (
	Password              Method = "password"
	Token                 Method = "token"
	ApplicationCredential Method = "v3applicationcredential"
	OIDCPassword          Method = "v3oidcpassword"
	OIDCClientCredentials Method = "v3oidcclientcredentials"
	OIDCAccessToken       Method = "v3oidcaccesstoken"
)

var methods = map[string]Method{
	"password": Password, "v3password": Password, "token": Token, "v3token": Token,
	"applicationcredential": ApplicationCredential, "v3applicationcredential": ApplicationCredential,
	"v3oidcpassword": OIDCPassword, "v3oidcclientcredentials": OIDCClientCredentials, "v3oidcaccesstoken": OIDCAccessToken,
}

// Reference names something in Keystone. It has an ID or a name, never both.
type Reference struct{ ID, Name string }

// Login says who logs in, and to which project. Only the fields that its method uses are set.
type Login struct {
	// URL is Keystone's root, with no version and with a final slash.
	URL    string
	Method Method
	// Secret is the password, the token, the application credential's secret or the access token.
	Secret                 string
	User, UserDomain       Reference
	Credential             Reference
	Project, ProjectDomain Reference
	TrustID                string
	OIDC                   OIDC
}

// OIDC says how to get a token from an identity provider, and under which names Keystone knows that provider.
type OIDC struct {
	Provider, Protocol               string
	ClientID, ClientSecret, Scope    string
	DiscoveryEndpoint, TokenEndpoint string
	// TokenType is the field of the provider's reply that Keystone wants.
	TokenType string
}

// defaultDomainVariable is kept apart from the entry's default_domain, because the client heeds only the variable.
const defaultDomainVariable = "OS-default-domain"

func (s *settings) login() Login {
	l := Login{Method: s.method(), TrustID: s.text("trust_id"), Project: s.reference("project_id", "project_name")}
	need := func(keys ...string) string {
		if !s.has(keys...) {
			s.fail("auth_type %s needs %s; set it under auth, in secure.yaml or as OS_%s", l.Method, strings.Join(keys, " or "), strings.ToUpper(keys[0]))
		}
		return s.textOf(s.first(keys...))
	}
	user := func() {
		need("username", "user_id")
		if l.User = s.reference("user_id", "username"); l.User.Name != "" {
			l.UserDomain = s.domain("user")
		}
	}
	need("auth_url")
	l.URL = identityRoot(s.address(s.values["auth_url"]))
	if v := s.values["identity_api_version"]; v.isSet() && strings.HasPrefix(v.node.Value, "2") {
		s.fail("%s is 2, and Berth speaks only version 3; set it to 3", v.name)
	}
	switch l.Method {
	case Password:
		user()
		l.Secret = need("password")
	case Token:
		l.Secret = need("token")
	case ApplicationCredential:
		need("application_credential_id", "application_credential_name")
		l.Secret = need("application_credential_secret")
		if l.Credential = s.reference("application_credential_id", "application_credential_name"); l.Credential.Name != "" {
			user()
		}
	default:
		l.OIDC = OIDC{Provider: need("identity_provider"), Protocol: need("protocol")}
		need("project_name", "project_id", "trust_id")
		if l.Method == OIDCAccessToken {
			l.Secret = need("access_token")
			break
		}
		need("discovery_endpoint", "access_token_endpoint")
		l.OIDC.DiscoveryEndpoint, l.OIDC.TokenEndpoint = s.address(s.values["discovery_endpoint"]), s.address(s.values["access_token_endpoint"])
		l.OIDC.ClientID, l.OIDC.ClientSecret = need("client_id"), s.text("client_secret")
		l.OIDC.Scope, l.OIDC.TokenType = cmp.Or(s.text("openid_scope"), "openid profile"), cmp.Or(s.text("access_token_type"), "access_token")
		if l.Method == OIDCPassword {
			l.User.Name, l.Secret = need("username"), need("password")
		}
	}
	if l.Project.Name != "" {
		l.ProjectDomain = s.domain("project")
	}
	project, domain := s.first("project_id", "project_name"), s.first("domain_id", "domain_name")
	switch {
	case l.TrustID != "" && (project.isSet() || l.Method == ApplicationCredential):
		s.fail("%s and %s each choose a project; keep one", s.values["trust_id"].name, cmp.Or(project.name, "the application credential"))
	case domain.isSet() && !project.isSet() && l.TrustID == "" && l.Method != ApplicationCredential:
		s.fail("%s without a project logs in to a domain, and a stack lives in a project; add project_name or project_id", domain.name)
	}
	return l
}

// method takes a missing auth_type from the one secret that there is. The client would ask for a password.
func (s *settings) method() Method {
	name := s.text("auth_type")
	method, known := methods[name]
	switch {
	case name != "" && !known:
		s.fail("%s %s is not supported; use v3applicationcredential, password, token, v3oidcpassword, v3oidcclientcredentials or v3oidcaccesstoken", s.values["auth_type"].name, name)
	case name != "":
	case s.has("identity_provider"), s.has("password") && s.has("application_credential_secret"):
		s.fail("it is not clear which login %s is for; set auth_type", s.first("identity_provider", "application_credential_secret").name)
	case s.has("application_credential_secret"):
		method = ApplicationCredential
	case s.has("token") && !s.has("password"):
		method = Token
	default:
		method = Password
	}
	if plugin := s.values["auth_plugin"]; plugin.isSet() && methods[s.textOf(plugin)] != method {
		s.fail("the openstack client overlooks %s; write auth_type", plugin.name)
	}
	return method
}

func (s *settings) reference(idKey, nameKey string) Reference {
	if id := s.text(idKey); id != "" {
		return Reference{ID: id}
	}
	return Reference{Name: s.text(nameKey)}
}

// domain returns the domain of the user or of the project. An ID wins over a name, whichever setting it comes from.
func (s *settings) domain(of string) Reference {
	id, name := s.first(of+"_domain_id", "domain_id"), s.first(of+"_domain_name", "domain_name")
	fallback := s.first("default_domain_id", "default_domain_name")
	switch {
	case id.isSet():
		return Reference{ID: s.textOf(id)}
	case name.isSet():
		if other := s.values["default_domain_id"]; other.isSet() && !sameDomain("domain", other, name) {
			s.fail("the openstack client prefers %s to %s; keep one", other.name, name.name)
		}
		return Reference{Name: s.textOf(name)}
	}
	// Given identity_api_version 3 the client fills in its own default domain first. Otherwise it would fail without one.
	own := Reference{ID: cmp.Or(s.text(defaultDomainVariable), "default")}
	version := s.values["identity_api_version"]
	if fallback.isSet() && (!version.isSet() || version.node.Value != "3") {
		return s.reference("default_domain_id", "default_domain_name")
	}
	for _, v := range []value{fallback, s.values["default_domain"]} {
		if v.isSet() && !strings.EqualFold(s.textOf(v), own.ID) {
			s.fail("the openstack client overlooks %s, and takes the domain %q; write %s_domain_id or %[3]s_domain_name", v.name, own.ID, of)
		}
	}
	return own
}

// address reads a URL. An error does not quote it, since it may hold a password.
func (s *settings) address(v value) string {
	text := s.expand(v)
	parsed, err := url.Parse(identifiers.Replace(text))
	if text != "" && (err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil) {
		s.fail("%s must be an http or https URL, with no user or password in it", v.name)
	}
	return text
}

func identityRoot(address string) string {
	address = strings.TrimRight(address, "/")
	return strings.TrimSuffix(strings.TrimSuffix(address, "/v3"), "/v2.0") + "/"
}
