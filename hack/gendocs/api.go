package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/berth/berth/internal/cloud"
)

// api is the package's types as their source declares them.
type api struct {
	types map[string]*typeInfo
	// kinds has the Stack first, then each kind after those that it usually refers to.
	kinds []*typeInfo
}

type typeInfo struct {
	name, doc string
	isStruct  bool
	fields    []*field
	enum      []string
	// usedBy names the kinds that have it, in order.
	usedBy []string
}

type field struct {
	// name is empty for an inline struct.
	name, doc string
	// typeName is without pointer, slice and map.
	typeName                string
	isList, isMap, required bool
	// marker is the field's own change behaviour, and behaviours are those that it has in all its uses.
	marker     string
	behaviours []string
	// mergeKey is the field by which patches merge the list's items, if they do.
	mergeKey string
}

var behaviourNames = map[string]cloud.Behaviour{
	"in-place": cloud.InPlace, "restart": cloud.Restart, "replace": cloud.Replace, "next-creation": cloud.NextCreation, "refused": cloud.Refused,
}

func loadAPI(directory string) (*api, error) {
	paths, err := filepath.Glob(filepath.Join(directory, "*.go"))
	if err != nil {
		return nil, err
	}
	a := &api{types: map[string]*typeInfo{}}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			if general, ok := declaration.(*ast.GenDecl); ok && general.Tok == token.TYPE {
				a.addType(general.Specs[0].(*ast.TypeSpec), general.Doc)
			}
		}
	}
	order := func(t *typeInfo) int { return slices.Index(cloud.Kinds, cloud.Kind(strings.ToLower(t.name))) }
	slices.SortStableFunc(a.kinds, func(x, y *typeInfo) int { return order(x) - order(y) })
	var gaps []error
	for _, kind := range a.kinds {
		gaps = append(gaps, a.inherit(a.part(kind, "spec"), "", kind.name+".spec")...)
		for _, t := range a.typesOf(kind) {
			// A reader looks for a server's fields under Server, though a set has them too.
			if kind.name != "ServerSet" || !slices.Contains(t.usedBy, "Server") {
				t.usedBy = append(t.usedBy, kind.name)
			}
		}
	}
	return a, errors.Join(gaps...)
}

func (a *api) addType(spec *ast.TypeSpec, comment *ast.CommentGroup) {
	doc, markers := splitComment(comment)
	t := &typeInfo{name: spec.Name.Name, doc: doc}
	a.types[t.name] = t
	if values := markers["kubebuilder:validation:Enum"]; values != "" {
		t.enum = strings.Split(values, ";")
	}
	if _, isKind := markers["kubebuilder:subresource:status"]; isKind {
		a.kinds = append(a.kinds, t)
	}
	if body, ok := spec.Type.(*ast.StructType); ok {
		t.isStruct = true
		for _, f := range body.Fields.List {
			t.fields = append(t.fields, newField(f))
		}
	}
}

func newField(from *ast.Field) *field {
	name, options, _ := strings.Cut(reflect.StructTag(strings.Trim(from.Tag.Value, "`")).Get("json"), ",")
	doc, markers := splitComment(from.Doc)
	_, optional := markers["optional"]
	f := &field{name: name, doc: doc, marker: markers["berth:change"], mergeKey: markers["listMapKey"], required: options == "" && !optional}
	if len(from.Names) > 0 {
		if rest, ok := strings.CutPrefix(doc, from.Names[0].Name+" "); ok {
			f.doc = withoutSubject(rest)
		}
	}
	f.typeName, f.isList = strings.CutPrefix(strings.TrimPrefix(types.ExprString(from.Type), "*"), "[]")
	f.typeName, f.isMap = strings.CutPrefix(f.typeName, "map[string]")
	return f
}

// withoutSubject makes a description of what follows the Go name in a doc comment.
func withoutSubject(rest string) string {
	for _, verb := range []string{"is ", "are "} {
		rest = strings.TrimPrefix(rest, verb)
	}
	first, _, _ := strings.Cut(rest, " ")
	if slices.Contains([]string{"true", "false", "amphora,"}, first) {
		return rest
	}
	return strings.ToUpper(rest[:1]) + rest[1:]
}

func splitComment(comment *ast.CommentGroup) (doc string, markers map[string]string) {
	var words []string
	markers = map[string]string{}
	for line := range strings.Lines(comment.Text()) {
		if marker, ok := strings.CutPrefix(strings.TrimSpace(line), "+"); ok {
			name, value, _ := strings.Cut(marker, "=")
			markers[name] = value
		} else {
			words = append(words, strings.Fields(line)...)
		}
	}
	return strings.Join(words, " "), markers
}

// structOf returns the struct of this package that a field holds, or nil.
func (a *api) structOf(f *field) *typeInfo {
	if t := a.types[f.typeName]; t != nil && t.isStruct {
		return t
	}
	return nil
}

// part returns the type of a kind's spec or status.
func (a *api) part(kind *typeInfo, name string) *typeInfo {
	return a.structOf(kind.fields[slices.IndexFunc(kind.fields, func(f *field) bool { return f.name == name })])
}

// typesOf returns the structs below a kind, each before those that it holds.
func (a *api) typesOf(kind *typeInfo) []*typeInfo {
	var found []*typeInfo
	var visit func(*typeInfo)
	visit = func(t *typeInfo) {
		for _, f := range t.fields {
			if inner := a.structOf(f); inner != nil && !slices.Contains(found, inner) {
				found = append(found, inner)
				visit(inner)
			}
		}
	}
	visit(kind)
	return found
}

// inherit gives each field below t its behaviour, and returns an error for each value that ends with none.
func (a *api) inherit(t *typeInfo, inherited, path string) []error {
	var gaps []error
	for _, f := range t.fields {
		behaviour, fieldPath := inherited, strings.TrimSuffix(path+"."+f.name, ".")
		if f.marker != "" {
			behaviour = string(behaviourNames[f.marker])
		}
		if !slices.Contains(f.behaviours, behaviour) {
			f.behaviours = append(f.behaviours, behaviour)
		}
		if inner := a.structOf(f); inner != nil && (behaviour != "" || f.marker == "") {
			gaps = append(gaps, a.inherit(inner, behaviour, fieldPath)...)
		} else if behaviour == "" {
			gaps = append(gaps, fmt.Errorf("%s has no change behaviour: give it +berth:change=in-place, restart, replace, next-creation or refused", fieldPath))
		}
	}
	return gaps
}

// change says what editing the field does. It is empty in a status.
func (f *field) change() string {
	switch {
	case len(f.behaviours) == 0:
		return ""
	case len(f.behaviours) > 1:
		return "as its parent"
	case f.behaviours[0] == "":
		return "by field"
	}
	return f.behaviours[0]
}
