package dashboard

import (
	"context"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/service"
)

const (
	// The model is asked about the decisions in so many entries of the log, which
	// are read in batches, until it has scored so many actions and features.
	opinionEntries, opinionBatch = 1000, 100
	opinionActions               = 20_000
	opinionFeatures              = 10 * opinionActions
	// shownSlots is how many slots of a slate it is asked about.
	shownSlots = 12
)

// opinion is what the model now expects of each action that a decision offered.
type opinion struct {
	context *feature.Set
	actions []ballast.Action
	// turns has the slots in the order of their filling, or the one choice.
	turns  []turn
	chosen int  // in the first turn
	own    bool // the bandit chose it, and no rollback has undone that
}

// turn is the choice for one slot, where the model has its way in those before.
type turn struct {
	slot   int
	means  []float64 // net of costs
	closed []int     // the actions that are taken or excluded
}

// opinions are those on the newest finished decisions, newest first. Learning
// goes on between them.
func (d Dashboard) opinions(ctx context.Context, s *service.Status) (opinions []opinion, err error) {
	var sequences []int64
	for sequence := s.Head; sequence >= max(s.Head-opinionEntries+1, s.Oldest); sequence-- {
		sequences = append(sequences, sequence)
	}
	met, actions, features := map[string]bool{}, 0, 0
	for batch := range slices.Chunk(sequences, opinionBatch) {
		lines, err := d.Service.Sample(ctx, s.Name, batch)
		if err != nil {
			return nil, err
		}
		for i := range lines {
			if met[lines[i].ID] { // by way of a correction
				continue
			}
			met[lines[i].ID] = true
			o, err := d.opinion(ctx, s, &lines[i])
			if err != nil {
				return nil, err
			} else if len(o.turns) == 0 {
				continue
			}
			opinions = append(opinions, o)
			actions, features = actions+len(o.turns)*len(o.actions), features+len(o.turns)*len(o.context.Items())
			if actions >= opinionActions || features >= opinionFeatures {
				return opinions, nil
			}
		}
	}
	return opinions, nil
}

// opinion has no turns if the model cannot be asked about the decision.
func (d Dashboard) opinion(ctx context.Context, s *service.Status, line *service.Logged) (opinion, error) {
	o, questions := questionsOf(line)
	var taken []int
	for _, q := range questions {
		means, err := d.Service.Estimate(ctx, s.Name, q.context, o.actions)
		if means == nil {
			return opinion{}, err
		}
		netOfCosts(s, o.actions, means)
		t := turn{q.slot, means, slices.Concat(taken, q.excluded)}
		o.turns, taken = append(o.turns, t), append(taken, t.best(s.Minimize))
	}
	return o, nil
}

// question is what the model is asked for one slot.
type question struct {
	slot     int
	context  *feature.Set
	excluded []int
}

// questionsOf has none for a decision that is past the present limits.
func questionsOf(line *service.Logged) (o opinion, questions []question) {
	o = opinion{actions: line.Actions, chosen: line.Chosen, own: !line.HeldOut && !line.Undone}
	var err error
	o.context, err = feature.Freeze(line.Context)
	if err == nil && line.Range != nil {
		o.actions, err = line.Range.Bands()
	}
	switch {
	case err != nil:
		return o, nil
	case line.Slots == nil:
		return o, []question{{context: o.context}}
	}
	order := line.Order()
	o.chosen = line.Slots[order[0]].Index
	for _, slot := range order[:min(len(order), shownSlots)] {
		context, err := line.Filled.Context(o.context, slot)
		if err != nil {
			return o, nil
		}
		questions = append(questions, question{slot, context, line.Slots[slot].Excluded})
	}
	return o, questions
}

// scores are the higher the better. Every action that is closed has one below
// the worst of the others.
func (t turn) scores(minimize bool) []float64 {
	scores := slices.Clone(t.means)
	if minimize {
		for i := range scores {
			scores[i] = -scores[i]
		}
	}
	below := 2*slices.Min(scores) - slices.Max(scores)
	for _, i := range t.closed {
		scores[i] = below
	}
	return scores
}

func (t turn) best(minimize bool) int {
	scores := t.scores(minimize)
	return slices.Index(scores, slices.Max(scores))
}

// onOffer returns, in order, the ids of the actions that half of the newest
// hundred decisions offered, and the run of decisions since all those were first on offer.
func onOffer(opinions []opinion) (ids []string, run []opinion) {
	newest := min(len(opinions), 100)
	offers, oldest := map[string]int{}, map[string]int{}
	for n, o := range opinions {
		for _, a := range o.actions {
			oldest[a.ID] = n
			if n < newest {
				offers[a.ID]++
			}
		}
	}
	length := len(opinions)
	for id, count := range offers {
		if id != "" && 2*count >= newest {
			ids, length = append(ids, id), min(length, oldest[id]+1)
		}
	}
	slices.Sort(ids)
	return ids, opinions[:length]
}
