package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"os"
	"os/exec"

	"github.com/ballast-bandits/ballast"
)

// ranker gives each of an experiment's other customers a score.
type ranker struct {
	name string
	rank func(*experiment) ([]float64, error)
}

func rankByPast(e *experiment) (lifts []float64, _ error) {
	for _, c := range e.Others {
		lifts = append(lifts, c.past)
	}
	return lifts, nil
}

func rankByDefault(e *experiment) (lifts []float64, _ error) {
	bandit, actions := ballast.New(), ballast.Actions("none", "coupon")
	for _, t := range e.Trials {
		if err := bandit.Learn(ballast.Outcome{Context: t.Context, Action: actions[t.Coupon], Reward: t.Reward}); err != nil {
			return nil, err
		}
	}
	for _, c := range e.Others {
		means, err := bandit.Estimate(c.Context, actions)
		if err != nil {
			return nil, err
		}
		lifts = append(lifts, means[1]-means[0])
	}
	return lifts, nil
}

//go:embed tlearner.py
var tLearnerScript string

// tLearner fits LightGBM to each arm, with settings given as JSON.
func tLearner(name, python, settings string) ranker {
	return ranker{name, func(e *experiment) (lifts []float64, _ error) {
		input, err := json.Marshal(e)
		if err != nil {
			return nil, err
		}
		cmd := exec.Command(python, "-c", tLearnerScript, settings)
		cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
		output, err := cmd.Output()
		if err != nil {
			return nil, err
		}
		err = json.Unmarshal(output, &lifts)
		return lifts, err
	}}
}
