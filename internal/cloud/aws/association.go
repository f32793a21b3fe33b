package aws

import (
	"cmp"
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const typeAssociation cloud.Type = "subnet association"

func init() {
	register(entryKind(kind{
		TypeInfo: cloud.TypeInfo{Type: typeAssociation, Supports: true},
		keys:     []string{"router/*/subnet/*"},
		uses:     associationUses,
		update:   (*Driver).associateSubnet,
	}, readAssociation, (*Driver).disassociateSubnet))
}

// longestAssociationName keeps the mark and the subnet's ID within one tag value.
const longestAssociationName = 40

func associationKey(router *v1alpha1.Router, subnet v1alpha1.Reference) cloud.Key {
	name := cmp.Or(subnet.Ref, subnet.ID)
	if !cloud.IsLabel(strings.Replace(name, "/", "-", 1), longestAssociationName) {
		name = cloud.Hash(cloud.DigestLength, name, subnet.Name, cloud.Set(subnet.Tags...).String())
	}
	return cloud.KeyOf(router).Part("subnet", strings.Replace(name, "/", ".", 1))
}

func (x *expander) expandAssociation(router *v1alpha1.Router, ref v1alpha1.Reference) {
	x.declare(cloud.Desired{
		Key: associationKey(router, ref), Type: typeAssociation,
		Spec: func(v cloud.View) cloud.Spec {
			table, subnet := v.Need(cloud.KeyOf(router)), v.Resolve(cloud.TypeSubnet, ref)
			if table.Native != nil && subnet.Native != nil && table.Network != subnet.Network {
				v.Refuse("subnet %s is not in %s, and a router on AWS serves one VPC; give it a router of its own", subnet.ID, table.Network)
			}
			if v.Live() == nil || !rawOf[entry](v.Live()).installed {
				refuseOthersAssociation(v, table, subnet, router.Spec.Adopt != nil)
			}
			return cloud.Spec{
				Fields:   []cloud.Field{replacing(fieldRouter, cloud.IDOf(table)), replacing(fieldSubnet, cloud.IDOf(subnet)), installedField(v)},
				Identity: associationIdentity(subnet.ID),
				Native:   entry{prefix: subnetPrefix, table: table.ID, subject: subnet.ID},
			}
		},
	})
}

// refuseOthersAssociation lets pass one with an adopted table, which is adopted along with it.
func refuseOthersAssociation(v cloud.View, table, subnet *cloud.Resource, adopts bool) {
	for _, other := range v.OfType(typeAssociation) {
		if e := rawOf[entry](other); e.subject == subnet.ID && e.installed && !v.Owns(other) && (!adopts || e.table != table.ID) {
			v.Refuse("somebody else has associated subnet %s with route table %s; disassociate it there", subnet.ID, e.table)
		}
	}
}

func associationIdentity(subnet string) string { return "association of " + subnet }

func readAssociation(e entry) *cloud.Resource {
	return e.resource(cloud.Resource{Type: typeAssociation, Identity: associationIdentity(e.subject), Fields: cloud.Fields{fieldSubnet: cloud.ValueOf(e.subject)}})
}

func associationsOf(table types.RouteTable, t tags) []*cloud.Resource {
	var entries []entry
	for _, association := range table.Associations {
		state := cloud.OrZero(association.AssociationState).State
		if subnet := cloud.OrZero(association.SubnetId); subnet != "" && !strings.HasPrefix(string(state), "disassociat") && state != types.RouteTableAssociationStateCodeFailed {
			entries = append(entries, entry{
				prefix: subnetPrefix, table: cloud.OrZero(table.RouteTableId), subject: subnet, handle: cloud.OrZero(association.RouteTableAssociationId), installed: true,
			})
		}
	}
	return cloud.Each(withOwners(entries, cloud.OrZero(table.RouteTableId), subnetPrefix, t), readAssociation)
}

func associationUses(association *cloud.Resource, _ cloud.Index) []cloud.Use {
	e := rawOf[entry](association)
	return standsOn(e.table, e.subject)
}

func (d *Driver) associateSubnet(ctx context.Context, live *cloud.Resource, _ cloud.Field) (*cloud.Resource, error) {
	e := rawOf[entry](live)
	reply, err := d.ec2.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{RouteTableId: &e.table, SubnetId: &e.subject})
	e.installed, e.handle = true, cloud.OrZero(cloud.OrZero(reply).AssociationId)
	return readAssociation(e), err
}

func (d *Driver) disassociateSubnet(ctx context.Context, e entry) error {
	_, err := d.ec2.DisassociateRouteTable(ctx, &ec2.DisassociateRouteTableInput{AssociationId: &e.handle})
	return err
}
