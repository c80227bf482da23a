package accumulate

import (
	"slices"

	"github.com/ballast-bandits/ballast/internal/analysis/adjust"
)

// Scorer completes rows: it predicts their outcomes out of fold, and plays the
// policies on them. It is not safe for concurrent use, but a design may have many.
type Scorer struct {
	design     *Design
	candidates int
	input      adjust.Input
	means      []float64 // of one fold and outcome
	even       []float64
}

// NewScorer returns a scorer for a design that has its models.
func (d *Design) NewScorer() *Scorer {
	return &Scorer{design: d, candidates: d.Survey.Candidates(), means: make([]float64, len(d.Survey.Fixed)+1)}
}

// Score completes a row.
func (s *Scorer) Score(r *Row) error {
	d, outcomes := s.design, len(r.Outcomes)
	d.Encoder.Encode(r.Context, &s.input)
	space := make([]float64, (len(s.means)+2)*outcomes)
	r.personal.Direct, r.rival.Direct, r.means = space[:outcomes], space[outcomes:2*outcomes], space[2*outcomes:]
	shares := d.Folding.shares(r)
	var favourites [adjust.Folds]int
	for fold, share := range shares {
		for o := 0; o < outcomes && share > 0; o++ {
			s.predict(o, fold)
			for a, mean := range s.means {
				r.means[a*outcomes+o] += share * mean
			}
			if o == 0 {
				favourites[fold] = s.choose(r, fold, share)
			}
		}
	}
	for fold, share := range shares {
		if share > 0 && s.candidates > 0 {
			r.personal.add(share, r.Always(favourites[fold]))
			r.rival.add(share, d.always(r, d.Rivals[fold]))
		}
	}
	return s.play(r)
}

// predict sets the means of an outcome by one fold's model, for the input.
func (s *Scorer) predict(outcome, fold int) {
	d := s.design
	d.Models[outcome].Predict(s.means, &s.input, fold)
	for a := 0; a < len(s.means) && outcome == 0 && d.Spending != nil; a++ {
		s.means[a] -= d.Cost(a)
	}
}

// choose returns the fixed action that a fold would give by the latest means,
// within any limits.
func (s *Scorer) choose(r *Row, fold int, share float64) int {
	d := s.design
	if d.Spending != nil {
		a := s.appraise(r, fold, share)
		r.Appraisals = append(r.Appraisals, a)
		if d.IsLimited() {
			return a.Fixed[d.Spending.Prices[fold].Choose(r.Key(), a.IDs, a.Worth)]
		}
	}
	return s.favourite(r, d.Rivals[fold])
}

// favourite returns the fixed action with the best of the latest means. The
// rival wins a tie.
func (s *Scorer) favourite(r *Row, rival int) int {
	d, best := s.design, rival
	for a := range s.candidates {
		if d.Tries(r, a) && (d.Oriented(s.means[a]-s.means[best]) > 0 || !d.Tries(r, best)) {
			best = a
		}
	}
	return best
}

func (s *Scorer) play(r *Row) error {
	d := s.design
	if size := len(r.Offer.Actions); len(s.even) != size {
		s.even = slices.Repeat([]float64{1 / float64(size)}, size)
	}
	others := d.Policies[firstFixed+len(d.Survey.Fixed):]
	r.plays = append(make([]Play, 0, 1+len(others)), d.mixed(r, int(Uniform), s.even))
	for i, policy := range others {
		var p Play
		switch {
		case policy.Kind == Target:
			var err error
			if p, err = d.target(r, len(d.Policies)-len(others)+i); err != nil {
				return err
			}
		case r.Contended != nil && r.Contended[policy.Index] != nil:
			p = r.Mixed(r.Contended[policy.Index])
		}
		r.plays = append(r.plays, p)
	}
	return nil
}

// meanWithin returns the latest mean of a fixed policy, within any limits.
func (s *Scorer) meanWithin(fixed int) float64 {
	if kept := s.design.kept(firstFixed + fixed); kept != nil {
		return kept[fixed]*s.means[fixed] + (1-kept[fixed])*s.means[s.design.Spending.Spare]
	}
	return s.means[fixed]
}

// ChooseRivals gives each fold the fixed action that its model rates highest on
// average, over some of the sample. It looks at contexts and offers, and at no reward.
func (d *Design) ChooseRivals(rows []Row) {
	s := d.NewScorer()
	var gains [adjust.Folds][]float64
	for fold := range gains {
		gains[fold] = make([]float64, s.candidates)
	}
	for i := range rows {
		r := &rows[i]
		d.Encoder.Encode(r.Context, &s.input)
		for fold := range gains {
			s.predict(0, fold)
			for a := range s.candidates {
				if r.Offer.has[a] {
					gains[fold][a] += d.Oriented(s.meanWithin(a) - s.means[r.Played])
				}
			}
		}
	}
	everywhere := func(a int) bool { return d.Survey.Strata.HasEverywhere(d.Survey.FixedAction(a)) }
	for fold := range gains {
		best := 0
		for a, gain := range gains[fold] {
			if everywhere(a) && (gain > gains[fold][best] || !everywhere(best)) {
				best = a
			}
		}
		d.Rivals[fold] = best
	}
}
