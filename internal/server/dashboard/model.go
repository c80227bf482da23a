package dashboard

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ballast-bandits/ballast/internal/analysis/policytree"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
)

// A model is asked again after this long, after a change, or when its log has
// grown by a quarter. That is dear, and words that changed each second could not be read.
const beliefLife = 10 * time.Second

// beliefs are what a model makes of its latest decisions. Nothing checks them.
type beliefs struct {
	guesses
	Slots     []preference // in their order; one, unless the decisions are slates
	Decisions int

	asked        time.Time
	created      time.Time // of the bandit, whose name another may take
	head, change int64
}

// preference is what the model would put in one slot.
type preference struct {
	Slot  int
	Rules []rule
}

// rule says which action the model prefers, and for whom.
type rule struct {
	When, Action string // When is empty if it is for everyone
	Share        float64
}

// beliefCache holds beliefs by the name of their bandit.
type beliefCache struct {
	mu     sync.Mutex
	byName map[string]beliefs
}

func (d Dashboard) beliefs(ctx context.Context, o *overview) (beliefs, error) {
	if o.Learned < stats.MinRows {
		return beliefs{}, nil
	}
	c, now := d.cache, d.Now()
	c.mu.Lock()
	maps.DeleteFunc(c.byName, func(_ string, b beliefs) bool { return now.Sub(b.asked) > beliefLife })
	b, known := c.byName[o.Name]
	c.mu.Unlock()
	if known && b.created.Equal(o.Created) && b.change == o.lastChange() && o.Head-o.Lag <= b.head+b.head/4 {
		return b, nil
	}
	opinions, err := d.opinions(ctx, &o.Status)
	if err != nil {
		return beliefs{}, err
	}
	ids, run := onOffer(opinions)
	b = beliefs{guessLifts(run, ids), preferences(run, ids, o.Minimize), len(run), now, o.Created, o.Head - o.Lag, o.lastChange()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byName[o.Name] = b
	return b, nil
}

// preferences sums up opinions on some actions as `ballast explain` would, for
// each slot. An action that a decision lacks counts there as the worst.
func preferences(opinions []opinion, ids []string, minimize bool) (slots []preference) {
	if len(ids) < 2 {
		return nil
	}
	contexts, rows, prefers := map[int][]*feature.Set{}, map[int][][]float64{}, map[int]bool{}
	for _, o := range opinions {
		for _, t := range o.turns {
			scores := t.scores(minimize)
			worst := slices.Min(scores)
			row := slices.Repeat([]float64{worst}, len(ids))
			for i, a := range o.actions {
				if column, ok := slices.BinarySearch(ids, a.ID); ok {
					row[column] = scores[i]
				}
			}
			contexts[t.slot], rows[t.slot] = append(contexts[t.slot], o.context), append(rows[t.slot], row)
			prefers[t.slot] = prefers[t.slot] || slices.Max(row) > worst
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(rows)) {
		if prefers[slot] {
			slots = append(slots, preference{slot, rulesOf(contexts[slot], rows[slot], ids)})
		}
	}
	return slots
}

// rulesOf has the rule for the most decisions first.
func rulesOf(contexts []*feature.Set, scores [][]float64, ids []string) (rules []rule) {
	for _, r := range policytree.Describe(contexts, scores) {
		if r.Words == policytree.Everyone {
			r.Words = ""
		}
		rules = append(rules, rule{shorten(r.Words, 300), ids[r.Action], r.Share})
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(b.Share, a.Share) })
	return rules
}
