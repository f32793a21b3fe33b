package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestThePagesAreUpToDate(t *testing.T) {
	pages, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range pages {
		got, _ := os.ReadFile(path)
		if difference := cmp.Diff(want, string(got)); difference != "" {
			t.Errorf("%s is out of date; run make generate:\n%s", path, difference)
		}
	}
	written, _ := filepath.Glob(docsDirectory + "/*/*")
	for _, path := range written {
		if pages[path] == "" {
			t.Errorf("%s describes no resource; delete it", path)
		}
	}
}
