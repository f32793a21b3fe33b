package aws

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
)

// Call sends one action of EC2, or else of load balancing, to a handler that serves a Cloud. It is for arranging an account.
func Call(handler http.Handler, action string, parameters url.Values) (status int, body string) {
	form := url.Values{"Action": {action}, "Version": {EC2Version}}
	if ec2Actions[action] == nil {
		form.Set("Version", ELBVersion)
	}
	maps.Copy(form, parameters)
	request, reply := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(form.Encode())), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+AccessKeyID+"/20000101/"+Region+"/ec2/aws4_request")
	handler.ServeHTTP(reply, request)
	return reply.Code, reply.Body.String()
}
