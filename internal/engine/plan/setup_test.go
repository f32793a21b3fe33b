package plan

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/snapshot"
)

// scene is one row of a rule's table.
type scene struct {
	name     string
	desired  []*cloud.Desired
	pools    []*cloud.Pool
	rolls    []*cloud.Roll
	observed []*cloud.Resource
	uses     map[string][]cloud.Use
	unread   map[cloud.Type]error
	request  Request
	traits   cloud.Traits
	// renamedFrom is that of every object.
	renamedFrom string
	// earlier records what the run did before this plan.
	earlier func(*History, *Plan)
	// steps holds "SUBJECT ACTION OUTCOME [RULE]" for each step that does anything or is stopped.
	steps []string
}

// lookIn answers selectors from what is observed.
type lookIn []*cloud.Resource

func (l lookIn) Find(selector cloud.Selector) ([]*cloud.Resource, bool) {
	return slices.DeleteFunc(slices.Clone(l), func(r *cloud.Resource) bool { return !selector.Matches(r) }), true
}

func (s scene) plan(t *testing.T) *Plan {
	t.Helper()
	s.request.Objects = cloud.NewObjects(&v1alpha1.Stack{})
	for _, desired := range s.desired {
		object := map[cloud.Kind]v1alpha1.Object{
			cloud.KindServer: &v1alpha1.Server{}, cloud.KindPort: &v1alpha1.Port{}, cloud.KindNetwork: &v1alpha1.Network{}, cloud.KindPublicIP: &v1alpha1.PublicIP{},
			cloud.KindVolume: &v1alpha1.Volume{},
		}[desired.Key.Kind()]
		reflect.ValueOf(object).Elem().FieldByName("Spec").FieldByName("RenamedFrom").SetString(s.renamedFrom)
		if object.SetName(desired.Key.Name()); !s.request.Objects.Has(desired.Key.Object()) {
			if err := s.request.Objects.Add(object); err != nil {
				t.Fatal(err)
			}
		}
	}
	state, err := NewDesiredState(s.request, func(*cloud.Objects) (*cloud.Expansion, error) {
		return &cloud.Expansion{Resources: s.desired, Pools: s.pools, Rolls: s.rolls}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	in := Input{
		Desired: state, Lookups: lookIn(s.observed), History: NewHistory(nil, nil), Manager: cloud.ManagerCLI, Traits: s.traits,
		Observed: snapshot.New("s", snapshot.Contents{Resources: s.observed, Uses: s.uses, Unreadable: s.unread}),
	}
	in.History.NoteObservation(in.Observed)
	if s.earlier != nil {
		s.earlier(in.History, Make(in))
	}
	return Make(in)
}

func check(t *testing.T, scenes ...scene) {
	t.Helper()
	for _, s := range scenes {
		t.Run(s.name, func(t *testing.T) {
			var got []string
			for _, step := range s.plan(t).Steps {
				if step.Action != None || step.Outcome != Done {
					got = append(got, strings.TrimSpace(fmt.Sprint(cmp.Or(step.ID, string(step.Key)), " ", step.Action, " ", step.Outcome, " ", step.Rule)))
				}
			}
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(s.steps))) {
				t.Errorf("the steps are %q, want %q", got, s.steps)
			}
		})
	}
}

func all[T any](items ...T) []T { return items }

// declare returns a desired resource whose spec is the fields.
func declare(t cloud.Type, key cloud.Key, fields ...cloud.Field) *cloud.Desired {
	return &cloud.Desired{Key: key, Type: t, Spec: func(cloud.View) cloud.Spec { return cloud.Spec{Fields: fields} }}
}

func edited[T any](value *T, edit func(*T)) *T {
	copied := *value
	edit(&copied)
	return &copied
}

func foreign(t cloud.Type, id string) *cloud.Resource {
	return &cloud.Resource{Type: t, ID: id, Fields: cloud.Fields{"size": cloud.ValueOf("small")}}
}

func ours(t cloud.Type, id string, key cloud.Key) *cloud.Resource {
	return edited(foreign(t, id), func(r *cloud.Resource) { r.Mark = new(cloud.NewMark("s", cloud.ManagerCLI, key)) })
}

func withMark(r *cloud.Resource, edit func(*cloud.Mark)) *cloud.Resource {
	return edited(r, func(r *cloud.Resource) { r.Mark = edited(r.Mark, edit) })
}

func claimedBy(r *cloud.Resource, stacks ...string) *cloud.Resource {
	return edited(r, func(r *cloud.Resource) {
		r.Claims = cloud.Each(stacks, func(stack string) cloud.Mark { return cloud.NewMark(stack, "", "port/p").AsClaim() })
	})
}

func heldBy(port *cloud.Resource, server string) *cloud.Resource {
	return edited(port, func(r *cloud.Resource) { r.Holder = server })
}

func size[T cloud.Valued](value T, change cloud.Behaviour) cloud.Field {
	return cloud.Field{Name: "size", Value: cloud.ValueOf(value), Change: change}
}
