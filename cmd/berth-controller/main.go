// Command berth-controller reconciles Berth's objects, and Services of its class, in a Kubernetes cluster.
package main

import (
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/berth/berth/internal/controller"
)

func main() { os.Exit(controller.Main(signals.SetupSignalHandler(), os.Args[1:], os.Stderr)) }
