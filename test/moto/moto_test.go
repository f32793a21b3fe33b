//go:build e2e

package moto

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/internal/sandbox/wire"
)

const (
	region  = "eu-west-1"
	ownPool = `  aws:
    publicIPv4Pool: {id: ipv4pool-ec2-0123456789abcdef0}
    fallback: None # or Amazon
`
	exampleImage = "ami-0123456789abcdef0"
	additions    = `---
apiVersion: berth.dev/v1alpha1
kind: SecurityGroup
metadata: {name: web}
spec:
  ingress: [{protocol: TCP, portRange: 80-81, description: web}, {protocol: ICMP}, {securityGroup: {ref: web}}]
---
apiVersion: berth.dev/v1alpha1
kind: Route
metadata: {name: office}
spec: {router: {ref: private}, destination: 192.168.0.0/16, nextHop: {server: {ref: bastion}}}
---
apiVersion: berth.dev/v1alpha1
kind: LoadBalancer
metadata: {name: front}
spec:
  subnets: [{ref: vpc/public}]
  listeners:
    - name: http
      port: 80
      allowedCIDRs: [192.0.2.0/24]
      proxyProtocol: V2
      healthCheck: {protocol: HTTP, path: /ok}
      members: [{serverSet: {ref: worker}}]
`
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startMoto returns the URL of a moto_server that ends with the test.
func startMoto(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address := listener.Addr().(*net.TCPAddr)
	check(t, listener.Close())

	server := exec.CommandContext(t.Context(), "moto_server", "-H", "127.0.0.1", "-p", fmt.Sprint(address.Port))
	server.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The context has killed it.
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			check(t, connection.Close())
			return "http://" + address.String()
		}
	}
	t.Fatal("moto_server did not start listening")
	return ""
}

// inventory returns all that the account has, but for terminated instances.
func inventory(t *testing.T, driver cloud.Driver) (refs []string) {
	index, err := engine.Inventory(t.Context(), driver)
	check(t, err)
	for _, info := range driver.Traits().Types {
		for _, r := range index.OfType(info.Type) {
			refs = append(refs, r.Ref())
		}
	}
	return refs
}

func TestTheExampleAppliesAndDestroys(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	defer cancel()
	endpoint := startMoto(t)
	line := &wire.Line{Next: newGaps(endpoint)}
	driver, err := aws.Connect(ctx, aws.Config{Region: region, Endpoint: endpoint, AccessKeyID: "moto", SecretAccessKey: "moto", Transport: line})
	check(t, err)
	images, err := driver.Find(ctx, cloud.Selector{Type: cloud.TypeImage})
	check(t, err)
	slices.SortFunc(images, cloud.CompareIDs)
	before := inventory(t, driver)

	// moto has neither IPv4 pools nor the example's image.
	example, err := os.ReadFile("../../examples/own-ipv4.yaml")
	check(t, err)
	text := strings.NewReplacer(ownPool, "  {}\n", exampleImage, images[0].ID).Replace(string(example))
	run := func(text string, destroy bool) (writes []wire.Call) {
		t.Helper()
		objects, err := manifest.Parse("own-ipv4.yaml", []byte(text), manifest.Options{})
		check(t, err)
		earlier := len(line.Writes())
		e := engine.New(driver, engine.Options{Stack: "shop", Manager: cloud.ManagerCLI, SettleTime: time.Second})
		_, err = e.Apply(ctx, engine.Request{Objects: objects, Destroy: destroy, AllOrNothing: true})
		check(t, err)
		return line.Writes()[earlier:]
	}
	for _, stage := range []struct {
		text  string
		makes cloud.Type
		count int
	}{{text, cloud.TypeServer, 3}, {text + additions, cloud.TypeLoadBalancer, 1}} {
		run(stage.text, false)
		made, err := driver.Find(ctx, cloud.Selector{Type: stage.makes, Tags: []string{"berth.dev/stack=shop"}})
		if check(t, err); len(made) != stage.count {
			t.Errorf("there are %d of type %s, and should be %d", len(made), stage.makes, stage.count)
		}
		for _, call := range run(stage.text, false) {
			t.Errorf("applying again wrote %s", call.Body)
		}
	}
	run(text, true)
	for _, ref := range inventory(t, driver) {
		if !slices.Contains(before, ref) {
			t.Errorf("destroy left %s", ref)
		}
	}
	checkManual(t, line.Calls())
}

// checkManual holds the manual to its word on which calls rest on moto.
func checkManual(t *testing.T, calls []wire.Call) {
	manual, err := os.ReadFile("../../docs/aws.md")
	check(t, err)
	var listed, answered []string
	for _, row := range regexp.MustCompile(`(?m)^\| (?:Recordings and )?moto \| (.*) \|$`).FindAllSubmatch(manual, -1) {
		listed = append(listed, strings.Split(strings.ReplaceAll(string(row[1]), "`", ""), ", ")...)
	}
	for _, call := range calls {
		// That one is answered by gaps.
		if call.Status == http.StatusOK && call.Action != "DescribePlacementGroups" {
			answered = append(answered, call.Action)
		}
	}
	if unproved := cloud.Without(listed, answered); len(listed) == 0 || len(unproved) > 0 {
		t.Errorf("docs/aws.md credits moto with %v; it answered %s", unproved, cloud.Set(answered...))
	}
}
