package capi

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
)

const nodeGroupPoll = 10 * time.Second

// nodeGroupSearch looks for the group in which a berth-controller inside a cluster opens the node ports.
type nodeGroupSearch struct {
	session *reconciler.Session
	stack   string
}

func (s nodeGroupSearch) ids(ctx context.Context) ([]string, error) {
	groups, err := service.FindNodeGroups(ctx, s.session, s.stack)
	return cloud.IDs(groups), err
}

// findNodeGroup looks for the group if a machine asks to join it. A failure must stop the pass, or the machines would leave the group.
func (p *pass) findNodeGroup(ctx context.Context) (err error) {
	if !slices.ContainsFunc(p.machines, func(m *machine) bool { return clusterapi.JoinsNodeGroup(&p.infra.Spec, &m.Spec) }) {
		return nil
	}
	search := nodeGroupSearch{p.session, p.serviceStack()}
	if p.nodeGroups, err = search.ids(ctx); len(p.nodeGroups) == 0 {
		p.awaitedGroups.Store(p.Request, search)
	}
	return err
}

// WatchNodeGroups is the source of the event that Kubernetes cannot give: a cluster's node group has appeared in the cloud.
// It costs one list for each cluster that still lacks its group, where a reconcile would read the whole stack.
func (r *Reconciler) WatchNodeGroups(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	// looking keeps a slow cloud from being asked twice at once, and from holding up the others.
	var looking sync.Map
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		for request, search := range r.awaitedGroups.Range {
			if _, busy := looking.LoadOrStore(request, true); busy {
				continue
			}
			go func() {
				defer looking.Delete(request)
				// A failure that lasts is reported by the next resync.
				if ids, _ := search.(nodeGroupSearch).ids(ctx); len(ids) > 0 {
					queue.Add(request.(reconcile.Request))
				}
			}()
		}
	}, nodeGroupPoll)
	return nil
}
