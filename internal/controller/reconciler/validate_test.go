package reconciler

import (
	"strings"
	"testing"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
)

func TestEveryOversizedObjectIsRefusedBeforeItIsExpanded(t *testing.T) {
	candidates := map[cloud.Key]v1alpha1.Object{}
	for name, replicas := range map[string]int32{"a": 10, "b": 1, "c": 2_000_000_000} {
		set := &v1alpha1.ServerSet{}
		set.Name, set.Spec.Replicas = name, &replicas
		candidates[cloud.KeyOf(set)] = set
	}
	_, err := Validator{Stack: &v1alpha1.Stack{}, Limit: manifest.Limit{Resources: 10}}.Check(t.Context(), candidates)
	errs := errorsByObject(err, candidates)
	if len(errs) != 2 || errs["serverset/a"] != nil || !strings.Contains(err.Error(), "serverset/b replicas: the stack has more than 10 resources") {
		t.Errorf("want b and c refused, got %v", err)
	}
}
