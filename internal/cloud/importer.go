package cloud

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/berth/berth/api/v1alpha1"
)

// Importer describes existing resources as objects.
type Importer interface {
	// Import returns objects that adopt what the selectors match, one resource
	// each, and that plan to no change but the mark. It writes nothing.
	Import(ctx context.Context, selectors []Selector) ([]v1alpha1.Object, error)
}

// Names makes distinct object or part names out of cloud names of any spelling.
type Names map[string]bool

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// For returns an unused DNS label of at most limit characters. The fallback serves when nothing of the name is left.
func (n Names) For(cloudName, fallback string, limit int) string {
	base := cmp.Or(strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(cloudName), "-"), "-"), fallback)
	for count := 1; ; count++ {
		suffix := ""
		if count > 1 {
			suffix = "-" + strconv.Itoa(count)
		}
		if name := strings.TrimRight(base[:min(len(base), limit-len(suffix))], "-") + suffix; !n[name] {
			n[name] = true
			return name
		}
	}
}
