package dashboard

import (
	"context"
	"time"

	"github.com/ballast-bandits/ballast/internal/service"
	"github.com/ballast-bandits/ballast/internal/service/digest"
)

// overview is what is known of a bandit at one moment.
type overview struct {
	service.Status
	flow    digest.Flow
	period  *digest.Period
	holdout *digest.Holdout // nil if there has been none
	changes []digest.Change
	undone  int
}

// overview has the latest span of the digest, or all of it for a span of 0.
func (d Dashboard) overview(ctx context.Context, name string, span time.Duration) (o overview, err error) {
	err = d.Service.Observe(ctx, name, func(s *service.Status, from *digest.Digest) {
		o = overview{*s, d.flow(s, from), from.Latest(span, d.closing(s)), holdoutOf(s, from), from.Changes(), from.Undone()}
		if hasty(s) {
			o.period.EndBy(d.closing(s))
		}
	})
	return o, err
}

// hasty reports whether the newest finished decisions are only those that got a
// reward, while others wait for the default.
func hasty(s *service.Status) bool {
	return s.Finish == service.FinishReward && !s.DefaultReward.Drop && s.Pending > 0
}

func holdoutOf(s *service.Status, from *digest.Digest) *digest.Holdout {
	h := from.Holdout()
	if h != nil && hasty(s) && h.Until.IsZero() {
		h.Unrewarded = int(s.Pending)
	}
	return h
}

// closing is when a decision was made whose window closes now.
func (d Dashboard) closing(s *service.Status) time.Time {
	return d.Now().Add(-time.Duration(s.RewardWindow))
}

// hiccup is how long rewards may stall, as on a busy machine, without a warning.
const hiccup = 15 * time.Second

func (d Dashboard) flow(s *service.Status, from *digest.Digest) digest.Flow {
	settled := d.Now()
	if s.Finish == service.FinishReward && s.Pending > 0 {
		settled = d.closing(s) // of newer decisions, only the rewarded have finished
	}
	return from.Flow(settled, d.closing(s).Add(-hiccup))
}

// lastChange is the entry of the latest change that the model has taken in, or 0.
func (o *overview) lastChange() (sequence int64) {
	for _, c := range o.changes {
		if c.Sequence <= o.Head-o.Lag {
			sequence = c.Sequence
		}
	}
	return sequence
}
