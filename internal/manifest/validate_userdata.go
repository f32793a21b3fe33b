package manifest

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/api/v1alpha1"
	"github.com/berth/berth/internal/cloud"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	variableUse  = regexp.MustCompile(`\$\{berth\.([^}\s]*)\}`)
	// base64Encoded matches data that is all base64, and a MIME part that is.
	base64Encoded = regexp.MustCompile(`\A(?:[A-Za-z0-9+/]{20,}\r?\n?)+[A-Za-z0-9+/=]*\s*\z|(?im:^Content-Transfer-Encoding: *base64)`)
	// secretName matches what Kubernetes takes for a Secret's name or key.
	secretName = regexp.MustCompile(`^[\w./-]{0,253}$`)
)

func (c fieldCheck) userData(data *v1alpha1.UserData) {
	if data == nil {
		return
	}
	names := slices.Sorted(maps.Keys(data.Vars))
	for _, name := range names {
		at, variable := c.key("vars", name), data.Vars[name]
		if !variableName.MatchString(name) {
			at.fail("%q cannot name a variable. Use letters, digits, _ and -", name)
		}
		at.atMostOne(choice{"value", variable.Value != ""}, choice{"addressOf", variable.AddressOf != nil})
		if variable.AddressOf != nil {
			at.in("addressOf").addressSource(*variable.AddressOf, "")
		}
	}
	// With nothing set it is empty, which is how an instance drops its template's.
	if len(names) > 0 && data.Value == "" && data.SecretRef == nil && data.File == "" {
		c.fail("there is no text for vars to fill in. Set value, secretRef or file")
	}
	switch {
	case !c.atMostOne(choice{"value", data.Value != ""}, choice{"secretRef", data.SecretRef != nil}, choice{"file", data.File != ""}):
	case data.File != "":
		c.in("file").fail("only the command line reads files. Use value or secretRef")
	case data.SecretRef != nil:
		c.in("secretRef").secretUserData(*data.SecretRef, data.Vars)
		c.fillable(string(c.objects.Secrets[data.SecretRef.Name][data.SecretRef.Key]), data.Vars)
	default:
		c.fillable(data.Value, data.Vars)
		if name, _ := unknownVariable(data.Value, data.Vars); name != nil {
			c.in("value").coded(cloud.UndefinedVariable).fail("${berth.%.60s} is not defined. %s", *name, suggest(*name, names, "Add it to userData.vars"))
		}
	}
}

// secretUserData quotes nothing of the Secret's text, not even a variable's name.
func (c fieldCheck) secretUserData(ref v1alpha1.SecretKey, vars map[string]v1alpha1.Variable) {
	values, exists := c.objects.Secrets[ref.Name]
	value, hasKey := values[ref.Key]
	switch {
	case ref.Name == "" || ref.Key == "":
	case !hasKey && (!secretName.MatchString(ref.Name) || !secretName.MatchString(ref.Key)):
		c.fail("its name or key is not one that a Secret can have. For the text itself, use userData.value")
	case !exists:
		wayOut := "Supply it along with the other objects"
		if c.suggestions++; c.suggestions <= maxSuggestions {
			wayOut = suggest(ref.Name, slices.Sorted(maps.Keys(c.objects.Secrets)), wayOut)
		}
		c.in("name").coded(cloud.MissingObject).fail("there is no Secret %q. %s", ref.Name, wayOut)
	case !hasKey:
		c.in("key").fail("Secret %s has no key %q. %s", ref.Name, ref.Key, suggest(ref.Key, slices.Sorted(maps.Keys(values)), "Add it to the Secret"))
	default:
		if name, line := unknownVariable(string(value), vars); name != nil {
			c.fail("line %d of that value has a ${berth.NAME} that is not defined. Add it to userData.vars", line)
		}
	}
}

// unknownVariable returns the first one that the text uses, and its line.
func unknownVariable(text string, vars map[string]v1alpha1.Variable) (*string, int) {
	if cloud.IsGzip(text) {
		return nil, 0
	}
	for _, use := range variableUse.FindAllStringSubmatchIndex(text, -1) {
		name := text[use[2]:use[3]]
		if _, defined := vars[name]; !defined {
			return &name, strings.Count(text[:use[0]], "\n") + 1
		}
	}
	return nil, 0
}

// fillable refuses vars that would be skipped, as they cannot be seen in data that is compressed or encoded.
func (c fieldCheck) fillable(text string, vars map[string]v1alpha1.Variable) {
	if len(vars) == 0 {
		return
	}
	if cloud.IsGzip(text) || !variableUse.MatchString(text) && (!utf8.ValidString(text) || base64Encoded.MatchString(text)) {
		c.in("vars").fail("the user data is compressed or encoded, so they cannot be filled in. Give it as plain text, or remove vars")
	}
}

// longestAddress is the length of an IPv6 address that ends in an IPv4 one.
const longestAddress = 45

// filledSize returns how long the text can get with its vars filled in, without filling them in.
func filledSize(data v1alpha1.UserData, secrets map[string]map[string][]byte) int64 {
	ref := cloud.OrZero(data.SecretRef)
	secret := secrets[ref.Name][ref.Key]
	size := int64(len(data.Value) + len(secret))
	if size > MaxUserData || len(data.Vars) == 0 {
		return size
	}
	for _, use := range variableUse.FindAllStringSubmatch(data.Value+string(secret), -1) {
		variable := data.Vars[use[1]]
		length := len(variable.Value)
		if variable.AddressOf != nil {
			length = longestAddress
		}
		size += int64(max(length-len(use[0]), 0))
	}
	return size
}

// mayBeUserData reports whether text that stands in another field looks like a script, which no message may quote.
func mayBeUserData(text string) bool {
	return strings.Contains(strings.TrimSpace(text), "\n") || strings.HasPrefix(text, "#!") || strings.HasPrefix(text, "#cloud-")
}
