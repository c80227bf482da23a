package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/sim"
)

// A setting is one way to run Vowpal Wabbit.
type setting struct {
	Scaling string  `json:"scaling"` // of the rewards, which are always divided by their deviation
	Flags   string  `json:"flags"`
	regret  float64 // on the last problem played
}

func settingsFor(form sim.Form) (settings []setting) {
	add := func(scalings []string, flags string) {
		for _, scaling := range scalings {
			for _, rate := range []string{"-l 0.1", "-l 0.5", "--coin"} {
				settings = append(settings, setting{Scaling: scaling, Flags: flags + " " + rate})
			}
		}
	}
	if form.Attention != nil {
		for _, explorer := range []string{"--epsilon 0.05", "--epsilon 0.2", "--squarecb --gamma_scale 1", "--squarecb --gamma_scale 10", "--squarecb --gamma_scale 100", "--squarecb --gamma_scale 1000"} {
			add([]string{"centred", "winsorised and centred"}, explorer)
		}
		return settings
	}
	for _, leaves := range []float64{4, 8, 16, 32} {
		for _, bandwidth := range []float64{0.5 / leaves, 1 / leaves, 2 / leaves} {
			for _, epsilon := range []float64{0.05, 0.2} {
				add([]string{"centred", "winsorised", "winsorised and centred"}, fmt.Sprint("--cats ", leaves, " --bandwidth ", min(bandwidth, 0.3), " --epsilon ", epsilon))
			}
		}
	}
	return settings
}

//go:embed play.py
var script string

// playVowpal sets each setting's regret.
func (p *problem) playVowpal(python string, settings []setting) error {
	input := struct {
		Settings []setting          `json:"settings"`
		Actions  []ballast.Action   `json:"actions"`
		Contexts []ballast.Features `json:"contexts"`
		Rewards  [][]float64        `json:"rewards"`
		Seen     [][]float64        `json:"seen"`
		Whole    bool               `json:"whole"`
	}{Settings: settings, Actions: p.rows[0].Actions, Seen: p.seen, Whole: p.TotalOnly}
	for _, row := range p.rows {
		input.Contexts, input.Rewards = append(input.Contexts, row.Context.Map()), append(input.Rewards, row.Rewards)
	}
	text, err := json.Marshal(input)
	if err != nil {
		return err
	}
	var complaints bytes.Buffer
	cmd := exec.Command(python, "-c", script)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(text), &complaints
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("playing Vowpal Wabbit: %w\n%s", err, &complaints)
	}
	var choices [][][]int
	if err := json.Unmarshal(output, &choices); err != nil {
		return err
	}
	for i := range settings {
		settings[i].regret = p.score(choices[i], 0).regret
	}
	return nil
}
