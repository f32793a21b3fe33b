package openstack

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strings"
)

func (a *api) serveGlance() {
	const path = " /image/v2/images"
	a.serveVersions("/image", "v2", http.StatusMultipleChoices, func(*Options) doc { return doc{"id": "v2.15"} })
	find := func(c *call) doc {
		image := c.get("image", c.path("id"))
		if image == nil || !c.seesImage(image) {
			refuse(http.StatusNotFound, "No image found with ID %s", c.path("id"))
		}
		return image
	}
	findOwn := func(c *call) doc {
		image := find(c)
		if !c.user.admin && image.text("owner") != c.user.project {
			refuse(http.StatusForbidden, "You are not permitted to modify this image.")
		}
		return image
	}
	a.handle("GET"+path, listImages)
	a.handle("GET"+path+"/{id}", func(c *call) reply { return ok(c.show(find(c))) })
	a.handle("POST"+path, func(c *call) reply {
		input := c.body().only("name", "tags", "visibility", "disk_format", "container_format", "min_ram", "min_disk", foreignTrait)
		return reply{http.StatusCreated, c.show(c.addImage(input))}
	})
	a.handle("PUT"+path+"/{id}/file", func(c *call) reply {
		c.set(findOwn(c), doc{"status": "active", "size": len(c.payload)})
		return noContent
	})
	a.handle("DELETE"+path+"/{id}", func(c *call) reply {
		c.drop(findOwn(c))
		return noContent
	})
}

func (c *call) seesImage(image doc) bool {
	return c.user.admin || image.text("visibility") == "public" || image.text("owner") == c.user.project
}

func (c *call) addImage(input doc) doc {
	return c.add("image", doc{
		"id": c.newID(), "owner": c.user.project, "name": nil, "status": "queued", "visibility": "shared", "tags": none,
		"disk_format": "raw", "container_format": "bare", "size": nil, "min_ram": 0, "min_disk": 0, "protected": false,
		"os_hidden": false, "created_at": c.timestamp(), "updated_at": c.timestamp(),
	}.with(input))
}

// filterValues takes whatever precedes the first colon for an operator, even in a name.
func filterValues(filter string) []string {
	operator, operand, hasOperator := strings.Cut(filter, ":")
	switch {
	case !hasOperator:
		return []string{filter}
	case operator == "eq":
		return []string{operand}
	case operator != "in":
		refuse(http.StatusBadRequest, "Unable to filter by unknown operator '%s'.", operator)
	}
	values, err := csv.NewReader(strings.NewReader(operand)).Read()
	if err != nil && operand != "" {
		refuse(http.StatusBadRequest, "Invalid filter value %s.", operand)
	}
	return values
}

func listImages(c *call) reply {
	query := c.query()
	accepted := map[string][]string{"owner": {query.Get("owner")}}
	for _, name := range []string{"id", "name", "status"} {
		accepted[name] = filterValues(query.Get(name))
	}
	found, next := c.page("image", c.table("image").ids, func(d doc) bool {
		differs := func(name string) bool { return query.Has(name) && !containsFold(accepted[name], d.text(name)) }
		isMissing := func(tag string) bool { return !containsFold(d.texts("tags"), tag) }
		return c.seesImage(d) && !slices.ContainsFunc([]string{"id", "name", "status", "owner"}, differs) &&
			!slices.ContainsFunc(query["tag"], isMissing)
	})
	body := doc{"images": collect(found, c.show), "first": "/v2/images", "schema": "/v2/schemas/images"}
	// Glance's link is relative to the service, even behind a path prefix.
	if next != "" {
		body["next"] = strings.TrimPrefix(next, c.baseURL()+"/image")
	}
	return ok(body)
}

// foreignTrait is the one property of an image that is kept. No host has the trait, so none takes an image that requires it.
const foreignTrait = "trait:HW_CPU_AARCH64_AES"
