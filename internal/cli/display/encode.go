package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	tree "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/manifest"
)

// JSON writes a value exactly, with whatever could steer a terminal escaped.
func JSON(w io.Writer, value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return writeEscaped(w, encoded.Bytes())
}

// YAML writes what JSON does, as YAML.
func YAML(w io.Writer, value any) error {
	var encoded bytes.Buffer
	if err := JSON(&encoded, value); err != nil {
		return err
	}
	data, err := yaml.JSONToYAML(encoded.Bytes())
	if err == nil && bytes.ContainsFunc(data, needsEscape) {
		data, err = requote(data)
	}
	if err != nil {
		return err
	}
	return writeEscaped(w, data)
}

// Manifests writes objects that read back equal, with whatever could steer a terminal escaped.
func Manifests(w io.Writer, objects []v1alpha1.Object) error {
	var encoded bytes.Buffer
	if err := manifest.Write(&encoded, objects); err != nil {
		return err
	}
	return writeEscaped(w, encoded.Bytes())
}

// Omissions writes what an import leaves out, as YAML comments that no name in the cloud can break out of.
func Omissions(w io.Writer, omissions []string) error {
	if len(omissions) == 0 {
		return nil
	}
	printable := func(r rune) rune {
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}
	text := "# Not imported, and left as it is:\n"
	for _, omission := range omissions {
		text += "# - " + strings.Map(printable, omission) + "\n"
	}
	_, err := io.WriteString(w, text)
	return err
}

func needsEscape(r rune) bool { return r != '\n' && steers(r) }

// writeEscaped takes JSON, or YAML that has such characters only within double quotes. Both spell an escape alike.
func writeEscaped(w io.Writer, data []byte) error {
	var escaped bytes.Buffer
	for _, r := range string(data) {
		if needsEscape(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := escaped.WriteTo(w)
	return err
}

// requote puts what needs an escape within double quotes. YAML takes changes of direction for plain text.
func requote(data []byte) ([]byte, error) {
	var root tree.Node
	if err := tree.Unmarshal(data, &root); err != nil {
		return nil, err
	}
	var visit func(*tree.Node)
	visit = func(node *tree.Node) {
		if strings.ContainsFunc(node.Value, needsEscape) {
			node.Style = tree.DoubleQuotedStyle
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	visit(&root)
	var encoded bytes.Buffer
	encoder := tree.NewEncoder(&encoded)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := encoder.Encode(&root)
	return encoded.Bytes(), err
}
