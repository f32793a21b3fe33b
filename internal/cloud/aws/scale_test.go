package aws

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
)

// fleet has that many public servers, and a group that only the stack's one Network places for every ten.
func fleet(b *testing.B, servers int) *cloud.Objects {
	var text strings.Builder
	add := func(kind, name, spec string) {
		fmt.Fprintf(&text, "---\napiVersion: berth.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
	}
	add("Stack", "shop", "aws: {region: eu-west-1}")
	add("Network", "vpc", "aws: {cidrs: [10.0.0.0/16]}, subnets: [{name: a, cidr: 10.0.0.0/16}]")
	add("Router", "edge", "gateway: {}")
	for i := range servers {
		add("Server", fmt.Sprint("s", i), "image: {id: ami-1}, flavor: {name: t3.micro}, ports: [{name: a, network: {ref: vpc}, publicIP: {}}]")
		if i%10 == 0 {
			add("SecurityGroup", fmt.Sprint("g", i), "")
		}
	}
	objects, err := manifest.Parse("fleet.yaml", []byte(text.String()), manifest.Options{})
	if err != nil {
		b.Fatal(err)
	}
	return objects
}

func perServer(b *testing.B, measure func(b *testing.B, servers int)) {
	for _, servers := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(servers), func(b *testing.B) {
			measure(b, servers)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*servers), "ns/server")
		})
	}
}

// BenchmarkExpand includes the evaluation of each spec, where a scan of the objects would hide.
func BenchmarkExpand(b *testing.B) {
	perServer(b, func(b *testing.B, servers int) {
		objects := fleet(b, servers)
		for b.Loop() {
			expansion, err := Expand(objects)
			if err != nil {
				b.Fatal(err)
			}
			for _, want := range expansion.Resources {
				want.Spec(nothingYet{})
			}
		}
	})
}

func BenchmarkUses(b *testing.B) {
	perServer(b, func(b *testing.B, servers int) {
		index := observed{byID: map[string]*cloud.Resource{}, byAddress: map[netip.Addr][]*cloud.Resource{}, byType: map[cloud.Type][]*cloud.Resource{}}
		group := targetGroup{}
		for i := range servers {
			ip, eni, instance := netip.AddrFrom4([4]byte{10, 0, byte(i >> 8), byte(i)}), fmt.Sprint("eni-", i), fmt.Sprint("i-", i)
			index.add(readInstance(types.Instance{InstanceId: &instance}, nil))
			index.add(readInterface(types.NetworkInterface{
				NetworkInterfaceId: &eni, VpcId: new("vpc-1"), PrivateIpAddress: new(ip.String()), Attachment: &types.NetworkInterfaceAttachment{InstanceId: &instance},
			}, nil))
			index.add(readElasticIP(types.Address{AllocationId: new(fmt.Sprint("eipalloc-", i)), NetworkInterfaceId: &eni}, nil))
			group.targets = append(group.targets, target{Member: cloud.Member{Address: netip.AddrPortFrom(ip, 80)}})
		}
		group.TargetGroupArn, group.VpcId = new("group"), new("vpc-1")
		index.add(readTargetGroup(group, nil))
		index.add(readInternetGateway("igw-1", "vpc-1", nil))
		driver := new(Driver)
		for b.Loop() {
			for _, r := range index.byID {
				driver.Uses(r, index)
			}
		}
	})
}

type observed struct {
	cloud.Index
	byID      map[string]*cloud.Resource
	byAddress map[netip.Addr][]*cloud.Resource
	byType    map[cloud.Type][]*cloud.Resource
}

func (o observed) add(r *cloud.Resource) {
	o.byID[r.ID], o.byType[r.Type] = r, append(o.byType[r.Type], r)
	for _, address := range r.Addresses {
		o.byAddress[address.IP] = append(o.byAddress[address.IP], r)
	}
}

func (o observed) ByID(id string) *cloud.Resource            { return o.byID[id] }
func (o observed) OfType(t cloud.Type) []*cloud.Resource     { return o.byType[t] }
func (o observed) AtAddress(ip netip.Addr) []*cloud.Resource { return o.byAddress[ip] }

// nothingYet is as much of a view of an empty account as fleet's specs ask for.
type nothingYet struct{ cloud.View }

var noObjects = cloud.NewObjects(&v1alpha1.Stack{})

var upcoming = cloud.NewPlaceholder("", "resource")

func (nothingYet) Live() *cloud.Resource                                         { return nil }
func (nothingYet) ByID(string) *cloud.Resource                                   { return nil }
func (nothingYet) Owns(*cloud.Resource) bool                                     { return false }
func (nothingYet) Need(cloud.Key) *cloud.Resource                                { return upcoming }
func (nothingYet) Choose(string, cloud.Type, v1alpha1.Reference) *cloud.Resource { return upcoming }
func (nothingYet) Manifest() *cloud.Objects                                      { return noObjects }
func (nothingYet) Changing(cloud.Key, string) bool                               { return false }
func (nothingYet) Unknown(cloud.Type, string) *cloud.Resource                    { return upcoming }
func (nothingYet) Find(cloud.Selector) ([]*cloud.Resource, bool)                 { return nil, false }
func (nothingYet) RequestAddress(string, bool)                                   {}
