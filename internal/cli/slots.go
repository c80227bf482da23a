package cli

import (
	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast"
)

func checkSlots(cmd *cobra.Command, slots int) error {
	if cmd.Flags().Changed("slots") && (slots < 1 || slots > ballast.MaxSlots) {
		return usagef("--slots is %d: it must be from 1 to %d", slots, ballast.MaxSlots)
	}
	return nil
}

// addSlot adds --slot, for a log with a row for each slot of a slate.
func (f *logFlags) addSlot(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.options.Slot, "slot", "", "the `column` with each row's place in the slate, from 0 or from 1")
}
