package behaviour

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/cloud"
	awssandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

func TestAProxysPageIsNeverTheCloudsAnswer(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusNoContent, http.StatusForbidden, http.StatusNotFound} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			onBothClouds(t, func(p *anyCloud) {
				manifest := p.manifest("Server a: " + p.machine + onePort)
				p.Apply(manifest)
				for _, list := range map[bool][]string{false: {"/loadbalancers", "/volumes/detail", "/servers/detail", "/ports"}, true: {""}}[p.aws != nil] {
					for _, job := range []rig.Job{{Manifest: manifest}, rig.Destroy("s")} {
						job.Timeout, job.Wrap = 5*time.Minute, func(next http.RoundTripper) http.RoundTripper {
							return rig.Garble(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, list) && isList(r) }, status, next)
						}
						if result := p.Run(job); result.Err == nil || len(result.Line.Writes()) > 0 {
							p.t.Errorf("without the list %q, the run made %d writes and ended with %v", list, len(result.Line.Writes()), result.Err)
						}
					}
				}
			})
		})
	}
}

// isList is true of any GET, and on AWS of the list of instances.
func isList(r *http.Request) bool {
	return r.Method == http.MethodGet || strings.Contains(rig.BodyOf(r), "Action=DescribeInstances&")
}

func TestWhatListsShowLateIsMadeOnce(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		lag := &rig.Lag{By: 3 * time.Second}
		for _, manifest := range []string{rig.Manifest("s", rig.LAN), publicServer, publicServer} {
			p.Must(rig.Job{Manifest: manifest, Wrap: lag.Wrap})
		}
		for _, kind := range []string{"network", "subnet", "router", "floatingip", "server"} {
			p.wantCount(kind, 1)
		}
		p.destroyClean("s")
	})
}

func TestADeleteThatFindsNothingIsCheckedByALaterList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := rig.NewAWS(t, awssandbox.Options{})
		p := &anyCloud{Cloud: a.Cloud, t: t, aws: a, start: a.State()}
		p.Apply(p.manifest("Port vip: network: {ref: lan}", "SecurityGroup web: network: {ref: lan}"))
		destroy := rig.Destroy("s")
		destroy.Wrap = rig.NotFoundAtFirst
		deletes := cloud.Where(p.Must(destroy).Line.Writes(), func(call wire.Call) bool { return call.Action == "DeleteVpc" })
		rig.Equal(t, "whether the VPC's delete was sent again", len(deletes) > 1, true)
		rig.Equal(t, "what is left", rig.Difference(nil, p.State().Shape(p.start)), "")
	})
}
