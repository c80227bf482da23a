package view

import (
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/analysis/metric"
	"github.com/ballast-bandits/ballast/internal/maths/stats"
	"github.com/ballast-bandits/ballast/internal/report"
)

// liftCells are a lift, its interval and its relative size. The baseline has none.
func liftCells(format report.Format, l judge.Lifts, isBaseline bool) []string {
	if isBaseline {
		return []string{"", "", ""}
	}
	return []string{format.Signed(float64(l.Lift)), format.Range(l.Interval()), report.SignedPercent(float64(l.RelativeLift))}
}

var statusTones = map[metric.Status]report.Tone{metric.Holds: report.Good, metric.Broken: report.Bad, metric.Unknown: report.Unsure}

// metricTable has a row for each policy. Whether more of a metric is good is for
// the reader to say, so its verdict is "higher" or "lower", unless it has a guardrail.
func metricTable(b judge.Basis, name string, policies []judge.Policy) report.Table {
	var figures []stats.Interval
	for _, p := range policies {
		figures = append(figures, stats.Unbounded(float64(p.Metrics[name].Value)), p.Metrics[name].Interval())
	}
	format, table := report.FormatFor(figures...), report.Table{Header: []string{"policy", name, "lift", "95% interval", "relative", "verdict"}}
	for _, p := range policies {
		verdict, tone := metricVerdict(p, name)
		if p.Name == b.Against {
			verdict, tone = "", ""
		}
		m := p.Metrics[name]
		table.Add(slices.Concat([]string{judge.Label(p.Name), format.Number(float64(m.Value))}, liftCells(format, m.Lifts, p.Name == b.Against), []string{verdict})...)
		table.Tones = append(table.Tones, tone)
	}
	return table
}

func metricVerdict(p judge.Policy, name string) (text string, tone report.Tone) {
	m := p.Metrics[name]
	switch {
	case m.Verdict != stats.Better && m.Verdict != stats.Worse:
		text, tone = verdictCell(m.Verdict, p.Outlook), tones[m.Verdict]
	case m.Lift > 0:
		text = "higher"
	default:
		text = "lower"
	}
	for _, g := range p.Guardrails {
		if g.Metric != name || p.Withheld {
			continue
		}
		status := map[metric.Status]string{metric.Holds: " holds", metric.Broken: " is broken", metric.Unknown: " is in doubt"}[g.Status]
		text += "; guardrail " + g.Rule[strings.LastIndexAny(g.Rule, "<>"):] + status
		if tone != report.Bad {
			tone = statusTones[g.Status]
		}
	}
	return text, tone
}

func metricTables(b judge.Basis, names []string, policies []judge.Policy) (tables []report.Table) {
	for _, name := range names {
		tables = append(tables, metricTable(b, name, policies))
	}
	return tables
}

func metricSections(b judge.Basis, names []string, policies []judge.Policy) (sections []report.Section) {
	for i, table := range metricTables(b, names, policies) {
		sections = append(sections, report.Section{Title: "What it does to " + names[i], Table: verdictBesideName(table)})
	}
	return sections
}
