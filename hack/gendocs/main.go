// Command gendocs writes the JSON Schema, the manifest reference, Kustomize's schema, the list of CRDs and the controller's roles from the API's types.
// It runs in its own directory.
package main

//go:generate go run .

import (
	"errors"
	"log"
	"os"
)

const (
	apiDirectory  = "../../api/v1alpha1"
	schemaPath    = "../../schema/berth.schema.json"
	referencePath = "../../docs/reference.md"
	mergePath     = "../../config/kustomize/openapi.json"
	crdDirectory  = "../../config/crd"
	rbacPath      = "../../config/rbac/rbac.yaml"
)

func main() {
	files, err := generate()
	for path, content := range files {
		err = errors.Join(err, os.WriteFile(path, content, 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// generate returns the files' content by path.
func generate() (map[string][]byte, error) {
	api, err := loadAPI(apiDirectory)
	if err != nil {
		return nil, err
	}
	schema, err := api.schema()
	if err != nil {
		return nil, err
	}
	reference, err := api.reference()
	if err != nil {
		return nil, err
	}
	merges, err := api.mergeSchema()
	if err != nil {
		return nil, err
	}
	crds, rbac, err := kubernetesFiles()
	return map[string][]byte{schemaPath: schema, referencePath: reference, mergePath: merges, crdDirectory + "/kustomization.yaml": crds, rbacPath: rbac}, err
}
