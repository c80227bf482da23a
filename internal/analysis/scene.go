package analysis

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/ope"
)

// scene is a row that is being scored.
type scene struct {
	*logs.Event
	position
	offer
	team *team
	// means are the reward model's, for each action on offer.
	means []float64
	// places holds, for each fixed policy, 1 + its action's position in the offer.
	places []int
}

// play is what a policy would have done in a scene, as in [ope.Row].
type play struct{ ratio, direct float64 }

func (s *scene) asLogged() play { return play{1, s.means[s.chosen]} }

// pure plays the action at a position of the offer.
func (s *scene) pure(position int) play {
	if position == s.chosen {
		return play{1 / s.probability, s.means[position]}
	}
	return play{0, s.means[position]}
}

// always plays a fixed policy's action, or as the log did if that is not on offer.
func (s *scene) always(fixed int) play {
	if s.places[fixed] == 0 {
		return s.asLogged()
	}
	return s.pure(s.places[fixed] - 1)
}

func (s *scene) uniform() play {
	share := 1 / float64(len(s.actions))
	return play{share / s.probability, share * floats.Sum(s.means)}
}

func (s *scene) mixed(probabilities []float64) play {
	return play{probabilities[s.chosen] / s.probability, floats.Dot(probabilities, s.means)}
}

func (s *scene) locateFixed() {
	clear(s.places)
	for i, action := range s.tallies {
		if action != nil && action.fixed >= 0 && s.places[action.fixed] == 0 {
			s.places[action.fixed] = i + 1
		}
	}
}

// base is the row as every policy sees it.
func (s *scene) base() ope.Row {
	return ope.Row{Reward: s.Reward, Predicted: s.means[s.chosen], Weight: s.Weight, Cluster: s.Cluster, ID: s.Line}
}

// row completes a base. Where the ratio is over limit, the prediction moves
// towards the reward until the doubly robust term is what that limit would give.
// The ratio stays, so that the effective rows do not flatter.
func (p play) row(base ope.Row, limit float64) ope.Row {
	base.Ratio, base.Direct = p.ratio, bounded(p.direct)
	if p.ratio > limit {
		base.Predicted = base.Reward - limit/p.ratio*(base.Reward-base.Predicted)
	}
	return base
}

// score is the doubly robust term of a play.
func (p play) score(base ope.Row, limit float64) float64 {
	return p.direct + min(p.ratio, limit)*(base.Reward-base.Predicted)
}
