package digest

import (
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
)

func TestOnlyLiveRewardsThatSaySomethingAreAnswers(t *testing.T) {
	var d Digest
	add := func(reward float64, rewarded, imported bool) Decision {
		decision := Decision{Actions: offers, Reward: &reward, Default: new(0.0), Rewarded: rewarded, Imported: imported}
		d.Add(decision)
		return decision
	}
	add(5, true, true)
	add(0, true, false)
	revise(&d, revise(&d, add(0, false, false), 5), 10) // a late order, and a second
	revise(&d, add(5, true, false), 0)                  // a refund
	if flow := d.Flow(time.Now(), time.Now()); flow.Share != (Share{3, 2}) || flow.Joined != 3 || flow.Imported != 1 {
		t.Errorf("the flow is %+v", flow)
	}
}

// A decision is made each minute, and each midnight all of the day's get their rewards.
func TestARunIsLongEnoughForANightlyBatch(t *testing.T) {
	const minute, day = 60 * second, 24 * 60
	var d Digest
	var waiting []Decision
	for i := range int64(5 * day) {
		waiting = append(waiting, Decision{Time: i * minute, Actions: offers, Reward: new(0.0), Default: new(0.0)})
		d.Add(waiting[len(waiting)-1])
		if len(waiting) == day {
			for n, before := range waiting {
				after := before
				after.Reward, after.Rewarded = new(1.0), true
				d.Revise(Correction{before, after, time.Duration(day-n) * time.Minute})
			}
			waiting = nil
		}
		if i > 2*day && i%100 == 0 {
			if flow := d.Flow(time.UnixMicro(i*minute), time.UnixMicro(i*minute)); flow.Recent[0].Rate() < 0.5 || flow.Silence != nil {
				t.Errorf("at minute %d the shortest run is %+v, and the silence %+v", i, flow.Recent[0], flow.Silence)
			}
		}
	}
}

func TestSilenceIsThatOfThePreferredActionAlone(t *testing.T) {
	type spell struct {
		calls, preferred int
		rates            [2]int // of answers, in percent
	}
	for name, c := range map[string]struct {
		spells []spell
		silent bool
	}{
		"a dead backend is preferred": {[]spell{{300, 0, [2]int{0, 100}}}, true},
		"it dies in old age":          {[]spell{{20_000, 0, [2]int{100, 100}}, {150, 0, [2]int{0, 100}}}, true},
		"it is avoided":               {[]spell{{20_000, 0, [2]int{0, 100}}, {150, 1, [2]int{0, 100}}}, false},
		"it is back":                  {[]spell{{20_000, 0, [2]int{0, 100}}, {5, 0, [2]int{100, 100}}}, false},
		"all are silent":              {[]spell{{20_000, 0, [2]int{100, 100}}, {300, 0, [2]int{0, 0}}}, false},
		"only failures are reported":  {[]spell{{3000, 0, [2]int{0, 20}}}, false},
	} {
		var d Digest
		for _, s := range c.spells {
			for i := range s.calls {
				chosen := s.preferred
				if i%11 == 0 {
					chosen = 1 - chosen
				}
				d.Add(Decision{
					Time: int64(d.decisions), Actions: ballast.Actions("x", "y"), Chosen: chosen, Reward: new(1.0), Rewarded: i*37%100 < s.rates[chosen],
				})
			}
		}
		if got := d.Flow(time.Now(), time.Now()).Silence; (got != nil) != c.silent || c.silent && (got.Action != "x" || got.Other != "y") {
			t.Errorf("%s: the silence is %+v", name, got)
		}
	}
}

// Answers have begun to come 200 decisions late, and the bandit turns from y to x.
func TestAnActionIsNotSilentWhileItsAnswersAreOnTheirWay(t *testing.T) {
	var d Digest
	var log []Decision
	for i := range 1600 {
		decision := Decision{Time: int64(i) * second, Actions: ballast.Actions("y", "x"), Chosen: i / 1400, Reward: new(1.0), Rewarded: i < 1000}
		d.Add(decision)
		log = append(log, decision)
		if i >= 1200 {
			after := log[i-200]
			after.Rewarded = true
			d.Revise(Correction{log[i-200], after, 200 * time.Second})
		}
	}
	if silence := d.Flow(time.Now(), time.Now()).Silence; silence != nil {
		t.Errorf("the silence is %+v", silence)
	}
}
