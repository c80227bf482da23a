package mdp

import (
	"errors"
	"math"
	"slices"

	"github.com/ballast-bandits/ballast/internal/maths/linalg"
)

// learner is Algorithm 3 for fixed bounds 𝓗 and 𝒱. It is a function of its
// options and of the moves that it has been given, and draws nothing.
type learner struct {
	Options // with defaults
	stages  []stage
	step    int       // h, from 0
	inflow  []float64 // φ/σ² of the step before
	work    []float64

	switches int
}

// stage is what is known of one step h of the episode.
type stage struct {
	reward, square regression
	next           successors
	past           []bounds
	states         []*state
	stateOf        map[int]*state // by the number in the agent's stateTable
	growth         float64        // of log det H since the last switch
	moment         []float64      // Σ φr/σ², for LSVI-UCB
}

func newLearner(options Options) *learner {
	o := options.withDefaults()
	d := o.Dimension
	l := &learner{Options: o, stages: make([]stage, o.Steps), inflow: make([]float64, d), work: make([]float64, d)}
	for h := range l.stages {
		l.stages[h] = stage{
			reward: newRegression(&o, o.Ball, o.Tau0), square: newRegression(&o, o.SquareBall, o.SquareTau0),
			next: newSuccessors(d), stateOf: map[int]*state{}, moment: make([]float64, d),
		}
	}
	return l
}

// evaluate returns the values at step h of a state that the stage has not met.
func (l *learner) evaluate(h int, actions []Action) values {
	v := l.newValues(actions)
	l.tighten(&v, l.stages[h].past)
	return v
}

// visit returns the current stage's record of a state.
func (l *learner) visit(number int, actions []Action) *state {
	st := &l.stages[l.step]
	s := st.stateOf[number]
	if s == nil {
		s = &state{l.evaluate(l.step, actions), make([]float64, l.Dimension)}
		st.states, st.stateOf[number] = append(st.states, s), s
	}
	return s
}

// learn takes in a move from a state with these actions: lines 17 to 23. The
// step before it learns here where it led.
func (l *learner) learn(m move, actions []Action) error {
	s := l.visit(m.state, actions)
	if l.step > 0 {
		linalg.AddScaled(s.inflow, 1, l.inflow)
		l.stages[l.step-1].next.add(l.inflow, &s.values)
	}
	st, action := &l.stages[l.step], actions[m.action]
	var sigma float64
	if l.Algorithm == LSVIUCB {
		sigma = l.SigmaMin
		addOuter(st.reward.gram, action.Phi, sigma, l.work)
		linalg.AddScaled(st.moment, m.reward/(sigma*sigma), action.Phi)
	} else {
		width := st.reward.gram.InverseNorm(action.Phi, l.work)
		squareWidth := st.square.gram.InverseNorm(action.squarePhi(), l.work)
		sigma = math.Sqrt(l.variance(st, action, width, squareWidth))
		st.growth += st.reward.add(action.Phi, m.reward, sigma, width, l.work)
		st.square.add(action.squarePhi(), m.reward*m.reward, sigma, squareWidth, l.work)
	}
	copy(l.inflow, action.Phi)
	linalg.Scale(l.inflow, 1/(sigma*sigma))
	l.step++
	if m.last {
		l.step = 0
	}
	switch {
	case l.Exact:
		return errors.Join(st.reward.fit(), st.square.fit())
	case st.square.growth >= math.Ln2:
		return st.square.fit()
	}
	return nil
}

// variance returns σ² of (A.5). The widths are those of φ and φ̃.
func (l *learner) variance(st *stage, action Action, width, squareWidth float64) float64 {
	top := l.MaxValue // 𝓗
	copy(l.work, action.Phi)
	st.reward.gram.Solve(l.work)
	upper, lower := linalg.Dot(l.work, st.next.upper), linalg.Dot(l.work, st.next.lower)

	mean := clip(linalg.Dot(action.Phi, st.reward.coefficients), top)
	ofReward := linalg.Dot(action.squarePhi(), st.square.coefficients) - mean*mean // (A.4)
	mean = clip(upper, top)
	ofValue := clip(linalg.Dot(l.work, st.next.upperSquare), top*top) - mean*mean // (B.3)

	coarse, gap := top*l.CoarseRadius*width, top*(upper-lower)
	gapBound := min(top*top, 2*coarse+gap)                                            // E, (A.7)
	rewardError := l.SquareRadius*squareWidth + 2*top*l.RewardRadius*width            // R, (A.8)
	valueError := min(l.MaxDeviation*l.MaxDeviation, l.ErrorWeight*(11*coarse+4*gap)) // U, (A.9)
	bonus := max(width, squareWidth)                                                  // b
	return max(
		l.SigmaMin*l.SigmaMin,
		l.GapWeight*gapBound,
		ofReward+ofValue+rewardError+valueError, // J, (A.6)
		bonus*bonus/(l.C0*l.C0),
		(l.Ball/math.Sqrt(l.C1*float64(l.Dimension))+top*l.RangeWeight)*bonus,
	)
}

func clip(v, top float64) float64 { return min(max(v, 0), top) }

// due is line 3, which is tested once between episodes.
func (l *learner) due() bool {
	if l.step > 0 {
		return false
	}
	for h := range l.stages {
		if l.stages[h].growth >= math.Ln2 {
			return true
		}
	}
	return l.Algorithm == LSVIUCB
}

// plan is a switch: lines 4 to 8, from the last step back to the first.
func (l *learner) plan() error {
	for h := l.Steps - 1; h >= 0; h-- {
		st := &l.stages[h]
		if err := st.reward.fit(); err != nil {
			return err
		}
		if h+1 < l.Steps {
			st.next = newSuccessors(l.Dimension)
			for _, s := range l.stages[h+1].states {
				st.next.add(s.inflow, &s.values)
			}
		}
		if l.Algorithm == LSVIUCB {
			l.replaceBounds(st)
		} else {
			l.addBounds(st)
		}
		st.growth = 0
	}
	l.switches++
	return nil
}

func (l *learner) addBounds(st *stage) {
	b := bounds{slices.Clone(st.next.upper), slices.Clone(st.next.lower), st.reward.gram.Snapshot()}
	for _, weights := range [][]float64{b.upper, b.lower} {
		st.reward.gram.Solve(weights)
		linalg.AddScaled(weights, 1, st.reward.coefficients)
	}
	st.past = append(st.past, b)
	for _, s := range st.states {
		l.tighten(&s.values, st.past[len(st.past)-1:])
	}
}

// replaceBounds is LSVI-UCB's update. It regresses the reward and the next
// value together, forgets its old values, and leaves the pessimistic ones at 0.
func (l *learner) replaceBounds(st *stage) {
	b := bounds{slices.Clone(st.moment), make([]float64, l.Dimension), st.reward.gram.Snapshot()}
	linalg.AddScaled(b.upper, 1, st.next.upper)
	st.reward.gram.Solve(b.upper)
	st.past = append(st.past[:0], b)
	for _, s := range st.states {
		for a := range s.upper {
			s.upper[a] = l.MaxValue
		}
		l.tighten(&s.values, st.past)
	}
}
