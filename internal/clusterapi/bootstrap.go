package clusterapi

import (
	"bytes"
	"compress/gzip"
	"errors"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

const (
	// BootstrapKey is the key of the data in a bootstrap Secret.
	BootstrapKey = "value"
	// longestPlain is what EC2 takes, which a kubeadm control plane's data may exceed.
	longestPlain = 16 << 10
	// self is what a variable calls the machine's own server, whose name a template cannot know.
	self = "self"
)

// Bootstrap is a machine's user data. It reaches the engine as a Secret, so that no message quotes it.
type Bootstrap struct {
	data []byte
	vars map[string]v1alpha1.Variable
}

// NewBootstrap takes the values of a bootstrap Secret. Unless the machine has vars, the server gets the very same content.
func NewBootstrap(secret map[string][]byte, options *v1alpha1.UserData) (*Bootstrap, error) {
	b := &Bootstrap{data: secret[BootstrapKey], vars: cloud.OrZero(options).Vars}
	if len(b.vars) > 0 {
		return b, nil
	}
	// cloud-init unpacks it by itself.
	if string(secret["format"]) == "cloud-config" && len(b.data) > longestPlain && !cloud.IsGzip(string(b.data)) {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write(b.data)
		if err = errors.Join(err, writer.Close()); err != nil {
			return nil, err
		}
		b.data = packed.Bytes()
	}
	if cloud.IsGzip(string(b.data)) || !bytes.Contains(b.data, []byte("${berth.")) {
		return b, nil
	}
	// What looks like one of Berth's variables comes out as it went in.
	b.data = bytes.ReplaceAll(b.data, []byte("${berth."), []byte("${berth.literal}berth."))
	b.vars = map[string]v1alpha1.Variable{"literal": {Value: "${"}}
	return b, nil
}

// AddTo puts the data where the server's userData looks for it.
func (b *Bootstrap) AddTo(secrets map[string]map[string][]byte, server cloud.Key) {
	secrets[string(server)] = map[string][]byte{BootstrapKey: b.data}
}

// userData names its Secret after the server's key, which no real Secret's name can equal.
func (b *Bootstrap) userData(server cloud.Key) *v1alpha1.UserData {
	data := (&v1alpha1.UserData{SecretRef: &v1alpha1.SecretKey{Name: string(server), Key: BootstrapKey}, Vars: b.vars}).DeepCopy()
	for _, variable := range data.Vars {
		if of := cloud.OrZero(variable.AddressOf).Server; of != nil && of.Ref == self {
			of.Ref = server.Name()
		}
	}
	return data
}
