package reconciler

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/berth/berth/api/v1alpha1"
)

// ProjectAnnotation holds the ID of the project or account, a slash and the region that an object first logged in to.
const ProjectAnnotation = "berth.dev/project"

// Project returns the value of ProjectAnnotation for the session's credentials.
func (s *Session) Project() string {
	project := s.Driver.Traits().Project
	return project.ID + "/" + project.Region
}

// CheckProject blocks credentials that lead elsewhere than they did, where all would be made again and nothing could be removed.
// An object without the finalizer has nothing in the cloud, wherever its annotation was copied from.
func (p *Pass) CheckProject(s *Session, object client.Object, finalizer string) *metav1.Condition {
	recorded := object.GetAnnotations()[ProjectAnnotation]
	if recorded == "" || recorded == s.Project() || !controllerutil.ContainsFinalizer(object, finalizer) {
		return nil
	}
	p.Requeue(WhileBlocked)
	return NotReady(v1alpha1.ReasonBlocked, "the credentials are for %s, and the stack is in %.100q; put them back, or to start afresh and leave what is there, remove the annotation %s from %s",
		s.Driver.Traits().Project, recorded, ProjectAnnotation, object.GetName())
}

// PinProject is for a stack that no object stands for. It keeps the project on the Secret, for as long as that has the finalizer.
func (p *Pass) PinProject(ctx context.Context, s *Session, secret *corev1.Secret, finalizer string) (*metav1.Condition, error) {
	// The Secret that was in use before may be another.
	secrets, err := p.secretsOf(ctx, secret.Namespace)
	if err != nil {
		return nil, err
	}
	for _, other := range secrets {
		if other.Name == secret.Name {
			continue
		}
		if obstacle := p.CheckProject(s, &other, finalizer); obstacle != nil {
			return obstacle, nil
		}
	}
	if obstacle := p.CheckProject(s, secret, finalizer); obstacle != nil {
		return obstacle, nil
	}
	stored, ok := StoreMetadata(ctx, p, secret, func(secret *corev1.Secret) { Annotate(secret, ProjectAnnotation, s.Project()) })
	if !ok {
		return NotReady(v1alpha1.ReasonWaiting, "waiting to store the project on the Secret %s", secret.Name), nil
	}
	*secret = *stored
	return nil, nil
}

// secretsOf reads from the cache, which is good enough: when it learns of another Secret, the watch requeues the request.
func (p *Pass) secretsOf(ctx context.Context, namespace string) ([]metav1.PartialObjectMetadata, error) {
	secrets := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	if err := p.Cache.List(ctx, secrets, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing the Secrets of %s: %w", namespace, err)
	}
	return secrets.Items, nil
}
