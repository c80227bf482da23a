package view

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/report"
)

const slotsNote = "Each row of the log is one slot, and each slot is judged on its own rows. " +
	"A gain in one slot leaves out what another loses by giving up that action."

// slotsTable has, for each slot, every policy but the lesser fixed actions.
func (v Evaluation) slotsTable() (table report.Table) {
	for _, slot := range v.Slots {
		fixed := 0
		policies := slices.DeleteFunc(slices.Clone(slot.Policies), func(p judge.Policy) bool {
			if !strings.HasPrefix(p.Name, "always:") {
				return false
			}
			fixed++
			return fixed > 1 && p.Name != v.Against
		})
		part := Evaluation{Report: &judge.Report{Basis: v.Basis, Policies: policies}}.table()
		table.Names = []string{"policy"}
		table.Header, table.Tones = slices.Insert(part.Header, 0, "slot"), append(table.Tones, part.Tones...)
		for _, row := range part.Rows {
			table.Add(slices.Insert(row, 0, strconv.Itoa(slot.Slot))...)
		}
	}
	return table
}

func (v Evaluation) slotVerdicts() (verdicts []string) {
	for _, slot := range v.Slots {
		verdicts = append(verdicts, fmt.Sprintf("Slot %d: %s", slot.Slot, slot.Verdict))
	}
	return verdicts
}

func (v Evaluation) writeSlots(w io.Writer) error {
	if v.Slots == nil {
		return nil
	}
	if _, err := io.WriteString(w, "\n"); err != nil {
		return err
	}
	return report.WriteText(w, "Slot by slot", v.slotsTable(), append(v.slotVerdicts(), slotsNote), nil)
}

// slotSections has one on the slots, if there are any.
func (v Evaluation) slotSections() []report.Section {
	if v.Slots == nil {
		return nil
	}
	text := strings.Join(append(v.slotVerdicts(), slotsNote), " ")
	table := v.slotsTable()
	table.Header = table.Header[1:]
	for i, row := range table.Rows {
		table.Rows[i] = append([]string{fmt.Sprintf("Slot %s: %s", row[0], row[1])}, row[2:]...)
	}
	return []report.Section{{Title: "Slot by slot", Text: text, Table: verdictBesideName(table)}}
}
