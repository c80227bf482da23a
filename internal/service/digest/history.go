package digest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/feature"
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
}

type history struct {
	// settings are the latest as JSON, by key. They are empty until the first are
	// met, which a digest of version 1 never kept.
	settings map[string]string
	changes  []Change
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
		if is[key] = string(value); len(value) > maxValue {
			is[key] = fmt.Sprint(digested, feature.Hash(is[key]))
		}
	}
	d.history.settings = is
	if len(was) > 0 || sequence > 1 {
		d.Mark(Change{sequence, time, describe(was, is)})
	}
	changed := func(key string) bool { return was[key] != is[key] }
	switch {
	case is["holdout"] == "":
		d.trial.until = cmp.Or(d.trial.until, time)
	case changed("holdout") || changed("baseline") || changed("holdout_by"):
		d.trial = trial{since: time}
	}
}

// describe tells how settings changed.
func describe(was, is map[string]string) string {
	keys := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
	slices.Sort(keys)
	var parts []string
	for _, key := range slices.Compact(keys) {
		switch from, to := was[key], is[key]; {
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
