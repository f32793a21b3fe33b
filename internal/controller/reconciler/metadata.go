package reconciler

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// The names that are stored on Kubernetes objects.
const (
	// CloudFinalizer is on every object that may have something in the cloud.
	CloudFinalizer = "berth.dev/cloud-resources"

	ManagerAnnotation  = "berth.dev/manager"
	StackAnnotation    = "berth.dev/stack"
	TakeOverAnnotation = "berth.dev/take-over"
)

// IsFinalized reports whether Berth is done with a deleted object, so that only other controllers' finalizers keep it.
func IsFinalized(object client.Object) bool { return IsDeleted(object) && !HasFinalizer(object) }

const (
	ManagerPrefix = "k8s-"
	ManagerLength = 12
)

var managerPattern = regexp.MustCompile(`^k8s-[a-z0-9]{1,12}$`)

// ManagerOf returns the manager ID in an object's annotation, or a new random one if it has none.
func ManagerOf(object v1alpha1.Object) (string, *metav1.Condition) {
	manager := cmp.Or(object.GetAnnotations()[ManagerAnnotation], ManagerPrefix+strings.ToLower(rand.Text()[:ManagerLength]))
	if !managerPattern.MatchString(manager) {
		return "", NotReady(v1alpha1.ReasonInvalid, "the annotation %s is %.40q, which is no %s's ID. Restore it, or remove it and set %s=true",
			ManagerAnnotation, manager, cloud.KindName(object), TakeOverAnnotation)
	}
	return manager, nil
}

// TakesOver reports whether the user has asked to take the stack over from another manager.
func TakesOver(object client.Object) bool {
	return object.GetAnnotations()[TakeOverAnnotation] == "true"
}

// HasFinalizer reports whether an object has CloudFinalizer, and so may have resources in the cloud.
func HasFinalizer(object client.Object) bool {
	return controllerutil.ContainsFinalizer(object, CloudFinalizer)
}

// IsDeleted reports whether an object's deletion has been asked for.
func IsDeleted(object client.Object) bool { return object.GetDeletionTimestamp() != nil }

// Annotate sets an annotation in memory.
func Annotate(object client.Object, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
}
