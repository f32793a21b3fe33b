package aws

import (
	"cmp"
	"fmt"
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
		im.fail("%s is of type %s, and Berth manages only Network Load Balancers", r.Ref(), balancer.Type)
		return
	}
	subnets := cloud.Each(balancer.AvailabilityZones, func(zone elbtypes.AvailabilityZone) string { return cloud.OrZero(zone.SubnetId) })
	spec := v1alpha1.LoadBalancerSpec{Labelling: labelling(r), Ownership: im.Adopt(r), Subnets: cloud.Each(slices.Sorted(slices.Values(subnets)), im.Ref)}
	if address := im.byID[r.Fields[fieldPublicIP]]; address != nil && len(subnets) == 1 {
		spec.PublicIP = im.publicIPRequest(address)
	}
	for _, listener := range im.byType[typeListener] {
		if listener.Fields[fieldBalancer] == r.ID {
			spec.Listeners = append(spec.Listeners, im.listener(listener))
		}
	}
	slices.SortFunc(spec.Listeners, func(a, b v1alpha1.Listener) int { return cmp.Compare(a.Port, b.Port) })
	im.add(r, &v1alpha1.LoadBalancer{Spec: spec})
}

func (im *importer) listener(r *cloud.Resource) v1alpha1.Listener {
	protocol, port := v1alpha1.ListenerProtocol(r.Fields[fieldProtocol]), cloud.OrZero(rawOf[elbtypes.Listener](r).Port)
	spec := v1alpha1.Listener{Name: fmt.Sprintf("%s-%d", strings.ToLower(string(protocol)), port), Protocol: protocol, Port: port}
	pool := im.byID[r.Fields[fieldTargetGroup]]
	if protocol != v1alpha1.TCP && protocol != v1alpha1.UDP || pool == nil || im.Adopted[pool.ID] || pool.Fields[fieldType] != string(elbtypes.TargetTypeEnumIp) {
		im.fail("%s cannot be said in a manifest, where a listener is TCP or UDP and has a target group of addresses to itself", r.Ref())
		return spec
	}
	im.Adopt(pool)
	if tls := readTermination(rawOf[elbtypes.Listener](r)); tls.certificate != "" {
		spec.AWS = &v1alpha1.AWSListener{Certificate: tls.certificate, SecurityPolicy: tls.policy}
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
