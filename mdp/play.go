package mdp

import (
	"errors"
	"fmt"
)

// Environment is a world with states of type S. Steps count from 0.
type Environment[S any] interface {
	// Start returns the first state of a new episode.
	Start() S
	// Actions describes the actions on offer. The agent does not change or keep
	// the result.
	Actions(step int, state S) []Action
	// Step takes the action at that position. done ends the episode early.
	Step(step int, state S, action int) (next S, reward float64, done bool)
}

// Play runs one episode, in which the agent learns, and returns its total
// reward. After an error the agent has forgotten that episode, and is ready
// for another.
func Play[S any](agent *Agent, environment Environment[S]) (total float64, err error) {
	if agent.acted || agent.learner.step > 0 {
		return 0, errors.New("the agent is in the middle of an episode: finish it with Act and Learn")
	}
	state := environment.Start()
	for step := range agent.given.Steps {
		action, err := agent.Act(environment.Actions(step, state))
		if err != nil {
			return total, agent.abandon(step, err)
		}
		next, reward, done := environment.Step(step, state, action)
		if err := agent.Learn(reward, done); err != nil {
			return total, agent.abandon(step, err)
		}
		state, total = next, total+reward
		if done {
			break
		}
	}
	return total, nil
}

// abandon forgets an episode that failed at the given step.
func (a *Agent) abandon(step int, cause error) error {
	return errors.Join(fmt.Errorf("step %d: %w", step, cause), a.Abandon())
}
