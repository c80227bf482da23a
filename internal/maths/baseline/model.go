package baseline

import (
	"container/list"
	"math"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

const (
	// maxCrossed is how many features of the context, and of an action, are
	// multiplied together.
	maxCrossed = 64
	// maxWords bounds the numbers that the named actions' regressions hold.
	maxWords = 1 << 24
)

var interceptKey = feature.Hash("")

// model predicts a reward as the sum of two ridge regressions. An action with
// features has the shared one, on those features, the context and their
// products. An action with an id has its own, on the context.
type model struct {
	penalty float64 // λ
	shared  ridge
	named   map[uint64]*list.Element // of *namedRidge, by the hash of the id
	recency list.List                // most recently taught last
	words   int
}

type namedRidge struct {
	ridge
	id uint64
}

// belief is a Gaussian posterior of one action's mean, for noise of variance 1.
type belief struct {
	mean     float64
	variance float64   // the part that is independent of the other actions
	loadings []float64 // on the standard normals that described actions share
}

func (b belief) deviation() float64 {
	return math.Sqrt(b.variance + linalg.Dot(b.loadings, b.loadings))
}

// request turns a context and its actions into design vectors.
type request struct {
	builder  feature.Builder
	context  []term // the intercept first
	combined []term
}

func (q *request) setContext(context ballast.Context) error {
	items, err := q.builder.Flatten(context)
	q.context = append(q.context[:0], term{interceptKey, 1})
	for _, it := range items {
		q.context = append(q.context, term{it.Key, it.Value})
	}
	return err
}

// describe returns the shared regression's vector, valid until the next call.
func (q *request) describe(action ballast.Action) ([]term, error) {
	items, err := q.builder.Flatten(action.Features)
	q.combined = append(q.combined[:0], q.context...)
	for i, it := range items {
		partners := q.context[:1]
		if i < maxCrossed {
			partners = q.context[:min(len(q.context), 1+maxCrossed)]
		}
		for _, t := range partners {
			product := clamp(t.value*it.Value, feature.MaxMagnitude)
			q.combined = append(q.combined, term{feature.Cross(t.key, it.Key), product})
		}
	}
	return q.combined, err
}

// beliefs returns a belief for each action. Without spread, only means count.
func (m *model) beliefs(q *request, actions []ballast.Action, spread bool) ([]belief, error) {
	beliefs := make([]belief, len(actions))
	var space [maxDimension]float64
	for i, action := range actions {
		b := &beliefs[i]
		if len(action.Features) > 0 {
			x, err := q.describe(action)
			if err != nil {
				return nil, err
			}
			if spread {
				b.loadings = make([]float64, len(m.shared.keys))
			}
			mean, unseen := m.shared.predict(x, b.loadings)
			b.mean, b.variance = mean, unseen/m.penalty
		}
		if action.ID != "" {
			own := m.own(action.ID)
			var whitened []float64
			if spread {
				whitened = space[:len(own.keys)]
			}
			mean, unseen := own.predict(q.context, whitened)
			b.mean += mean
			b.variance += unseen/m.penalty + linalg.Dot(whitened, whitened)
		}
	}
	return beliefs, nil
}

var untaught ridge

func (m *model) own(id string) *ridge {
	if element, ok := m.named[feature.Hash(id)]; ok {
		return &ridgeAt(element).ridge
	}
	return &untaught
}

// learn fits the shared regression to the reward, and the action's own to
// what that leaves.
func (m *model) learn(q *request, action ballast.Action, reward, weight float64) error {
	if len(action.Features) > 0 {
		x, err := q.describe(action)
		if err != nil {
			return err
		}
		m.shared.learn(x, reward, weight, m.penalty)
		explained, _ := m.shared.predict(x, nil)
		reward -= clamp(explained, feature.MaxMagnitude)
	}
	if action.ID != "" {
		own := m.take(feature.Hash(action.ID))
		own.learn(q.context, reward, weight, m.penalty)
		m.put(own)
		for m.words > maxWords {
			m.take(ridgeAt(m.recency.Front()).id)
		}
	}
	return nil
}

// take removes and returns an action's regression, or returns a new one.
func (m *model) take(id uint64) *namedRidge {
	element, ok := m.named[id]
	if !ok {
		return &namedRidge{id: id}
	}
	own := ridgeAt(element)
	delete(m.named, id)
	m.recency.Remove(element)
	m.words -= own.words()
	return own
}

func (m *model) put(own *namedRidge) {
	if m.named == nil {
		m.named = map[uint64]*list.Element{}
	}
	m.named[own.id] = m.recency.PushBack(own)
	m.words += own.words()
}

func ridgeAt(element *list.Element) *namedRidge {
	own, _ := element.Value.(*namedRidge)
	return own
}

func (m *model) code(c *modelfile.Codec) {
	m.shared.code(c)
	var all []namedRidge
	for element := m.recency.Front(); element != nil; element = element.Next() {
		all = append(all, *ridgeAt(element))
	}
	modelfile.Slice(c, &all, func(own *namedRidge) {
		c.Uint64(&own.id)
		own.code(c)
	})
	if c.Reading() {
		for i := range all {
			c.Require(m.named[all[i].id] == nil, "list of actions")
			m.put(&all[i])
		}
	}
}
