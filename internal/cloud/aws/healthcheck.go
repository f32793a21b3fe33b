package aws

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const (
	fieldHealthCheck = "healthCheck"
	memberPort       = "traffic-port"
)

// healthCheck is a target group's, which AWS gives every one.
type healthCheck struct {
	protocol   elbtypes.ProtocolEnum
	port, path string
	// interval and timeout are in seconds.
	interval, timeout, healthy, unhealthy int32
}

func (h healthCheck) String() string {
	return fmt.Sprintf("%s %s%s every %ds within %ds, in after %d, out after %d", h.protocol, h.port, h.path, h.interval, h.timeout, h.healthy, h.unhealthy)
}

func (s specPath) healthCheckField(listener v1alpha1.Listener) cloud.Field {
	spec := *cmp.Or(listener.HealthCheck, &v1alpha1.HealthCheck{Protocol: v1alpha1.CheckTCP})
	threshold := func(field string, count *int32) int32 {
		if count != nil && (*count < 2 || *count > 10) {
			s.refuse(field, "AWS takes 2 to 10, not %d", *count)
		}
		return cmp.Or(cloud.OrZero(count), 3)
	}
	check := healthCheck{
		protocol: elbtypes.ProtocolEnum(cmp.Or(string(spec.Protocol), strings.TrimSuffix(protocolOf(listener), "_UDP"))), port: memberPort,
		interval: s.seconds("interval", cmp.Or(cloud.OrZero(spec.Interval).Duration, 10*time.Second), 5, 300),
		timeout:  s.seconds("timeout", cmp.Or(cloud.OrZero(spec.Timeout).Duration, 5*time.Second), 2, 120),
		healthy:  threshold("healthyThreshold", spec.HealthyThreshold), unhealthy: threshold("unhealthyThreshold", spec.UnhealthyThreshold),
	}
	if check.timeout > check.interval {
		s.refuse("timeout", "AWS takes no timeout longer than the interval, %ds; lower it", check.interval)
	}
	if spec.Port != nil {
		check.port = fmt.Sprint(*spec.Port)
	}
	switch check.protocol {
	case elbtypes.ProtocolEnumUdp:
		s.refuse(fieldProtocol, "AWS cannot check over UDP; set TCP, HTTP or HTTPS, and the port that answers it")
	case elbtypes.ProtocolEnumHttp, elbtypes.ProtocolEnumHttps:
		check.path = cmp.Or(spec.Path, "/")
	}
	field := inPlace(fieldHealthCheck, check.String(), check)
	field.Default, field.HasDefault = listener.HealthCheck == nil, true
	return field
}

func healthCheckOf(group elbtypes.TargetGroup) healthCheck {
	check := healthCheck{
		protocol: group.HealthCheckProtocol, port: cloud.OrZero(group.HealthCheckPort),
		interval: cloud.OrZero(group.HealthCheckIntervalSeconds), timeout: cloud.OrZero(group.HealthCheckTimeoutSeconds),
		healthy: cloud.OrZero(group.HealthyThresholdCount), unhealthy: cloud.OrZero(group.UnhealthyThresholdCount),
	}
	if check.protocol != elbtypes.ProtocolEnumTcp {
		check.path = cloud.OrZero(group.HealthCheckPath)
	}
	return check
}
