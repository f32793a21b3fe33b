package openstack

import (
	"net/http"
	"strings"
)

func (a *api) serveTags(k *collection) {
	serve := func(method, path string, act func(c *call, d doc) reply) {
		a.neutron(method, k.path+"/{id}/tags"+path, "standard-attr-tag", func(c *call) reply {
			c.needExtension(k.extension)
			if method == http.MethodGet {
				return act(c, c.find(k.kind, c.path("id")))
			}
			d := c.findOwn(k.kind, "update")
			// The tagging controller crashes on If-Match, and concurrent writers deadlock.
			if revisionHeader.MatchString(c.request.Header.Get("If-Match")) || c.random.Float64() < c.options.TagDeadlockRate {
				crash()
			}
			return act(c, d)
		})
	}
	serveCommonTags(serve, (*call).revise)
	serve("PUT", "", func(c *call, d doc) reply {
		body := c.body()
		refuseProblem(listOf(isLabel)(body["tags"]))
		if len(distinct(body.texts("tags"))) != len(body.texts("tags")) {
			invalidInput("Duplicate items in the list: '%s'", strings.Join(body.texts("tags"), ", "))
		}
		c.checkTagCount(d, body.texts("tags"))
		c.revise(d, doc{"tags": addTags(nil, body.texts("tags")...)})
		return ok(body.only("tags"))
	})
	serve("PUT", "/{tag}", func(c *call, d doc) reply {
		refuseProblem(isLabel(c.path("tag")))
		c.checkTagCount(d, append(d.texts("tags"), c.path("tag")))
		if !containsFold(d.texts("tags"), c.path("tag")) {
			c.revise(d, doc{"tags": addTags(d.texts("tags"), c.path("tag"))})
		}
		return reply{status: http.StatusCreated}
	})
}

// serveCommonTags serves the calls that Neutron and Nova answer alike: all but those that add tags.
func serveCommonTags(serve func(method, path string, act func(*call, doc) reply), write func(c *call, d, changes doc) doc) {
	serve("GET", "", func(c *call, d doc) reply { return ok(c.show(d).only("tags")) })
	serve("DELETE", "", func(c *call, d doc) reply {
		write(c, d, doc{"tags": none})
		return noContent
	})
	serve("GET", "/{tag}", func(c *call, d doc) reply {
		withoutTag(d, c.path("tag"))
		return noContent
	})
	serve("DELETE", "/{tag}", func(c *call, d doc) reply {
		write(c, d, doc{"tags": withoutTag(d, c.path("tag"))})
		return noContent
	})
}

const maxNeutronTags = 50

// checkTagCount applies a limit that Zed does not have.
func (c *call) checkTagCount(d doc, tags []string) {
	if c.options.isOVN() && len(distinct(tags)) > maxNeutronTags {
		badRequest(c.api.collections[d.kind()].plural, "The number of tags exceed the per-resource limit of %d", maxNeutronTags)
	}
}

// addTags silently skips a tag that differs from one already there only in case.
func addTags(tags []string, added ...string) []string {
	for _, tag := range added {
		if !containsFold(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// withoutTag refuses a tag that the resource lacks.
func withoutTag(d doc, tag string) []string {
	if !containsFold(d.texts("tags"), tag) {
		refuseAs(http.StatusNotFound, "TagNotFound", "Tag %s could not be found.", tag)
	}
	return keep(d.texts("tags"), func(held string) bool { return !strings.EqualFold(held, tag) })
}
