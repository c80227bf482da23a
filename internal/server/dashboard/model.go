package dashboard

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/policytree"
	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/stats"
)

// A model is asked again after this long, or when its log has grown by a
// quarter. That is dear, and words that changed each second could not be read.
const beliefLife = 10 * time.Second

// beliefs are what a model makes of its latest decisions. Nothing checks them.
type beliefs struct {
	guesses
	Rules     []rule
	Decisions int

	asked   time.Time
	created time.Time // of the bandit, whose name another may take
	head    int64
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

func (d Dashboard) beliefs(ctx context.Context, s *service.Status) (beliefs, error) {
	if s.Learned < stats.MinRows {
		return beliefs{}, nil
	}
	c, now := d.cache, d.Now()
	c.mu.Lock()
	maps.DeleteFunc(c.byName, func(_ string, b beliefs) bool { return now.Sub(b.asked) > beliefLife })
	b, known := c.byName[s.Name]
	c.mu.Unlock()
	if known && b.created.Equal(s.Created) && s.Head-s.Lag <= b.head+b.head/4 {
		return b, nil
	}
	opinions, err := d.Service.Opinions(ctx, s)
	if err != nil {
		return beliefs{}, err
	}
	b = beliefs{guessLifts(opinions), rulesOf(opinions, s.Minimize), len(opinions), now, s.Created, s.Head - s.Lag}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byName[s.Name] = b
	return b, nil
}

// rulesOf sums up opinions, newest first, as `ballast explain` would. It takes
// the actions that are mostly on offer, and were in the newest tenth. One that
// a decision lacks counts there as the worst.
func rulesOf(opinions []service.Opinion, minimize bool) []rule {
	offers := map[string]int{}
	for n, o := range opinions {
		for _, a := range o.Actions {
			if a.ID != "" && (n <= len(opinions)/10 || offers[a.ID] > 0) {
				offers[a.ID]++
			}
		}
	}
	maps.DeleteFunc(offers, func(_ string, n int) bool { return 2*n < len(opinions) })
	ids := slices.Sorted(maps.Keys(offers))
	if len(ids) < 2 {
		return nil
	}
	sign := 1.0
	if minimize {
		sign = -1
	}
	contexts, scores, prefers := make([]*feature.Set, len(opinions)), make([][]float64, len(opinions)), false
	for n, o := range opinions {
		low, high := slices.Min(o.Means), slices.Max(o.Means)
		contexts[n], scores[n], prefers = o.Context, slices.Repeat([]float64{min(sign*low, sign*high)}, len(ids)), prefers || high > low
		for i, a := range o.Actions {
			if column, ok := slices.BinarySearch(ids, a.ID); ok {
				scores[n][column] = sign * o.Means[i]
			}
		}
	}
	if !prefers {
		return nil
	}
	var rules []rule
	for _, r := range policytree.Describe(contexts, scores) {
		if r.When == policytree.Everyone {
			r.When = ""
		}
		rules = append(rules, rule{shorten(r.When, 300), ids[r.Action], r.Share})
	}
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(b.Share, a.Share) })
	return rules
}
