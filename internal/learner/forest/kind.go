package forest

import "github.com/ballast-bandits/ballast/internal/learner/running"

// A Kind is one way to grow trees.
type Kind int

// Trees by arm split on the context alone, and keep each action's rewards apart.
// Trees by feature split on the action's features too, and ignore its identity.
// Fine trees have small leaves, for rewards with little noise. Coarse trees
// have large ones, and clipped trees are coarse trees of the rewards' bodies.
const (
	FineByArm Kind = iota
	CoarseByArm
	ClippedByArm
	FineByFeature
	CoarseByFeature
	ClippedByFeature
	Kinds
)

func (k Kind) byArm() bool { return k < FineByFeature }

func (k Kind) shape() *shape {
	if k == FineByArm || k == FineByFeature {
		return &fine
	}
	return &coarse
}

// Fit tells whether trees of this kind estimate whole rewards, or their bodies.
func (k Kind) Fit() running.Fit {
	if k == ClippedByArm || k == ClippedByFeature {
		return running.Clipped
	}
	return running.Whole
}
