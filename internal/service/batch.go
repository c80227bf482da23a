package service

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode"

	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/store"
)

// maxBatchLines bounds the memory of a batch of very short lines.
const maxBatchLines = 250_000

// batch is the outcomes of an import.
type batch struct {
	outcomes []*imported
	unnamed  bool // some have no id
	skipped  int  // lines that are frozen or undone
	// noVariance is the first line that has a reward but no variance, or 0.
	noVariance int
}

// imported is a finished decision that was made elsewhere.
type imported struct {
	*store.Decision
	rewards []*store.Reward // that its line lists, with the statuses that they had there
}

// outcomeLine is a line of a log whose context and actions stay as they were
// written.
type outcomeLine struct {
	Logged
	Context json.RawMessage `json:"context"`
	Actions json.RawMessage `json:"actions"`
	Chosen  *int            `json:"chosen"`
}

func parseBatch(text []byte, now int64) (*batch, error) {
	text, err := plainText(text)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		return nil, errors.New("the batch is a JSON list: send JSON Lines, with one object a line")
	}
	b, decoder := new(batch), strictDecoder(text)
	for {
		rest := bytes.TrimLeftFunc(text[decoder.InputOffset():], unicode.IsSpace)
		if len(rest) == 0 {
			break
		}
		number := func() int { return 1 + bytes.Count(text[:len(text)-len(rest)], []byte("\n")) }
		d, err := readOutcome(decoder, now)
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", number(), err)
		case len(b.outcomes) == maxBatchLines:
			return nil, errLongBatch
		case d == nil:
			b.skipped++
			continue
		case d.Status == store.Rewarded && d.Variance == nil && b.noVariance == 0:
			b.noVariance = number()
		}
		b.outcomes, b.unnamed = append(b.outcomes, d), b.unnamed || d.ID == ""
	}
	if len(b.outcomes)+b.skipped == 0 {
		return nil, errors.New("the batch is empty: send JSON Lines, with one finished decision a line")
	}
	return b, nil
}

var errLongBatch = fmt.Errorf("the batch has more lines than the limit of %d: send it in parts", maxBatchLines)

// readOutcome returns nil for a line that its bandit did not learn, or unlearned.
func readOutcome(decoder *json.Decoder, now int64) (*imported, error) {
	var line outcomeLine
	if err := decoder.Decode(&line); err != nil {
		return nil, explainJSON(err)
	}
	if line.Frozen || line.Undone {
		return nil, nil
	}
	d, err := line.decision(now)
	if err != nil {
		return nil, err
	}
	rewards, err := line.rewards(d, now)
	return &imported{d, rewards}, err
}

// rewards returns those that the line lists. Their ids let a retry that comes
// after a move count once.
func (line *outcomeLine) rewards(d *store.Decision, now int64) (all []*store.Reward, err error) {
	seen := map[string]bool{}
	for _, list := range []struct {
		key, status string
		flags       int64
		rewards     []event.Received
	}{
		{"rewards", store.Accepted, 0, line.Rewards},
		{"corrections", store.Accepted, store.ImportedCorrection, line.Corrections},
		{"late_rewards", store.Late, 0, line.LateRewards},
		{"ignored_rewards", store.Ignored, 0, line.IgnoredRewards},
	} {
		for i, listed := range list.rewards {
			r, err := Reward{Value: &listed.Value, ID: listed.ID, Variance: listed.Variance, Slot: listed.Slot, Metrics: listed.Metrics}.stored(now)
			if err == nil {
				err = cmp.Or(checkSlot(&d.Join, r), checkTime(listed.Time))
			}
			switch {
			case err != nil:
				return nil, fmt.Errorf("%s[%d]: %w", list.key, i, err)
			case seen[r.ID] && listed.ID != "":
				return nil, fmt.Errorf("%s[%d]: another reward has the id %q", list.key, i, r.ID)
			case seen[r.ID]: // which only its time told from the other
				r.ID = fmt.Sprint(r.ID, " copy ", len(all))
			}
			if !listed.Time.IsZero() {
				r.Time = listed.Time.UnixMicro()
			}
			r.Status, r.Flags = list.status, list.flags|flagIf(listed.Frozen, store.WhileFrozen)|flagIf(listed.Undone, store.ImportedUndone)
			all, seen[r.ID] = append(all, r), true
		}
	}
	return all, nil
}

func flagIf(set bool, flag int64) int64 {
	if set {
		return flag
	}
	return 0
}

// checkTime refuses a time that could not be written again.
func checkTime(t time.Time) error {
	if year := t.UTC().Year(); year < 0 || year > 9999 {
		return fmt.Errorf("time is %s: its year in UTC must have four digits", t.Format(time.RFC3339))
	}
	return nil
}

// maxOutcome keeps an imported decision as small as one made here, so that its
// exported line stays within the limit on a line of a file.
const maxOutcome = 4 << 20

func (line *outcomeLine) decision(now int64) (*store.Decision, error) {
	if len(line.Context)+len(line.Actions) > maxOutcome {
		return nil, errors.New("its context and actions are larger than the limit of 4 MiB")
	}
	if err := line.importAmount(); err != nil {
		return nil, err
	}
	o, err := parseOffer(line.Context, line.Actions)
	if err != nil {
		return nil, err
	}
	page, err := line.importPage(o)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkID("id", line.ID), checkID("unit", line.Unit), line.checkChoice(len(o.actions)), line.checkResult()); err != nil {
		return nil, err
	}
	d := &store.Decision{
		Join:    store.Join{ID: line.ID, Status: string(cmp.Or(line.Status, event.Rewarded)), Flags: store.Imported, Time: now, Unit: line.Unit},
		Holdout: line.Holdout, Context: line.Context, Actions: line.Actions, ModelVersion: line.ModelVersion,
		Chosen: *line.Chosen, Probability: line.Probability, Probabilities: line.Probabilities, Weight: line.Weight,
	}
	d.Slate = page
	if line.Holdout > 0 {
		d.Baseline = *line.Baseline
	}
	if line.HeldOut {
		d.Flags |= store.HeldOut
	}
	if line.HoldoutBy == HoldoutByUnit {
		d.Flags |= store.ByUnit
	}
	if d.Probability == 0 && len(d.Probabilities) > 0 {
		d.Probability = d.Probabilities[d.Chosen]
	}
	if line.Status != event.Dropped {
		d.Reward, d.Variance, d.Metrics = line.Reward, line.Variance, line.Metrics
	}
	if !line.Time.IsZero() {
		d.Time = line.Time.UnixMicro()
	}
	return d, nil
}

func (line *outcomeLine) checkChoice(actions int) error {
	notProbability := func(p float64) bool { return p < 0 || p > 1 }
	switch {
	case line.Chosen == nil:
		return errors.New("chosen is required: give the position of the chosen action, from 0")
	case *line.Chosen < 0 || *line.Chosen >= actions:
		return fmt.Errorf("chosen is %d: it must be from 0 to %d", *line.Chosen, actions-1)
	case notProbability(line.Probability) || notProbability(line.Holdout) || slices.ContainsFunc(line.Probabilities, notProbability):
		return errors.New("a probability must be from 0 to 1")
	case len(line.Probabilities) != 0 && len(line.Probabilities) != actions:
		return fmt.Errorf("there are %d probabilities for %d actions", len(line.Probabilities), actions)
	case line.HeldOut && line.Holdout == 0:
		return errors.New("held_out needs holdout, the chance of being held out")
	case line.Holdout > 0 && (line.Baseline == nil || *line.Baseline < 0 || *line.Baseline >= actions):
		return fmt.Errorf("holdout needs baseline, the position of the action that it gets, from 0 to %d", actions-1)
	case line.HoldoutBy != "" && line.HoldoutBy != HoldoutByDecision && line.HoldoutBy != HoldoutByUnit:
		return fmt.Errorf(`holdout_by is %.100q: use "decision" or "unit"`, line.HoldoutBy)
	}
	return checkTime(line.Time)
}

func (line *outcomeLine) checkResult() error {
	switch {
	case line.Status == event.Dropped:
		return nil
	case line.Status != "" && line.Status != event.Rewarded && line.Status != event.Defaulted:
		return fmt.Errorf("status is %.100q: use rewarded, defaulted or dropped", line.Status)
	case line.Reward == nil:
		return errors.New(`reward is required, unless status is "dropped"`)
	}
	return cmp.Or(checkReward(*line.Reward, line.Variance, line.Weight), event.CheckMetrics(line.Metrics))
}
