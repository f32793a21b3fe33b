package sandbox

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"strings"
)

// FailureHeader is on a reply that says why the sandbox could not read or save its file. The request had no effect.
const FailureHeader = "Berth-Sandbox-Failure"

func isForAWS(request *http.Request) bool {
	return strings.HasPrefix(request.Header.Get("Authorization"), "AWS4-")
}

// writeFailure answers in the cloud's own format, since clients show nothing of any other body.
func writeFailure(w http.ResponseWriter, request *http.Request, cause error) {
	w.Header().Set(FailureHeader, cause.Error())
	if !isForAWS(request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusInternalServerError)
		_ = json.NewEncoder(w).Encode(map[string]any{"error": map[string]any{"code": http.StatusInternalServerError, "message": cause.Error()}})
		return
	}
	layout := "<ErrorResponse>%s</ErrorResponse>"
	if strings.Contains(request.Header.Get("Authorization"), "/ec2/") {
		layout = "<Response><Errors>%s</Errors></Response>"
	}
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(http.StatusInternalServerError)
	fmt.Fprintf(w, layout, "<Error><Code>InternalError</Code><Message>"+html.EscapeString(cause.Error())+"</Message></Error>")
}
