// Package manifest reads, normalizes, validates and writes a stack's objects.
//
// Read and Parse report every problem at once, each with its file, line and
// column. Front ends whose objects come from elsewhere call Normalize on each
// object and Validate on the whole; neither knows of YAML.
package manifest

import (
	"io"

	"github.com/berth/berth/internal/cloud"
)

// Options adjust what is read.
type Options struct {
	// Stack renames the only Stack, or picks one of several. With Cloud or
	// Region it stands in for a Stack that the files lack.
	Stack string
	// Cloud overrides the Stack's entry of clouds.yaml.
	Cloud string
	// Region overrides the Stack's region. Where nothing else names a cloud, it means AWS.
	Region string
	// NoEmptyFiles refuses a file without an object, such as one whose generator failed.
	NoEmptyFiles bool
	// Check runs on valid objects. Each *cloud.SpecError that it returns gets a position.
	Check func(*cloud.Objects) error
}

// Read reads files, directories and, for "-", stdin. Bad input gives Problems.
func Read(paths []string, stdin io.Reader, o Options) (*cloud.Objects, error) {
	r := newReader(o)
	for _, path := range paths {
		r.readPath(path, stdin)
	}
	return r.finish()
}

// Parse reads one file's content. The name appears in errors, and userData.file is relative to it.
func Parse(name string, data []byte, o Options) (*cloud.Objects, error) {
	r := newReader(o)
	r.readSource(name, data)
	return r.finish()
}

// reader gathers the objects and the problems of all files.
type reader struct {
	options  Options
	problems Problems
	// incomplete is set when objects may have been missed, so that every ref might seem to dangle.
	incomplete bool
	// overLimit ends the reading.
	overLimit bool

	files    map[string]bool
	order    map[string]int
	userData map[string]string
	used     usage

	documents []*document
	secrets   map[string]secret
}

func newReader(o Options) *reader {
	return &reader{
		options: o, files: map[string]bool{}, order: map[string]int{},
		userData: map[string]string{}, secrets: map[string]secret{},
	}
}

func (r *reader) finish() (*cloud.Objects, error) {
	if r.incomplete {
		return nil, r.sortedProblems()
	}
	stack := r.assemble()
	if stack != nil {
		r.reportAtFields(stack, Validate(stack.objects))
	}
	if len(r.problems) == 0 && r.options.Check != nil {
		r.reportAtFields(stack, r.options.Check(stack.objects))
	}
	if len(r.problems) > 0 {
		return nil, r.sortedProblems()
	}
	return stack.objects, nil
}
