package recent

import (
	"math"
	"testing"

	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/expert"
	"github.com/ballast-bandits/ballast/internal/learner/running"
)

func TestLevelsFollowAChangeAndFade(t *testing.T) {
	const byAction, byCategory = 0, 1
	var r Levels
	places := [][]encode.Category{{{Key: 1, Interval: 2}}, {{Key: 2, Interval: 2}}}
	observe := func(identity uint64, events int, first float64) {
		for i := range events {
			e := &expert.Event{Context: &encode.Context{Categories: places[i%2]}, Action: &encode.Action{Identity: identity}}
			r.Predict(e, make([]expert.Opinion, len(r.Voices())))
			r.Learn(e, expert.Reward{Timely: true, Residual: 3 + first*float64(1-i%2), Reach: 5})
		}
	}
	level := func(kind, place int) running.Belief { return total(r.appendParts(nil, kind, 100, places[place])) }
	check := func(when string, kind, place int, want, tolerance float64) {
		t.Helper()
		if got := level(kind, place).Mean; !(math.Abs(got-want) <= tolerance) {
			t.Errorf("%s: level %d in place %d is %.3f, want %v", when, kind, place, got, want)
		}
	}
	observe(100, 4000, 0)
	check("a steady residual", byAction, 0, 0, 0.01)
	observe(100, 200, 2)
	check("a change in one place", byAction, 0, 1, 0.2)
	check("a change in one place", byCategory, 0, 2, 0.3)
	check("a change in one place", byCategory, 1, 0, 0.01)
	observe(100, 1, 1e100)
	check("a wild reward", byAction, 0, 1, 0.5)
	known := level(byAction, 0).Variance
	observe(200, 1000, 0)
	check("unplayed", byAction, 0, 0, 0.01)
	if unknown := level(byAction, 0).Variance; unknown < 3*known {
		t.Errorf("the variance went from %v to %v", known, unknown)
	}
}
