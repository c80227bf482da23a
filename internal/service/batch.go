package service

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode"

	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/logs/jsonscan"
	"github.com/ballast-bandits/ballast/internal/service/form"
	"github.com/ballast-bandits/ballast/internal/service/store"
)

// MaxBatchLines bounds the memory of a batch of very short lines.
const MaxBatchLines = 250_000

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

func parseBatch(text []byte, now int64) (*batch, error) {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		return nil, errors.New("the batch is a JSON list: send JSON Lines, with one object a line")
	}
	b, rest := new(batch), text
	for {
		rest = bytes.TrimLeftFunc(rest, unicode.IsSpace)
		if len(rest) == 0 {
			break
		}
		start := len(text) - len(rest)
		number := func() int { return 1 + bytes.Count(text[:start], []byte("\n")) }
		var scanner jsonscan.Scanner
		scanner.Reset(rest)
		d, err := readOutcome(&scanner, now)
		rest = rest[scanner.At:]
		switch {
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", number(), err)
		case len(b.outcomes) == MaxBatchLines:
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

var errLongBatch = fmt.Errorf("the batch has more lines than the limit of %d: send it in parts", MaxBatchLines)

// maxOutcome keeps an imported decision as small as one made here, so that its
// exported line stays within the limit on a line of a file.
const maxOutcome = 4 << 20

// readOutcome returns nil for a line that its bandit did not learn, or unlearned.
func readOutcome(s *jsonscan.Scanner, now int64) (*imported, error) {
	line := &event.Reader{Strict: true}
	var context, actions []byte
	s.Fields(func(key []byte) {
		switch {
		case string(key) == "context":
			context = s.Skip()
		case string(key) == "actions":
			actions = s.Skip()
		case !line.Outcome(s, key):
			line.Record(s, key)
		}
	})
	switch {
	case s.Err != nil, line.Frozen, line.Undone:
		return nil, s.Err
	case len(context)+len(actions) > maxOutcome:
		return nil, errors.New("its context and actions are larger than the limit of 4 MiB")
	}
	d, err := form.Import(line, context, actions)
	if err := cmp.Or(err, checkID("id", line.ID), checkID("unit", line.Unit), event.CheckMetrics(line.Metrics)); err != nil {
		return nil, err
	}
	d.Time = now
	if !line.Time.IsZero() {
		d.Time = line.Time.UnixMicro()
	}
	rewards, err := listedRewards(&line.Line, d, now)
	return &imported{d, rewards}, err
}

// listedRewards returns those that a line lists. Their ids let a retry that comes
// after a move count once.
func listedRewards(line *event.Line, d *store.Decision, now int64) (all []*store.Reward, err error) {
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
				err = form.TallyOf(&d.Join).Check(r)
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
