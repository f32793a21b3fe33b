package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"

	"github.com/berth/berth/internal/sandbox/wire"
)

// Client makes bare OpenStack calls, as a person or another tool would, on the sandbox or the lab.
type Client struct {
	t                                     T
	network, compute, image, loadBalancer *gophercloud.ServiceClient
	// volume is looked up when it is needed, since Zed's lab has none.
	volume func() *gophercloud.ServiceClient
}

// NewClient logs in to a cloud of a clouds.yaml.
func NewClient(t T, cloudsYAML []byte, cloud string, transport http.RoundTripper) *Client {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatalf("logging in to %s: %v", cloud, err)
		}
	}
	auth, endpoints, _, err := clouds.Parse(clouds.WithCloudsYAML(bytes.NewReader(cloudsYAML)), clouds.WithCloudName(cloud))
	must(err)
	provider, err := openstack.NewClient(auth.IdentityEndpoint)
	must(err)
	provider.HTTPClient.Transport, auth.AllowReauth = transport, true
	must(openstack.Authenticate(context.Background(), provider, auth))
	service := func(kind, version string) *gophercloud.ServiceClient {
		endpoints := endpoints
		endpoints.Type = kind
		endpoints.ApplyDefaults(kind)
		url, err := provider.EndpointLocator(endpoints)
		must(err)
		return &gophercloud.ServiceClient{ProviderClient: provider, Endpoint: url, ResourceBase: url + version, Type: kind}
	}
	c := &Client{t: t, network: service("network", "v2.0/"), compute: service("compute", ""), image: service("image", "v2/"), loadBalancer: service("load-balancer", "v2.0/")}
	c.compute.Microversion, c.volume = "2.60", func() *gophercloud.ServiceClient { return service("block-storage", "") }
	return c
}

// Upload gives an image its data.
func (c *Client) Upload(path, data string) {
	c.t.Helper()
	options := &gophercloud.RequestOpts{RawBody: strings.NewReader(data), MoreHeaders: map[string]string{"Content-Type": "application/octet-stream"}, OkCodes: []int{204}}
	if _, err := c.image.Request(context.Background(), http.MethodPut, c.image.ServiceURL(path), options); err != nil {
		c.t.Fatalf("PUT %s: %v", path, err)
	}
}

// Try makes one call. The path, such as ports/ID, picks the service, and the body is JSON formatted with args.
func (c *Client) Try(method, path, body string, args ...any) (map[string]any, error) {
	service := c.network
	switch {
	case strings.HasPrefix(path, "servers"), strings.HasPrefix(path, "os-"), strings.HasPrefix(path, "flavors"):
		service = c.compute
	case strings.HasPrefix(path, "volumes"), strings.HasPrefix(path, "snapshots"):
		service = c.volume()
	case strings.HasPrefix(path, "images"):
		service = c.image
	case strings.HasPrefix(path, "lbaas"):
		service = c.loadBalancer
	}
	options := &gophercloud.RequestOpts{OkCodes: []int{200, 201, 202, 204}, KeepResponseBody: true}
	if filled := fmt.Sprintf(body, args...); filled != "" {
		options.JSONBody = json.RawMessage(filled)
	}
	response, err := service.Request(context.Background(), method, service.ServiceURL(path), options)
	if err != nil {
		return nil, err
	}
	var reply map[string]any
	// Many replies have no body.
	_ = json.NewDecoder(response.Body).Decode(&reply)
	return reply, response.Body.Close()
}

// Do makes a call that has to succeed, and returns the one resource in its reply, if there is one.
func (c *Client) Do(method, path, body string, args ...any) map[string]any {
	c.t.Helper()
	reply, err := c.Try(method, path, body, args...)
	if err != nil {
		c.t.Fatalf("%s %s: %v", method, path, err)
	}
	for _, value := range reply {
		if resource, ok := value.(map[string]any); ok && len(reply) == 1 {
			return resource
		}
	}
	return reply
}

// Create posts a resource and returns its ID.
func (c *Client) Create(path, body string, args ...any) string {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body, args...)["id"].(string)
}

// List returns every page of a collection, such as ports?network_id=ID.
func (c *Client) List(path string) State {
	c.t.Helper()
	var state State
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	for page := path; ; {
		more := false
		for name, value := range c.Do(http.MethodGet, page, "") {
			items, _ := value.([]any)
			for _, item := range items {
				if fields := item.(map[string]any); strings.HasSuffix(name, "_links") {
					more = more || fields["rel"] == "next"
				} else {
					state = append(state, wire.Record{Kind: strings.TrimSuffix(name, "s"), ID: fields["id"].(string), Fields: fields})
				}
			}
		}
		if !more {
			return state
		}
		page = path + separator + "marker=" + state[len(state)-1].ID
	}
}

// Boot starts a server on ports that exist, and returns its ID.
func (c *Client) Boot(name string, ports ...string) (string, error) {
	c.t.Helper()
	networks := make([]map[string]string, len(ports))
	for i, port := range ports {
		networks[i] = map[string]string{"port": port}
	}
	reply, err := c.Try(http.MethodPost, "servers", `{"server": {"name": %q, "imageRef": %q, "flavorRef": "1", "networks": %s}}`,
		name, c.List("images?name=cirros")[0].ID, text(networks))
	if err != nil {
		return "", err
	}
	return reply["server"].(map[string]any)["id"].(string), nil
}

// RoutedNetwork has an admin share a routed provider network whose one segment the compute host reaches.
func (c *Client) RoutedNetwork(name, cidr string) (network, subnet string) {
	c.t.Helper()
	network = c.Create("networks", `{"network": {"name": %q, "shared": true}}`, name)
	segment := c.Create("segments", `{"segment": {"network_id": %q, "network_type": "vlan", "physical_network": "physnet1"}}`, network)
	return network, c.Create("subnets", `{"subnet": {"network_id": %q, "segment_id": %q, "cidr": %q, "ip_version": 4}}`, network, segment, cidr)
}

// SubnetPool makes a pool that gives /24s of an IPv4 range, or /64s of an IPv6 one.
func (c *Client) SubnetPool(name, cidr string) string {
	c.t.Helper()
	length := 24
	if strings.Contains(cidr, ":") {
		length = 64
	}
	return c.Create("subnetpools", `{"subnetpool": {"name": %q, "prefixes": [%q], "default_prefixlen": %d}}`, name, cidr, length)
}

// Contents lists a lab's project. It leaves out what Neutron makes by itself: the default group, and the metadata port of each OVN network.
// It also leaves out a server that Nova has deleted, and lists for a moment longer.
func (c *Client) Contents(project string) State {
	var state State
	for _, path := range []string{"networks", "subnets", "routers", "security-groups", "ports", "trunks", "floatingips", "subnetpools", "lbaas/loadbalancers"} {
		state = append(state, c.List(path+"?project_id="+project)...)
	}
	state = slices.Concat(state, c.List("servers/detail"), c.List("os-server-groups"))
	if Lab(c.t) == OVNLab {
		state = append(state, c.List("volumes/detail")...)
	}
	return slices.DeleteFunc(state, func(r wire.Record) bool {
		return r.Kind == "security_group" && r.Fields["name"] == "default" || r.Fields["device_owner"] == "network:distributed" || r.Fields["status"] == "DELETED"
	})
}
