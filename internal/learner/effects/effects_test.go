package effects

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// world has customers whose usual spend grows with x, and a model that knows their
// two means but for an error in each, which follows z.
type world struct {
	lift          func(usual, x float64) float64
	wrong         float64 // the size of the model's errors
	scale, offset float64 // of the rewards
	random        *rand.Rand
}

func newWorld(lift func(usual, x float64) float64, wrong float64) *world {
	return &world{lift, wrong, 1, 0, rand.New(rand.NewPCG(1, 2))}
}

func aFifth(usual, _ float64) float64 { return usual / 5 }

func (w *world) next() (e Event, lift float64) {
	x, z := w.random.NormFloat64(), w.random.NormFloat64()
	usual := 10 * math.Exp(x)
	lift = w.lift(usual, x)
	e = Event{
		Context: []feature.Item{{Key: 1, Value: x}, {Key: 2, Value: z}}, Action: w.random.IntN(2), Weight: 1,
		Means: []float64{usual * (1 + w.wrong*math.Sin(5*z)), usual*(1+w.wrong*math.Cos(7*z)) + w.wrong*5 + (1-5*w.wrong)*lift},
	}
	e.Reward = w.offset + w.scale*(usual+float64(e.Action)*lift)*float64(w.random.IntN(2))*2*w.random.ExpFloat64()
	for a, mean := range e.Means {
		e.Means[a] = w.offset + w.scale*mean
	}
	return e, w.scale * lift
}

func (w *world) teach(l *Layer, events int) *Layer {
	l.Admit("none", true, new(sync.Mutex))
	l.Admit("coupon", true, new(sync.Mutex))
	for range events {
		e, _ := w.next()
		l.Learn(e, 0, new(sync.Mutex))
	}
	return l
}

// errors returns the deviations of the errors of the model's lifts, and of the corrected ones.
func (w *world) errors(l *Layer) (before, after float64) {
	var plain, corrected []float64
	for range 2000 {
		e, lift := w.next()
		wrong := e.Means[1] - e.Means[0] - lift
		plain = append(plain, wrong)
		if l.Corrects() {
			l.Correct(e.Context, e.Means)
			wrong += e.Means[1] - e.Means[0]
		}
		corrected = append(corrected, wrong)
	}
	return stat.StdDev(plain, nil), stat.StdDev(corrected, nil)
}

func TestLiftsComeOutRight(t *testing.T) {
	for name, lift := range map[string]func(usual, x float64) float64{
		"proportional":          aFifth,
		"constant":              func(_, _ float64) float64 { return 3 },
		"largest for the small": func(_, x float64) float64 { return 6 / (1 + math.Exp(2*x)) },
	} {
		w := newWorld(lift, 0.2)
		if before, after := w.errors(w.teach(new(Layer), 20_000)); after > before/2 {
			t.Errorf("%s: the error goes from %.2f to %.2f", name, before, after)
		}
	}
}

func TestARightModelIsLeftAlone(t *testing.T) {
	w := newWorld(aFifth, 0)
	if _, after := w.errors(w.teach(new(Layer), 20_000)); after > 0.5 {
		t.Errorf("the error is %.2f, beside lifts of about 3", after)
	}
}

func TestUnitOriginAndSignChangeNothing(t *testing.T) {
	plain, other := newWorld(aFifth, 0.2), newWorld(aFifth, 0.2)
	other.scale, other.offset = -1e6, 3e7
	before, want := plain.errors(plain.teach(new(Layer), 6000))
	if _, got := other.errors(other.teach(new(Layer), 6000)); math.Abs(got/1e6-want) > 1e-4*want || want == before {
		t.Errorf("errors of %v and %v, from %v", got/1e6, want, before)
	}
}

func TestOneWildRewardDoesLittle(t *testing.T) {
	for _, at := range []int{0, 300, 9000} {
		w := newWorld(aFifth, 0.2)
		l := w.teach(new(Layer), at)
		wild, _ := w.next()
		wild.Reward = 1e100
		l.Learn(wild, 0, new(sync.Mutex))
		if before, after := w.errors(w.teach(l, 12_000-at)); after > before/2 {
			t.Errorf("at %d: the error goes from %.2f to %.2f", at, before, after)
		}
	}
}

func TestAFewRevisionsCountAndManyEndTheCorrections(t *testing.T) {
	for _, late := range []int{20, 1} { // one order in so many
		w := newWorld(aFifth, 0.2)
		l := w.teach(new(Layer), 5000)
		for i := range 10_000 {
			e, _ := w.next()
			reward := e.Reward
			if i%late == 0 {
				e.Reward = 0
			}
			l.Learn(e, 0, new(sync.Mutex))
			l.Revise(e, reward, new(sync.Mutex))
		}
		if before, after := w.errors(l); late > 1 && after > before/2 || late == 1 && l.Corrects() {
			t.Errorf("one in %d: the error goes from %.2f to %.2f", late, before, after)
		}
	}
}

func TestCorrectionsEndOnceTheyDoHarm(t *testing.T) {
	w := newWorld(aFifth, 0.2)
	l := w.teach(new(Layer), 20_000)
	w.lift, w.wrong = func(usual, _ float64) float64 { return 3 * usual }, 0
	if _, after := w.errors(w.teach(l, 500)); after > 1 {
		t.Errorf("the error is still %.2f", after)
	}
}

func TestOtherProblemsAreLeftAlone(t *testing.T) {
	w := newWorld(aFifth, 0.2)
	if l := w.teach(new(Layer), 5000); !l.Corrects() || l.Admit("none", false, new(sync.Mutex)) >= 0 || l.Corrects() || l.Admit("none", true, new(sync.Mutex)) >= 0 {
		t.Error("it goes on after an action with features")
	}
	var l Layer
	for i, id := range []string{"a", "b", "c", "d", "e"} {
		if (l.Admit(id, true, new(sync.Mutex)) == i) != (i < MaxActions) {
			t.Errorf("action %d", i)
		}
	}
}

func TestSavingChangesNothing(t *testing.T) {
	first, second := newWorld(aFifth, 0.2), newWorld(aFifth, 0.2)
	unbroken, resumed := new(Layer), new(Layer)
	for _, events := range []int{0, 100, 150, 5000, 1000} {
		first.teach(unbroken, events)
		file, err := modelfile.Read(bytes.NewReader(modelfile.Encode(modelfile.Header{}, second.teach(resumed, events).Code)))
		resumed = new(Layer)
		if err != nil || file.Decode(resumed.Code) != nil {
			t.Fatal("it does not load")
		}
	}
	if !resumed.Corrects() || !slices.Equal(modelfile.Encode(modelfile.Header{}, resumed.Code), modelfile.Encode(modelfile.Header{}, unbroken.Code)) {
		t.Error("the two differ")
	}
}
