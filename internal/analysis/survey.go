package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/slate"
	"github.com/ballast-bandits/ballast/internal/stats"
)

const (
	// maxTallies bounds the distinct actions that are counted, and maxFixed
	// those that are scored as fixed policies.
	maxTallies = 50_000
	maxFixed   = 1000
	// minOffers is how often an action must be on offer for its observed share
	// to stand for its probability, where the offer varies.
	minOffers = 20
)

// tally counts what a log did with one action.
type tally struct {
	name            string
	hasID           bool
	offered, played int
	// The weight of the rows that list it and have no probability, and of
	// those of them that chose it.
	blindOffered, blindPlayed float64
	// blindImplied is the weight of such rows that list nothing, and chose it.
	blindImplied float64
	implied      int // its position among the implied actions, or -1
	fixed        int // its position among the fixed policies, or -1
}

// survey is what the first pass over a log finds.
type survey struct {
	rows, blindRows int // all, and those without a probability
	slotRows        [slate.MaxSlots]int
	clustered       bool
	tail            stats.TailSketch
	rewards         rewardSummary
	// The range of the logged probabilities.
	leastProbability, mostProbability float64
	// runs counts the stretches of rows that have one action, and last is the latest's.
	runs int
	last *tally

	tallies map[uint64]*tally
	order   []*tally // as they were met
	// implied are the actions on offer where a row does not list them.
	implied        []ballast.Action
	impliedTallies []*tally
	blindImplied   float64
	strata         strata

	lastOffer   []ballast.Action
	lastTallies []*tally
	builder     feature.Builder
}

func newSurvey(strataNames []string) *survey {
	return &survey{tallies: map[uint64]*tally{}, leastProbability: 1, strata: strata{names: strataNames, met: make([]bool, len(strataNames))}}
}

func (s *survey) add(e *logs.Event) error {
	s.rows++
	if slot, ok := slate.Of(e.Context.Items()); ok {
		s.slotRows[slot]++
	}
	s.clustered = s.clustered || e.Cluster != 0
	s.tail.Add(e.Reward, e.Line)
	s.rewards.add(e.Reward)
	blind := 0.0
	if e.Probability == 0 {
		blind = cmp.Or(e.Weight, 1)
		s.blindRows++
	} else {
		s.leastProbability, s.mostProbability = min(s.leastProbability, e.Probability), max(s.mostProbability, e.Probability)
	}
	if e.Actions == nil {
		return cmp.Or(s.addImplied(e.Action, blind), s.strata.add(e, s.last))
	}
	for i, t := range s.talliesOf(e.Actions) {
		if t == nil {
			continue
		}
		if t.offered, t.blindOffered = t.offered+1, t.blindOffered+blind; i == e.Chosen {
			t.blindPlayed += blind
			s.countPlay(t)
		}
	}
	return s.strata.add(e, s.lastTallies[e.Chosen])
}

func (s *survey) countPlay(t *tally) {
	if t.played++; t != s.last {
		s.runs, s.last = s.runs+1, t
	}
}

func (s *survey) isSortedByAction() bool { return s.runs <= len(s.order) }

// isAdaptive reports whether the logged probabilities differ as widely as a
// bandit's do, so that some choices may be all but unseen.
func (s *survey) isAdaptive() bool { return s.mostProbability > 20*s.leastProbability }

// offers reports whether some row offers an action of this name.
func (s *survey) offers(name string) bool {
	return s.tallies[feature.Hash(name)] != nil || slices.ContainsFunc(s.order, func(t *tally) bool { return sameName(t.name, name) })
}

func (s *survey) addImplied(action ballast.Action, blind float64) error {
	t := s.tallyOf(action)
	if t == nil || t.implied < 0 && len(s.implied) == ballast.MaxActions {
		return fmt.Errorf("the log has more distinct actions than the limit of %d: does --action name the right column?", ballast.MaxActions)
	}
	if t.implied < 0 {
		t.implied, s.implied, s.impliedTallies = len(s.implied), append(s.implied, action), append(s.impliedTallies, t)
	}
	s.countPlay(t)
	t.blindImplied += blind
	s.blindImplied += blind
	return nil
}

// talliesOf returns each action's tally, or nil for one past the bound. The
// slice is valid until the next call.
func (s *survey) talliesOf(actions []ballast.Action) []*tally {
	if len(actions) != len(s.lastOffer) || &actions[0] != &s.lastOffer[0] {
		s.lastOffer, s.lastTallies = actions, s.lastTallies[:0]
		for _, action := range actions {
			s.lastTallies = append(s.lastTallies, s.tallyOf(action))
		}
	}
	return s.lastTallies
}

// tallyOf knows an action by its id or, if it has none, by its features.
func (s *survey) tallyOf(action ballast.Action) *tally {
	key := feature.Hash(action.ID)
	if action.ID == "" {
		items, _ := s.builder.Flatten(action.Features) // the reader has checked them
		for _, item := range items {
			key = feature.Cross(feature.Cross(key, item.Key), math.Float64bits(item.Value))
		}
	}
	t := s.tallies[key]
	if t == nil && len(s.tallies) < maxTallies {
		t = &tally{name: logs.ActionName(action), hasID: action.ID != "", implied: -1, fixed: -1}
		s.tallies[key], s.order = t, append(s.order, t)
	}
	return t
}

// offer is the actions that a row chose among.
type offer struct {
	actions     []ballast.Action
	tallies     []*tally // valid until the next offer
	chosen      int
	probability float64 // as logged, or else assumed
}

func (s *survey) offer(e *logs.Event) offer {
	if e.Actions == nil {
		t := s.tallyOf(e.Action)
		return offer{s.implied, s.impliedTallies, t.implied, cmp.Or(e.Probability, s.strata.share(e, t), t.blindImplied/s.blindImplied)}
	}
	tallies := s.talliesOf(e.Actions)
	probability := cmp.Or(e.Probability, s.strata.share(e, tallies[e.Chosen]))
	if t := tallies[e.Chosen]; probability == 0 && t != nil && t.offered >= minOffers {
		probability = t.blindPlayed / t.blindOffered
	}
	return offer{e.Actions, tallies, e.Chosen, cmp.Or(probability, 1/float64(len(tallies)))}
}

// chooseFixed returns the actions to score as fixed policies, the most played
// first, and how many others there are.
func (s *survey) chooseFixed() (fixed []*tally, others int) {
	for _, t := range s.order {
		if t.played > 0 && (t.hasID || t.offered > 1) {
			fixed = append(fixed, t)
		}
	}
	slices.SortStableFunc(fixed, func(a, b *tally) int { return b.played - a.played })
	kept := min(len(fixed), maxFixed)
	for kept > maxFixed/10 && fixed[kept-1].played < stats.MinEffectiveRows { // each costs time, and would get no verdict
		kept--
	}
	fixed, others = fixed[:kept], len(fixed)-kept
	for i, t := range fixed {
		t.fixed = i
	}
	return fixed, others
}
