package cli

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/ballast-bandits/ballast/internal/evaluate"
	"github.com/ballast-bandits/ballast/internal/logs"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/stats"
)

// evaluationView shows evaluate's findings as text, and as a page.
type evaluationView struct {
	*evaluate.Report
	log *logs.Log
}

// finite turns an unbounded figure into NaN, which reports show as a dash.
func finite(n stats.Number) float64 {
	if math.IsInf(float64(n), 0) {
		return math.NaN()
	}
	return float64(n)
}

func (v evaluationView) measure() string {
	if v.Minimize {
		return "mean cost"
	}
	return "mean reward"
}

func (v evaluationView) heading() string {
	heading := fmt.Sprintf("rows: %s, estimator: %s", report.Count(v.Rows), v.Estimator)
	if v.Minimize {
		heading += ", lower is better"
	}
	return heading
}

func (v evaluationView) table() report.Table {
	table := report.Table{Header: []string{"policy", v.measure(), "95% interval", "lift", "95% interval", "effective rows", "verdict"}}
	for i, p := range v.Policies {
		lift, liftRange := report.Number(finite(p.Lift)), report.Range(finite(p.LiftLow), finite(p.LiftHigh))
		if i == 0 {
			lift, liftRange = "", ""
		}
		table.Add(p.Name, report.Number(finite(p.Value)), report.Range(finite(p.Low), finite(p.High)),
			lift, liftRange, report.Count(int(math.Round(float64(p.EffectiveRows)))), strings.TrimSuffix(string(p.Verdict), " to tell"))
	}
	return table
}

func (v evaluationView) tailText() string {
	t := v.Tail
	if t.NonZero == 0 {
		return "Every reward is 0."
	}
	var tail string
	switch index := finite(t.Index); {
	case math.IsNaN(index):
		tail = "There are too few distinct rewards for a tail index"
	case index < 2:
		tail = fmt.Sprintf("The tail is very heavy, with index %.1f", index)
	case index < 4:
		tail = fmt.Sprintf("The tail is heavy, with index %.1f", index)
	default:
		tail = fmt.Sprintf("The tail is not heavy, with index %.1f", index)
	}
	return fmt.Sprintf("%s. The top 1%% of rows hold %s of the total; the largest is %s, on %s.",
		tail, report.Percent(finite(t.TopShare)), report.Number(finite(t.Largest)), v.log.Place(t.LargestLine))
}

func (v evaluationView) writeText(w io.Writer) error {
	var text strings.Builder // which cannot fail
	fmt.Fprintf(&text, "%s (%s)\n\n", v.log.Name(), v.heading())
	_ = v.table().WriteText(&text)
	fmt.Fprintf(&text, "\n%s\n%s\n", withoutControls(v.Verdict), v.tailText())
	if len(v.Warnings) > 0 {
		text.WriteString("\n")
	}
	_ = writeWarnings(&text, v.Warnings)
	_, err := io.WriteString(w, text.String())
	return err
}
