// Command ablate measures what each part of the default policy buys. It builds
// itself again with one part switched off, and plays the built-in scenarios.
// From the root of the module:
//
//	go run ./bench/ablate
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/sim"
)

var (
	seed  = flag.Uint64("seed", 1001, "the first seed")
	seeds = flag.Int("seeds", 8, "the number of seeds")
	only  = flag.String("only", "", "play only these `scenarios`, with commas between")
	named = flag.String("part", "", "switch off only the parts with this `text` in their name")
	child = flag.Bool("child", false, "print this build's regrets as JSON")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	scenarios := slices.DeleteFunc(sim.Scenarios(), func(s sim.Scenario) bool {
		return *only != "" && !slices.Contains(strings.Split(*only, ","), s.Name)
	})
	regrets, err := play(scenarios)
	switch {
	case err != nil:
	case *child:
		err = json.NewEncoder(os.Stdout).Encode(regrets)
	default:
		err = compare(scenarios, regrets)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// play returns the default's regret on each scenario, as a share of uniform play's.
func play(scenarios []sim.Scenario) (regrets []float64, err error) {
	if len(scenarios) == 0 {
		return nil, errors.New("name a built-in scenario")
	}
	for _, s := range scenarios {
		contender := sim.Contender{New: func(seed uint64) (ballast.Policy, error) {
			return ballast.NewWithOptions(ballast.Options{Seed: seed, Minimize: s.Minimize})
		}}
		contest := sim.Contest{Contenders: []sim.Contender{contender}, Seed: *seed, Seeds: *seeds, Minimize: s.Minimize}
		result, err := contest.PlayScenario(context.Background(), s)
		if err != nil {
			return nil, err
		}
		regrets = append(regrets, result.Policies[0].RegretShare.Value)
	}
	return regrets, nil
}

func compare(scenarios []sim.Scenario, with []float64) error {
	learner, err := filepath.Abs(filepath.Join("internal", "learner"))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "ablate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Printf("%-28s %6s  %s\n", "without", "regret", "needed most for")
	for _, p := range parts {
		if !strings.Contains(p.name, *named) {
			continue
		}
		without, err := p.play(learner, dir)
		if err != nil {
			return fmt.Errorf("without %s: %w", p.name, err)
		}
		ratios := floats.DivTo(make([]float64, len(with)), without, with)
		worst := floats.MaxIdx(ratios)
		fmt.Printf("%-28s %6.2f  %s: %.3f becomes %.3f\n", p.name, stat.GeometricMean(ratios, nil), scenarios[worst].Name, with[worst], without[worst])
	}
	return nil
}

// play returns the regrets of a build without the part.
func (p part) play(learner, dir string) (regrets []float64, err error) {
	overlay, err := p.overlay(learner, dir)
	if err != nil {
		return nil, err
	}
	arguments := append([]string{"run", "-overlay", overlay, "./bench/ablate", "-child"}, os.Args[1:]...)
	cmd := exec.Command("go", arguments...) //nolint:gosec // this program, with its own flags
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	return regrets, json.Unmarshal(output, &regrets)
}
