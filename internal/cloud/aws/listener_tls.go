package aws

import (
	"cmp"
	"context"
	"strings"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbtypes "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const (
	fieldCertificate = "certificate"

	// defaultSecurityPolicy is stricter than the API's own default, which still allows TLS 1.0.
	defaultSecurityPolicy = "ELBSecurityPolicy-TLS13-1-2-2021-06"
)

// termination is how a listener ends TLS. It is zero for one that does not.
type termination struct{ certificate, policy string }

func terminationOf(listener v1alpha1.Listener) termination {
	if listener.Certificate == "" {
		return termination{}
	}
	return termination{listener.Certificate, cmp.Or(cloud.OrZero(listener.AWS).SecurityPolicy, defaultSecurityPolicy)}
}

// readTermination ignores the policy of a listener without a certificate, where it has no effect.
func readTermination(listener elbtypes.Listener) termination {
	if len(listener.Certificates) == 0 {
		return termination{}
	}
	return termination{cloud.OrZero(only(listener.Certificates).CertificateArn), cloud.OrZero(listener.SslPolicy)}
}

func (t termination) String() string { return strings.TrimSpace(t.certificate + " " + t.policy) }

func (t termination) protocol(plain string) elbtypes.ProtocolEnum {
	if t.certificate == "" {
		return elbtypes.ProtocolEnum(plain)
	}
	return elbtypes.ProtocolEnumTls
}

func (t termination) certificates() []elbtypes.Certificate {
	if t.certificate == "" {
		return nil
	}
	return []elbtypes.Certificate{{CertificateArn: &t.certificate}}
}

func (s specPath) checkTLS(listener v1alpha1.Listener) {
	switch {
	case listener.Certificate == "" && cloud.OrZero(listener.AWS).SecurityPolicy != "":
		s.refuse("aws.securityPolicy", "only a listener with a certificate has one; set certificate, or remove this")
	case listener.Certificate == "":
	case !strings.HasPrefix(listener.Certificate, "arn:"):
		s.refuse(fieldCertificate, "%.60q is no ARN; give that of a certificate in ACM or IAM", listener.Certificate)
	case protocolOf(listener) != string(v1alpha1.TCP):
		s.refuse(fieldCertificate, "AWS ends TLS only on a port that carries TCP alone; remove it, or use another port")
	case listener.IdleTimeout != nil:
		s.refuse(fieldIdleTimeout, "AWS ends an idle TLS connection after 350s, which cannot be changed; remove it")
	}
}

func (d *Driver) setTermination(ctx context.Context, live *cloud.Resource, tls termination) (*cloud.Resource, error) {
	reply, err := d.elb.ModifyListener(ctx, &elb.ModifyListenerInput{
		ListenerArn: &live.ID, Protocol: tls.protocol(live.Text(fieldProtocol)), Certificates: tls.certificates(), SslPolicy: optional(tls.policy),
	})
	if err != nil {
		return nil, err
	}
	return readListener(only(reply.Listeners), tagsOf(live)), nil
}
