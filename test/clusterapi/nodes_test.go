//go:build e2e

package clusterapi

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	infrav1 "github.com/berth/berth/api/infrastructure/v1alpha1"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

const (
	// The lab has these two addresses outside its cloud. The Service admits only the distant one.
	nearClient, distantClient = "198.18.0.1", "192.0.2.1"
	// The nodes pull every image that they lack from this port of the lab.
	registry = "localhost:5001"
)

// labPatch gives each worker a first port on a second network, with a lower address. It also names the image's etcd.
const labPatch = `
name: lab
definitions:
  - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: BerthClusterTemplate, matchResources: {infrastructureCluster: true}}
    jsonPatches: [{op: add, path: /spec/template/spec/networks/-, value: {name: storage, subnets: [{name: main, cidr: 10.5.0.0/24, gateway: None}]}}]
  - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1, kind: BerthMachineTemplate, matchResources: {machineDeploymentClass: {names: [workers]}}}
    jsonPatches: [{op: add, path: /spec/template/spec/ports/0, value: {name: storage, network: {ref: storage}}}]
  - selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}}
    jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/clusterConfiguration/etcd, value: {local: {imageTag: %s-0}}}]
`

// web has one pod, so that requests also cross from one node to the other.
const web = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: lab.test/busybox:1
          command: [busybox, sh, -c, "busybox hostname >index.html && exec busybox httpd -f"]
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  type: LoadBalancer
  loadBalancerClass: berth.dev/lb
  loadBalancerSourceRanges: [` + distantClient + `/32]
  selector: {app: web}
  ports: [{port: 80}]
`

// realCluster is a workload whose servers boot.
type realCluster struct {
	*workload
	project    rig.Project
	user       *rig.Client
	kubeconfig string
	inside     client.Client
}

func hasCondition(o objects, condition string) bool {
	return meta.IsStatusConditionTrue(o.clusters.Items[0].Status.Conditions, condition)
}

func TestProvidersRunAClusterOfRealNodes(t *testing.T) {
	needProviders(t)
	c := &realCluster{workload: newNamespace(t), project: rig.LabProject(t), kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	c.user, c.patience = rig.NewClient(t, c.project.CloudsYAML, "lab", http.DefaultTransport), 10*time.Minute
	t.Cleanup(c.describeAfterFailure)
	c.createFromClass()
	chart := c.publishController()
	first := c.awaitNodes(nil)
	c.wantCapacity("1", "512Mi")
	c.wantEtcdClosedToWorkers(first)

	c.install(chart, first.infras.Items[0].Status)
	c.command(web, "kubectl", "apply", "-f", "-")
	address := c.awaitAnswers(first)
	if answer, err := ask(nearClient, address); err == nil {
		t.Errorf("a client outside the source ranges got %q", answer)
	}

	flavor := c.name + "-larger"
	rig.NewClient(t, c.project.CloudsYAML, "lab-admin", http.DefaultTransport).Create("flavors", `{"flavor": {"name": %q, "vcpus": 2, "ram": 1024, "disk": 1}}`, flavor)
	c.must(c.on.Patch(t.Context(), &clusterv1.Cluster{ObjectMeta: c.meta("")}, client.RawPatch("application/json-patch+json", fmt.Appendf(nil,
		`[{"op": "add", "path": "/spec/topology/workers/machineDeployments/0/variables", "value": {"overrides": [{"name": "flavor", "value": %q}]}},
		{"op": "add", "path": "/spec/topology/workers/machineDeployments/0/rollout", "value": {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 2}}}}]`, flavor))))
	rolled := c.awaitNodes(workersOf(first))
	c.wantCapacity("2", "1Gi")
	if after := c.awaitAnswers(rolled); after != address {
		t.Errorf("the Service went from %s to %s", address, after)
	}

	c.remove()
	if left := c.user.Contents(c.project.ID); len(left) > 0 {
		t.Errorf("the project still has:\n%s", strings.Join(left.Shape(nil), "\n"))
	}
}

// command runs a program at the top of the checkout, with the workload's kubeconfig.
func (c *realCluster) command(stdin, name string, args ...string) string {
	c.Helper()
	command := exec.Command(name, args...)
	command.Dir, command.Env, command.Stdin = "../..", append(os.Environ(), "KUBECONFIG="+c.kubeconfig), strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	if err != nil {
		c.Fatalf("%s %v: %v\n%s", name, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (c *realCluster) createFromClass() {
	// The lab goes by the image's name, and does not read it.
	c.user.Upload("images/"+c.user.Create("images", `{"name": "kubeadm", "disk_format": "raw", "container_format": "bare"}`)+"/file", strings.Repeat("\x00", 1<<20))
	c.Setenv("OPENSTACK_IMAGE", "kubeadm")
	etcd := strings.Fields(rig.OnLab(c, "", "tool", "/lab/images/kubeadm/usr/bin/etcd", "--version"))[2]
	var patch map[string]any
	c.must(yaml.Unmarshal(fmt.Appendf(nil, labPatch, etcd), &patch))
	c.create(&corev1.Secret{ObjectMeta: c.meta("-cloud"), Data: map[string][]byte{"clouds.yaml": c.project.CloudsYAML}})
	for _, object := range c.generate("openstack-topology") {
		if spec, _ := object.Object["spec"].(map[string]any); object.GetKind() == "ClusterClass" {
			spec["patches"] = append(spec["patches"].([]any), patch)
		}
		c.create(&object)
	}
}

// publishController pushes the image to a registry on the lab's network, and returns the chart.
func (c *realCluster) publishController() string {
	server, folder := exec.CommandContext(c.Context(), "crane", "registry", "serve", "--address", strings.TrimPrefix(registry, "localhost")), c.TempDir()
	c.must(server.Start())
	c.Cleanup(func() { _ = server.Wait() })
	c.command("", "make", "image", "chart", "OUT="+folder, "VERSION=v0.1.0", "IMAGE="+registry+"/berth-controller:v0.1.0")
	return filepath.Join(folder, "berth-0.1.0.tgz")
}

func (c *realCluster) install(chart string, cluster infrav1.BerthClusterStatus) {
	c.command("", "kubectl", "create", "namespace", "berth-system")
	c.command("", "kubectl", "label", "namespace", "berth-system", "pod-security.kubernetes.io/enforce=restricted")
	c.command("", "kubectl", "-n", "berth-system", "create", "secret", "generic", "cloud", "--from-file", rig.ProxyOn(c.T, nearClient, &wire.Line{Next: http.DefaultTransport}, c.project.CloudsYAML))
	c.command("", "helm", "install", "berth", chart, "--namespace", "berth-system", "--wait", "--timeout", c.patience.String(), "--set", fmt.Sprintf(
		"args={--service-secret=berth-system/cloud,--service-cloud=lab,--service-node-group=node-ports,--service-subnets=%s,--service-stack=%s}",
		cluster.IDs["network/nodes/subnet/main"], cluster.ServiceStack))
	c.Log(c.command("", "kubectl", "get", "pods", "--all-namespaces", "-o", "wide"))
}

// nodes returns those that are Ready. No cloud controller manager runs, so it removes the taint that waits for one.
func (c *realCluster) nodes() map[string]corev1.Node {
	if secret := (corev1.Secret{}); c.inside == nil {
		if c.on.Get(c.Context(), client.ObjectKey{Namespace: c.name, Name: c.name + "-kubeconfig"}, &secret) != nil {
			return nil
		}
		c.must(os.WriteFile(c.kubeconfig, secret.Data["value"], 0o600))
		config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data["value"])
		c.must(err)
		config.Timeout = 5 * time.Second
		c.inside, err = client.New(config, client.Options{Scheme: scheme})
		c.must(err)
	}
	var nodes corev1.NodeList
	if c.inside.List(c.Context(), &nodes) != nil {
		return nil
	}
	ready := map[string]corev1.Node{}
	for _, node := range nodes.Items {
		if i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "node.cloudprovider.kubernetes.io/uninitialized" }); i >= 0 {
			node.Spec.Taints = slices.Delete(node.Spec.Taints, i, i+1)
			// After a conflict, the next call tries again.
			_ = c.inside.Update(c.Context(), &node)
		} else if slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}) {
			ready[node.Name] = node
		}
	}
	return ready
}

func workersOf(o objects) []clusterv1.Machine {
	return slices.DeleteFunc(slices.Clone(o.machines.Items), func(m clusterv1.Machine) bool { return m.Labels[clusterv1.MachineDeploymentNameLabel] == "" })
}

// awaitNodes waits for a control-plane node and two workers that are not among the replaced, and holds their addresses to Neutron's.
func (c *realCluster) awaitNodes(replaced []clusterv1.Machine) objects {
	c.Helper()
	var nodes map[string]corev1.Node
	o := c.eventually("three nodes are Ready", func(o objects) bool {
		nodes = c.nodes()
		return len(nodes) == 3 && len(o.machines.Items) == 3 && hasCondition(o, clusterv1.ClusterAvailableCondition) && !slices.ContainsFunc(o.machines.Items, func(m clusterv1.Machine) bool {
			return nodes[m.Status.NodeRef.Name].Name == "" || slices.ContainsFunc(replaced, func(old clusterv1.Machine) bool { return old.Name == m.Name })
		})
	})
	c.Log(c.command("", "kubectl", "get", "nodes", "-o", "wide"))
	if servers := c.user.Contents(c.project.ID).Kind("server"); len(servers) != 3 || len(workersOf(o)) != 2 {
		c.Fatalf("there are %d servers and %d workers", len(servers), len(workersOf(o)))
	}
	for _, m := range o.machines.Items {
		var ports, reported []string
		for _, port := range c.user.List("ports?device_id=" + strings.TrimPrefix(m.Spec.ProviderID, "openstack:///")) {
			ports = append(ports, rig.AddressOf(port))
		}
		for _, address := range nodes[m.Status.NodeRef.Name].Status.Addresses {
			if address.Type == corev1.NodeInternalIP {
				reported = append(reported, address.Address)
			}
		}
		primary := m.Status.Addresses[0].Address
		if isWorker := m.Labels[clusterv1.MachineDeploymentNameLabel] != ""; isWorker != (len(ports) == 2) ||
			!strings.HasPrefix(primary, "10.6.0.") || !slices.Contains(ports, primary) || !slices.Equal(reported, []string{primary}) {
			c.Errorf("%s has ports at %v. Its Machine puts %s first, and its Node has %v", m.Name, ports, primary, reported)
		}
	}
	return o
}

func (c *realCluster) wantCapacity(cpu, memory string) {
	c.Helper()
	var deployments clusterv1.MachineDeploymentList
	var template infrav1.BerthMachineTemplate
	c.must(c.on.List(c.Context(), &deployments, client.InNamespace(c.name)))
	c.must(c.on.Get(c.Context(), client.ObjectKey{Namespace: c.name, Name: deployments.Items[0].Spec.Template.Spec.InfrastructureRef.Name}, &template))
	if got := template.Status.Capacity; new(got["cpu"]).String() != cpu || new(got["memory"]).String() != memory {
		c.Errorf("the workers' capacity is %v", got)
	}
}

func (c *realCluster) wantEtcdClosedToWorkers(o objects) {
	const probe = `for port in 2379 2380 6443; do if timeout 2 bash -c "</dev/tcp/$0/$port"; then echo $port; fi; done`
	server := o.machines.Items[slices.IndexFunc(o.machines.Items, func(m clusterv1.Machine) bool { return m.Labels[clusterv1.MachineDeploymentNameLabel] == "" })]
	for from, want := range map[string]string{workersOf(o)[0].Status.NodeRef.Name: "6443", server.Status.NodeRef.Name: "2379\n2380\n6443"} {
		if open := rig.OnLab(c, "", "guest", from, "bash", "-c", probe, server.Status.Addresses[0].Address); open != want {
			c.Errorf("%s reaches the control plane's ports %q", from, open)
		}
	}
}

func ask(from, address string) (string, error) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}
	outside := http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	response, err := outside.Get("http://" + address)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	return strings.TrimSpace(string(body)), cmp.Or(err, response.Body.Close())
}

// awaitAnswers waits until the balancer's members are the workers, and the pod answers 20 requests in a row. It returns the Service's address.
func (c *realCluster) awaitAnswers(o objects) (address string) {
	c.Helper()
	var want []string
	for _, m := range workersOf(o) {
		want = append(want, m.Status.Addresses[0].Address)
	}
	slices.Sort(want)
	c.eventually("the pod answers through the Service", func(objects) bool {
		var service corev1.Service
		if c.inside.Get(c.Context(), client.ObjectKey{Namespace: "default", Name: "web"}, &service) != nil || len(service.Status.LoadBalancer.Ingress) == 0 {
			return false
		}
		address = service.Status.LoadBalancer.Ingress[0].IP
		for range 20 {
			if answer, _ := ask(distantClient, address); !strings.HasPrefix(answer, "web-") {
				return false
			}
		}
		var members []string
		for _, pool := range c.user.List("lbaas/pools") {
			for _, member := range c.user.List("lbaas/pools/" + pool.ID + "/members") {
				if member.Fields["protocol_port"] == float64(service.Spec.Ports[0].NodePort) {
					members = append(members, member.Fields["address"].(string))
				}
			}
		}
		return slices.Equal(slices.Sorted(slices.Values(members)), want)
	})
	return address
}

func (c *realCluster) describeAfterFailure() {
	if !c.Failed() {
		return
	}
	for _, server := range c.user.List("servers") {
		c.Log(c.user.Do(http.MethodPost, "servers/"+server.ID+"/action", `{"os-getConsoleOutput": {}}`)["output"])
	}
	if c.inside == nil {
		return
	}
	c.Log(c.command("", "kubectl", "get", "nodes,pods,services,events", "--all-namespaces", "-o", "wide"))
	c.Log(c.command("", "kubectl", "-n", "berth-system", "logs", "deployment/berth-controller"))
}
