package openstack_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

const (
	neutron = "/network/v2.0/"
	nova    = "/compute/v2.1/"
	octavia = "/load-balancer/v2/lbaas/"
)

// scene is a sandbox on virtual time, used as the user demo.
type scene struct {
	*testing.T
	*openstack.Cloud
}

func play(t *testing.T, options openstack.Options, test func(s scene)) {
	synctest.Test(t, func(t *testing.T) { test(scene{t, openstack.New(options)}) })
}

// expect returns the reply as JSON, after checking its status.
func (s scene) expect(status int, method, path, body string, args ...any) string {
	s.Helper()
	got, reply := s.Call("demo", method, path, fmt.Sprintf(body, args...))
	text := string(must(json.Marshal(reply)))
	if got != status {
		s.Fatalf("%s %s: got %d %s, want %d", method, path, got, text, status)
	}
	return text
}

// make posts one resource and returns its ID.
func (s scene) make(path, kind, fields string, args ...any) string {
	s.Helper()
	status, reply := s.Call("demo", "POST", path, fmt.Sprintf(`{"`+kind+`": {`+fields+`}}`, args...))
	made, _ := reply[kind].(map[string]any)
	if made == nil {
		s.Fatalf("POST %s: %d %v", path, status, reply)
	}
	return made["id"].(string)
}

// record finds a resource by its ID or name, and is zero if there is none.
func (s scene) record(kind, idOrName string) wire.Record {
	records := s.Records()
	i := slices.IndexFunc(records, func(r wire.Record) bool {
		return r.Kind == kind && (r.ID == idOrName || r.Fields["name"] == idOrName)
	})
	if i < 0 {
		return wire.Record{}
	}
	return records[i]
}

func (s scene) want(kind, idOrName, field string, value any) {
	s.Helper()
	if got := s.record(kind, idOrName).Fields[field]; got != value {
		s.Errorf("%s %s has %s %v, want %v", kind, idOrName, field, got, value)
	}
}

func (s scene) says(reply, phrase string, does bool) {
	s.Helper()
	if strings.Contains(reply, phrase) != does {
		s.Errorf("want %q to be in the reply (%t): %s", phrase, does, reply)
	}
}

func (s scene) boot(image, port string) string {
	s.Helper()
	return s.make(nova+"servers", "server", `"name": "one", "flavorRef": "1", "imageRef": %q, "networks": [{"port": %q}]`,
		s.record("image", image).ID, s.record("port", port).ID)
}

// balance makes a load balancer with one monitored member at 10.50.0.99.
func (s scene) balance() string {
	s.Helper()
	return s.make(octavia+"loadbalancers", "loadbalancer", `"vip_subnet_id": %q, "listeners": [{"protocol": "TCP", "protocol_port": 80,
		"default_pool": {"name": "pool", "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN",
		"healthmonitor": {"type": "TCP", "delay": 5, "timeout": 3, "max_retries": 2},
		"members": [{"name": "member", "address": "10.50.0.99", "protocol_port": 80}]}}]`, s.record("subnet", "provider-subnet").ID)
}

func wait() { time.Sleep(time.Second) }
