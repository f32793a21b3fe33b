// Command tfdocs writes the provider's reference, in the registry's layout, from its schema and the examples. It runs in its own directory.
package main

//go:generate go run .

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/berth/berth/internal/terraform"
)

const (
	docsDirectory     = "../../docs/terraform"
	examplesDirectory = "../../examples/terraform/openstack"
)

func main() {
	pages, err := generate()
	for path, content := range pages {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// generate returns the pages by path.
func generate() (map[string]string, error) {
	schemas, err := providerserver.NewProtocol6(terraform.New())().GetProviderSchema(context.Background(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil {
		return nil, err
	}
	for _, problem := range schemas.Diagnostics {
		return nil, fmt.Errorf("%s: %s", problem.Summary, problem.Detail)
	}
	pages := map[string]string{}
	add := func(path, title, example, closing string, schema *tfprotov6.Schema) {
		code, readErr := os.ReadFile(filepath.Join(examplesDirectory, example+".tf"))
		content, writeErr := page(title, string(code), schema.Block)
		pages[filepath.Join(docsDirectory, path)], err = content+closing, errors.Join(err, readErr, writeErr)
	}
	add("index.md", "berth Provider", "provider", "", schemas.Provider)
	for name, schema := range schemas.ResourceSchemas {
		kind := strings.TrimPrefix(name, "berth_")
		add("resources/"+kind+".md", name+" (Resource)", kind, importSection(name), schema)
	}
	for name, schema := range schemas.DataSourceSchemas {
		kind := strings.TrimPrefix(name, "berth_")
		add("data-sources/"+kind+".md", name+" (Data Source)", "../data-sources/"+kind, "", schema)
	}
	return pages, err
}

func importSection(name string) string {
	by, argument := "its cloud ID", "ID"
	switch {
	case strings.HasSuffix(name, "_pool"), name == "berth_server_set":
		by, argument = "its name", "NAME"
	case name == "berth_server_group", name == "berth_key_pair":
		by = "its cloud ID, if the stack made it"
	case name == "berth_route":
		by = "the ID that the refusal to create it names"
	}
	return fmt.Sprintf("\n## Import\n\nImport it by %s. The import writes nothing to the cloud; the next apply does.\n\n```shell\ntofu import %s.main %s\n```\n", by, name, argument)
}
