package openstack_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/internal/sandbox/openstack"
)

func TestOrderFollowsTheSeed(t *testing.T) {
	listed := func(seed uint64) (reply string) {
		play(t, openstack.Options{Seed: seed}, func(s scene) {
			s.expect(200, "PUT", neutron+"ports/"+s.record("port", "reserved-1").ID+"/tags", `{"tags": ["a", "b", "c", "d", "e", "f"]}`)
			reply = s.expect(200, "GET", neutron+"ports?fields=name", "") + s.expect(200, "GET", neutron+"ports?name=reserved-1&fields=tags", "")
		})
		return reply
	}
	once, again, other := listed(1), listed(1), listed(2)
	if once != again {
		t.Errorf("one seed gave two orders:\n%s\n%s", once, again)
	}
	onceLists, otherLists := strings.Split(once, "}{"), strings.Split(other, "}{")
	if onceLists[0] == otherLists[0] || onceLists[1] == otherLists[1] {
		t.Errorf("two seeds gave one order of ports or tags:\n%s\n%s", once, other)
	}
}

func TestPagesHoldEveryServerOnce(t *testing.T) {
	play(t, openstack.Options{PageSize: 7}, func(s scene) {
		image, network := s.record("image", "cirros").ID, s.record("network", "provider").ID
		var booted, listed []string
		for range 70 {
			booted = append(booted, s.make(nova+"servers", "server", `"name": "s", "flavorRef": "1", "imageRef": %q, "networks": [{"uuid": %q}]`, image, network))
		}
		wait()
		pages := 0
		for path := nova + "servers/detail?status=ACTIVE"; path != ""; pages++ {
			_, page := s.Call("demo", "GET", path, "")
			for _, server := range page["servers"].([]any) {
				listed = append(listed, server.(map[string]any)["id"].(string))
			}
			path = ""
			if links, hasNext := page["servers_links"].([]any); hasNext {
				path = strings.TrimPrefix(links[0].(map[string]any)["href"].(string), "http://127.0.0.1")
			}
		}
		slices.Sort(booted)
		slices.Sort(listed)
		if pages != 11 || !slices.Equal(booted, listed) {
			s.Errorf("got %d servers on %d pages, want the 70 on 10 full pages and an empty one", len(listed), pages)
		}
	})
}
