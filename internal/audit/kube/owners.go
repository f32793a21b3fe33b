package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/berth/berth/internal/audit"
)

const (
	pageSize   = "500"
	clusterAPI = "cluster.x-k8s.io"
)

type client struct {
	http   *http.Client
	server *url.URL
}

// object has the fields of a Service, Node, Cluster or Machine that tell what it owns.
type object struct {
	Metadata struct {
		Namespace, Name string
		Annotations     map[string]string
	}
	Spec struct {
		LoadBalancerIP, ProviderID, ClusterName string
		Paused                                  bool
		InfrastructureRef                       struct{ Name string }
	}
	Status struct {
		LoadBalancer struct{ Ingress []struct{ IP string } }
	}
}

func (o object) server() string {
	return o.Spec.ProviderID[strings.LastIndexByte(o.Spec.ProviderID, '/')+1:]
}

func (o object) paused() bool {
	_, annotated := o.Metadata.Annotations[clusterAPI+"/paused"]
	return o.Spec.Paused || annotated
}

func (c client) owners(ctx context.Context) (*audit.Owners, error) {
	services, err := c.list(ctx, "api/v1/services")
	if err != nil {
		return nil, err
	}
	owners := &audit.Owners{Services: map[string]bool{}, Mentions: map[string]string{}}
	for _, service := range services {
		name := service.Metadata.Namespace + "/" + service.Metadata.Name
		owners.Services[name] = true
		owners.Mentions[service.Spec.LoadBalancerIP] = name
		owners.Mentions[service.Metadata.Annotations["loadbalancer.openstack.org/load-balancer-id"]] = name
		owners.Mentions[service.Metadata.Annotations["loadbalancer.openstack.org/port-id"]] = name
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			owners.Mentions[ingress.IP] = name
		}
	}
	delete(owners.Mentions, "")
	if !owners.Services["default/kubernetes"] {
		return nil, errors.New("the list of Services lacks default/kubernetes, which every cluster has, so it is partial")
	}
	nodes, err := c.list(ctx, "api/v1/nodes")
	if err != nil {
		return nil, err
	}
	for _, node := range nodes {
		owners.Servers = append(owners.Servers, node.server())
	}
	owners.Workloads, err = c.workloads(ctx)
	return owners, err
}

func (c client) workloads(ctx context.Context) ([]audit.Workload, error) {
	var group struct{ PreferredVersion struct{ GroupVersion string } }
	if status, err := c.get(ctx, "apis/"+clusterAPI, nil, &group); status == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// A Cluster is paused for all of a move, to or from here, so its Machines are whole only if it is at rest before and after their list.
	api := "apis/" + group.PreferredVersion.GroupVersion
	before, err := c.list(ctx, api+"/clusters")
	if err != nil {
		return nil, err
	}
	machines, err := c.list(ctx, api+"/machines")
	if err != nil {
		return nil, err
	}
	clusters, err := c.list(ctx, api+"/clusters")
	if err != nil {
		return nil, err
	}
	var workloads []audit.Workload
	for _, cluster := range clusters {
		w := audit.Workload{Namespace: cluster.Metadata.Namespace, Name: cluster.Metadata.Name, Machines: map[string]bool{}}
		w.Paused = cluster.paused() || !slices.ContainsFunc(before, func(earlier object) bool {
			return earlier.Metadata.Namespace == w.Namespace && earlier.Metadata.Name == w.Name && !earlier.paused()
		})
		for _, machine := range machines {
			if machine.Metadata.Namespace == w.Namespace && machine.Spec.ClusterName == w.Name {
				w.Machines[machine.Metadata.Name], w.Machines[machine.Spec.InfrastructureRef.Name] = true, true
				w.Servers = append(w.Servers, machine.server())
			}
		}
		workloads = append(workloads, w)
	}
	return workloads, nil
}

// list returns every page or none. It names no resourceVersion, so no stale cache may answer.
func (c client) list(ctx context.Context, path string) ([]object, error) {
	var all []object
	for query := (url.Values{"limit": {pageSize}}); ; {
		var page struct {
			Metadata struct{ ResourceVersion, Continue string }
			Items    []object
		}
		if _, err := c.get(ctx, path, query, &page); err != nil {
			return nil, err
		}
		all = append(all, page.Items...)
		switch next := page.Metadata.Continue; {
		case page.Metadata.ResourceVersion == "" || page.Metadata.ResourceVersion == "0":
			return nil, fmt.Errorf("GET /%s: the reply is no list, or is from a cache that has not synced", path)
		case next == "":
			return all, nil
		case next == query.Get("continue"):
			return nil, fmt.Errorf("GET /%s: the same page comes again and again", path)
		default:
			query.Set("continue", next)
		}
	}
}

func (c client) get(ctx context.Context, path string, query url.Values, into any) (status int, err error) {
	address := c.server.JoinPath(path)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return response.StatusCode, fmt.Errorf("GET /%s: %s", path, response.Status)
	}
	if err := json.NewDecoder(response.Body).Decode(into); err != nil {
		return response.StatusCode, fmt.Errorf("GET /%s: %w", path, err)
	}
	return response.StatusCode, nil
}
