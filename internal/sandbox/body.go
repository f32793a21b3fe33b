package sandbox

import (
	"bytes"
	"io"
	"net/http"
)

const largestRequest = 16 << 20

// bufferBody reads a request's body, and makes it readable again through Body and GetBody.
func bufferBody(request *http.Request) error {
	body, err := io.ReadAll(http.MaxBytesReader(nil, request.Body, largestRequest))
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, _ = request.GetBody()
	return err
}
