package terraform

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/berth/berth/internal/cloud"
)

func (r *objectResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.typeName
}

func (r *objectResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	timeouts := map[string]schema.Attribute{}
	for operation, limit := range defaultTimeouts {
		timeouts[operation] = schema.StringAttribute{Optional: true, Description: "The default is " + limit + "."}
	}
	resp.Schema = schema.Schema{
		Description: r.doc,
		Attributes:  r.attributes.schema(false),
		Blocks: map[string]schema.Block{
			attrTimeouts: schema.SingleNestedBlock{Description: "How long each operation may take, waits included.", Attributes: timeouts},
		},
	}
}

func (all attributes) schema(inList bool) map[string]schema.Attribute {
	described := map[string]schema.Attribute{}
	for _, a := range all {
		described[a.name] = a.schema(inList)
	}
	return described
}

func (a *attribute) schema(inList bool) schema.Attribute {
	doc, optional := a.doc+a.consequence(inList), a.input && !a.required
	switch {
	case a.shape == number:
		return schema.Int64Attribute{Description: doc, Required: a.required, Optional: optional, Computed: a.output}
	case a.shape == flag:
		return schema.BoolAttribute{Description: doc, Required: a.required, Optional: optional, Computed: a.output}
	case a.shape == dictionary && a.element.shape == object:
		item := schema.NestedAttributeObject{Attributes: a.element.fields.schema(inList)}
		return schema.MapNestedAttribute{Description: doc, Required: a.required, Optional: optional, Computed: a.output, NestedObject: item}
	case a.shape == dictionary:
		return schema.MapAttribute{Description: doc, Required: a.required, Optional: optional, Computed: a.output, ElementType: a.element.valueType()}
	case a.shape == object:
		return schema.SingleNestedAttribute{Description: doc, Required: a.required, Optional: optional, Computed: a.output, Attributes: a.fields.schema(inList)}
	case a.shape == list && a.element.shape == object:
		item := schema.NestedAttributeObject{Attributes: a.element.fields.schema(true)}
		return schema.ListNestedAttribute{Description: doc, Required: a.required, Optional: optional, Computed: a.output, NestedObject: item}
	case a.shape == list:
		return schema.ListAttribute{Description: doc, Required: a.required, Optional: optional, Computed: a.output, ElementType: a.element.valueType()}
	}
	return schema.StringAttribute{Description: doc, Required: a.required, Optional: optional, Computed: a.output, Sensitive: a.sensitive, WriteOnly: a.writeOnly}
}

func (a *attribute) valueType() attr.Type { return a.schema(false).GetType() }

// consequence says what editing the attribute does, unless that is an update in place.
func (a *attribute) consequence(inList bool) string {
	switch {
	case a.shape == object || a.isSource || !a.input || a.writeOnly:
		return ""
	case a.ofSet && a.change == cloud.Refused:
		return " It cannot change on a server that exists."
	case a.ofSet && (a.mayReplace(inList) || a.remakes(inList)):
		return " Changing it replaces the servers, at the pace of update."
	case a.mayReplace(inList) || a.remakes(inList):
		return " Changing it replaces the resource."
	case a.change == cloud.Restart && a.ofSet:
		return " Changing it restarts the servers, at the pace of update."
	case a.change == cloud.Restart:
		return " Changing it restarts the server."
	case a.change == cloud.NextCreation:
		return " A change applies to what is made or claimed from then on."
	}
	return ""
}

// mayReplace reports whether a change can call for a new resource. The engine replaces the items of a list by itself.
func (a *attribute) mayReplace(inList bool) bool {
	return a.change == cloud.Refused || a.change == cloud.Replace && !inList
}

// atBoot holds what a server or a port takes only when it is made, so that a change to it can show only in a new one.
var atBoot = set(
	attrUserData, "user_data_base64", "key_pair", "key_pair_id", "server_group_id", "config_drive",
	"instance_profile", "require_imdsv2", "metadata_hop_limit", "host_id", "spot", "encrypted", "kms_key", "iops", "throughput",
)

// remakes reports whether a change replaces the resource here, where a manifest's would wait for the next creation.
func (a *attribute) remakes(inList bool) bool {
	return a.change == cloud.NextCreation && atBoot[a.name] && !inList
}
