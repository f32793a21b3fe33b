//go:build e2e

package credentials

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"
)

// front stands before the lab, which has one region, no TLS and no identity provider. It shows each service at
// /at/PLACE/TYPE for several places, so that an address tells which endpoint of the catalog was chosen.
type front struct {
	*lab
	// origins has the scheme and host of each of the lab's services, by type.
	origins sync.Map
	// replies has the services' answers to reads, which are the same in every case.
	replies sync.Map

	mu sync.Mutex
	// federated has the requests of each OIDC login, by who sent them and the provider's name.
	federated map[[2]string][]string
}

func (l *lab) startFront(t *testing.T) *front {
	f, mux := &front{lab: l, federated: map[[2]string][]string{}}, http.NewServeMux()
	mux.HandleFunc("/at/{place}/identity/{path...}", f.serveKeystone)
	mux.HandleFunc("/at/{place}/identity", f.serveKeystone)
	mux.HandleFunc("/at/{place}/{type}/{path...}", f.serveService)
	mux.HandleFunc("/at/{place}/{type}", f.serveService)
	mux.HandleFunc("GET /idp/{provider}/discovery", f.recorded(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"token_endpoint": "%s/idp/%s/token", "grant_types_supported": ["password", "client_credentials"]}`, originOf(r), r.PathValue("provider"))
	}))
	mux.HandleFunc("POST /idp/{provider}/token", f.recorded(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token": "signed-access", "id_token": "signed-id", "token_type": "Bearer"}`)
	}))
	// In a real cloud the web server checks the bearer, and Keystone maps it to a user.
	mux.HandleFunc("POST /at/One/identity/v3/OS-FEDERATION/identity_providers/{provider}/protocols/openid/auth", f.recorded(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.Header.Get("Authorization"), "Bearer signed-") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.Body = io.NopCloser(strings.NewReader(f.fill(`{"auth": {"identity": {"methods": ["password"], "password": {"user": {"id": "$ann_id", "password": "$password"}}}}}`)))
		r.Header.Set("Content-Type", "application/json")
		r.SetPathValue("path", "v3/auth/tokens")
		f.serveKeystone(w, r)
	}))

	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), NotBefore: time.Now().Add(-time.Hour)}
	template.Subject.CommonName = "client"
	cert, err := x509.CreateCertificate(nil, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	encode := func(kind string, data []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
	}
	l.words["cert"], l.words["key"] = encode("CERTIFICATE", cert), encode("PRIVATE KEY", key)

	for name, config := range map[string]*tls.Config{"http": nil, "https": {}, "mutual": {ClientAuth: tls.RequireAnyClientCert}} {
		server := httptest.NewUnstartedServer(mux)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		if server.TLS = config; config == nil {
			server.Start()
		} else {
			server.StartTLS()
			l.words["ca"] = encode("CERTIFICATE", server.Certificate().Raw)
		}
		t.Cleanup(server.Close)
		l.words[name] = server.URL
	}
	l.words["url"] = l.words["http"] + "/at/One/identity/v3"
	return f
}

func originOf(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (f *front) recorded(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		key := [2]string{"client", r.PathValue("provider")}
		if strings.Contains(r.UserAgent(), "berth") {
			key[0] = "berth"
		}
		f.mu.Lock()
		f.federated[key] = append(f.federated[key], fmt.Sprintf("%s %s [%s] %s", r.Method, r.URL, r.Header.Get("Authorization"), r.PostForm.Encode()))
		f.mu.Unlock()
		serve(w, r)
	}
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func forward(r *http.Request, origin string) reply {
	request, _ := http.NewRequestWithContext(r.Context(), r.Method, origin+"/"+r.PathValue("path"), nil)
	body, _ := io.ReadAll(r.Body)
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	request.URL.RawQuery, request.Header, request.Close = r.URL.RawQuery, r.Header.Clone(), true
	request.Header.Del("Accept-Encoding")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return reply{status: http.StatusBadGateway}
	}
	defer func() { _ = response.Body.Close() }()
	body, _ = io.ReadAll(response.Body)
	response.Header.Del("Content-Length")
	return reply{response.StatusCode, response.Header, body}
}

// send points the reply's links back at the front.
func (p reply) send(w http.ResponseWriter, origin, shown string) {
	maps.Copy(w.Header(), p.header)
	w.WriteHeader(p.status)
	_, _ = w.Write(bytes.ReplaceAll(p.body, []byte(origin), []byte(shown)))
}

func (f *front) serveService(w http.ResponseWriter, r *http.Request) {
	origin, known := f.origins.Load(r.PathValue("type"))
	if !known || r.Method != http.MethodGet {
		http.NotFound(w, r)
		return
	}
	key := r.PathValue("type") + "/" + r.PathValue("path")
	answer, seen := f.replies.Load(key)
	if !seen {
		if answer = forward(r, origin.(string)); answer.(reply).status < http.StatusBadRequest {
			f.replies.Store(key, answer)
		}
	}
	answer.(reply).send(w, origin.(string), fmt.Sprintf("%s/at/%s/%s", originOf(r), r.PathValue("place"), r.PathValue("type")))
}

func (f *front) serveKeystone(w http.ResponseWriter, r *http.Request) {
	answer := forward(r, f.keystone)
	var body struct {
		Token map[string]json.RawMessage `json:"token"`
	}
	if json.Unmarshal(answer.body, &body) == nil && body.Token["catalog"] != nil {
		body.Token["catalog"] = f.widen(body.Token["catalog"], originOf(r))
		answer.body, _ = json.Marshal(body)
	}
	answer.send(w, f.keystone, fmt.Sprintf("%s/at/%s/identity", originOf(r), r.PathValue("place")))
}

// widen gives each service two regions of three interfaces, and lists Neutron under another name and another type too.
func (f *front) widen(catalog json.RawMessage, shown string) json.RawMessage {
	var services []struct {
		Type, Name string
		Endpoints  []struct{ URL string }
	}
	_ = json.Unmarshal(catalog, &services)
	var first, last []any
	for _, service := range services {
		if len(service.Endpoints) == 0 {
			continue
		}
		address, _ := url.Parse(service.Endpoints[0].URL)
		f.origins.Store(service.Type, address.Scheme+"://"+address.Host)
		list := func(kind, name, suffix string) any {
			var endpoints []any
			for _, region := range []string{"One", "Two"} {
				for _, face := range []string{"admin", "public", "internal"} {
					place := region + "-" + face + suffix
					endpoints = append(endpoints, map[string]string{
						"id": place, "region": region, "region_id": region, "interface": face, "url": shown + "/at/" + place + "/" + service.Type + address.Path,
					})
				}
			}
			return map[string]any{"id": name, "type": kind, "name": name, "endpoints": endpoints}
		}
		first = append(first, list(service.Type, service.Name, ""))
		if service.Type == "network" {
			last = append(last, list("network", "second", "-second"), list("sdn", "sdn", "-sdn"))
		}
	}
	widened, _ := json.Marshal(append(first, last...))
	return widened
}
