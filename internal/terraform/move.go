package terraform

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/berth/berth/internal/cloud"
)

// movable holds the OpenStack provider's type for each that a moved block may take from it.
var movable = map[cloud.Type]string{
	cloud.TypeNetwork: "openstack_networking_network_v2", cloud.TypeSubnet: "openstack_networking_subnet_v2",
	cloud.TypePort: "openstack_networking_port_v2", cloud.TypePublicIP: "openstack_networking_floatingip_v2",
}

// MoveState begins an import. The provider may not be configured yet, so the refresh that follows describes the resource.
func (r *objectResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		if req.SourceTypeName != movable[r.main] || req.SourceRawState == nil {
			return
		}
		var source struct{ ID string }
		if err := json.Unmarshal(req.SourceRawState.JSON, &source); err != nil || source.ID == "" {
			resp.Diagnostics.AddError("Cannot move "+req.SourceTypeName, "Its state has no ID. Refresh it with its own provider first.")
			return
		}
		resp.TargetState.Raw = values{attrID: source.ID}.typed(resp.TargetState.Schema.Type().TerraformType(ctx))
		memo{Import: &imported{ID: source.ID, Moved: true, Undescribed: true}}.store(ctx, resp.TargetPrivate, &resp.Diagnostics)
	}}}
}
