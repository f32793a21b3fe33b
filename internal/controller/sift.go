package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
)

// sieve tells the objects that the engine can act on from those that it cannot.
type sieve struct {
	stack   *v1alpha1.Stack
	secrets map[string]map[string][]byte
	driver  cloud.Driver
}

// sifted is a stack without its faulty objects, and without those that refer to them.
type sifted struct {
	// objects is nil when the Stack itself is at fault.
	objects *cloud.Objects
	// refused has the Stack under the empty key.
	refused map[cloud.Key]*metav1.Condition
}

func normalized[T v1alpha1.Object](object T) T {
	object = object.DeepCopyObject().(T)
	manifest.Normalize(object)
	return object
}

// sift takes normalized objects.
func (s sieve) sift(ctx context.Context, candidates map[cloud.Key]v1alpha1.Object) sifted {
	result := sifted{refused: map[cloud.Key]*metav1.Condition{}}
	candidates = maps.Clone(candidates)
	for round := 0; ; round++ {
		objects, err := s.check(ctx, candidates)
		if err == nil {
			result.objects = objects
			return result
		}
		for key, faults := range faultsByObject(err, candidates) {
			result.refused[key] = refusal(faults, round > 0)
			delete(candidates, key)
		}
		if result.refused[""] != nil {
			return result
		}
	}
}

func (s sieve) check(ctx context.Context, candidates map[cloud.Key]v1alpha1.Object) (*cloud.Objects, error) {
	objects := cloud.NewObjects(s.stack)
	objects.Secrets = s.secrets
	servers := 0
	for _, object := range slices.SortedFunc(maps.Values(candidates), bySeniority) {
		key := cloud.KeyOf(object)
		if set, ok := object.(*v1alpha1.ServerSet); ok {
			if servers += cloud.Replicas(set); servers > manifest.MaxServers {
				return nil, &cloud.SpecError{Object: key, Field: "replicas", Message: fmt.Sprintf("a stack has at most %d servers. Split it", manifest.MaxServers)}
			}
		}
		if err := objects.Add(object); err != nil {
			return nil, &cloud.SpecError{Object: key, Message: err.Error()}
		}
	}
	if err := manifest.Validate(objects); err != nil {
		return nil, err
	}
	if _, err := s.driver.Expand(objects); err != nil {
		return nil, err
	}
	return objects, s.driver.Check(ctx, objects)
}

// bySeniority lets the older of a Server and a ServerSet keep a name that both want, and in a tie the set.
func bySeniority(a, b v1alpha1.Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		strings.Compare(cloud.KindName(b), cloud.KindName(a)), strings.Compare(a.GetName(), b.GetName()))
}

// faultsByObject blames the Stack for whatever names no candidate.
func faultsByObject(err error, candidates map[cloud.Key]v1alpha1.Object) map[cloud.Key][]error {
	faults := map[cloud.Key][]error{}
	for _, fault := range cloud.Unjoin(err) {
		var owner cloud.Key
		if spec, ok := errors.AsType[*cloud.SpecError](fault); ok {
			set, _, _ := spec.Object.SetMember()
			for _, key := range []cloud.Key{set, spec.Object.Object()} {
				if candidates[key] != nil {
					owner = key
				}
			}
		}
		faults[owner] = append(faults[owner], fault)
	}
	return faults
}

// refusal counts a reference to what is not there as a wait, since objects arrive one by one in any order.
func refusal(faults []error, othersLeftOut bool) *metav1.Condition {
	reason := v1alpha1.ReasonWaiting
	var lines []string
	for _, fault := range faults {
		lines = append(lines, fault.Error())
		spec, ok := errors.AsType[*cloud.SpecError](fault)
		if !ok || !strings.HasSuffix(spec.Field, ".ref") && !strings.HasSuffix(spec.Field, "secretRef.name") {
			reason = v1alpha1.ReasonInvalid
		}
	}
	if othersLeftOut && reason == v1alpha1.ReasonWaiting {
		return notReady(reason, "%s (an object that is invalid, or refers to one, counts as missing)", strings.Join(lines, "; "))
	}
	return notReady(reason, "%s", strings.Join(lines, "; "))
}

// siftDeleted also leaves out the deleted objects, apart from those that a live one still refers to.
// It returns the stack with them all, the stack without, and for each one that stays an object that needs it.
func (s sieve) siftDeleted(ctx context.Context, candidates map[cloud.Key]v1alpha1.Object) (all, wanted sifted, neededBy map[cloud.Key]string) {
	all = s.sift(ctx, candidates)
	if all.objects == nil {
		return all, all, nil
	}
	live := maps.Clone(candidates)
	maps.DeleteFunc(live, func(_ cloud.Key, object v1alpha1.Object) bool { return isDeleted(object) })
	if len(live) == len(candidates) {
		return all, all, nil
	}
	casualty := func(trial sifted) string {
		for _, key := range slices.SortedFunc(maps.Keys(trial.refused), cloud.CompareKeys) {
			if key == "" {
				return "the Stack"
			} else if live[key] != nil && all.refused[key] == nil {
				return string(key)
			}
		}
		return ""
	}
	if wanted = s.sift(ctx, live); casualty(wanted) == "" {
		return all, wanted, nil
	}
	kept, wanted, neededBy := maps.Clone(candidates), all, map[cloud.Key]string{}
	// Halving finds the few that are needed without a check of the whole stack for each that is not.
	var drop func(keys []cloud.Key)
	drop = func(keys []cloud.Key) {
		rest := maps.Clone(kept)
		for _, key := range keys {
			delete(rest, key)
		}
		switch trial := s.sift(ctx, rest); {
		case casualty(trial) == "":
			kept, wanted = rest, trial
		case len(keys) == 1:
			neededBy[keys[0]] = casualty(trial)
		default:
			drop(keys[:len(keys)/2])
			drop(keys[len(keys)/2:])
		}
	}
	drop(slices.DeleteFunc(slices.SortedFunc(maps.Keys(candidates), cloud.CompareKeys), func(key cloud.Key) bool { return live[key] != nil }))
	return all, wanted, neededBy
}
