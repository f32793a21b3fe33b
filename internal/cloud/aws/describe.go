package aws

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/berth/berth/internal/cloud"
)

// pageSize is the largest page that most Describe actions give.
const pageSize int32 = 1000

// byNameTag is the filter for the name of a resource that has none of its own.
const byNameTag = "tag:" + nameTag

var wildcards = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)

// filters narrows a Describe by the named filters, where the action has them, and by tags.
func filters(selector cloud.Selector, byID, byName string) (list []types.Filter) {
	add := func(name, value string) {
		if name != "" && value != "" {
			list = append(list, types.Filter{Name: &name, Values: []string{wildcards.Replace(value)}})
		}
	}
	add(byID, selector.ID)
	add(byName, selector.Name)
	for _, text := range selector.Tags {
		key, value, _ := strings.Cut(text, "=")
		add("tag:"+key, value)
	}
	return list
}

type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

// everyPage returns the items of all pages, or none.
func everyPage[Page, Options, Item any](ctx context.Context, pages paginator[Page, Options], items func(*Page) []Item) (all []Item, err error) {
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}
