package aws

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
)

// ownReplies fails a success that is not the API's answer to the action. The SDK would read a proxy's page, or no body, as an empty list.
type ownReplies struct{ next http.RoundTripper }

func (o ownReplies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := o.next.RoundTrip(request)
	if err != nil || response.StatusCode/100 != 2 {
		return response, err
	}
	// The transport below has read it into memory, so there is nothing to close.
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if action := actionOf(request); !isDocument(body, action+"Response") {
		return nil, fmt.Errorf("the reply (HTTP %d, %d bytes) is not AWS's answer to %s; check the endpoint and any proxy", response.StatusCode, len(body), action)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// isDocument checks how the XML begins. The SDK itself fails on one that is cut short.
func isDocument(body []byte, root string) bool {
	decoder := xml.NewDecoder(bytes.NewReader(body))
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if start, ok := token.(xml.StartElement); ok {
			return start.Name.Local == root
		}
	}
}

// readFault finds the code and message in an error of EC2, or of the other services, which nest it less deeply.
func readFault(body []byte) (code, message string) {
	type fault struct{ Code, Message string }
	var reply struct {
		EC2   fault `xml:"Errors>Error"`
		Other fault `xml:"Error"`
	}
	// A proxy's page has neither.
	_ = xml.Unmarshal(body, &reply)
	found := cmp.Or(reply.EC2, reply.Other)
	return found.Code, found.Message
}
