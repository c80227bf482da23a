package mdp_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/sim/episodic"
	"github.com/ballast-bandits/ballast/mdp"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saved(agent *mdp.Agent) []byte {
	var file bytes.Buffer
	if err := agent.Save(&file); err != nil {
		panic(err)
	}
	return file.Bytes()
}

// The radii are β = 3 and β_R² = 1.5, with σ_min = 0.05. The practical β is
// smaller, and can lose V*.
func TestValuesCloseInOnTheOptimum(t *testing.T) {
	const episodes = 1500
	for name, world := range map[string]*episodic.World{"riverswim": episodic.RiverSwim(3, 5), "low-rank": episodic.LowRank(30, 1)} {
		world.Noise = must(episodic.ParseNoise("student-t:5"))
		o := world.Describe(mdp.Options{Radius: 3, SquareRadius: 1.5, SigmaMin: 0.05}, episodes)
		agent, env, optimal := must(mdp.New(o)), world.Environment(1), world.Optimal()
		type pair struct{ upper, lower []float64 }
		before, switches := map[[2]int]pair{}, -1
		for range episodes {
			must(mdp.Play(agent, env))
			if agent.Progress().Switches == switches {
				continue
			}
			switches = agent.Progress().Switches
			for h := range world.Steps {
				for s := range world.States() {
					upper, lower, err := agent.Values(h, world.Actions(h, s))
					if v := optimal[h][s]; err != nil || slices.Max(lower) > v || slices.Max(upper) < v {
						t.Fatalf("%s: V* = %v is not between %v and %v; %v", name, v, lower, upper, err)
					}
					old := before[[2]int{h, s}]
					for a := range old.upper {
						if upper[a] > old.upper[a] || lower[a] < old.lower[a] {
							t.Fatalf("%s: values went from %v to %v", name, old, pair{upper, lower})
						}
					}
					before[[2]int{h, s}] = pair{upper, lower}
				}
			}
		}
		first := before[[2]int{0, 0}]
		gap := slices.Max(first.upper) - slices.Max(first.lower)
		ridge := 1 / (o.MaxValue*o.MaxValue + o.Ball*o.Ball)
		most := float64(o.Dimension*o.Steps) * math.Log2(1+episodes/(ridge*o.SigmaMin*o.SigmaMin))
		t.Logf("%s: the gap is %.2f of 𝓗, after %d of at most %.0f switches", name, gap/o.MaxValue, switches, most)
		if gap >= o.MaxValue/2 || switches < 5 || float64(switches) > most {
			t.Errorf("%s: the gap or the switches are out of bounds", name)
		}
	}
}

// Monotone values never recover, so an action must not be written off before
// its rare reward has had time to show. Every run must come to prefer it. A
// single choice would not tell, as an optimist returns to the other action
// whenever that one's upper value is the higher.
func TestRareRewardIsFoundWithOrWithoutBounds(t *testing.T) {
	const seeds, episodes = 100, 1000
	for _, o := range []mdp.Options{{MaxValue: 8, MaxDeviation: 10}, {}} {
		o.Steps, o.Dimension = 2, 3
		for o.Seed = range seeds {
			agent, world := must(mdp.New(o)), orchard{rand.New(rand.NewPCG(o.Seed, 9))}
			waited := 0
			for k := range episodes {
				// Only waiting makes a total of 0 or 20.
				if total := must(mdp.Play(agent, world)); k >= episodes/2 && (total == 0 || total == 20) {
					waited++
				}
			}
			if 2*waited <= episodes/2 {
				t.Errorf("𝒱 = %v, seed %d: waited in only %d of the last %d episodes", o.MaxDeviation, o.Seed, waited, episodes/2)
			}
		}
	}
}

// scaled multiplies an environment's rewards, and ends some episodes early.
type scaled struct {
	*episodic.Environment
	unit    float64
	endsAt  int // a state, or -1
	actions []int
}

func (e *scaled) Step(step, state, action int) (int, float64, bool) {
	next, reward, _ := e.Environment.Step(step, state, action)
	e.actions = append(e.actions, action)
	return next, e.unit * reward, next == e.endsAt
}

func TestUnitsOfRewardChangeNoAction(t *testing.T) {
	world := episodic.LowRank(30, 2)
	play := func(unit float64) []int {
		agent := must(mdp.New(mdp.Options{Steps: 4, Dimension: 4, MaxValue: 4 * unit, MaxDeviation: 2 * unit}))
		env := &scaled{Environment: world.Environment(1), unit: unit, endsAt: -1}
		for range 300 {
			must(mdp.Play(agent, env))
		}
		return env.actions
	}
	if want := play(1); !slices.Equal(play(0x1p20), want) || !slices.Equal(play(0x1p-20), want) {
		t.Error("the actions differ")
	}
}

func TestDoublingFindsTheBounds(t *testing.T) {
	const episodes, unit = 2000, 1000
	for name, world := range map[string]*episodic.World{"riverswim": episodic.RiverSwim(4, 10), "low-rank": episodic.LowRank(30, 3)} {
		agent := must(mdp.New(mdp.Options{Steps: world.Steps, Dimension: world.Dimension()}))
		env, optimal := &scaled{Environment: world.Environment(1), unit: unit, endsAt: -1}, world.Optimal()[0]
		earned := 0.0
		for k := range episodes {
			if total := must(mdp.Play(agent, env)); k >= episodes/2 {
				earned += total / unit / (episodes / 2)
			}
		}
		p, best := agent.Progress(), slices.Max(optimal)
		t.Logf("%s: %+v; earned %.2f of %.2f to %.2f", name, p, earned, slices.Min(optimal), best)
		if p.MaxValue < unit*best || p.MaxValue > 4*unit*best || p.MaxDeviation < unit || earned < 0.85*slices.Min(optimal) {
			t.Errorf("%s: wrong bounds, or it did not learn", name)
		}
	}
}

func TestSaveAndResumeAtAnyPoint(t *testing.T) {
	world := episodic.LowRank(5, 4)
	for _, o := range []mdp.Options{
		{}, {Exact: true}, {Theory: true, Episodes: 50},
		{Algorithm: mdp.LSVIUCBPlusPlus}, {Algorithm: mdp.LSVIUCB, MaxValue: 40, MaxDeviation: 20},
	} {
		o.Steps, o.Dimension = world.Steps, world.Dimension()
		unbroken, resumed := must(mdp.New(o)), must(mdp.New(o))
		env, rng := &scaled{Environment: world.Environment(1), unit: 10, endsAt: 0}, rand.New(rand.NewPCG(1, 1))
		reload := func() {
			if rng.IntN(20) == 0 {
				resumed = must(mdp.Load(bytes.NewReader(saved(resumed))))
			}
		}
		for state, n := 0, 0; n < 300; n++ {
			step := unbroken.Progress().Step
			if step == 0 {
				state = env.Start()
			}
			actions := world.Actions(step, state)
			reload()
			action := must(unbroken.Act(actions))
			if got := must(resumed.Act(actions)); got != action || fmt.Sprint(resumed.Values(step, actions)) != fmt.Sprint(unbroken.Values(step, actions)) {
				t.Fatalf("%+v: the agents part at move %d", o, n)
			}
			next, reward, done := env.Step(step, state, action)
			reload()
			if err := errors.Join(unbroken.Learn(reward, done), resumed.Learn(reward, done)); err != nil {
				t.Fatal(err)
			}
			state = next
		}
		if !bytes.Equal(saved(resumed), saved(unbroken)) || resumed.Progress() != unbroken.Progress() {
			t.Errorf("%+v: the states differ", o)
		}
	}
}

var twoActions = []mdp.Action{{Phi: []float64{1, 0}}, {Phi: []float64{0, 1}}}

var update = flag.Bool("update", false, "write the fixtures of the present format")

// Each fixture played 100 episodes of one step, in which only action 1 pays, and
// awaits the reward of one more.
func TestEveryAgentLoadsVersion1(t *testing.T) { checkFixtures(t, "v1-", false) }
func TestEveryAgentLoadsVersion3(t *testing.T) { checkFixtures(t, "v3-", *update) }

func checkFixtures(t *testing.T, prefix string, write bool) {
	for _, algorithm := range []mdp.Algorithm{mdp.VARA, mdp.LSVIUCBPlusPlus, mdp.LSVIUCB} {
		path := "testdata/" + prefix + string(algorithm) + ".model"
		if write {
			agent := must(mdp.New(mdp.Options{Algorithm: algorithm, Steps: 1, Dimension: 2, MaxValue: 2, MaxDeviation: 1}))
			for range 100 {
				must(mdp.Play(agent, &faulty{}))
			}
			must(agent.Act(twoActions))
			if err := os.WriteFile(path, saved(agent), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		file := must(os.ReadFile(path))
		agent := must(mdp.Load(bytes.NewReader(file)))
		if err := agent.Learn(1, false); err != nil {
			t.Errorf("%s: %v", algorithm, err)
		}
		upper, lower, err := agent.Values(0, twoActions)
		if err != nil || upper[1] < 1 || upper[1] > 1.3 || lower[0] > 0 || algorithm != mdp.LSVIUCB && lower[1] < 0.7 {
			t.Errorf("%s: values from %v to %v, %v", algorithm, lower, upper, err)
		}
		if _, err := mdp.Load(bytes.NewReader(file[:len(file)-1])); !errors.Is(err, ballast.ErrDamagedModel) {
			t.Errorf("%s: a cut file gave %v", algorithm, err)
		}
	}
}

// The checksum is mended, so the loader's own checks must catch the change, or
// else the agent must work or return errors.
func TestForgedFilesDoNotPanic(t *testing.T) {
	agent := must(mdp.New(mdp.Options{Steps: 2, Dimension: 2}))
	for range 4 {
		must(mdp.Play(agent, &faulty{}))
	}
	file := saved(agent)
	end, played := len(file)-crc32.Size, 0
	for at := end - 8; at >= 0; at -= 8 { // values are eight bytes each
		word := binary.LittleEndian.Uint64(file[at:])
		for _, forgery := range []uint64{0, word + 1, math.MaxUint64, math.Float64bits(1e30), math.Float64bits(1e-30), math.Float64bits(-1e100)} {
			forged := slices.Clone(file[:end])
			binary.LittleEndian.PutUint64(forged[at:], forgery)
			forged = binary.LittleEndian.AppendUint32(forged, crc32.Checksum(forged, crc32.MakeTable(crc32.Castagnoli)))
			if loaded, err := mdp.Load(bytes.NewReader(forged)); err == nil {
				_, _ = mdp.Play(loaded, &faulty{})
				played++
			}
		}
	}
	if played == 0 {
		t.Error("no forgery got past the envelope")
	}
}

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	agent := must(mdp.New(mdp.Options{Steps: 2, Dimension: 2}))
	refuses := func(want string, call func() error) {
		t.Helper()
		before := saved(agent)
		if err := call(); err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(saved(agent), before) {
			t.Errorf("got %v, want %q and no change", err, want)
		}
	}
	for want, o := range map[string]mdp.Options{
		"has 0 steps":        {Dimension: 1},
		"dimension is 300":   {Steps: 1, Dimension: 300},
		"beta is -1":         {Steps: 1, Dimension: 1, Radius: -1},
		"does not use tau0":  {Steps: 1, Dimension: 1, Algorithm: mdp.LSVIUCBPlusPlus, Tau0: 1},
		"needs max-value":    {Steps: 1, Dimension: 1, Algorithm: mdp.LSVIUCB},
		"number of episodes": {Steps: 1, Dimension: 1, Theory: true},
		"only the theory":    {Steps: 1, Dimension: 1, Delta: 0.1},
	} {
		refuses(want, func() error { _, err := mdp.New(o); return err })
	}
	for want, actions := range map[string][]mdp.Action{
		"empty": nil,
		"actions[0].Phi has length 5, outside the unit ball": {{Phi: []float64{3, 4}}},
		"SquarePhi is not finite":                            {{Phi: []float64{1, 0}, SquarePhi: []float64{math.NaN(), 0}}},
		"has 1 entries":                                      {{Phi: []float64{1}}},
	} {
		refuses(want, func() error { _, err := agent.Act(actions); return err })
	}
	refuses("call Act", func() error { return agent.Learn(1, false) })
	refuses("step is 2", func() error { _, _, err := agent.Values(2, twoActions); return err })
	must(agent.Act(twoActions))
	refuses("call Learn", func() error { _, err := agent.Act(twoActions); return err })
	refuses("reward is NaN", func() error { return agent.Learn(math.NaN(), false) })
	refuses("reward is +Inf", func() error { return agent.Learn(math.Inf(1), false) })
	refuses("middle of an episode", func() error { _, err := mdp.Play(agent, &faulty{}); return err })
}

// faulty pays 1 for action 1, but pays odd at the second step of every tenth episode.
type faulty struct {
	episodes int
	odd      float64
}

func (e *faulty) Start() string                  { e.episodes++; return "" }
func (*faulty) Actions(int, string) []mdp.Action { return twoActions }

func (e *faulty) Step(step int, _ string, action int) (string, float64, bool) {
	if step == 1 && e.episodes%10 == 0 {
		return "", e.odd, false
	}
	return "", float64(action), false
}

func TestPlayGoesOnAfterOddRewards(t *testing.T) {
	for _, algorithm := range []mdp.Algorithm{mdp.VARA, mdp.LSVIUCBPlusPlus, mdp.LSVIUCB} {
		for _, odd := range []float64{math.NaN(), 1e100, -1e100} {
			agent := must(mdp.New(mdp.Options{Algorithm: algorithm, Steps: 2, Dimension: 2, MaxValue: 2, MaxDeviation: 1}))
			env := &faulty{odd: odd}
			for range 100 {
				if _, err := mdp.Play(agent, env); (err != nil) != (math.IsNaN(odd) && env.episodes%10 == 0) {
					t.Fatalf("%s, reward %v, episode %d: %v", algorithm, odd, env.episodes, err)
				}
			}
			must(mdp.Load(bytes.NewReader(saved(agent))))
		}
	}
}

// hashed derives a state's features from its number, so it has any number of
// states and costs little beside the agent.
type hashed struct {
	rng     *rand.Rand
	states  uint64
	actions []mdp.Action
}

func (e *hashed) Start() uint64 {
	return e.rng.Uint64N(e.states)
}

func (e *hashed) Actions(_ int, state uint64) []mdp.Action {
	var source rand.PCG
	source.Seed(state, 1)
	for _, action := range e.actions {
		for i := range action.Phi {
			action.Phi[i] = float64(source.Uint64()>>44) / (1 << 20) / 2
		}
	}
	return e.actions
}

func (e *hashed) Step(_ int, _ uint64, action int) (uint64, float64, bool) {
	return e.Start(), e.actions[action].Phi[0] + e.rng.NormFloat64()/2, false
}

// BenchmarkEpisodes has 4 steps, 4 actions and 4 features.
func BenchmarkEpisodes(b *testing.B) {
	for _, states := range []uint64{10, 10_000, 1e18} {
		for _, episodes := range []int{2000, 20_000, 200_000} {
			b.Run(fmt.Sprintf("states=%.0g/episodes=%d", float64(states), episodes), func(b *testing.B) {
				for b.Loop() {
					env := &hashed{rng: rand.New(rand.NewPCG(1, 1)), states: states}
					for range 4 {
						env.actions = append(env.actions, mdp.Action{Phi: make([]float64, 4)})
					}
					agent := must(mdp.New(mdp.Options{Steps: 4, Dimension: 4, MaxValue: 2, MaxDeviation: 1.5}))
					for range episodes {
						must(mdp.Play(agent, env))
					}
				}
			})
		}
	}
}
