//go:build e2e

package moto

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/berth/berth/internal/sandbox/wire"
)

// gaps does the four things that EC2 does and moto does not, so that the driver
// needs no case for them. It changes no request, and only one reply of moto's.
type gaps struct{ ec2 *ec2.Client }

func newGaps(endpoint string) gaps {
	return gaps{ec2.New(ec2.Options{Region: region, BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("moto", "moto", "")})}
}

func (g gaps) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	form, err := url.ParseQuery(string(body))
	switch form.Get("Action") {
	case "DescribePlacementGroups":
		return wire.Direct(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "<DescribePlacementGroupsResponse><placementGroupSet/></DescribePlacementGroupsResponse>")
		})).RoundTrip(request)
	case "DescribeImages":
		return withENA(http.DefaultTransport.RoundTrip(request))
	case "TerminateInstances":
		err = g.freeInterface(request.Context(), form.Get("InstanceId.1"))
	case "DeleteNatGateway":
		err = g.removeInterface(request.Context(), form.Get("NatGatewayId"))
	}
	if err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(request)
}

// withENA says that every image supports ENA. moto's have no such field, so EC2 would launch none on a current instance type.
func withENA(response *http.Response, err error) (*http.Response, error) {
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	err = errors.Join(err, response.Body.Close())
	body = bytes.ReplaceAll(body, []byte("<imageId>"), []byte("<enaSupport>true</enaSupport><imageId>"))
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return response, err
}

// freeInterface detaches an instance's interface. moto allows that only while it has a second.
func (g gaps) freeInterface(ctx context.Context, instance string) error {
	described, err := g.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{instance}})
	if err != nil {
		return err
	}
	first := described.Reservations[0].Instances[0].NetworkInterfaces[0]
	created, err := g.ec2.CreateNetworkInterface(ctx, &ec2.CreateNetworkInterfaceInput{SubnetId: first.SubnetId})
	if err != nil {
		return err
	}
	second := created.NetworkInterface.NetworkInterfaceId
	attachSecond := func(index int32) error {
		_, err := g.ec2.AttachNetworkInterface(ctx, &ec2.AttachNetworkInterfaceInput{InstanceId: &instance, NetworkInterfaceId: second, DeviceIndex: &index})
		return err
	}
	if err := attachSecond(1); err != nil {
		return err
	}
	if _, err := g.ec2.DetachNetworkInterface(ctx, &ec2.DetachNetworkInterfaceInput{AttachmentId: first.Attachment.AttachmentId}); err != nil {
		return err
	}
	// moto cannot describe an instance that has nothing at index 0.
	if err := attachSecond(0); err != nil {
		return err
	}
	_, err = g.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: second})
	return err
}

// removeInterface deletes the interface that moto made for a NAT gateway, and frees its address.
func (g gaps) removeInterface(ctx context.Context, gateway string) error {
	described, err := g.ec2.DescribeNatGateways(ctx, &ec2.DescribeNatGatewaysInput{NatGatewayIds: []string{gateway}})
	if err != nil {
		return err
	}
	address := described.NatGateways[0].NatGatewayAddresses[0]
	if _, err := g.ec2.DisassociateAddress(ctx, &ec2.DisassociateAddressInput{AssociationId: address.AssociationId}); err != nil {
		return err
	}
	_, err = g.ec2.DeleteNetworkInterface(ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: address.NetworkInterfaceId})
	return err
}
