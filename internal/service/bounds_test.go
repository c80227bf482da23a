package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

func ones(count int) string { return "[" + strings.Repeat("1,", count-1) + "1]" }

func TestWhatExpandsPastALimitIsRefused(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		wide := `{"features":{"v":` + ones(130_000) + `}}`
		for members, words := range map[string]string{
			`"actions":["a"],"context":{"` + strings.Repeat("k", 100_000) + `":` + ones(20_000) + `}`: "16 MiB",
			`"actions":["a"],"context":{"x":` + ones(250_000) + `}`:                                   "200000",
			`"actions":[` + strings.Repeat(wide+",", 4) + wide + `]`:                                  "600000",
		} {
			_, err := r.tryDecide("{" + members + "}")
			r.refused(err, service.Invalid, words)
			_, err = r.Import(r.Context(), "shop", []byte(`{"chosen":0,"reward":1,`+members+"}"))
			r.refused(err, service.Invalid, words)
		}
		_, err := service.CostOfBatch([]byte(strings.Repeat("{}\n", 250_001)))
		r.refused(err, service.Invalid, "in parts")
		r.request(`"actions":["a"],"context":{"x":%s}`, ones(10_000))
	})
}

// Together they are more than one transaction takes.
func TestLargeDecisionsAreWrittenAndExpiredInParts(t *testing.T) {
	const count = 10
	onEach(t, `{"default_reward":0,"policy":"uniform"}`, func(r replica) {
		padding := strings.Repeat(" ", 1<<20)
		together(count, func(i int) {
			_, err := r.Decide(r.Context(), "shop", service.Request{ID: fmt.Sprint(i), Actions: []byte(`["a"` + padding + `]`)})
			r.same("deciding", err, nil)
		})
		together(count, func(i int) {
			status, err := r.tryReward(fmt.Sprint(i), `{"value":1}`)
			r.same("rewarding", []any{status, err}, []any{accepted, nil})
		})
		r.closeWindows()
		r.counts(map[string]float64{"learned": count, "rewards": count})
	})
}

func TestAModelThatIsBusyHoldsUpNothingElse(t *testing.T) {
	onEach(t, `{"default_reward":"drop"}`, func(r replica) {
		r.ok(r.tryConfigure("other", `{"default_reward":0}`))
		r.decide("d")
		r.ok(r.Inspect(r.Context(), "shop", func(ballast.Policy, int64) error {
			r.reward("d", `{"value":1}`, accepted) // so the follower queues for the model, and readers behind it
			r.await("the digest", func() (taken bool) {
				r.ReadDigest("shop", func(d *digest.Digest) { taken = d.Flow(time.Time{}, time.Time{}).Finished == 1 })
				return taken
			})
			all, err := r.List(r.Context())
			r.same("the list", []any{len(all), all[1].Lag, err}, []any{2, int64(1), nil})
			r.same("readiness", r.Ready(r.Context()), nil)
			_, err = r.Decide(r.Context(), "other", service.Request{Actions: []byte(`["a"]`)})
			return err
		}))
	})
}

func TestARewardWithoutTheVarianceThatItNeedsIsRefused(t *testing.T) {
	onEach(t, `{"default_reward":"drop","policy":"catoni-oful","horizon":100}`, func(r replica) {
		r.uploadTheory(nil)
		r.decide("d")
		_, err := r.tryReward("d", `{"value":1}`)
		r.refused(err, service.Invalid, "variance is required")
		_, err = r.Import(r.Context(), "shop", []byte("\n"+`{"actions":["a"],"chosen":0,"reward":1}`))
		r.refused(err, service.Invalid, "line 2: variance is required")
		r.reward("d", `{"value":1,"variance":2}`, accepted)
		r.counts(map[string]float64{"learned": 1, "rejected": 0})

		r.uploadTheory(map[string]float64{"variance": 4})
		r.decide("e")
		r.reward("e", `{"value":1}`, accepted)
		r.counts(map[string]float64{"learned": 2, "rejected": 0})
	})
}
