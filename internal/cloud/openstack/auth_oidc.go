package openstack

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/berth/berth/internal/cloud/openstack/credentials"
)

// federatedToken trades the identity provider's token for one of Keystone's, which is for no project yet.
func (a authenticator) federatedToken(ctx context.Context) (string, error) {
	client, bearer := newClient(a.transport), a.Secret
	if a.Method != credentials.OIDCAccessToken {
		var err error
		if bearer, err = a.accessToken(ctx, client); err != nil {
			return "", err
		}
	}
	address := fmt.Sprintf("%sv3/OS-FEDERATION/identity_providers/%s/protocols/%s/auth", a.URL, url.PathEscape(a.OIDC.Provider), url.PathEscape(a.OIDC.Protocol))
	// A web server that does not take the token may redirect to a page for browsers.
	client.HTTPClient.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		if next.Method != http.MethodPost {
			return http.ErrUseLastResponse
		}
		return nil
	}
	response, err := client.Request(ctx, http.MethodPost, address, &gophercloud.RequestOpts{
		MoreHeaders: map[string]string{"Authorization": "Bearer " + bearer}, OkCodes: []int{http.StatusOK, http.StatusCreated},
	})
	if err != nil {
		return "", err
	}
	token := response.Header.Get("X-Subject-Token")
	if token == "" {
		return "", fmt.Errorf("%s gave no token for this identity_provider and protocol", address)
	}
	return token, nil
}

// accessToken sends the grant as keystoneauth does. Package golang.org/x/oauth2 cannot: it percent-encodes the client's
// secret, which not every provider decodes, and leaves client_id out of a password grant that has a secret.
func (a authenticator) accessToken(ctx context.Context, client *gophercloud.ProviderClient) (string, error) {
	form := url.Values{"grant_type": {"client_credentials"}, "scope": {a.OIDC.Scope}}
	if a.Method == credentials.OIDCPassword {
		form = url.Values{"grant_type": {"password"}, "scope": {a.OIDC.Scope}, "client_id": {a.OIDC.ClientID}, "username": {a.User.Name}, "password": {a.Secret}}
	}
	headers := map[string]string{"Content-Type": "application/x-www-form-urlencoded"}
	if a.OIDC.ClientSecret == "" {
		form.Set("client_id", a.OIDC.ClientID)
	} else {
		headers["Authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(a.OIDC.ClientID+":"+a.OIDC.ClientSecret))
	}
	address, err := a.tokenEndpoint(ctx, client, form.Get("grant_type"))
	if err != nil {
		return "", err
	}
	var reply map[string]any
	_, err = client.Request(ctx, http.MethodPost, address, &gophercloud.RequestOpts{
		RawBody: strings.NewReader(form.Encode()), MoreHeaders: headers, JSONResponse: &reply, OkCodes: []int{http.StatusOK},
	})
	if refusal, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok && (refusal.Actual == http.StatusBadRequest || refusal.Actual == http.StatusUnauthorized) {
		// The description beside the code is free text, and may quote what was sent.
		var fault struct{ Error string }
		if json.Unmarshal(refusal.Body, &fault) == nil && fault.Error != "" {
			return "", fmt.Errorf("the identity provider at %s answered %s", address, fault.Error)
		}
	}
	if err != nil {
		return "", err
	}
	token, _ := reply[a.OIDC.TokenType].(string)
	if token == "" {
		return "", fmt.Errorf("the identity provider at %s gave no %s, which is the access_token_type", address, a.OIDC.TokenType)
	}
	return token, nil
}

func (a authenticator) tokenEndpoint(ctx context.Context, client *gophercloud.ProviderClient, grant string) (string, error) {
	var document struct {
		TokenEndpoint string   `json:"token_endpoint"`
		Grants        []string `json:"grant_types_supported"`
	}
	if a.OIDC.DiscoveryEndpoint != "" {
		if _, err := client.Request(ctx, http.MethodGet, a.OIDC.DiscoveryEndpoint, &gophercloud.RequestOpts{JSONResponse: &document}); err != nil {
			return "", fmt.Errorf("reading the discovery_endpoint: %w", err)
		}
	}
	switch {
	case len(document.Grants) > 0 && !slices.Contains(document.Grants, grant):
		return "", fmt.Errorf("auth_type %s needs the grant %s, and the identity provider offers %q", a.Method, grant, document.Grants)
	case a.OIDC.TokenEndpoint != "":
		return a.OIDC.TokenEndpoint, nil
	case document.TokenEndpoint == "":
		return "", errors.New("the discovery_endpoint names no token_endpoint, and there is no access_token_endpoint")
	}
	return document.TokenEndpoint, nil
}
