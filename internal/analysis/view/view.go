// Package view shows what evaluate, explain and plan have found, as text for a
// terminal and as a page.
package view

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
)

// Source says where findings came from.
type Source struct {
	Name   string // the log's path
	Reward string // what the log calls its reward
	Flags  string // as they were given, less any folders
	// Place names a line of the log.
	Place func(line int) string
}

// shortName leaves out the folders, which mean nothing to a page's reader.
func (s Source) shortName() string { return filepath.Base(s.Name) }

func (s Source) method(rows int, more ...report.Term) report.Section {
	terms := slices.Concat([]report.Term{
		{Name: "Log", Meaning: fmt.Sprintf("%s, %s rows", s.shortName(), report.Count(rows))},
		{Name: "Reward", Meaning: s.Reward},
	}, more)
	if s.Flags != "" {
		terms = append(terms, report.Term{Name: "Flags", Meaning: s.Flags})
	}
	return report.Section{Title: "How this was made", Terms: terms}
}

var estimatorMeanings = map[stats.Estimator]string{
	stats.CatoniDR: "doubly robust, with a limit on what one huge reward can do",
	stats.DR:       "doubly robust: a model's predictions, corrected by the rewards",
	stats.DM:       "a model's predictions alone",
	stats.SNIPS:    "a weighted mean of the rewards, which in an experiment is each action's plain mean",
	stats.IPS:      "rewards weighted by their inverse probabilities",
}

// decisive returns the sentences on the rows that change a conclusion, and the other warnings.
func decisive(rows []judge.DecisiveRow, warnings []string) (sentences, others []string) {
	for _, row := range rows {
		if row.Sentence != "" {
			sentences = append(sentences, row.Sentence)
		}
	}
	return sentences, slices.DeleteFunc(slices.Clone(warnings), func(w string) bool { return slices.Contains(sentences, w) })
}

func estimatorTerm(b judge.Basis) report.Term {
	return report.Term{Name: "Estimator", Meaning: fmt.Sprintf("%s: %s", b.Estimator, estimatorMeanings[b.Estimator])}
}

func measure(b judge.Basis) string {
	if b.Minimize {
		return "mean cost"
	}
	return "mean reward"
}

func heading(b judge.Basis) string {
	text := "rows: " + report.Count(b.Rows)
	if b.Units < b.Rows {
		text += ", clusters: " + report.Count(b.Units)
	}
	text += ", estimator: " + string(b.Estimator)
	if b.Against != analysis.Logged {
		text += ", lifts over " + judge.Label(b.Against)
	}
	if b.Net {
		text += ", net of costs"
	}
	if b.Minimize {
		text += ", lower is better"
	}
	return text
}

func (s Source) subtitle(b judge.Basis) string {
	direction := "higher"
	if b.Minimize {
		direction = "lower"
	}
	net := ""
	if b.Net {
		net = ", net of costs"
	}
	return fmt.Sprintf("%s rows. The measure is the mean of “%s” for each decision%s, and %s is better.", report.Count(b.Rows), s.Reward, net, direction)
}

func liftTerms(b judge.Basis) []report.Term {
	return []report.Term{
		{Name: "Lift", Meaning: fmt.Sprintf("The %s, less that of %s on the same rows.", measure(b), judge.Title(b.Against))},
		{Name: "Relative", Meaning: "The lift as a share of what it is measured from."},
		{Name: "95% interval", Meaning: "The values that fit the log. It is made to hold the true one 19 times in 20."},
		{Name: "Not enough data", Meaning: "The log fits both a gain and a loss. That is no proof that there is no difference."},
	}
}

var tones = map[stats.Verdict]report.Tone{stats.Better: report.Good, stats.Worse: report.Bad, stats.Unknown: report.Unsure}

func verdictCell(verdict stats.Verdict, outlook judge.Outlook) string {
	if outlook.Withheld && verdict != "" {
		return "no verdict"
	}
	return strings.TrimSuffix(string(verdict), " to tell")
}

// verdictBesideName moves a table's last column to the second place, where a
// narrow page shows it with the name.
func verdictBesideName(table report.Table) report.Table {
	move := func(cells []string) []string {
		last := len(cells) - 1
		return slices.Concat(cells[:1], cells[last:], cells[1:last])
	}
	moved := report.Table{Header: move(table.Header), Names: table.Names, Tones: table.Tones}
	for _, row := range table.Rows {
		moved.Add(move(row)...)
	}
	return moved
}

func interval(mean, low, high stats.Number) stats.Interval {
	return stats.Interval{Mean: float64(mean), Low: float64(low), High: float64(high)}
}

func bar(name string, i stats.Interval, verdict stats.Verdict) report.Interval {
	return report.Interval{Name: name, Value: i.Mean, Low: i.Low, High: i.High, Tone: tones[verdict]}
}

func liftChart(b judge.Basis, rows []report.Interval) report.Intervals {
	return report.Intervals{
		Title: "Lift over " + judge.Title(b.Against), Caption: "With 95% intervals. Green is better, orange is worse, and grey is undecided.",
		X: report.Axis{Label: "difference in " + measure(b)}, Reference: new(0.0), Rows: rows,
	}
}
