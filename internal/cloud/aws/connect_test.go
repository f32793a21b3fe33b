package aws_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/internal/cloud"
	"github.com/berth/berth/internal/cloud/aws"
	sandbox "github.com/berth/berth/internal/sandbox/aws"
	"github.com/berth/berth/internal/sandbox/wire"
)

const keysProfile = "region = eu-west-1\naws_access_key_id = " + sandbox.AccessKeyID + "\naws_secret_access_key = " + sandbox.SecretAccessKey + "\n"

// sandboxOnly is the only way out of a test's process. It refuses every host but the sandbox's.
type sandboxOnly struct {
	t    *testing.T
	line *wire.Line
}

const sandboxURL = "http://sandbox.invalid"

func (s sandboxOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if !strings.HasPrefix(r.URL.String(), sandboxURL) {
		s.t.Errorf("a request was meant for %s", r.URL)
		return nil, &cloud.Error{Class: cloud.Blocked, Message: "not the sandbox"}
	}
	return s.line.RoundTrip(r)
}

// useProfile points the SDK's chain at a sandbox, and at the profile "work" of the configuration.
func useProfile(t *testing.T, options sandbox.Options, profile string) sandboxOnly {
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
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": sandboxURL, "AWS_PROFILE": "work",
		"AWS_CONFIG_FILE": file, "AWS_SHARED_CREDENTIALS_FILE": file + ".absent",
	} {
		t.Setenv(name, value)
	}
	return sandboxOnly{t, &wire.Line{Next: wire.Direct(sandbox.New(options))}}
}

func TestEveryRoleIsAssumedAtTheConfiguredEndpointOverTheConfiguredTransport(t *testing.T) {
	const role = "role_arn = arn:aws:iam::" + sandbox.AccountID + ":role/admin\n"
	token := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(token, []byte("projected"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ profile, stackRole, calls string }{
		"a role":           {profile: role + "source_profile = keys\n", calls: "AssumeRole"},
		"a role with MFA":  {profile: role + "source_profile = keys\nmfa_serial = phone\n", calls: "AssumeRole"},
		"a web identity":   {profile: role + "web_identity_token_file = " + token + "\n", calls: "AssumeRoleWithWebIdentity"},
		"a chain of roles": {profile: role + "source_profile = pod\n", calls: "AssumeRoleWithWebIdentity AssumeRole"},
		"the Stack's role": {profile: role + "source_profile = keys\n", stackRole: "arn:aws:iam::" + sandbox.AccountID + ":role/shop", calls: "AssumeRole AssumeRole"},
	} {
		for _, source := range []string{"environment", "profile", "option"} {
			t.Run(name+", by "+source, func(t *testing.T) {
				config := aws.Config{Region: sandbox.Region, RoleARN: c.stackRole, MFACode: func(string) (string, error) { return "123456", nil }}
				profile := "[profile keys]\n" + keysProfile + "[profile pod]\n" + role + "web_identity_token_file = " + token + "\n[profile work]\n" + c.profile
				switch source {
				case "profile":
					profile += "endpoint_url = " + sandboxURL + "\n"
				case "option":
					config.Endpoint = sandboxURL
				}
				transport := useProfile(t, sandbox.Options{}, profile)
				if config.Transport = transport; source != "environment" {
					_ = os.Unsetenv("AWS_ENDPOINT_URL") // useProfile restores it.
				}
				_, err := aws.Connect(t.Context(), config)
				calls := fmt.Sprint(cloud.Each(transport.line.Calls(), func(call wire.Call) string { return call.Action }))
				if err != nil || calls != "["+c.calls+" GetCallerIdentity]" {
					t.Errorf("the transport carried %s, and the error is %v", calls, err)
				}
			})
		}
	}
}

func TestALoginThatMayNotPauseFailsAtOnceAndIsWorthAnotherTry(t *testing.T) {
	const role = "arn:aws:iam::" + sandbox.AccountID + ":role/admin"
	keys := aws.Config{Region: sandbox.Region, Endpoint: sandboxURL, AccessKeyID: sandbox.AccessKeyID, SecretAccessKey: sandbox.SecretAccessKey}
	withRole := keys
	withRole.RoleARN = role
	for name, config := range map[string]aws.Config{"keys": keys, "the Stack's role": withRole, "a profile's role": {Region: sandbox.Region}} {
		for _, fault := range []wire.Fault{wire.ServerError, wire.ReplyLost, wire.Throttled} {
			t.Run(name+", "+string(fault), func(t *testing.T) {
				transport := useProfile(t, sandbox.Options{}, "[profile keys]\n"+keysProfile+"[profile work]\nsource_profile = keys\nrole_arn = "+role+"\n")
				config.Transport, transport.line.Inject = transport, func(wire.Call) wire.Fault { return fault }
				synctest.Test(t, func(t *testing.T) {
					began := time.Now()
					_, err := aws.Connect(cloud.WithoutPauses(t.Context()), config)
					if err == nil || cloud.ClassOf(err) != cloud.Retry || time.Since(began) > 0 {
						t.Errorf("after %s the error is %v, of class %v", time.Since(began), err, cloud.ClassOf(err))
					}
				})
			})
		}
	}
}

func TestAProfileWithMFAAsksForTheCodeOnce(t *testing.T) {
	const role, device = "arn:aws:iam::" + sandbox.AccountID + ":role/admin", "arn:aws:iam::" + sandbox.AccountID + ":mfa/phone"
	transport := useProfile(t, sandbox.Options{Roles: map[string]sandbox.Role{role: {MFACode: "123456"}}},
		"[profile keys]\n"+keysProfile+"[profile work]\nsource_profile = keys\nrole_arn = "+role+"\nmfa_serial = "+device+"\n")
	var asked []string
	typing := func(code string) aws.Config {
		return aws.Config{Region: sandbox.Region, Transport: transport, MFACode: func(device string) (string, error) {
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
	for words, config := range map[string]aws.Config{"MFA code": typing("654321"), device: typing(""), "export-credentials": {Region: sandbox.Region, Transport: transport}} {
		if _, err := aws.Connect(t.Context(), config); err == nil || cloud.ClassOf(err) != cloud.Blocked || !strings.Contains(err.Error(), words) {
			t.Errorf("the error is %v, and should say %q", err, words)
		}
	}
}

func TestTheSDKsChainGivesTheProfileAndEndpoint(t *testing.T) {
	transport := useProfile(t, sandbox.Options{}, "[profile work]\n"+keysProfile)
	driver, err := aws.Connect(t.Context(), aws.Config{AccountID: sandbox.AccountID, Transport: transport})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := driver.Get(t.Context(), cloud.TypeImage, sandbox.ImageID); err != nil {
		t.Error(err)
	}
}
