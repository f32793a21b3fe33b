package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/manifest"
)

//go:embed head.md.tmpl
var head string

func (a *api) reference() ([]byte, error) {
	var kinds []string
	for _, kind := range a.kinds {
		kinds = append(kinds, link(kind.name))
	}
	page := &bytes.Buffer{}
	err := template.Must(template.New("head").Option("missingkey=error").Parse(head)).Execute(page, map[string]any{
		"Kinds":     strings.Join(kinds, ", "),
		"StackName": cloud.MaxStackName, "ObjectName": cloud.MaxObjectName, "PartName": cloud.MaxPartName,
		"MiB": manifest.MaxBytes >> 20, "AliasMiB": manifest.MaxAliasBytes >> 20, "Depth": manifest.MaxDepth,
		"Punctuation": grouped(manifest.MaxPunctuation), "Objects": grouped(manifest.MaxObjects),
		"Servers": grouped(manifest.MaxServers), "Ports": manifest.MaxPorts, "PoolSize": grouped(manifest.MaxPoolSize),
		"UserDataMiB": manifest.MaxUserData >> 20, "Resources": grouped(manifest.MaxResources), "ExpandedMiB": manifest.MaxExpandedBytes >> 20,
		"ControllerResources": grouped(manifest.MaxControllerResources), "ControllerMiB": manifest.MaxControllerBytes >> 20,
	})
	if err != nil {
		return nil, err
	}

	var shared []*typeInfo
	for _, kind := range a.kinds {
		spec := a.part(kind, "spec")
		fmt.Fprintf(page, "\n## %s\n\n%s\n", kind.name, prose(kind.doc+notes(spec)))
		a.writeFields(page, spec)
		fmt.Fprintf(page, "\nStatus: %s.\n", link(a.part(kind, "status").name))
		for _, t := range a.typesOf(kind) {
			switch {
			case t == spec || t.usedBy[0] != kind.name:
			case len(t.usedBy) == 1:
				a.writeType(page, t)
			default:
				shared = append(shared, t)
			}
		}
	}
	page.WriteString("\n## Shared types\n")
	slices.SortFunc(shared, func(x, y *typeInfo) int { return strings.Compare(x.name, y.name) })
	for _, t := range shared {
		a.writeType(page, t)
	}
	return page.Bytes(), nil
}

// notes returns what a type's comment says beyond "X describes an x" or "X reports an x".
func notes(t *typeInfo) string {
	rest := strings.TrimPrefix(t.doc, t.name+" ")
	if strings.HasPrefix(rest, "describes ") || strings.HasPrefix(rest, "reports ") {
		if _, rest, _ = strings.Cut(rest, ". "); rest == "" {
			return ""
		}
	}
	return " " + withoutSubject(rest)
}

func (a *api) writeType(page *bytes.Buffer, t *typeInfo) {
	fmt.Fprintf(page, "\n### %s\n", t.name)
	if text := notes(t); text != "" {
		fmt.Fprintf(page, "\n%s\n", prose(text[1:]))
	}
	a.writeFields(page, t)
}

func (a *api) writeFields(page *bytes.Buffer, t *typeInfo) {
	var inline, rows []string
	header := "| Field | Type | Description |\n|---|---|---|"
	for _, f := range t.fields {
		if f.name == "" {
			inline = append(inline, link(f.typeName))
			continue
		}
		cells := []string{"`" + f.name + "`", a.typeCell(f), prose(f.doc)}
		if change := f.change(); change != "" {
			header, cells = "| Field | Type | Change | Description |\n|---|---|---|---|", slices.Insert(cells, 2, change)
			if f.required {
				cells[1] += ", required"
			}
		}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
	}
	if len(inline) > 0 {
		fmt.Fprintf(page, "\nIncludes the fields of %s.", strings.Join(inline, ", "))
		for _, f := range t.fields {
			if f.name == "" && f.doc != "" {
				page.WriteString(" " + prose(f.doc))
			}
		}
		page.WriteString("\n")
	}
	if len(rows) > 0 {
		fmt.Fprintf(page, "\n%s\n%s\n", header, strings.Join(rows, "\n"))
	}
}

func (a *api) typeCell(f *field) string {
	name := primitives[f.typeName].name
	switch t := a.types[f.typeName]; {
	case t == nil:
	case t.isStruct:
		name = link(t.name)
	case t.enum != nil:
		name = "`" + strings.Join(t.enum, "`, `") + "`"
	default:
		name = "text"
	}
	switch {
	case f.isList:
		return "list of " + name
	case f.isMap:
		return "map of " + name
	}
	return name
}

func link(name string) string { return "[" + name + "](#" + strings.ToLower(name) + ")" }

// prose escapes what Markdown would take for its own.
var prose = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`).Replace

func grouped(number int) string {
	if number < 1000 {
		return fmt.Sprint(number)
	}
	return fmt.Sprintf("%s,%03d", grouped(number/1000), number%1000)
}
