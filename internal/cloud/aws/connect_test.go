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

const keysProfile = "region = eu-west-1\naws_access_key_id = " + sandbox.AccessKeyID + "\naws_secret_access_key = " + sandbox.SecretAccessKey + "\n"

// useProfile points the SDK's chain at a sandbox, and at the profile "work" of the configuration.
func useProfile(t *testing.T, options sandbox.Options, profile string) {
	server := httptest.NewServer(sandbox.New(options))
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "config")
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
}

func TestAProfileWithMFAAsksForTheCodeOnce(t *testing.T) {
	const role, device = "arn:aws:iam::" + sandbox.AccountID + ":role/admin", "arn:aws:iam::" + sandbox.AccountID + ":mfa/phone"
	useProfile(t, sandbox.Options{Roles: map[string]sandbox.Role{role: {MFACode: "123456"}}},
		"[profile keys]\n"+keysProfile+"[profile work]\nsource_profile = keys\nrole_arn = "+role+"\nmfa_serial = "+device+"\n")
	var asked []string
	typing := func(code string) aws.Config {
		return aws.Config{Region: sandbox.Region, MFACode: func(device string) (string, error) {
			asked = append(asked, device)
			return code, nil
		}}
	}
	driver, err := aws.Connect(t.Context(), typing("123456"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := driver.Get(t.Context(), cloud.TypeImage, sandbox.ImageID); err != nil || len(asked) != 1 || asked[0] != device {
		t.Errorf("it asked for %v, and the error is %v", asked, err)
	}
	for words, config := range map[string]aws.Config{"MFA code": typing("654321"), device: typing(""), "export-credentials": {Region: sandbox.Region}} {
		if _, err := aws.Connect(t.Context(), config); err == nil || cloud.ClassOf(err) != cloud.Blocked || !strings.Contains(err.Error(), words) {
			t.Errorf("the error is %v, and should say %q", err, words)
		}
	}
}

func TestTheSDKsChainGivesTheProfileAndEndpoint(t *testing.T) {
	useProfile(t, sandbox.Options{}, "[profile work]\n"+keysProfile)
	driver, err := aws.Connect(t.Context(), aws.Config{AccountID: sandbox.AccountID})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := driver.Get(t.Context(), cloud.TypeImage, sandbox.ImageID); err != nil {
		t.Error(err)
	}
}
