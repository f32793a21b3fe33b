package crash

import (
	"strings"
	"testing"

	"github.com/berth/berth/test/rig"
)

// subnetPoolScenarios make a subnet that has no range to be found by after a lost reply.
func subnetPoolScenarios() []scenario {
	pooled, awsPooled := file("testdata/subnet-pool.yaml"), file("testdata/aws-subnet-pool.yaml")
	withPool := func(t *testing.T, seed uint64) *trialCloud {
		s := openStack(t, seed)
		s.openStack.Client("lab").SubnetPool("ranges", "10.8.0.0/16")
		return s
	}
	// An IPAM pool for subnets is made for one VPC, so that comes first. Destroy then removes it and leaves the pool.
	withVPC := func(s *trialCloud) rig.Job {
		vpc, _, _ := strings.Cut(awsPooled, "  subnets:")
		s.Apply(vpc)
		s.aws.IPAMPool("10.0.0.0/17")
		return rig.Job{Manifest: awsPooled}
	}
	return []scenario{
		{name: "subnet-pool", stack: "pooled", newCloud: withPool, job: rig.Job{Manifest: pooled}},
		{name: "aws-subnet-pool", stack: "pooled", newCloud: amazon, prepare: withVPC, tokenless: true, adopts: true},
	}
}
