package ballast

// Interval is an estimated mean reward, with a 95% interval for it. Low and
// High are infinite until enough rewards differ to show their spread.
type Interval struct {
	Mean, Low, High float64
}

// Intervals returns what Estimate does, and how sure each estimate is. An
// interval allows for the rare rewards that have been seen, but cannot for
// those that have not.
func (b *Bandit) Intervals(context Context, actions []Action) (intervals []Interval, err error) {
	err = b.read(context, actions, func(r *request) {
		intervals = make([]Interval, len(actions))
		for i, learned := range r.scorer.Intervals(b.model, r.context, r.actions) {
			intervals[i] = Interval(learned)
		}
		b.correct(r, func(i int, correction float64) {
			v := intervals[i]
			intervals[i] = Interval{v.Mean + correction, min(v.Low, v.Low+correction), max(v.High, v.High+correction)}
		})
	})
	if b.minimize {
		for i, v := range intervals {
			intervals[i] = Interval{b.oriented(v.Mean), b.oriented(v.High), b.oriented(v.Low)}
		}
	}
	return intervals, err
}
