package terraform

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// addAttributes notes each attribute's type and flags under its path.
func addAttributes(into map[string]string, parent string, all []*tfprotov6.SchemaAttribute) {
	nestings := map[tfprotov6.SchemaObjectNestingMode]string{
		tfprotov6.SchemaObjectNestingModeSingle: "object", tfprotov6.SchemaObjectNestingModeList: "objects", tfprotov6.SchemaObjectNestingModeMap: "objects-by-key",
	}
	for _, a := range all {
		at, words := parent+"."+a.Name, strings.ToLower(strings.ReplaceAll(fmt.Sprint(a.Type), "tftypes.", ""))
		if a.NestedType != nil {
			words = nestings[a.NestedType.Nesting]
			addAttributes(into, at, a.NestedType.Attributes)
		}
		for i, isSet := range []bool{a.Required, a.Optional, a.Computed, a.Sensitive} {
			if isSet {
				words += " " + []string{"required", "optional", "computed", "sensitive"}[i]
			}
		}
		into[at] = words
	}
}

func offeredAttributes(t *testing.T) map[string]string {
	schemas, err := providerserver.NewProtocol6(New())().GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil {
		t.Fatal(err)
	}
	all, offered := maps.Clone(schemas.ResourceSchemas), map[string]string{}
	all["provider"] = schemas.Provider
	for name, schema := range all {
		offered[name] = fmt.Sprint("version ", schema.Version)
		addAttributes(offered, name, schema.Block.Attributes)
		for _, inner := range schema.Block.BlockTypes {
			addAttributes(offered, name+"."+inner.TypeName, inner.Block.Attributes)
		}
	}
	return offered
}

// The attributes follow the API's types, so an edit there could break a user's configuration or state unnoticed.
func TestReleasedAttributesStayAsTheyAre(t *testing.T) {
	data, err := os.ReadFile("testdata/released.txt")
	if err != nil {
		t.Fatal(err)
	}
	offered, released := offeredAttributes(t), map[string]string{}
	for line := range strings.Lines(string(data)) {
		at, words, _ := strings.Cut(strings.TrimSpace(line), " ")
		// What had to be written may come to be left to the cloud.
		if released[at] = words; offered[at] != words && offered[at] != strings.Replace(words, "required", "optional computed", 1) {
			t.Errorf("%s was released as %q, and is %q", at, words, offered[at])
		}
	}
	for at, words := range offered {
		if dot := strings.LastIndexByte(at, '.'); strings.Contains(words, "required") && released[at] == "" && released[at[:dot]] != "" {
			t.Errorf("%s is new, so it cannot be required", at)
		}
	}
}

func TestReleasedPrivateStateIsRead(t *testing.T) {
	for stored, want := range map[string]memo{
		`{"chosen":["network_id"],"drift":3,"planned":true}`: {Chosen: []string{"network_id"}, Drift: reachesReplacement, Planned: true},
		`{"drift":1}`: {Drift: reachesAddresses},
		`{"drift":2}`: {Drift: reachesAll},
		`{"import":{"id":"i","digest":"d","adoption":{"name":"a"}}}`: {Import: &imported{ID: "i", Digest: "d", Adoption: values{attrName: "a"}}},
	} {
		var got memo
		if err := json.Unmarshal([]byte(stored), &got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s gives %+v: %v", stored, got, err)
		}
	}
}
