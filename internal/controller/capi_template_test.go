package controller

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// fillTemplate returns the documents of a shipped template, as clusterctl makes them.
func fillTemplate(t *testing.T, flavor string, variables map[string]string) []string {
	maps.Copy(variables, map[string]string{"CLUSTER_NAME": "kube", "KUBERNETES_VERSION": "v1.34.3", "CONTROL_PLANE_MACHINE_COUNT": "1", "WORKER_MACHINE_COUNT": "1"})
	raw, err := os.ReadFile("../../config/clusterctl/cluster-template-" + flavor + ".yaml")
	filled, unfilled := yamlprocessor.NewSimpleProcessor().Process(raw, func(name string) (string, error) {
		if variables[name] == "" {
			return "", os.ErrNotExist
		}
		return variables[name], nil
	})
	if err = errors.Join(err, unfilled); err != nil {
		t.Fatal(err)
	}
	return strings.Split(string(filled), "---\n")
}

// shippedCluster makes a template's BerthCluster, and checks who can reach the node ports and etcd.
func (k *testCluster) shippedCluster(documents []string, credentials *corev1.Secret) infrav1.BerthCluster {
	var shipped infrav1.BerthCluster
	k.must(yaml.UnmarshalStrict([]byte(documents[1]), &shipped))
	w := k.newWorkload(namespace, "kube", "", credentials)
	edit(k, w.infra(), func(c *infrav1.BerthCluster) { c.Spec, c.Spec.CredentialsRef = shipped.Spec, nil })
	w.converge()
	peers := func(port int) (peers []string) {
		for _, group := range shipped.Spec.SecurityGroups {
			for _, rule := range group.Ingress {
				first, last := 1, 65535
				if rule.PortRange != nil {
					if count, _ := fmt.Sscanf(rule.PortRange.String(), "%d-%d", &first, &last); count == 1 {
						last = first
					}
				}
				if (rule.Protocol == nil || rule.Protocol.String() == "TCP") && first <= port && port <= last {
					peers = append(peers, rule.CIDR+cloud.OrZero(rule.SecurityGroup).Ref)
				}
			}
		}
		return peers
	}
	if etcd := slices.Concat(peers(2379), peers(2380)); !slices.Equal(etcd, []string{"control-plane", "control-plane"}) {
		k.Errorf("etcd is open to %q", etcd)
	}
	if open := peers(30080); len(open) != 2 || open[0] != "nodes" || !strings.HasPrefix(open[1], "10.6.0.0/") {
		k.Errorf("the node ports are open to %q, and should be to the cluster's own range", open)
	}
	return shipped
}

func TestTheAWSTemplateGivesTheCloudControllerManagerWhatItNeeds(t *testing.T) {
	documents := fillTemplate(t, "aws", map[string]string{
		"AWS_REGION": "eu-west-1", "AWS_ZONE": "eu-west-1a", "AWS_IMAGE": "ami-1", "AWS_CONTROL_PLANE_PROFILE": "a", "AWS_WORKER_PROFILE": "b", "SSH_KEY": "{name: ops}",
	})
	var machines infrav1.BerthMachineTemplate
	if err := errors.Join(yaml.UnmarshalStrict([]byte(documents[6]), &machines), yaml.UnmarshalStrict([]byte(documents[7]), &clusterv1.MachineHealthCheck{})); err != nil {
		t.Fatal(err)
	}
	if spec := machines.Spec.Template.Spec; spec.SSHKey.Name != "ops" || *spec.AWS.MetadataHopLimit != 2 {
		t.Errorf("the workers are %+v", spec)
	}
	onAWS(t, func(k *testCluster, credentials *corev1.Secret) {
		k.shippedCluster(documents, credentials)
		if subnets := fmt.Sprint(k.cloud.State().Without(k.start).Kind("subnet")); !strings.Contains(subnets, "kubernetes.io/role/elb") {
			k.Errorf("no subnet is tagged for balancers: %s", subnets)
		}
		driver, err := k.cloud.Connect(k.Context(), wire.Direct(k.cloud))
		k.must(err)
		tagged := func() *cloud.Resource {
			groups, err := driver.Find(k.Context(), cloud.Selector{Type: cloud.TypeSecurityGroup, Tags: []string{"kubernetes.io/cluster/kube=owned"}})
			if err != nil || len(groups) != 1 {
				k.Fatalf("the tagged groups are %v: %v", groups, err)
			}
			return groups[0]
		}
		client := ec2.New(ec2.Options{
			Region: "eu-west-1", BaseEndpoint: new(sandboxURL), HTTPClient: &http.Client{Transport: wire.Direct(k.cloud)},
			Credentials: awscredentials.NewStaticCredentialsProvider(awssandbox.AccessKeyID, awssandbox.SecretAccessKey, ""),
		})
		_, err = client.AuthorizeSecurityGroupIngress(k.Context(), &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &tagged().ID, IpPermissions: []ec2types.IpPermission{
			{IpProtocol: new("tcp"), FromPort: new(int32(30080)), ToPort: new(int32(30080)), IpRanges: []ec2types.IpRange{{CidrIp: new("192.0.2.0/24")}}},
		}})
		k.must(err)
		time.Sleep(time.Minute)
		if k.wantQuiet(); len(tagged().Openings) != 1 {
			k.Errorf("the group has the rules %v", tagged().Openings)
		}
	})
}

func TestTheOpenStackTemplateGivesNodesWhatTheyNeedToJoin(t *testing.T) {
	for _, resolver := range []string{"", "192.0.2.53"} {
		variables := map[string]string{"OPENSTACK_CLOUD": "lab", "OPENSTACK_IMAGE": "cirros", "OPENSTACK_FLAVOR": "m1.tiny"}
		if resolver != "" {
			variables["OPENSTACK_DNS_SERVERS"] = "[" + resolver + "]"
		}
		documents := fillTemplate(t, "openstack", variables)
		text := strings.Join(documents, "")
		if strings.Count(text, `{name: provider-id, value: "openstack:///{{ instance_id }}"}`) != strings.Count(text, "nodeRegistration:") {
			t.Error("a kubelet is not told its providerID")
		}
		onOpenStack(t, func(k *testCluster, o *rig.OpenStack) {
			shipped := k.shippedCluster(documents, cloudsSecret("", o))
			made := k.cloud.State().Without(k.start)
			if subnets := fmt.Sprint(made.Kind("subnet")); !strings.Contains(subnets, "dns_nameservers:["+resolver+"]") {
				k.Errorf("the resolver is not %q in %s", resolver, subnets)
			}
			if rule := shipped.Spec.SecurityGroups[1].Ingress[0]; rule.PortRange.IntValue() != 6443 || rule.CIDR != "0.0.0.0/0" {
				k.Errorf("a balancer that keeps clients' addresses would reach no API server by %+v", rule)
			}
		})
	}
}
