//go:build e2e

package lab

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/test/rig"
)

// outside is a client's address beyond the external network. Only the OVN lab's namespace
// has it, so a dial from it fails anywhere else before a packet leaves.
var outside = net.IPv4(192, 0, 2, 1)

const (
	// silence is how long a client waits for an answer.
	silence = 2 * time.Second
	// noAnswer stands for the answer of a server that cannot be reached.
	noAnswer = "no answer"
)

// get asks a web server from outside, on a new connection.
func get(hostPort string) string {
	dialer := &net.Dialer{LocalAddr: &net.TCPAddr{IP: outside}}
	client := &http.Client{Timeout: silence, Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}}
	response, err := client.Get("http://" + hostPort)
	if err != nil {
		return noAnswer
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return noAnswer
	}
	return strings.TrimSpace(string(body))
}

// exchange sends a datagram from outside, and returns the reply.
func exchange(hostPort, message string) string {
	connection, err := (&net.Dialer{LocalAddr: &net.UDPAddr{IP: outside}}).Dial("udp", hostPort)
	if err != nil {
		return noAnswer
	}
	defer func() { _ = connection.Close() }()
	_ = connection.SetDeadline(time.Now().Add(silence))
	_, _ = connection.Write([]byte(message))
	reply := make([]byte, 1024)
	n, err := connection.Read(reply)
	if err != nil {
		return noAnswer
	}
	return string(reply[:n])
}

// answers returns the different answers that 30 connections get. It stops at the first that gets none.
func answers(hostPort string) []string {
	seen := map[string]bool{}
	for i := 0; i < 30 && !seen[noAnswer]; i++ {
		seen[get(hostPort)] = true
	}
	return slices.Sorted(maps.Keys(seen))
}

// settles waits until ask gives the wanted answer twice in a row. OVN programs its switch after
// Neutron has replied, and one lost packet must not pass for a closed path.
func settles[T any](t *testing.T, what string, want T, ask func() T) {
	t.Helper()
	var got T
	deadline := time.Now().Add(patience)
	for matches := 0; matches < 2; {
		if got = ask(); fmt.Sprint(got) == fmt.Sprint(want) {
			matches++
			continue
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is %v, want %v", what, got, want)
		}
		matches = 0
		time.Sleep(time.Second)
	}
}

// webServer is a shell command that serves one line of text in the background.
func webServer(port int, text string) string {
	return fmt.Sprintf("mkdir -p /www && echo %s >/www/index.html && busybox httpd -p %d -h /www", text, port)
}

// guest is a server that the test can run commands in.
type guest struct{ id, name string }

func (s *stack) guest(state rig.State, key cloud.Key) guest {
	s.t.Helper()
	server := s.one(state, key)
	return guest{id: server.ID, name: server.Fields["name"].(string)}
}

func (g guest) run(t *testing.T, script string, args ...any) string {
	t.Helper()
	return rig.OnLab(t, "", "guest", g.id, "sh", "-ec", fmt.Sprintf(script, args...))
}

// get asks a web server from inside the guest.
func (g guest) get(t *testing.T, host string) string {
	t.Helper()
	return g.run(t, "curl -s -m %v http://%s/ || echo %s", silence.Seconds(), host, noAnswer)
}

func (s *stack) publicAddress(state rig.State, key cloud.Key) string {
	s.t.Helper()
	return s.one(state, key).Fields["floating_ip_address"].(string)
}

var ovnRoute = regexp.MustCompile(`(?m)^\s*(\S+/[1-9]\d*)\s+(\S+)`)

// wantRoutesInOVN reads a router's routes, less the default one, from OVN's northbound database.
func wantRoutesInOVN(t *testing.T, router string, want ...string) {
	t.Helper()
	settles(t, "what OVN routes", slices.Sorted(slices.Values(want)), func() (routes []string) {
		for _, match := range ovnRoute.FindAllStringSubmatch(rig.OnLab(t, "", "tool", "ovn-nbctl", "lr-route-list", "neutron-"+router), -1) {
			routes = append(routes, match[1]+" via "+match[2])
		}
		return slices.Sorted(slices.Values(routes))
	})
}
