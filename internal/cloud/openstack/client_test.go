package openstack_test

import (
	"cmp"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/openstack"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/manifest"
	sandbox "github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

func answer(status int, body string) http.RoundTripper {
	return wire.Direct(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
}

func TestErrorClasses(t *testing.T) {
	neutron := func(code, message string) string {
		return `{"NeutronError": {"type": "` + code + `", "message": "` + message + `", "detail": ""}}`
	}
	for name, test := range map[string]struct {
		cloud.Type
		status int
		body   string
		class  cloud.Class
		says   string
	}{
		"the resource is gone":  {"", 404, neutron("PortNotFound", "Port the-id could not be found."), cloud.NotFound, "could not be found"},
		"something else is":     {"", 404, neutron("SubnetNotFound", "Subnet another could not be found."), cloud.Stale, "Subnet another"},
		"a proxy's 404":         {"", 404, "<html>No /ports/the-id here</html>", cloud.Stale, "Not Found"},
		"no router path":        {"", 404, neutron("ExternalGatewayForFloatingIPNotFound", "No way to port the-id."), cloud.Blocked, "no router path"},
		"Neutron's quota":       {"", 409, neutron("OverQuota", "Quota exceeded for resources: ['port']."), cloud.Blocked, "higher quota"},
		"Nova's quota":          {cloud.TypeServer, 403, `{"forbidden": {"code": 403, "message": "Quota exceeded for instances"}}`, cloud.Blocked, "higher quota"},
		"a bound trunk":         {cloud.TypeTrunk, 409, neutron("TrunkInUse", "In use."), cloud.Retry, "once no server has its port"},
		"a policy on release":   {cloud.TypePublicIP, 403, neutron("PolicyNotAuthorized", "No."), cloud.Blocked, "retain: true"},
		"a moved revision":      {"", 412, neutron("RevisionNumberConstraintFailed", "Moved."), cloud.Stale, "Moved"},
		"a busy balancer":       {cloud.TypeLoadBalancer, 409, `{"faultcode": "Client", "faultstring": "Load Balancer the-id is immutable and cannot be updated.", "debuginfo": null}`, cloud.Retry, "immutable"},
		"a taken VIP":           {cloud.TypeLoadBalancer, 500, `{"faultcode": "Server", "faultstring": "Provider 'amphora' reports error: IP address 10.0.0.5 already allocated"}`, cloud.Blocked, "choose another"},
		"an unexplained 500":    {"", 500, "", cloud.Unknown, "Internal Server Error"},
		"a gateway's 503":       {"", 503, "<html></html>", cloud.Unknown, "Service Unavailable"},
		"throttling to the end": {"", 429, "", cloud.Retry, "Too Many Requests"},
	} {
		t.Run(name, func(t *testing.T) {
			inProject(t, sandbox.Options{Bare: true}, func(p *project) {
				driver := p.driver()
				p.line.Next = answer(test.status, test.body)
				err := driver.Delete(p.Context(), &cloud.Resource{Type: cmp.Or(test.Type, cloud.TypePort), ID: "the-id"})
				if wantError(p.T, err, test.says); cloud.ClassOf(err) != test.class {
					p.Errorf("%v has class %d, want %d", err, cloud.ClassOf(err), test.class)
				}
			})
		})
	}
}

func TestAnExpiredTokenIsRenewed(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		driver := p.driver()
		p.ExpireTokens()
		if _, err := driver.Get(p.Context(), cloud.TypePort, "missing"); cloud.ClassOf(err) != cloud.NotFound {
			p.Errorf("after logging in again: %v", err)
		}
	})
}

func TestKeystones404IsNeverNotFound(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		driver, id := p.driver(), p.the("port", "reserved-1").ID
		p.ExpireTokens()
		p.line.Inject = func(call wire.Call) wire.Fault {
			if strings.HasSuffix(call.Path, "/auth/tokens") {
				p.line.Next = answer(404, `{"error": {"code": 404, "message": "Could not find application credential `+id+`."}}`)
			}
			return wire.NoFault
		}
		_, err := driver.Get(p.Context(), cloud.TypePort, id)
		if wantError(p.T, err, "cannot log in"); cloud.ClassOf(err) != cloud.Blocked {
			p.Errorf("%v has class %d", err, cloud.ClassOf(err))
		}
	})
}

func TestAListStartsAgainWhenItsMarkerVanishes(t *testing.T) {
	inProject(t, sandbox.Options{PageSize: 2, NoDHCPPorts: true}, func(p *project) {
		driver, deleted := p.driver(), ""
		p.line.Inject = func(call wire.Call) wire.Fault {
			if _, rest, paged := strings.Cut(call.Query, "marker="); paged && deleted == "" {
				deleted, _, _ = strings.Cut(rest, "&")
				p.call("demo", "DELETE", "/network/v2.0/ports/"+deleted, "")
			}
			return wire.NoFault
		}
		found, err := driver.List(p.Context(), cloud.TypePort, "s")
		if err != nil || deleted == "" || len(found) != 3 {
			p.Errorf("listed %d of the 3 ports that are left: %v", len(found), err)
		}
	})
}

func TestAnAdministratorSeesOnlyItsOwnProject(t *testing.T) {
	inProject(t, sandbox.Options{NoDHCPPorts: true}, func(p *project) {
		admin, err := openstack.Connect(p.Context(), openstack.Config{Cloud: "lab-admin", CloudsYAML: p.CloudsYAML(baseURL), Transport: p.line})
		if err != nil {
			p.Fatal(err)
		}
		if found, err := admin.List(p.Context(), cloud.TypePort, "s"); err != nil || len(found) != 0 {
			p.Errorf("listed %d of another project's ports: %v", len(found), err)
		}
		if found, err := admin.Find(p.Context(), cloud.Selector{Type: cloud.TypeSecurityGroup, Name: "default"}); err != nil || len(found) != 1 {
			p.Errorf("found %d default groups: %v", len(found), err)
		}
		port, err := admin.Get(p.Context(), cloud.TypePort, p.the("port", "reserved-1").ID)
		if err == nil {
			_, err = admin.SetMark(p.Context(), port, new(cloud.NewMark("s", cloud.ManagerCLI, "port/p")))
		}
		wantError(p.T, err, "belongs to another project")
	})
}

func TestAConvergedFleetCostsFewReads(t *testing.T) {
	inProject(t, sandbox.Options{}, func(p *project) {
		objects, err := manifest.Read([]string{"../../../examples/fleet.yaml"}, os.Stdin, manifest.Options{Stack: "s"})
		if err = cmp.Or(err, p.run(engine.Request{Objects: objects})); err != nil {
			p.Fatal(err)
		}
		before := len(p.line.Calls())
		plan, err := p.engine().Plan(p.Context(), engine.Request{Objects: objects})
		if calls := len(p.line.Calls()) - before; err != nil || !plan.Converged() || calls > 20 {
			p.Errorf("a plan took %d calls: %v", calls, err)
		}
	})
}

func TestWhatADeploymentLacks(t *testing.T) {
	options := sandbox.Options{MissingExtensions: []string{"trunk", "standard-attr-tag"}, MissingServices: []string{"load-balancer"}}
	inProject(t, options, func(p *project) {
		err := p.try(lan, "Router edge {}", "Port p {network: {ref: lan}, trunk: {}}", "LoadBalancer lb {subnets: [{ref: lan/main}]}",
			"Route r {router: {ref: edge}, destination: 10.1.0.0/16, nextHop: {address: 10.0.0.9}}")
		wantError(p.T, err, "port/p trunk: this cloud lacks the Neutron extension trunk", "loadbalancer/lb: this cloud lacks a load-balancer service", "route/r: this cloud lacks the Neutron extension standard-attr-tag")
		if writes := p.line.Writes(); len(writes) > 0 {
			p.Errorf("wrote before refusing: %v", writes)
		}
		p.apply(lan, "Router edge {}", server(""))
		p.destroy()
	})
}

func TestForbiddenSubnetPoolsNameTheWayOut(t *testing.T) {
	inProject(t, sandbox.Options{ForbidSubnetPools: true}, func(p *project) {
		wantError(p.T, p.try(lan), "openstack.lease: None", "--no-lease")
	})
}
