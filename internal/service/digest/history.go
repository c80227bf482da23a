package digest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

const (
	// maxChanges is how many of the latest changes are kept.
	maxChanges = 50
	// maxValue is the length in bytes past which a setting's value is not told.
	maxValue = 60
	// digested starts what stands for such a value. No JSON does.
	digested = "#"
)

// Change is something that an operator did to a bandit.
type Change struct {
	Sequence, Time int64
	Text           string
	// To is the time that a rollback was asked to return to, or 0.
	To int64
}

type history struct {
	// settings are the latest as JSON, by key. They are empty until the first are
	// met, which a digest of version 1 never kept.
	settings map[string]string
	changes  []Change
	// costs are what giving each action takes from a reward, by id. Under minimize
	// they are negative.
	costs map[string]float64
}

// Mark notes a change other than of the settings.
func (d *Digest) Mark(change Change) {
	h := &d.history
	h.changes = append(h.changes[max(0, len(h.changes)+1-maxChanges):], change)
}

// Configure takes in the settings, a JSON object, as of an entry of the log. A
// change to the holdout starts the comparison with it afresh.
func (d *Digest) Configure(sequence, time int64, settings []byte) {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(settings, &values) // the service wrote them
	was, is := d.history.settings, map[string]string{}
	for key, value := range values {
		is[key] = string(value)
		if len(value) > maxValue {
			is[key] = fmt.Sprint(digested, feature.Hash(is[key]))
		}
	}
	for _, settings := range []map[string]string{was, is} {
		if len(settings) > 0 { // before schema 3 these were the defaults, and were left out
			settings["holdout_by"], settings["late_rewards"] = cmp.Or(settings["holdout_by"], `"decision"`), cmp.Or(settings["late_rewards"], `"log"`)
		}
	}
	d.history.settings, d.history.costs = is, costsOf(settings)
	if len(was) > 0 || sequence > 1 {
		d.Mark(Change{Sequence: sequence, Time: time, Text: describe(was, is)})
	}
	switch {
	case is["holdout"] == "":
		d.trial.until = cmp.Or(d.trial.until, time)
	case design(was) != design(is):
		d.trial = d.trial.restarted(time)
	}
}

func costsOf(settings []byte) map[string]float64 {
	var read struct {
		Costs    map[string]float64
		Minimize bool
	}
	_ = json.Unmarshal(settings, &read) // the service wrote them
	for id, cost := range read.Costs {
		if read.Minimize {
			read.Costs[id] = -cost
		}
	}
	return read.Costs
}

// cost is what all that a decision gave takes from its reward, under the latest settings.
func (h *history) cost(d *Decision) (cost float64) {
	if d.Slots == nil {
		return h.costs[d.Actions[d.Chosen].ID]
	}
	for _, i := range d.Slots {
		cost += h.costs[d.Actions[i].ID]
	}
	return cost
}

// design is what settles who is held out, and what they get.
func design(settings map[string]string) [3]string {
	return [3]string{settings["holdout"], settings["baseline"], settings["holdout_by"]}
}

// told gives a setting's value as the dashboard's forms ask for it.
func told(key, value string) string {
	if share, err := strconv.ParseFloat(value, 64); err == nil && (key == "holdout" || key == "min_exploration") {
		return strconv.FormatFloat(100*share, 'g', 12, 64) + "%"
	}
	return value
}

// describe tells how settings changed.
func describe(was, is map[string]string) string {
	keys := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
	slices.Sort(keys)
	var parts []string
	for _, key := range slices.Compact(keys) {
		switch from, to := told(key, was[key]), told(key, is[key]); {
		case from == to:
		case key == "frozen" && to == "true":
			parts = append(parts, "frozen")
		case key == "frozen":
			parts = append(parts, "unfrozen")
		case to == "":
			parts = append(parts, key+" removed")
		case strings.HasPrefix(from, digested) || strings.HasPrefix(to, digested):
			parts = append(parts, key+" changed")
		case from == "":
			parts = append(parts, key+" set to "+to)
		default:
			parts = append(parts, key+" from "+from+" to "+to)
		}
	}
	if len(was) == 0 || len(parts) == 0 {
		return "settings changed"
	}
	return strings.Join(parts, ", ")
}

// Changes returns the latest changes, oldest first.
func (d *Digest) Changes() []Change { return slices.Clone(d.history.changes) }
