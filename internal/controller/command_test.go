package controller

import (
	"strings"
	"testing"
)

func TestBadFlagsAreRefusedBeforeAnyConnection(t *testing.T) {
	for args, want := range map[string]string{
		"run":                     `"run" is no flag`,
		"--resync 0s":             "at least 1s",
		"--service-secret cloud":  "NAMESPACE/NAME",
		"--service-secret a/b":    "needs --service-subnets",
		"--service-subnets one":   "needs --service-secret",
		"--service-stack Not_one": "lower-case",
	} {
		var output strings.Builder
		if _, err := parseCommand(strings.Fields(args), &output); err == nil || !strings.Contains(output.String(), want) {
			t.Errorf("%s gave error %v and %q, want %q", args, err, output.String(), want)
		}
	}
}
