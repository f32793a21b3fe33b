package stack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/controller/reconciler"
)

func declaredStack(member client.Object) string {
	return reflect.ValueOf(member).Elem().FieldByName("Spec").FieldByName("Stack").String()
}

// stackOf names a member's Stack, or returns "" if that cannot be told. Once the member has the
// finalizer, its annotation decides, because its resources are in that stack.
func stackOf(member client.Object, stacks []v1alpha1.Stack) string {
	recorded := member.GetAnnotations()[reconciler.StackAnnotation]
	if reconciler.HasFinalizer(member) && recorded != "" {
		return recorded
	}
	if name := cmp.Or(declaredStack(member), recorded); name != "" || len(stacks) != 1 {
		return name
	}
	return stacks[0].Name
}

// snapshot is a Stack and its members as they were read. Nothing edits its objects.
type snapshot struct {
	// stack is nil if there is none of that name.
	stack   *v1alpha1.Stack
	members map[cloud.Key]v1alpha1.Object
}

func readSnapshot(ctx context.Context, p *reconciler.Pass) (*snapshot, error) {
	namespace := client.InNamespace(p.Request.Namespace)
	var stacks v1alpha1.StackList
	if err := p.Reader.List(ctx, &stacks, namespace); err != nil {
		return nil, fmt.Errorf("listing Stacks: %w", err)
	}
	s := &snapshot{members: map[cloud.Key]v1alpha1.Object{}}
	for i := range stacks.Items {
		if stack := &stacks.Items[i]; stack.Name == p.Request.Name && !reconciler.IsFinalized(stack) {
			s.stack = stack
		}
	}
	for _, kind := range v1alpha1.MemberKinds() {
		list, err := p.Writer.Scheme().New(v1alpha1.GroupVersion.WithKind(cloud.KindName(kind) + "List"))
		if err == nil {
			err = p.Reader.List(ctx, list.(client.ObjectList), namespace)
		}
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				if member := item.(v1alpha1.Object); !reconciler.IsFinalized(member) && stackOf(member, stacks.Items) == p.Request.Name {
					s.members[cloud.KeyOf(member)] = member
				}
				return nil
			})
		}
		if err != nil {
			return nil, fmt.Errorf("listing each %s: %w", cloud.KindName(kind), err)
		}
	}
	return s, nil
}

func (s *snapshot) keys() []cloud.Key {
	return slices.SortedFunc(maps.Keys(s.members), cloud.CompareKeys)
}

func (s *snapshot) any(is func(v1alpha1.Object) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.members)), is)
}

func (s *snapshot) isSteady() bool {
	return (s.stack == nil || reconciler.IsSteady(s.stack)) && !s.any(func(member v1alpha1.Object) bool { return !reconciler.IsSteady(member) })
}

// knows reports whether a key is that of a member, or of a server that one of the sets has or had.
func (s *snapshot) knows(key cloud.Key) bool {
	set, _, _ := key.SetMember()
	return s.members[key] != nil || s.members[set] != nil
}

// conflictingServer returns a Server that is not among the objects, and that the engine would take for one of the set's, by its name or its former one.
func (s *snapshot) conflictingServer(set cloud.Key, objects *cloud.Objects) cloud.Key {
	if set.Kind() != cloud.KindServerSet {
		return ""
	}
	for key, member := range s.members {
		of, _, _ := key.SetMember()
		if was, _, _ := key.Kind().Key(cloud.RenamedFrom(member)).SetMember(); (of == set || was == set) && !objects.Has(key) {
			return key
		}
	}
	return ""
}

// nameBelongsToSet reports whether a Server has the name of one of an older set's servers.
func (s *snapshot) nameBelongsToSet(server cloud.Key) bool {
	key, index, _ := server.SetMember()
	set, ok := s.members[key].(*v1alpha1.ServerSet)
	return ok && index < cloud.Replicas(set) && reconciler.OldestFirst(set, s.members[server]) < 0
}

// userDataSecrets names the Secrets that the members' user data comes from.
func (s *snapshot) userDataSecrets() []string {
	var templates []v1alpha1.ServerTemplate
	for _, member := range s.members {
		switch member := member.(type) {
		case *v1alpha1.Server:
			templates = append(templates, member.Spec.ServerTemplate)
		case *v1alpha1.ServerSet:
			templates = slices.AppendSeq(append(templates, member.Spec.Template), maps.Values(member.Spec.Instances))
		}
	}
	var names []string
	for _, template := range templates {
		if data := template.UserData; data != nil && data.SecretRef != nil && reconciler.IsSecretName(data.SecretRef.Name) {
			names = append(names, data.SecretRef.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
