package behaviour

import (
	"net/http"
	"strings"
	"testing"

	"github.com/berth/berth/internal/manifest"
	"github.com/berth/berth/test/rig"
)

const (
	firstKey  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMdgNihq4EXi8zoKQ1bhRbj26Eg0Qk5Ee47Ms5g6QNgJ"
	secondKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDQXxUavBCNXzkZhJswisnJ5sRg3+sX4NnQ6XV3BVZe5"
)

func TestAnotherKeyReplacesTheKeyPairAndNoServer(t *testing.T) {
	onBothClouds(t, func(p *anyCloud) {
		keyed := func(key string) string {
			return p.manifest(`KeyPair admin: publicKey: "`+key+`"`, "Server a: sshKey: {ref: admin}, "+p.machine+onePort)
		}
		p.Apply(keyed(firstKey + ` ana@laptop\r\n`))
		pair, server := p.one("keypair/admin"), p.one("server/a")
		rig.Equal(p.t, "the server's key", p.either(server, "key_name", "keyName"), p.either(pair, "name", "keyName"))
		p.MustBeQuiet(rig.Job{Manifest: keyed(firstKey)})

		result := p.Apply(keyed(secondKey))
		rig.Equal(p.t, "whether the pair and the server stayed", []bool{p.one("keypair/admin").ID == pair.ID, p.one("server/a").ID == server.ID}, "[false true]")
		rig.Equal(p.t, "the server's warnings", stepOf(result, "server/a").Warnings, "[sshKey differs, and applies at the next creation]")
		p.destroyClean()
	})
}

// Nova shows a user's key pairs in all of that user's projects.
func TestAKeyPairOfAnotherProjectIsLeftAlone(t *testing.T) {
	onSandbox(t, plain, func(p *project) {
		p.user.Do(http.MethodPost, "os-keypairs", `{"keypair": {"name": "s-admin", "public_key": %q}}`, firstKey+" berth/1 s cli keypair/admin | another-project")
		p.start = p.State()
		p.Apply(rig.Manifest("s", "KeyPair admin: publicKey: "+firstKey))
		p.wantCount("keypair", 1)
		p.destroyClean("s")
	})
}

func TestWhatIsNotOnePublicKeyIsRefusedUnquoted(t *testing.T) {
	for text, want := range map[string]string{
		`-----BEGIN OPENSSH PRIVATE KEY-----\nsecret`: "not an OpenSSH public key",
		firstKey + `\n` + secondKey:                   "more than one key",
		"restrict " + firstKey:                        "has options",
	} {
		_, err := manifest.Parse("stack.yaml", []byte(rig.Manifest("s", `KeyPair admin: publicKey: "`+text+`"`)), manifest.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
