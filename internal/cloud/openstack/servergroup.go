package openstack

import (
	"context"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() { register(&serverGroupKind) }

var serverGroups = collection{
	feature: feature{service: nova}, path: "os-server-groups", one: "server_group", many: "server_groups",
	record: func() record { return new(serverGroupRecord) },
}

// A group has only its name to hold a mark, and Nova cannot change that. So the mark has no flags, and its manager does not count.
var serverGroupKind = kind{
	TypeInfo:   cloud.TypeInfo{Type: cloud.TypeServerGroup, FixedMark: true},
	collection: serverGroups,
	expand:     expandServerGroups,
	filter:     unfiltered,
	list: func(d *Driver, ctx context.Context, _ string) ([]*cloud.Resource, error) {
		return d.list(ctx, serverGroups, nil)
	},
	create: func(d *Driver, ctx context.Context, creation cloud.Creation) (*cloud.Resource, error) {
		a, mark := creationAttributes(creation.Spec), creation.Mark
		a["name"] = cloud.NewMark(mark.Stack, mark.Manager, mark.Key).String()
		return d.post(ctx, serverGroups, a)
	},
	setMark: func(_ *Driver, _ context.Context, live *cloud.Resource, _ *cloud.Mark) (*cloud.Resource, error) {
		return nil, cloud.Errorf(cloud.Blocked, "the mark of %s is its name, which Nova cannot change; keep it in the stack, or delete it", live.Ref())
	},
	delete: (*Driver).deleteServerGroup,
}

var placementPolicies = map[v1alpha1.PlacementPolicy]string{
	v1alpha1.Affinity: "affinity", v1alpha1.AntiAffinity: "anti-affinity",
	v1alpha1.SoftAffinity: "soft-affinity", v1alpha1.SoftAntiAffinity: "soft-anti-affinity",
}

type serverGroupRecord struct {
	ID, Name          string
	Policies, Members []string
}

func (g *serverGroupRecord) resource(*Driver) *cloud.Resource {
	r := &cloud.Resource{Type: cloud.TypeServerGroup, ID: g.ID, Name: g.Name, Fields: cloud.Fields{}, Pristine: len(g.Members) == 0}
	if r.Mark, _ = cloud.ParseMark(g.Name); r.Mark != nil {
		r.Mark.Manager = ""
	}
	for _, policy := range g.Policies {
		cloud.SetField(r, "policy", keyOf(placementPolicies, policy))
	}
	return r
}

func expandServerGroups(e *expansion) {
	for key, group := range cloud.All[*v1alpha1.ServerGroup](e.objects) {
		policy := shownAs(string(group.Spec.Policy), "policy", cloud.Refused, "policies", []string{placementPolicies[group.Spec.Policy]})
		e.in(key).declare(serverGroups, cloud.Desired{Key: key, Type: cloud.TypeServerGroup, Spec: func(cloud.View) cloud.Spec {
			return cloud.Spec{Fields: []cloud.Field{policy}}
		}})
	}
}

// deleteServerGroup looks for others' servers, which no list of ours shows and Nova would turn out.
func (d *Driver) deleteServerGroup(ctx context.Context, live *cloud.Resource) error {
	fresh, err := d.read(ctx, serverGroups, live.ID)
	if err != nil {
		return err
	}
	for _, member := range recordOf[serverGroupRecord](fresh).Members {
		// Nova reports a server as deleted a moment before its group lets go of it.
		server, err := d.read(ctx, servers, member)
		if ignoreNotFound(err) != nil {
			return err
		}
		if err == nil && server.State != cloud.Gone {
			return cloud.Errorf(cloud.Stale, "%s still has server %s, which this run may not remove", live.Ref(), member)
		}
	}
	return d.remove(ctx, serverGroups, live.ID)
}
