package aws_test

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

// listFrom lists a type from a reply of a shape that real AWS has been seen to give, and that the sandbox has no call to bring about.
func (a *account) listFrom(t cloud.Type, action, content string) []*cloud.Resource {
	transport := a.answering(action, "<"+action+"Response>"+content+"</"+action+"Response>")
	return must(must(aws.Connect(a.ctx, a.config(transport))).List(a.ctx, t, "shop"))
}

func (a *account) answering(action, body string) http.RoundTripper {
	return wire.Direct(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("Action") != action {
			a.ServeHTTP(w, r)
			return
		}
		must(io.WriteString(w, body))
	}))
}

func TestAPodsBranchInterfaceIsNotLent(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		found := a.listFrom(cloud.TypePort, "DescribeNetworkInterfaces", `<networkInterfaceSet>
  <item><networkInterfaceId>eni-1</networkInterfaceId><interfaceType>branch</interfaceType><status>in-use</status><requesterManaged>false</requesterManaged></item>
  <item><networkInterfaceId>eni-2</networkInterfaceId><interfaceType>interface</interfaceType><status>available</status></item>
</networkInterfaceSet>`)
		a.equal("which are reserved", cloud.Each(found, func(r *cloud.Resource) bool { return r.Reserved != "" }), []bool{true, false})
	})
}

func TestNothingIsReadWithoutAnID(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		addresses := a.listFrom(cloud.TypePublicIP, "DescribeAddresses", `<addressesSet>
  <item><publicIp>192.0.2.1</publicIp><domain>standard</domain></item>
  <item><publicIp>192.0.2.2</publicIp><domain>vpc</domain><allocationId>eipalloc-2</allocationId></item>
</addressesSet>`)
		a.equal("the addresses", cloud.IDs(addresses), []string{"eipalloc-2"})
		a.equal("the key pairs", cloud.IDs(a.listFrom("key pair", "DescribeKeyPairs", "<keySet><item><keyName>old</keyName></item></keySet>")), []string{"old"})
	})
}

func TestAReplyThatIsNotTheAPIsOwnIsAnError(t *testing.T) {
	inAccount(t, sandbox.Options{}, func(a *account) {
		for _, action := range []string{"GetCallerIdentity", "DescribeVpcs", "DescribeLoadBalancers", "DeleteVpc"} {
			for _, body := range []string{"", "<html>Log in</html>", "{}", "<OtherResponse/>", "<" + action + "Response><vpcSet>"} {
				if action == "DeleteVpc" && strings.Contains(body, action) {
					// It has nothing more to say than that it was done.
					continue
				}
				driver, err := aws.Connect(a.ctx, a.config(a.answering(action, body)))
				if err == nil {
					_, networks := driver.List(a.ctx, cloud.TypeNetwork, "shop")
					_, balancers := driver.List(a.ctx, cloud.TypeLoadBalancer, "shop")
					err = cmp.Or(networks, balancers)
				}
				if action == "DeleteVpc" {
					err = driver.Delete(a.ctx, &cloud.Resource{Type: cloud.TypeNetwork, ID: "vpc-1"})
					a.equal("the class of a write's error", cloud.ClassOf(err), cloud.Unknown)
				}
				if err == nil {
					a.Errorf("%q passed for the answer to %s", body, action)
				}
			}
		}
	})
}
