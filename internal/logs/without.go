package logs

import (
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Without returns a context less the named features. It uses b as working space.
func Without(context *feature.Set, names []string, b *feature.Builder) *feature.Set {
	b.Reset()
	for _, item := range context.Items() {
		if name, _, _ := strings.Cut(item.Name, "="); !slices.Contains(names, name) && !slices.Contains(names, item.Name) {
			parse.PutBack(b, item)
		}
	}
	return b.Set()
}
