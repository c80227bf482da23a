package service

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/store"
)

// choose draws a decision's action, given the policy's probabilities in it,
// and leaves there the chances that each action had. The baseline, if on offer,
// gets the holdout. Every action has at least min_exploration ÷ actions, as far
// as the holdout leaves room.
func (s *Service) choose(b *bandit, settings *Settings, d *store.Decision, actions []ballast.Action) {
	baseline := -1
	if settings.Holdout > 0 {
		if baseline = slices.IndexFunc(actions, func(a ballast.Action) bool { return a.ID == settings.Baseline }); baseline >= 0 {
			d.Holdout, d.Baseline = settings.Holdout, baseline
		}
	}
	settings.keepExploring(d.Probabilities, d.Holdout)
	d.Chosen = draw.Pick(d.Probabilities, s.random.Float64())
	if baseline >= 0 {
		lot := s.random.Float64()
		if settings.HoldoutBy == HoldoutByUnit && d.Unit != "" {
			lot = lotOf(b.name, d.Unit)
			d.Flags |= store.ByUnit
		}
		if lot < d.Holdout {
			d.Chosen = baseline
			d.Flags |= store.HeldOut
		}
		for i := range d.Probabilities {
			d.Probabilities[i] *= 1 - d.Holdout
		}
		d.Probabilities[baseline] = min(1, d.Probabilities[baseline]+d.Holdout)
	}
	d.Probability = d.Probabilities[d.Chosen]
}

// keepExploring mixes in the uniform play that a policy's probabilities lack.
func (s *Settings) keepExploring(probabilities []float64, holdout float64) {
	if s.MinExploration == 0 {
		return
	}
	has := slices.Min(probabilities) * float64(len(probabilities))
	if needs := min(1, s.MinExploration/(1-holdout)); has < needs {
		draw.MixUniform(probabilities, (needs-has)/(1-has))
	}
}

// lotOf is a unit's fixed draw from [0, 1) in one bandit. It must never change,
// or an upgrade would reshuffle every control group.
func lotOf(bandit, unit string) float64 {
	sum := sha256.Sum256([]byte(bandit + "/" + unit))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}

// countBaseline notes whether a new decision could have had a holdout.
func (l *ledger) countBaseline(d *store.Decision) {
	if l.settings.Holdout == 0 || d.Holdout > 0 {
		l.row.NoBaselineRun = 0
		return
	}
	l.row.NoBaseline++
	l.row.NoBaselineRun++
	l.row.LastNoBaseline = max(l.row.LastNoBaseline, d.Time)
}
