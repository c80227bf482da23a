package cli

import (
	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/catalog"
	"github.com/ballast-bandits/ballast/internal/draw"
	"github.com/ballast-bandits/ballast/internal/feature"
	"github.com/ballast-bandits/ballast/internal/predict"
	"github.com/ballast-bandits/ballast/internal/slate"
)

func checkSlots(cmd *cobra.Command, slots int) error {
	if cmd.Flags().Changed("slots") && (slots < 1 || slots > ballast.MaxSlots) {
		return usagef("--slots is %d: it must be from 1 to %d", slots, ballast.MaxSlots)
	}
	return nil
}

// addSlot adds --slot, for a log with a row for each slot of a page.
func (f *logFlags) addSlot(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.options.Slot, "slot", "", "the `column` with each row's place on the page, from 0 or from 1")
}

// decidePage fills d's slate. policy is the model's, or its greedy form.
func (p *prediction) decidePage(model catalog.Model, policy ballast.Policy, page *feature.Set, d *predict.Decision, random *draw.Stream) error {
	if err := slate.Check(p.slots, len(d.Actions)); err != nil {
		return err
	}
	choices, err := slate.Fill(d.Actions, slate.Order(model.Policy, p.slots), random.Float64, func(slot int, left []ballast.Action, _ []int) ([]float64, error) {
		return policy.Probabilities(slate.Context(page, slot), left)
	})
	if err != nil {
		return err
	}
	slots := make([]predict.Decision, len(choices))
	for i, choice := range choices {
		slots[i] = *d
		if slots[i].Index, slots[i].Probabilities = choice.Index, choice.Probabilities; p.scores {
			if slots[i].Scores, err = predict.Scores(model.Policy, slate.Context(page, i), d.Actions); err != nil {
				return err
			}
		}
	}
	*d = slots[0]
	d.Slate = slots
	return nil
}
