package aws

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

// balancer leaves its security groups unowned, and its addresses too if it has several.
func (im *importer) balancer(r *cloud.Resource) {
	balancer := rawOf[elbtypes.LoadBalancer](r)
	if balancer.Type != elbtypes.LoadBalancerTypeEnumNetwork {
		im.Omit(r, "all of it, since it is of type %s, and Berth manages only Network Load Balancers", balancer.Type)
		return
	}
	subnets := cloud.Each(balancer.AvailabilityZones, func(zone elbtypes.AvailabilityZone) string { return cloud.OrZero(zone.SubnetId) })
	spec := v1alpha1.LoadBalancerSpec{Labelling: im.labelling(r), Ownership: im.Adopt(r), Subnets: cloud.Each(slices.Sorted(slices.Values(subnets)), im.Ref)}
	if address := im.byID[r.Text(fieldPublicIP)]; address != nil && len(subnets) == 1 {
		spec.PublicIP = im.publicIPRequest(address)
	}
	im.Omit(r, "its security groups, and its own, its listeners' and its target groups' attributes, such as the PROXY protocol")
	im.OmitWhere(r, map[string]bool{
		"that it is internet-facing; a successor would be internal": balancer.Scheme == elbtypes.LoadBalancerSchemeEnumInternetFacing && spec.PublicIP == nil,
		"that it is dualstack": cmp.Or(balancer.IpAddressType, elbtypes.IpAddressTypeIpv4) != elbtypes.IpAddressTypeIpv4,
	})
	for _, listener := range im.byType[typeListener] {
		if listener.Text(fieldBalancer) != r.ID {
			continue
		}
		pool := im.byID[listener.Text(fieldTargetGroup)]
		if reason := im.whyNotAListener(listener, pool); reason != "" {
			im.Omit(listener, "all of it, with its target groups, since %s", reason)
			continue
		}
		im.Adopt(pool)
		im.omitOfListener(listener, pool)
		protocols := []v1alpha1.ListenerProtocol{v1alpha1.ListenerProtocol(listener.Text(fieldProtocol))}
		if protocols[0] == tcpAndUDP {
			protocols = []v1alpha1.ListenerProtocol{v1alpha1.TCP, v1alpha1.UDP}
		}
		for _, protocol := range protocols {
			spec.Listeners = append(spec.Listeners, describeListener(listener, pool, protocol))
		}
	}
	slices.SortStableFunc(spec.Listeners, func(a, b v1alpha1.Listener) int { return cmp.Compare(a.Port, b.Port) })
	im.add(r, &v1alpha1.LoadBalancer{Spec: spec})
}

// whyNotAListener says why no listener of a manifest could adopt this one without changing it.
func (im *importer) whyNotAListener(r, pool *cloud.Resource) string {
	switch protocol := r.Text(fieldProtocol); {
	case !slices.Contains([]v1alpha1.ListenerProtocol{v1alpha1.TCP, v1alpha1.UDP, tcpAndUDP}, v1alpha1.ListenerProtocol(protocol)):
		return "it speaks " + protocol
	case pool == nil || slices.ContainsFunc(im.byType[typeListener], func(other *cloud.Resource) bool {
		return other != r && slices.Contains(forwardsTo(rawOf[elbtypes.Listener](other)), pool.ID)
	}):
		return "it has no single target group of its own"
	case im.Except[r.ID]+im.Except[pool.ID] != "":
		return "it or its target group is left out"
	case pool.Text(fieldType) != string(elbtypes.TargetTypeEnumIp) || slices.ContainsFunc(pool.Members, func(m cloud.Member) bool { return m.Address.Addr().Is6() }):
		return "its targets are not IPv4 addresses"
	case pool.Text(fieldProtocol) != protocol:
		return "its target group speaks " + pool.Text(fieldProtocol)
	}
	return ""
}

// usualCodes are the answers that a Network Load Balancer takes for healthy unless it is told others.
const usualCodes = "200-399"

// omitOfListener cannot tell whether there are further certificates, as a list of listeners shows only the default one.
func (im *importer) omitOfListener(r, pool *cloud.Resource) {
	listener, codes := rawOf[elbtypes.Listener](r), cloud.OrZero(cloud.OrZero(rawOf[targetGroup](pool).Matcher).HttpCode)
	im.OmitWhere(r, map[string]bool{"any further certificates": len(listener.Certificates) > 0, "its ALPN policy": len(cloud.Without(listener.AlpnPolicy, []string{"None"})) > 0})
	im.OmitWhere(pool, map[string]bool{"its health check's expected codes": cmp.Or(codes, usualCodes) != usualCodes})
	for _, part := range []*cloud.Resource{r, pool} {
		for _, key := range slices.DeleteFunc(slices.Sorted(maps.Keys(tagsOf(part))), cloud.IsReserved) {
			im.Omit(part, "its tag %s", key)
		}
	}
}

func describeListener(r, pool *cloud.Resource, protocol v1alpha1.ListenerProtocol) v1alpha1.Listener {
	listener := rawOf[elbtypes.Listener](r)
	port := cloud.OrZero(listener.Port)
	spec := v1alpha1.Listener{Name: fmt.Sprintf("%s-%d", strings.ToLower(string(protocol)), port), Protocol: protocol, Port: port}
	if tls := readTermination(listener); tls.certificate != "" {
		spec.Certificate, spec.AWS = tls.certificate, &v1alpha1.AWSListener{SecurityPolicy: tls.policy}
	}
	check := healthCheckOf(rawOf[targetGroup](pool).TargetGroup)
	spec.HealthCheck = &v1alpha1.HealthCheck{
		Protocol: v1alpha1.CheckProtocol(check.protocol), Path: check.path, Interval: duration(check.interval), Timeout: duration(check.timeout),
		HealthyThreshold: &check.healthy, UnhealthyThreshold: &check.unhealthy,
	}
	if number, err := strconv.ParseUint(check.port, 10, 16); err == nil {
		spec.HealthCheck.Port = new(int32(number))
	}
	for _, member := range pool.Members {
		spec.Members = append(spec.Members, v1alpha1.Member{Address: member.Address.Addr().String(), TargetPort: new(int32(member.Address.Port()))})
	}
	return spec
}
