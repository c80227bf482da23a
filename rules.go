package ballast

import "github.com/ballast-bandits/ballast/internal/core/feature"

// Rules say what the values of a context mean to one model, and are saved with
// it. After SetCategorical("zip"), the number 94107 under that name is the same
// category as "94107". The command train sets the names that it finds.
type Rules = feature.Rules

// Rules returns the bandit's own rules.
func (b *Bandit) Rules() *Rules { return &b.rules }
