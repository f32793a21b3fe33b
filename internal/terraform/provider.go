// Package terraform is the Terraform and OpenTofu provider. Each resource is one
// object of the API, whose references are cloud IDs, and the engine does the rest.
package terraform

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/connect"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
)

// address names the provider in logs. Configurations call it berth/berth.
const address = "github.com/berth/berth"

const typePrefix = "berth"

type berthProvider struct {
	// session is nil until the provider is configured. Terraform starts a process for each configuration.
	session atomic.Pointer[session]
}

func (p *berthProvider) close(ctx context.Context) {
	if s := p.session.Load(); s != nil {
		s.close(ctx)
	}
}

// New returns the provider.
func New() provider.Provider { return &berthProvider{} }

func (*berthProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = typePrefix
}

func (*berthProvider) DataSources(context.Context) []func() datasource.DataSource {
	return cloud.Each(lookups(), func(l lookup) func() datasource.DataSource {
		return func() datasource.DataSource { return new(l) }
	})
}

func (*berthProvider) Resources(context.Context) []func() resource.Resource {
	return cloud.Each(kinds(), func(k *kind) func() resource.Resource {
		return func() resource.Resource { return &objectResource{kind: k} }
	})
}

type settings struct {
	Stack      types.String `tfsdk:"stack"`
	Cloud      types.String `tfsdk:"cloud"`
	Region     types.String `tfsdk:"region"`
	ProjectID  types.String `tfsdk:"project_id"`
	AccountID  types.String `tfsdk:"account_id"`
	SettleTime types.String `tfsdk:"settle_time"`
	NoLease    types.Bool   `tfsdk:"no_lease"`
	TakeOver   types.Bool   `tfsdk:"take_over"`
	Recover    types.Bool   `tfsdk:"recover"`
}

func (*berthProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	text := func(doc string) schema.Attribute { return schema.StringAttribute{Optional: true, Description: doc} }
	flag := func(doc string) schema.Attribute { return schema.BoolAttribute{Optional: true, Description: doc} }
	resp.Schema = schema.Schema{
		Description: "Berth gives servers their networks, ports, public addresses, routes and load balancers on OpenStack and AWS. " +
			"It marks what it makes, so a killed run or a lost state file leaks and doubles nothing.",
		Attributes: map[string]schema.Attribute{
			"stack":       schema.StringAttribute{Required: true, Description: "Owns the resources: a lower-case DNS label of at most 40 characters. Give each state file its own."},
			"cloud":       text("Names an OpenStack entry of clouds.yaml. With neither cloud nor region, the OS_* variables apply."),
			"region":      text("Alone, the AWS region, with credentials from the SDK's chain. Beside cloud, the OpenStack region."),
			"project_id":  text("Refuses credentials for any other project (OpenStack)."),
			"account_id":  text("Refuses credentials for any other account (AWS)."),
			"settle_time": text("How long a write may take to show in the cloud. The default is 10s."),
			"no_lease":    flag("Writes without a lease, where subnet pools may not be created (OpenStack). Nothing then keeps two writers apart."),
			"recover":     flag("Lets a create take back what the stack has already. Set it for one apply after the state was lost, and never while another state has the stack."),
			"take_over":   flag("Takes the stack from the command line or the controller. Each resource changes hands when its block is applied."),
		},
	}
}

func (p *berthProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	if !req.Config.Raw.IsFullyKnown() {
		resp.Diagnostics.AddError("Unknown provider settings", "Berth reads the cloud to plan, so its settings must be known before the apply.")
		return
	}
	var given settings
	if resp.Diagnostics.Append(req.Config.Get(ctx, &given)...); resp.Diagnostics.HasError() {
		return
	}
	stack, options, err := given.parse()
	if err != nil {
		resp.Diagnostics.AddError("Invalid provider settings", err.Error())
		return
	}
	connected, err := connect.Open(ctx, stack.Spec, connect.Access{})
	if err != nil {
		resp.Diagnostics.AddError("Cannot connect to the cloud", err.Error())
		return
	}
	s := newSession(connected, stack, options)
	s.takeOver, s.recover = given.TakeOver.ValueBool(), given.Recover.ValueBool()
	p.session.Store(s)
	resp.ResourceData, resp.DataSourceData = s, s
}

func (s settings) parse() (*v1alpha1.Stack, engine.Options, error) {
	stack := &v1alpha1.Stack{}
	stack.Name = s.Stack.ValueString()
	options := engine.Options{Stack: stack.Name, Manager: cloud.ManagerTerraform, Holder: engine.ThisProcess(), NoLease: s.NoLease.ValueBool(), Wording: wording}
	var faults []error
	if s.Cloud.IsNull() && !s.Region.IsNull() {
		stack.Spec.AWS = &v1alpha1.AWSCloud{Region: s.Region.ValueString(), AccountID: s.AccountID.ValueString()}
		if !s.ProjectID.IsNull() || options.NoLease {
			faults = append(faults, errors.New("project_id and no_lease are for OpenStack, and region without cloud means AWS; remove them, or set cloud"))
		}
	} else {
		stack.Spec.OpenStack = &v1alpha1.OpenStackCloud{Cloud: s.Cloud.ValueString(), Region: s.Region.ValueString(), ProjectID: s.ProjectID.ValueString()}
		if !s.AccountID.IsNull() {
			faults = append(faults, errors.New("account_id is for AWS; remove it, or set region without cloud"))
		}
	}
	if !s.SettleTime.IsNull() {
		var err error
		if options.SettleTime, err = positiveDuration(s.SettleTime.ValueString()); err != nil {
			faults = append(faults, fmt.Errorf("settle_time: %w", err))
		}
	}
	return stack, options, errors.Join(append(faults, manifest.Validate(cloud.NewObjects(stack)))...)
}

func positiveDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%q is not a length of time; write it like 30s or 10m", text)
	}
	return duration, nil
}
