package rig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/internal/engine"
)

// Equal fails the test, and goes on, unless both values print alike.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// CheckPlaceholders fails if a driver calls a value known that it worked out from a placeholder. No manifest of the tests has a "<".
func CheckPlaceholders(t testing.TB, plan *engine.Plan) {
	t.Helper()
	for _, step := range plan.Steps {
		for _, change := range step.Changes {
			for _, member := range change.New.Members() {
				if member.Known() == strings.Contains(member.String(), "<") {
					t.Errorf("%s: %s has %q, for which Known is %t", step.Key, change.Field, member, member.Known())
				}
			}
		}
	}
}
