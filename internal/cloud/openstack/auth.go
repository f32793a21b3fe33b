package openstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack/credentials"
)

// authenticator gets tokens, at first and whenever one has expired.
type authenticator struct {
	credentials.Login
	// transport counts no request as a write, so that a login needs no lease and may be sent again.
	transport http.RoundTripper
}

// session is a token, and what Keystone says of it.
type session struct {
	client  *gophercloud.ProviderClient
	user    *tokens.User
	project *tokens.Project
	catalog *tokens.ServiceCatalog
}

func newClient(transport http.RoundTripper) *gophercloud.ProviderClient {
	client := &gophercloud.ProviderClient{HTTPClient: http.Client{Transport: transport}}
	client.UseTokenLock()
	client.UserAgent.Prepend("berth")
	return client
}

// logIn returns a session in a project.
func (a authenticator) logIn(ctx context.Context) (*session, error) {
	options := &gophercloud.AuthOptions{Scope: &gophercloud.AuthScope{
		ProjectID: a.Project.ID, ProjectName: a.Project.Name, DomainID: a.ProjectDomain.ID, DomainName: a.ProjectDomain.Name, TrustID: a.TrustID,
	}}
	user := func() {
		options.UserID, options.Username, options.DomainID, options.DomainName = a.User.ID, a.User.Name, a.UserDomain.ID, a.UserDomain.Name
	}
	var err error
	switch a.Method {
	case credentials.Password:
		user()
		options.Password = a.Secret
	case credentials.ApplicationCredential:
		user()
		options.ApplicationCredentialID, options.ApplicationCredentialName, options.ApplicationCredentialSecret = a.Credential.ID, a.Credential.Name, a.Secret
		// It has its project in it, and Keystone refuses any scope beside it.
		options.Scope = &gophercloud.AuthScope{}
	case credentials.Token:
		options.TokenID = a.Secret
	default:
		if options.TokenID, err = a.federatedToken(ctx); err != nil {
			return nil, err
		}
	}
	s, err := a.open(ctx, options)
	switch {
	case err != nil:
		return nil, err
	case s.project == nil:
		return nil, cloud.Errorf(cloud.Blocked, "the credentials are for no project; add project_name or project_id")
	case a.Method == credentials.ApplicationCredential && !matches(a.Project, s.project):
		return nil, cloud.Errorf(cloud.Blocked, "the application credential is for project %s (%s), and project_id or project_name names another; remove those", s.project.ID, s.project.Name)
	case a.Method == credentials.Token && *options.Scope == gophercloud.AuthScope{}:
		return s, a.checkDefaultProject(ctx, s)
	}
	return s, nil
}

// start logs in for the first time.
func (a authenticator) start(ctx context.Context) (s *session, err error) {
	err = persist(ctx, func() error {
		s, err = a.logIn(ctx)
		if classified, ok := errors.AsType[*cloud.Error](err); ok {
			return classified
		}
		return loginError(err)
	})
	return s, err
}

func matches(named credentials.Reference, project *tokens.Project) bool {
	return named == credentials.Reference{} || named.ID == project.ID || strings.EqualFold(named.Name, project.Name)
}

// checkDefaultProject refuses a token that the openstack client, given no project, would trade for one in another project.
func (a authenticator) checkDefaultProject(ctx context.Context, own *session) error {
	project, err := tokens.Create(ctx, a.identity(), &tokens.AuthOptions{TokenID: a.Secret}).ExtractProject()
	if status := statusOf(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
		// Keystone may forbid such a trade.
		return nil
	}
	if err == nil && project != nil && project.ID != own.project.ID {
		return cloud.Errorf(cloud.Blocked, "the token is for project %s, and its user's default project is %s; choose with project_id", own.project.ID, project.ID)
	}
	return err
}

// identity returns a client for Keystone. Gophercloud's own would cut a path such as /dev3/identity at what looks like a version.
func (a authenticator) identity() *gophercloud.ServiceClient {
	return &gophercloud.ServiceClient{ProviderClient: newClient(a.transport), Endpoint: a.URL + "v3/"}
}

// open gets a token. One that it is given with no scope is looked up instead, so that it keeps its project.
func (a authenticator) open(ctx context.Context, options *gophercloud.AuthOptions) (*session, error) {
	var token interface {
		gophercloud.AuthResult
		ExtractUser() (*tokens.User, error)
		ExtractProject() (*tokens.Project, error)
		ExtractServiceCatalog() (*tokens.ServiceCatalog, error)
	}
	identity := a.identity()
	if options.TokenID != "" && *options.Scope == (gophercloud.AuthScope{}) {
		identity.SetToken(options.TokenID)
		token = tokens.Get(ctx, identity, options.TokenID)
	} else {
		token = tokens.Create(ctx, identity, options)
	}
	s := &session{client: identity.ProviderClient}
	if err := s.client.SetTokenAndAuthResult(token); err != nil {
		return nil, err
	}
	var userErr, projectErr, catalogErr error
	s.user, userErr = token.ExtractUser()
	s.project, projectErr = token.ExtractProject()
	s.catalog, catalogErr = token.ExtractServiceCatalog()
	if err := errors.Join(userErr, projectErr, catalogErr); err != nil {
		return nil, fmt.Errorf("reading the token: %w", err)
	}
	if s.user == nil {
		return nil, errors.New("the identity service's reply names no user")
	}
	return s, nil
}

// provider returns a client that starts with the session's token, and logs in again when that expires.
func (a authenticator) provider(first *session, transport http.RoundTripper) *gophercloud.ProviderClient {
	provider := newClient(transport)
	provider.CopyTokenFrom(first.client)
	if a.Method == credentials.Token {
		// What it was traded for expires with it.
		return provider
	}
	provider.ReauthFunc = func(ctx context.Context) error {
		next, err := a.logIn(ctx)
		if err != nil {
			return err
		}
		if next.project.ID != first.project.ID {
			return fmt.Errorf("the credentials were for project %s, and have come to be for %s", first.project.ID, next.project.ID)
		}
		provider.CopyTokenFrom(next.client)
		return nil
	}
	return provider
}
