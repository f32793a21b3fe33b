package aws

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const (
	fieldType      = "type"
	fieldSubnets   = "subnets"
	fieldScheme    = "scheme"
	fieldGroup     = "security group for allowedCIDRs"
	fieldCrossZone = "aws.crossZone"

	longestELBName = 32
	onlyIPv4       = "Berth makes only IPv4 balancers on AWS; use an IPv4 one"
)

var elbTagText = regexp.MustCompile(`^[\p{L}\p{Z}\p{N}_.:/=+@-]*$`)

// balancerPlan is what CreateLoadBalancer needs beside the fields.
type balancerPlan struct {
	name     string
	mappings []elbtypes.SubnetMapping
}

// elbName is unique to the stack and key. Creating a name again makes nothing new, which serves as a token.
func (x *expander) elbName(key cloud.Key) string {
	return elbNameStart(x.CloudName(key)) + "-" + cloud.Hash(cloud.DigestLength, x.Stack.Name, string(key))
}

// elbNameStart fits the readable part of a name to AWS's rules.
func elbNameStart(readable string) string {
	if strings.HasPrefix(readable, "internal-") {
		readable = "berth-" + readable
	}
	return strings.TrimRight(readable[:min(len(readable), longestELBName-cloud.DigestLength-1)], "-")
}

func expandBalancers(x *expander) {
	for key, balancer := range cloud.All[*v1alpha1.LoadBalancer](x.Objects) {
		s := x.in(key)
		if len(balancer.Spec.Subnets) == 0 {
			s.refuse(fieldSubnets, "a balancer needs a subnet in each zone that it serves")
			continue
		}
		s.expandBalancer(balancer.Spec)
		for i, listener := range balancer.Spec.Listeners {
			at := s.at("listeners[%d]", i)
			twin := slices.IndexFunc(balancer.Spec.Listeners, func(other v1alpha1.Listener) bool {
				return other.Port == listener.Port && protocolOf(other) != protocolOf(listener)
			})
			switch {
			case twin < 0:
				at.expandListener(balancer.Spec, listener)
			case listener.Protocol == v1alpha1.UDP:
				at.checkSharedPort(listener, balancer.Spec.Listeners[twin])
			default:
				listener.Protocol = tcpAndUDP
				at.expandListener(balancer.Spec, listener)
			}
		}
	}
}

func (s specPath) expandBalancer(spec v1alpha1.LoadBalancerSpec) {
	s.openStackOnly(map[string]bool{"openstack": spec.OpenStack != nil})
	switch ip, _ := netip.ParseAddr(spec.Address); {
	case ip.Is6():
		s.refuse(fieldAddress, onlyIPv4)
	case ip.IsValid() && spec.PublicIP != nil:
		s.refuse(fieldAddress, "AWS chooses the private addresses of a public balancer; remove address or publicIP")
	}
	labels := s.labels(s.object, spec.Labelling, nil)
	for _, field := range labels {
		if t := field.Native.(tag); !elbTagText.MatchString(t.key + t.value) {
			name, _, _ := strings.Cut(field.Name, "[")
			s.refuse(name, "a balancer's tags take only letters, digits, spaces and _.:/=+-@; reword %q", field.Value)
		}
	}
	publicIPs, group := s.expandBalancerAddresses(spec), s.expandClientsGroup(spec)
	crossZone := ""
	if set := cloud.OrZero(spec.AWS).CrossZone; set != nil {
		crossZone = strconv.FormatBool(*set)
	}
	limited := slices.ContainsFunc(spec.Listeners, func(l v1alpha1.Listener) bool { return len(l.AllowedCIDRs) > 0 })

	s.declare(cloud.Desired{Key: s.object, Type: cloud.TypeLoadBalancer, Ownership: spec.Ownership, Spec: func(v cloud.View) cloud.Spec {
		plan := balancerPlan{name: s.elbName(s.object)}
		var subnets, allocations []cloud.Value
		for i, ref := range spec.Subnets {
			subnet := v.Resolve(cloud.TypeSubnet, ref)
			if v.Live() == nil {
				v.RequestAddress(subnet.ID, i == 0 && spec.Address != "")
			}
			subnets, plan.mappings = append(subnets, cloud.IDOf(subnet)), append(plan.mappings, elbtypes.SubnetMapping{SubnetId: &subnet.ID})
			if spec.PublicIP != nil {
				s.needInternet(v, vpcRef{subnet: &ref}, subnet.Network)
				address := v.Need(publicIPs[i])
				allocations, plan.mappings[i].AllocationId = append(allocations, cloud.IDOf(address)), &address.ID
			}
		}
		plan.mappings[0].PrivateIPv4Address = optional(spec.Address)

		scheme := fixed(fieldScheme, elbtypes.LoadBalancerSchemeEnumInternetFacing)
		if spec.PublicIP == nil {
			scheme.Value, scheme.Default = cloud.ValueOf(elbtypes.LoadBalancerSchemeEnumInternal), true
		}
		result := specOf(labels, fixed(fieldType, elbtypes.LoadBalancerTypeEnumNetwork), fixed(fieldSubnets, cloud.Set(subnets...)), scheme)
		// A balancer shows its addresses only once it is up.
		if up := v.Live() == nil || v.Live().State == cloud.Ready; up && spec.PublicIP != nil {
			result.Fields = append(result.Fields, fixed(fieldPublicIP, cloud.Set(allocations...)))
		} else if up && spec.Address != "" {
			result.Fields = append(result.Fields, fixed(fieldAddress, spec.Address))
		}
		if group != "" && (v.Live() == nil || limited) {
			v.Need(rulesKey(group))
			result.Fields = append(result.Fields, fixed(fieldGroup, cloud.IDOf(v.Need(group))))
		}
		result.Fields = append(result.Fields, attributeField(v, fieldCrossZone, crossZone)...)
		result.Identity, result.Native = "balancer named "+plan.name, plan
		return result
	}})
}

// expandBalancerAddresses returns the key of each subnet's public address.
func (s specPath) expandBalancerAddresses(spec v1alpha1.LoadBalancerSpec) (keys []cloud.Key) {
	request := spec.PublicIP
	if request == nil {
		return nil
	}
	if len(spec.Subnets) > 1 && (request.Address != "" || request.Adopt != nil || cloud.OrZero(request.From).PublicIP != nil) {
		s.refuse(fieldPublicIP, "each of the %d subnets needs an address, and this names one; draw them from a PublicIPPool", len(spec.Subnets))
	}
	keys = append(keys, s.at(fieldPublicIP).expandPublicIP(s.object.PublicIP(), *request))
	for i := 1; i < len(spec.Subnets); i++ {
		keys = append(keys, s.at(fieldPublicIP).expandPublicIP(s.object.Part("subnet", strconv.Itoa(i)).PublicIP(), *request))
	}
	return keys
}

// expandClientsGroup gives every new balancer a group, since one that is made without can never have one.
func (s specPath) expandClientsGroup(spec v1alpha1.LoadBalancerSpec) cloud.Key {
	var rules []rule
	for i, listener := range spec.Listeners {
		peers, field := listener.AllowedCIDRs, fmt.Sprintf("listeners[%d].allowedCIDRs", i)
		if len(peers) == 0 {
			peers = []string{anywhere}
		} else if spec.Adopt != nil {
			s.refuse(field, "an adopted balancer keeps its own security groups; limit its clients there")
		}
		for _, peer := range peers {
			if strings.Contains(peer, ":") {
				s.refuse(field, onlyIPv4)
			}
			rules = append(rules, rule{protocol: protocolName(string(listener.Protocol.Transport())), from: listener.Port, to: listener.Port, peer: canonicalCIDR(peer)})
		}
	}
	if spec.Adopt != nil {
		return ""
	}
	key := s.object.Part("securitygroup", "clients")
	labels := s.labels(key, v1alpha1.Labelling{}, nil)
	s.declare(cloud.Desired{Key: key, Type: cloud.TypeSecurityGroup, Spec: func(v cloud.View) cloud.Spec {
		return specOf(labels, fixed(fieldNetwork, vpcRef{subnet: &spec.Subnets[0]}.id(v)))
	}})
	s.declare(cloud.Desired{Key: rulesKey(key), Type: cloud.TypeSecurityGroup, Of: key, Spec: func(v cloud.View) cloud.Spec {
		return specOf(nil, rulesField(ingress, rules), openEgress(v.Live()))
	}})
	return key
}
