package behaviour

import (
	"cmp"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// anyCloud is one test's cloud, for a rule that holds on both. Exactly one of openStack and aws is set.
type anyCloud struct {
	*rig.Cloud
	t         *testing.T
	openStack *project
	aws       *rig.AWS
	start     rig.State
	// machine is a server's image and flavor.
	machine string
}

func onBothClouds(t *testing.T, test func(p *anyCloud)) {
	t.Run("openstack", func(t *testing.T) {
		onSandbox(t, plain, func(p *project) {
			test(&anyCloud{Cloud: p.Cloud, t: p.t, openStack: p, start: p.start, machine: rig.Tiny})
		})
	})
	t.Run("aws", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			a := rig.NewAWS(t, awssandbox.Options{})
			test(&anyCloud{Cloud: a.Cloud, t: t, aws: a, start: a.State(), machine: "image: {id: " + awssandbox.ImageID + "}, flavor: {name: t3.micro}, "})
		})
	})
}

// manifest returns the stack "s" with the objects, beside the network "lan" and its way out.
func (p *anyCloud) manifest(objects ...string) string {
	if p.aws == nil {
		return rig.Manifest("s", append(objects, rig.LAN, rig.Edge)...)
	}
	text := rig.Manifest("s", append(objects,
		"Network lan: aws: {cidrs: [10.0.0.0/16]}, subnets: [{name: main, cidr: 10.0.0.0/24, zone: eu-west-1a}]", "Router edge: gateway: {}, subnets: [{ref: lan/main}]")...)
	return strings.Replace(text, "openstack: {cloud: lab}", "aws: {region: eu-west-1}", 1)
}

// marked leaves out the instances that EC2 still lists after their end.
func (p *anyCloud) marked(key cloud.Key) (found rig.State) {
	for _, record := range p.State().Marked(key) {
		if state, _ := record.Fields["instanceState"].(map[string]any); state["name"] != "terminated" {
			found = append(found, record)
		}
	}
	return found
}

func (p *anyCloud) one(key cloud.Key) wire.Record {
	p.t.Helper()
	found := p.marked(key)
	if len(found) != 1 {
		p.t.Fatalf("%d resources are marked %s", len(found), key)
	}
	return found[0]
}

// either returns a field by its name on OpenStack or on AWS.
func (p *anyCloud) either(record wire.Record, onOpenStack, onAWS string) string {
	if p.aws != nil {
		return field(record, onAWS)
	}
	return field(record, onOpenStack)
}

func (p *anyCloud) destroyClean() {
	p.t.Helper()
	p.Must(rig.Destroy("s"))
	if difference := rig.Difference(nil, p.State().Shape(p.start)); difference != "" {
		p.t.Fatalf("the cloud is not as it was found:\n%s", difference)
	}
}

func (p *anyCloud) fails(job rig.Job, phrases ...string) *rig.Result {
	p.t.Helper()
	return fails(p.t, p.Cloud, job, phrases)
}

func (p *anyCloud) failsUnwritten(job rig.Job, phrases ...string) {
	p.t.Helper()
	wantNoWrite(p.t, p.fails(job, phrases...))
}

func stepOf(result *rig.Result, key cloud.Key) (found *engine.Step) {
	for _, step := range result.Plan.Steps {
		if step.Key == key {
			found = cmp.Or(found, step)
		}
	}
	return cmp.Or(found, &engine.Step{})
}
