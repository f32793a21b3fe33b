package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
)

const stdinName = "<stdin>"

var extensions = []string{".yaml", ".yml", ".json"}

func (r *reader) readPath(path string, stdin io.Reader) {
	if path == "-" {
		if stdin != nil && r.firstSight(stdinName) {
			data, err := r.readLimited(stdin)
			r.accept(stdinName, data, err)
		}
		return
	}
	if !isDirectory(path) {
		r.readFile(path)
		return
	}
	entries, err := os.ReadDir(path)
	found := false
	for _, entry := range entries {
		name := filepath.Join(path, entry.Name())
		if !strings.HasPrefix(entry.Name(), ".") && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) && !isDirectory(name) {
			found = true
			r.readFile(name)
		}
	}
	if err == nil && !found {
		err = errors.New("the directory has no .yaml, .yml or .json file. Subdirectories are not read: name each one")
	}
	if err != nil {
		r.accept(path, nil, err)
	}
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (r *reader) readFile(path string) {
	identity := path
	if absolute, err := filepath.Abs(path); err == nil {
		identity = absolute
	}
	if target, err := filepath.EvalSymlinks(identity); err == nil {
		identity = target
	}
	if r.firstSight(identity) {
		data, err := r.load(path)
		r.accept(path, data, err)
	}
}

func (r *reader) firstSight(identity string) bool {
	seen := r.files[identity]
	r.files[identity] = true
	return !seen && !r.overLimit
}

func (r *reader) load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return r.readLimited(file)
}

// readLimited stops one byte past the limit, so that an endless stream is refused for its size.
func (r *reader) readLimited(from io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(from, int64(MaxBytes-r.used.bytes)+1))
}

func (r *reader) accept(name string, data []byte, err error) {
	if err == nil {
		r.readSource(name, data)
		return
	}
	r.order[name] = len(r.order)
	r.report(Position{File: name}, "%w", withoutPath(err))
	r.incomplete = true
}

func withoutPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// countBytes counts bytes towards MaxBytes, and reports whether they fit.
func (r *reader) countBytes(at Position, data []byte) bool {
	if r.used.bytes += len(data); r.used.bytes > MaxBytes {
		r.exceed(at, "the input is larger than %d MiB. Split the stack, or use a ServerSet for like servers", MaxBytes>>20)
	}
	return !r.overLimit
}

// plainPath matches what can be quoted, as it cannot be a script that was put in place of its path.
var plainPath = regexp.MustCompile(`^(?:[A-Za-z]:)?[\pL\pN_./\\~-]{1,200}$`)

// inlineUserData replaces a file by its content. Beside another source it stays, for Validate to refuse.
func (d *decoder) inlineUserData(data *v1alpha1.UserData, n *node, path string) {
	if data.File == "" || data.Value != "" || data.SecretRef != nil {
		return
	}
	file, name := n.get("file"), data.File
	if !filepath.IsAbs(name) {
		name = filepath.Join(filepath.Dir(file.at.File), name)
	}
	if _, loaded := d.userData[name]; !loaded {
		content, err := d.load(name)
		if err == nil && len(content) == 0 {
			err = errors.New("it is empty")
		}
		if err != nil {
			wayOut := "The path is relative to the manifest"
			if !plainPath.MatchString(data.File) {
				name, wayOut = "that path", "For the text itself, use value"
			}
			d.refuse(file, path+".file", "cannot use %s: %v. %s", name, withoutPath(err), wayOut)
			return
		}
		if !d.countBytes(file.at, content) {
			return
		}
		d.userData[name] = string(content)
	}
	data.Value, data.File = d.userData[name], ""
}
