package manifest

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

func TestVarsThatCannotBeFilledInAreRefused(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	script := "#!/bin/sh\necho ${berth.vip}\n"
	for data, refused := range map[string]bool{
		"\x1f\x8b\x08\x00":    true,
		"\x1f\x8b" + script:   true,
		"\xfd7zXZ\x00":        true,
		encode(script) + "\n": true,
		"MIME-Version: 1.0\nContent-Transfer-Encoding: base64\n\n" + encode(script): true,
		script:               false,
		script + "# caf\xe9": false,
		"#!/bin/sh\ntrue\n":  false,
	} {
		for _, source := range []string{"value: !!binary " + encode(data), "secretRef: {name: boot, key: k}"} {
			input := base + server("s", nic+", userData: {"+source+", vars: {vip: {value: a}}}") + secretNamed("boot", "data: {k: "+encode(data)+"}")
			_, err := Parse("m.yaml", []byte(input), Options{})
			if refused && !strings.Contains(fmt.Sprint(err), "userData.vars: the user data is compressed or encoded") || !refused && err != nil {
				t.Errorf("%q from %.9s: got %v", data, source, err)
			}
		}
	}
	mustParse(t, base+server("s", nic+", userData: {value: !!binary "+encode("\x1f\x8b"+script)+"}"))
}

func TestMisplacedUserDataStaysOutOfProblems(t *testing.T) {
	for _, spec := range []string{
		`userData: "password: hunter2"`,
		`userData: hunter2`,
		`userData: {hunter2: a, hunter2: b}`,
		`userData: {file: "password: hunter2"}`,
		`userData: {secretRef: hunter2}`,
		`userData: {secretRef: {name: "password: hunter2", key: k}}`,
		`userData: {value: a, vars: hunter2}`,
		`userData: {value: a, vars: {password: hunter2}}`,
		`userData: {value: *hunter2}`,
		`echo hunter2: a`,
		`metadata: "#!/bin/sh\nhunter2"`,
		`replacePolicy: "#cloud-config\npassword: hunter2"`,
	} {
		_, err := Parse("m.yaml", []byte(base+server("s", nic+", "+spec)), Options{})
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}
