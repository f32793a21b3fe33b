package terraform

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

type fields = map[string]any

func kindNamed(name string) *kind {
	return kinds()[slices.IndexFunc(kinds(), func(k *kind) bool { return k.typeName == name })]
}

func TestEveryKindIsAResource(t *testing.T) {
	for _, wanted := range cloud.Kinds {
		if !slices.ContainsFunc(kinds(), func(k *kind) bool { return cloud.KeyOf(k.blank).Kind() == wanted }) {
			t.Errorf("%s is no resource", wanted)
		}
	}
}

// sample sets every input below the attribute, but for those that the API does not give back as they were written.
func sample(a *attribute) any {
	switch {
	case !a.input || a.isOtherForm() || a.name == "pool" || a.name == "internet_gateway":
		return nil
	case a.shape == number:
		return 7.0
	case a.shape == flag:
		return true
	case a.shape == list:
		return []any{sample(a.element)}
	case a.shape == dictionary:
		return fields{"key": sample(a.element)}
	case a.shape == object:
		all := fields{}
		for _, field := range a.fields {
			put(all, []string{field.name}, sample(field))
		}
		return all
	case a.encode != nil:
		return "7s"
	}
	return "a-" + strings.ReplaceAll(a.name, "_", "-")
}

func TestEveryInputReachesTheObjectAndComesBack(t *testing.T) {
	for _, k := range kinds() {
		given := fieldsOf(sample(&attribute{input: true, shape: object, fields: k.attributes}))
		renaming := given.clone()
		renaming[mayRename] = true
		objects, err := k.objects(&v1alpha1.Stack{}, renaming)
		if err != nil {
			t.Fatalf("%s: %v", k.typeName, err)
		}
		got, err := k.inputsOf(objects.Get(k.key(given)))
		if difference := cmp.Diff(given, got); err != nil || difference != "" {
			t.Errorf("%s: %v\n%s", k.typeName, err, difference)
		}
	}
}

func TestAnEmptyListIsNotAnAbsentOne(t *testing.T) {
	objects, err := kindNamed("berth_port").objects(&v1alpha1.Stack{}, values{attrName: "a", "security_group_ids": []any{}})
	if err != nil {
		t.Fatal(err)
	}
	if spec := cloud.Lookup[*v1alpha1.Port](objects, cloud.KindPort, "a").Spec; spec.SecurityGroups == nil || spec.Addresses != nil {
		t.Errorf("the groups are %v and the addresses %v", spec.SecurityGroups, spec.Addresses)
	}
}

func TestFaultsNameTheirAttribute(t *testing.T) {
	for want, c := range map[string]struct {
		resource string
		given    values
	}{
		"security_group_ids: it holds a null": {"berth_port", values{"security_group_ids": []any{nil}}},
		"size: 3000000000 is too large":       {"berth_port_pool", values{"size": 3e9}},
		"replicas: 2000000000 is too large":   {"berth_server_set", values{"replicas": 2e9}},
		"template.generation: -1": {"berth_server_set", values{"template": fields{
			"image_id": "a", "flavor_id": "a", "generation": -1.0, "ports": []any{fields{attrName: "a", "network_id": "a"}},
		}}},
		"network_id: it is empty": {"berth_subnet", values{"network_id": "", "cidr": "10.0.0.0/24"}},
		`next_hop: "there"`:       {"berth_route", values{"router_id": unknown{}, "destination_cidr": "10.0.0.0/8", "next_hop": "there"}},
		"ingress[1].port_range: ": {"berth_security_group", values{"ingress": []any{fields{}, fields{"protocol": "tcp", "port_range": "70000"}}}},
	} {
		k := kindNamed(c.resource)
		c.given[attrName] = "a"
		stack, _, _ := settings{Stack: types.StringValue("s")}.parse()
		objects, err := k.objects(stack, c.given)
		if err == nil {
			err = validate(objects)
		}
		var diags diag.Diagnostics
		if k.report(&diags, "", err); len(diags) != 1 || !strings.HasPrefix(diags[0].Detail(), want) {
			t.Errorf("got %v, want %s", diags, want)
		}
	}
}

func TestAnUnknownValuePutsOffValidation(t *testing.T) {
	if _, err := kindNamed("berth_subnet").objects(&v1alpha1.Stack{}, values{attrName: "a", "cidr": unknown{}}); !errors.Is(err, errNotKnown) {
		t.Errorf("got %v", err)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	text := types.StringValue
	for want, given := range map[string]settings{
		"Shop":                  {Stack: text("Shop")},
		"account_id is for AWS": {Stack: text("s"), Cloud: text("lab"), Region: text("one"), AccountID: text("123456789012")},
		"are for OpenStack":     {Stack: text("s"), Region: text("eu-west-1"), NoLease: types.BoolValue(true)},
		"settle_time":           {Stack: text("s"), SettleTime: text("-1s")},
	} {
		if _, _, err := given.parse(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
