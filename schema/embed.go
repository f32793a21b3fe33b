// Package schema holds the JSON Schema of the manifests, for the programs that describe their fields.
package schema

import _ "embed"

// JSON is the schema.
//
//go:embed berth.schema.json
var JSON []byte
