package pace

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/core/draw"
)

var midnight = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// shop plays a policy that knows every action's worth. The first id is never limited.
type shop struct {
	t      *testing.T
	random *rand.Rand
	ids    []string
	limits map[string]Limit
	pacers []*Pacer

	decisions int64
	given     map[string]int64
	periods   map[string]int64
	earned    float64 // in expectation
}

func newShop(t *testing.T, replicas int, limits map[string]Limit, ids ...string) *shop {
	s := &shop{t: t, random: rand.New(rand.NewPCG(1, 2)), ids: ids, limits: limits, given: map[string]int64{}, periods: map[string]int64{}}
	for range replicas {
		p := new(Pacer)
		p.SetLimits(limits)
		s.pacers = append(s.pacers, p)
	}
	return s
}

func (s *shop) serve(now time.Time, worth ...float64) (chosen int, probabilities []float64) {
	for id, limit := range s.limits {
		if period := limit.Period(now); period != s.periods[id] {
			s.periods[id], s.given[id] = period, 0
		}
	}
	round := s.pacers[s.random.IntN(len(s.pacers))].Begin(now, Usage{s.decisions, s.given})
	probabilities, err := round.Probabilities(Offer{
		IDs:   s.ids[:len(worth)],
		Worth: func() ([]float64, error) { return worth, nil },
		Weigh: func(open []int) (among []float64, _ error) {
			for _, i := range open {
				among = append(among, worth[i])
			}
			draw.Greedy(among)
			return among, nil
		},
	})
	if err != nil || math.Abs(floats.Sum(probabilities)-1) > 1e-9 || floats.Min(probabilities) < 0 {
		s.t.Fatalf("probabilities %v, %v", probabilities, err)
	}
	chosen = draw.Pick(probabilities, s.random.Float64())
	round.Record(s.ids[chosen])
	s.decisions, s.earned = s.decisions+1, s.earned+floats.Dot(probabilities, worth)
	s.given[s.ids[chosen]]++
	return chosen, probabilities
}

// best returns the sum of the n largest lifts that are gains.
func best(lifts []float64, n int) (sum float64) {
	lifts = slices.Sorted(slices.Values(lifts))
	for _, lift := range lifts[len(lifts)-n:] {
		sum += max(lift, 0)
	}
	return sum
}

func TestAShareGoesToThoseWhoGainMost(t *testing.T) {
	const n = 12_000
	for name, lift := range map[string]func(*rand.Rand) float64{
		"normal":        func(r *rand.Rand) float64 { return 1 + r.NormFloat64() },
		"log-normal":    func(r *rand.Rand) float64 { return math.Exp(1.5 * r.NormFloat64()) },
		"tiny":          func(r *rand.Rand) float64 { return 1e-30 * r.Float64() },
		"all equal":     func(*rand.Rand) float64 { return 3 },
		"two segments":  func(r *rand.Rand) float64 { return []float64{10, 1, 1, 1, 1}[r.IntN(5)] },
		"mostly a loss": func(r *rand.Rand) float64 { return r.NormFloat64() - 0.5 },
	} {
		for _, share := range []float64{0.02, 0.2, 0.7} {
			s, lifts := newShop(t, 1, map[string]Limit{"coupon": {Share: share}}, "none", "coupon"), make([]float64, n)
			expected := 0.0
			for i := range lifts {
				if i == n/2 {
					s.earned = 0
				}
				lifts[i] = lift(s.random)
				_, p := s.serve(midnight, 0, lifts[i])
				expected += p[1]
				if given := s.given["coupon"]; float64(given) > math.Ceil(share*float64(i+1)) {
					t.Fatalf("%s: %d of %d under a share of %v", name, given, i+1, share)
				}
			}
			// Blind gifts earn what random ones do. The others lose to the chance in
			// when good customers come, as no share may be borrowed from the future.
			top, chance := best(lifts[n/2:], int(share*n/2)), 1/math.Sqrt(share*n/2)
			blind := firstBlind * chance
			if want := (1-2*chance-0.02)*(1-blind)*top + blind*share*floats.Sum(lifts[n/2:]); s.earned < want {
				t.Errorf("%s, %v: %.3f of the best gain, want %.3f", name, share, s.earned/top, want/top)
			}
			if given := float64(s.given["coupon"]); math.Abs(given-expected) > 4*math.Sqrt(expected) {
				t.Errorf("%s, %v: given %v times, by probabilities that sum to %.0f", name, share, given, expected)
			}
		}
	}
}

func TestRivalLimitsAreBothFilled(t *testing.T) {
	for _, spread := range []float64{0, 1} {
		s := newShop(t, 3, map[string]Limit{"small": {Share: 0.3}, "large": {Share: 0.1}}, "none", "small", "large")
		spends := make([]float64, 30_000)
		for i := range spends {
			if i == 15_000 {
				s.earned = 0
			}
			spends[i] = math.Exp(spread * s.random.NormFloat64())
			s.serve(midnight, 0, spends[i], 2*spends[i])
		}
		small, large, ratio := s.given["small"], s.given["large"], s.earned/(best(spends[15_000:], 6000)+best(spends[15_000:], 1500))
		if small < 8700 || small > 9003 || large < 2700 || large > 3003 || ratio < 0.9 {
			t.Errorf("spread %v: gave %d and %d, for %.3f of the best gain", spread, small, large, ratio)
		}
	}
}

func TestALimitThatDoesNotBindLeavesThePolicyAlone(t *testing.T) {
	s := newShop(t, 1, map[string]Limit{"coupon": {Share: 0.5}}, "none", "coupon")
	for i := range 3000 {
		lift := s.random.NormFloat64() - 1
		if _, p := s.serve(midnight, 0, lift); i > 500 && (p[1] == 1) != (lift > 0) {
			t.Fatalf("round %d: a lift of %v has %v", i, lift, p)
		}
	}
}

func TestThePriceFollowsAChangeOfUnitAndOfEligibility(t *testing.T) {
	s := newShop(t, 1, map[string]Limit{"coupon": {Share: 0.1}}, "none", "coupon")
	for _, stage := range []struct{ unit, eligible float64 }{{1e90, 1}, {1, 1}, {1, 0.05}, {100, 0.3}} {
		var lifts []float64
		for i := range 12_000 {
			if i == 6000 {
				lifts, s.earned = nil, 0
			}
			if s.random.Float64() >= stage.eligible {
				s.serve(midnight, 0)
				lifts = append(lifts, 0)
				continue
			}
			lifts = append(lifts, stage.unit*s.random.ExpFloat64())
			s.serve(midnight, 0, lifts[len(lifts)-1])
		}
		if ratio := s.earned / best(lifts, 600); ratio < 0.88 || ratio > 1.1 {
			t.Errorf("%+v: %.3f of the best gain", stage, ratio)
		}
	}
}

func TestADailyCountFollowsTheTraffic(t *testing.T) {
	const count = 500
	s := newShop(t, 3, map[string]Limit{"coupon": {Count: count, Per: 24 * time.Hour}}, "none", "coupon")
	for day, volume := range []float64{1, 1, 1, 0.5, 1.5, 1} {
		var lifts []float64
		s.earned = 0
		for hour := 0.0; hour < 24; hour += 0.003 / volume / (0.05 + math.Pow(math.Sin(hour*math.Pi/24), 4)) / 2 {
			lifts = append(lifts, s.random.ExpFloat64())
			s.serve(midnight.Add(time.Duration((24*float64(day)+hour)*float64(time.Hour))), 0, lifts[len(lifts)-1])
		}
		// The first who come would hold about a third of the best gain.
		given, ratio := s.given["coupon"], s.earned/best(lifts, count)
		if given > count || day > 0 && (given < 0.95*count || ratio < 0.8) {
			t.Errorf("day %d: gave %d to %d customers, for %.3f of the best gain", day, given, len(lifts), ratio)
		}
	}
}

func TestNothingLeft(t *testing.T) {
	var p Pacer
	p.SetLimits(map[string]Limit{"a": {Count: 2}, "b": {}, "c": {Count: 3}})
	round := p.Begin(midnight, Usage{Given: map[string]int64{"a": 2, "c": 2}})
	if _, err := round.Probabilities(Offer{IDs: []string{"a", "b"}}); !errors.Is(err, ErrNothingLeft) || !strings.Contains(err.Error(), `"a", "b"`) {
		t.Errorf("got %v", err)
	}
	if err := round.Check([]string{"a", "c", "d"}, 3); !errors.Is(err, ErrNothingLeft) || !strings.Contains(err.Error(), "1 of 3 slots") {
		t.Errorf("got %v", err)
	}
	if err := round.Check([]string{"a", "c", "d"}, 2); err != nil {
		t.Error(err)
	}
}

func TestSharesThatSumToOneAlwaysLeaveAnAction(t *testing.T) {
	s := newShop(t, 1, map[string]Limit{"a": {Share: 0.7}, "b": {Share: 0.3}}, "a", "b")
	for range 5000 {
		s.serve(midnight, s.random.Float64(), 1+s.random.Float64())
	}
	if s.given["a"] != 3500 {
		t.Errorf("gave %v", s.given)
	}
}

func TestLimitsAsJSON(t *testing.T) {
	for text, want := range map[string]Limit{
		`{"share":0.2}`: {Share: 0.2}, `{"count":0}`: {}, `{"count":1000,"per":"1d"}`: {Count: 1000, Per: 24 * time.Hour},
	} {
		var got Limit
		err := json.Unmarshal([]byte(text), &got)
		if again, _ := json.Marshal(got); err != nil || got != want || string(again) != text {
			t.Errorf("%s: %+v, %v, and then %s", text, got, err, again)
		}
	}
	for _, text := range []string{`{}`, `null`, `0.2`, `{"shares":1}`, `{"share":0.2,"count":1}`, `{"share":0.2,"per":"1d"}`, `{"count":1.5}`,
		`{"per":"1d"}`, `{"count":1,"per":"soon"}`, `{"share":20}`, `{"count":-1}`, `{"count":1,"per":"5ms"}`} {
		var limits map[string]Limit
		if err := json.Unmarshal([]byte(`{"a":`+text+`}`), &limits); err == nil && CheckLimits(limits) == nil {
			t.Errorf("%s is taken for %+v", text, limits)
		}
	}
}
