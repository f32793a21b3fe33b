package aws

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

type keyPair struct {
	resource
	ID          string `json:"keyPairId"`
	Name        string `json:"keyName"`
	Fingerprint string `json:"keyFingerprint"`
	PublicKey   string `json:"publicKey,omitempty"`
}

func (k *keyPair) shown(c *call) any {
	shown := *k
	if !c.flag("IncludePublicKey", false) {
		shown.PublicKey = ""
	}
	return &shown
}

var keyPairs = newKind[keyPair](kindInfo{name: "key-pair", prefix: "key", parameter: "KeyPairId", notFound: "InvalidKeyPair.NotFound"})

func (k *keyPair) name() string { return k.Name }

func describeKeyPairs(c *call) object {
	// It is a known parameter even when there is no key pair to show.
	c.flag("IncludePublicKey", false)
	return keyPairs.describeIDs(c, listing{set: "keySet", filters: map[string]string{
		"key-pair-id": "keyPairId", "key-name": "keyName", "fingerprint": "keyFingerprint",
	}}, append(c.texts("KeyPairId"), keyPairs.idsByName(c, "KeyName", (*keyPair).name)...))
}

func importKeyPair(c *call) object {
	digest := sha256.Sum256([]byte(c.required("PublicKeyMaterial")))
	k := &keyPair{resource: keyPairs.fresh(c), ID: c.newID("key"), Name: c.required("KeyName"), Fingerprint: base64.StdEncoding.EncodeToString(digest[:])}
	if keyPairs.has(c, func(other *keyPair) bool { return other.Name == k.Name }) {
		refuse("InvalidKeyPair.Duplicate", "The keypair '%s' already exists.", k.Name)
	}
	if material, err := base64.StdEncoding.DecodeString(c.required("PublicKeyMaterial")); err == nil {
		k.PublicKey = strings.TrimSpace(string(material)) + " " + k.Name + "\n"
	}
	keyPairs.add(c, k.ID, k)
	return object{"keyPairId": k.ID, "keyName": k.Name, "keyFingerprint": k.Fingerprint, "tagSet": k.Tags}
}

func deleteKeyPair(c *call) object {
	value := c.required(c.exactlyOne("KeyName", "KeyPairId"))
	for _, k := range keyPairs.where(c, func(k *keyPair) bool { return k.Name == value || k.ID == value }) {
		keyPairs.remove(c, k.ID)
	}
	return succeeded()
}
