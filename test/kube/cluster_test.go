//go:build e2e

// Package kube runs the real berth-controller against a real API server, under the RBAC that config/ ships.
package kube

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const serviceAccount = "system:serviceaccount:berth-system:berth-controller"

// patience suits a lab on a busy machine.
const patience = 12 * time.Minute

// folder holds the binaries, and the kubeconfig files "admin" and "controller".
var folder string

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	if err := withCluster(m); err != nil {
		log.Fatal(err)
	}
}

func withCluster(m *testing.M) (err error) {
	server, err := exec.LookPath("kube-apiserver")
	if err != nil {
		return fmt.Errorf("these tests need kube-apiserver, etcd and kubectl; run make e2e: %w", err)
	}
	if folder, err = os.MkdirTemp("", "berth-kube"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", folder, "../../cmd/berth", "../../cmd/berth-controller").CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w\n%s", err, output)
	}
	cluster := &envtest.Environment{
		UseExistingCluster: new(false), BinaryAssetsDirectory: filepath.Dir(server),
		ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: time.Minute,
	}
	// A lab has no default route, from which the API server would take its address.
	cluster.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if _, err := cluster.Start(); err != nil {
		return err
	}
	for file, who := range map[string]envtest.User{"admin": {Name: "admin", Groups: []string{"system:masters"}}, "controller": {Name: serviceAccount}} {
		user, err := cluster.AddUser(who, nil)
		if err != nil {
			return err
		}
		config, err := user.KubeConfig()
		if err = errors.Join(err, os.WriteFile(filepath.Join(folder, file), config, 0o600)); err != nil {
			return err
		}
	}
	for _, args := range []string{"apply -k ../../config/default --warnings-as-errors", "wait --for condition=Established crd --all --timeout 2m"} {
		if output, err := kubectl("", strings.Fields(args)...); err != nil {
			return fmt.Errorf("installing: %w\n%s", err, output)
		}
	}
	m.Run()
	return nil
}

func kubectl(stdin string, args ...string) (string, error) {
	command := exec.Command("kubectl", append([]string{"--kubeconfig", filepath.Join(folder, "admin"), "--cache-dir", filepath.Join(folder, "cache")}, args...)...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	return string(output), err
}

// namespace is one test's part of the cluster.
type namespace struct {
	testing.TB
	name string
}

func newNamespace(t testing.TB, name string) namespace {
	n := namespace{t, name}
	n.kubectl("", "create", "namespace", name)
	return n
}

func (n namespace) kubectl(stdin string, args ...string) string {
	n.Helper()
	output, err := kubectl(stdin, append([]string{"--namespace", n.name}, args...)...)
	if err != nil {
		state, _ := kubectl("", "--namespace", n.name, "get", "berth,events", "-o", "wide")
		n.Fatalf("kubectl %v: %v\n%s\n%s", args, err, output, state)
	}
	return output
}

func (n namespace) eventually(what string, holds func() bool) {
	n.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Second) {
		if time.Now().After(deadline) {
			n.Fatalf("waited in vain until %s", what)
		}
	}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// startController runs it until the test ends, and fails the test if it logs an error or is refused anything.
func (n namespace) startController(args ...string) { n.Cleanup(n.start(folder, args...)) }

// start runs the controller that a folder has.
func (n namespace) start(programs string, args ...string) (stop func()) {
	var logged strings.Builder
	command := exec.Command(filepath.Join(programs, "berth-controller"), append(args, "--kubeconfig", filepath.Join(folder, "controller"))...)
	command.Env, command.Stderr = []string{"AWS_EC2_METADATA_DISABLED=true"}, &logged
	if err := command.Start(); err != nil {
		n.Fatal(err)
	}
	return sync.OnceFunc(func() {
		err := errors.Join(command.Process.Signal(os.Interrupt), command.Wait())
		running, _, _ := strings.Cut(logged.String(), "Stopping and waiting")
		if err != nil || n.Failed() || strings.Contains(running, `"level":"ERROR"`) || strings.Contains(running, "forbidden") {
			n.Errorf("the controller ended with %v, and logged:\n%s", err, &logged)
		}
	})
}

func (n namespace) fetch(address, path string) string {
	n.Helper()
	response, err := http.Get("http://" + address + path)
	if err != nil {
		n.Fatal(err)
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		n.Fatal(err)
	}
	return string(body)
}

func (n namespace) wantText(text string, wanted ...string) {
	n.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			n.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}
