package digest

import (
	"slices"
	"time"
)

// Share counts finished decisions, and those that a reward came for in time.
type Share struct{ Finished, Rewarded int }

// Rate is NaN if none has finished.
func (s Share) Rate() float64 { return float64(s.Rewarded) / float64(s.Finished) }

// Less returns what is left of s without a part of it.
func (s Share) Less(part Share) Share {
	return Share{s.Finished - part.Finished, s.Rewarded - part.Rewarded}
}

// Flow shows whether decisions and their rewards still come as they used to.
type Flow struct {
	Share // over the bandit's life
	// Newest is when the latest finished decision was made.
	Newest time.Time
	// Pause is the longest that the bandit is known to have gone without a
	// decision. It is forgotten when it is 32 times as long ago.
	Pause time.Duration
	// Recent are ever longer runs of the settled decisions, each up to the newest.
	// The last is all of them.
	Recent []Share
}

// Flow returns the counts. The decisions made by a time are settled: a reward
// has come for each, or its window has closed.
func (d *Digest) Flow(settled time.Time) Flow {
	if len(d.blocks) == 0 {
		return Flow{}
	}
	flow := Flow{Newest: time.UnixMicro(d.newest)}
	reached := d.blocks[0].first
	for i := range d.blocks {
		b := &d.blocks[i]
		flow.Pause, reached = max(flow.Pause, time.UnixMicro(b.first).Sub(time.UnixMicro(reached))), max(reached, b.last)
		flow.Share = Share{flow.Finished + b.decisions, flow.Rewarded + b.rewarded}
	}
	var run Share
	for i := range slices.Backward(d.blocks) {
		if b := &d.blocks[i]; b.last <= settled.UnixMicro() {
			run = Share{run.Finished + b.decisions, run.Rewarded + b.rewarded}
			flow.Recent = append(flow.Recent, run)
		}
	}
	return flow
}
