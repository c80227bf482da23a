package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast/internal/server/decode"
	"github.com/ballast-bandits/ballast/internal/service"
)

func (r replica) tryRewards(lines string) (service.Receipts, error) {
	batch, err := decode.Rewards([]byte(lines))
	if err != nil {
		return service.Receipts{}, err
	}
	return r.Rewards(r.Context(), "shop", batch)
}

func (r replica) rewards(lines string) service.Receipts {
	r.Helper()
	receipts, err := r.tryRewards(lines)
	r.ok(err)
	return receipts
}

func TestABatchOfRewardsIsSafeToSendAgain(t *testing.T) {
	const batch = "\ufeff" + `{"decision":"d","id":"order","value":30}
{"unit":"ann","id":"order","value":30}

{"unit":"nobody","value":1}
{"unit":"ann","id":"refund","value":-10}
{"decision":"d","id":"refund","value":-11}
{"decision":"never","value":1}`
	onEach(t, plain, func(r replica) {
		r.request(`"id":"d","unit":"ann","actions":["a"]`)
		first := r.rewards(batch)
		r.same("the counts", []any{first.Accepted, first.Duplicate, first.Unknown, first.Refused, first.UnknownLines, first.Refusals[0].Line, first.Refusals[0].Code},
			[]any{2, 1, 2, 1, []int{4, 7}, 6, service.Conflict})
		r.closeWindows()
		r.request(`"id":"newer","unit":"ann","actions":["a"]`)
		first.Accepted, first.Duplicate = 0, 3
		r.same("sent again", r.rewards(batch), first)
		r.logIs("d rewarded 20")
	})
}

func TestABadBatchOfRewardsStoresNothing(t *testing.T) {
	onEach(t, plain, func(r replica) {
		r.decide("d")
		before := r.status()
		for line, words := range map[string]string{
			`{"value":1}`:                           `line 2: give either`,
			`{"decision":"d","unit":"u","value":1}`: `line 2: give either`,
			`{"decision":"d"}`:                      "line 2: value is required",
			`{"decision":"d","valu":1}`:             `line 2: unknown field "valu"`,
			`{"decision":"d","val`:                  "line 2: the JSON ends too soon",
		} {
			_, err := r.tryRewards(`{"decision":"d","value":1}` + "\r\n" + line)
			r.refused(err, service.Invalid, words)
		}
		for batch, words := range map[string]string{"\n": "empty", `[{"decision":"d","value":1}]`: "JSON Lines"} {
			_, err := r.tryRewards(batch)
			r.refused(err, service.Invalid, words)
		}
		r.same("status", r.status(), before)
	})
}

func TestAConsumerThatLagsEndsAsAPromptOne(t *testing.T) {
	const visits, units = 1100, 7 // more than one transaction takes
	onEach(t, `{"default_reward":0,"policy":"uniform","actions":["a"],"reward_window":"3s"}`, func(r replica) {
		var queue strings.Builder
		want := map[string]float64{}
		for round := range 4 {
			for unit := range units {
				r.request(`"id":"%d-%d","unit":"%[2]d"`, round, unit)
			}
			for i := range visits / 4 {
				after := time.Duration(i%5) * time.Second
				happened := epoch.Add(time.Duration(r.elapsed.Load()) + after)
				fmt.Fprintf(&queue, `{"unit":"%d","id":"%d-%d","value":%[3]d,"time":%q}`+"\n", i%units, round, i, happened.Format(time.RFC3339))
				if after < 3*time.Second {
					want[fmt.Sprint(round, "-", i%units)] += float64(i)
				}
			}
			r.pass(time.Minute)
		}
		r.closeWindows()
		receipts, got := r.rewards(queue.String()), map[string]float64{}
		for _, line := range r.export(service.Range{}) {
			got[line.ID] = *line.Reward
		}
		r.same("in time, and late", []int{receipts.Accepted, receipts.Late}, []int{660, 440})
		r.same("the totals", got, want)
	})
}
