package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/inventory"
)

// Cluster is a Kubernetes cluster that may hold the owners of resources.
type Cluster struct {
	// Name is the one that its cloud controller writes into marks.
	Name string
	// Declared is set when the user gave the name, and so vouches that no cluster left unnamed has it too.
	Declared bool
	// Read returns every owner, or fails.
	Read func(context.Context) (*Owners, error)
}

// Owners are the objects of one cluster that cloud resources are made for.
type Owners struct {
	// Services holds each NAMESPACE/NAME.
	Services map[string]bool
	// Mentions holds, by each address and balancer ID that a Service asks for or has, that Service.
	Mentions map[string]string
	// Servers are the IDs of the servers of its Nodes.
	Servers []string
	// Workloads are the clusters that it manages with Cluster API.
	Workloads []Workload
}

// Workload is a Cluster object, with its Machines.
type Workload struct {
	Namespace, Name string
	// Paused is set while its Machines may be on their way to or from another cluster.
	Paused bool
	// Machines holds the names of its Machines and of their infrastructure objects.
	Machines map[string]bool
	Servers  []string
}

type clusterOwners struct {
	Cluster
	// Owners is nil if they could not be read.
	*Owners
}

// defaultClusterName is what every cloud controller calls its cluster unless it is told otherwise.
const defaultClusterName = "kubernetes"

func (p *project) readOwners(ctx context.Context) {
	for _, cluster := range p.Clusters {
		owners, err := cluster.Read(ctx)
		if err != nil {
			owners, p.gaps = nil, append(p.gaps, fmt.Sprintf("the owners in cluster %s could not be listed: %v", cluster.Name, err))
		}
		p.owners = append(p.owners, &clusterOwners{cluster, owners})
	}
}

// runsHere tells a cluster of this project from a namesake elsewhere.
func (p *project) runsHere(servers []string) bool {
	return slices.ContainsFunc(servers, func(id string) bool { return p.byID[id] != nil })
}

// askOwner says whether the owner of an idle resource is there, is gone, or cannot be told.
func (p *project) askOwner(item *inventory.Item, made origin) (Verdict, string) {
	if made.maker == Berth {
		return Suspect, "stack " + made.cluster + " may still want it; `berth destroy` or `berth apply --prune` removes it"
	}
	if service := p.mentioner(item); service != "" {
		return Kept, "Service " + service + " names it"
	}
	verdict, reason := Suspect, "no mark names an owner that can be checked"
	switch server := cmp.Or(item.Server, made.server); {
	case made.maker == OCCM:
		verdict, reason = p.askServices(item, made.services)
	case made.machinePart:
		if verdict, reason = p.askMachines(item, made.cluster); verdict == Suspect && p.gone[server] {
			verdict, reason = Leaked, "its server, "+server+", no longer exists"
		}
	case p.gone[server]:
		verdict, reason = Leaked, "its server, "+server+", no longer exists"
	case server != "":
		reason = "its server, " + server + ", is not proved gone"
	case made.maker == CAPO || made.maker == CAPA:
		if len(p.workloads(made.cluster)) > 0 && item.Type != cloud.TypePort {
			return Kept, "Cluster " + made.cluster + " exists"
		}
		reason = "nothing proves that cluster " + made.cluster + " is done with it"
	}
	return verdict, reason
}

func (p *project) mentioner(item *inventory.Item) string {
	names := []string{item.ID}
	if item.Type == cloud.TypeLoadBalancer {
		for _, vip := range item.Addresses {
			names = append(names, vip.IP.String())
		}
	}
	for _, public := range append([]*inventory.Item{item}, p.users[item.Port]...) {
		if public.Type == cloud.TypePublicIP {
			names = append(names, public.Name)
		}
	}
	for _, cluster := range p.owners {
		for _, name := range names {
			if cluster.Owners != nil && cluster.Mentions[name] != "" {
				return cluster.Mentions[name]
			}
		}
	}
	return ""
}

// askServices needs every Service that shares a resource to be gone, from every cluster that has the name.
func (p *project) askServices(item *inventory.Item, services []serviceName) (Verdict, string) {
	uncertainty := ""
	for _, service := range services {
		asked := false
		for _, cluster := range p.owners {
			if cluster.Name != service.cluster {
				continue
			}
			switch asked = true; {
			case cluster.Owners == nil:
				uncertainty = "the Services of cluster " + cluster.Name + " could not be listed"
			case cluster.Services[service.name]:
				return Kept, "Service " + service.name + " exists in cluster " + cluster.Name
			case !p.runsHere(cluster.Servers):
				uncertainty = "no Node of the given cluster " + cluster.Name + " is a server of this project, so it may be a namesake"
			case cluster.Name == defaultClusterName && !cluster.Declared:
				uncertainty = "many clusters are called " + defaultClusterName + "; give each of this project's with --cluster " + defaultClusterName + "=CONTEXT"
			}
		}
		if !asked {
			uncertainty = "its Service was not looked for; give --kubeconfig for cluster " + cmp.Or(service.cluster, "unknown")
		}
	}
	gone := "Service " + services[0].name + " is gone from cluster " + services[0].cluster
	switch {
	case uncertainty != "":
		return Suspect, uncertainty
	case item.Type == cloud.TypePublicIP:
		return Suspect, gone + ", but an address that keep-floatingip kept looks the same"
	}
	return Leaked, gone
}

// workloads returns the Clusters that a mark may name. Some marks put the namespace first.
func (p *project) workloads(name string) []Workload {
	var found []Workload
	for _, cluster := range p.owners {
		if cluster.Owners == nil {
			continue
		}
		for _, w := range cluster.Workloads {
			if w.Name == name || w.Namespace+"-"+w.Name == name {
				found = append(found, w)
			}
		}
	}
	return found
}

// askMachines takes a Machine for gone only where its Cluster is: one that is missing may have been moved.
func (p *project) askMachines(item *inventory.Item, cluster string) (Verdict, string) {
	// The suffix of a port's name may hold dashes too.
	var names []string
	for i, r := range item.Name {
		if r == '-' {
			names = append(names, item.Name[:i])
		}
	}
	workloads := p.workloads(cluster)
	for _, w := range workloads {
		if i := slices.IndexFunc(names, func(name string) bool { return w.Machines[name] }); i >= 0 {
			return Kept, "Machine " + w.Namespace + "/" + names[i] + " exists"
		}
	}
	switch {
	case len(p.Clusters) == 0:
		return Suspect, "its Machine was not looked for; give --kubeconfig for the management cluster"
	case len(workloads) == 0:
		return Suspect, "no given cluster manages " + cmp.Or(cluster, "it") + ", which may have been moved"
	case slices.ContainsFunc(workloads, func(w Workload) bool { return w.Paused }):
		return Suspect, "Cluster " + cluster + " is paused, as during a move"
	case !slices.ContainsFunc(workloads, func(w Workload) bool { return p.runsHere(w.Servers) }):
		return Suspect, "no Machine of Cluster " + cluster + " is a server of this project, so it may be a namesake"
	case strings.Contains(item.Name, "-bastion-") || slices.ContainsFunc(names, func(name string) bool { return p.serverNames[name] }):
		return Suspect, "it is named for a bastion, or for a server that exists"
	}
	return Leaked, "Cluster " + cluster + " has no Machine that it is named for"
}
