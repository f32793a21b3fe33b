//go:build e2e

package credentials

type files = map[string]string

// testCase is what a user has, and where that leads. A $word stands for something of the lab's or the front's.
type testCase struct {
	name string
	// entry is the cloud a of ./clouds.yaml. With it or any file, OS_CLOUD is a.
	entry         string
	files         files
	variables     string
	cloud, region string

	// both is where both arrive: the user, the project, and the place of the network endpoint.
	both string
	// client is where the client arrives when Berth does not follow. Berth then refuses with these words.
	client, refusal string
	// berth is where Berth arrives when the client fails, although the entry can have only one meaning.
	berth string
	// provider names the identity provider, which must get the same requests from both.
	provider string
}

const (
	fails = "fails"
	usual = "ann shop One-public"

	domains = "user_domain_name: Default, project_domain_name: Default, "
	ann     = "username: $ann, password: $password, "
	address = "auth_url: '$url', "
	one     = "region_name: One, "
	v3      = "identity_api_version: 3, "
	inShop  = ann + domains + "project_name: $shop"
	auth    = "auth: {" + address + inShop + "}, "
	plain   = one + auth
	toDepot = one + "auth: {" + address + ann + domains + "project_name: $depot}"
	regions = auth + "regions: [One, {name: Two, values: {interface: internal, auth: {project_name: $depot}}}]"
	secured = one + "auth: {auth_url: '$https/at/One/identity/v3', " + inShop + "}, "
	mutual  = one + "verify: false, auth: {auth_url: '$mutual/at/One/identity/v3', " + inShop + "}, "
	robot   = address + "application_credential_id: '$credential_id', application_credential_secret: $password, "
	oidc    = address + "protocol: openid, project_name: $shop, project_domain_id: default, "

	server = "OS_AUTH_URL=$url OS_REGION_NAME=One "
	openrc = server + "OS_USERNAME=$ann OS_PASSWORD=$password OS_IDENTITY_API_VERSION=3 "
	shoprc = openrc + "OS_PROJECT_NAME=$shop OS_USER_DOMAIN_NAME=Default OS_PROJECT_DOMAIN_ID=default "
)

func cloudA(entry string) string { return "clouds: {a: {" + entry + "}}" }

var cases = []testCase{
	{name: "a plain entry", entry: plain, both: usual},

	{name: "the first of the regions", entry: regions, both: usual},
	{name: "a region's values", entry: regions, region: "Two", variables: "OS_REGION_NAME=One", both: "ann depot Two-internal"},
	{name: "OS_REGION_NAME chooses", entry: regions, variables: "OS_REGION_NAME=Two", both: "ann depot Two-internal"},
	{name: "regions with commas", entry: auth + "region-name: 'Two,One'", both: "ann shop Two-public"},
	{name: "a region for an entry with none", entry: auth, region: "Two", both: "ann shop Two-public"},
	{name: "a region that is not listed", entry: auth + "regions: [One]", region: "Two", client: fails, refusal: "not in regions"},
	{name: "a region that is not region_name", entry: plain, region: "Two", client: fails, refusal: "not in region_name"},
	{name: "region_name beside regions", entry: regions + ", region_name: Two", client: usual, refusal: "region_name"},
	{name: "no region among several", entry: auth, client: usual, refusal: "region_name"},
	{name: "a region in addresses", both: "ann shop Two-own",
		entry: "regions: [Two], network_endpoint_override: '$http/at/{region_name}-own/network/v2.0', auth: {auth_url: '$http/at/{region_name}/identity/v3', " + inShop + "}"},

	{name: "endpoint_type over interface", entry: plain + "endpoint_type: internalURL, interface: admin", both: "ann shop One-internal"},
	{name: "a list of interfaces", entry: plain + "interface: [internal, public]", both: "ann shop One-internal"},
	{name: "endpoint-type", entry: plain + "endpoint-type: internal", client: usual, refusal: "endpoint-type"},
	{name: "each service's own settings", both: "ann shop One-admin",
		entry: plain + "network_interface: admin, compute_region_name: Two, image_endpoint_type: internal, volumev3_interface: admin, load-balancer-region-name: Two"},
	{name: "a service's name", entry: plain + "network_service_name: second", both: "ann shop One-public-second"},
	{name: "a service's type", entry: plain + "network_service_type: sdn", both: "ann shop One-public-sdn"},
	{name: "a service's unknown region", entry: plain + "compute_region_name: Mars", client: fails, refusal: "compute_region_name"},
	{name: "overrides", both: usual,
		entry: plain + "compute_endpoint: '$http/at/own/compute/v2.1', image_endpoint_override: '$http/at/own/image', load_balancer_endpoint_override: '$http/at/own/load-balancer'"},
	{name: "an override with the project in it", entry: plain + "network_endpoint_override: '$http/at/%(project_id)s/network/v2.0'", both: "ann shop $shop_id"},
	{name: "a service turned off", entry: plain + "has_load_balancer: no", both: usual},
	{name: "an override for no service", entry: plain + "endpoint_override: '$http/at/own/network'", client: usual, refusal: "endpoint_override"},

	{name: "auth_url without a version", entry: one + "auth: {auth_url: '$http/at/dev3/identity', " + inShop + "}", both: usual},
	{name: "dashes and tenant_name", entry: one + "auth: {auth-url: '$url', " + ann + "user-domain-id: default, project-domain-name: $corp, tenant_name: $shop}", both: "ann corp_shop One-public"},
	{name: "an ID over a name", entry: one + "auth: {" + address + inShop + ", tenant_id: '$depot_id', user_id: '$homed_id'}", both: "homed depot One-public"},
	{name: "a login outside auth", entry: one + address + inShop, both: usual},
	{name: "a project in and outside auth", entry: plain + "project_name: $depot", client: "ann depot One-public", refusal: "auth.project_name and project_name"},
	{name: "a misspelt key", entry: one + "auth: {" + address + inShop + ", projectid: x}", client: fails, refusal: "auth.projectid"},
	{name: "the user's default project", entry: one + "auth: {" + address + "user_id: '$homed_id', password: $password}", both: "homed depot One-public"},
	{name: "a number as the password", entry: one + "auth: {" + address + domains + "username: $digits, password: 20240131, project_name: $shop}", both: "digits shop One-public"},
	{name: "a number that YAML changes", entry: one + "auth: {" + address + domains + "username: $digits, password: 2024_01_31, project_name: $shop}", client: "digits shop One-public", refusal: "auth.password"},
	{name: "anchors and merge keys", both: "ann depot One-public",
		files: files{"clouds.yaml": "base: &base {region_name: One, auth: &auth {" + address + inShop + "}}\nclouds: {a: {<<: *base, auth: {project_name: $depot, <<: [*auth]}}}"}},

	{name: "domain_name for both", entry: one + "auth: {" + address + ann + "project_name: $shop, domain_name: $corp}", both: "corp_ann corp_shop One-public"},
	{name: "domain_id over a user's domain name", entry: one + "auth: {" + address + inShop + ", domain_id: '$corp_id'}", both: "corp_ann corp_shop One-public"},
	{name: "the default domain", entry: one + v3 + "auth: {" + address + ann + "project_name: $shop, user_domain_name: $corp}", both: "corp_ann shop One-public"},
	{name: "default_domain_name", entry: one + "auth: {" + address + ann + "project_name: $shop, default_domain_name: $corp}", both: "corp_ann corp_shop One-public"},
	{name: "default_domain", entry: one + v3 + "default_domain: '$corp_id', auth: {" + address + ann + "project_name: $shop}", client: usual, refusal: "default_domain"},
	{name: "no domain and no version", entry: one + "auth: {" + address + ann + "project_name: $shop}", client: fails, berth: usual},
	{name: "a domain's scope", entry: one + "auth: {" + address + ann + "user_domain_id: default, domain_id: default}", client: fails, refusal: "domain_id"},
	{name: "the system's scope", entry: plain + "system_scope: all", client: fails, refusal: "system_scope"},
	{name: "a trust", entry: one + "auth: {" + address + "user_id: '$homed_id', password: $password, trust_id: '$trust_id'}", both: "homed corp_shop One-public"},

	{name: "an application credential", entry: one + "auth_type: v3applicationcredential, auth: {" + robot + "}", both: usual},
	{name: "an application credential by name", both: usual,
		entry: one + "auth_type: v3applicationcredential, auth: {" + address + "username: $ann, user_domain_id: default, application_credential_name: robot, application_credential_secret: $password}"},
	{name: "an application credential and no auth_type", entry: one + "auth: {" + robot + "}", client: fails, berth: usual},
	{name: "an application credential and another project", entry: one + "auth_type: v3applicationcredential, auth: {" + robot + "project_id: '$depot_id'}", client: fails, refusal: "project_id"},
	{name: "a token", entry: one + "auth_type: v3token, token: $ann_token, auth: {" + address + "project_id: '$depot_id'}", both: "ann depot One-public"},
	// This release of the SDK replaces a token under auth with the word None.
	{name: "a token under auth", entry: one + "auth_type: v3token, auth: {" + address + "token: $ann_token, project_id: '$shop_id'}", client: fails, berth: usual},
	{name: "a token and no project", entry: one + "auth_type: token, token: $ann_token, auth: {" + address + "}", client: fails, berth: usual},
	{name: "a token and a default project", variables: server + "OS_AUTH_TYPE=token OS_TOKEN=$homed_token", client: "homed depot One-public", refusal: "project_id"},
	{name: "auth-type", entry: plain + "auth-type: v3applicationcredential", client: usual, refusal: "auth-type"},
	{name: "a one-time password", entry: plain + "auth_type: v3totp", client: fails, refusal: "auth_type v3totp"},

	{name: "OIDC password", provider: "p1", both: usual, entry: one + "auth_type: v3oidcpassword, auth: {" + oidc +
		"identity_provider: p1, discovery_endpoint: '$http/idp/p1/discovery', client_id: berth, client_secret: 'a+b/c %', username: ann@corp, password: 'p&ss word'}"},
	{name: "OIDC password in an openrc", provider: "p2", both: usual,
		variables: server + "OS_AUTH_TYPE=v3oidcpassword OS_IDENTITY_PROVIDER=p2 OS_PROTOCOL=openid OS_ACCESS_TOKEN_ENDPOINT=$http/idp/p2/token OS_CLIENT_ID=berth OS_CLIENT_SECRET=s " +
			"OS_USERNAME=ann OS_PASSWORD=p OS_OPENID_SCOPE=openid OS_ACCESS_TOKEN_TYPE=id_token OS_PROJECT_ID=$shop_id"},
	{name: "OIDC password of a public client", client: fails, berth: usual, entry: one + "auth_type: v3oidcpassword, auth: {" + oidc +
		"identity_provider: public, access_token_endpoint: '$http/idp/public/token', client_id: berth, username: ann, password: p}"},
	{name: "OIDC client credentials", provider: "p3", both: usual, entry: one + "auth_type: v3oidcclientcredentials, auth: {" + oidc +
		"identity_provider: p3, discovery_endpoint: '$http/idp/p3/discovery', client_id: berth, client_secret: s, openid_scope: openid email}"},
	{name: "OIDC access token", provider: "p4", both: usual, entry: one + "auth_type: v3oidcaccesstoken, auth: {" + oidc + "identity_provider: p4, access_token: signed-elsewhere}"},

	{name: "an unknown CA", entry: secured, client: fails, refusal: "cacert"},
	{name: "cacert in the home", entry: secured + "cacert: ~/ca.pem", files: files{"../home/ca.pem": "$ca"}, both: usual},
	{name: "OS_CACERT over cacert", entry: secured + "cacert: missing.pem", files: files{"ca.pem": "$ca"}, variables: "OS_CACERT=ca.pem", both: usual},
	{name: "REQUESTS_CA_BUNDLE", entry: secured, files: files{"ca.pem": "$ca"}, variables: "REQUESTS_CA_BUNDLE=ca.pem", both: usual},
	{name: "verify: no", entry: secured + "verify: no, cacert: missing.pem", both: usual},
	{name: "insecure: on", entry: secured + "insecure: on", both: usual},
	{name: "verify in quotes", entry: secured + "verify: 'false'", client: fails, refusal: "verify"},
	{name: "insecure in quotes", entry: secured + "insecure: 'yes'", client: fails, refusal: "insecure"},
	{name: "a client certificate", entry: mutual + "cert: ~/c.pem, key: ~/k.pem", files: files{"../home/c.pem": "$cert", "../home/k.pem": "$key"}, both: usual},

	{name: "a profile and secure.yaml", entry: "profile: vendor, auth: {username: $ann, project_name: $shop}", region: "Two", both: "ann corp_shop Two-admin", files: files{
		"clouds-public.yaml":                    "public-clouds: {vendor: {regions: [One, {name: Two, values: {interface: admin}}], auth: {" + address + domains + "username: nobody}}}",
		"../home/.config/openstack/secure.yaml": cloudA("auth: {password: $password, project_domain_name: $corp}"),
	}},
	{name: "region_name over a profile's regions", entry: plain + "profile: vendor", files: files{"clouds-public.yml": "public-clouds: {vendor: {regions: [Two]}}"}, both: usual},
	{name: "an unknown profile", entry: plain + "profile: nobody", client: usual, refusal: "profile"},
	{name: "the working directory first", files: files{"clouds.yml": cloudA(plain), "../home/.config/openstack/clouds.yaml": cloudA(toDepot)}, both: usual},
	{name: "XDG_CONFIG_HOME before the home", variables: "XDG_CONFIG_HOME=$ROOT/xdg", both: usual,
		files: files{"../xdg/openstack/clouds.yaml": cloudA(plain), "../home/.config/openstack/clouds.yaml": cloudA(toDepot)}},
	{name: "the home after XDG_CONFIG_HOME", variables: "XDG_CONFIG_HOME=$ROOT/xdg", both: usual, files: files{"../home/.config/openstack/clouds.json": `{"clouds": {"a": {"region_name": "One",
		"auth": {"auth_url": "$url", "user_id": "$ann_id", "password": "$password", "project_id": "$shop_id"}}}}`}},
	{name: "a named file, and a secure.yaml beside it", entry: toDepot, variables: "OS_CLIENT_CONFIG_FILE=own/c.yaml", both: usual,
		files: files{"own/c.yaml": cloudA(plain), "own/secure.yaml": cloudA(toDepot)}},
	{name: "an entry in a named secure file alone", files: files{"s.yaml": cloudA(plain)}, variables: "OS_CLIENT_SECURE_FILE=s.yaml", both: usual},
	{name: "a named file that is missing", entry: plain, variables: "OS_CLIENT_CONFIG_FILE=missing.yaml", client: usual, refusal: "OS_CLIENT_CONFIG_FILE"},
	{name: "a named cloud over OS_CLOUD", files: files{"clouds.yaml": "clouds: {a: {" + toDepot + "}, b: {" + plain + "}}"}, cloud: "b", both: usual},

	{name: "an openrc", variables: shoprc + "OS_INTERFACE=internal OS_ENDPOINT_TYPE=internalURL", both: "ann shop One-internal"},
	{name: "an old openrc", variables: openrc + "OS_TENANT_NAME=$shop OS_DEFAULT_DOMAIN=$corp_id", both: "corp_ann corp_shop One-public"},
	{name: "OS_PROJECT_NAME over OS_TENANT_NAME", variables: shoprc + "OS_TENANT_NAME=$depot", region: "Two", both: "ann shop Two-public"},
	{name: "OS_ENDPOINT_TYPE alone", variables: shoprc + "OS_ENDPOINT_TYPE=internalURL", client: usual, refusal: "OS_ENDPOINT_TYPE"},
	{name: "an override in a variable", variables: shoprc + "OS_NETWORK_ENDPOINT_OVERRIDE=$http/at/own/network", client: usual, refusal: "OS_NETWORK_ENDPOINT_OVERRIDE"},
	{name: "OS_INSECURE", variables: shoprc + "OS_AUTH_URL=$https/at/One/identity/v3 OS_INSECURE=true", client: fails, refusal: "OS_INSECURE"},
	{name: "variables fill an entry", entry: one + "auth: {" + address + ann + domains + "}", variables: "OS_PROJECT_NAME=$depot OS_INTERFACE=admin", both: "ann depot One-admin"},
	{name: "OS_PASSWORD over an entry's", entry: one + "auth: {" + address + "user_id: '$ann_id', password: old, project_id: '$shop_id'}", variables: "OS_PASSWORD=$password", both: usual},
	{name: "an entry and its own openrc", entry: plain, variables: shoprc, both: usual},
	{name: "an entry and another project's name", entry: plain, variables: "OS_PROJECT_NAME=$depot", client: "ann depot One-public", refusal: "OS_PROJECT_NAME"},
	{name: "an entry and another project's ID", entry: plain, variables: "OS_TENANT_ID=$depot_id", client: "ann depot One-public", refusal: "OS_TENANT_ID"},
	{name: "an entry and another user", entry: plain, variables: "OS_USERNAME=$homed", client: "homed shop One-public", refusal: "OS_USERNAME"},
}
