package credentials

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// overridable are the settings that a variable may replace in an entry. None changes the user, the project or the cloud.
var overridable = []string{"password", "application_credential_secret", "client_secret", "interface", "cacert", "cert", "key", "identity_api_version"}

// displaces has, for a setting, the others that lose their effect beside it.
var displaces = map[string][]string{
	"user_id":                   {"username"},
	"project_id":                {"project_name"},
	"application_credential_id": {"application_credential_name"},
	"access_token_endpoint":     {"discovery_endpoint"},
	"user_domain_id":            {"user_domain_name", "domain_id", "domain_name"},
	"project_domain_id":         {"project_domain_name", "domain_id", "domain_name"},
	"user_domain_name":          {"domain_name"},
	"project_domain_name":       {"domain_name"},
	"domain_id":                 {"user_domain_name", "project_domain_name", "domain_name"},
	"default_domain_id":         {"user_domain_name", "project_domain_name", "domain_name"},
}

func variable(key string) value {
	name := "OS_" + strings.ToUpper(key)
	if text := os.Getenv(name); text != "" {
		return literal(name, text)
	}
	return value{}
}

// addVariables adds the variables that the client reads. The client lets them override a named entry too. Berth refuses
// those that would make it another user's, project's or cloud's, so that an openrc sourced earlier cannot move a stack.
func (s *settings) addVariables() {
	added := map[string]value{}
	for _, key := range slices.Concat(loginKeys, overridable, []string{"auth_type", "service_provider"}) {
		v := variable(key)
		if suffix, ok := strings.CutPrefix(key, "project_"); ok && (suffix == "id" || suffix == "name") {
			v = cmp.Or(v, variable("tenant_"+suffix))
		}
		if !v.isSet() {
			continue
		}
		own := s.first(append([]string{key}, displaces[key]...)...)
		agrees := s.values[key].equals(v) || sameDomain(key, own, v) ||
			key == "auth_type" && methods[s.text(key)] == methods[v.node.Value] ||
			key == "auth_url" && identityRoot(s.expand(own)) == identityRoot(v.node.Value)
		if own.isSet() && !agrees && !slices.Contains(overridable, key) {
			s.fail("%s would override the entry's %s; unset the variable, or make them agree", v.name, own.name)
		}
		added[key] = v
	}
	for key, v := range added {
		s.values[key] = v
	}
	if v := variable("default_domain"); v.isSet() {
		s.values[defaultDomainVariable] = v
	}
}

// sameDomain allows for the domain whose ID is default and whose name is Default.
func sameDomain(key string, a, b value) bool {
	return strings.Contains(key, "domain") && a.isSet() && strings.EqualFold(a.node.Value, "default") && strings.EqualFold(b.node.Value, "default")
}

// checkOverlookedVariables refuses variables that other tools honour and the client does not, unless they would change nothing.
func (s *settings) checkOverlookedVariables() {
	face := trimInterface(cmp.Or(s.text("interface"), "public"))
	harmless := map[string][]string{"insecure": {"false", "0"}, "verify": {"true", "1"}, "endpoint_type": {face, face + "url"}}
	for official, types := range serviceTypes {
		for _, prefix := range prefixes(official) {
			harmless[prefix+"interface"], harmless[prefix+"endpoint_type"] = harmless["endpoint_type"], harmless["endpoint_type"]
			harmless[prefix+"region_name"], harmless[prefix+"service_type"] = []string{strings.ToLower(s.text("region_name"))}, types
			harmless[prefix+"service_name"], harmless[prefix+"endpoint_override"], harmless[prefix+"endpoint"] = nil, nil, nil
		}
	}
	for _, key := range sortedKeys(harmless) {
		v := variable(key)
		if !v.isSet() || slices.Contains(harmless[key], strings.ToLower(v.node.Value)) {
			continue
		}
		wayOut := "write " + key + " in an entry of clouds.yaml"
		if key == "endpoint_type" {
			wayOut = "set OS_INTERFACE to match"
		}
		s.fail("the openstack client overlooks %s; unset it, or %s", v.name, wayOut)
	}
}
