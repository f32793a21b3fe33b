package aws

import "testing"

func TestAFaultIsReadFromEitherKindOfReply(t *testing.T) {
	const fault = "<Error><Code>Unavailable</Code><Message>try later</Message></Error>"
	for body, want := range map[string]string{
		"<Response><Errors>" + fault + "</Errors></Response>": "Unavailable/try later",
		"<ErrorResponse>" + fault + "</ErrorResponse>":        "Unavailable/try later",
		"<html>maintenance</html>":                            "/",
	} {
		if code, message := readFault([]byte(body)); code+"/"+message != want {
			t.Errorf("%s: got %q and %q", body, code, message)
		}
	}
}
