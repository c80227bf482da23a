package server

import (
	"testing"
	"time"
)

func TestIfNoneMatchOnlyCreates(t *testing.T) {
	r := newRig(t, Options{})
	r.call("201", "PUT /v1/bandits/new", newSettings, "If-None-Match", "*")
	r.call("412 bandit_exists", "PUT "+shopPath, `{"default_reward":7}`, "If-None-Match", "*")
	if !r.counts().DefaultReward.Drop {
		t.Error("the settings have changed")
	}
}

func TestAFollowerIsToldWhatRetentionHasRemoved(t *testing.T) {
	r := newRig(t, Options{})
	r.call("200", "POST "+shopPath+"/outcomes", oneOutcome+oneOutcome) // entries 2 and 3
	r.set(`{"retention":"1ms"}`)
	for start := time.Now(); r.counts().Oldest <= 4; time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("nothing is pruned")
		}
	}
	for query, want := range map[string]string{
		"": "200", "after=0": "410 log_pruned", "after=2": "410 log_pruned", "after=2&strict=false": "200",
		"after=3": "200", // only the settings have gone since
	} {
		r.call(want, "GET "+shopPath+"/log?"+query, "")
	}
}
