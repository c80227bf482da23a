package judge

import (
	"fmt"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/report"
)

// onLimits says how the policies among some findings, and the baseline, were kept within the limits.
func (j *Judge) onLimits(findings []*Finding) []string {
	d := j.Design
	if !d.IsLimited() {
		return nil
	}
	shown := map[accumulate.Policy]bool{j.Baseline.Policy: true}
	for _, f := range findings {
		shown[f.Policy] = true
	}
	var cut []string
	for i, p := range d.Policies {
		if kept := d.Spending.Kept[i]; kept != nil && shown[p] && p.Kind == accumulate.Fixed {
			cut = append(cut, fmt.Sprintf("%s (to %s of its rows)", p.Name, report.Percent(kept[p.Index])))
		} else if kept != nil && shown[p] {
			cut = append(cut, p.Name)
		}
	}
	if cut == nil {
		return nil
	}
	return []string{fmt.Sprintf("Cut back at random to keep within the limits, with %s for the rest: %s. The logged policy is as it was.",
		d.Survey.FixedAction(d.Spending.Spare).Name, ListFew(cut))}
}
