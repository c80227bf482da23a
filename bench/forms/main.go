// Forms compares Ballast with a tuned Vowpal Wabbit on the built-in scenarios of
// slates and amounts, and prints a Markdown table.
//
//	go run ./bench/forms
//
// Every setting of Vowpal Wabbit plays the first seed. The best few then play
// all seeds, and the best of those is reported. Ballast has no settings.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/ballast-bandits/ballast/bench/internal/vowpal"
	"github.com/ballast-bandits/ballast/internal/sim"
)

const finalists = 3

func main() {
	cache, err := os.UserCacheDir()
	if err != nil {
		log.Fatal(err)
	}
	environment := vowpal.Flag(cache)
	seeds := flag.Int("seeds", 5, "how many seeds to play")
	only := flag.String("only", "", "play only these `scenarios`, with commas between")
	alone := flag.Bool("alone", false, "play only Ballast")
	flag.Parse()
	python := ""
	if !*alone {
		if python, err = vowpal.Install(*environment); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("| Scenario | Ballast's regret | Share of the best reward | In the last fifth | Tuned VW's regret | Its settings |\n|---|--:|--:|--:|--:|---|")
	for _, scenario := range sim.FormScenarios() {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), scenario.Name) {
			continue
		}
		if err := compare(scenario, *seeds, python); err != nil {
			log.Fatalf("%s: %v", scenario.Name, err)
		}
	}
}

func compare(scenario sim.FormScenario, seeds int, python string) error {
	var ours, late score
	settings, theirs := settingsFor(scenario.Form), make([]float64, finalists)
	for seed := range uint64(seeds) {
		p, err := newProblem(scenario, seed+1)
		if err != nil {
			return err
		}
		choices, err := p.playBallast(seed + 1)
		if err != nil {
			return err
		}
		ours.add(p.score(choices, 0), seeds)
		late.add(p.score(choices, len(choices)*4/5), seeds)
		if python == "" {
			continue
		}
		if err := p.playVowpal(python, settings); err != nil {
			return err
		}
		if seed == 0 {
			slices.SortStableFunc(settings, func(a, b setting) int { return cmp.Compare(a.regret, b.regret) })
			settings = settings[:finalists]
		}
		for i, s := range settings {
			theirs[i] += s.regret / float64(seeds)
		}
	}
	peer := "| |"
	if best := floats.MinIdx(theirs); python != "" {
		peer = fmt.Sprintf("%.3f | `%s`, %s |", theirs[best], settings[best].Flags, settings[best].Scaling)
	}
	fmt.Printf("| `%s` | %.3f | %.1f%% | %.1f%% | %s\n", scenario.Name, ours.regret, 100*ours.share, 100*late.share, peer)
	return nil
}
