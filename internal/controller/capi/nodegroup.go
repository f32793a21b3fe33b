package capi

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/clusterapi"
	"github.com/berth/berth/internal/controller/reconciler"
	"github.com/berth/berth/internal/controller/service"
)

// No event tells of the group. A new cluster is likely to get one, so it looks more often than at each resync.
const (
	nodeGroupExpected = time.Hour
	nodeGroupPoll     = 20 * time.Second
)

// findNodeGroup looks for the group in which a berth-controller inside the cluster opens the node ports, if a machine
// asks to join it. A failure must stop the pass, or the machines would leave the group.
func (p *pass) findNodeGroup(ctx context.Context) error {
	if !slices.ContainsFunc(p.machines, func(m *machine) bool { return clusterapi.JoinsNodeGroup(&p.infra.Spec, &m.Spec) }) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, reconciler.RunTimeout)
	defer cancel()
	groups, err := p.session.Driver.Find(ctx, cloud.Selector{Type: cloud.TypeSecurityGroup})
	if err != nil {
		return fmt.Errorf("looking for the security group of the node ports: %w", err)
	}
	for _, group := range groups {
		if group.Mark != nil && group.Mark.Stack == p.serviceStack() && service.IsKey(group.Mark.Key) {
			p.nodeGroups = append(p.nodeGroups, group.ID)
		}
	}
	if len(p.nodeGroups) == 0 && time.Since(p.infra.CreationTimestamp.Time) < nodeGroupExpected {
		p.RetryIn(nodeGroupPoll)
	}
	return nil
}
