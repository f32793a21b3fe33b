package terraform

import (
	"context"
	"errors"
	"slices"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
)

// Terraform deletes a security group before it updates the ports that had it. So the delete takes the group off the stack's
// own ports, and the plan makes sure that no block still wants it.

const (
	attrGroupIDs = "security_group_ids"
	fieldGroups  = "securityGroups"
)

func groupsOf(port *cloud.Resource) []string { return port.Fields[fieldGroups].Texts() }

func (s *session) removeGroup(ctx context.Context, key cloud.Key, request engine.Request) (*engine.Plan, error) {
	s.driver.end()
	plan, err := s.engine.Apply(beginning(ctx), request)
	if obstaclesOf(err) == nil {
		return plan, err
	}
	_, group := stepsOf(plan, key)
	// A port may be on its way out, so a failure here counts only if the group stays.
	failure := s.ungroup(ctx, plan, group.ID)
	if plan, err = s.apply(ctx, request, false); err != nil {
		err = errors.Join(err, failure)
	}
	return plan, err
}

// ungroup takes a group off the ports that the stack made, but for those that are to outlast it.
func (s *session) ungroup(ctx context.Context, blocked *engine.Plan, group string) error {
	objects, request := cloud.NewObjects(s.stack), engine.Request{TakeOver: s.takeOver}
	var resources []*cloud.Desired
	for _, port := range blocked.Owned() {
		mark := cloud.OrZero(port.Mark)
		if port.Type != cloud.TypePort || mark.Stack != s.stack.Name || mark.Key == "" || mark.Retain || !slices.Contains(groupsOf(port), group) {
			continue
		}
		// Two deletes that patch one port take turns, as their patches have one key.
		standIn := &v1alpha1.Port{}
		standIn.Name = "groups." + mark.Digest
		if err := objects.Add(standIn); err != nil {
			return err
		}
		request.Targets = append(request.Targets, cloud.KeyOf(standIn))
		resources = append(resources, asItIs(port), &cloud.Desired{
			Key: cloud.KeyOf(standIn), Type: port.Type, Of: mark.Key, Spec: func(v cloud.View) cloud.Spec { return s.without(v, group) },
		})
	}
	if resources == nil {
		return nil
	}
	request.Objects = objects
	amend(&request, func(expansion *cloud.Expansion) error {
		expansion.Resources = resources
		return nil
	})
	_, err := s.apply(ctx, request, false)
	return err
}

// without returns the spec of the live port's other groups. An interface on AWS must have one, and gets its VPC's default.
func (s *session) without(v cloud.View, group string) cloud.Spec {
	if v.Live() == nil {
		return cloud.Spec{}
	}
	port, others := &v1alpha1.Port{}, cloud.Without(groupsOf(v.Live()), []string{group})
	if port.Name = "any"; len(others) > 0 || !s.onAWS() {
		port.Spec.SecurityGroups = new(cloud.Each(others, func(id string) v1alpha1.Reference { return v1alpha1.Reference{ID: id} }))
	}
	desired, err := expandOne(s.driver, s.stack, cloud.KeyOf(port), port)
	if err != nil {
		v.Refuse("%v", err)
		return cloud.Spec{}
	}
	return cloud.Spec{Fields: []cloud.Field{desired.Spec(v).Field(fieldGroups)}}
}
