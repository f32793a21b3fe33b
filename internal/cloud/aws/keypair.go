package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

const typeKeyPair cloud.Type = "key pair"

func init() {
	register(kind{TypeInfo: cloud.TypeInfo{Type: typeKeyPair}, list: (*Driver).listKeyPairs})
}

func (d *Driver) listKeyPairs(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	reply, err := d.ec2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{Filters: filters(selector, "key-pair-id", "key-name")})
	return cloud.Each(cloud.OrZero(reply).KeyPairs, func(pair types.KeyPairInfo) *cloud.Resource {
		return resource(cloud.Resource{Type: typeKeyPair, ID: cloud.OrZero(pair.KeyPairId), Name: cloud.OrZero(pair.KeyName)}, pair, fromEC2(pair.Tags))
	}), err
}
