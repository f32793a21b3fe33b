package clusterapi

import (
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// The annotations of a Server in memory.
const (
	// onlyServer is the ID in the machine's providerID.
	onlyServer     = "only-server"
	lacksBootstrap = "lacks-bootstrap"
)

// Guard keeps a machine from getting a server without bootstrap data, or a second one: Cluster API knows
// a machine by its providerID. The check is part of the spec, so it also holds when a server vanishes in mid-run.
// It also keeps Berth from removing the rules of the cloud controller manager.
func Guard(driver cloud.Driver) cloud.Driver { return guarded{driver} }

type guarded struct{ cloud.Driver }

func (g guarded) Expand(objects *cloud.Objects) (*cloud.Expansion, error) {
	expansion, err := g.Driver.Expand(objects)
	if err != nil {
		return nil, err
	}
	for _, desired := range expansion.Resources {
		if server := objects.Get(desired.Key); server != nil && desired.Type == cloud.TypeServer {
			desired.Spec = guardedSpec(desired.Spec, server.GetAnnotations())
		}
		if group, ok := objects.Get(desired.Of).(*v1alpha1.SecurityGroup); ok && objects.Stack.Spec.AWS != nil && isForCloudController(group.Spec) {
			// The step stays, with no field, because ports wait for their groups' rules.
			desired.Spec = func(cloud.View) cloud.Spec { return cloud.Spec{} }
		}
	}
	return expansion, nil
}

// isForCloudController reports whether a group's rules are left to AWS's cloud controller manager, which finds it by this tag.
func isForCloudController(group v1alpha1.SecurityGroupSpec) bool {
	return len(cloud.AllRules(group)) == 0 && group.Egress == nil &&
		slices.ContainsFunc(group.Tags, func(tag string) bool { return strings.HasPrefix(tag, "kubernetes.io/cluster/") })
}

func guardedSpec(spec func(cloud.View) cloud.Spec, annotations map[string]string) func(cloud.View) cloud.Spec {
	return func(v cloud.View) cloud.Spec {
		// Without a live server, the engine is asking what to create.
		switch id, live := annotations[onlyServer], v.Live(); {
		case live == nil && annotations[lacksBootstrap] != "":
			v.Wait("waiting for the bootstrap data")
		case id == "" || live != nil && live.ID == id:
			return spec(v)
		case live != nil:
			v.Refuse("its providerID names the server %s, and its server is %s; delete the Machine", id, live.ID)
		case v.ByID(id) == nil:
			v.Refuse("its server %s is gone, and a machine never gets another; delete the Machine", id)
		case !v.Owns(v.ByID(id)):
			v.Refuse("its providerID names the server %s, which is not the cluster's; set adopt, or delete the Machine", id)
		default:
			v.Refuse("the spec calls for another server, and a machine never gets one; change it back, or roll out a new Machine")
		}
		return cloud.Spec{}
	}
}
