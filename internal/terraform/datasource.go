package terraform

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/addressing"
	"github.com/berth/berth/internal/pace"
)

// lookup is one type of data source. It finds exactly one resource, whoever made it.
type lookup struct {
	name, doc string
	of        cloud.Type
	facts     []fact
	*session
}

// fact is an attribute of a data source. One that selects may be given, and is reported otherwise.
type fact struct {
	name, doc string
	shape     shape
	selects   bool
	// of is nil for what only selects.
	of func(*cloud.Resource) any
}

const (
	attrTags     = "tags"
	attrExternal = "external"
)

func lookups() []lookup {
	addresses := func(r *cloud.Resource) any {
		return cloud.Each(addressing.Ordered(r.Addresses, ""), func(a cloud.Address) any { return a.IP.String() })
	}
	id := fact{attrID, "The cloud ID.", text, true, func(r *cloud.Resource) any { return r.ID }}
	name := fact{attrName, "Its exact name in the cloud.", text, true, func(r *cloud.Resource) any { return r.Name }}
	tags := fact{attrTags, "Tags that it must all have (on AWS, key=value).", list, true, nil}
	network := fact{attrNetworkID, "The ID of its network.", text, true, func(r *cloud.Resource) any { return r.Network }}
	return []lookup{
		{name: "network", doc: "A Neutron network or a VPC", of: cloud.TypeNetwork, facts: []fact{
			id, name, tags, {attrExternal, "true looks only among external networks (OpenStack).", flag, true, nil},
		}},
		{name: "subnet", doc: "A subnet", of: cloud.TypeSubnet, facts: []fact{
			id, name, tags, network,
			{"cidr", "Its range.", text, true, func(r *cloud.Resource) any { return r.CIDR.String() }},
			{"zone", "Its availability zone (AWS).", text, true, func(r *cloud.Resource) any { return r.Zone }},
		}},
		{name: "port", doc: "A Neutron port or a network interface", of: cloud.TypePort, facts: []fact{
			id, name, tags, network,
			{"mac_address", "The hardware address.", text, true, func(r *cloud.Resource) any { return r.MAC }},
			{"server_id", "The ID of the server that has it, or an empty string.", text, true, func(r *cloud.Resource) any { return r.Holder }},
			{"all_fixed_ips", "Its private addresses, IPv4 first.", list, false, addresses},
			{attrGroupIDs, "The IDs of its security groups.", list, false, func(r *cloud.Resource) any { return anyList(groupsOf(r)) }},
		}},
		{name: "security_group", doc: "A security group", of: cloud.TypeSecurityGroup, facts: []fact{
			id, name, tags, {attrNetworkID, "The ID of its VPC (AWS).", text, true, network.of},
		}},
		{name: "image", doc: "A Glance image or an AMI", of: cloud.TypeImage, facts: []fact{id, name, tags}},
		{name: "flavor", doc: "A Nova flavor or an EC2 instance type", of: cloud.TypeFlavor, facts: []fact{id, name}},
		{name: "public_ip", doc: "A floating IP or an Elastic IP", of: cloud.TypePublicIP, facts: []fact{
			id, tags,
			{"address", "The address.", text, true, func(r *cloud.Resource) any { return r.FirstAddress().String() }},
			{attrPortID, "The ID of the port that it is on, or an empty string.", text, true, func(r *cloud.Resource) any { return r.Port }},
		}},
	}
}

func (l *lookup) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = typePrefix + "_" + l.name
}

func (l *lookup) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	l.session, _ = req.ProviderData.(*session)
}

func (l *lookup) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Description: l.doc + " that exists. Exactly one must match all that is given.", Attributes: map[string]schema.Attribute{},
	}
	for _, f := range l.facts {
		resp.Schema.Attributes[f.name] = map[shape]schema.Attribute{
			text: schema.StringAttribute{Description: f.doc, Optional: f.selects, Computed: f.of != nil},
			flag: schema.BoolAttribute{Description: f.doc, Optional: f.selects, Computed: f.of != nil},
			list: schema.ListAttribute{Description: f.doc, Optional: f.selects, Computed: f.of != nil, ElementType: types.StringType},
		}[f.shape]
	}
}

func (l *lookup) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	config := valuesOf(req.Config.Raw)
	ctx, cancel := within(ctx, nil, "read")
	defer cancel()
	found, err := l.find(ctx, config)
	if err != nil {
		resp.Diagnostics.AddError("Cannot find the "+string(l.of), err.Error())
		return
	}
	for _, f := range l.facts {
		if f.of != nil && config[f.name] == nil {
			config[f.name] = f.of(found)
		}
	}
	resp.State.Raw = config.typed(req.Config.Raw.Type())
}

func (l *lookup) selector(config values) (selector cloud.Selector, err error) {
	selector = cloud.Selector{
		Type: l.of, ID: config.text(attrID), Name: config.text(attrName), Network: config.text(attrNetworkID),
		Tags: textsUnder(config, attrTags), External: config[attrExternal] == true,
	}
	switch {
	case len(config) == 0:
		err = fmt.Errorf("nothing says which %s is meant; set its id, or another attribute that selects", l.of)
	case config[attrID] == "" || config[attrName] == "" || config[attrNetworkID] == "" || len(selector.Tags) < len(items(config[attrTags])):
		err = fmt.Errorf("an empty id, name, network_id or tag would match any %s; give it a value, or leave it out", l.of)
	case config[attrExternal] != nil && (l.onAWS() || !selector.External):
		err = fmt.Errorf("external can only be true, and only on OpenStack; leave it out")
	}
	return selector, err
}

func (l *lookup) find(ctx context.Context, config values) (*cloud.Resource, error) {
	selector, err := l.selector(config)
	if err != nil {
		return nil, err
	}
	var terms []string
	for _, name := range slices.Sorted(maps.Keys(config)) {
		terms = append(terms, fmt.Sprintf("%s = %v", name, config[name]))
	}
	// What another resource has just made may not show yet.
	for shownBy := time.Now().Add(l.lag); ; {
		settled := !time.Now().Before(shownBy)
		found, err := pace.Read(ctx, func() ([]*cloud.Resource, error) { return l.connected.Find(ctx, selector) })
		if err != nil && cloud.ClassOf(err) != cloud.NotFound {
			return nil, err
		}
		switch found = slices.DeleteFunc(found, func(r *cloud.Resource) bool { return !l.matches(r, config) }); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return nil, fmt.Errorf("%d have %s (%.200s); select one by id", len(found), strings.Join(terms, ", "), cloud.Set(cloud.IDs(found)...))
		case settled:
			return nil, fmt.Errorf("no %s has %s; correct that, or make one", l.of, strings.Join(terms, ", "))
		}
		if err := pace.Sleep(ctx, pace.PollInterval); err != nil {
			return nil, err
		}
	}
}

func (l *lookup) matches(r *cloud.Resource, config values) bool {
	return r.State != cloud.Gone && !slices.ContainsFunc(l.facts, func(f fact) bool {
		return f.of != nil && config[f.name] != nil && !strings.EqualFold(fmt.Sprint(f.of(r)), config.text(f.name))
	})
}
