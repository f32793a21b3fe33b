// Package examples holds the example manifests, so that the binary can print them.
package examples

import "embed"

// Files has one NAME.yaml for each example. Its first line is a comment that says what it shows.
//
//go:embed *.yaml
var Files embed.FS
