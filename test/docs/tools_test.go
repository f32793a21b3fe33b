//go:build e2e && unix

package docs

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

func TestPagesThatNeedTools(t *testing.T) {
	ctrllog.SetLogger(logr.Discard())
	for _, p := range pages(t) {
		if !needsTools(p) {
			continue
		}
		t.Run(p.name(), func(t *testing.T) {
			r := newReader(t)
			if slices.ContainsFunc(p.commands(), func(command string) bool { return strings.Contains(command, "kube") }) {
				r.startCluster()
			}
			must(t, r.follow(p))
		})
	}
}

// startCluster gives the reader an API server, which runs no pods.
func (r *reader) startCluster() {
	server, err := exec.LookPath("kube-apiserver")
	if err != nil {
		r.t.Fatalf("this page needs kube-apiserver, etcd and kubectl; run make e2e: %v", err)
	}
	cluster := &envtest.Environment{
		UseExistingCluster: new(false), BinaryAssetsDirectory: filepath.Dir(server),
		ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: time.Minute,
	}
	r.t.Cleanup(func() { must(r.t, cluster.Stop()) })
	_, err = cluster.Start()
	must(r.t, err)
	must(r.t, os.Mkdir(filepath.Join(r.home, ".kube"), 0o700))
	must(r.t, os.WriteFile(filepath.Join(r.home, ".kube", "config"), cluster.KubeConfig, 0o600))
}
