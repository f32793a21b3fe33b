//go:build e2e

package tofu

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/engine"
	"github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/internal/terraform"
	"github.com/berth/berth/test/rig"
)

// subject is the block "main" of one type of resource, which each example has.
type subject struct {
	// edit is an update, which is planned as the action.
	edit, action string
	// shows is what the edit puts in the cloud's records.
	shows string
	// members is the number of records that carry its mark after the edit. Only a pool or a set has more than one.
	members int
}

var (
	relabelled = subject{edit: `description = "second edition"`, action: "update", shows: "second edition", members: 1}
	grown      = subject{edit: "size = 3", action: "update", shows: "member/2", members: 3}

	subjects = map[string]subject{
		"network": relabelled, "subnet": relabelled, "router": relabelled, "security_group": relabelled, "port": relabelled,
		"public_ip": relabelled, "server": relabelled, "load_balancer": relabelled, "volume": relabelled, "port_pool": grown, "public_ip_pool": grown,
		"route":        {edit: `destination_cidr = "10.9.9.0/24"`, action: "replace", shows: "10.9.9.0/24"},
		"server_set":   {edit: "replicas = 3", action: "update", shows: "server/app-2", members: 3},
		"server_group": {edit: `policy = "Affinity"`, action: "replace"},
		"key_pair":     {edit: `public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDQXxUavBCNXzkZhJswisnJ5sRg3+sX4NnQ6XV3BVZe5"`, action: "replace"},
	}
)

func address(kind string) string { return "berth_" + kind + ".main" }

func keyOf(kind string, a attributes) cloud.Key {
	return cloud.Kind(strings.ReplaceAll(kind, "_", "")).Key(fmt.Sprint(a["name"]))
}

// recordsOf returns the records that hold a resource: a pool's members, a set's servers, a route's router, or its own.
func (s *site) recordsOf(kind string) rig.State {
	s.t.Helper()
	switch a := s.state()[address(kind)]; {
	case kind == "route":
		return rig.State{s.record(fmt.Sprint(a["router_id"]))}
	case kind == "server_set":
		return slices.DeleteFunc(s.made(), func(r wire.Record) bool {
			set, _, _ := rig.KeyOf(r).SetMember()
			return set != keyOf(kind, a) || rig.KeyOf(r) != rig.KeyOf(r).Object()
		})
	case strings.HasSuffix(kind, "_pool"), kind == "key_pair":
		return slices.DeleteFunc(s.made(), func(r wire.Record) bool { return rig.KeyOf(r).Object() != keyOf(kind, a) })
	default:
		return rig.State{s.record(a.id())}
	}
}

func TestEveryResourceIsASubject(t *testing.T) {
	var offered []string
	for _, newResource := range terraform.New().Resources(context.Background()) {
		var metadata resource.MetadataResponse
		newResource().Metadata(context.Background(), resource.MetadataRequest{}, &metadata)
		offered = append(offered, strings.TrimPrefix(metadata.TypeName, "berth_"))
	}
	equal(t, "the subjects", slices.Sorted(maps.Keys(subjects)), slices.Sorted(slices.Values(offered)))
}

func TestAcceptanceOnOpenStack(t *testing.T) {
	t.Parallel()
	s, simulated := onOpenStack(t, "openstack")
	user := simulated.Client("lab")
	s.accept(func(kind string, record wire.Record) {
		switch kind {
		case "route":
			user.Do(http.MethodPut, "routers/"+record.ID, `{"router": {"routes": []}}`)
		case "key_pair":
			user.Do(http.MethodDelete, fmt.Sprint("os-keypairs/", record.Fields["name"]), "")
		case "server_group":
			user.Do(http.MethodDelete, "os-server-groups/"+record.ID, "")
		case "public_ip", "public_ip_pool":
			user.Do(http.MethodPut, "floatingips/"+record.ID, `{"floatingip": {"description": %q}}`, fmt.Sprint(record.Fields["description"], " | ", meddled))
		default:
			simulated.Sandbox.Edit(record.Kind, record.ID, func(fields map[string]any) { fields["name"] = meddled })
		}
	})
	s.destroyClean()
}

func TestAcceptanceOnAWS(t *testing.T) {
	t.Parallel()
	s, simulated := onAWS(t, "aws")
	user := ec2.New(ec2.Options{
		Region: aws.Region, BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: &http.Client{Transport: wire.Direct(simulated)},
		Credentials: credentials.NewStaticCredentialsProvider(aws.AccessKeyID, aws.SecretAccessKey, ""),
	})
	s.accept(func(kind string, record wire.Record) {
		switch kind {
		case "route":
			_, err := user.DeleteRoute(t.Context(), &ec2.DeleteRouteInput{RouteTableId: &record.ID, DestinationCidrBlock: new("10.9.9.0/24")})
			s.must(err)
		case "key_pair":
			_, err := user.DeleteKeyPair(t.Context(), &ec2.DeleteKeyPairInput{KeyPairId: &record.ID})
			s.must(err)
		case "server_group":
			_, err := user.DeletePlacementGroup(t.Context(), &ec2.DeletePlacementGroupInput{GroupName: new(fmt.Sprint(record.Fields["groupName"]))})
			s.must(err)
		default:
			s.must(simulated.Sandbox.Edit(record.Kind, record.ID, func(fields map[string]any) {
				name := "Name"
				if kind == "load_balancer" {
					name = "Description"
				}
				fields["tagSet"].(map[string]any)[name] = meddled
			}))
		}
	})
	// An imported balancer's group stays its owner's, who has to delete it before the VPC can go.
	s.run("destroy", "-auto-approve", "-target", address("load_balancer"))
	for _, group := range s.made().Kind("security-group").Marked("") {
		if group.Fields["groupName"] != "default" {
			_, err := user.DeleteSecurityGroup(t.Context(), &ec2.DeleteSecurityGroupInput{GroupId: &group.ID})
			s.must(err)
		}
	}
	s.destroyClean()
}

const meddled = "meddled"

// accept takes every subject through create, update, drift, a lost state and both sorts of import.
func (s *site) accept(meddle func(kind string, record wire.Record)) {
	t := s.t
	actions := s.applyForActions()
	for kind := range subjects {
		equal(t, "creating "+kind, []any{actions[address(kind)], len(s.recordsOf(kind)) > 0}, "[create true]")
	}
	s.wantEmptyPlan()

	var edits strings.Builder
	for kind, subject := range subjects {
		edits.WriteString(block(kind, "main", subject.edit))
	}
	s.write("override.tf", edits.String())
	created := s.state()
	actions = s.applyForActions()
	for kind, subject := range subjects {
		equal(t, "editing "+kind, actions[address(kind)], subject.action)
		equal(t, "whether "+kind+" kept its ID", s.state()[address(kind)].id() == created[address(kind)].id(), subject.action == "update")
		s.wantEdited(kind)
	}

	for kind := range subjects {
		meddle(kind, s.recordsOf(kind)[0])
	}
	actions = s.applyForActions()
	for kind := range subjects {
		equal(t, "whether the drift of "+kind+" was planned", actions[address(kind)] == "update" || actions[address(kind)] == "create", true)
		s.wantEdited(kind)
	}
	s.wantEmptyPlan()

	whole, known := idsOf(s.made()), s.state()
	wantSame := func(after string) {
		t.Helper()
		equal(t, "the cloud after "+after, idsOf(s.made()), whole)
		for kind := range subjects {
			equal(t, "the ID of "+kind+" after "+after, s.state()[address(kind)].id(), known[address(kind)].id())
		}
	}
	s.loseState()
	s.recovering()
	s.apply()
	wantSame("a lost state")

	var imports strings.Builder
	for kind := range subjects {
		fmt.Fprintf(&imports, "import {\nto = %s\nid = %q\n}\n", address(kind), known[address(kind)].id())
	}
	shape := s.settings()
	generated := s.wantGenerated(imports.String(), len(subjects))
	equal(t, "what the generated blocks changed", rig.Difference(shape, s.settings()), "")
	// A route's mark has no room for its name, so the generated block has given it another.
	generated.run("destroy", "-auto-approve", "-target", address("route"))
	s.apply()

	s.write("imports.tf", imports.String())
	s.loseState()
	output := s.apply()
	s.says(output, fmt.Sprint(len(subjects), " imported"), "0 destroyed")
	// An ID that is not known would replace whatever refers to it.
	equal(t, "the IDs that the import left open", regexp.MustCompile(`~ id +=.*`).FindAllString(output, -1), []string{})
	wantSame("importing the stack's own")

	var disowned []cloud.Key
	for _, kind := range []string{"network", "subnet", "router", "route", "security_group", "port", "server", "load_balancer"} {
		disowned = append(disowned, keyOf(kind, known[address(kind)]))
	}
	s.disown(disowned...)
	for _, gateway := range s.made().Kind("internet-gateway") {
		s.write("aws_override.tf", block("network", "main", fmt.Sprintf("internet_gateway = { adopt = { id = %q } }", gateway.ID))+
			block("load_balancer", "main", fmt.Sprintf("adopt = { id = %q }", known[address("load_balancer")].id()))+
			block("server", "main", fmt.Sprintf("adopt = { id = %q, accept_loss = true }", known[address("server")].id())))
	}
	equal(t, "the mark of the disowned server", rig.KeyOf(s.recordsOf("server")[0]), "")
	s.loseState()
	s.says(s.apply(), fmt.Sprint(len(subjects), " imported"), "0 destroyed")
	wantSame("importing what had no mark")
	s.wantEmptyPlan()
}

// spellings matches the marks that say how a block names its image, flavor or route.
var spellings = regexp.MustCompile(`note\.selector\.\w+: "\w+"|br1\.[\w.]+|berth\.dev/route\.[^,}]+`)

func (s *site) settings() []string {
	return cloud.Each(s.cloud.State().Shape(s.before), func(line string) string { return spellings.ReplaceAllString(line, "") })
}

// wantGenerated has OpenTofu write the blocks for the imports, and checks that they describe the cloud as it is.
func (s *site) wantGenerated(imports string, count int) *workspace {
	s.t.Helper()
	w := newWorkspace(s.t, "", "", s.env...)
	w.write("provider.tf", s.read("provider.tf"))
	w.write("imports.tf", imports)
	w.run("plan", "-generate-config-out=generated.tf")
	before := s.cloud.State()
	w.says(w.apply(), fmt.Sprint(count, " imported, 0 added"), "0 destroyed")
	equal(s.t, "the cloud under the generated blocks", idsOf(s.cloud.State()), idsOf(before))
	return w
}

func (s *site) wantEdited(kind string) {
	s.t.Helper()
	records, subject := s.recordsOf(kind), subjects[kind]
	if text := fmt.Sprint(records); !strings.Contains(text, subject.shows) || strings.Contains(text, meddled) || len(records) != max(subject.members, 1) {
		s.t.Errorf("%s should show %q, and is %s", kind, subject.shows, text)
	}
}

func (s *site) disown(keys ...cloud.Key) {
	s.t.Helper()
	s.cloud.Must(rig.Job{
		Stack: stackName, Request: engine.Request{Disown: true, Targets: keys},
		Options: engine.Options{Manager: cloud.ManagerTerraform, SettleTime: 500 * time.Millisecond},
	})
}
