package learner

import (
	"math"

	"github.com/ballast-bandits/ballast/internal/learner/blend"
	"github.com/ballast-bandits/ballast/internal/learner/encode"
	"github.com/ballast-bandits/ballast/internal/learner/forest"
	"github.com/ballast-bandits/ballast/internal/learner/regress"
	"github.com/ballast-bandits/ballast/internal/learner/running"
	"github.com/ballast-bandits/ballast/internal/learner/tails"
)

// forecast is what the models expect of an event that they have not learned.
// Its means leave out the centre and the offsets.
type forecast struct {
	regress.Prediction
	account   *tails.Account
	local     tails.Local
	deviation float64 // of a residual, over that of the noise
	bound     float64 // on the distance of a body from the clipped fit's prediction
	tail      float64 // the action's mean tail
	forests   forest.Estimates
	newcomer  bool // whether it has a feature or an action that has only just taken over
}

// forecast readies the models for e, whose context must be encoded in the input.
func (r *regime) forecast(e *Event) (f forecast) {
	in := &r.input
	in.context.Describe()
	in.action.Encode(&r.actions, &e.Action)
	f.Prediction = r.linear.Predict(&r.row, &in.context, &in.action)
	account, added := r.tails.Accounts.Ensure(in.action.Identity)
	if added {
		account.ID, account.Since = e.Action.ID, r.events
	}
	f.account, f.local = account, r.tails.LocalTo(&in.context).For(account)
	f.deviation = math.Sqrt((f.local.InRegression() + f.Variance) * f.local.Unit(running.Clipped))
	f.newcomer = encode.IsNewcomer(float64(account.Count), float64(account.Since), float64(r.events)) || in.context.HasNewcomer
	f.bound = r.tails.Noise.Bound(f.deviation)
	f.tail = r.tails.Accounts.Tail(account).Mean
	f.forests = r.forest.Predict(in.context.Values, &in.action)
	return f
}

// linear is a fit's estimate of the mean reward.
func (f *forecast) linear(fit running.Fit) float64 { return withTail(fit, f.Means[fit], f.tail) }

// differences are each forest's estimate less a fit's.
func (f *forecast) differences(fit running.Fit) (d blend.Vector) {
	for k, e := range f.forests {
		if e.Known {
			d[k] = withTail(forest.Kind(k).Fit(), e.Mean, f.tail) - f.linear(fit)
		}
	}
	return d
}

// blended is the estimate of the trusted fit and the forests together.
func (r *regime) blended(f *forecast) float64 {
	fit := r.trusted()
	d := f.differences(fit)
	return f.linear(fit) + r.shape[fit].Weights.Dot(&d)
}

// withTail makes an estimate one of the mean reward.
func withTail(fit running.Fit, estimate, tail float64) float64 {
	if fit == running.Clipped {
		return estimate + tail
	}
	return estimate
}

func (r *regime) trusted() running.Fit {
	return r.tails.Contest.Trusted(r.remembered, r.tails.Noise.Typical())
}

// split takes a reward, less the centre and the offsets, apart into a body near
// the clipped fit's prediction, and a tail.
func (r *regime) split(reward float64, f *forecast) (body, tail float64) {
	surprise := reward - f.Means[running.Clipped]
	residual := running.Clip(surprise, f.bound)
	return f.Means[running.Clipped] + residual, surprise - residual
}
