package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// firstInterface is the one that an instance is launched on, and the only one that can get an automatic public address.
type firstInterface struct {
	types.NetworkInterface
	// borrowed is set when it is not the stack's to change.
	borrowed      bool
	subnetAssigns bool
}

func firstInterfaceOf(v cloud.View, port *cloud.Resource) firstInterface {
	first := firstInterface{NetworkInterface: rawOf[types.NetworkInterface](port), borrowed: port.Mark == nil, subnetAssigns: true}
	if subnet := v.ByID(port.Text(fieldSubnet)); subnet != nil {
		first.subnetAssigns = assignsAddresses(subnet)
	}
	return first
}

func assignsAddresses(subnet *cloud.Resource) bool {
	return cloud.OrZero(rawOf[types.Subnet](subnet).MapPublicIpOnLaunch)
}

// autoAssigns reads the setting that an interface copied from its subnet when it was made.
// If EC2 will not tell, the subnet's setting of today stands for it.
func (d *Driver) autoAssigns(ctx context.Context, id string, subnetAssigns bool) (bool, error) {
	reply, err := d.ec2.DescribeNetworkInterfaceAttribute(ctx, &ec2.DescribeNetworkInterfaceAttributeInput{
		NetworkInterfaceId: &id, Attribute: types.NetworkInterfaceAttributeAssociatePublicIpAddress,
	})
	if err != nil && cloud.ClassOf(classify(err)) != cloud.Blocked {
		return false, err
	}
	if told := cloud.OrZero(reply).AssociatePublicIpAddress; told != nil {
		return *told, nil
	}
	return subnetAssigns, nil
}

// preventAmazonAddress turns that setting off, as no launch can override it. It fails if the launch would get an address all the same.
func (d *Driver) preventAmazonAddress(ctx context.Context, spec cloud.Spec) error {
	id, first := spec.Holds[0], spec.Native.(launch).first
	assigns, err := d.autoAssigns(ctx, id, first.subnetAssigns)
	switch {
	case err != nil:
		return err
	case first.borrowed && assigns:
		return cloud.Errorf(cloud.Blocked, "the borrowed interface %s %s", id, getsAmazonAddress)
	case first.borrowed || !assigns && !first.subnetAssigns:
		return nil
	}
	_, err = d.ec2.ModifyNetworkInterfaceAttribute(ctx, &ec2.ModifyNetworkInterfaceAttributeInput{NetworkInterfaceId: &id, AssociatePublicIpAddress: new(false)})
	if err == nil {
		return nil
	}
	switch class := cloud.ClassOf(classify(err)); {
	case class == cloud.Unknown:
		// Whatever became of it, nothing was launched.
		return reclassify(err, cloud.Retry)
	case class != cloud.Blocked:
		return err
	case !assigns || len(spec.Holds) > 1:
		// EC2 gives no address to a launch with several interfaces.
		return nil
	}
	return cloud.Errorf(cloud.Blocked, "interface %s would get an Amazon public address at launch, and turning that off failed: %v. "+
		"Turn off mapPublicIPOnLaunch on subnet %s, and give the port a new name to have another made", id, classify(err), cloud.OrZero(first.SubnetId))
}
