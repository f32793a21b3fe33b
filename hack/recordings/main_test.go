package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
)

const cassette = `http_interactions:
- request: {body: {string: "Action=DescribeSubnets&Version=2016-11-15"}}
  response:
    status: {code: 200}
    body: {string: "<DescribeSubnetsResponse><nextToken>more</nextToken><subnetSet><item><vpcId>vpc-1</vpcId></item></subnetSet></DescribeSubnetsResponse>"}
- request: {body: {string: "Action=DescribeStacks&Version=2010-05-15"}}
`

func TestItFindsWhatTheDriverMisreadsAndTheSandboxLacks(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"cassette.yml": cassette,
		"ec2.DescribeInstances_1.json": `{"status_code": 200, "data": {"Reservations": [{"Instances": [{"InstanceId": "i-1", "Hypervisor": "xen",
			"State": {"Name": "stopping"}, "Operator": {"Managed": true}, "LaunchTime": {"__class__": "datetime", "year": 2020, "month": 1, "day": 2}}]}]}}`,
		"ec2.DeleteSubnet_1.json":                           `{"status_code": 400, "data": {"Error": {"Code": "DependencyViolation"}}}`,
		"ec2.DeleteInternetGateway_1.json":                  `{"status_code": 409, "data": {"Error": {"Code": "DependencyViolation"}}}`,
		"ec2.DescribeTags_1.json":                           `{"status_code": 200, "data": {}}`,
		"elasticloadbalancing.DescribeLoadBalancers_1.json": `{"status_code": 200, "data": {"LoadBalancerDescriptions": []}}`,
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		if err := run(t.Context(), []string{folder}, &out); err == nil || err.Error() != "2 faults" {
			t.Errorf("the error is %v", err)
		}
		for words, wanted := range map[string]bool{
			"fault: DescribeSubnets: the driver reads a subnet that has no ID":                       true,
			"fault: DeleteInternetGateway: AWS answers 409 DependencyViolation, and the sandbox 400": true,
			"the driver reads Reservations.Instances.Operator.Managed":                               true,
			"State.Name is stopping":             true,
			"read 5 replies, and compared the 4": true,
			"Hypervisor":                         false,
			"DeleteSubnet:":                      false,
		} {
			if strings.Contains(out.String(), words) != wanted {
				t.Errorf("whether it says %q should be %v:\n%s", words, wanted, &out)
			}
		}
	})
}
