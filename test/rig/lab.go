package rig

import (
	"bytes"
	"os"
)

// LabCloudsYAML returns the credentials of the running lab, and refuses those of any other cloud.
func LabCloudsYAML(t T) []byte {
	t.Helper()
	data, err := os.ReadFile(os.Getenv("OS_CLIENT_CONFIG_FILE"))
	if err != nil {
		t.Fatalf("this needs the lab, which make e2e starts: %v", err)
	}
	if bytes.Count(data, []byte("auth_url:")) != bytes.Count(data, []byte("auth_url: http://127.0.0.1:")) {
		t.Fatalf("refusing to test against a cloud that is not the lab")
	}
	return data
}
