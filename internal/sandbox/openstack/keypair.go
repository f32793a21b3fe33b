package openstack

import "net/http"

// keyPairID scopes a name to its user: key pairs belong to users, not projects.
func (c *call) keyPairID(name string) string { return c.user.id + "/" + name }

func (a *api) serveKeyPairs() {
	summary := func(d doc) doc { return d.only("name", "public_key", "fingerprint", "type", "user_id") }
	find := func(c *call) doc {
		d := c.get("keypair", c.keyPairID(c.path("name")))
		if d == nil {
			refuse(http.StatusNotFound, "Keypair %s not found for user %s", c.path("name"), c.user.id)
		}
		return d
	}
	status := func(c *call, before, since22 int) int {
		if c.microversion < 2 {
			return before
		}
		return since22
	}
	a.nova("GET", "os-keypairs", func(c *call) reply {
		own := shuffle(c, keep(c.all("keypair"), having("user_id", c.user.id)))
		return ok(doc{"keypairs": collect(own, func(d doc) doc { return doc{"keypair": summary(d)} })})
	})
	a.nova("GET", "os-keypairs/{name}", func(c *call) reply { return ok(doc{"keypair": summary(find(c))}) })
	a.nova("POST", "os-keypairs", func(c *call) reply {
		input := c.novaInput("keypair", schema{"name": needed(isNovaName), "public_key": needed(isText(1 << 16)), "type": optional(oneOf("ssh", "x509")).at(2)})
		id := c.keyPairID(input.text("name"))
		if c.get("keypair", id) != nil {
			refuse(http.StatusConflict, "Key pair '%s' already exists.", input["name"])
		}
		made := c.add("keypair", doc{"id": id, "user_id": c.user.id, "type": "ssh", "fingerprint": c.uuid(id, 0)}.with(input))
		return reply{status(c, http.StatusOK, http.StatusCreated), doc{"keypair": summary(made)}}
	})
	a.nova("DELETE", "os-keypairs/{name}", func(c *call) reply {
		c.drop(find(c))
		return reply{status: status(c, http.StatusAccepted, http.StatusNoContent)}
	})
}
