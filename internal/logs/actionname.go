package logs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

const maxActionName = 60

// ActionName returns the id of an action that has been read or, if it has none,
// its features. Too many are cut short, and followed by their hash.
func ActionName(action ballast.Action) string {
	if action.ID != "" {
		return action.ID
	}
	set, _ := feature.Freeze(action.Features) // the reader has checked them
	labels := make([]string, len(set.Items()))
	for i, item := range set.Items() {
		labels[i] = item.Label()
		if item.Value != 1 {
			labels[i] += fmt.Sprintf(":%v", item.Value)
		}
	}
	slices.Sort(labels)
	name := strings.Join(labels, " ")
	if len(name) > maxActionName {
		return fmt.Sprintf("%.*s… #%06x", maxActionName/2, name, feature.Hash(name)>>40)
	}
	return name
}
