package sandbox

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/berth/berth/internal/sandbox/aws"
)

// The keys that the simulated AWS accepts.
const (
	AWSAccessKeyID     = aws.AccessKeyID
	AWSSecretAccessKey = aws.SecretAccessKey
)

// AWS returns the folder's AWS. It fails if the stored state cannot be used.
func (s Sandbox) AWS() (http.Handler, error) {
	return s.open(awsFile, func() simulation { return aws.New(aws.Options{}) }, isAWSWrite)
}

// isAWSWrite goes by the action, since every request is a POST.
func isAWSWrite(_ *http.Request, body []byte) bool {
	form, _ := url.ParseQuery(string(body))
	action := form.Get("Action")
	return !strings.HasPrefix(action, "Describe") && !strings.HasPrefix(action, "Get")
}
