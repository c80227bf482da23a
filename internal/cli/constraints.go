package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
)

// constraintFlags say what actions cost, and how much of them there is.
type constraintFlags struct {
	costs, shares []string
	budget        float64
}

func (f *constraintFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.costs, "cost", nil, "what an action costs in the reward's unit, as `ACTION=5`; may be repeated")
	flags.StringArrayVar(&f.shares, "max-share", nil, "the most rows that may get an action, as `ACTION=0.2`; may be repeated")
	flags.Float64Var(&f.budget, "budget", 0, "the most that all rows' costs may add up to")
}

// parse returns the constraints, with the flags' in place of any that c has for the same action.
func (f *constraintFlags) parse(cmd *cobra.Command, c allocate.Constraints) (_ allocate.Constraints, err error) {
	if c.Costs, err = parseByAction("cost", f.costs, c.Costs); err != nil {
		return c, err
	}
	if c.Shares, err = parseByAction("max-share", f.shares, c.Shares); err != nil {
		return c, err
	}
	if cmd.Flags().Changed("budget") {
		if len(c.Costs) == 0 {
			return c, usagef("--budget bounds the sum of the costs, and there are none: give --cost ACTION=5")
		}
		c.Budget = &f.budget
	}
	if err := c.Check(); err != nil {
		return c, usagef("%w", err)
	}
	return c, nil
}

// parseByAction adds values such as "coupon=5" to a map, which may be nil. An id may hold any character.
func parseByAction(flag string, texts []string, values map[string]float64) (map[string]float64, error) {
	var given []string
	for _, text := range texts {
		at := strings.LastIndexByte(text, '=')
		value, err := strconv.ParseFloat(strings.TrimSpace(text[at+1:]), 64)
		id := strings.TrimSpace(text[:max(at, 0)])
		switch {
		case id == "" || err != nil:
			return nil, usagef("--%s is %q: write an action's id, = and a number, such as coupon=0.2", flag, text)
		case slices.Contains(given, id):
			return nil, usagef("--%s is given twice for %q", flag, id)
		case values == nil:
			values = map[string]float64{}
		}
		values[id], given = value, append(given, id)
	}
	return values, nil
}

// constraintsOf returns a model's own costs and limits, with what is left of its counts.
func constraintsOf(policy ballast.Policy) allocate.Constraints {
	bandit, ok := policy.(*ballast.Bandit)
	if !ok {
		return allocate.Constraints{}
	}
	own := allocate.Constraints{Costs: bandit.Costs(), Shares: map[string]float64{}, Counts: bandit.Left()}
	for id, limit := range bandit.Limits() {
		if limit.Share > 0 {
			own.Shares[id] = limit.Share
		}
	}
	return own
}

// keepOnlyCosts has a model explore by these costs, if it can, and pace nothing:
// a command keeps to the limits over all its rows at once.
func keepOnlyCosts(policy ballast.Policy, costs map[string]float64) error {
	if bandit, ok := policy.(*ballast.Bandit); ok {
		return errors.Join(bandit.SetLimits(nil), bandit.SetCosts(costs))
	}
	return nil
}
