package service_test

import (
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/service"
)

func TestBadSettingsAreRefusedByName(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		before := r.status()
		for settings, words := range map[string]string{
			``:                         "empty",
			`{}`:                       "default_reward is required",
			`{"default_reward":null}`:  "default_reward is required",
			`{"default_reward":"0"}`:   `a number, or "drop"`,
			`{"default_reward":1e101}`: "at most",
		} {
			r.refused(r.tryConfigure("shop", settings), service.Invalid, words)
		}
		for extra, words := range map[string]string{
			`"reward_windw":"1m"`:              "reward_windw",
			`"reward_window":600`:              "reward_window must be a string with a unit",
			`"reward_window":"600"`:            "not a duration",
			`"reward_window":"-1m"`:            "not a duration",
			`"retention":"NaNd"`:               "not a duration",
			`"finish":"never"`:                 "finish",
			`"aggregate":"mean"`:               "aggregate",
			`"policy":"best"`:                  "linucb",
			`"policy":"adaoful"`:               "horizon",
			`"policy":"uniform","half_life":9`: "half_life",
			`"params":{"alpha":1}`:             "alpha",
			`"half_life":-1`:                   "half_life",
			`"min_exploration":2`:              "min_exploration",
			`"holdout":0.1`:                    "needs baseline",
			`"baseline":"a","holdout":10`:      "holdout",
		} {
			r.refused(r.tryConfigure("shop", `{"default_reward":0,`+extra+`}`), service.Invalid, words)
		}
		r.refused(r.tryConfigure("shop", `{"default_reward":0,"minimize":true}`), service.Conflict, "minimize is fixed")
		r.refused(r.tryConfigure("shop", `{"default_reward":0,"policy":"linucb"}`), service.Conflict, "policy is fixed")
		for _, name := range []string{"", "a/b", "..", "a b", "a\x00", "\xff", strings.Repeat("n", 101)} {
			r.refused(r.tryConfigure(name, `{"default_reward":0}`), service.Invalid, "name")
		}
		r.configure(`{"default_reward":0,"reward_window":"600s","finish":"window"}`) // the same, spelt out
		r.same("status", r.status(), before)
	})
}

func TestBadCallsAreRefusedByName(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		r.decide("d")
		before := r.status()
		nested := func(depth int) string {
			return `{"actions":["a"],"context":` + strings.Repeat(`{"k":`, depth) + "1" + strings.Repeat("}", depth+1)
		}
		for request, words := range map[string]string{
			`{"actions":["a"]`:                        "ends too soon",
			`{"actions":["a"]} {}`:                    "more text",
			`{"actions":["a"],"context":{"x":NaN}}`:   "not valid at byte",
			"{\"actions\":[\"caf\xe9\"]}":             "UTF-8",
			`[]`:                                      "must be an object",
			`{"contxt":{},"actions":["a"]}`:           "contxt",
			`{"id":7,"actions":["a"]}`:                "id must be a string",
			`{}`:                                      "actions must be a list",
			`{"unit":"/","actions":["a"]}`:            "unit cannot be just",
			`{"unit":".","actions":["a"]}`:            "unit cannot be just",
			`{"unit":"..","actions":["a"]}`:           "unit cannot be just",
			`{"actions":null}`:                        "actions must be a list",
			`{"actions":[]}`:                          "empty",
			`{"actions":[1,2]}`:                       "actions[0]",
			`{"actions":["a",{}]}`:                    "actions[1]",
			`{"actions":["a","a"]}`:                   "duplicate",
			`{"actions":[{"id":7}]}`:                  "id must be a string",
			`{"actions":[{"id":"a","price":1}]}`:      `"price": features go under`,
			`{"actions":[{"features":[1]}]}`:          "features must be an object",
			`{"actions":["a"],"context":[1]}`:         "context must be an object",
			`{"actions":["a"],"context":{"x":1e101}}`: `"x"`,
			`{"actions":[{"features":{"y":1e999}}]}`:  `"y"`,
			nested(17):                                "16 deep",
			nested(500):                               "16 deep",
			`{"actions":[` + strings.Repeat(`"a",`, 5000) + `"a"]}`:     "5000",
			`{"actions":["a"],"id":"` + strings.Repeat("é", 257) + `"}`: "256",
		} {
			_, err := r.tryDecide(request)
			r.refused(err, service.Invalid, words)
		}
		for reward, words := range map[string]string{
			`{}`:                        "value is required",
			`{"value":null}`:            "value is required",
			`{"reward":1}`:              `"reward"`,
			`{"value":"1"}`:             "finite number",
			`{"value":1e999}`:           "finite number",
			`{"value":-1e101}`:          "at most",
			`{"value":1,"variance":-1}`: "variance",
			`{"value":1,"time":"noon"}`: "write it like",
			`{"value":1,"time":"2030-01-01T01:00:00Z"}`: "time zone",
			`{"value":1,"metrics":{"a/b":1}}`:           "metric's name",
			`{"value":1,"metrics":{"margin":1e101}}`:    "at most",
			`{"value":1,"metrics":{"margin":"high"}}`:   "finite number",
		} {
			_, err := r.tryReward("d", reward)
			r.refused(err, service.Invalid, words)
		}
		r.same("status", r.status(), before)
		_, err := r.tryDecide(nested(16))
		r.ok(err)
	})
}

func TestABadBatchStoresNothing(t *testing.T) {
	onEach(t, `{"default_reward":0}`, func(r replica) {
		const good = `{"id":"good","actions":["a","b"],"chosen":1,"reward":1}` + "\n\n"
		r.decide("pending")
		before := r.status()
		try := func(batch string) error {
			_, err := r.Import(r.Context(), "shop", []byte(batch))
			return err
		}
		for line, words := range map[string]string{
			`{"actions":["a"],"reward":1}`:                               `it has no "chosen"`,
			`{"actions":["a"],"chosen":1,"reward":1}`:                    `"chosen" is 1`,
			`{"actions":["a"],"chosen":0}`:                               `it has no "reward"`,
			`{"actions":["a"],"chosen":0,"reward":1,"probability":2}`:    `"probability": 2 is not`,
			`{"actions":["a"],"chosen":0,"reward":1,"weight":-1}`:        `"weight"`,
			`{"actions":["a"],"chosen":0,"reward":1,"status":"pending"}`: `"status"`,
			`{"actions":["a"],"chosen":0,"reward":1,"contxt":{}}`:        `"contxt": there is no such key`,
			`{"actions":["a"],"chosen":0,"reward":1,"time":"yesterday"}`: `"time"`,
			`{"actions":["a","b"],"chosen":0,"probabilities":[1]}`:       `"probabilities" must hold a number for each action`,
			`{"actions":["a"],"chosen":0,"rew`:                           "expected a closed string",
		} {
			r.refused(try(good+line), service.Invalid, "line 3: "+words)
		}
		r.refused(try(" \n"), service.Invalid, "empty")
		r.refused(try("["+good+"]"), service.Invalid, "JSON Lines")
		r.refused(try(good+`{"id":"good","actions":["a","b"],"chosen":1,"reward":2}`), service.Conflict, "two different outcomes")
		long, _ := history(1, 2500) // three transactions
		r.refused(try(long+`{"id":"pending","actions":["a"],"chosen":0,"reward":2}`), service.Conflict, `"pending"`)
		r.same("status", r.status(), before)
		r.same("a repeat within a batch", r.importLines(good+good), service.Imported{Accepted: 1, Duplicates: 1})
		half, _ := history(1, 1200)
		r.importLines(half)
		r.same("a retry after a part was stored", r.importLines(long), service.Imported{Accepted: 1300, Duplicates: 1200})
		r.same("lines without ids", r.importLines(strings.Repeat(`{"actions":["a"],"chosen":0,"reward":1}`+"\n", 3)), service.Imported{Accepted: 3})
	})
}
