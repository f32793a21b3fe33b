// Package sandbox keeps the simulated clouds in a folder, where they outlive a
// command and are shared by every process that names the folder.
package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// DirVariable is the environment variable that names the folder.
const DirVariable = "BERTH_SANDBOX_DIR"

// BaseURL addresses a cloud that is reached in memory. The name never resolves.
const BaseURL = "http://sandbox.invalid"

// The folder may hold a user's files too, so none of these has a name that others use.
const (
	lockFile       = "sandbox.lock"
	openStackFile  = "sandbox-openstack.json"
	awsFile        = "sandbox-aws.json"
	cloudsYAMLFile = "sandbox-clouds.yaml"
	draftSuffix    = ".tmp"
)

// Sandbox is a folder of simulated clouds.
type Sandbox struct{ Dir string }

// Locate returns the sandbox that the environment names, or else the one in the user's cache folder.
func Locate() (Sandbox, error) {
	dir := os.Getenv(DirVariable)
	if dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return Sandbox{}, fmt.Errorf("the sandbox has no folder: %w; set %s", err, DirVariable)
		}
		dir = filepath.Join(cache, "berth", "sandbox")
	}
	dir, err := filepath.Abs(dir)
	return Sandbox{Dir: dir}, err
}

// Reset returns the clouds to how they began, also for a process that is using them.
// The lock file stays, since another process may be waiting on it.
func (s Sandbox) Reset() error { return s.locked(s.removeClouds) }

func (s Sandbox) removeClouds() error {
	for _, name := range []string{openStackFile, awsFile, openStackFile + draftSuffix, awsFile + draftSuffix} {
		if err := os.Remove(s.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s Sandbox) path(name string) string { return filepath.Join(s.Dir, name) }

func (s Sandbox) locked(work func() error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return fmt.Errorf("making the sandbox's folder: %w; set %s to another", err, DirVariable)
	}
	unlock, err := lockedfile.MutexAt(s.path(lockFile)).Lock()
	if err != nil {
		return fmt.Errorf("locking the sandbox: %w", err)
	}
	defer unlock()
	return work()
}
