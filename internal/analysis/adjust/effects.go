package adjust

import (
	"context"
	"math"
)

// maxGroups is how many actions the trees tell apart.
const maxGroups = 16

// line sums what it takes to regress an action's residuals e on x, the smooth
// part less its mean. Each row counts as w, its weight over its scale.
type line struct {
	w, x, xx, e, xe float64
	// The sums of w²e², w²e²x and w²e²x², for errors that allow for uneven noise.
	noise, noiseX, noiseXX float64
}

func (l *line) add(w, x, e float64) {
	noise := w * w * e * e
	*l = line{l.w + w, l.x + w*x, l.xx + w*x*x, l.e + w*e, l.xe + w*x*e, l.noise + noise, l.noiseX + noise*x, l.noiseXX + noise*x*x}
}

// believed is what is left of an estimate after James and Stein's shrinkage,
// which leaves nothing of one within so many standard errors of 0.
func believed(estimate, variance, errors float64) float64 {
	if !(estimate*estimate > errors*errors*variance) {
		return 0
	}
	return estimate - errors*errors*variance/estimate
}

// fitLevels gives each action a level and a slope. An effect on money is taken to
// be proportional, unless the action's rows say otherwise. Noise in these would
// be multiplied by the action's inverse probability, so they need good evidence.
func (t *training) fitLevels() {
	type total struct{ weight, residual, squares, x float64 }
	totals, lines := make([]total, t.actions+1), make([]line, t.actions+1)
	noise := 0.0
	for _, i := range t.own {
		a, w, e, x := t.rows[i].Action, t.weights[i], t.residuals[i], t.smooths[i]-t.Mean
		totals[a] = total{totals[a].weight + w, totals[a].residual + w*e, totals[a].squares + w*w*e*e, totals[a].x + w*x}
		noise += w * e * e / float64(len(t.own))
	}
	t.Levels, t.Slopes = make([]float64, t.actions), make([]float64, t.actions)
	means := make([]float64, t.actions+1)
	for a, own := range totals {
		means[a] = own.residual / max(own.weight, 1e-100)
	}
	for _, i := range t.own {
		a := t.rows[i].Action
		lines[a].add(t.weights[i]/t.scales[i], t.smooths[i]-t.Mean, t.residuals[i]-means[a])
	}
	for a, own := range totals[:t.actions] {
		if own.weight == 0 {
			continue
		}
		mean, x := means[a], own.x/own.weight
		variance := max(own.squares/own.weight, noise) / own.weight
		if t.Proportional && (t.Mean+x)/t.Mean > 0.1 {
			t.Slopes[a] = believed(mean, variance, 2) / (t.Mean + x)
		}
		if slope, variance := lines[a].slope(); own.weight >= minRows {
			t.Slopes[a] += believed(slope-t.Slopes[a], variance, 3)
		}
		t.Levels[a] = mean*own.weight/(own.weight+min(variance*own.weight/(mean*mean+1e-100), leafPrior)) - t.Slopes[a]*x
	}
	for i := range t.rows {
		if a := t.rows[i].Action; a < t.actions {
			t.residuals[i] -= t.Levels[a] + t.Slopes[a]*(t.smooths[i]-t.Mean)
		}
	}
}

// slope returns the line's, and that's variance. Both are NaN if x does not vary.
func (l line) slope() (slope, variance float64) {
	x := l.x / l.w
	spread := l.xx - x*l.x
	if !(spread > 1e-9*l.xx) {
		return math.NaN(), math.NaN()
	}
	return (l.xe - x*l.e) / spread, (l.noiseXX - 2*x*l.noiseX + x*x*l.noise) / (spread * spread)
}

// fitContrasts adds trees for how the actions differ by context, for as long as
// a split gains more than the best of so many would by chance.
func (t *training) fitContrasts(ctx context.Context) {
	const rounds = 12
	groups := min(t.actions, maxGroups)
	g := &grower{training: t, groups: groups, group: func(i int) int { return min(t.rows[i].Action, groups-1) }, depth: 3, rate: 0.9}
	for len(t.Contrasts) < rounds && ctx.Err() == nil {
		g.measure()
		grown := g.grow(t.own)
		if grown.Leaves == nil {
			return
		}
		t.Contrasts = append(t.Contrasts, grown)
	}
}
