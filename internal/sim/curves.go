package sim

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Curve is a series of points, with an interval if there are several seeds.
type Curve struct {
	X, Y, Low, High []float64
}

// Point is the regret after so many rounds.
type Point struct {
	Round int `json:"round"`
	Estimate
}

// CurveOf returns the points as a series.
func CurveOf(points []Point) (curve Curve) {
	for _, p := range points {
		low, high := p.Bounds()
		curve.X, curve.Y = append(curve.X, float64(p.Round)), append(curve.Y, p.Value)
		curve.Low, curve.High = append(curve.Low, low), append(curve.High, high)
	}
	return curve
}

// RegretCurve returns the regret so far, by round.
func (s Standing) RegretCurve() Curve {
	return CurveOf(append([]Point{{0, Estimate{0, new(0.0), new(0.0)}}}, s.RegretByRound...))
}

func (s Standing) regretByRound() (points []Point) {
	regrets, rounds := make([]float64, len(s.records)), 0
	for i, p := range s.records[0].periods {
		for seed, r := range s.records {
			regrets[seed] += r.periods[i].regret
		}
		rounds += p.rounds
		points = append(points, Point{rounds, estimate(regrets, 0)})
	}
	return points
}

// BestPlayCurve returns how often a best action was chosen, by round.
func (s Standing) BestPlayCurve() Curve {
	curve := Curve{X: s.records[0].midpoints(), Y: make([]float64, len(s.records[0].fullPeriods()))}
	for _, r := range s.records {
		for i, p := range r.fullPeriods() {
			curve.Y[i] += float64(p.bestPlays) / float64(p.rounds*len(s.records))
		}
	}
	return curve
}

// fullPeriods leaves out a last period that is cut short, whose rates are noisy.
func (r *record) fullPeriods() []period { return r.periods[:r.rounds/r.span] }

func (r *record) midpoints() []float64 {
	rounds := make([]float64, len(r.fullPeriods()))
	for i := range rounds {
		rounds[i] = float64(i*r.span) + float64(r.span+1)/2
	}
	return rounds
}

// ShareCurve returns how often the first seed chose an id, by round. Other
// seeds may have met problems with another best action.
func (s Standing) ShareCurve(id string) Curve {
	r := s.records[0]
	curve := Curve{X: r.midpoints(), Y: make([]float64, len(r.fullPeriods()))}
	place, known := r.ids[id]
	for i, p := range r.fullPeriods() {
		if known && place < len(p.plays) {
			curve.Y[i] = float64(p.plays[place]) / float64(p.rounds)
		}
	}
	return curve
}

// MostPlayed returns up to n ids that the policies' first seeds chose most.
func (r *Result) MostPlayed(n int) []string {
	plays := map[string]int{}
	for _, s := range r.Policies {
		total := s.records[0].total()
		for id, place := range s.records[0].ids {
			plays[id] += total.plays[place]
		}
	}
	ids := slices.SortedFunc(maps.Keys(plays), func(a, b string) int { return cmp.Or(plays[b]-plays[a], cmp.Compare(a, b)) })
	return ids[:min(n, len(ids))]
}

// TailCurve returns the share of all rewards received that are at least X, or
// with negative at most -X, for positive X. It leaves out the smallest
// twentieth, which would stretch a log axis.
func (s Standing) TailCurve(negative bool) (curve Curve) {
	sizes, beyond := s.largest(func(reward float64) bool { return reward < 0 == negative })
	for i := range sizes {
		curve.X, curve.Y = append(curve.X, sizes[i]), append(curve.Y, beyond[i].count/s.decisions())
		if beyond[i].count >= 0.95*beyond[len(beyond)-1].count {
			break
		}
	}
	return curve
}

// ConcentrationCurve returns what share of the rewards' total size, Y, lies in
// the share of rounds with the largest, X.
func (s Standing) ConcentrationCurve() (curve Curve) {
	_, beyond := s.largest(func(float64) bool { return true })
	for _, b := range beyond {
		curve.X, curve.Y = append(curve.X, b.count/s.decisions()), append(curve.Y, b.size/beyond[len(beyond)-1].size)
	}
	return Curve{X: append(curve.X, 1), Y: append(curve.Y, 1)}
}

// largest returns falling sizes above 0, and for each the sum of the wanted
// rewards that are at least as large.
func (s Standing) largest(wanted func(reward float64) bool) (sizes []float64, beyond []bucket) {
	buckets := map[float64]bucket{}
	for _, r := range s.records {
		for _, bits := range slices.Sorted(maps.Keys(r.tail)) {
			if edge := math.Float64frombits(bits << tailShift); edge != 0 && wanted(edge) {
				buckets[math.Abs(edge)] = buckets[math.Abs(edge)].plus(r.tail[bits])
			}
		}
	}
	sizes = slices.Sorted(maps.Keys(buckets))
	slices.Reverse(sizes)
	var sum bucket
	for _, size := range sizes {
		sum = sum.plus(buckets[size])
		beyond = append(beyond, sum)
	}
	return sizes, beyond
}

func (s Standing) decisions() float64 { return float64(len(s.records) * s.records[0].rounds) }
