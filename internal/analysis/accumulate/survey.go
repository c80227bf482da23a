package accumulate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// maxActions bounds the distinct actions that are counted, and maxFixed those
// that are scored as fixed policies.
const maxActions, maxFixed = 50_000, 1000

// Action counts what a log did with one action.
type Action struct {
	Name            string
	HasID           bool
	Offered, Played int
	Total           float64 // of its rewards
	// The range of its logged probabilities.
	Least, Most float64
	// The weight of the rows that list it and have no probability, and of
	// those of them that chose it.
	BlindOffered, BlindPlayed float64
	// BlindImplied is the weight of such rows that list nothing, and chose it.
	BlindImplied float64
	// Its position among the survey's Actions, and among its Implied and Fixed or else -1.
	Number, Implied, Fixed int
}

// Survey is what must be known of a log before a row can be scored: its actions,
// and the shares that stand in for missing probabilities.
type Survey struct {
	Rows, BlindRows int // all, and those without a probability
	// Runs counts the stretches of rows that have one action, and Rises and Falls
	// the rewards that are above and below the one before.
	Runs, Rises, Falls int

	Actions []*Action      // as they were met
	Numbers map[uint64]int // their positions, by key
	// Implied are the actions on offer where a row does not list them.
	Implied      []int
	BlindImplied float64
	Strata       Strata
	// Fixed are the actions to score as policies, the most played first. Unscored
	// counts the others. Finish sets both.
	Fixed    []int
	Unscored int

	lookup     lookup
	lastAction *Action
	lastReward float64
}

// NewSurvey starts a survey of a log that was randomised within the named features' values, if any.
func NewSurvey(strata []string) *Survey {
	return &Survey{Numbers: map[uint64]int{}, Strata: Strata{Names: strata, met: make([]bool, len(strata))}}
}

// lookup finds the actions of one offer after another.
type lookup struct {
	offered []ballast.Action
	found   []*Action
	builder feature.Builder
}

// key knows an action by its id or, if it has none, by its features.
func (l *lookup) key(action ballast.Action) uint64 {
	key := feature.Hash(action.ID)
	if action.ID == "" {
		items, _ := l.builder.Flatten(action.Features) // the reader has checked them
		key = hashItems(key, items)
	}
	return key
}

func hashItems(hash uint64, items []feature.Item) uint64 {
	for _, item := range items {
		hash = feature.Mix((hash + item.Key) ^ math.Float64bits(item.Value))
	}
	return hash
}

// update finds each action of an offer, unless it is the same as the last one.
func (l *lookup) update(offered []ballast.Action, find func(ballast.Action) *Action) (changed bool) {
	if len(offered) == len(l.offered) && &offered[0] == &l.offered[0] {
		return false
	}
	l.offered, l.found = offered, make([]*Action, len(offered))
	for i, action := range offered {
		l.found[i] = find(action)
	}
	return true
}

// Add takes in the next row.
func (s *Survey) Add(e *logs.Event) error {
	blind := 0.0
	if e.Probability == 0 {
		blind = cmp.Or(e.Weight, 1)
		s.BlindRows++
	}
	if e.Actions == nil {
		return s.addImplied(e, blind)
	}
	s.lookup.update(e.Actions, s.admit)
	for _, a := range s.lookup.found {
		if a != nil {
			a.Offered, a.BlindOffered = a.Offered+1, a.BlindOffered+blind
		}
	}
	played := s.lookup.found[e.Chosen]
	if played == nil {
		s.Rows++
		return nil
	}
	played.BlindPlayed += blind
	return s.addPlay(e, played)
}

func (s *Survey) addImplied(e *logs.Event, blind float64) error {
	a := s.admit(e.Action)
	if a == nil || a.Implied < 0 && len(s.Implied) == ballast.MaxActions {
		return fmt.Errorf("the log has more distinct actions than the limit of %d: does --action name the right column?", ballast.MaxActions)
	}
	if a.Implied < 0 {
		a.Implied, s.Implied = len(s.Implied), append(s.Implied, a.Number)
	}
	a.BlindImplied += blind
	s.BlindImplied += blind
	return s.addPlay(e, a)
}

func (s *Survey) addPlay(e *logs.Event, a *Action) error {
	a.Played, a.Total = a.Played+1, a.Total+e.Reward
	if e.Probability > 0 {
		a.Least, a.Most = min(a.Least, e.Probability), max(a.Most, e.Probability)
	}
	if a != s.lastAction {
		s.Runs++
	}
	if s.Rows > 0 && e.Reward > s.lastReward {
		s.Rises++
	} else if s.Rows > 0 && e.Reward < s.lastReward {
		s.Falls++
	}
	s.Rows, s.lastAction, s.lastReward = s.Rows+1, a, e.Reward
	return s.Strata.add(e, a)
}

// admit returns an action's counts, or nil for one past the bound.
func (s *Survey) admit(action ballast.Action) *Action {
	key := s.lookup.key(action)
	if number, ok := s.Numbers[key]; ok {
		return s.Actions[number]
	}
	if len(s.Actions) == maxActions {
		return nil
	}
	a := &Action{Name: logs.ActionName(action), HasID: action.ID != "", Least: 1, Number: len(s.Actions), Implied: -1, Fixed: -1}
	s.Numbers[key], s.Actions = a.Number, append(s.Actions, a)
	return a
}

// Finish follows the last row.
func (s *Survey) Finish() error {
	var fixed []*Action
	for _, a := range s.Actions {
		if a.Played > 0 && (a.HasID || a.Offered > 1) {
			fixed = append(fixed, a)
		}
	}
	slices.SortFunc(fixed, func(a, b *Action) int {
		return cmp.Or(b.Played-a.Played, cmp.Compare(a.Name, b.Name), a.Number-b.Number)
	})
	kept := min(len(fixed), maxFixed)
	for kept > maxFixed/10 && fixed[kept-1].Played < stats.MinEffectiveRows { // each costs time, and would get no verdict
		kept--
	}
	for i, a := range fixed[:kept] {
		a.Fixed, s.Fixed = i, append(s.Fixed, a.Number)
	}
	s.Unscored = len(fixed) - kept
	return s.Strata.check(s.BlindRows)
}

// FixedAction returns the action of a fixed policy.
func (s *Survey) FixedAction(fixed int) *Action { return s.Actions[s.Fixed[fixed]] }

// Candidates counts the fixed policies that are played often enough to choose
// among. They come first.
func (s *Survey) Candidates() int {
	if rare := slices.IndexFunc(s.Fixed, func(a int) bool { return s.Actions[a].Played < stats.MinEffectiveRows }); rare >= 0 {
		return max(rare, 1)
	}
	return len(s.Fixed)
}

// IsGrouped reports whether the file is in order of action or of reward, even in
// part, so that it cannot be in order of time.
func (s *Survey) IsGrouped() bool {
	switches := float64(s.Rows) // to be expected in a random order
	for _, a := range s.Actions {
		switches -= float64(a.Played) * float64(a.Played) / float64(s.Rows)
	}
	return float64(s.Runs) < switches/4 || 4*min(s.Rises, s.Falls) < max(s.Rises, s.Falls)
}

// IsAdaptive reports whether an action's logged probabilities differ as widely
// as a bandit's do, so that some choices may be all but unseen.
func (s *Survey) IsAdaptive() bool {
	least, most := 1.0, 0.0
	for _, a := range s.Actions {
		least, most = min(least, a.Least), max(most, a.Most)
	}
	_, isSplit := s.Split()
	return most > 20*least && !isSplit
}

// Split reports whether the log is a plain experiment: each row offers every
// action, with a probability that never changes. It returns their total, which
// is not quite 1 if they have been rounded.
func (s *Survey) Split() (total float64, ok bool) {
	for _, a := range s.Actions {
		if a.Least != a.Most || a.Implied < 0 && a.Offered != s.Rows {
			return 0, false
		}
		total += a.Most
	}
	return total, math.Abs(total-1) <= roundingSlack
}

// offers reports whether some row offers an action of this name.
func (s *Survey) offers(name string) bool {
	_, ok := s.Numbers[feature.Hash(name)]
	return ok || slices.ContainsFunc(s.Actions, func(a *Action) bool { return sameName(a.Name, name) })
}
