package analysis

import (
	"context"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/allocate"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// pricedRows is how many of the held rows prices are found on.
const pricedRows = 2500

// net takes the cost of an event's action off its reward.
func (c Config) net(e *logs.Event) {
	if cost := c.Costs[e.Action.ID]; c.Minimize {
		e.Reward += cost
	} else {
		e.Reward -= cost
	}
}

// fitSpending finds what the curve and the limits need, once the design has its models.
func (d *dataset) fitSpending(ctx context.Context, fit *Fit, priced []accumulate.Row) (err error) {
	design := fit.Design
	fit.constraints = d.config.Constraints
	if design.Spending != nil && d.config.Curve {
		fit.ladders, err = design.Ladders(d.config.Constraints, priced)
	}
	if err != nil || !design.IsLimited() {
		return err
	}
	demand, seen, weight := design.NewDemand(), 0, 0.0
	err = d.each(ctx, design, func(r *accumulate.Row) error {
		if seen == SampleRows {
			return errEnough
		}
		seen, weight = seen+1, weight+r.Weight
		return demand.Add(r)
	})
	if err != nil {
		return err
	}
	fit.Decisions = weight * float64(max(d.survey.Rows, d.config.WholeRows)) / float64(seen)
	each := d.config.Scaled(1 / fit.Decisions)
	if err := demand.Ration(each); err != nil {
		return err
	}
	return design.FindPrices(each, priced)
}

// rationed is a contender within limits. As in `ballast predict`, it does not explore.
type rationed struct {
	ballast.Policy
	stream *allocate.Stream
	sign   float64
	costs  map[string]float64 // those that its estimates do not allow for
}

// ration keeps a contender within the limits, if there are any.
func (c Config) ration(contender Contender, policy ballast.Policy, fit *Fit) ballast.Policy {
	if !fit.Design.IsLimited() {
		return policy
	}
	r := rationed{Policy: policy, stream: allocate.NewStream(c.Constraints, fit.Decisions), sign: fit.Design.Oriented(1)}
	if contender.Frozen { // a learner learns rewards that are net already
		r.costs = c.Costs
	}
	return r
}

func (r rationed) Probabilities(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	worth, err := r.Estimate(context, actions)
	if err != nil {
		return nil, err
	}
	ids, probabilities := make([]string, len(actions)), make([]float64, len(actions))
	for i, action := range actions {
		ids[i], worth[i] = action.ID, r.sign*worth[i]-r.costs[action.ID]
	}
	probabilities[r.stream.Choose(ids, worth)] = 1
	return probabilities, nil
}
