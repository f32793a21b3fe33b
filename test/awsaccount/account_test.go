//go:build awsaccount

package awsaccount

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/report"
	"github.com/berth/berth/internal/sandbox/wire"
)

// balancer is added to the example, so that draining is tried too.
const balancer = `---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata: {name: front}
spec:
  subnets: [{ref: vpc/public}]
  aws: {deregistrationDelay: 20s}
  listeners: [{name: ssh, port: 22, members: [{server: {ref: bastion}}]}]
`

// example returns the own-pool example for another account. Without a pool, its addresses are Amazon's.
func example(t *testing.T, stack, region, image, pool string) *cloud.Objects {
	data, err := os.ReadFile("../../examples/own-ipv4.yaml")
	if err != nil {
		t.Fatal(err)
	}
	source := "  {}\n"
	if pool != "" {
		source = "  aws: {publicIPv4Pool: {id: " + pool + "}}\n"
	}
	text := string(data)
	for _, change := range [][2]string{
		{"name: shop", "name: " + stack},
		{"  aws:\n    publicIPv4Pool: {id: ipv4pool-ec2-0123456789abcdef0}\n    fallback: None # or Amazon\n", source},
		// A subnet that assigns public addresses is where a second one would come from.
		{"cidr: 10.0.0.0/24,", "cidr: 10.0.0.0/24, aws: {mapPublicIPOnLaunch: true},"},
		{"eu-west-1", region},
		{"ami-0123456789abcdef0", image},
	} {
		if !strings.Contains(text, change[0]) {
			t.Fatalf("the example no longer has %q", change[0])
		}
		text = strings.ReplaceAll(text, change[0], change[1])
	}
	objects, err := manifest.Parse("own-ipv4.yaml", []byte(text+balancer), manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func required(t *testing.T, name string) string {
	if os.Getenv(name) == "" {
		t.Fatalf("set %s; see docs/aws.md", name)
	}
	return os.Getenv(name)
}

func TestApplyReplaceAndDestroy(t *testing.T) {
	account, region, image := required(t, "BERTH_TEST_AWS_ACCOUNT"), required(t, "BERTH_TEST_AWS_REGION"), required(t, "BERTH_TEST_AWS_IMAGE")
	stack, pool := "berth-test-"+strings.ToLower(rand.Text()[:8]), os.Getenv("BERTH_TEST_AWS_POOL")
	objects, source := example(t, stack, region, image, pool), cmp.Or(pool, "amazon")
	// An interrupt ends the test, but not its clean-up.
	interruptible, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	line := &wire.Line{Next: http.DefaultTransport}
	driver, err := aws.Connect(t.Context(), aws.Config{Region: region, AccountID: account, Transport: line})
	if err != nil {
		t.Fatal(err)
	}
	run := func(request engine.Request) *engine.Plan {
		t.Helper()
		parent := interruptible
		if request.Destroy {
			parent = context.Background()
		}
		ctx, cancel := context.WithTimeout(parent, 12*time.Minute)
		defer cancel()
		plan, err := engine.New(driver, engine.Options{Stack: stack, Manager: cloud.ManagerCLI}).Apply(ctx, request)
		if err != nil {
			t.Fatal(err)
		}
		return plan
	}
	t.Logf("if the clean-up is cut short, run: berth destroy --stack %s --region %s", stack, region)
	defer func() {
		run(engine.Request{Destroy: true})
		checkNothingIsLeft(t, driver, stack)
	}()

	first := serverOf(run(engine.Request{Objects: objects}))
	public := slices.DeleteFunc(slices.Clone(first.Addresses), func(a v1alpha1.Address) bool { return a.Type != v1alpha1.ExternalIP })
	if len(public) != 1 || public[0].Source != source {
		t.Errorf("the public addresses are %v, and should be one from %s", public, source)
	}
	written := len(line.Writes())
	run(engine.Request{Objects: objects})
	for _, call := range line.Writes()[written:] {
		t.Errorf("applying again wrote %s", call.Name)
	}
	second := serverOf(run(engine.Request{Objects: objects, Replace: []cloud.Key{"server/bastion"}}))
	if second.ID == first.ID || !slices.Equal(second.Addresses, first.Addresses) {
		t.Errorf("%s with %v was replaced by %s with %v", first.ID, first.Addresses, second.ID, second.Addresses)
	}
}

// checkNothingIsLeft goes by the stack's tag, which volumes have too.
func checkNothingIsLeft(t *testing.T, driver cloud.Driver, stack string) {
	for _, info := range append(driver.Traits().Types, cloud.TypeInfo{Type: "volume"}) {
		found, err := driver.Find(t.Context(), cloud.Selector{Type: info.Type, Tags: []string{"berth.dev/stack=" + stack}})
		if err != nil {
			t.Error(err)
		}
		for _, r := range found {
			if r.State != cloud.Gone {
				t.Errorf("%s is still listed", r.Ref())
			}
		}
	}
}

func serverOf(plan *engine.Plan) (status v1alpha1.ServerStatus) {
	for _, object := range report.Objects(plan) {
		if server, ok := object.(*v1alpha1.Server); ok && server.Name == "bastion" {
			status = server.Status
		}
	}
	return status
}
