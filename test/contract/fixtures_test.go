package contract

import "fmt"

// create posts one Neutron resource, given the inside of its JSON object.
func (s *session) create(kind, fields string) *answer {
	s.t.Helper()
	paths := map[string]string{"security_group": "security-groups", "security_group_rule": "security-group-rules"}
	path, isIrregular := paths[kind]
	if !isIrregular {
		path = kind + "s"
	}
	return s.post("neutron/"+path, fmt.Sprintf(`{%q: {%s}}`, kind, fields))
}

// lan makes $net, and $subnet with 10.77.0.0/24.
func (s *session) lan() {
	s.t.Helper()
	s.create("network", `"name": "$run"`).named("net")
	s.create("subnet", `"network_id": "$net", "ip_version": 4, "cidr": "10.77.0.0/24"`).named("subnet")
}

// ports makes a port on $net for each name.
func (s *session) ports(names ...string) {
	s.t.Helper()
	for _, name := range names {
		s.create("port", `"network_id": "$net"`).named(name)
	}
}

// edge makes $router, with a gateway on $public.
func (s *session) edge() {
	s.t.Helper()
	s.get("neutron/networks?name=public&router:external=true").named("public")
	s.create("router", `"name": "$run", "external_gateway_info": {"network_id": "$public"}`).named("router").
		has(`{"router": {"routes": [], "external_gateway_info": {"network_id": "$public", "enable_snat": true, "external_fixed_ips": [{"ip_address": "*"}]}}}`)
}

// plug adds an interface to $router until the test ends.
func (s *session) plug(body string) *answer {
	s.t.Helper()
	s.t.Cleanup(func() {
		s.put("neutron/routers/$router", `{"router": {"routes": []}}`)
		s.put("neutron/routers/$router/remove_router_interface", body)
	})
	return s.put("neutron/routers/$router/add_router_interface", body)
}

// boot takes the fields of a server beside its name, image and flavor.
func (s *session) boot(fields string) *answer {
	s.t.Helper()
	if s.values["image"] == "" {
		s.get("glance/images?name=cirros").named("image")
	}
	return s.post("nova/servers", `{"server": {"name": "$run-a.1", "imageRef": "$image", "flavorRef": "1", `+fields+`}}`)
}

// withoutQuota runs the test while an administrator has set one of the project's limits to zero.
func (s *session) withoutQuota(path, wrapper, name string, test func()) {
	s.t.Helper()
	admin := s.as("lab-admin")
	admin.get(path+"/$project").keep("limit", wrapper+"."+name)
	set := func(limit string) {
		if a := admin.put(path+"/$project", fmt.Sprintf(`{%q: {%q: %s}}`, wrapper, name, limit)); a.status >= 300 {
			a.fail("the quota to be set")
		}
	}
	defer set("$limit")
	set("0")
	test()
}
