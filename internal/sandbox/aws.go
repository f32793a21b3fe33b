package sandbox

import (
	"io"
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
func isAWSWrite(request *http.Request) bool {
	body, _ := request.GetBody()
	data, _ := io.ReadAll(body)
	form, _ := url.ParseQuery(string(data))
	action := form.Get("Action")
	return !strings.HasPrefix(action, "Describe") && !strings.HasPrefix(action, "Get")
}
