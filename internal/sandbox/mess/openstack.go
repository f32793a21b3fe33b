package mess

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/sandbox/openstack"
)

// Call makes one OpenStack request. The path, such as ports/ID or lbaas/pools, picks the service.
type Call func(method, path, body string) (map[string]any, error)

// InSandbox calls a simulated OpenStack as the user of its cloud "lab".
func InSandbox(handler http.Handler) Call {
	send := func(method, path, body, token string) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("X-Auth-Token", token)
		handler.ServeHTTP(reply, request)
		return reply
	}
	token := send(http.MethodPost, "/identity/v3/auth/tokens", fmt.Sprintf(`{"auth": {"identity": {"methods": ["application_credential"],
		"application_credential": {"id": "demo-credential", "secret": %q}}}}`, openstack.Password), "").Header().Get("X-Subject-Token")
	return func(method, path, body string) (decoded map[string]any, err error) {
		root := "/network/v2.0/"
		for prefix, other := range map[string]string{"servers": "/compute/v2.1/", "images": "/image/v2/", "lbaas": "/load-balancer/v2/"} {
			if strings.HasPrefix(path, prefix) {
				root = other
			}
		}
		reply := send(method, root+path, body, token)
		if reply.Code >= http.StatusBadRequest {
			return nil, fmt.Errorf("status %d: %s", reply.Code, reply.Body)
		}
		// Many replies have no body.
		_ = json.Unmarshal(reply.Body.Bytes(), &decoded)
		return decoded, nil
	}
}

type object = map[string]any

type openStackPlanter struct {
	planter
	call    Call
	network string
}

const (
	networkName = "k8s-clusterapi-cluster-prod-shop"
	byCAPO      = "Created by cluster-api-provider-openstack cluster "
	vip         = "10.77.0.200"
)

// OpenStack plants the remains of a cluster called shop, unless they are there. It returns what it made, also when it fails.
func OpenStack(ctx context.Context, call Call) (Mess, error) {
	p := &openStackPlanter{planter: planter{ctx: ctx}, call: call}
	if p.first("networks?name="+networkName) != "" {
		return nil, nil
	}
	public := p.first("networks?router:external=true")
	p.network = p.create(Thing{Label: "network", Path: "networks"}, object{"name": networkName})
	subnet := p.create(Thing{Label: "subnet", Path: "subnets"}, object{"network_id": p.network, "cidr": "10.77.0.0/24", "ip_version": 4, "enable_dhcp": false})
	router := p.create(Thing{Label: "router", Path: "routers"}, object{"name": networkName, "external_gateway_info": object{"network_id": public}})
	p.do(http.MethodPut, "routers/"+router+"/add_router_interface", object{"subnet_id": subnet})
	p.do(http.MethodPut, "routers/"+router, object{"router": object{"routes": []object{
		{"destination": "10.244.1.0/24", "nexthop": vip}, {"destination": "10.244.7.0/24", "nexthop": "10.77.0.207"},
	}}})
	p.note(Thing{Label: "dead route", ID: router + ":" + cloud.RouteHash("10.244.7.0/24", "10.77.0.207"), Maker: "unknown", Verdict: "suspect"})

	const service = "Kubernetes external service store/checkout from cluster shop"
	balancer := p.create(Thing{"balancer", "", "lbaas/loadbalancers", "occm", "suspect"},
		object{"name": "kube_service_shop_store_checkout", "description": service, "vip_subnet_id": subnet, "vip_address": "10.77.0.201"})
	p.create(Thing{"service group", "", "security-groups", "occm", "suspect"}, object{
		"name": "lb-sg-7d1f0c2e-store-checkout", "description": "Security Group for store/checkout Service LoadBalancer in cluster shop",
	})
	floatingIP := func(label, maker, verdict, description string, port any) {
		p.create(Thing{label, "", "floatingips", maker, verdict}, object{"floating_network_id": public, "description": description, "port_id": port})
	}
	floatingIP("service address", "occm", "suspect", "Floating IP for "+service, nil)
	floatingIP("cluster address", "capo", "suspect", byCAPO+"prod-shop", nil)
	floatingIP("pool address", "capo", "kept", "Created by cluster-api-provider-openstack OpenStackFloatingIPPool edge", nil)
	floatingIP("retained address", "berth", "kept", "berth/1 office-vpn-old cli publicip/office retain", nil)
	virtual := p.port("VIP", "unknown", "kept", object{"name": "keepalived", "fixed_ips": []object{{"ip_address": vip}}})
	floatingIP("VIP's address", "", "", "", virtual)

	p.plantLeaks()
	server := p.plantServer()
	p.await("the server", func() bool { return p.settled("servers/"+server, "status") })
	p.await("the balancer", func() bool { return p.settled("lbaas/loadbalancers/"+balancer, "provisioning_status") })
	port, _ := p.do(http.MethodGet, "lbaas/loadbalancers/"+balancer, nil)["vip_port_id"].(string)
	p.note(Thing{Label: "balancer's port", ID: port, Maker: "unknown", Verdict: "kept"})
	return p.mess, p.err
}

func (p *openStackPlanter) plantLeaks() {
	bindToGhost := func(port, server string) {
		p.do(http.MethodPut, "ports/"+port, object{"port": object{"device_owner": "compute:nova", "device_id": server}})
	}
	parent := p.port("dead node's port", "capo", "leaked", object{"name": "shop-md-0-x7k2p-0", "description": byCAPO + "shop"})
	subport := p.port("dead node's subport", "kuryr", "leaked", object{"name": "kuryr-pool-port"})
	p.trunk(Thing{"dead node's trunk", "", "trunks", "capo", "leaked"}, "shop-md-0-x7k2p-0", parent, subport)
	bindToGhost(parent, "5b0e7c1a-93d4-4f6e-8a21-0c9d7e3f4a10")

	worker := p.port("Gardener's port", "gardener", "leaked", object{"name": "shoot--dev--api-worker-z1-6f9c"})
	p.do(http.MethodPut, "ports/"+worker+"/tags/kubernetes.io-cluster-shoot--dev--api", nil)
	bindToGhost(worker, "c41f9a77-2be0-4d35-b6c8-71a5e0d2f983")

	p.port("unused port", "capo", "suspect", object{"name": "shop-md-0-q9w4z-0", "description": byCAPO + "shop"})
	p.create(Thing{"unused group", "", "security-groups", "capo", "suspect"},
		object{"name": "k8s-cluster-prod-shop-secgroup-bastion", "description": "Cluster API managed group"})

	claim := cloud.Tag{Role: cloud.ClaimTag, Mark: cloud.NewMark("trial", cloud.ManagerCLI, "server/unit-0/port/control").AsClaim()}
	p.do(http.MethodPut, "ports/"+p.port("claimed port", "berth", "suspect", object{"name": "licensed-mac"})+"/tags/"+claim.String(), nil)

	bare := p.create(Thing{Label: "network without a subnet", Path: "networks"}, object{"name": "storage"})
	p.port("port without an address", "unknown", "suspect", object{"name": "storage-0", "network_id": bare})
}

// plantServer boots one server, on ports that look like the leaked ones.
func (p *openStackPlanter) plantServer() string {
	group := p.create(Thing{Label: "group in use", Path: "security-groups"},
		object{"name": "k8s-cluster-prod-shop-secgroup-worker", "description": "Cluster API managed group"})
	parent := p.port("live port", "", "", object{
		"name": "shop-md-0-b5n8r-0", "description": byCAPO + "shop", "security_groups": []string{group}, "allowed_address_pairs": []object{{"ip_address": vip}},
	})
	subport := p.port("live subport", "kuryr", "kept", object{"name": "kuryr-pool-port"})
	p.trunk(Thing{Label: "live trunk", Path: "trunks"}, "shop-md-0-b5n8r-0", parent, subport)

	const mark = "berth/1 shop-storage cli port/nfs"
	twin := p.port("twin in use", "berth", "kept", object{"name": "shop-storage-nfs", "description": mark})
	p.port("spare twin", "berth", "leaked", object{"name": "shop-storage-nfs", "description": mark})
	return p.create(Thing{Label: "server", Path: "servers"}, object{
		"name": "shop-md-0-b5n8r", "imageRef": p.first("images?name=cirros"), "flavorRef": "1", "networks": []object{{"port": parent}, {"port": twin}},
	})
}

func (p *openStackPlanter) port(label, maker, verdict string, fields object) string {
	if fields["network_id"] == nil {
		fields["network_id"] = p.network
	}
	return p.create(Thing{label, "", "ports", maker, verdict}, fields)
}

func (p *openStackPlanter) trunk(thing Thing, name, parent, subport string) {
	p.create(thing, object{
		"name": name, "description": byCAPO + "shop", "port_id": parent,
		"sub_ports": []object{{"port_id": subport, "segmentation_type": "vlan", "segmentation_id": 100}},
	})
}

func (p *openStackPlanter) create(thing Thing, fields object) string {
	wrapper := strings.NewReplacer("lbaas/", "", "-", "_").Replace(strings.TrimSuffix(thing.Path, "s"))
	thing.ID, _ = p.do(http.MethodPost, thing.Path, object{wrapper: fields})["id"].(string)
	return p.note(thing)
}

// do returns the one resource in the reply, or else the whole reply.
func (p *openStackPlanter) do(method, path string, body object) object {
	if p.err != nil {
		return nil
	}
	var text []byte
	if body != nil {
		// Strings, numbers and maps of them always encode.
		text, _ = json.Marshal(body)
	}
	reply, err := p.call(method, path, string(text))
	if err != nil {
		p.err = fmt.Errorf("%s %s: %w", method, path, err)
	}
	for _, value := range reply {
		if resource, ok := value.(object); ok && len(reply) == 1 {
			return resource
		}
	}
	return reply
}

// first returns the ID of the first item that a query finds.
func (p *openStackPlanter) first(query string) (id string) {
	collection, _, _ := strings.Cut(query, "?")
	if items, _ := p.do(http.MethodGet, query, nil)[collection].([]any); len(items) > 0 {
		id, _ = items[0].(object)["id"].(string)
	}
	return id
}

func (p *openStackPlanter) settled(path, field string) bool {
	status := p.do(http.MethodGet, path, nil)[field]
	if status == "ERROR" {
		p.err = fmt.Errorf("%s ended in ERROR", path)
	}
	return status == "ACTIVE"
}
