// Package controller is the berth-controller command, the Kubernetes front end of the engine.
// It reads the flags and starts the reconcilers of the packages stack, service and capi.
// Its tests run those three together, on a simulated API server and the sandbox.
package controller

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/controller/capi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
	"github.com/berth/berth/internal/controller/stack"
)

// Options configure all the controllers.
type Options struct {
	reconciler.Options
	// WatchFilter, if set, limits Cluster API's Clusters to those whose watch-filter label has this value.
	WatchFilter string
	Services    service.Options
}

// NewScheme returns a scheme with every kind that the controllers read.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), infrav1.AddToScheme(scheme), clusterv1.AddToScheme(scheme))
}

// Setup adds the controllers to a manager. Services are served only if Options.Services names a Secret.
func Setup(mgr manager.Manager, options Options) error {
	c := reconciler.Clients{Cache: mgr.GetCache(), API: mgr.GetAPIReader(), Writer: mgr.GetClient(), Events: mgr.GetEventRecorder("berth-controller")}
	err := errors.Join(stack.New(c, options.Options).SetupWithManager(mgr), capi.New(c, options.Options, options.WatchFilter).SetupWithManager(mgr))
	if err != nil || options.Services.Secret.Name == "" {
		return err
	}
	return service.New(c, options.Options, options.Services).SetupWithManager(mgr)
}
