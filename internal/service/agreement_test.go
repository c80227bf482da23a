package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// asCommandsRead lists the events that the commands find in a log.
func (r replica) asCommandsRead(text string) (events []string, err error) {
	log, err := logs.Open([]string{"-"}, logs.Options{Stdin: strings.NewReader(text), Format: "jsonl"})
	if err != nil {
		return nil, err
	}
	defer log.Close()
	err = log.Each(r.Context(), func(e *logs.Event) error {
		events = append(events, fmt.Sprint(e.Action.ID, " ", e.Probability, " ", e.Reward))
		return nil
	})
	return events, err
}

func TestTheServiceAndTheCommandsReadALineAlike(t *testing.T) {
	t.Parallel()
	r := startReplica(t, storetest.SQLite(t))
	const two = `"actions":["a","b"],`
	for members, want := range map[string]string{ // an empty want is a refusal
		two + `"Chosen":1.0,"REWARD":2,"frozen":0,"weight":null`:                                   "b 0 2",
		two + `"chosen":1,"probabilities":[0.75,0.25],"reward":2`:                                  "b 0.25 2",
		two + `"chosen":0,"reward":-1,"status":"defaulted","late_rewards":[{"value":9}]`:           "a 0 9",
		two + `"chosen":0,"status":"dropped","late_rewards":[{"value":9}]`:                         "a 0 9",
		two + `"chosen":0,"reward":4,"late_rewards":[{"value":9,"undone":true}]`:                   "a 0 4",
		two + `"slate":[{"index":1},{"index":0}],"reward":3`:                                       "b 0 3,a 0 3",
		two + `"slate":[{"index":1,"reward":3},{"index":0}],"late_rewards":[{"slot":1,"value":5}]`: "b 0 3,a 0 5",
		`"range":{"low":0,"high":2,"step":1},"amount":1,"probability":0.5,"reward":7`:              "1 0.5 7",
		two + `"chosen":0.5,"reward":1`:                                                            "",
		two + `"chosen":0,"reward":1,"probability":1e-20`:                                          "",
		two + `"chosen":0,"reward":1,"probabilities":[0,1]`:                                        "",
		two + `"chosen":0,"reward":1,"probability":0.5,"probabilities":[0.5]`:                      "",
		two + `"chosen":0,"reward":1,"weight":1e13`:                                                "",
		two + `"chosen":0,"reward":1,"page_reward":1`:                                              "",
		two + `"slate":[{"index":1}]`:                                                              "",
		two + `"slate":[{"index":1}],"reward":1,"late_rewards":[{"slot":1,"value":5}]`:             "",
	} {
		line := "{" + members + "}\n"
		r.configure(plain)
		direct, fileErr := r.asCommandsRead(line)
		_, importErr := r.Import(r.Context(), "shop", []byte(line))
		r.same("the refusals of "+line, []bool{fileErr != nil, importErr != nil}, []bool{want == "", want == ""})
		if want != "" {
			exported, err := r.asCommandsRead(r.exported())
			r.same(line, []any{strings.Join(direct, ","), strings.Join(exported, ","), err}, []any{want, want, nil})
		}
		r.ok(r.Delete(r.Context(), "shop"))
	}
}

func TestTheCommandsCountALateRewardUntilItIsRolledBack(t *testing.T) {
	onEach(t, `{"default_reward":0,"policy":"uniform"}`, func(r replica) {
		r.request(`"id":"d","actions":["a"]`)
		r.closeWindows()
		r.reward("d", `{"id":"order","value":50}`, late)
		sound := r.status().Head
		r.reward("d", `{"id":"in cents","value":-1000}`, late)
		r.rollBack(sound)
		events, err := r.asCommandsRead(r.exported())
		r.same("the events", []any{events, err, len(r.export(service.Range{})[0].LateRewards)}, []any{[]string{"a 1 50"}, nil, 2})
	})
}
