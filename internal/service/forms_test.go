package service_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

const (
	aPage  = `"actions":["a","b","c","d"],"slots":3`
	aRange = `"range":{"low":10,"high":50,"step":0.01}`
)

func (r replica) ask(format string, args ...any) service.Decision {
	r.Helper()
	d, err := r.tryDecide("{" + fmt.Sprintf(format, args...) + "}")
	r.ok(err)
	return d
}

func (r replica) exportText() string {
	var text bytes.Buffer
	for _, line := range r.export(service.Range{}) {
		r.ok(json.NewEncoder(&text).Encode(line))
	}
	return text.String()
}

// slotsEarned lists what each slot of each exported page is credited with.
func (r replica) slotsEarned() (pages []string) {
	for _, line := range r.export(service.Range{}) {
		text := line.ID
		for slot := range line.Slots {
			if earned, ok := line.Earned(slot); ok {
				text += fmt.Sprint(" ", earned)
			} else {
				text += " -"
			}
		}
		pages = append(pages, text)
	}
	return pages
}

func TestAPageJoinsItsRewardsSlotBySlot(t *testing.T) {
	onEach(t, `{"default_reward":-1,"reward_window":"1m","aggregate":"first"}`, func(r replica) {
		for _, id := range []string{"slots", "whole", "both", "none"} {
			r.ask(`"id":%q,%s`, id, aPage)
			r.pass(time.Second)
		}
		r.reward("slots", `{"value":5,"slot":2}`, accepted)
		r.reward("slots", `{"value":5,"slot":0}`, accepted)
		r.reward("slots", `{"value":5,"slot":0}`, duplicate)
		r.reward("slots", `{"value":6,"slot":0}`, ignored)
		r = r.restart()
		r.reward("whole", `{"value":7}`, accepted)
		r.reward("both", `{"value":7,"id":"x"}`, accepted)
		r.reward("both", `{"value":1,"slot":1}`, accepted)
		_, err := r.tryReward("both", `{"value":7,"id":"x","slot":0}`)
		r.refused(err, service.Conflict, "slot")
		_, err = r.tryReward("both", `{"value":1,"slot":3}`)
		r.refused(err, service.Invalid, "from 0 to 2")
		r.pass(time.Hour)
		r.awaitPending(0)
		r.same("the slots", r.slotsEarned(), []string{"slots 5 -1 5", "whole 7 7 7", "both 7 8 7", "none -1 -1 -1"})
		r.logIs("slots rewarded 9", "whole rewarded 7", "both rewarded 8", "none defaulted -3")
		r.counts(map[string]float64{"decisions": 4, "learned": 4, "rewards": 5})

		r.decide("single")
		_, err = r.tryReward("single", `{"value":1,"slot":0}`)
		r.refused(err, service.Invalid, "without slots")
	})
}

func TestAPageThatDropsWaitsForEverySlot(t *testing.T) {
	onEach(t, `{"default_reward":"drop","reward_window":"1m","finish":"reward"}`, func(r replica) {
		r.ask(`"id":"part",%s`, aPage)
		r.ask(`"id":"full",%s`, aPage)
		r.reward("part", `{"value":4,"slot":1}`, accepted)
		for slot := range 3 {
			r.counts(map[string]float64{"pending": 2})
			r.reward("full", fmt.Sprintf(`{"value":2,"slot":%d}`, slot), accepted)
		}
		r.counts(map[string]float64{"pending": 1})
		r.pass(time.Hour)
		r.awaitPending(0)
		r.same("the slots", r.slotsEarned(), []string{"full 2 2 2", "part - 4 -"})
	})
}

// The served model, one trained on its export, and one that imports it, agree.
func TestPagesAndAmountsSurviveTheLog(t *testing.T) {
	const settings = `{"default_reward":0,"finish":"reward"}`
	for name, request := range map[string]string{"page": aPage, "amount": aRange} {
		t.Run(name, func(t *testing.T) {
			onEach(t, settings, func(r replica) {
				var last service.Decision
				for i := range 150 {
					last = r.ask(`"id":"%d","context":{"x":%d},%s`, i, i%3, request)
					if last.Amount != nil {
						r.reward(last.ID, fmt.Sprintf(`{"value":%v}`, -math.Abs(*last.Amount-20)), accepted)
					}
					for slot, s := range last.Slate { // the last slot matters most
						r.reward(last.ID, fmt.Sprintf(`{"value":%d,"slot":%d}`, (1+9*slot*slot)*(4+s.Index), slot), accepted)
					}
				}
				r.same("a retry", r.ask(`"id":"149","context":{"x":2},%s`, request), last)
				if last.Slate != nil {
					r.same("the first slot", last.Slate[0], form.FilledSlot{Index: last.Index, Action: last.Action, Probability: last.Probabilities[last.Index]})
				}
				served, text := r.model(), r.exportText()
				if name == "page" && !strings.Contains(text, `"turn"`) || len(text) > 150*900 {
					r.Errorf("the log has %d bytes: %.900s", len(text), text)
				}

				trained, err := ballast.NewWithOptions(ballast.Options{Seed: 1})
				r.ok(err)
				log, err := logs.Open([]string{"-"}, logs.Options{Stdin: strings.NewReader(text)})
				r.ok(err)
				defer log.Close()
				r.ok(log.Each(r.Context(), func(e *logs.Event) error { return trained.Learn(e.Outcome()) }))
				r.modelIs("the trained one", r.saved(trained))
				r.same("importing it again", r.importLines(text).Duplicates, 150)

				other := startReplica(r.T, storetest.SQLite(r.T))
				other.configure(settings)
				other.importLines(text)
				other.modelIs("the served one", served)
				r.same("the second export", other.exportText(), text)
			})
		})
	}
}

func TestLateRewardsCorrectTheirSlots(t *testing.T) {
	onEach(t, `{"default_reward":0,"reward_window":"1m","aggregate":"first"}`, func(r replica) {
		library, err := ballast.NewWithOptions(ballast.Options{Seed: 1})
		r.ok(err)
		var outcomes []ballast.Outcome
		for page := range 10 {
			d := r.ask(`"id":"%d",%s`, page, aPage)
			r.reward(d.ID, fmt.Sprintf(`{"value":%d,"slot":0}`, page), accepted)
			r.pass(time.Hour)
			r.awaitPending(0)
			outcomes = nil
			for slot, s := range d.Slate {
				outcomes = append(outcomes, ballast.Outcome{Context: ballast.Features{"_slot": fmt.Sprint(slot)}, Action: s.Action})
				outcomes[0].Reward = float64(page)
				r.ok(library.Learn(outcomes[slot]))
			}
		}
		r.reward("9", `{"value":3,"slot":0}`, ignored)
		r.reward("9", `{"value":4,"slot":2}`, accepted)
		r.ok(library.Revise(outcomes[2], 4))
		r.modelIs("the library's", r.saved(library))
		r.same("the slots", r.slotsEarned()[9], "9 9 0 4")
	})
}

func TestHeldOutPagesAndAmountsHaveTrueProbabilities(t *testing.T) {
	t.Parallel()
	const draws = 1000
	for _, c := range []struct{ baseline, request, control string }{
		{"c", `"actions":["a","b","c"],"slots":2`, "ca"},
		{"1.5", `"range":{"low":0,"high":21,"step":0.5}`, "1.5"},
		{"1.25", `"range":{"low":0,"high":21,"step":0.5}`, "1.25"},
	} {
		r := startReplica(t, storetest.SQLite(t))
		r.configure(fmt.Sprintf(`{"default_reward":0,"holdout":0.3,"baseline":%q}`, c.baseline))
		counts, stated, total := map[string]float64{}, map[string]float64{}, 0.0
		for range draws {
			d := r.ask("%s", c.request)
			var choice string
			if d.Amount != nil {
				choice = fmt.Sprint(*d.Amount)
			} else {
				choice, d.Probability = d.Action.ID+d.Slate[1].Action.ID, d.Probability*d.Slate[1].Probability
			}
			counts[choice], stated[choice] = counts[choice]+1, d.Probability
		}
		for choice, p := range stated {
			total += p
			if math.Abs(counts[choice]-draws*p) > 4.5*math.Sqrt(draws*p) {
				t.Errorf("%s has probability %v, and came %v times", choice, p, counts[choice])
			}
		}
		if math.Abs(total-1) > 1e-9 || stated[c.control] < 0.3 {
			t.Errorf("%s: the probabilities sum to %v: %v", c.request, total, stated)
		}
	}
}

func TestAUnitKeepsItsPageAndItsPrice(t *testing.T) {
	onEach(t, `{"default_reward":0,"sticky":"1h"}`, func(r replica) {
		price := r.ask(`"unit":"ann",%s`, aRange)
		r.same("the price", r.ask(`"unit":"ann",%s`, aRange), price)
		wider := r.ask(`"unit":"ann","range":{"low":10,"high":50,"step":0.005}`)
		r.same("with finer steps", []any{wider.ID, *wider.Amount, wider.Action}, []any{price.ID, *price.Amount, price.Action})
		if moved := r.ask(`"unit":"ann","range":{"low":10.005,"high":50.005,"step":0.01}`); moved.ID == price.ID {
			r.Error("a price that is not on offer sticks")
		}

		page := r.ask(`"unit":"bob",%s`, aPage)
		reversed := r.ask(`"unit":"bob","actions":["d","c","b","a"],"slots":3`)
		for i, s := range page.Slate {
			s.Index = 3 - s.Index
			r.same("a slot", reversed.Slate[i], s)
		}
		without := strings.Replace(aPage, `"`+page.Slate[2].Action.ID+`"`, `"e"`, 1)
		changed := r.ask(`"unit":"bob",%s`, without)
		if shorter := r.ask(`"unit":"bob",%s`, strings.Replace(without, "3", "2", 1)); changed.ID == page.ID || shorter.ID == changed.ID {
			r.Error("a page that is not on offer sticks")
		}
	})
}

func TestBadPagesAndAmountsAreRefused(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		for request, words := range map[string]string{
			`"actions":["a"],"slots":2`:    "2 slots cannot be filled from 1",
			`"actions":["a"],"slots":0`:    "from 1 to 100",
			`"actions":["a"],` + aRange:    "not both",
			`"slots":1,` + aRange:          "not from a range",
			`"range":{"low":5}`:            "high must be above low",
			`"actions":{"low":0,"high":1}`: "must be a list",
		} {
			_, err := r.tryDecide("{" + request + "}")
			r.refused(err, service.Invalid, words)
		}
		for line, words := range map[string]string{
			`"actions":{"low":0,"high":1},"chosen":0`: "must be a list",
			aRange:                 "go together",
			aRange + `,"amount":9`: "in the range",
			aRange + `,"amount":11,"probability":0.5`:    "too high",
			`"actions":["a"],"slate":[{"index":1}]`:      "from 0 to 0",
			`"actions":["a"],"chosen":0,"page_reward":1`: "goes with a slate",
		} {
			_, err := r.Import(r.Context(), "shop", []byte(`{"reward":1,`+line+"}"))
			r.refused(err, service.Invalid, words)
		}
		r.counts(map[string]float64{"decisions": 0})
		r.ask(`"id":"page",%s`, aPage)
		r.ask(`"id":"price",%s`, aRange)
		for _, request := range []string{`"id":"page","actions":["a","b","c","d"]`, `"id":"price","range":{"low":10,"high":50}`} {
			_, err := r.tryDecide("{" + request + "}")
			r.refused(err, service.Conflict, "another request")
		}
	})
}

func TestARewardOfMinusZeroIsZero(t *testing.T) {
	onEach(t, `{"default_reward":1,"finish":"reward"}`, func(r replica) {
		r.decide("visit")
		r.reward("visit", `{"value":-0}`, accepted)
		if text := r.exportText(); !strings.Contains(text, `"reward":0,`) {
			r.Errorf("the export is %s", text)
		}
	})
}

func TestASlatesTotalHasTheDefaultOfEachSilentSlot(t *testing.T) {
	onEach(t, `{"default_reward":100,"minimize":true}`, func(r replica) {
		r.ask(`"id":"d",%s`, aPage)
		r.reward("d", `{"value":20,"slot":1}`, accepted)
		r.closeWindows()
		r.logIs("d rewarded 220")
		r.same("the dashboard's mean", r.dashboardTotal(), 220.0)
		r.reward("d", `{"value":30,"slot":2}`, accepted)
		r.logIs("d rewarded 150")
		r.same("after a correction", r.dashboardTotal(), 150.0)
	})
}

func TestAPriceSticksWhenItsRangeWidens(t *testing.T) {
	onEach(t, `{"default_reward":0,"sticky":"1h"}`, func(r replica) {
		for unit := range 24 {
			step := []float64{0, 1, 5}[unit%3]
			first := r.ask(`"unit":"%d","range":{"low":9.99,"high":79.99,"step":%v}`, unit, step)
			again := r.ask(`"unit":"%d","range":{"low":9.99,"high":99.99,"step":%v}`, unit, step)
			wider := ballast.Range{Low: 9.99, High: 99.99, Step: step}
			bands, err := wider.Bands()
			r.ok(err)
			r.same("the price", []any{again.ID, *again.Amount, again.Action.ID, len(again.Probabilities)},
				[]any{first.ID, *first.Amount, bands[again.Index].ID, len(bands)})
		}
	})
}
