package design

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
)

const (
	// A scaler settles after this many outcomes, or once they hold this many features.
	settlingOutcomes, settlingFeatures = 256, 1 << 18
	// maxNames is how many features of each side a scaler measures.
	maxNames = 1 << 14
)

// Outcome is a finished decision whose features have been flattened.
type Outcome struct {
	encode.Event
	Variance float64 // negative if it is not stated
}

// Scaler standardises features with the default policy's encoder. A sample is
// worthless once its scale has changed, so a scaler holds the first outcomes, and
// has the policy learn them again each time that their number doubles. After
// that, only new features get a scale. A nil Scaler leaves features as they are.
type Scaler struct {
	contexts, actions side
	rules             encode.Rules // which names of a context hold free text
	held              []Outcome
	heldFeatures      int
	settled           bool
}

// side is the scale of the contexts, or of the actions.
type side struct {
	vocabulary encode.Vocabulary
	// shrink is 1/√k for k features, so that all of them together are expected to
	// explain about as much of a reward as one would alone.
	shrink float64
}

// NewScaler returns a scaler that has seen nothing.
func NewScaler() *Scaler {
	return &Scaler{contexts: side{encode.NewVocabulary(), 1}, actions: side{encode.NewVocabulary(), 1}}
}

// Context returns a context's terms.
func (s *Scaler) Context(items []feature.Item) []feature.Item {
	if s == nil {
		return items
	}
	return s.contexts.terms(s.withWords(items))
}

// withWords adds the words of a context's free text. A held context has them
// already, and gets none, as it has no names.
func (s *Scaler) withWords(context []feature.Item) []feature.Item {
	return new(encode.Deriver).Context(&s.rules, context)
}

// Action returns the terms of an action's features.
func (s *Scaler) Action(items []feature.Item) []feature.Item {
	if s == nil {
		return items
	}
	return s.actions.terms(items)
}

func (s *side) terms(items []feature.Item) []feature.Item {
	if len(items) == 0 {
		return nil
	}
	var encoded encode.Context
	encoded.Encode(&s.vocabulary, items)
	terms := make([]feature.Item, 0, len(items))
	for _, list := range [][]encode.Term{encoded.Placed[1:], encoded.Sparse} { // the first is the constant
		for _, term := range list {
			terms = append(terms, feature.Item{Key: term.Key, Value: s.shrink * term.Value})
		}
	}
	return terms
}

// Observe takes in an outcome that the policy has learned. If the scales change,
// it returns all the outcomes so far, for the policy to learn afresh.
func (s *Scaler) Observe(o Outcome) []Outcome {
	if s == nil {
		return nil
	}
	s.rules.Observe(&o.Event)
	o.Context = s.withWords(o.Context)
	s.contexts.observe(o.Context)
	s.actions.observe(o.Action.Features)
	if s.settled {
		return nil
	}
	s.hold(Outcome{o.Clone(), o.Variance})
	held := s.held
	s.settled = len(held) >= settlingOutcomes || s.heldFeatures >= settlingFeatures
	if s.settled {
		s.held, s.heldFeatures = nil, 0
	} else if bits.OnesCount(uint(len(held))) > 1 {
		return nil
	}
	s.contexts.review(held, func(o *Outcome) []feature.Item { return o.Context })
	s.actions.review(held, func(o *Outcome) []feature.Item { return o.Action.Features })
	return held
}

func (s *Scaler) hold(o Outcome) {
	s.held = append(s.held, o)
	s.heldFeatures += len(o.Context) + len(o.Action.Features)
}

func (s *side) observe(items []feature.Item) {
	if len(items) > 0 && s.vocabulary.Size() < maxNames {
		s.vocabulary.Observe(items)
	}
}

func (s *side) review(held []Outcome, of func(*Outcome) []feature.Item) {
	s.vocabulary.Review(encode.Contexts)
	terms := 0
	for i := range held {
		terms += len(of(&held[i]))
	}
	s.shrink = 1 / math.Sqrt(max(1, float64(terms)/float64(len(held))))
}

// CodeScaler writes or reads a scaler, which may be nil. Files before format 3 have none.
func CodeScaler(c *modelfile.Codec, s **Scaler) {
	if c.Version() >= 3 {
		modelfile.Optional(c, s, func(s *Scaler) { s.code(c) })
	}
}

func (s *Scaler) code(c *modelfile.Codec) {
	if c.Reading() {
		*s = *NewScaler()
	}
	for _, side := range []*side{&s.contexts, &s.actions} {
		side.vocabulary.Code(c)
		c.Float(&side.shrink)
		c.Require(side.shrink > 0 && side.shrink <= 1, "scale of the features")
	}
	s.rules.Code(c)
	c.Bool(&s.settled)
	held := s.held
	modelfile.Slice(c, &held, func(o *Outcome) {
		o.Code(c)
		c.Float(&o.Variance)
		wild := func(item feature.Item) bool { return math.Abs(item.Value) > feature.MaxMagnitude }
		c.Require(math.Abs(o.Reward) <= feature.MaxMagnitude && o.Weight > 0 && o.Weight+math.Abs(o.Variance) <= math.MaxFloat64 &&
			!slices.ContainsFunc(o.Context, wild) && !slices.ContainsFunc(o.Action.Features, wild), "held outcome")
		if c.Reading() {
			s.hold(*o)
		}
	})
	c.Require(len(held) < settlingOutcomes, "number of held outcomes")
}
