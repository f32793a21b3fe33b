package reconciler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
)

// Validator separates the valid objects of a stack from the invalid ones, so that one invalid object does not stop the others.
type Validator struct {
	Stack   *v1alpha1.Stack
	Secrets map[string]map[string][]byte
	Driver  cloud.Driver
	Limit   manifest.Limit
}

// Validated is the result of a validation. An object that refers to an invalid one is invalid too.
type Validated struct {
	// Objects are the valid ones. It is nil if the Stack itself is invalid.
	Objects *cloud.Objects
	// Invalid has a condition for each of the others. The Stack's is under the empty key.
	Invalid map[cloud.Key]*metav1.Condition
}

// Normalized returns a copy of an object in the spelling that validation accepts.
func Normalized[T v1alpha1.Object](object T) T {
	object = object.DeepCopyObject().(T)
	manifest.Normalize(object)
	return object
}

// Validate drops invalid objects until the rest are valid together. The candidates must be normalized.
func (v Validator) Validate(ctx context.Context, candidates map[cloud.Key]v1alpha1.Object) Validated {
	result := Validated{Invalid: map[cloud.Key]*metav1.Condition{}}
	candidates = maps.Clone(candidates)
	for round := 0; ; round++ {
		objects, err := v.Check(ctx, candidates)
		if err == nil {
			result.Objects = objects
			return result
		}
		for key, errs := range errorsByObject(err, candidates) {
			result.Invalid[key] = InvalidCondition(errs, round > 0)
			delete(candidates, key)
		}
		if result.Invalid[""] != nil {
			return result
		}
	}
}

// Check validates the candidates once, as a whole, and returns every error.
func (v Validator) Check(ctx context.Context, candidates map[cloud.Key]v1alpha1.Object) (*cloud.Objects, error) {
	objects := cloud.NewObjects(v.Stack)
	objects.Secrets = v.Secrets
	ordered := slices.SortedFunc(maps.Values(candidates), OldestFirst)
	var oversized []error
	for err := range v.Limit.Oversized(ordered, v.Secrets) {
		oversized = append(oversized, err)
	}
	if len(oversized) > 0 {
		return nil, errors.Join(oversized...)
	}
	for _, object := range ordered {
		if err := objects.Add(object); err != nil {
			return nil, &cloud.SpecError{Object: cloud.KeyOf(object), Message: err.Error()}
		}
	}
	if err := manifest.Validate(objects); err != nil {
		return nil, err
	}
	expansion, err := v.Driver.Expand(objects)
	if err != nil {
		return nil, err
	}
	return objects, v.Driver.Check(ctx, objects, expansion)
}

// OldestFirst orders objects by age. When a Server and a ServerSet want one name, the older keeps it, and in a tie the set.
func OldestFirst(a, b v1alpha1.Object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		strings.Compare(cloud.KindName(b), cloud.KindName(a)), strings.Compare(a.GetName(), b.GetName()))
}

// errorsByObject groups joined errors by candidate. An error that names no candidate goes to the Stack, under the empty key.
func errorsByObject(err error, candidates map[cloud.Key]v1alpha1.Object) map[cloud.Key][]error {
	errs := map[cloud.Key][]error{}
	for _, problem := range cloud.Unjoin(err) {
		var owner cloud.Key
		if spec, ok := errors.AsType[*cloud.SpecError](problem); ok {
			set, _, _ := spec.Object.SetMember()
			for _, key := range []cloud.Key{set, spec.Object.Object()} {
				if candidates[key] != nil {
					owner = key
				}
			}
		}
		errs[owner] = append(errs[owner], problem)
	}
	return errs
}

// InvalidCondition turns validation errors into a condition. If they are all about missing objects,
// the reason is Waiting, because objects arrive one by one in any order.
func InvalidCondition(errs []error, othersLeftOut bool) *metav1.Condition {
	reason := v1alpha1.ReasonWaiting
	var lines []string
	for _, problem := range errs {
		lines = append(lines, problem.Error())
		spec, ok := errors.AsType[*cloud.SpecError](problem)
		if !ok || spec.Code != cloud.MissingObject {
			reason = v1alpha1.ReasonInvalid
		}
	}
	if othersLeftOut && reason == v1alpha1.ReasonWaiting {
		return NotReady(reason, "%s (an object that is invalid, or refers to one, counts as missing)", strings.Join(lines, "; "))
	}
	return NotReady(reason, "%s", strings.Join(lines, "; "))
}

// ValidateWithoutDeleted validates the stack with its deleted objects (all) and without them (wanted). A
// deleted object stays in wanted while a live one refers to it, and neededBy names that one.
func (v Validator) ValidateWithoutDeleted(ctx context.Context, candidates map[cloud.Key]v1alpha1.Object) (all, wanted Validated, neededBy map[cloud.Key]string) {
	all = v.Validate(ctx, candidates)
	if all.Objects == nil {
		return all, all, nil
	}
	live := maps.Clone(candidates)
	maps.DeleteFunc(live, func(_ cloud.Key, object v1alpha1.Object) bool { return IsDeleted(object) })
	if len(live) == len(candidates) {
		return all, all, nil
	}
	firstBroken := func(trial Validated) string {
		for _, key := range slices.SortedFunc(maps.Keys(trial.Invalid), cloud.CompareKeys) {
			if key == "" {
				return "the Stack"
			} else if live[key] != nil && all.Invalid[key] == nil {
				return string(key)
			}
		}
		return ""
	}
	if wanted = v.Validate(ctx, live); firstBroken(wanted) == "" {
		return all, wanted, nil
	}
	kept, wanted, neededBy := maps.Clone(candidates), all, map[cloud.Key]string{}
	// Bisection finds the few deleted objects that are needed, without validating the whole stack once for each of the others.
	var drop func(keys []cloud.Key)
	drop = func(keys []cloud.Key) {
		rest := maps.Clone(kept)
		for _, key := range keys {
			delete(rest, key)
		}
		switch trial := v.Validate(ctx, rest); {
		case firstBroken(trial) == "":
			kept, wanted = rest, trial
		case len(keys) == 1:
			neededBy[keys[0]] = firstBroken(trial)
		default:
			drop(keys[:len(keys)/2])
			drop(keys[len(keys)/2:])
		}
	}
	drop(slices.DeleteFunc(slices.SortedFunc(maps.Keys(candidates), cloud.CompareKeys), func(key cloud.Key) bool { return live[key] != nil }))
	return all, wanted, neededBy
}
