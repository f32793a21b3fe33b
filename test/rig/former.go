package rig

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// FormerBalancer is a Service's balancer as cloud-provider-openstack makes it: in one request, and then its public address.
type FormerBalancer struct {
	Cluster, Namespace, Service string
	Provider, Subnet            string
	Nodes                       []string
	NodePort                    int
	Monitored, Private          bool
}

// Create returns the balancer's ID, and the address that the Service is given.
func (f FormerBalancer) Create(c *Client) (id, address string) {
	c.t.Helper()
	name := fmt.Sprintf("kube_service_%s_%s_%s", f.Cluster, f.Namespace, f.Service)
	origin := fmt.Sprintf("Kubernetes external service %s/%s from cluster %s", f.Namespace, f.Service, f.Cluster)
	algorithm, clients, monitor := "ROUND_ROBIN", `"allowed_cidrs": ["0.0.0.0/0"],`, ""
	if f.Provider == "ovn" {
		algorithm, clients = "SOURCE_IP_PORT", ""
	}
	if f.Monitored {
		monitor = `"healthmonitor": {"name": "monitor_0_` + name + `", "type": "TCP", "delay": 5, "timeout": 3, "max_retries": 1, "max_retries_down": 3},`
	}
	var members []string
	for i, node := range f.Nodes {
		members = append(members, fmt.Sprintf(`{"name": "node-%d", "address": %q, "protocol_port": %d, "subnet_id": %q}`, i, node, f.NodePort, f.Subnet))
	}
	made := c.Do(http.MethodPost, "lbaas/loadbalancers", `{"loadbalancer": {"name": "%[1]s", "tags": ["%[1]s"], "description": %q, "provider": %q, "vip_subnet_id": %q,
		"listeners": [{"name": "listener_0_%[1]s", "tags": ["%[1]s"], "protocol": "TCP", "protocol_port": 80, "connection_limit": -1, %[5]s
			"default_pool": {"name": "pool_0_%[1]s", "protocol": "TCP", "lb_algorithm": %[6]q, %s "members": [%s]}}]}}`,
		name, origin, f.Provider, f.Subnet, clients, algorithm, monitor, strings.Join(members, ", "))
	id = made["id"].(string)
	for deadline := time.Now().Add(5 * time.Minute); c.Do(http.MethodGet, "lbaas/loadbalancers/"+id, "")["provisioning_status"] != "ACTIVE"; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			c.t.Fatalf("the balancer %s did not come up", id)
		}
	}
	if f.Private {
		return id, made["vip_address"].(string)
	}
	return id, c.Do(http.MethodPost, "floatingips", `{"floatingip": {"floating_network_id": %q, "port_id": %q, "description": "Floating IP for %s"}}`,
		c.List("networks?name=public")[0].ID, made["vip_port_id"], origin)["floating_ip_address"].(string)
}
