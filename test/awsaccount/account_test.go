//go:build awsaccount

package awsaccount

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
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

// template has the server on a subnet that assigns public addresses, which is where a second one would come from.
const template = `
apiVersion: berth.dev/v1alpha1
kind: Stack
metadata: {name: %s}
spec: {aws: {region: %s}, defaults: {publicIPPool: {ref: own}}}
---
apiVersion: berth.dev/v1alpha1
kind: PublicIPPool
metadata: {name: own}
spec: {%s}
---
apiVersion: berth.dev/v1alpha1
kind: Network
metadata: {name: vpc}
spec:
  aws: {cidrs: [10.0.0.0/16]}
  subnets: [{name: main, cidr: 10.0.0.0/24, zone: %[2]sa, aws: {mapPublicIPOnLaunch: true}}]
---
apiVersion: berth.dev/v1alpha1
kind: Router
metadata: {name: edge}
spec: {gateway: {}, subnets: [{ref: vpc/main}]}
---
apiVersion: berth.dev/v1alpha1
kind: Server
metadata: {name: one}
spec:
  image: {id: %[4]s}
  flavor: {name: t3.micro}
  ports: [{name: main, network: {ref: vpc}, publicIP: {}}]
---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata: {name: front}
spec:
  subnets: [{ref: vpc/main}]
  listeners: [{name: ssh, port: 22, members: [{server: {ref: one}}]}]
`

func required(t *testing.T, name string) string {
	if os.Getenv(name) == "" {
		t.Fatalf("set %s; see docs/aws.md", name)
	}
	return os.Getenv(name)
}

func TestApplyReplaceAndDestroy(t *testing.T) {
	account, region, image := required(t, "BERTH_TEST_AWS_ACCOUNT"), required(t, "BERTH_TEST_AWS_REGION"), required(t, "BERTH_TEST_AWS_IMAGE")
	stack, source, pool := "berth-test-"+strings.ToLower(rand.Text()[:8]), "amazon", ""
	if id := os.Getenv("BERTH_TEST_AWS_POOL"); id != "" {
		source, pool = id, "aws: {publicIPv4Pool: {id: "+id+"}}"
	}
	objects, err := manifest.Parse("test.yaml", fmt.Appendf(nil, template, stack, region, pool, image), manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	line := &wire.Line{Next: http.DefaultTransport}
	driver, err := aws.Connect(t.Context(), aws.Config{Region: region, AccountID: account, Transport: line})
	if err != nil {
		t.Fatal(err)
	}
	run := func(request engine.Request) *engine.Plan {
		t.Helper()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 12*time.Minute)
		defer cancel()
		plan, err := engine.New(driver, engine.Options{Stack: stack, Manager: cloud.ManagerCLI}).Apply(ctx, request)
		if err != nil {
			t.Fatal(err)
		}
		return plan
	}
	t.Logf("if this is cut short, run: berth destroy --stack %s --region %s", stack, region)
	t.Cleanup(func() { run(engine.Request{Destroy: true}) })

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
	second := serverOf(run(engine.Request{Objects: objects, Replace: []cloud.Key{"server/one"}}))
	if second.ID == first.ID || !slices.Equal(second.Addresses, first.Addresses) {
		t.Errorf("%s with %v was replaced by %s with %v", first.ID, first.Addresses, second.ID, second.Addresses)
	}
}

func serverOf(plan *engine.Plan) (status v1alpha1.ServerStatus) {
	for _, object := range report.Objects(plan) {
		if server, ok := object.(*v1alpha1.Server); ok {
			status = server.Status
		}
	}
	return status
}
