package ballast_test

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ballast-bandits/ballast"
)

var noneOrCoupon = ballast.Actions("none", "coupon")

func limitedBandit(t *testing.T, options ballast.Options, costs map[string]float64, limits map[string]ballast.Limit) *ballast.Bandit {
	t.Helper()
	bandit, err := ballast.NewWithOptions(options)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(bandit.SetCosts(costs), bandit.SetLimits(limits)); err != nil {
		t.Fatal(err)
	}
	return bandit
}

// serveCoupons plays customers whom a coupon helps by x, from 0 to 10, and
// returns the x of those who got one.
func serveCoupons(t *testing.T, bandit *ballast.Bandit, rounds int) (helped []float64) {
	t.Helper()
	random, sign := rand.New(rand.NewPCG(uint64(rounds), 1)), 1.0
	if bandit.Options().Minimize {
		sign = -1
	}
	for range rounds {
		x := 10 * random.Float64()
		context := ballast.Features{"x": x}
		stated, _ := bandit.Probabilities(context, noneOrCoupon)
		d, err := bandit.Decide(context, noneOrCoupon)
		if err != nil || !slices.Equal(stated, d.Probabilities) {
			t.Fatalf("drew from %v and not %v: %v", d.Probabilities, stated, err)
		}
		if d.Index == 1 {
			helped = append(helped, x)
		}
		if err := bandit.Learn(d.Outcome(sign * (20 + x*float64(d.Index) + random.NormFloat64()))); err != nil {
			t.Fatal(err)
		}
	}
	return helped
}

func shareAbove(values []float64, bound float64) float64 {
	return float64(len(slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return x <= bound }))) / float64(len(values))
}

func TestACostShiftsTheChoiceAndNotTheEstimate(t *testing.T) {
	for _, minimize := range []bool{false, true} {
		bandit := limitedBandit(t, ballast.Options{Seed: 1, Minimize: minimize}, map[string]float64{"coupon": 6}, nil)
		serveCoupons(t, bandit, 1000)
		if helped := serveCoupons(t, bandit, 500); len(helped) < 160 || shareAbove(helped, 5.5) < 0.9 {
			t.Errorf("%d coupons, of which %.2f paid", len(helped), shareAbove(helped, 5.5))
		}
		if means, _ := bandit.Estimate(ballast.Features{"x": 8}, noneOrCoupon); math.Abs(math.Abs(means[1])-28) > 0.5 {
			t.Errorf("the estimates are %v", means)
		}
	}
}

func TestAShareGoesToTheBestAndSurvivesSaving(t *testing.T) {
	for _, minimize := range []bool{false, true} {
		costs, limits := map[string]float64{"coupon": 1}, map[string]ballast.Limit{"coupon": {Share: 0.2}, "gift": {Count: 3, Per: time.Hour}}
		bandit := limitedBandit(t, ballast.Options{Seed: 1, Minimize: minimize}, costs, limits)
		if helped := serveCoupons(t, bandit, 1500); len(helped) > 300 || len(helped) < 280 {
			t.Errorf("%d coupons in 1500 rounds", len(helped))
		}
		var file bytes.Buffer
		if err := bandit.Save(&file); err != nil {
			t.Fatal(err)
		}
		loaded, err := ballast.Load(&file)
		if err != nil || !maps.Equal(loaded.Costs(), costs) || !maps.Equal(loaded.Limits(), limits) {
			t.Fatalf("costs or limits are lost: %v", err)
		}
		bandit.Reseed(2)
		loaded.Reseed(2)
		helped := serveCoupons(t, bandit, 700)
		if !slices.Equal(helped, serveCoupons(t, loaded, 700)) || shareAbove(helped, 7) < 0.8 {
			t.Errorf("the loaded bandit differs, or only %.2f of the coupons went to the best", shareAbove(helped, 7))
		}
	}
}

func TestACountIsHardAcrossGoroutinesSlatesAndRestarts(t *testing.T) {
	bandit := limitedBandit(t, ballast.Options{Seed: 1}, nil, map[string]ballast.Limit{"a": {Count: 40}, "b": {Count: 25}})
	var group sync.WaitGroup
	var filled atomic.Int64
	for range 4 {
		group.Go(func() {
			for range 30 {
				if _, err := bandit.DecideSlate(nil, ballast.Actions("a", "b", "c"), 3); err == nil {
					filled.Add(1)
				} else if !errors.Is(err, ballast.ErrNothingLeft) {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	var file bytes.Buffer
	if err := bandit.Save(&file); err != nil {
		t.Fatal(err)
	}
	loaded, err := ballast.Load(&file)
	if err != nil {
		t.Fatal(err)
	}
	if left := loaded.Left(); filled.Load() != 25 || !maps.Equal(left, map[string]int64{"a": 15, "b": 0}) {
		t.Errorf("%d slates, and %v left", filled.Load(), left)
	}
	if err := loaded.SetLimits(map[string]ballast.Limit{"b": {Count: 27}}); err != nil || loaded.Left()["b"] != 2 {
		t.Errorf("after restocking: %v, %v", loaded.Left(), err)
	}
}

func TestACountStartsAgainEachPeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bandit := limitedBandit(t, ballast.Options{Seed: 1}, nil, map[string]ballast.Limit{"a": {Count: 2, Per: time.Hour}})
		for range 3 {
			for i := range 3 {
				if _, err := bandit.Decide(nil, ballast.Actions("a")); errors.Is(err, ballast.ErrNothingLeft) != (i == 2) {
					t.Fatalf("decision %d: %v", i, err)
				}
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestBadCostsAndLimitsChangeNothing(t *testing.T) {
	costs, limits := map[string]float64{"a": 1}, map[string]ballast.Limit{"a": {Count: 1}}
	bandit := limitedBandit(t, ballast.Options{}, costs, limits)
	_, repeated := bandit.Decide(nil, ballast.Actions("a", "a"))
	for i, err := range []error{
		repeated,
		bandit.SetCosts(map[string]float64{"a": math.NaN()}), bandit.SetCosts(map[string]float64{"": 1}),
		bandit.SetLimits(map[string]ballast.Limit{"a": {Share: 20}}), bandit.SetLimits(map[string]ballast.Limit{"a": {Share: 0.2, Count: 5}}),
	} {
		if err == nil {
			t.Errorf("call %d is accepted", i)
		}
	}
	if !maps.Equal(bandit.Costs(), costs) || !maps.Equal(bandit.Limits(), limits) || bandit.Left()["a"] != 1 {
		t.Errorf("%v, %v, %v", bandit.Costs(), bandit.Limits(), bandit.Left())
	}
}
