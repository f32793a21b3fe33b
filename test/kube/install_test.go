//go:build e2e

package kube

import (
	"strings"
	"testing"

	"github.com/berth/berth/test/rig"
)

func TestTheCRDsTakeEveryExampleAndRefuseWhatCouldNotBeRead(t *testing.T) {
	n := newNamespace(t, "schema")
	n.kubectl("", "apply", "--dry-run=server", "--validate=strict", "-f", "../../examples")

	n.kubectl(rig.Manifest("shop", "SecurityGroup closed: egress: []"), "apply", "-f", "-")
	n.wantText(n.kubectl("", "get", "securitygroup", "closed", "-o", "jsonpath={.spec}"), `"egress":[]`)

	// One object that the controller could not decode would stop its whole kind.
	bad := rig.Manifest("shop", "Stack: settleTime: soon", "SecurityGroup huge: ingress: [{portRange: 99999999999}]",
		"SecurityGroup type: ingress: [{icmpType: 99999999999}]", "ServerSet many: replicas: 100001, template: {}")
	output, _ := kubectl(strings.Replace(bad, "cloud: lab", "cloud: lab, region: elsewhere", 1), "--namespace", n.name, "apply", "-f", "-")
	n.wantText(output, "spec.settleTime", "the number is out of range", "icmpType", "spec.replicas")
	output, _ = kubectl("", "--namespace", n.name, "patch", "stack", "shop", "--type", "merge", "-p", `{"spec": {"openstack": {"region": "elsewhere"}}}`)
	n.wantText(output, "region cannot change")
	n.kubectl("", "delete", "berth", "--all")
}

func TestTheControllerMayNotCreateOrDeleteObjects(t *testing.T) {
	n := namespace{t, "default"}
	rules := n.kubectl("", "auth", "can-i", "--list", "--as", serviceAccount)
	n.wantText(rules, "stacks.berth.dev")
	for rule := range strings.Lines(rules) {
		if strings.HasPrefix(rule, "events.") || strings.HasPrefix(rule, "selfsubject") {
			continue
		}
		if verbs := rule[strings.LastIndex(rule, "[")+1:]; strings.Contains(verbs, "create") || strings.Contains(verbs, "delete") || strings.Contains(verbs, "*") {
			t.Errorf("the controller has the rule %s", rule)
		}
	}
}
