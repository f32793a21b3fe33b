package aws_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// policyActions returns the documented policy's actions, less those of IAM, which AWS checks on Berth's behalf.
func policyActions() (actions []string) {
	var policy struct{ Statement []struct{ Action []string } }
	if err := json.Unmarshal(must(os.ReadFile("../../../docs/aws-policy.json")), &policy); err != nil {
		panic(err)
	}
	for _, statement := range policy.Statement {
		actions = append(actions, statement.Action...)
	}
	slices.Sort(actions)
	return slices.DeleteFunc(actions, func(action string) bool { return strings.HasPrefix(action, "iam:") })
}

// allowedActions is what every run of these tests is held against.
var allowedActions = sync.OnceValue(func() map[string]bool {
	allowed := map[string]bool{}
	for _, action := range policyActions() {
		_, name, _ := strings.Cut(action, ":")
		allowed[name] = true
	}
	return allowed
})

func TestThePolicyAllowsWhatTheDriverCallsAndNoMore(t *testing.T) {
	call := regexp.MustCompile(`\b(ec2|elb)\.(?:New(\w+)Paginator\(|(\w+)\(ctx,)`)
	services := map[string]string{"ec2": "ec2:", "elb": "elasticloadbalancing:"}
	called := map[string]bool{}
	for _, file := range must(filepath.Glob("*.go")) {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		for _, match := range call.FindAllStringSubmatch(string(must(os.ReadFile(file))), -1) {
			called[services[match[1]]+match[2]+match[3]] = true
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(called)), policyActions()); diff != "" {
		t.Errorf("docs/aws-policy.json differs from the driver's calls (-called +allowed):\n%s", diff)
	}
}
