package rig

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/sandbox/wire"
)

// Proxy puts the line between a client and every service of the lab, and returns
// the path of a clouds.yaml that leads there. A service's port becomes a path segment.
func Proxy(t testing.TB, line *wire.Line, cloudsYAML []byte) string {
	return ProxyOn(t, "127.0.0.1", line, cloudsYAML)
}

// ProxyOn is Proxy on one of the lab's own addresses, such as the one that its servers reach.
func ProxyOn(t testing.TB, address string, line *wire.Line, cloudsYAML []byte) string {
	listener, err := net.Listen("tcp", address+":0")
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{}}
	redirect := func(data []byte) []byte {
		return bytes.ReplaceAll(data, []byte("http://127.0.0.1:"), []byte(server.URL+"/"))
	}
	server.Config.Handler = &httputil.ReverseProxy{
		Transport: line,
		Rewrite: func(r *httputil.ProxyRequest) {
			port, path, _ := strings.Cut(r.In.URL.Path[1:], "/")
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.Path, r.Out.URL.RawPath, r.Out.Host = "http", "127.0.0.1:"+port, "/"+path, "", ""
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: func(response *http.Response) error {
			original := response.Body
			body, err := io.ReadAll(original)
			response.Header.Del("Content-Length")
			response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(redirect(body))), -1
			_ = original.Close()
			return err
		},
		// The client sees its connection break, as it would on a real network.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	server.Start()
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "clouds.yaml")
	if err := os.WriteFile(path, redirect(cloudsYAML), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
