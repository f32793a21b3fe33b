package terraform

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestAShortRunLeavesNoJournalOnACloudThatLags(t *testing.T) {
	for name, lostReply := range map[string]int{"with every reply": 0, "without the first page's reply": 1, "without the second page's reply": 2} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(20) {
				synctest.Test(t, func(t *testing.T) {
					account := rig.NewAWS(t, aws.Options{Lag: 8 * time.Second, Seed: seed})
					before, creates := account.State(), 0
					driver, err := account.Connect(t.Context(), &wire.Line{Next: wire.Direct(account.Sandbox), Inject: func(call wire.Call) wire.Fault {
						if call.Action == "CreatePlacementGroup" {
							if creates++; creates == lostReply {
								return wire.ReplyLost
							}
						}
						return wire.NoFault
					}})
					if err != nil {
						t.Fatal(err)
					}
					stack := &v1alpha1.Stack{Spec: v1alpha1.StackSpec{AWS: &v1alpha1.AWSCloud{Region: aws.Region}}}
					stack.Name = "s"
					j := newJournal(groupPages{driver, stack}, "", engine.DefaultSettleTime)
					for _, key := range []cloud.Key{"network/a", "network/b"} {
						rig.Equal(t, "the error of opening", j.open(t.Context(), key), nil)
						j.settle(key)
					}
					rig.Equal(t, "whether it wrote pages", creates >= 2, true)
					rig.Equal(t, "the error of closing", j.close(t.Context()), nil)
					rig.Equal(t, "how many pages are left", len(account.State().Without(before)), 0)
				})
			}
		})
	}
}
