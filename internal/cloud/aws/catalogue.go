package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// typeOffering is an instance type in one zone, and has the type's name.
const typeOffering cloud.Type = "instance type offering"

func init() {
	register(kind{TypeInfo: cloud.TypeInfo{Type: cloud.TypeImage}, list: (*Driver).listImages})
	register(kind{TypeInfo: cloud.TypeInfo{Type: cloud.TypeFlavor}, list: (*Driver).listInstanceTypes})
	register(kind{TypeInfo: cloud.TypeInfo{Type: typeOffering}, list: (*Driver).listOfferings})
}

func (d *Driver) listImages(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeImagesInput{Filters: filters(selector, "image-id", "name"), IncludeDeprecated: new(true)}
	if selector.ID == "" {
		// Anybody can publish an image under any name.
		input.Owners = []string{"self", amazon}
	}
	images, err := everyPage(ctx, ec2.NewDescribeImagesPaginator(d.ec2, input), func(page *ec2.DescribeImagesOutput) []types.Image { return page.Images })
	return cloud.Each(images, func(image types.Image) *cloud.Resource {
		return resource(cloud.Resource{Type: cloud.TypeImage, ID: cloud.OrZero(image.ImageId), Name: cloud.OrZero(image.Name)}, image, fromEC2(image.Tags))
	}), err
}

func (d *Driver) listInstanceTypes(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	selector.Tags = nil
	input := &ec2.DescribeInstanceTypesInput{Filters: filters(selector, "instance-type", "instance-type")}
	infos, err := everyPage(ctx, ec2.NewDescribeInstanceTypesPaginator(d.ec2, input),
		func(page *ec2.DescribeInstanceTypesOutput) []types.InstanceTypeInfo { return page.InstanceTypes })
	return cloud.Each(infos, func(info types.InstanceTypeInfo) *cloud.Resource {
		return resource(cloud.Resource{Type: cloud.TypeFlavor, ID: string(info.InstanceType), Name: string(info.InstanceType), Hardware: hardwareOf(info)}, info, nil)
	}), err
}

func hardwareOf(info types.InstanceTypeInfo) *cloud.Hardware {
	hardware := &cloud.Hardware{CPUs: int64(cloud.OrZero(cloud.OrZero(info.VCpuInfo).DefaultVCpus)), MemoryMiB: cloud.OrZero(cloud.OrZero(info.MemoryInfo).SizeInMiB)}
	for _, gpu := range cloud.OrZero(info.GpuInfo).Gpus {
		if cloud.OrZero(gpu.Manufacturer) == "NVIDIA" {
			hardware.NvidiaGPUs += int64(cloud.OrZero(gpu.Count))
		}
	}
	for _, architecture := range cloud.OrZero(info.ProcessorInfo).SupportedArchitectures {
		switch architecture {
		case types.ArchitectureTypeX8664:
			hardware.Architecture = "amd64"
		case types.ArchitectureTypeArm64:
			hardware.Architecture = "arm64"
		}
	}
	return hardware
}

func (d *Driver) listOfferings(ctx context.Context, selector cloud.Selector) ([]*cloud.Resource, error) {
	input := &ec2.DescribeInstanceTypeOfferingsInput{LocationType: types.LocationTypeAvailabilityZone, Filters: filters(selector, "", "instance-type")}
	offerings, err := everyPage(ctx, ec2.NewDescribeInstanceTypeOfferingsPaginator(d.ec2, input),
		func(page *ec2.DescribeInstanceTypeOfferingsOutput) []types.InstanceTypeOffering {
			return page.InstanceTypeOfferings
		})
	return cloud.Each(offerings, func(offering types.InstanceTypeOffering) *cloud.Resource {
		name, zone := string(offering.InstanceType), cloud.OrZero(offering.Location)
		return resource(cloud.Resource{Type: typeOffering, ID: name + " in " + zone, Name: name, Zone: zone}, offering, nil)
	}), err
}
