package predict

import (
	"errors"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/core/draw"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/slate"
)

// Decider answers rows one at a time. It is not safe for concurrent use.
type Decider struct {
	Model  catalog.Model
	Greedy bool
	Costs  map[string]float64 // unless Greedy, the model must know them too
	Slots  int                // 0 for one action
	Scores bool
	// Baseline is the id that lifts are over. If empty, they are over each row's first action.
	Baseline string
	Random   draw.Stream
}

var errNoActions = errors.New("it lists no actions, and the model names none: give --actions")

// Decide chooses among d's actions.
func (p *Decider) Decide(context *feature.Set, d *Decision) (err error) {
	if len(d.Actions) == 0 {
		return errNoActions
	}
	if p.Slots > 0 {
		return p.decideSlate(context, d)
	}
	if d.Probabilities, err = p.weigh(context, d.Actions); err != nil {
		return err
	}
	d.Index = draw.Pick(d.Probabilities, p.Random.Float64())
	return p.score(context, d)
}

// Appraise does all but choose, and returns each action's estimate net of its
// cost, with the sign that makes higher better.
func (p *Decider) Appraise(context *feature.Set, d *Decision) (worth []float64, err error) {
	if len(d.Actions) == 0 {
		return nil, errNoActions
	}
	if worth, err = p.greedy().worth(context, d.Actions); err != nil {
		return nil, err
	}
	return worth, p.score(context, d)
}

func (p *Decider) greedy() Greedy { return Greedy{p.Model.Policy, p.Model.Minimize, p.Costs} }

func (p *Decider) weigh(context ballast.Context, actions []ballast.Action) ([]float64, error) {
	if p.Greedy {
		return p.greedy().Probabilities(context, actions)
	}
	return p.Model.Policy.Probabilities(context, actions)
}

func (p *Decider) decideSlate(context *feature.Set, d *Decision) error {
	if err := slate.Check(p.Slots, len(d.Actions)); err != nil {
		return err
	}
	choices, err := slate.Fill(d.Actions, slate.Order(p.Model.Policy, p.Slots), p.Random.Float64, func(slot int, left []ballast.Action, _ []int) ([]float64, error) {
		return p.weigh(slate.Context(context, slot), left)
	})
	if err != nil {
		return err
	}
	slots := make([]Decision, len(choices))
	for i, choice := range choices {
		slots[i] = *d
		slots[i].Index, slots[i].Probabilities = choice.Index, choice.Probabilities
		if err := p.score(slate.Context(context, i), &slots[i]); err != nil {
			return err
		}
	}
	*d = slots[0]
	d.Slate = slots
	return nil
}
