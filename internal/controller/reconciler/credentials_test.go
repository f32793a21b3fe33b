package reconciler

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

func TestWhoseIdentityAStackGetsOnAWS(t *testing.T) {
	const roles = "arn:aws:iam::" + sandbox.AccountID + ":role/"
	account := sandbox.New(sandbox.Options{Roles: map[string]sandbox.Role{
		roles + "pod": {WebIdentityToken: "projected"}, roles + "shop": {ExternalID: "shop"},
	}})
	var signature string
	transport := wire.Direct(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host != "sandbox.invalid" {
			t.Errorf("a request was meant for %s", r.URL)
		}
		signature = r.Header.Get("Authorization")
		account.ServeHTTP(w, r)
	}))
	token := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(token, []byte("projected"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ROLE_ARN": roles + "pod", "AWS_WEB_IDENTITY_TOKEN_FILE": token,
		"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	keys := map[string][]byte{keyAccessKeyID: []byte(sandbox.AccessKeyID), keySecretAccessKey: []byte(sandbox.SecretAccessKey)}
	pod := map[string][]byte{keyPodIdentity: []byte("true")}
	options := Options{AWSEndpoint: "http://sandbox.invalid", Transport: transport, PodIdentityNamespaces: []string{"shop", "blog"}}
	for _, c := range []struct {
		name, namespace  string
		data             map[string][]byte
		role, externalID string
		signer, refusal  string
	}{
		{name: "keys", namespace: "guest", data: keys, signer: sandbox.AccessKeyID},
		{name: "keys and a role", namespace: "guest", data: keys, role: roles + "shop", externalID: "shop", signer: sandbox.RoleAccessKeyID},
		{name: "a role that does not trust the keys", namespace: "guest", data: keys, role: roles + "shop", refusal: "trust policy"},
		{name: "the pod", namespace: "shop", data: pod, signer: sandbox.RoleAccessKeyID},
		{name: "the pod and the namespace's role", namespace: "shop", data: pod, role: roles + "shop", signer: sandbox.RoleAccessKeyID},
		{name: "the pod and another namespace's role", namespace: "blog", data: pod, role: roles + "shop", refusal: "trust policy"},
		{name: "the pod and another namespace's external ID", namespace: "blog", data: pod, role: roles + "shop", externalID: "shop", refusal: "remove aws.externalID"},
		{name: "the pod where it is not allowed", namespace: "guest", data: pod, refusal: "--aws-pod-identity"},
		{name: "an empty Secret", namespace: "shop", refusal: keyAccessKeyID + " is missing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			spec := v1alpha1.StackSpec{AWS: &v1alpha1.AWSCloud{Region: sandbox.Region, RoleARN: c.role, ExternalID: c.externalID}}
			_, err := options.connect(t.Context(), spec, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace}, Data: c.data})
			if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
				t.Errorf("the error is %v, and should say %q", err, c.refusal)
			}
			if c.refusal == "" && (err != nil || !strings.Contains(signature, "Credential="+c.signer+"/")) {
				t.Errorf("the error is %v, and the last call has %s", err, signature)
			}
		})
	}
}
