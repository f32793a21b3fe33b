package main

import (
	"encoding/json"

	"github.com/berth/berth/api/v1alpha1"
)

// mergeSchema tells Kustomize which lists to merge, and by which key. Without it, a patch replaces every list.
// The key must be required, as Kustomize drops items that lack it. So only named rules merge.
func (a *api) mergeSchema() ([]byte, error) {
	definitions := schema{}
	for _, kind := range a.kinds {
		if spec := a.merges(a.part(kind, "spec")); spec != nil {
			definitions[v1alpha1.GroupVersion.Version+"."+kind.name] = schema{
				"type": "object", "properties": schema{"spec": spec},
				"x-kubernetes-group-version-kind": []schema{{"group": v1alpha1.GroupVersion.Group, "version": v1alpha1.GroupVersion.Version, "kind": kind.name}},
			}
		}
	}
	text, err := json.MarshalIndent(schema{"definitions": definitions}, "", "  ")
	return append(text, '\n'), err
}

// merges describes only the fields that lead to a list with a merge key. It returns nil if none does.
func (a *api) merges(t *typeInfo) schema {
	properties := schema{}
	for _, f := range a.flatten(t) {
		var inner schema
		if element := a.structOf(f); element != nil {
			inner = a.merges(element)
		}
		switch {
		case f.mergeKey != "":
			if inner == nil {
				inner = schema{"type": "object"}
			}
			properties[f.name] = schema{"type": "array", "items": inner, "x-kubernetes-patch-merge-key": f.mergeKey, "x-kubernetes-patch-strategy": "merge"}
		case inner != nil && f.isMap:
			properties[f.name] = schema{"type": "object", "additionalProperties": inner}
		case inner != nil && !f.isList:
			properties[f.name] = inner
		}
	}
	if len(properties) == 0 {
		return nil
	}
	return schema{"type": "object", "properties": properties}
}
