package service

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/pace"
)

// usage is what has been given under a bandit's limits. It is kept in the
// bandit's row, and changes in the transaction of each decision. That makes a
// count hard, whatever the replicas, retries and restarts.
type usage struct {
	Decisions int64            `json:"decisions"` // made here under any limit
	Tallies   map[string]tally `json:"tallies"`   // by action
}

// tally has two periods, since the replicas' clocks do not pass from one to the
// next together.
type tally struct {
	Per   time.Duration `json:"per,omitempty"`
	Since int64         `json:"since,omitempty"` // the decisions before it began
	Last  [2]period     `json:"last"`            // the later one first
}

type period struct {
	Start int64 `json:"start"` // as [pace.Limit.Period] has it
	Given int64 `json:"given"`
}

// at returns the period that a gift at a time counts in. One that is older than
// both is charged to the earlier.
func (t *tally) at(now time.Time) *period {
	switch start := (pace.Limit{Per: t.Per}).Period(now); {
	case start > t.Last[0].Start:
		t.Last = [2]period{{Start: start}, t.Last[0]}
		return &t.Last[0]
	case start == t.Last[0].Start:
		return &t.Last[0]
	case start > t.Last[1].Start:
		t.Last[1] = period{Start: start}
	}
	return &t.Last[1]
}

func readUsage(stored string) (*usage, error) {
	u := &usage{Tallies: map[string]tally{}}
	if stored == "" {
		return u, nil
	}
	if err := json.Unmarshal([]byte(stored), u); err != nil {
		return nil, fmt.Errorf("reading what is used of the limits: %w", err)
	}
	return u, nil
}

func (u *usage) String() string {
	encoded, _ := json.Marshal(u) // it has only integers and text
	return string(encoded)
}

func (u *usage) given(id string, now time.Time) int64 {
	t := u.Tallies[id]
	return t.at(now).Given
}

// forPacer returns the usage at a time.
func (u *usage) forPacer(now time.Time) pace.Usage {
	given := make(map[string]int64, len(u.Tallies))
	for id := range u.Tallies {
		given[id] = u.given(id, now)
	}
	return pace.Usage{Decisions: u.Decisions, Given: given}
}

// add counts a decision, and the actions that it gave.
func (u *usage) add(now time.Time, given []string) {
	u.Decisions++
	for _, id := range given {
		if t, ok := u.Tallies[id]; ok {
			t.at(now).Given++
			u.Tallies[id] = t
		}
	}
}

// follow makes the tallies those of new limits. What has been given still
// counts, unless the period changes.
func (u *usage) follow(limits map[string]pace.Limit) {
	tallies := make(map[string]tally, len(limits))
	for id, limit := range limits {
		t, ok := u.Tallies[id]
		if !ok || t.Per != limit.Per {
			t = tally{Per: limit.Per, Since: u.Decisions}
		}
		tallies[id] = t
	}
	u.Tallies = tallies
}

// followLimits is [usage.follow] for a bandit's row.
func followLimits(stored *string, settings *Settings) error {
	if *stored == "" && len(settings.Limits) == 0 {
		return nil
	}
	limits, err := settings.paced()
	if err != nil {
		return err
	}
	u, err := readUsage(*stored)
	if err != nil {
		return err
	}
	u.follow(limits)
	*stored = u.String()
	return nil
}

// Usage is what is used and left of one action's limit.
type Usage struct {
	Used      int64     `json:"used" doc:"The times that it has been given: in this period, or since the limit was set."`
	Left      *int64    `json:"left,omitempty" doc:"Of a count."`
	Decisions int64     `json:"decisions,omitempty" doc:"For a share: all decisions since the limit was set."`
	Resets    time.Time `json:"resets,omitzero" doc:"When the next period starts."`
}

// usageOf returns nil if there are no limits.
func usageOf(stored string, settings *Settings, now time.Time) (map[string]Usage, error) {
	if len(settings.Limits) == 0 {
		return nil, nil
	}
	limits, err := settings.paced()
	if err != nil {
		return nil, err
	}
	u, err := readUsage(stored)
	if err != nil {
		return nil, err
	}
	all := make(map[string]Usage, len(limits))
	for id, limit := range limits {
		one := Usage{Used: u.given(id, now)}
		if limit.IsCount() {
			one.Left = new(max(0, limit.Count-one.Used))
		} else {
			one.Decisions = u.Decisions - u.Tallies[id].Since
		}
		if limit.Per > 0 {
			one.Resets = time.UnixMilli(limit.Period(now)).Add(limit.Per).UTC()
		}
		all[id] = one
	}
	return all, nil
}
