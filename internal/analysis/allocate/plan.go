package allocate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// maxRounds is far more than any number of rows needs: each round leaves about a
// hundredth of the error.
const maxRounds = 20

// Plan is a price for each limit. It survives JSON.
type Plan struct {
	state
	layout *layout
}

type state struct {
	// Settled says that the plan can be applied. Until then it serves to summarize.
	Settled     bool        `json:"settled"`
	Round       int         `json:"round"`
	Constraints Constraints `json:"constraints"`
	Prices      []float64   `json:"prices"`
	// Suspicion is a weighting of the limits that a sample could not meet.
	Suspicion []float64 `json:"suspicion,omitempty"`
	// Exceptions has the kind for each of the few rows that the prices leave tied.
	Exceptions map[uint64]int32 `json:"exceptions,omitempty"`
	// Shards has the fingerprint of each shard's rows, by its seed.
	Shards map[uint64]uint64 `json:"shards,omitempty"`
}

// NewPlan returns the plan for the first pass.
func NewPlan(c Constraints) (*Plan, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	l := newLayout(c)
	return &Plan{state{Constraints: c, Prices: make([]float64, l.limits)}, l}, nil
}

// MarshalJSON writes the plan, with the key "settled".
func (p *Plan) MarshalJSON() ([]byte, error) { return json.Marshal(p.state) }

// UnmarshalJSON reads what MarshalJSON writes.
func (p *Plan) UnmarshalJSON(data []byte) error {
	var read state
	if err := json.Unmarshal(data, &read); err != nil {
		return err
	}
	if err := read.Constraints.Check(); err != nil {
		return err
	}
	l := newLayout(read.Constraints)
	if len(read.Prices) != l.limits || read.Suspicion != nil && len(read.Suspicion) != l.limits {
		return errors.New("its prices do not match its limits")
	}
	*p = Plan{read, l}
	return nil
}

// Settle returns the settled plan for rows that are all at hand. Each call of
// pass must add the same rows in the same order. The seed breaks ties.
func Settle(c Constraints, seed uint64, pass func(*Summary) error) (*Plan, error) {
	plan, err := NewPlan(c)
	for err == nil && !plan.Settled {
		summary := plan.Summarize(seed)
		if err = pass(summary); err == nil {
			plan, err = summary.Solve()
		}
	}
	return plan, err
}

// Chooser applies a settled plan to the rows of one shard.
type Chooser struct {
	plan    *Plan
	charges []float64
	shard   shard
}

// Apply starts on the shard that was summarized with this seed. It must get the
// same rows in the same order.
func (p *Plan) Apply(seed uint64) (*Chooser, error) {
	if !p.Settled {
		return nil, errors.New("the prices are not settled: summarize the rows with them once more")
	}
	if _, known := p.Shards[seed]; !known {
		return nil, fmt.Errorf("the prices were found without a shard of seed %d", seed)
	}
	return &Chooser{p, p.layout.charges(p.Prices), shard{layout: p.layout, seed: seed}}, nil
}

// Choose returns the position of the next row's action. worth is each action's
// estimate net of its cost, with the sign that makes higher better.
func (c *Chooser) Choose(ids []string, worth []float64) int {
	id, options := c.shard.next(ids, worth)
	best, _ := favourite(options, c.charges)
	if kind, ok := c.plan.Exceptions[id]; ok {
		best = max(slices.IndexFunc(options, func(o option) bool { return o.kind == kind }), 0)
	}
	return int(options[best].position)
}

// Close reports whether the rows were not those that were summarized, so that
// the choices may break a limit.
func (c *Chooser) Close() error {
	if c.shard.fingerprint != c.plan.Shards[c.shard.seed] {
		return errors.New("the rows, their order or the model have changed since the prices were found, so a limit might be exceeded")
	}
	return nil
}
