package capi

import (
	"context"
	"fmt"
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
	driver cloud.Driver
	stack  string
}

func (s nodeGroupSearch) ids(ctx context.Context) (ids []string, err error) {
	groups, err := s.driver.Find(ctx, cloud.Selector{Type: cloud.TypeSecurityGroup})
	if err != nil {
		return nil, fmt.Errorf("looking for the security group of the node ports: %w", err)
	}
	for _, group := range groups {
		if group.Mark != nil && group.Mark.Stack == s.stack && service.IsKey(group.Mark.Key) {
			ids = append(ids, group.ID)
		}
	}
	return ids, nil
}

// findNodeGroup looks for the group if a machine asks to join it. A failure must stop the pass, or the machines would leave the group.
func (p *pass) findNodeGroup(ctx context.Context) (err error) {
	if !slices.ContainsFunc(p.machines, func(m *machine) bool { return clusterapi.JoinsNodeGroup(&p.infra.Spec, &m.Spec) }) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, reconciler.RunTimeout)
	defer cancel()
	search := nodeGroupSearch{p.session.Driver, p.serviceStack()}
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
				ctx, cancel := context.WithTimeout(ctx, reconciler.RunTimeout)
				defer cancel()
				// A failure that lasts is reported by the next resync.
				if ids, _ := search.(nodeGroupSearch).ids(ctx); len(ids) > 0 {
					queue.Add(request.(reconcile.Request))
				}
			}()
		}
	}, nodeGroupPoll)
	return nil
}
