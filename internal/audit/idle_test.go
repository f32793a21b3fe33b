package audit_test

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/audit"
	"github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/test/rig"
)

func (s *scene) wantNeverDeleted(report *audit.Report, ids ...string) {
	s.t.Helper()
	for _, id := range ids {
		if _, err := report.Choose([]string{id}); err == nil || !strings.Contains(err.Error(), "audit deletes no") {
			s.t.Errorf("choosing %s gives %v", id, err)
		}
	}
}

func TestEmptyNetworksIdleRoutersAndUnusedGroupsOnOpenStack(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		network := func(cidr string) (id, subnet string) {
			id = s.user.Create("networks", `{"network": {}}`)
			return id, s.user.Create("subnets", `{"subnet": {"network_id": %q, "cidr": %q, "ip_version": 4}}`, id, cidr)
		}
		router := func(key, id string) string {
			router := s.user.Create("routers", `{"router": {}}`)
			s.user.Do(http.MethodPut, "routers/"+router+"/add_router_interface", `{%q: %q}`, key, id)
			return router
		}
		empty, subnet := network("10.1.0.0/24")
		idle, bare := router("subnet_id", subnet), s.user.Create("routers", `{"router": {}}`)
		transit, subnet := network("10.2.0.0/24")
		left, right := router("subnet_id", subnet), router("port_id", s.user.Create("ports", `{"port": {"network_id": %q}}`, transit))
		wired, subnet := network("10.3.0.0/24")
		uplink := router("subnet_id", subnet)
		s.user.Do(http.MethodPut, "routers/"+uplink, `{"router": {"routes": [{"destination": "10.9.0.0/16", "nexthop": "10.3.0.9"}]}}`)
		shared, _ := network("10.4.0.0/24")
		s.openStack.Edit("network", shared, func(n map[string]any) { n["shared"] = true })
		group := s.user.Create("security-groups", `{"security_group": {"name": "for later"}}`)

		report := s.audit()
		s.want(report, empty, audit.Suspect, "no server, balancer or other port")
		s.want(report, idle, audit.Suspect, "nothing is on the networks")
		s.want(report, bare, audit.Suspect, "serves no subnet")
		s.want(report, group, audit.Suspect, "no port has it")
		s.want(report, shared, audit.Kept, "other projects")
		for _, id := range []string{transit, left, right, wired, uplink, s.user.List("security-groups?name=default")[0].ID} {
			s.want(report, id, "", "")
		}
		s.wantNeverDeleted(report, empty, idle)
	})
}

func TestUnattachedVolumesOnOpenStack(t *testing.T) {
	onOpenStack(t, func(s *scene) {
		volume := func(metadata string) string {
			return s.user.Create("volumes", `{"volume": {"size": 1, "metadata": {%s}}}`, metadata)
		}
		free, attached, shelved, moving := volume(""), volume(""), volume(""), volume("")
		claimed, archive := volume(`"csi.storage.k8s.io/pv/name": "pvc-1"`), volume(`"keep": "yes"`)
		time.Sleep(time.Minute)
		s.user.Do(http.MethodPost, "servers/"+s.ID("server")+"/os-volume_attachments", `{"volumeAttachment": {"volumeId": %q}}`, attached)
		s.openStack.Edit("volume", shelved, func(v map[string]any) { v["status"] = "reserved" })
		s.user.Do(http.MethodPut, "ports/"+s.ID("live port")+"/tags/berth.move.volume."+moving, "")
		s.options.KeepTags = []string{"keep=yes"}

		report := s.audit()
		s.want(report, free, audit.Suspect, "attached to nothing")
		s.want(report, claimed, audit.Suspect, "PersistentVolume pvc-1")
		s.want(report, archive, audit.Kept, "keep=yes")
		s.want(report, moving, audit.Kept, "holds it for a server")
		s.want(report, attached, "", "")
		s.want(report, shelved, "", "")
		s.wantNeverDeleted(report, free)
	})
}

func TestWhatIsIdleOnAWS(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := rig.NewAWS(t, aws.Options{})
		stack := func(objects ...string) string {
			return strings.Replace(rig.Manifest("s", append(objects, "Router edge: gateway: {}, subnets: [{ref: lan/main}]", "SecurityGroup g: ",
				"Network lan: aws: {cidrs: [10.0.0.0/16]}, subnets: [{name: main, cidr: 10.0.0.0/24}]")...), "openstack: {cloud: lab}", "aws: {region: eu-west-1}", 1)
		}
		c.Apply(stack())
		c.Do("CreateVolume", "AvailabilityZone", "eu-west-1a", "Size", "1")
		s, state := newScene(t, c.Cloud, nil), c.State()
		idle := []string{state.Marked("network/lan")[0].ID, state.Marked("router/edge")[0].ID, state.Marked("securitygroup/g")[0].ID}
		report := s.audit()
		for _, id := range idle {
			s.want(report, id, audit.Suspect, "stack s may still want it")
		}
		s.want(report, state.Kind("volume")[0].ID, audit.Suspect, "attached to nothing")
		rig.Equal(t, "the count of findings", len(report.Findings), 4)
		s.wantNeverDeleted(report, idle[0], idle[1], state.Kind("volume")[0].ID)

		c.Apply(stack("Server a: image: {id: " + aws.ImageID + "}, flavor: {name: t3.micro}, ports: [{name: a, network: {ref: lan}, securityGroups: [{ref: g}]}]"))
		rig.Equal(t, "the count of findings beside a server", len(s.audit().Findings), 1)
	})
}
