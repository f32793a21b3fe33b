package openstack

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	maxMetadata   = 128
	maxServerTags = 50
)

var (
	metadataKey = regexp.MustCompile(`^[a-zA-Z0-9-_:. ]{1,255}$`)
	isServerTag = expect("a valid tag", func(v any) bool {
		return isText(60)(v) == "" && v != "" && !strings.ContainsAny(spell(v), ",/")
	})
	isServerTags = func(value any) string {
		if tags, _ := value.([]any); len(tags) > maxServerTags {
			return "The list of tags is too long"
		}
		return listOf(isServerTag)(value)
	}
)

func isMetadata(value any) string {
	metadata := asDoc(value)
	for _, key := range metadata.keys() {
		if !metadataKey.MatchString(key) {
			return "'" + key + "' does not match any of the regexes: '" + metadataKey.String() + "'"
		}
		if problem := isLabel(metadata[key]); problem != "" {
			return problem
		}
	}
	return isObject(value)
}

func checkMetadataQuota(metadata doc) {
	if len(metadata) > maxMetadata {
		refuse(http.StatusForbidden, "Maximum number of metadata items exceeds %d", maxMetadata)
	}
}

// serveServerLabels serves tags and metadata. Neither can be changed in BUILD or ERROR.
func (a *api) serveServerLabels() {
	settled := []string{"ACTIVE", "PAUSED", "SUSPENDED", "SHUTOFF"}
	tags := func(method, path string, act func(c *call, server doc) reply) {
		a.nova(method, "servers/{id}/tags"+path, func(c *call) reply {
			if c.microversion < 26 {
				noSuchPath()
			}
			if method != http.MethodGet {
				needState(c.server(), "update tag", settled...)
			}
			return act(c, c.server())
		})
	}
	setTags := func(c *call, server, body doc) doc {
		c.checkNova("tags", body, schema{"tags": needed(isServerTags)})
		return c.set(server, doc{"tags": distinct(body.texts("tags"))}).only("tags")
	}
	serveCommonTags(tags, (*call).set)
	tags("PUT", "", func(c *call, server doc) reply { return ok(setTags(c, server, c.body())) })
	tags("PUT", "/{tag}", func(c *call, server doc) reply {
		if slices.Contains(server.texts("tags"), c.path("tag")) {
			return noContent
		}
		setTags(c, server, doc{"tags": plain(append(server.texts("tags"), c.path("tag")))})
		return reply{status: http.StatusCreated}
	})

	setMetadata := func(c *call, metadata doc) reply {
		c.checkNova("metadata", doc{"metadata": metadata}, schema{"metadata": needed(isMetadata)})
		c.needUnlocked(c.server())
		needIdle(c.server(), "update metadata", settled...)
		checkMetadataQuota(metadata)
		return ok(c.touch(c.server(), doc{"metadata": metadata}).only("metadata"))
	}
	const path = "servers/{id}/metadata"
	a.nova("GET", path, func(c *call) reply { return ok(c.server().only("metadata")) })
	a.nova("PUT", path, func(c *call) reply { return setMetadata(c, c.wrapped("metadata")) })
	a.nova("POST", path, func(c *call) reply {
		return setMetadata(c, c.server().child("metadata").with(c.wrapped("metadata")))
	})
	a.nova("PUT", path+"/{key}", func(c *call) reply {
		setMetadata(c, c.server().child("metadata").with(c.wrapped("meta").only(c.path("key"))))
		return ok(c.body())
	})
	a.nova("DELETE", path+"/{key}", func(c *call) reply {
		metadata := c.server().child("metadata").clone()
		if !metadata.has(c.path("key")) {
			refuse(http.StatusNotFound, "Metadata item was not found")
		}
		delete(metadata, c.path("key"))
		setMetadata(c, metadata)
		return noContent
	})
}
