package openstack_test

import (
	"bytes"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	client "github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/flavors"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/config"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"
	"github.com/gophercloud/gophercloud/v2/openstack/networking/v2/ports"

	"github.com/berth/berth/internal/sandbox/openstack"
	"github.com/berth/berth/internal/sandbox/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestGophercloudBootsFromAVolumeOnAPreparedPort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cloud := t.Context(), openstack.New(openstack.Options{PageSize: 1})
		auth, where, _, err := clouds.Parse(clouds.WithCloudName("lab"), clouds.WithCloudsYAML(bytes.NewReader(cloud.CloudsYAML("http://127.0.0.1"))))
		if err != nil {
			t.Fatal(err)
		}
		auth.AllowReauth = true
		provider := must(config.NewProviderClient(ctx, auth, config.WithHTTPClient(http.Client{Transport: wire.Direct(cloud)})))
		neutron, nova := must(client.NewNetworkV2(provider, where)), must(client.NewComputeV2(provider, where))
		glance, cinder := must(client.NewImageV2(provider, where)), must(client.NewBlockStorageV3(provider, where))
		nova.Microversion = "2.67"

		approved := must(ports.ExtractPorts(must(ports.List(neutron, ports.ListOpts{Tags: "approved"}).AllPages(ctx))))
		offered := must(images.ExtractImages(must(images.List(glance, nil).AllPages(ctx))))
		sizes := must(flavors.ExtractFlavors(must(flavors.ListDetail(nova, nil).AllPages(ctx))))
		if len(approved) != 4 || len(offered) != 2 || len(sizes) != 2 {
			t.Fatalf("got %d ports, %d images and %d flavors, want 4, 2 and 2", len(approved), len(offered), len(sizes))
		}

		cloud.ExpireTokens()
		server := must(servers.Create(ctx, nova, servers.CreateOpts{
			Name: "one", FlavorRef: sizes[0].ID, Networks: []servers.Network{{Port: approved[0].ID}}, Tags: []string{"t"},
			BlockDevice: []servers.BlockDevice{{SourceType: "image", DestinationType: "volume", UUID: offered[0].ID, VolumeSize: 2, DeleteOnTermination: true}},
		}, nil).Extract())
		time.Sleep(time.Second)
		server = must(servers.Get(ctx, nova, server.ID).Extract())
		if server.Status != "ACTIVE" || server.LaunchedAt.IsZero() || server.Addresses["provider"] == nil || len(server.AttachedVolumes) != 1 {
			t.Fatalf("the server is %+v", server)
		}
		root := must(volumes.Get(ctx, cinder, server.AttachedVolumes[0].ID).Extract())
		if root.VolumeImageMetadata["image_id"] != offered[0].ID || root.Attachments[0].Device != "/dev/vda" {
			t.Errorf("the root volume is %+v", root)
		}

		if err := servers.Delete(ctx, nova, server.ID).ExtractErr(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		if port := must(ports.Get(ctx, neutron, approved[0].ID).Extract()); port.DeviceID != "" {
			t.Errorf("the port is still bound to %s", port.DeviceID)
		}
		if err := volumes.Get(ctx, cinder, root.ID).Err; !gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
			t.Errorf("the root volume outlived its server: %v", err)
		}
	})
}
