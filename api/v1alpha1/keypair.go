package v1alpha1

import (
	"bytes"
	"errors"

	"golang.org/x/crypto/ssh"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// KeyPair is a Nova or EC2 key pair, made from a public key.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=berth
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type KeyPair struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +optional
	Spec KeyPairSpec `json:"spec"`
	// +optional
	Status Status `json:"status,omitzero"`
}

// CommonStatus implements Object.
func (o *KeyPair) CommonStatus() *Status { return &o.Status }

// KeyPairList is a list of KeyPair objects.
// +kubebuilder:object:root=true
type KeyPairList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []KeyPair `json:"items"`
}

// KeyPairSpec describes a key pair. Nova keeps one for each user, so everybody who applies the stack gets a copy.
type KeyPairSpec struct {
	Membership `json:",inline"`
	// PublicKey is the line of an OpenSSH .pub file. Running servers keep the key that they booted with.
	// +berth:change=replace
	PublicKey PublicKey `json:"publicKey"`
}

// PublicKey is an SSH public key in OpenSSH's form.
// +kubebuilder:validation:MaxLength=8192
type PublicKey string

// Canonical returns the key without its comment.
func (k PublicKey) Canonical() (string, error) {
	key, _, options, rest, err := ssh.ParseAuthorizedKey([]byte(k))
	switch {
	case err != nil:
		return "", errors.New("it is not an OpenSSH public key. Paste the line of the .pub file, as in ssh-ed25519 AAAA…")
	case len(options) > 0 || len(bytes.TrimSpace(rest)) > 0:
		return "", errors.New("it has options or more than one key, which no cloud would keep. Give one bare key")
	}
	return string(bytes.TrimSpace(ssh.MarshalAuthorizedKey(key))), nil
}

// Fingerprint returns what ssh-keygen -l shows, or "" for what is no key.
func (k PublicKey) Fingerprint() string {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(k))
	if err != nil {
		return ""
	}
	return ssh.FingerprintSHA256(key)
}
