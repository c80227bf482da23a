package catalog_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
)

// TestConformance holds every policy of the catalog to ballast.Policy's promises.
func TestConformance(t *testing.T) {
	checks := []struct {
		name string
		run  func(*testing.T, subject)
	}{
		{"draws match probabilities", drawsMatchProbabilities},
		{"one seed gives one history", oneSeedGivesOneHistory},
		{"without a seed it draws afresh", drawsAfreshWithoutASeed},
		{"resuming equals an unbroken run", resumingEqualsUnbrokenRun},
		{"asking changes nothing", askingChangesNothing},
		{"bad input changes nothing", badInputChangesNothing},
		{"extremes stay finite", extremesStayFinite},
		{"ties share their mass", tiesShareMass},
		{"minimizing mirrors maximizing", minimizingMirrors},
		{"decisions own their data", decisionsOwnTheirData},
		{"outcomes come late and through JSON", outcomesComeLate},
		{"damaged files are refused", damagedFilesAreRefused},
		{"forged files do not panic", forgedFilesDoNotPanic},
		{"concurrent use", concurrentUse},
		{"it learns", itLearns},
	}
	for _, s := range subjects() {
		for _, check := range checks {
			t.Run(s.label+"/"+check.name, func(t *testing.T) { check.run(t, s) })
		}
	}
}

func drawsMatchProbabilities(t *testing.T, s subject) {
	const draws = 1000
	r := s.round(100)
	for _, policy := range []ballast.Policy{s.fresh(t), s.taught(t)} {
		promised := must(policy.Probabilities(r.context, r.actions))(t)
		counts := make([]float64, len(promised))
		for range draws {
			d := must(policy.Decide(r.context, r.actions))(t)
			counts[d.Index]++
			if !slices.Equal(d.Probabilities, promised) {
				t.Fatalf("Decide drew from %v after Probabilities gave %v", d.Probabilities, promised)
			}
		}
		for i, p := range promised {
			if math.Abs(counts[i]-draws*p) > 1+4*math.Sqrt(max(0, draws*p*(1-p))) {
				t.Errorf("drew %v with probabilities %v", counts, promised)
			}
		}
	}
}

func oneSeedGivesOneHistory(t *testing.T, s subject) {
	first, second := s.fresh(t), s.fresh(t)
	if !slices.Equal(s.play(t, first, 0, 60), s.play(t, second, 0, 60)) || !bytes.Equal(saved(t, first), saved(t, second)) {
		t.Error("two runs with one seed differ")
	}
	before := s.draws(t, s.fresh(t))
	if !slices.Equal(before, s.draws(t, s.fresh(t))) {
		t.Error("one seed gives other draws")
	}
	s.config.Seed++
	if slices.Equal(before, s.draws(t, s.fresh(t))) {
		t.Error("the seed does not change the draws")
	}
}

// draws returns choices among equals, of which two runs agree by a chance of 2⁻⁶⁴.
func (s subject) draws(t *testing.T, policy ballast.Policy) (indices []int) {
	r := s.round(0)
	for range 64 {
		indices = append(indices, must(policy.Decide(r.context, twins(r)))(t).Index)
	}
	return indices
}

func drawsAfreshWithoutASeed(t *testing.T, s subject) {
	file := saved(t, s.fresh(t))
	load := func() ballast.Policy { return must(catalog.Load(bytes.NewReader(file)))(t).Policy }
	if slices.Equal(s.draws(t, load()), s.draws(t, load())) {
		t.Error("two copies of a model draw alike")
	}
	s.config.Seed = 0
	if slices.Equal(s.draws(t, s.fresh(t)), s.draws(t, s.fresh(t))) {
		t.Error("two policies without a seed draw alike")
	}
}

func resumingEqualsUnbrokenRun(t *testing.T, s subject) {
	unbroken, resumed := s.fresh(t), s.fresh(t)
	want := s.play(t, unbroken, 0, 80)
	var got []int
	for _, last := range []int{0, 1, 5, 33, 80} {
		got = append(got, s.play(t, resumed, len(got), last)...)
		model := must(catalog.Load(bytes.NewReader(saved(t, resumed))))(t)
		resumed = model.Policy
		if model.Name != s.name || model.Minimize {
			t.Fatalf("loaded %+v", model)
		}
	}
	if !slices.Equal(got, want) || !bytes.Equal(saved(t, resumed), saved(t, unbroken)) {
		t.Error("the resumed run differs")
	}
}

func askingChangesNothing(t *testing.T, s subject) {
	r := s.round(100)
	for _, policy := range []ballast.Policy{s.fresh(t), s.taught(t)} {
		before := saved(t, policy)
		must(policy.Estimate(r.context, r.actions))(t)
		must(policy.Probabilities(r.context, r.actions))(t)
		if !bytes.Equal(before, saved(t, policy)) {
			t.Error("asking changed the model")
		}
	}
}

func badInputChangesNothing(t *testing.T, s subject) {
	policy, r := s.taught(t), s.round(100)
	before := saved(t, policy)
	refused := func(want string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one that says %q", err, want)
		}
		if !bytes.Equal(before, saved(t, policy)) {
			t.Fatalf("refusing %q changed the model", want)
		}
	}
	good, broken := r.actions[0], ballast.Features{"fine": 1, "broken": math.NaN()}
	for want, request := range map[string]round{
		"empty":      {context: r.context},
		"duplicate":  {context: r.context, actions: []ballast.Action{good, good}},
		"neither":    {context: r.context, actions: []ballast.Action{good, {}}},
		"limit":      {context: r.context, actions: slices.Repeat([]ballast.Action{{Features: ballast.Features{"size": 1}}}, ballast.MaxActions+1)},
		"broken":     {context: broken, actions: r.actions},
		"chan":       {context: ballast.Features{"odd": make(chan int)}, actions: r.actions},
		"actions[1]": {context: r.context, actions: []ballast.Action{good, {ID: "z", Features: broken}}},
	} {
		_, err := policy.Decide(request.context, request.actions)
		refused(want, err)
		_, err = policy.Probabilities(request.context, request.actions)
		refused(want, err)
		_, err = policy.Estimate(request.context, request.actions)
		refused(want, err)
	}
	for want, spoil := range map[string]func(*ballast.Outcome){
		"NaN":      func(o *ballast.Outcome) { o.Reward = math.NaN() },
		"-Inf":     func(o *ballast.Outcome) { o.Reward = math.Inf(-1) },
		"1e+100":   func(o *ballast.Outcome) { o.Reward = 1e101 },
		"variance": func(o *ballast.Outcome) { o.Variance = new(-1.0) },
		"weight":   func(o *ballast.Outcome) { o.Weight = math.NaN() },
		"neither":  func(o *ballast.Outcome) { o.Action = ballast.Action{} },
		"context":  func(o *ballast.Outcome) { o.Context = broken },
		"broken":   func(o *ballast.Outcome) { o.Action = ballast.Action{ID: "new", Features: broken} },
	} {
		outcome := ballast.Outcome{Context: r.context, Action: good, Reward: 1, Variance: new(1.0)}
		spoil(&outcome)
		refused(want, policy.Learn(outcome))
	}
}

// extremesStayFinite allows a policy with narrower limits to refuse, cleanly.
func extremesStayFinite(t *testing.T, s subject) {
	sizes := []float64{1e100, 1, -1e100, 1e-300, 0}
	for _, policy := range []ballast.Policy{s.fresh(t), s.taught(t)} {
		for number := range len(sizes) * len(sizes) {
			r, featureSize := s.round(number), sizes[number/len(sizes)]
			for _, features := range []ballast.Features{r.context, r.actions[0].Features, r.actions[1].Features} {
				for name, value := range features {
					features[name] = value.(float64) * featureSize
				}
			}
			outcome := ballast.Outcome{
				Context: r.context, Action: r.actions[0], Reward: sizes[number%len(sizes)],
				Variance: new([]float64{0, 1e199, 1}[number%3]), Weight: []float64{1, 1e12, 1, 1e-300}[number%4],
			}
			if before := saved(t, policy); policy.Learn(outcome) != nil && !bytes.Equal(before, saved(t, policy)) {
				t.Fatalf("refusing %+v changed the model", outcome)
			}
			if d, err := policy.Decide(r.context, r.actions); err == nil {
				checkDecision(t, d, r.actions)
			}
			r = s.round(number)
			checkDecision(t, must(policy.Decide(r.context, r.actions))(t), r.actions)
			for _, mean := range must(policy.Estimate(r.context, r.actions))(t) {
				if math.IsNaN(mean) || math.IsInf(mean, 0) {
					t.Fatalf("estimated %v after %+v", mean, outcome)
				}
			}
		}
		must(catalog.Load(bytes.NewReader(saved(t, policy))))(t)
	}
}

// twins returns three new actions that only their ids tell apart.
func twins(r round) []ballast.Action {
	actions := ballast.Actions("x", "y", "z")
	for i := range actions {
		actions[i].Features = r.actions[0].Features
	}
	return actions
}

func tiesShareMass(t *testing.T, s subject) {
	r := s.round(100)
	for _, policy := range []ballast.Policy{s.fresh(t), s.taught(t)} {
		if p := must(policy.Probabilities(r.context, twins(r)))(t); slices.Max(p)-slices.Min(p) > 1e-9 {
			t.Errorf("equal actions have probabilities %v", p)
		}
	}
}

func minimizingMirrors(t *testing.T, s subject) {
	mirror, r := s, s.round(100)
	mirror.config.Minimize = true
	up, down := s.fresh(t), mirror.fresh(t)
	if !slices.Equal(s.play(t, up, 0, 60), mirror.play(t, down, 0, 60)) {
		t.Error("minimizing costs chose otherwise than maximizing rewards")
	}
	model := must(catalog.Load(bytes.NewReader(saved(t, down))))(t)
	if !model.Minimize {
		t.Error("the file does not say that it minimizes")
	}
	costs := must(model.Policy.Estimate(r.context, mirror.round(100).actions))(t)
	for i, reward := range must(up.Estimate(r.context, r.actions))(t) {
		if math.Abs(reward+costs[i]) > 1e-6 {
			t.Errorf("action %d has reward %v and cost %v", i, reward, costs[i])
		}
	}
}

func decisionsOwnTheirData(t *testing.T, s subject) {
	policy, r := s.taught(t), s.round(100)
	d := must(policy.Decide(r.context, r.actions))(t)
	want := must(json.Marshal(d))(t)
	clear(r.context)
	for _, action := range r.actions {
		clear(action.Features)
	}
	s.play(t, policy, 30, 35)
	if got := must(json.Marshal(d))(t); !bytes.Equal(got, want) {
		t.Errorf("the decision %s became %s", want, got)
	}

	outcome := s.outcome(r, d)
	context := ballast.Features(maps.Clone(outcome.Context.Map()))
	outcome.Context = context
	if err := policy.Learn(outcome); err != nil {
		t.Fatal(err)
	}
	before := saved(t, policy)
	clear(context)
	clear(outcome.Action.Features)
	clear(d.Probabilities)
	*outcome.Variance = 5
	if !bytes.Equal(before, saved(t, policy)) {
		t.Error("the model shares data with an outcome")
	}
}

func outcomesComeLate(t *testing.T, s subject) {
	direct, other := s.taught(t), s.taught(t)
	var outcomes []ballast.Outcome
	for number := 30; number < 50; number++ {
		r := s.round(number)
		must(other.Decide(r.context, r.actions))(t)
		outcomes = append(outcomes, s.outcome(r, must(direct.Decide(r.context, r.actions))(t)))
	}
	other = must(catalog.Load(bytes.NewReader(saved(t, other))))(t).Policy
	for _, outcome := range slices.Backward(outcomes) {
		var read ballast.Outcome
		err := json.Unmarshal(must(json.Marshal(outcome))(t), &read)
		if err = errors.Join(err, direct.Learn(outcome), other.Learn(read)); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(saved(t, direct), saved(t, other)) {
		t.Error("outcomes taught something else after JSON and a restart")
	}
}

func damagedFilesAreRefused(t *testing.T, s subject) {
	file := saved(t, s.taught(t))
	for at := 0; at < len(file); at += 1 + len(file)/50 {
		changed := slices.Clone(file)
		changed[at] ^= 0x10
		for _, damaged := range [][]byte{changed, file[:at], append(slices.Clone(file), 0)} {
			if _, err := catalog.Load(bytes.NewReader(damaged)); !errors.Is(err, ballast.ErrDamagedModel) {
				t.Fatalf("damage at byte %d gave error %v", at, err)
			}
		}
	}
}

// forgedFilesDoNotPanic changes a file and mends its checksum. The loader may
// accept it, but then the policy must work or return errors.
func forgedFilesDoNotPanic(t *testing.T, s subject) {
	policy, r := s.fresh(t), s.round(100)
	s.play(t, policy, 0, 4)
	file := saved(t, policy)
	end := len(file) - crc32.Size
	for at := end - 8; at >= 0; at -= 8 * (1 + end/2400) { // values are eight bytes each
		word := binary.LittleEndian.Uint64(file[at:])
		for _, forgery := range []uint64{0, word + 1, math.MaxUint64, math.Float64bits(-1e300)} {
			forged := slices.Clone(file[:end])
			binary.LittleEndian.PutUint64(forged[at:], forgery)
			forged = binary.LittleEndian.AppendUint32(forged, crc32.Checksum(forged, crc32.MakeTable(crc32.Castagnoli)))
			model, err := catalog.Load(bytes.NewReader(forged))
			if err != nil {
				continue
			}
			if d, err := model.Policy.Decide(r.context, r.actions); err == nil {
				_ = model.Policy.Learn(s.outcome(r, d))
			}
		}
	}
}

// concurrentUse is mostly for the race detector.
func concurrentUse(t *testing.T, s subject) {
	policy := s.fresh(t)
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for number := range 20 {
				r := s.round(20*worker + number)
				d, err := policy.Decide(r.context, r.actions)
				if err == nil {
					_, err = policy.Estimate(r.context, r.actions)
					err = errors.Join(err, policy.Learn(s.outcome(r, d)), policy.Save(io.Discard))
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	s.play(t, must(catalog.Load(bytes.NewReader(saved(t, policy))))(t).Policy, 80, 85)
}

func itLearns(t *testing.T, s subject) {
	if s.name == "uniform" {
		return
	}
	const warm, last = 200, 300
	policy := s.fresh(t)
	s.play(t, policy, 0, warm)
	var regret, uniform float64
	for i, choice := range s.play(t, policy, warm, last) {
		means := s.round(warm + i).means
		regret += slices.Max(means) - means[choice]
		for _, mean := range means {
			uniform += (slices.Max(means) - mean) / float64(len(means))
		}
	}
	if regret > 0.6*uniform {
		t.Errorf("regret is %.2f of uniform play's", regret/uniform)
	}
}
