package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"time"
)

// Server offers both clouds at one URL.
type Server struct {
	URL string
	// CloudsYAMLPath is a clouds.yaml for that URL, which lasts as long as the server.
	CloudsYAMLPath string

	listener net.Listener
	handler  http.Handler
}

// loopback refuses any other address, because the clouds' passwords are public.
func loopback(address string) (netip.AddrPort, error) {
	local, err := netip.ParseAddrPort(strings.Replace(address, "localhost:", "127.0.0.1:", 1))
	if err != nil || !local.Addr().IsLoopback() {
		return local, fmt.Errorf("cannot listen on %q: the sandbox takes only a loopback address and a port, such as 127.0.0.1:8770", address)
	}
	return local, nil
}

// Listen binds a loopback address.
func (s Sandbox) Listen(address string, faults Faults) (*Server, error) {
	local, err := loopback(address)
	if err != nil {
		return nil, err
	}
	openStack, err := s.OpenStack()
	if err != nil {
		return nil, err
	}
	aws, err := s.AWS()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", local.String())
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port, or 0 for a free one", err)
	}
	server := &Server{URL: "http://" + listener.Addr().String(), CloudsYAMLPath: s.path(cloudsYAMLFile), listener: listener}
	server.handler = faults.inject(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if isForAWS(request) {
			aws.ServeHTTP(w, request)
		} else {
			openStack.ServeHTTP(w, request)
		}
	}))
	if err := os.WriteFile(server.CloudsYAMLPath, CloudsYAML(server.URL), 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return server, nil
}

// Serve answers until ctx ends, and then finishes the requests in flight.
func (s *Server) Serve(ctx context.Context) error {
	defer s.removeCloudsYAML()
	server := &http.Server{Handler: s.handler, ReadTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

// removeCloudsYAML leaves a file that a later server has written.
func (s *Server) removeCloudsYAML() {
	if data, _ := os.ReadFile(s.CloudsYAMLPath); string(data) == string(CloudsYAML(s.URL)) {
		_ = os.Remove(s.CloudsYAMLPath)
	}
}
