package aws_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
)

func TestTheSDKsChainGivesTheProfileAndEndpoint(t *testing.T) {
	server := httptest.NewServer(sandbox.New(sandbox.Options{}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "config")
	profile := "[profile work]\nregion = eu-west-1\naws_access_key_id = " + sandbox.AccessKeyID + "\naws_secret_access_key = " + sandbox.SecretAccessKey + "\n"
	if err := os.WriteFile(file, []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name) // Setenv restores it.
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": server.URL, "AWS_PROFILE": "work",
		"AWS_CONFIG_FILE": file, "AWS_SHARED_CREDENTIALS_FILE": file + ".absent",
	} {
		t.Setenv(name, value)
	}
	driver, err := aws.Connect(t.Context(), aws.Config{AccountID: sandbox.AccountID})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := driver.Get(t.Context(), cloud.TypeImage, sandbox.ImageID); err != nil {
		t.Error(err)
	}
}
