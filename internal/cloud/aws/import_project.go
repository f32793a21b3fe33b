package aws

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// ImportProject implements cloud.Importer.
func (d *Driver) ImportProject(ctx context.Context, except map[string]string) (cloud.Imported, error) {
	im, err := d.newImporter(ctx, func(*cloud.Resource) bool { return true })
	if err != nil {
		return cloud.Imported{}, err
	}
	im.Whole, im.Except = true, map[string]string{}
	maps.Copy(im.Except, except)
	for id, r := range im.byID {
		if key := controllerTag(r); key != "" && except[id] == "" {
			im.Except[id] = "its tag " + key + " says that another controller manages it"
		}
	}
	im.describeAll(func(r *cloud.Resource) bool {
		return im.IsFree(r) && !im.isRoot(r) && r.Holder == "" && d.whyAnothers(im, r) == ""
	})
	for _, t := range slices.Sorted(maps.Keys(im.byType)) {
		im.OmitRest(im.byType[t], func(r *cloud.Resource) string { return cmp.Or(d.whyAnothers(im, r), im.whyNotImported(r)) })
	}
	im.Omissions = append(im.Omissions, "images, snapshots, endpoints, peerings, and whatever else Berth has no kind for")
	return im.Imported, nil
}

// controllerTag returns the key of a tag that a Kubernetes controller, EKS or CloudFormation puts on what it manages, or "".
func controllerTag(r *cloud.Resource) string {
	for _, key := range slices.Sorted(maps.Keys(tagsOf(r))) {
		if slices.Contains([]string{"elbv2.k8s.aws/cluster", "kubernetes.io/service-name", "aws:eks:cluster-name", "aws:cloudformation:stack-name"}, key) ||
			strings.HasPrefix(key, "service.k8s.aws/") || strings.HasPrefix(key, "karpenter.sh/") && key != "karpenter.sh/discovery" ||
			strings.HasPrefix(key, "kubernetes.io/cluster/") && tagsOf(r)[key] == "owned" {
			return key
		}
	}
	return ""
}

// whyAnothers tells what AWS, one of its services or another account keeps.
func (d *Driver) whyAnothers(im *importer, r *cloud.Resource) string {
	vpc, port := rawOf[types.Vpc](r), im.byID[r.Port]
	switch {
	case d.isAnothers(cmp.Or(vpc.OwnerId, rawOf[types.RouteTable](r).OwnerId, rawOf[securityGroup](r).owner, rawOf[types.NetworkInterface](r).OwnerId)):
		return "it is another account's"
	case cloud.OrZero(vpc.IsDefault):
		return "it is the region's default VPC"
	case isMain(r), rawOf[securityGroup](r).name == defaultGroup:
		return "it goes only with its VPC"
	case r.Reserved == managedByService, r.Type == cloud.TypePublicIP && r.Port != "" && (port == nil || port.Reserved == managedByService):
		return "it " + managedByService
	case r.Type == cloud.TypeServer && tagsOf(r)["aws:autoscaling:groupName"] != "":
		return "an Auto Scaling group has it"
	}
	return ""
}

// whyNotImported says nothing of the parts of a table or a balancer, which are told of along with that.
func (im *importer) whyNotImported(r *cloud.Resource) string {
	switch {
	case r.Type == cloud.TypeSubnet:
		return "its VPC is not imported, or it has no IPv4 range"
	case r.Holder != "":
		return "its instance is not imported"
	case r.Type == typeInternetGateway || r.Type == typeNATGateway:
		return "no imported router has it"
	case r.Type == typeKeyPair || r.Type == cloud.TypeServerGroup:
		return "servers refer to it by name"
	}
	return ""
}

func (im *importer) isRoot(volume *cloud.Resource) bool {
	server := im.byID[volume.AttachedTo]
	return server != nil && cloud.OrZero(rootOf(rawOf[types.Instance](server)).VolumeId) == volume.ID
}
