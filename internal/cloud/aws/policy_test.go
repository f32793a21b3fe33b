package aws_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// policyActions returns the actions of the documented policy's statements whose Sid matches.
func policyActions(sid string) (actions []string) {
	var policy struct {
		Statement []struct {
			Sid    string
			Action []string
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("../../../docs/aws-policy.json")), &policy); err != nil {
		panic(err)
	}
	for _, statement := range policy.Statement {
		if regexp.MustCompile(sid).MatchString(statement.Sid) {
			actions = append(actions, statement.Action...)
		}
	}
	slices.Sort(actions)
	return actions
}

// ownCalls matches the statements for the calls that Berth makes. AWS checks the others on its behalf.
const ownCalls = "^(Read|Write)"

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
	if diff := cmp.Diff(slices.Sorted(maps.Keys(called)), policyActions(ownCalls)); diff != "" {
		t.Errorf("docs/aws-policy.json differs from the driver's calls (-called +allowed):\n%s", diff)
	}
}

func TestTheManualSaysWhatEachCallRestsOn(t *testing.T) {
	_, section, _ := strings.Cut(string(must(os.ReadFile("../../../docs/aws.md"))), "| Rests on | Calls |")
	table, _, _ := strings.Cut(section, "\n\n")
	var listed []string
	for _, match := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(table, -1) {
		listed = append(listed, match[1])
	}
	called := []string{"GetCallerIdentity", "AssumeRole", "AssumeRoleWithWebIdentity"}
	for _, action := range policyActions(ownCalls) {
		called = append(called, action[strings.Index(action, ":")+1:])
	}
	slices.Sort(called)
	slices.Sort(listed)
	if diff := cmp.Diff(called, listed); diff != "" {
		t.Errorf("the table in docs/aws.md differs from the driver's calls (-called +listed):\n%s", diff)
	}
}
