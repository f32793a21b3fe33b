package bench

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/berth/berth/internal/sandbox/wire"
	"github.com/berth/berth/test/rig"
)

// floor makes and removes fleet.yaml's resources with the least that a client can do: the bare
// writes, two at a time, and one list a second while it waits. It marks nothing, checks nothing,
// and keeps every ID in memory.
type floor struct {
	b *testing.B
	*rig.Client
	network, subnet, router string
	servers                 []floorServer
}

type floorServer struct{ id, front, back, address string }

const floorName = "bench-floor"

func (f *floor) inPairs(work func(i int, s *floorServer) error) {
	var running errgroup.Group
	running.SetLimit(2)
	for i := range f.servers {
		running.Go(func() error { return work(i, &f.servers[i]) })
	}
	if err := running.Wait(); err != nil {
		f.b.Fatal(err)
	}
}

func (f *floor) pollUntil(done func(rig.State) bool) {
	for !done(f.List("servers/detail?name=" + floorName)) {
		time.Sleep(time.Second)
	}
}

func (f *floor) apply() {
	public, image := f.List("networks?name=public")[0].ID, f.List("images?name=cirros")[0].ID
	f.network = f.Create("networks", `{"network": {"name": %q}}`, floorName)
	f.subnet = f.Create("subnets", `{"subnet": {"network_id": %q, "cidr": "10.77.0.0/18", "ip_version": 4}}`, f.network)
	f.router = f.Create("routers", `{"router": {"name": %q, "external_gateway_info": {"network_id": %q}}}`, floorName, public)
	f.Do(http.MethodPut, "routers/"+f.router+"/add_router_interface", `{"subnet_id": %q}`, f.subnet)
	f.inPairs(func(i int, s *floorServer) (err error) {
		post := func(id *string, path, wrapper, body string, args ...any) {
			var reply map[string]any
			if err == nil {
				reply, err = f.Try(http.MethodPost, path, `{"`+wrapper+`": `+body+`}`, args...)
			}
			if err == nil {
				*id = reply[wrapper].(map[string]any)["id"].(string)
			}
		}
		post(&s.front, "ports", "port", `{"network_id": %q}`, f.network)
		post(&s.back, "ports", "port", `{"network_id": %q}`, f.network)
		post(&s.id, "servers", "server", `{"name": %q, "imageRef": %q, "flavorRef": "1", "networks": [{"port": %q}, {"port": %q}]}`,
			fmt.Sprint(floorName, "-", i), image, s.front, s.back)
		post(&s.address, "floatingips", "floatingip", `{"floating_network_id": %q, "port_id": %q}`, public, s.front)
		return err
	})
	f.pollUntil(func(servers rig.State) bool {
		return !slices.ContainsFunc(servers, func(server wire.Record) bool {
			if server.Fields["status"] == "ERROR" {
				f.b.Fatalf("server %s failed: %v", server.ID, server.Fields["fault"])
			}
			return server.Fields["status"] != "ACTIVE"
		})
	})
}

func (f *floor) destroy() {
	remove := func(first, second string) error {
		_, err := f.Try(http.MethodDelete, first, "")
		if err == nil {
			_, err = f.Try(http.MethodDelete, second, "")
		}
		return err
	}
	f.inPairs(func(_ int, s *floorServer) error { return remove("servers/"+s.id, "floatingips/"+s.address) })
	f.pollUntil(func(servers rig.State) bool { return len(servers) == 0 })
	f.inPairs(func(_ int, s *floorServer) error { return remove("ports/"+s.front, "ports/"+s.back) })
	f.Do(http.MethodPut, "routers/"+f.router+"/remove_router_interface", `{"subnet_id": %q}`, f.subnet)
	for _, path := range []string{"routers/" + f.router, "subnets/" + f.subnet, "networks/" + f.network} {
		f.Do(http.MethodDelete, path, "")
	}
}
