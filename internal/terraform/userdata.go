package terraform

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/internal/cloud"
)

const (
	attrUserData          = "user_data"
	attrWriteOnlyUserData = "user_data_wo"
)

// otherUserData returns the other forms of a server's user_data.
func (d deriver) otherUserData() attributes {
	form := func(suffix, doc string, encode func(*encoder, any) any) *attribute {
		return &attribute{
			name: attrUserData + suffix, doc: doc, path: []string{"userData"}, encode: encode,
			input: true, sensitive: true, ofSet: d.ofSet, change: cloud.NextCreation,
		}
	}
	writeOnly := form("_wo", "Like user_data, but kept out of plans and the state. No plan sees it change, so raise generation with it.", (*encoder).userData)
	writeOnly.writeOnly = true
	return attributes{form("_base64", "The user data in base64, which is decoded once.", (*encoder).encodedUserData), writeOnly}
}

// isOtherForm reports whether the attribute is another way to write user_data, which no object is read back into.
func (a *attribute) isOtherForm() bool { return strings.HasPrefix(a.name, attrUserData+"_") }

// userData takes text, or what base64encode, base64gzip or cloudinit_config has made of some.
func (e *encoder) userData(value any) any {
	decoded, err := base64.StdEncoding.Strict().DecodeString(value.(string))
	// A word such as "hunter22" is base64 too, but of nothing that a server could read.
	unprintable := func(c rune) bool { return unicode.IsControl(c) && !unicode.IsSpace(c) }
	if text := string(decoded); err == nil && text != "" && (cloud.IsGzip(text) || utf8.ValidString(text) && !strings.ContainsFunc(text, unprintable)) {
		return e.bytes(decoded)
	}
	return map[string]any{"value": value}
}

func (e *encoder) encodedUserData(value any) any {
	decoded, err := base64.StdEncoding.DecodeString(value.(string))
	if err != nil {
		return e.fail("it is not base64; wrap it in base64encode, or set user_data instead")
	}
	return e.bytes(decoded)
}

// bytes passes data as a Secret's, since JSON would mangle what is not text.
func (e *encoder) bytes(data []byte) any {
	if utf8.Valid(data) {
		return map[string]any{"value": string(data)}
	}
	key := strconv.Itoa(len(e.userDataBytes))
	e.userDataBytes[key] = data
	return map[string]any{"secretRef": map[string]any{"name": userDataSecret, "key": key}}
}

const userDataSecret = "user-data"

// checkUserData refuses two forms at once.
func (e *encoder) checkUserData(all attributes, v values) {
	var given []string
	for _, a := range all {
		if strings.HasPrefix(a.name, attrUserData) && v[a.name] != nil {
			given = append(given, a.name)
		}
	}
	if len(given) > 1 {
		e.at = given[1]
		e.fail("%s is set too; keep one", given[0])
	}
}

// dropWriteOnly removes what must reach no plan or state.
func (all attributes) dropWriteOnly(v values) {
	for _, a := range all {
		switch {
		case a.writeOnly:
			delete(v, a.name)
		case a.shape == object:
			a.fields.dropWriteOnly(fieldsOf(v[a.name]))
		case a.shape == dictionary:
			for _, entry := range fieldsOf(v[a.name]) {
				a.element.fields.dropWriteOnly(fieldsOf(entry))
			}
		}
	}
}
