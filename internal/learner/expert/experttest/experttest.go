// Package experttest is the suite that every expert passes.
package experttest

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/expert"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

// Bench teaches an expert as the default policy does, with every voice trusted.
type Bench struct {
	expert.Expert
	Lock sync.RWMutex

	context, actions encode.Vocabulary
	weights          []float64
	events           int
}

// NewBench returns a bench for a new expert.
func NewBench(e expert.Expert) *Bench {
	return &Bench{Expert: e, context: encode.NewVocabulary(), actions: encode.NewVocabulary(), weights: slices.Repeat([]float64{1}, len(e.Voices()))}
}

// Event returns an event with numbers for its context.
func Event(id string, reward float64, numbers ...float64) *encode.Event {
	e := &encode.Event{Action: encode.Choice{ID: id}, Reward: reward, Weight: 1}
	for j, number := range numbers {
		e.Context = append(e.Context, feature.Item{Key: feature.Hash(strconv.Itoa(j)), Value: number})
	}
	return e
}

func (b *Bench) encode(e *encode.Event) *expert.Event {
	x := &expert.Event{Context: new(encode.Context), Action: new(encode.Action), Weight: e.Weight, Tag: e.Tag, Digest: e.Digest(), Serial: b.events}
	x.Context.Encode(&b.context, e.Context)
	x.Context.Describe()
	x.Action.Encode(&b.actions, &e.Action)
	return x
}

func rewardOf(value float64) expert.Reward {
	const reach = 100
	return expert.Reward{Raw: value, Body: running.Clip(value, reach), Timely: true, Final: running.Clip(value, reach), Residual: value, Reach: reach}
}

// Predicted returns the opinions by which the expert is judged.
func (b *Bench) Predicted(e *encode.Event) []expert.Opinion {
	opinions := make([]expert.Opinion, len(b.weights))
	b.Predict(b.encode(e), opinions)
	return opinions
}

// Teach has the expert learn an event.
func (b *Bench) Teach(e *encode.Event) {
	b.Lock.Lock()
	b.events++
	b.context.Observe(e.Context)
	b.actions.Observe(e.Action.Features)
	if b.events <= 64 {
		b.context.Review(encode.Contexts)
		b.actions.Review(encode.Actions)
	}
	x := b.encode(e)
	b.Predict(x, make([]expert.Opinion, len(b.weights)))
	b.Learn(x, rewardOf(e.Reward))
	b.Lock.Unlock()
	b.Tend(b.weights, &b.Lock)
}

// Ask returns the opinions by which decisions are made.
func (b *Bench) Ask(e *encode.Event) []expert.Opinion {
	b.Lock.RLock()
	defer b.Lock.RUnlock()
	x, opinions := b.encode(e), make([]expert.Opinion, len(b.weights))
	view := b.View(x.Context, b.weights)
	defer view.Close()
	view.Estimate(x.Action, opinions)
	return opinions
}

// teachCorner teaches a world in which a pays 5 more where both numbers are high.
func (b *Bench) teachCorner(events int, change func(*encode.Event)) {
	for range events {
		random := rand.New(rand.NewPCG(uint64(b.events), 1))
		x, y, a := random.Float64(), random.Float64(), random.IntN(2)
		e := Event("ab"[a:a+1], random.NormFloat64(), x, y)
		if a == 0 && x > 0.5 && y > 0.5 {
			e.Reward += 5
		}
		e.Tag = int64(b.events)
		change(e)
		b.Teach(e)
	}
}

func unchanged(*encode.Event) {}

func (b *Bench) saved() []byte { return modelfile.Encode(modelfile.Header{}, b.Code) }

var inCorner = Event("a", 0, 0.8, 0.8)

// checkMeans checks the known opinions in the corner, but for the recent ones, which last only a while.
func (b *Bench) checkMeans(t *testing.T, want float64) {
	t.Helper()
	for k, o := range b.Ask(inCorner) {
		if o.Known && !b.Voices()[k].Recent && !(math.Abs(o.Mean-want) < 1.5) {
			t.Errorf("voice %d has %+v, want a mean near %v", k, o, want)
		}
	}
}

// Run checks the experts that fresh makes.
func Run(t *testing.T, fresh func() expert.Expert) {
	t.Helper()
	for name, check := range map[string]func(*testing.T, *Bench, *Bench){
		"it learns, and is judged by the opinions that it gives": learns,
		"one reward has bounded influence":                       isRobust,
		"the unit of rewards does not matter":                    ignoresUnits,
		"revised rewards count as they end":                      revises,
		"it forgets":                                             forgets,
		"it resumes":                                             resumes,
		"it lets its copies go":                                  sifts,
		"it keeps to a budget":                                   keepsToBudget,
		"views run beside Tend":                                  viewsBesideTend,
	} {
		t.Run(name, func(t *testing.T) { check(t, NewBench(fresh()), NewBench(fresh())) })
	}
}

func learns(t *testing.T, b, _ *Bench) {
	b.Ask(inCorner)
	b.teachCorner(800, unchanged)
	b.checkMeans(t, 5)
	before, asked := b.saved(), b.Ask(inCorner)
	if !bytes.Equal(before, b.saved()) || !slices.ContainsFunc(asked, func(o expert.Opinion) bool { return o.Known }) {
		t.Errorf("a view changed the expert, or it has no opinion: %+v", asked)
	}
	for k, o := range b.Predicted(inCorner) {
		if o.Known != asked[k].Known || math.Abs(o.Mean-asked[k].Mean) > 1e-9 || !(asked[k].Deviation >= 0) {
			t.Errorf("voice %d predicts %+v, and views %+v", k, o, asked[k])
		}
	}
}

func isRobust(t *testing.T, b, _ *Bench) {
	b.teachCorner(1, func(e *encode.Event) { e.Reward = 1e100 })
	b.teachCorner(400, unchanged)
	b.Teach(Event("b", -1e100, 0.1, 0.1))
	b.teachCorner(600, unchanged)
	b.checkMeans(t, 5)
}

func ignoresUnits(t *testing.T, b, small *Bench) {
	const unit = 1.0 / (1 << 40)
	b.teachCorner(200, unchanged)
	small.teachCorner(200, func(e *encode.Event) { e.Reward *= unit })
	want := b.Ask(inCorner)
	for k, o := range small.Ask(inCorner) {
		if !(math.Abs(o.Mean/unit-want[k].Mean) < 1e-6) {
			t.Errorf("voice %d has %v, want %v", k, o.Mean/unit, want[k].Mean)
		}
	}
}

func revises(t *testing.T, b, _ *Bench) {
	var events []encode.Event
	b.teachCorner(600, func(e *encode.Event) { events, e.Reward = append(events, *e), e.Reward+10 })
	for i := range events {
		e := &events[i]
		b.Predicted(e)
		b.Revise(b.encode(e), rewardOf(e.Reward+10), rewardOf(e.Reward))
	}
	b.teachCorner(300, unchanged)
	b.checkMeans(t, 5)
}

func forgets(t *testing.T, b, _ *Bench) {
	b.teachCorner(800, unchanged)
	b.Forget(0.01)
	b.teachCorner(800, func(e *encode.Event) { e.Reward = -e.Reward })
	b.checkMeans(t, -5)
}

func resumes(t *testing.T, b, resumed *Bench) {
	b.teachCorner(300, unchanged)
	code := func(b *Bench) func(*modelfile.Codec) {
		return func(c *modelfile.Codec) {
			b.Code(c)
			b.context.Code(c)
			b.actions.Code(c)
			c.Int(&b.events)
		}
	}
	file, err := modelfile.Read(bytes.NewReader(modelfile.Encode(modelfile.Header{}, code(b))))
	if err == nil {
		err = file.Decode(code(resumed))
	}
	if err != nil {
		t.Fatal(err)
	}
	b.teachCorner(200, unchanged)
	resumed.teachCorner(200, unchanged)
	if !bytes.Equal(b.saved(), resumed.saved()) {
		t.Error("the experts differ")
	}
}

func sifts(t *testing.T, b, _ *Bench) {
	b.teachCorner(300, unchanged)
	b.Sift(func(tag *int64) bool {
		*tag = -*tag
		return *tag < -100
	})
	b.Sift(func(tag *int64) bool {
		if *tag >= -100 {
			t.Fatalf("a copy has the tag %d", *tag)
		}
		return false
	})
	b.teachCorner(800, unchanged)
	b.checkMeans(t, 5)
}

func keepsToBudget(t *testing.T, b, _ *Bench) {
	const budget = 200_000
	b.Limit(budget)
	b.teachCorner(2000, func(e *encode.Event) { e.Action.ID = strconv.Itoa(int(e.Tag)) })
	if held := b.Bytes(); held > budget || len(b.saved()) > 2*budget {
		t.Errorf("it holds %d bytes, and saves %d", held, len(b.saved()))
	}
}

// The race detector sees most of what this checks.
func viewsBesideTend(t *testing.T, b, _ *Bench) {
	var group sync.WaitGroup
	defer group.Wait()
	b.teachCorner(200, func(*encode.Event) {
		group.Go(func() {
			for k, o := range b.Ask(inCorner) {
				if math.IsNaN(o.Mean + o.Deviation) {
					t.Errorf("voice %d has %+v", k, o)
				}
			}
		})
	})
}
