//go:build e2e

package credentials

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"github.com/berth/berth/test/rig"
)

// lab is the lab's Keystone, with users and projects that this run made.
type lab struct {
	keystone string
	// words has what each $word of a case stands for.
	words map[string]string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (l *lab) fill(text string) string {
	return os.Expand(text, func(word string) string {
		if text, known := l.words[word]; known {
			return text
		}
		return "$" + word
	})
}

// newLab makes the projects shop and depot and the users ann, digits and homed in the default domain. The domain
// corp has the project corp_shop and the user corp_ann, whose names are those of shop and ann.
func newLab(t *testing.T) *lab {
	options, _, _, err := clouds.Parse(clouds.WithCloudsYAML(bytes.NewReader(rig.LabCloudsYAML(t))), clouds.WithCloudName("lab-admin"))
	must(t, err)
	admin, err := openstack.AuthenticatedClient(t.Context(), options)
	must(t, err)
	run := fmt.Sprintf("creds%08x", rand.Uint32())
	l := &lab{keystone: strings.TrimSuffix(admin.IdentityBase, "/"), words: map[string]string{"password": "s3cret+" + run, "corp": run}}

	call := func(as *gophercloud.ProviderClient, method, path, body string) (reply map[string]any) {
		t.Helper()
		request := &gophercloud.RequestOpts{OkCodes: []int{http.StatusOK, http.StatusCreated, http.StatusNoContent}, JSONResponse: &reply}
		if body != "" {
			request.JSONBody = json.RawMessage(l.fill(body))
		}
		// The test's own context has ended by the time of the clean-up.
		_, err := as.Request(context.Background(), method, l.keystone+"/v3/"+l.fill(path), request)
		must(t, err)
		return reply
	}
	create := func(as *gophercloud.ProviderClient, word, path, kind, fields string) {
		t.Helper()
		l.words[word+"_id"] = call(as, http.MethodPost, path, fmt.Sprintf(`{%q: {%s}}`, kind, fields))[kind].(map[string]any)["id"].(string)
	}
	own := func(word, kind, name, fields string) {
		t.Helper()
		l.words[word] = run + name
		create(admin, word, kind+"s", kind, fmt.Sprintf(`"name": %q, %s`, run+name, fields))
		t.Cleanup(func() {
			if kind == "domain" {
				call(admin, http.MethodPatch, "domains/$corp_id", `{"domain": {"enabled": false}}`)
			}
			call(admin, http.MethodDelete, kind+"s/"+l.words[word+"_id"], "")
		})
	}
	own("corp", "domain", "", `"enabled": true`)
	own("shop", "project", "-shop", `"domain_id": "default"`)
	own("depot", "project", "-depot", `"domain_id": "default"`)
	own("corp_shop", "project", "-shop", `"domain_id": "$corp_id"`)
	own("ann", "user", "-ann", `"domain_id": "default", "password": "$password"`)
	own("corp_ann", "user", "-ann", `"domain_id": "$corp_id", "password": "$password"`)
	own("digits", "user", "-digits", `"domain_id": "default", "password": "20240131"`)
	own("homed", "user", "-homed", `"domain_id": "default", "password": "$password", "default_project_id": "$depot_id"`)
	l.words["member"] = call(admin, http.MethodGet, "roles?name=member", "")["roles"].([]any)[0].(map[string]any)["id"].(string)
	for user, projects := range map[string]string{"ann": "shop depot corp_shop", "corp_ann": "shop corp_shop", "digits": "shop", "homed": "shop depot"} {
		for project := range strings.FieldsSeq(projects) {
			call(admin, http.MethodPut, fmt.Sprintf("projects/${%s_id}/users/${%s_id}/roles/$member", project, user), "")
		}
	}

	logIn := func(user string) *gophercloud.ProviderClient {
		client, err := openstack.AuthenticatedClient(t.Context(), gophercloud.AuthOptions{
			IdentityEndpoint: options.IdentityEndpoint, UserID: l.words[user+"_id"], Password: l.words["password"], TenantID: l.words["shop_id"],
		})
		must(t, err)
		l.words[user+"_token"] = client.Token()
		return client
	}
	logIn("homed")
	ann := logIn("ann")
	// These go with their user.
	create(ann, "credential", "users/$ann_id/application_credentials", "application_credential", `"name": "robot", "secret": "$password"`)
	create(ann, "trust", "OS-TRUST/trusts", "trust",
		`"trustor_user_id": "$ann_id", "trustee_user_id": "$homed_id", "project_id": "$corp_shop_id", "impersonation": false, "roles": [{"id": "$member"}]`)
	return l
}
