package research

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
	"github.com/ballast-bandits/ballast/mdp"
)

type agentOptions struct {
	Policy           mdp.Algorithm
	Seed             uint64
	Steps, Dimension int
	Least            float64
	Params           map[string]float64
}

func (a agentOptions) start() (*mdp.Agent, error) {
	options := mdp.Options{Algorithm: a.Policy, Seed: a.Seed, Steps: a.Steps, Dimension: a.Dimension, LeastReward: a.Least}
	known := options.Parameters()
	for _, name := range slices.Sorted(maps.Keys(a.Params)) {
		switch {
		case len(known) == 0: // New names the policies that exist
		case known[name] == nil:
			return nil, fmt.Errorf("there is no parameter %q: use %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		case a.Params[name] == 0: // to mdp, zero would mean the default
			return nil, fmt.Errorf("%s is 0: it must be positive", name)
		default:
			*known[name] = a.Params[name]
		}
	}
	return mdp.New(options)
}

func load(path string) (*mdp.Agent, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return mdp.Load(file)
}

// play answers a request about the agent.
func (s *server) play(r *request) (answer result, err error) {
	switch r.Op {
	case "start":
		s.agent, err = r.Agent.start()
	case "load":
		s.agent, err = load(r.Text)
	}
	if err != nil {
		return answer, err
	}
	if s.agent == nil {
		return answer, errors.New("no agent has been started")
	}
	var actions []mdp.Action
	for _, phi := range r.Numbers.rows(r.Columns) {
		actions = append(actions, mdp.Action{Phi: phi})
	}
	switch r.Op {
	case "start", "load":
		answer.Steps = s.agent.Options().Steps
	case "act":
		answer.Action, err = s.agent.Act(actions)
	case "learn":
		err = s.agent.Learn(r.Reward, r.Done)
		answer.Done = s.agent.Progress().Step == 0
	case "abandon":
		err = s.agent.Abandon()
	case "values":
		optimistic, pessimistic, err := s.agent.Values(r.Step, actions)
		return result{Numbers: append(optimistic, pessimistic...)}, err
	case "save":
		err = modelfile.WriteAtomic(r.Text, s.agent.Save)
	default:
		err = fmt.Errorf("unknown operation %q", r.Op)
	}
	return answer, err
}
