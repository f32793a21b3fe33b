// Package kube lists, for an audit, the objects of a Kubernetes cluster that own cloud resources.
package kube

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/berth/berth/internal/audit"
)

const requestTimeout = time.Minute

// Clusters returns the clusters that the names, each NAME or NAME=CONTEXT, pick from the files.
// Without names it returns each file's current context, by the name of its cluster. It reads no other file of settings.
func Clusters(files, names []string) ([]audit.Cluster, error) {
	var configs []*api.Config
	var clusters []audit.Cluster
	for _, file := range files {
		config, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: file}).Load()
		if err != nil {
			return nil, fmt.Errorf("reading the kubeconfig: %w; --kubeconfig takes a file that kubectl can use", err)
		}
		if configs = append(configs, config); len(names) > 0 {
			continue
		}
		current := config.Contexts[config.CurrentContext]
		if current == nil {
			return nil, fmt.Errorf("the kubeconfig %s has no current context; choose one with --cluster NAME=CONTEXT", file)
		}
		clusters = append(clusters, audit.Cluster{Name: current.Cluster, Read: reader(config, config.CurrentContext)})
	}
	for _, text := range names {
		name, contextName, paired := strings.Cut(text, "=")
		if !paired {
			contextName = name
		}
		before := len(clusters)
		for _, config := range configs {
			if name != "" && config.Contexts[contextName] != nil {
				clusters = append(clusters, audit.Cluster{Name: name, Declared: true, Read: reader(config, contextName)})
			}
		}
		if len(clusters) == before {
			return nil, fmt.Errorf("--cluster %q: it takes NAME or NAME=CONTEXT, and a --kubeconfig that has the context", text)
		}
	}
	return clusters, nil
}

func reader(config *api.Config, contextName string) func(context.Context) (*audit.Owners, error) {
	return func(ctx context.Context) (*audit.Owners, error) {
		settings, err := clientcmd.NewNonInteractiveClientConfig(*config, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
		if err != nil {
			return nil, err
		}
		settings.Timeout = requestTimeout
		var c client
		if c.http, err = rest.HTTPClientFor(settings); err != nil {
			return nil, err
		}
		if c.server, _, err = rest.DefaultServerUrlFor(settings); err != nil {
			return nil, err
		}
		return c.owners(ctx)
	}
}
