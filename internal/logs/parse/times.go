package parse

import (
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// ReadTimes returns a context in which text that spells a time is that time, as
// it is to a model. Categorical features keep their text, for people to read.
func (s *Selection) ReadTimes(context *feature.Set) *feature.Set {
	items := context.Items()
	first := 0
	for first < len(items) && !s.isTime(&items[first]) {
		first++
	}
	if first == len(items) {
		return context
	}
	s.builder.Reset()
	for _, item := range items {
		if s.isTime(&item) {
			item, _ = item.AsTime()
		}
		PutBack(&s.builder, item)
	}
	return s.builder.Set()
}

func (s *Selection) isTime(item *feature.Item) bool {
	if item.Value != 1 || s.options.Rules.Former() {
		return false
	}
	time, ok := item.AsTime()
	return ok && !s.options.Rules.IsCategorical(time.Name) &&
		!slices.ContainsFunc(s.options.Categorical, func(name string) bool { return Covers(name, time.Name) })
}
