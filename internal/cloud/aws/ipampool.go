package aws

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

func init() {
	register(kind{TypeInfo: cloud.TypeInfo{Type: cloud.TypeSubnetPool}, list: (*Driver).listIPAMPools})
}

const (
	fieldSubnetPool   = "subnetPool"
	fieldPrefixLength = "prefixLength"
)

func (d *Driver) listIPAMPools(ctx context.Context, _ cloud.Selector) ([]*cloud.Resource, error) {
	pools, err := everyPage(ctx, ec2.NewDescribeIpamPoolsPaginator(d.ec2, &ec2.DescribeIpamPoolsInput{}),
		func(page *ec2.DescribeIpamPoolsOutput) []types.IpamPool { return page.IpamPools })
	return cloud.Each(pools, func(pool types.IpamPool) *cloud.Resource {
		return resource(cloud.Resource{Type: cloud.TypeSubnetPool, ID: cloud.OrZero(pool.IpamPoolId)}, pool, fromEC2(pool.Tags))
	}), err
}

func (s specPath) checkPooled(subnet v1alpha1.Subnet) {
	switch length := subnet.PrefixLength; {
	case subnet.CIDR != "":
		s.refuse(fieldCIDR, "on AWS the pool chooses the range; remove cidr or subnetPool")
	case subnet.Family == v1alpha1.IPv6:
		s.refuse("family", "Berth makes only IPv4 ranges on AWS; remove family")
	case length != nil && (*length < 16 || *length > 28):
		s.refuse(fieldPrefixLength, "EC2 takes ranges from /16 to /28, not /%d", *length)
	}
}

// poolFields say where a subnet's range comes from. EC2 does not show a subnet's pool, so a tag records it.
func poolFields(v cloud.View, vpc string, subnet v1alpha1.Subnet) (fields []cloud.Field) {
	live, length := v.Live(), subnet.PrefixLength
	if live == nil || live.Mark != nil {
		pool := v.Resolve(cloud.TypeSubnetPool, *subnet.SubnetPool)
		field := recorded(fixed(fieldSubnetPool, cloud.IDOf(pool)))
		if live != nil && live.Text(fieldSubnetPool) == "" && subnet.Adopt != nil {
			// Nothing tells the pool of an adopted subnet, so the manifest's word for it is recorded.
			field.Change, field.Quiet = cloud.InPlace, true
		}
		fields = append(fields, field)
		if live == nil && pool.Native != nil {
			length = lengthFrom(v, pool, vpc, length)
		}
	}
	if length != nil {
		fields = append(fields, cloud.Field{Name: fieldPrefixLength, Value: cloud.ValueOf(*length), Change: cloud.Refused, Native: length})
	}
	return fields
}

// lengthFrom returns the prefix length to ask a pool for, and refuses a pool that cannot give it.
func lengthFrom(v cloud.View, r *cloud.Resource, vpc string, wanted *int32) *int32 {
	pool := rawOf[types.IpamPool](r)
	length := cmp.Or(wanted, pool.AllocationDefaultNetmaskLength)
	shortest, longest := cloud.OrZero(pool.AllocationMinNetmaskLength), cmp.Or(cloud.OrZero(pool.AllocationMaxNetmaskLength), 32)
	switch {
	case cloud.OrZero(cloud.OrZero(pool.SourceResource).ResourceId) != vpc || pool.AddressFamily != types.AddressFamilyIpv4:
		v.Refuse("%s is not an IPv4 resource planning pool of VPC %s; apply the Network without this subnet, and make such a pool for it", r.ID, vpc)
	case length == nil:
		v.Refuse("%s has no default netmask length; set prefixLength", r.ID)
	case *length < shortest || *length > longest:
		v.Refuse("%s gives ranges from /%d to /%d, not /%d", r.ID, shortest, longest, *length)
	}
	return length
}
