package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim/study"
)

type reproduceCommand struct {
	settings  study.Settings
	constants string
	output    outputFlags
}

func newReproduceCommand() *cobra.Command {
	var c reproduceCommand
	var names []string
	var list strings.Builder
	for _, s := range study.All() {
		names = append(names, s.Name)
		fmt.Fprintf(&list, "\n  %-14s %s", s.Name, s.Question)
	}
	cmd := &cobra.Command{
		Use:       "reproduce STUDY",
		Short:     "Run the papers' experiments and test their claims",
		Long:      "Run the papers' experiments and test their claims. The studies are:\n" + list.String(),
		Example:   "  ballast reproduce range --report range.html",
		ValidArgs: names,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one study: %s", strings.Join(names, ", "))
			}
			return nil
		},
		RunE: c.run,
	}
	addSeedFlag(cmd, &c.settings.Seed)
	cmd.Flags().IntVar(&c.settings.Seeds, "seeds", 0, "how many times to run each case (default: the study's own)")
	cmd.Flags().IntVar(&c.settings.Rounds, "rounds", 0, "the rounds, or episodes, in a run (default: the study's own)")
	cmd.Flags().StringVar(&c.constants, "constants", "practical", "the algorithms' `constants`: practical or theory")
	c.output.addJSON(cmd)
	c.output.addReport(cmd)
	return cmd
}

func (c *reproduceCommand) run(cmd *cobra.Command, args []string) error {
	chosen, err := study.Find(args[0])
	if err != nil {
		return usageError{err}
	}
	c.settings.Theory = c.constants == "theory"
	if !c.settings.Theory && c.constants != "practical" {
		return usagef("unknown constants %q: use practical or theory", c.constants)
	}
	settings, err := chosen.Complete(c.settings)
	if err != nil {
		return usageError{err}
	}
	defer tuneCollector()()
	bar := newProgress(cmd, "runs", -1)
	settings.Progress = func() { bar.add(1) }
	result, err := chosen.Run(cmd.Context(), settings)
	bar.done()
	if err != nil {
		return err
	}
	if err := c.output.print(cmd, result, func(w io.Writer) error { return writeStudy(w, result.Claims, c.page(result)) }); err != nil {
		return err
	}
	return c.output.writeReport(func() report.Page { return c.page(result) })
}

func (c *reproduceCommand) page(result study.Result) report.Page {
	page := report.Page{
		Title: result.Question,
		Subtitle: fmt.Sprintf("ballast reproduce %s --seed %d --seeds %d --rounds %d --constants %s",
			result.Study, result.Seed, result.Seeds, result.Rounds, c.constants),
	}
	page.Answer = studyAnswer(result)
	page.Sections = append(page.Sections, claimsSection(result.Claims))
	for _, s := range result.Sections {
		section := report.Section{Title: s.Title, Text: s.Text}
		section.Table.Header = slices.Concat(s.Table.Labels, s.Table.Columns)
		for _, row := range s.Table.Rows {
			cells := slices.Clone(row.Labels)
			for i, value := range row.Values {
				format := report.Number
				if slices.Contains(s.Table.Shares, s.Table.Columns[i]) {
					format = report.Percent
				}
				cells = append(cells, format(value))
			}
			section.Table.Add(cells...)
		}
		for _, plot := range s.Plots {
			section.Charts = append(section.Charts, studyChart(plot))
		}
		page.Sections = append(page.Sections, section)
	}
	return page
}

// verdictLooks tell the verdicts apart without colour too.
var verdictLooks = map[study.Verdict]struct {
	mark string
	tone report.Tone
}{study.Held: {"✓", report.Good}, study.DidNotHold: {"✗", report.Bad}, study.CannotTell: {"?", report.Unsure}}

func marked(verdict study.Verdict) string { return verdictLooks[verdict].mark + " " + string(verdict) }

// studyAnswer counts the verdicts.
func studyAnswer(result study.Result) []string {
	var counts []string
	for _, verdict := range []study.Verdict{study.Held, study.DidNotHold, study.CannotTell} {
		counts = append(counts, fmt.Sprintf("%s: %d", marked(verdict), result.Verdicts[verdict]))
	}
	answer := []string{strings.Join(counts, "  ·  ")}
	if result.Shortened {
		answer = append(answer, fmt.Sprintf("This run is shortened, to %s of the study's %s rounds, so it gives no verdict.",
			report.Count(result.Rounds), report.Count(result.FullRounds)))
	}
	return answer
}

func claimsSection(claims []study.Claim) report.Section {
	section := report.Section{
		Title: "Claims",
		Text: "Each verdict comes from this run alone. The figures are means: what the claim says is less, against what\n" +
			"it says is more. The difference is a 95% interval, paired by seed, and a claim needs it to be below 0.",
	}
	section.Table.Header, section.Table.Names = []string{"claim", "verdict", "evidence"}, []string{"evidence"}
	for _, c := range claims {
		section.Table.Add(c.Claim, marked(c.Verdict), c.Evidence)
		section.Table.Tones = append(section.Table.Tones, verdictLooks[c.Verdict].tone)
	}
	return section
}

func studyChart(plot study.Plot) report.Lines {
	const mostMarked = 12 // a curve of so few points was measured only at them
	chart := report.Lines{
		Title: plot.Title, Caption: plot.Caption, SeeThrough: true,
		X: report.Axis{Label: plot.XLabel, Log: plot.LogX}, Y: report.Axis{Label: plot.YLabel, Log: plot.LogY},
	}
	for _, c := range plot.Curves {
		chart.Series = append(chart.Series, report.Series{
			Name: c.Name, X: c.X, Y: c.Y, Low: c.Low, High: c.High,
			Reference: c.Reference, NoLine: c.Scatter, Points: !c.Reference && len(c.X) <= mostMarked,
		})
	}
	return chart
}

// writeStudy writes a page's words and tables for a terminal.
func writeStudy(w io.Writer, claims []study.Claim, page report.Page) error {
	opening := fmt.Sprintf("%s\n%s\n\n%s\n\n", page.Title, page.Subtitle, strings.Join(page.Answer, "\n"))
	for _, c := range claims { // their table would be too wide
		opening += fmt.Sprintf("%-15s %s\n%15s %s\n", marked(c.Verdict), c.Claim, "", c.Evidence)
	}
	if _, err := fmt.Fprintf(w, "%s\n%s\n", opening, page.Sections[0].Text); err != nil {
		return err
	}
	for _, section := range page.Sections[1:] {
		if _, err := fmt.Fprintf(w, "\n%s\n%s\n\n", section.Title, section.Text); err != nil {
			return err
		}
		if err := section.Table.WriteText(w); err != nil {
			return err
		}
	}
	return nil
}
