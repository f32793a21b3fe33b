package credentials

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// layer is an entry, a profile or a region's values, with its keys as they were written.
type layer struct{ top, auth map[string]value }

func (s *settings) layerOf(v value, prefix string) layer {
	top := s.fieldsOf(v, prefix)
	auth := s.fieldsOf(top["auth"], prefix+"auth.")
	delete(top, "auth")
	return layer{top, auth}
}

func (l layer) add(over layer) {
	maps.Copy(l.top, over.top)
	maps.Copy(l.auth, over.auth)
}

// readEntry lays an entry over its profile, secure.yaml's over both, and the region's values over all.
func (s *settings) readEntry(files files, name, askedRegion string) {
	s.values = map[string]value{}
	if names := files.names(); !slices.Contains(names, name) {
		s.fail("there is no cloud %q; set openstack.cloud to one of %q", name, names)
		return
	}
	own := s.layerOf(files.clouds.clouds[name], "")
	own.add(s.layerOf(files.secure.clouds[name], ""))
	merged := s.profileOf(own, files)

	// An entry's own region_name replaces its profile's list of regions.
	regions := s.regionsOf(own)
	if regions == nil {
		regions = s.regionsOf(merged)
	}
	chosen := s.chooseRegion(regions, askedRegion)
	merged.add(own)
	values := s.layerOf(chosen.values, chosen.values.name+".")
	maps.DeleteFunc(values.top, func(_ string, v value) bool { return v.isNull() })
	merged.add(values)

	// The client lets the list decide, and overlooks a region_name beside it.
	contenders := []value{values.regionName()}
	if askedRegion == "" && own.top["regions"].isSet() {
		contenders = append(contenders, own.regionName())
	}
	for _, v := range contenders {
		if v.isSet() && s.textOf(v) != chosen.name {
			s.fail("%s is %q, but regions makes the region %q; remove it, and choose with openstack.region", v.name, s.textOf(v), chosen.name)
		}
	}
	delete(merged.top, "region-name")
	merged.top["region_name"] = literal("region_name", chosen.name)
	s.flatten(merged)
}

func (s *settings) profileOf(own layer, files files) layer {
	key := cmp.Or(own.top["profile"], own.top["cloud"])
	name := s.textOf(key)
	if name == "" {
		return s.layerOf(value{}, "")
	}
	public, err := files.public()
	s.keep(err)
	profile, found := public.profiles[name]
	if !found {
		s.fail("%s %q is not among the public-clouds of a clouds-public.yaml, and Berth has no built-in profiles; add it there, or write its settings in the entry and remove %[1]s", key.name, name)
	}
	return s.layerOf(profile, profile.name+".")
}

type region struct {
	name string
	// key is the setting that lists the region.
	key    string
	values value
}

func (l layer) regionName() value { return cmp.Or(l.top["region_name"], l.top["region-name"]) }

func (s *settings) regionsOf(l layer) []region {
	if a, b := l.top["region_name"], l.top["region-name"]; a.node != nil && b.node != nil && !a.equals(b) {
		s.fail("%s and %s disagree; keep one", a.name, b.name)
	}
	list := l.top["regions"]
	if list.isSet() && !list.is(yaml.SequenceNode) {
		s.fail("%s must be a list", list.name)
	}
	if len(list.items()) == 0 {
		list = l.regionName()
	}
	var regions []region
	for _, item := range list.items() {
		if !item.is(yaml.MappingNode) {
			for name := range strings.SplitSeq(s.textOf(item), ",") {
				regions = append(regions, region{name: name, key: list.name})
			}
			continue
		}
		fields := s.fieldsOf(item, item.name+".")
		if !fields["name"].isSet() || slices.ContainsFunc(sortedKeys(fields), func(key string) bool { return key != "name" && key != "values" }) {
			s.fail("%s must have a name, and may have values, but nothing else", item.name)
		}
		regions = append(regions, region{s.textOf(fields["name"]), list.name, fields["values"]})
	}
	return regions
}

func (s *settings) chooseRegion(regions []region, asked string) region {
	var names []string
	for _, r := range regions {
		if asked == "" || asked == r.name {
			return r
		}
		names = append(names, r.name)
	}
	if names != nil {
		s.fail("region %q (from openstack.region, --region or OS_REGION_NAME) is not in %s, which has %q; choose one of those, or list it under regions", asked, regions[0].key, names)
	}
	return region{name: asked}
}

// loginKeys may stand under auth or beside it.
var loginKeys = []string{
	"auth_url", "username", "user_id", "password", "passcode", "token",
	"application_credential_id", "application_credential_name", "application_credential_secret",
	"project_id", "project_name", "trust_id", "system_scope", "endpoint",
	"user_domain_id", "user_domain_name", "project_domain_id", "project_domain_name",
	"domain_id", "domain_name", "default_domain_id", "default_domain_name",
	"identity_provider", "protocol", "client_id", "client_secret", "openid_scope", "idp_otp_key",
	"discovery_endpoint", "access_token_endpoint", "access_token_type", "access_token",
}

var (
	aliases = map[string]string{"tenant_id": "project_id", "tenant_name": "project_name", "user_name": "username", "auth_token": "token"}
	// Anything else that reads as a key may be a password with a misplaced colon or comma.
	printableKey = regexp.MustCompile(`^[a-z_-]+$`)
)

// flatten gives each setting its usual name. Which of two spellings or places wins differs between
// the client, its SDK and other tools, so two that disagree are refused.
func (s *settings) flatten(l layer) {
	put := func(key string, v value) {
		key = cmp.Or(aliases[key], key)
		if earlier, found := s.values[key]; found && !earlier.equals(v) {
			s.fail("%s and %s disagree; keep one", earlier.name, v.name)
		}
		s.values[key] = v
	}
	for _, written := range sortedKeys(l.auth) {
		v, key := l.auth[written], strings.ReplaceAll(written, "-", "_")
		switch {
		case key == "scope":
			put("openid_scope", v)
		case key == "allow_reauth":
			// This is Gophercloud's, and Berth always logs in again.
		case key == "default_domain" || slices.Contains(loginKeys, cmp.Or(aliases[key], key)):
			if v.isSet() {
				put(key, v)
			}
		case printableKey.MatchString(key) && !v.isNull():
			s.fail("%s is no setting of a login that Berth knows; correct it, or move it out of auth", v.name)
		default:
			s.fail("auth has an unknown key at line %d; correct it, or quote the value before it", v.node.Line)
		}
	}
	for _, written := range sortedKeys(l.top) {
		key := strings.ReplaceAll(written, "-", "_")
		if strings.HasSuffix(written, "endpoint-type") || written == "auth-type" {
			s.fail("the openstack client overlooks %s; write %s", l.top[written].name, key)
		}
		put(key, l.top[written])
	}
}
