package main

import (
	"encoding/json"
	"strings"
)

// fieldsOf returns a value as JSON has it.
func fieldsOf(value any) (fields map[string]any) {
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err != nil {
		panic(err) // It is given only plain structs.
	}
	return fields
}

// leaves returns the values that are set, by dotted path. The items of a list share its path.
func leaves(value any) map[string][]any {
	found := map[string][]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				walk(strings.TrimPrefix(path+"."+name, "."), inner)
			}
		case []any:
			for _, item := range value {
				walk(path, item)
			}
		default:
			if value != nil && value != "" {
				found[path] = append(found[path], value)
			}
		}
	}
	walk("", value)
	return found
}

// without returns a copy that lacks a path.
func without(fields map[string]any, path string) map[string]any {
	var drop func(value any, path string)
	drop = func(value any, path string) {
		switch value := value.(type) {
		case map[string]any:
			if name, rest, deeper := strings.Cut(path, "."); deeper {
				drop(value[name], rest)
			} else {
				delete(value, name)
			}
		case []any:
			for _, item := range value {
				drop(item, path)
			}
		}
	}
	copied := fieldsOf(fields)
	drop(copied, path)
	return copied
}

// itemsOf returns the resources of a reply to a Describe.
func itemsOf(fields map[string]any) (items []map[string]any) {
	for name, value := range fields {
		list, _ := value.([]any)
		for _, entry := range list {
			item, _ := entry.(map[string]any)
			if name == "Reservations" {
				items = append(items, itemsOf(map[string]any{"Instances": item["Instances"]})...)
			} else {
				items = append(items, item)
			}
		}
	}
	return items
}
