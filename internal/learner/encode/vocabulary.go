package encode

import (
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/table"
)

// A Variable is a set of terms whose effects are alike in size: the values of
// one category, or one frequent feature.
type Variable uint8

// The variables that every vocabulary has.
const (
	LevelVariable Variable = 0 // the constant term
	OtherVariable Variable = 1 // all that have none of their own
)

// Word is what is known of one feature. What every event reads comes first.
type Word struct {
	count    float64 // events that had it
	since    float64 // all events, when it first came
	variable Variable
	// The places of its presence, its standardised value and the square of that
	// in the dense vector, or 0 for none.
	slot, measureSlot, squareSlot uint8
	measured                      bool // frequent and varying: its value is standardised
	constant                      bool // measured and hardly ever missing: its presence says nothing
	category                      bool // one value of its variable
	scaler                        scaler

	marked float64 // its count when the present window of recent events began

	// Noise is the noise variance of its events over that of all, for package tails.
	Noise [running.Fits]running.Average
}

// Term is a feature as it enters the regression.
type Term struct {
	Key      uint64
	Value    float64
	Variable Variable
	Slot     uint8
	Measure  bool // a standardised number
}

// Vocabulary turns the features of contexts, or of actions, into terms.
type Vocabulary struct {
	words     table.Table[Word]
	variables table.Table[Variable] // by the hash of their name
	events    float64
	marked    float64 // events, when the present window of recent events began
	slots     []Term  // those with a dense place; the first is the constant

	strayed bool // whether the latest values of some word are off its scale
	search  table.Search
}

// NewVocabulary returns an empty vocabulary.
func NewVocabulary() Vocabulary { return Vocabulary{slots: []Term{{}}} }

// Slots lists the terms that have a dense place. The first is the constant.
func (v *Vocabulary) Slots() []Term { return v.slots }

// Size is the number of features that are known.
func (v *Vocabulary) Size() int { return len(v.words.Keys) }

// OverBudget reports whether a Review should not wait.
func (v *Vocabulary) OverBudget() bool { return v.words.Over(maxWords) }

// Bytes is about the memory that the vocabulary holds.
func (v *Vocabulary) Bytes() int { return v.words.Bytes() }

// Limit keeps the vocabulary under about so many bytes, from the next Review on.
func (v *Vocabulary) Limit(bytes int) { v.words.Limit(bytes) }

// Strayed reports whether a Review would widen a feature's scale.
func (v *Vocabulary) Strayed() bool { return v.strayed }

func measureKey(key uint64) uint64 { return key + 1 }
func squareKey(key uint64) uint64  { return key + 2 }

// locate returns the positions of the items' words.
func (v *Vocabulary) locate(items []feature.Item, s *table.Search) []table.Position {
	keys := s.Start(len(items))
	for i := range keys {
		keys[i] = items[i].Key
	}
	return s.In(&v.words.Directory)
}

// Observe counts one event's features. It returns the positions of their
// words, which hold until its next call.
func (v *Vocabulary) Observe(items []feature.Item) []table.Position {
	positions := v.locate(items, &v.search)
	for i, p := range positions {
		if p == 0 {
			positions[i] = v.add(&items[i])
		}
		v.words.Values[positions[i]-1].count++
	}
	for i, p := range positions {
		switch w, value := &v.words.Values[p-1], items[i].Value; {
		case !w.scaler.isSettledFor(value):
			w.scaler.observe(value)
		case w.measured && w.scaler.monitor(value):
			v.strayed = true
		}
	}
	v.events++
	return positions
}

func (v *Vocabulary) add(item *feature.Item) table.Position {
	w, _ := v.words.Ensure(item.Key)
	w.since, w.variable = v.events, OtherVariable
	if name, _, isCategory := strings.Cut(item.Name, "="); isCategory || item.Category != "" {
		w.variable = v.variableFor(feature.Hash(name))
		w.category = w.variable != OtherVariable && item.Value == 1
	}
	return v.words.Position(item.Key)
}

func (v *Vocabulary) variableFor(key uint64) Variable {
	next := len(v.variables.Keys) + int(OtherVariable) + 1
	if v.variables.Find(key) == nil && next >= MaxVariables {
		return OtherVariable
	}
	known, added := v.variables.Ensure(key)
	if added {
		*known = Variable(next)
	}
	return *known
}

// isPresence reports whether the value says only that the feature is there.
func (w *Word) isPresence(value float64) bool {
	return !w.measured && value == w.scaler.size && value != 0
}

// IsNewcomer reports whether something that first came after since of so many
// events is recent, and has come in nearly every one of them from then on.
func IsNewcomer(count, since, events float64) bool {
	return count >= 0.9*(events-since) && count < newcomerEvents && count > 1 && since > count
}

// appendTerms appends the terms of a feature whose word is w, or nil if unknown.
func appendTerms(terms []Term, item *feature.Item, w *Word) []Term {
	switch {
	case w != nil && w.measured:
		terms = append(terms, Term{measureKey(item.Key), w.scaler.standard(item.Value), w.variable, w.measureSlot, true})
		if w.constant {
			return terms
		}
		return append(terms, Term{item.Key, 1, w.variable, w.slot, false})
	case item.Value == 0:
		return terms
	case w == nil:
		return append(terms, Term{item.Key, running.Sign(item.Value), OtherVariable, 0, false})
	}
	return append(terms, Term{item.Key, w.scaler.relative(item.Value), w.variable, w.slot, false})
}

// Unseen counts the features that the vocabulary has no record of.
func (v *Vocabulary) Unseen(r *Rules, items []feature.Item) (count int) {
	for i := range items {
		if v.words.Find(items[i].Key) == nil && !r.isText(&items[i]) {
			count++
		}
	}
	return count
}

// Decay multiplies every count by keep.
func (v *Vocabulary) Decay(keep float64) {
	running.Fade(keep, &v.events, &v.marked)
	for i := range v.words.Values {
		w := &v.words.Values[i]
		running.Fade(keep, &w.count, &w.since, &w.marked)
		for f := range running.Fits {
			w.Noise[f].Decay(keep)
		}
	}
}

func (v *Vocabulary) prune() {
	v.words.Prune(maxWords, func(w *Word) float64 {
		if w.slot != 0 || w.measureSlot != 0 {
			return v.events + 1
		}
		return w.count
	})
}
