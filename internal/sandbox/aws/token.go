package aws

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	maxTokenLength = 64
	tokenLifetime  = 24 * time.Hour
)

// tokenUse is a request that succeeded with a client token.
type tokenUse struct {
	// Zone is the token's scope. Empty means the region.
	Zone        string   `json:"zone,omitempty"`
	Fingerprint string   `json:"fingerprint"`
	IDs         []string `json:"ids"`
	// Expires is zero while an instance lives.
	Expires time.Time `json:"expires,omitzero"`
	// Row is what was made, to answer with once it has been deleted.
	Row json.RawMessage `json:"row,omitempty"`
}

var tokens = newKind[[]tokenUse](kindInfo{name: "client-token", unrecorded: true})

func (c *call) tokenUses() []tokenUse {
	token := c.text("ClientToken")
	if len(token) > maxTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r > unicode.MaxASCII }) {
		refuseValue("ClientToken", token)
	}
	uses := tokens.peek(c, c.action+"/"+token)
	if uses == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(*uses), func(use tokenUse) bool { return !use.Expires.IsZero() && c.now.After(use.Expires) })
}

// repeated returns the earlier request with this token and these parameters, if any.
func (c *call) repeated() *tokenUse {
	for _, use := range c.tokenUses() {
		if use.Fingerprint == c.fingerprint {
			c.acceptAll()
			return &use
		}
	}
	return nil
}

func (c *call) refuseUsedToken(zone string) {
	if slices.ContainsFunc(c.tokenUses(), func(use tokenUse) bool { return use.Zone == zone }) {
		refuse("IdempotentParameterMismatch", "Arguments on this idempotent request are inconsistent with arguments used in previous request(s).")
	}
}

func (c *call) rememberToken(use tokenUse) {
	if token := c.text("ClientToken"); token != "" {
		use.Fingerprint = c.fingerprint
		tokens.add(c, c.action+"/"+token, new(append(c.tokenUses(), use)))
	}
}

// once creates a resource unless the request's token already did, even if that resource has since been deleted.
func (k kind[T]) once(c *call, element string, create func() (id string)) object {
	var row *T
	if use := c.repeated(); use == nil {
		c.refuseUsedToken("")
		id := create()
		row = k.peek(c, id)
		c.rememberToken(tokenUse{IDs: []string{id}, Expires: c.now.Add(tokenLifetime), Row: encode(row)})
	} else if row = k.peek(c, use.IDs[0]); row == nil {
		row = new(T)
		must(json.Unmarshal(use.Row, row))
	}
	return object{element: c.show(row), "clientToken": c.text("ClientToken")}
}

// expireLaunchToken starts the last day of a terminated instance's token.
func expireLaunchToken(c *call, i *instance) {
	if uses := tokens.edit(c, "RunInstances/"+i.ClientToken); uses != nil {
		for n, use := range *uses {
			if slices.Contains(use.IDs, i.ID) {
				(*uses)[n].Expires = c.now.Add(tokenLifetime)
			}
		}
	}
}
