package credentials

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"
)

// file is a clouds.yaml, secure.yaml or clouds-public.yaml. The zero value is one that does not exist.
type file struct {
	path             string
	clouds, profiles map[string]value
}

type files struct {
	clouds, secure file
	// public is read only for an entry that has a profile.
	public func() (file, error)
}

func (f files) names() []string {
	all := map[string]value{}
	maps.Copy(all, f.clouds.clouds)
	maps.Copy(all, f.secure.clouds)
	return sortedKeys(all)
}

func findFiles() (files, error) {
	clouds, cloudsErr := findFile("clouds", "OS_CLIENT_CONFIG_FILE")
	secure, secureErr := findFile("secure", "OS_CLIENT_SECURE_FILE")
	return files{clouds, secure, func() (file, error) { return findFile("clouds-public", "") }}, cmp.Or(cloudsErr, secureErr)
}

// findFile reads the file that the variable names, or else the first in the client's folders that may be read.
func findFile(base, variable string) (file, error) {
	if path := os.Getenv(variable); path != "" {
		// The client would go on to search, and might find another cloud of the same name.
		data, err := os.ReadFile(path)
		if err != nil {
			return file{}, fmt.Errorf("%s: %w", variable, err)
		}
		return parseFile(path, data)
	}
	for _, folder := range folders() {
		for _, suffix := range []string{".yaml", ".yml", ".json"} {
			path := filepath.Join(folder, base+suffix)
			data, err := os.ReadFile(path)
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
				continue
			}
			if err != nil {
				return file{}, err
			}
			return parseFile(path, data)
		}
	}
	return file{}, nil
}

// folders returns where the client looks, in its order.
func folders() []string {
	home, _ := os.UserHomeDir()
	user, site := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg")
	switch runtime.GOOS {
	case "darwin":
		user, site = filepath.Join(home, "Library", "Application Support"), "/Library/Application Support"
	case "windows":
		user, site = filepath.Join(os.Getenv("LOCALAPPDATA"), "OpenStack"), filepath.Join(os.Getenv("PROGRAMDATA"), "OpenStack")
	}
	folders := []string{"."}
	for _, parent := range []string{user, filepath.Join(cmp.Or(os.Getenv("SNAP_REAL_HOME"), home), ".config"), site, "/etc"} {
		folders = append(folders, filepath.Join(parent, "openstack"))
	}
	return folders
}

func parseFile(path string, data []byte) (file, error) {
	var root value
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil && strings.Contains(err.Error(), "unknown anchor") {
			// The message would quote a password that starts with a star.
			return file{}, fmt.Errorf("%s: a value starts with * and names no anchor; quote it", path)
		}
		if err != nil {
			return file{}, fmt.Errorf("%s: %w", path, err)
		}
		if content := resolved("the document", document.Content[0]); root.isNull() {
			root = content
		} else if !content.isNull() {
			return file{}, fmt.Errorf("%s: a second YAML document starts at line %d; put all clouds in one", path, document.Line)
		}
	}
	top, topErr := root.fields("")
	clouds, cloudsErr := top["clouds"].fields("clouds.")
	profiles, profilesErr := top["public-clouds"].fields("public-clouds.")
	if err := cmp.Or(topErr, cloudsErr, profilesErr); err != nil {
		return file{}, fmt.Errorf("%s: %w", path, err)
	}
	return file{path, clouds, profiles}, nil
}
