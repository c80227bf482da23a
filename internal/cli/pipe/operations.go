package pipe

import (
	"errors"
	"fmt"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/cli/predict"
	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

var errUnknown = errors.New("it is not part of the protocol")

// choice is a decision without what the caller has already.
type choice struct {
	Index         int    `json:"index"`
	Probabilities []byte `json:"probabilities"`
}

func (r *request) run(model catalog.Model) (any, error) {
	switch policy := model.Policy; r.op {
	case "decide":
		d, err := policy.Decide(r.context, r.actions)
		return choice{d.Index, pack(d.Probabilities)}, err
	case "learn":
		return nil, policy.Learn(r.outcome)
	case "probabilities":
		return policy.Probabilities(r.context, r.actions)
	case "scores":
		scores, err := predict.Scores(policy, r.context, r.actions)
		rows := make([][3]stats.Number, len(scores))
		for i, s := range scores {
			rows[i] = [3]stats.Number{stats.Number(s.Mean), stats.Number(s.Low), stats.Number(s.High)}
		}
		return rows, err
	case "save":
		return nil, ballast.SaveFile(r.text, policy)
	case "reseed":
		policy.(draw.Reseeder).Reseed(r.seed)
		return nil, nil
	case "describe":
		return map[string]any{"policy": model.Name, "minimize": model.Minimize}, nil
	}
	bandit, ok := model.Policy.(*ballast.Bandit)
	if !ok {
		return nil, fmt.Errorf("%s needs the default policy, and this model's is %s", r.op, model.Name)
	}
	return r.runOnDefault(bandit)
}

func (r *request) runOnDefault(bandit *ballast.Bandit) (any, error) {
	switch r.op {
	case "decide_slate":
		slate, err := bandit.DecideSlate(r.context, r.actions, r.slots)
		choices := make([]choice, len(slate))
		for i, d := range slate {
			choices[i] = choice{d.Index, pack(d.Probabilities)}
		}
		return choices, err
	case "decide_amount":
		d, err := bandit.DecideAmount(r.context, r.amounts)
		return map[string]any{"amount": d.Amount, "probability": d.Probability, "action": d.Band.Action}, err
	case "revise":
		return nil, bandit.Revise(r.outcome, r.revised)
	case "summary":
		return bandit.Summary(), nil
	case "set_costs":
		return nil, bandit.SetCosts(r.costs)
	case "set_limits":
		return nil, bandit.SetLimits(r.limits)
	case "costs":
		return bandit.Costs(), nil
	case "limits":
		return bandit.Limits(), nil
	case "left":
		return bandit.Left(), nil
	case "slot_weights":
		return bandit.SlotWeights(), nil
	}
	return nil, fmt.Errorf("operation %q: %w", r.op, errUnknown)
}
