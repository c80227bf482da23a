package mdp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/setting"
)

// Algorithm names a learner.
type Algorithm string

const (
	// VARA is Li and Sun's Algorithm 3.
	VARA Algorithm = "vara"
	// LSVIUCBPlusPlus is VARA with the rewards fitted by weighted ridge
	// regression, which is both τ₀ infinite.
	LSVIUCBPlusPlus Algorithm = "lsvi-ucb++"
	// LSVIUCB is ridge regression with one σ and a bonus, solved afresh after
	// every episode. It has no pessimistic values, and needs MaxValue and
	// MaxDeviation.
	LSVIUCB Algorithm = "lsvi-ucb"
)

// Limits on a problem's size.
const (
	MaxSteps     = 1000
	MaxDimension = 256
)

// Options describe a problem and set an agent's constants. Only Steps and
// Dimension are required. Zero means the default, and a setting that the
// algorithm does not use is an error. docs/research/vara.md lists the defaults.
type Options struct {
	Algorithm Algorithm // VARA by default
	Seed      uint64    // for the draws among ties
	Steps     int       // H, the most steps in an episode
	Dimension int       // d, the length of φ and of φ̃

	// LeastReward is a bound below any step's mean reward, if that can be negative.
	// The paper allows none, so every step earns that much more, and so do those
	// that an early end leaves out. MaxValue is then of the raised rewards.
	LeastReward float64
	// MaxValue is 𝓗: from any state and under any policy, the mean of the
	// rewards still to come lies between 0 and it. MaxDeviation is 𝒱, a bound
	// on the standard deviation of an episode's total. Either, left at zero,
	// starts at 1 and doubles whenever it looks too small.
	MaxValue, MaxDeviation float64
	// RewardDeviation is σ_R, a bound on the standard deviation of one reward;
	// by default a stated 𝒱, or a guessed 𝒱 over √H. The practical constants explore
	// in proportion to it.
	RewardDeviation float64
	Ball            float64 // W, a bound on ‖θ*‖; 𝓗√d by default
	SquareBall      float64 // a bound on ‖ψ*‖

	// Theory takes the defaults from the proofs. Those barely learn, and they
	// depend on the next three settings.
	Theory          bool
	Episodes        int     // K
	Delta           float64 // δ
	SquareDeviation float64 // σ_R², a bound on the standard deviation of a reward's square

	Ridge        float64 // λ
	Radius       float64 // β, of the bonus
	CoarseRadius float64 // β₀, in E and U
	RewardRadius float64 // β_R, in R
	SquareRadius float64 // β_R², in R
	Tau0         float64 // τ₀
	SquareTau0   float64 // τ̃₀
	SigmaMin     float64 // σ_min; for LSVI-UCB, its one σ
	C0, C1       float64 // c₀ and c₁ of (A.5)
	GapWeight    float64 // in place of d³H in (A.5)
	RangeWeight  float64 // in place of d^2.5·H in (A.5)
	ErrorWeight  float64 // multiplies the second term of U, (A.9)

	// Exact refits the rewards after every step, as the paper does, and K
	// episodes cost O(K²). Otherwise θ is refitted at each switch, where the
	// values need it, and ψ when det H̃ has doubled. σ then uses the last fits.
	Exact bool
}

var (
	algorithms = []Algorithm{VARA, LSVIUCBPlusPlus, LSVIUCB}
	weighted   = []Algorithm{VARA, LSVIUCBPlusPlus}
)

// settings lists the numbers in the order of the saved file.
func (o *Options) settings() []setting.Number[Algorithm] {
	return []setting.Number[Algorithm]{
		setting.Of("max-value", &o.MaxValue, algorithms),
		setting.Of("max-deviation", &o.MaxDeviation, algorithms),
		setting.Of("reward-deviation", &o.RewardDeviation, algorithms),
		setting.Of("ball", &o.Ball, algorithms),
		setting.Of("square-ball", &o.SquareBall, weighted),
		setting.Of("delta", &o.Delta, algorithms),
		setting.Of("square-deviation", &o.SquareDeviation, weighted),
		setting.Of("lambda", &o.Ridge, algorithms),
		setting.Of("beta", &o.Radius, algorithms),
		setting.Of("beta0", &o.CoarseRadius, weighted),
		setting.Of("beta-r", &o.RewardRadius, weighted),
		setting.Of("beta-r2", &o.SquareRadius, weighted),
		setting.Of("tau0", &o.Tau0, []Algorithm{VARA}),
		setting.Of("square-tau0", &o.SquareTau0, []Algorithm{VARA}),
		setting.Of("sigma-min", &o.SigmaMin, algorithms),
		setting.Of("c0", &o.C0, weighted),
		setting.Of("c1", &o.C1, weighted),
		setting.Of("gap-weight", &o.GapWeight, weighted),
		setting.Of("range-weight", &o.RangeWeight, weighted),
		setting.Of("error-weight", &o.ErrorWeight, weighted),
	}
}

// Parameters returns the numbers that o.Algorithm uses, under the names that
// errors and the command line give them, for setting them by name.
func (o *Options) Parameters() map[string]*float64 {
	parameters := map[string]*float64{}
	for _, s := range o.settings() {
		if slices.Contains(s.Users, cmp.Or(o.Algorithm, VARA)) {
			parameters[s.Name] = s.Value
		}
	}
	return parameters
}

func (o *Options) validate() error {
	if err := setting.Check(o.Algorithm, algorithms, o.settings()); err != nil {
		return err
	}
	switch {
	case o.Steps < 1 || o.Steps > MaxSteps:
		return fmt.Errorf("an episode has %d steps: it must have from 1 to %d", o.Steps, MaxSteps)
	case o.Dimension < 1 || o.Dimension > MaxDimension:
		return fmt.Errorf("the dimension is %d: it must be from 1 to %d", o.Dimension, MaxDimension)
	case !(o.LeastReward <= 0 && o.LeastReward >= -setting.Largest):
		return fmt.Errorf("the least reward is %v: it must be from %g to 0", o.LeastReward, -setting.Largest)
	case o.Delta >= 1:
		return fmt.Errorf("delta is %v: it must be below 1", o.Delta)
	case o.Theory && o.Episodes < 1:
		return errors.New("the theory's constants need the number of episodes")
	case !o.Theory && (o.Episodes != 0 || o.Delta != 0 || o.SquareDeviation != 0):
		return errors.New("only the theory's constants use delta, square-deviation and the number of episodes")
	case o.Theory && o.RewardDeviation != 0:
		return errors.New("only the practical constants use reward-deviation")
	case o.Algorithm == LSVIUCB && (o.MaxValue == 0 || o.MaxDeviation == 0):
		return errors.New("lsvi-ucb needs max-value and max-deviation: it cannot guess them")
	case o.Algorithm == LSVIUCB && o.Exact:
		return errors.New("lsvi-ucb has no lazy fits to make exact")
	}
	return nil
}

// code leaves Algorithm to the file's header.
func (o *Options) code(c *modelfile.Codec) {
	c.Int(&o.Steps)
	c.Int(&o.Dimension)
	c.Int(&o.Episodes)
	c.Bool(&o.Theory)
	c.Bool(&o.Exact)
	for _, s := range o.settings() {
		c.Float(s.Value)
	}
	if c.Version() >= 3 {
		c.Float(&o.LeastReward)
	}
}
