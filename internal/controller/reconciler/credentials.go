package reconciler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/connect"
)

// The keys of a credentials Secret.
const (
	KeyCloudsYAML      = "clouds.yaml"
	keyCACert          = "cacert"
	keyAccessKeyID     = "AWS_ACCESS_KEY_ID"
	keySecretAccessKey = "AWS_SECRET_ACCESS_KEY"
	keySessionToken    = "AWS_SESSION_TOKEN"
	keyPodIdentity     = "AWS_POD_IDENTITY"
)

// ReadSecret returns nil if there is none. It asks the API server, so that the cache need hold no Secret's values.
func (p *Pass) ReadSecret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := p.API.Get(ctx, key, secret); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading Secret %s: %w", key, err)
	}
	return secret, nil
}

// ReadCredentials returns the Secret that a field names in the request's namespace, or else the condition that says why there is none.
func (p *Pass) ReadCredentials(ctx context.Context, field, name string) (*corev1.Secret, *metav1.Condition, error) {
	if !IsSecretName(name) {
		return nil, NotReady(v1alpha1.ReasonInvalid, "%s: %q is no Secret's name. Name a Secret of this namespace", field, name), nil
	}
	secret, err := p.ReadSecret(ctx, client.ObjectKey{Namespace: p.Request.Namespace, Name: name})
	if secret == nil && err == nil {
		return nil, p.AwaitSecret(name), nil
	}
	return secret, nil, err
}

// AwaitSecret returns the condition of an object whose credentials do not exist. It drops the session, which must not outlive them.
func (p *Pass) AwaitSecret(name string) *metav1.Condition {
	p.sessions.Delete(p.Request)
	return NotReady(v1alpha1.ReasonWaiting, "waiting for the Secret %s, with the key %s or the keys %s and %s", name, KeyCloudsYAML, keyAccessKeyID, keySecretAccessKey)
}

func textOf(secret *corev1.Secret, key string) string {
	return strings.TrimSpace(string(secret.Data[key]))
}

// requireKeys refuses empty credentials, because a driver would then use the controller's own files and environment.
func requireKeys(secret *corev1.Secret, keys ...string) error {
	for _, key := range keys {
		if textOf(secret, key) == "" {
			return fmt.Errorf("its key %s is missing or empty; add it", key)
		}
	}
	return nil
}

// awsConfig lends the pod's identity only to a Secret that asks for it, in a namespace that the operator has named.
func (o *Options) awsConfig(spec *v1alpha1.AWSCloud, secret *corev1.Secret) (aws.Config, error) {
	config := aws.Config{
		AccessKeyID: textOf(secret, keyAccessKeyID), SecretAccessKey: textOf(secret, keySecretAccessKey), SessionToken: textOf(secret, keySessionToken),
		Endpoint: o.AWSEndpoint, SessionName: fmt.Sprintf("berth-%.58s", secret.Namespace),
	}
	switch {
	case textOf(secret, keyPodIdentity) != "true":
		return config, requireKeys(secret, keyAccessKeyID, keySecretAccessKey)
	case !slices.Contains(o.PodIdentityNamespaces, secret.Namespace):
		return config, fmt.Errorf("it asks for the controller's own identity, which namespace %s may not use; give it keys, or add the namespace to --aws-pod-identity", secret.Namespace)
	case config.AccessKeyID+config.SecretAccessKey != "":
		return config, fmt.Errorf("it has both %s and keys; remove one", keyPodIdentity)
	case spec.ExternalID != "":
		return config, errors.New("with the controller's own identity, the external ID is the namespace's name; remove aws.externalID")
	}
	// A role's trust policy can then tell one namespace from another.
	config.ExternalID = secret.Namespace
	return config, nil
}

func (o *Options) connect(ctx context.Context, spec v1alpha1.StackSpec, secret *corev1.Secret) (_ cloud.Driver, err error) {
	access := connect.Access{Transport: o.Transport, Log: o.Log}
	if spec.AWS != nil {
		access.AWS, err = o.awsConfig(spec.AWS, secret)
	} else {
		access.OpenStack.CloudsYAML, access.OpenStack.CACert, err = secret.Data[KeyCloudsYAML], secret.Data[keyCACert], requireKeys(secret, KeyCloudsYAML)
	}
	if err != nil {
		return nil, err
	}
	return connect.Open(ctx, spec, access)
}

// SecretMetadata is the type by which Secrets are watched, so that their values stay out of the cache.
func SecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// ProtectSecret adds a finalizer to a Secret, so that it stays while it is needed to clean up the cloud. Kubernetes allows no
// new finalizer on a Secret that is being deleted, so such a Secret is accepted only for cleaning up.
func (p *Pass) ProtectSecret(ctx context.Context, secret *corev1.Secret, finalizer string, cleaningUp bool) *metav1.Condition {
	if IsDeleted(secret) && !controllerutil.ContainsFinalizer(secret, finalizer) {
		if cleaningUp {
			return nil
		}
		return NotReady(v1alpha1.ReasonBlocked, "the Secret %s is being deleted; use another", secret.Name)
	}
	if _, stored := StoreMetadata(ctx, p, secret, func(s *corev1.Secret) { controllerutil.AddFinalizer(s, finalizer) }); !stored {
		return NotReady(v1alpha1.ReasonWaiting, "waiting to store a finalizer on the Secret %s", secret.Name)
	}
	return nil
}

// ReleaseSecrets takes the finalizer off every Secret of a namespace but the one in use, if any.
func (p *Pass) ReleaseSecrets(ctx context.Context, namespace, finalizer, inUse string) error {
	secrets, err := p.secretsOf(ctx, namespace)
	if err != nil {
		return err
	}
	for _, listed := range secrets {
		if listed.Name == inUse || !controllerutil.ContainsFinalizer(&listed, finalizer) {
			continue
		}
		secret, err := p.ReadSecret(ctx, client.ObjectKeyFromObject(&listed))
		if err != nil {
			return err
		} else if secret != nil {
			StoreMetadata(ctx, p, secret, func(s *corev1.Secret) { controllerutil.RemoveFinalizer(s, finalizer) })
		}
	}
	return nil
}

// IsSecretName is false for a name that would reach into another namespace, or that no Secret can have.
func IsSecretName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }
