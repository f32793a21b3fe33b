package openstack

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The users demo, other and admin each have a project of the same name. Password is the password of
// all three, and the secret of their application credentials, whose IDs are NAME-credential.
const (
	Password       = "sandbox"
	DemoProjectID  = "d0000000000040008000000000000001"
	OtherProjectID = "d0000000000040008000000000000002"
	AdminProjectID = "d0000000000040008000000000000003"
	Region         = "RegionOne"
)

type user struct {
	name, id, project string
	admin             bool
}

var users = map[string]user{
	"demo":  {"demo", "a0000000000040008000000000000001", DemoProjectID, false},
	"other": {"other", "a0000000000040008000000000000002", OtherProjectID, false},
	"admin": {"admin", "a0000000000040008000000000000003", AdminProjectID, true},
}

// CloudsYAML returns a clouds.yaml with the clouds lab, lab-other and lab-admin.
func (c *Cloud) CloudsYAML(baseURL string) []byte {
	text := []byte("clouds:\n")
	for _, entry := range [][2]string{{"lab", "demo"}, {"lab-other", "other"}, {"lab-admin", "admin"}} {
		text = fmt.Appendf(text, `  %[1]s:
    region_name: %[5]s
    identity_api_version: 3
    auth:
      auth_url: %[3]s/identity/v3
      username: %[2]s
      password: %[4]s
      project_name: %[2]s
      user_domain_name: Default
      project_domain_name: Default
`, entry[0], entry[1], strings.TrimSuffix(baseURL, "/"), Password, Region)
	}
	return text
}

// ExpireTokens ends every token that has been issued.
func (c *Cloud) ExpireTokens() {
	defer c.enter()()
	c.tokenEpoch++
}

// token holds all that is needed to check it, as a Fernet token does, so that logging in changes no state.
func (c *Cloud) token(userName string, expiry time.Time) string {
	return fmt.Sprintf("gAAAAA.%s.%d.%d", userName, expiry.UnixMicro(), c.tokenEpoch)
}

func (c *call) readToken(token string) (user, time.Time) {
	if parts := strings.Split(token, "."); len(parts) == 4 {
		micros, _ := strconv.ParseInt(parts[2], 10, 64)
		expiry := time.UnixMicro(micros)
		if u, known := users[parts[1]]; known && token == c.token(u.name, expiry) && c.now.Before(expiry) {
			return u, expiry
		}
	}
	unauthorized()
	return user{}, time.Time{}
}

func (c *call) authenticate() { c.user, _ = c.readToken(c.request.Header.Get("X-Auth-Token")) }

func unauthorized() {
	refuse(http.StatusUnauthorized, "The request you have made requires authentication.")
}

func (a *api) serveKeystone() {
	a.serveVersions("/identity", "v3", http.StatusMultipleChoices, func(*Options) doc { return doc{"id": "v3.14", "status": "stable"} })
	a.open("POST /identity/v3/auth/tokens", logIn)
	a.handle("GET /identity/v3/auth/tokens", func(c *call) reply {
		token := c.request.Header.Get("X-Subject-Token")
		u, expiry := c.readToken(token)
		c.header.Set("X-Subject-Token", token)
		return ok(doc{"token": c.describeToken(u, expiry, true)})
	})
}

// serveVersions serves the discovery documents of a service that has one major version.
func (a *api) serveVersions(root, major string, status int, details func(*Options) doc) {
	version := func(c *call) doc {
		links := []doc{{"rel": "self", "href": c.baseURL() + root + "/" + major + "/"}}
		return doc{"id": major, "status": "CURRENT", "links": links}.with(details(&c.options))
	}
	for _, end := range []string{"", "/{$}"} {
		a.open("GET "+root+end, func(c *call) reply {
			if root == "/identity" {
				return reply{status, doc{"versions": doc{"values": []doc{version(c)}}}}
			}
			return reply{status, doc{"versions": []doc{version(c)}}}
		})
		a.open("GET "+root+"/"+major+end, func(c *call) reply { return ok(doc{"version": version(c)}) })
	}
}

func logIn(c *call) reply {
	auth := c.wrapped("auth")
	identity, scope := auth.child("identity"), auth.child("scope")
	u := c.identify(identity)
	scoped := identity.has("application_credential")
	if scoped && scope != nil {
		refuse(http.StatusUnauthorized, "Error authenticating with application credential: Application credentials cannot request a scope.")
	}
	if scope != nil {
		if !names(scope.child("project"), u.project, u.name) {
			unauthorized()
		}
		scoped = true
	}
	expiry := c.now.Add(cmp.Or(c.options.TokenLifetime, time.Hour))
	c.header.Set("X-Subject-Token", c.token(u.name, expiry))
	return reply{http.StatusCreated, doc{"token": c.describeToken(u, expiry, scoped).with(identity.only("methods"))}}
}

func (c *call) identify(identity doc) user {
	if identity.has("token") {
		u, _ := c.readToken(identity.child("token").id())
		return u
	}
	login, credential := identity.child("password").child("user"), identity.child("application_credential")
	for _, u := range users {
		credentialName := u.name + "-credential"
		isCredential := credential.id() == credentialName ||
			credential.text("name") == credentialName && names(credential.child("user"), u.id, u.name)
		if names(login, u.id, u.name) && login.text("password") == Password ||
			isCredential && credential.text("secret") == Password {
			return u
		}
	}
	unauthorized()
	return user{}
}

// names reports whether a Keystone reference has the ID, or the name within the default domain.
func names(reference doc, id, name string) bool {
	domain := reference.child("domain")
	return reference.id() == id ||
		reference.text("name") == name && strings.EqualFold(cmp.Or(domain.id(), domain.text("name")), "default")
}

func (c *call) describeToken(u user, expiry time.Time, scoped bool) doc {
	const layout = "2006-01-02T15:04:05.000000Z"
	domain := doc{"id": "default", "name": "Default"}
	token := doc{
		"issued_at": c.now.UTC().Format(layout), "expires_at": expiry.UTC().Format(layout),
		"user": doc{"id": u.id, "name": u.name, "domain": domain},
	}
	if !scoped {
		return token
	}
	roles := []string{"member", "reader", "load-balancer_member"}
	if u.admin {
		roles = append(roles, "admin")
	}
	paths := map[string]string{
		"identity": "/identity/v3", "network": "/network", "compute": "/compute/v2.1", "image": "/image",
		"volumev3": "/volume/v3/" + u.project, "load-balancer": "/load-balancer",
	}
	var catalog []doc
	for _, service := range slices.Sorted(maps.Keys(paths)) {
		if slices.Contains(c.options.MissingServices, service) {
			continue
		}
		endpoints := collect([]string{"public", "internal"}, func(face string) doc {
			return doc{"id": service + "-" + face, "interface": face, "region": Region, "region_id": Region,
				"url": c.baseURL() + paths[service]}
		})
		catalog = append(catalog, doc{"id": service, "name": service, "type": service, "endpoints": endpoints})
	}
	return token.with(doc{
		"project": doc{"id": u.project, "name": u.name, "domain": domain}, "catalog": shuffle(c, catalog),
		"roles": collect(roles, func(role string) doc { return doc{"id": role, "name": role} }),
	})
}
