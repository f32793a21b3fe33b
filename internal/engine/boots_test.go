package engine

import (
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine/plan"
	"github.com/berth/berth/internal/engine/snapshot"
)

func TestAFailedReplacementIsForgottenWithItsServer(t *testing.T) {
	desired, err := plan.NewDesiredState(plan.Request{}, func(*cloud.Objects) (*cloud.Expansion, error) { return &cloud.Expansion{}, nil })
	if err != nil {
		t.Fatal(err)
	}
	var b boots
	history := plan.NewHistory(nil, map[cloud.Key]plan.Failure{"server/gone": {}})
	b.record(history, plan.Make(plan.Input{Desired: desired, Observed: snapshot.New("s", snapshot.Contents{}), History: history}))
	if _, undone := b.recent(); len(undone) != 0 {
		t.Errorf("it still holds %v", undone)
	}
}
