package rig

import (
	"fmt"
	"testing"
)

// Equal fails the test, and goes on, unless both values print alike.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
