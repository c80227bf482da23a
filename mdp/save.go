package mdp

import (
	"errors"
	"io"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/internal/maths/policy"
	"github.com/ballast-bandits/ballast/internal/maths/setting"
)

// Save writes the agent, at any point of an episode. The file holds the options
// and the history, which the Huber fits need in any case.
func (a *Agent) Save(w io.Writer) error {
	progress := a.Progress()
	file := modelfile.Encode(modelfile.Header{Policy: string(a.given.Algorithm)}, func(c *modelfile.Codec) {
		a.code(c, &progress)
	})
	if len(file) > modelfile.MaxSize {
		return errors.New("the history is larger than the limit of 1 GiB, and could not be loaded")
	}
	_, err := w.Write(file)
	return err
}

// Load returns an agent that goes on exactly as the saved one would. It learns
// the history again, which takes at most as long as it did the first time. The
// error for a damaged file wraps ballast.ErrDamagedModel.
func Load(r io.Reader) (*Agent, error) {
	file, err := policy.Open(r, algorithms)
	if err != nil {
		return nil, err
	}
	a := &Agent{given: Options{Algorithm: Algorithm(file.Policy)}}
	var progress Progress
	if err := file.Decode(func(c *modelfile.Codec) { a.code(c, &progress) }); err != nil {
		return nil, err
	}
	if err := a.replay(progress.MaxValue, progress.MaxDeviation); err != nil {
		return nil, err
	}
	return a, nil
}

// code keeps the guessed bounds in progress.
func (a *Agent) code(c *modelfile.Codec, progress *Progress) {
	a.given.code(c)
	policy.CodeFormat(c, &a.format)
	c.Require(a.given.validate() == nil, "settings")
	for _, bound := range []*float64{&progress.MaxValue, &progress.MaxDeviation} {
		c.Float(bound)
		c.Require(*bound >= setting.Smallest && *bound <= setting.Largest, "bound")
	}
	a.stream.Code(c)
	a.states.code(c, a.given.Dimension)
	step := 0
	modelfile.Slice(c, &a.history, func(m *move) {
		m.code(c, &a.states)
		step++
		if m.last {
			step = 0
		}
		c.Require(step < a.given.Steps, "episode")
	})
	c.Bool(&a.acted)
	if a.acted {
		a.pending.code(c, &a.states)
	}
}

func (t *stateTable) code(c *modelfile.Codec, dimension int) {
	states := t.actions
	modelfile.Slice(c, &states, func(actions *[]Action) {
		modelfile.Slice(c, actions, func(action *Action) {
			c.Floats(&action.Phi)
			c.Floats(&action.SquarePhi)
			if len(action.SquarePhi) == 0 {
				action.SquarePhi = nil
			}
		})
		if c.Reading() && c.Require(checkActions(*actions, dimension) == nil, "features") {
			t.add(*actions)
		}
	})
	c.Require(len(t.actions) == len(states), "list of states")
}

func (m *move) code(c *modelfile.Codec, states *stateTable) {
	c.Int(&m.state)
	c.Int(&m.action)
	c.Float(&m.reward)
	c.Bool(&m.last)
	known := m.state >= 0 && m.state < len(states.actions) && m.action >= 0 && m.action < len(states.actions[m.state])
	c.Require(known && checkReward(m.reward) == nil, "step")
}
