package terraform

import (
	"context"
	"os"
	"sync/atomic"

	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"google.golang.org/grpc"
	"google.golang.org/grpc/stats"
)

// largestMessage is what Terraform's own server library allows.
const largestMessage = 256 << 20

// Serve runs the plugin until Terraform is done with it. The framework's Serve tells a provider nothing of that, and
// Terraform kills it two seconds after its request to shut down is answered. So the run is ended before the answer.
func Serve() {
	p, shutDown := &berthProvider{}, &atomic.Bool{}
	endRun := func(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		if info.FullMethod == "/plugin.GRPCController/Shutdown" {
			p.close(ctx)
			shutDown.Store(true)
		}
		return next(ctx, request)
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion: 6, MagicCookieKey: "TF_PLUGIN_MAGIC_COOKIE", MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
		},
		Plugins: plugin.PluginSet{"provider": &tf6server.GRPCProviderPlugin{GRPCProvider: providerserver.NewProtocol6(p), Name: address}},
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.UnaryInterceptor(endRun), grpc.StatsHandler(exitOnHangUp{p, shutDown}),
				grpc.MaxRecvMsgSize(largestMessage), grpc.MaxSendMsgSize(largestMessage))...)
		},
	})
}

// exitOnHangUp ends a provider whose Terraform was killed. It would otherwise renew its journal for good, and pass for a live run.
type exitOnHangUp struct {
	provider *berthProvider
	shutDown *atomic.Bool
}

func (h exitOnHangUp) HandleConn(_ context.Context, event stats.ConnStats) {
	if _, ended := event.(*stats.ConnEnd); ended && !h.shutDown.Load() && h.provider.session.Load() != nil {
		os.Exit(1)
	}
}

func (exitOnHangUp) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (exitOnHangUp) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (exitOnHangUp) HandleRPC(context.Context, stats.RPCStats)                         {}
