package aws

import (
	"crypto/sha256"
	"encoding/base64"
)

type keyPair struct {
	resource
	ID          string `json:"keyPairId"`
	Name        string `json:"keyName"`
	Fingerprint string `json:"keyFingerprint"`
}

var keyPairs = newKind[keyPair](kindInfo{name: "key-pair", prefix: "key", notFound: "InvalidKeyPair.NotFound"})

func (k *keyPair) name() string { return k.Name }

func describeKeyPairs(c *call) object {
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
