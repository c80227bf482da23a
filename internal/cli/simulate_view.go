package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim"
)

// simulationView shows a contest's result as JSON, text or a page.
type simulationView struct {
	Name string `json:"name"`
	*sim.Result
	summary string
	chosen  []policyChoice
}

// unit is what the numbers are called.
func (v simulationView) unit() string {
	if v.Minimize {
		return "cost"
	}
	return "reward"
}

func (v simulationView) setting() string {
	text := fmt.Sprintf("%s, seed %d", roundCount(v.Rounds), v.Seed)
	if v.Seeds > 1 {
		text = fmt.Sprintf("%s, %d seeds", roundCount(v.Rounds), v.Seeds)
	}
	if v.Slots > 0 {
		text += ", " + countOf(v.Slots, "slot")
	}
	if v.Delay > 0 {
		text += fmt.Sprintf(", each %s %s late", v.unit(), roundCount(v.Delay))
	}
	return text
}

func roundCount(n int) string { return countOf(n, "round") }

// countOf puts a number before a noun, which takes an s unless there is one.
func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return report.Count(n) + " " + noun + "s"
}

func (v simulationView) table() report.Table {
	var table report.Table
	row := func(name, reward, rewardRange, regret, regretRange, share string) []string {
		if v.Seeds == 1 {
			return []string{name, reward, regret, share}
		}
		return []string{name, reward, rewardRange, regret, regretRange, share}
	}
	table.Header = row("policy", "mean "+v.unit(), "95% interval", "regret", "95% interval", "of uniform's")
	for _, p := range v.Policies {
		table.Add(row(p.Name,
			report.Number(p.Reward.Value), report.Range(p.Reward.Bounds()),
			report.Number(p.Regret.Value), report.Range(p.Regret.Bounds()), report.Percent(p.RegretShare.Value))...)
	}
	return table
}

// notes say how to read the table.
func (v simulationView) notes() []string {
	target := "true mean of each round"
	if !v.MeansKnown {
		target = v.unit() + " of each row, luck included"
	}
	notes := append(v.verdicts(), "Regret is the total lost against the best "+target+".")
	if v.Seeds > 1 && v.summary == "" {
		notes = append(notes, "Intervals cover the policies' random choices on these rows, not other rows.")
	}
	if best := v.BestFixed; best != nil {
		notes = append(notes, fmt.Sprintf("The best single action in hindsight is %q, with a mean %s of %s.",
			best.ID, v.unit(), report.Number(best.Reward)))
	}
	for _, choice := range v.chosen {
		if settings := describeSettings(choice); settings != "" {
			notes = append(notes, fmt.Sprintf("Settings of %s: %s.", choice.name, settings))
		}
	}
	return notes
}

// verdicts compare the first policy with the others, by their paired intervals.
func (v simulationView) verdicts() (verdicts []string) {
	if v.Seeds == 1 {
		return nil
	}
	var beaten, better, unclear []string
	for _, p := range v.Policies[1:] {
		switch low, high := p.ExtraRegret.Bounds(); {
		case low > 0:
			beaten = append(beaten, p.Name)
		case high < 0:
			better = append(better, p.Name)
		default:
			unclear = append(unclear, p.Name)
		}
	}
	say := func(relation string, names []string) {
		if len(names) > 0 {
			verdicts = append(verdicts, fmt.Sprintf("Seed for seed, %s %s %s.", v.Policies[0].Name, relation, strings.Join(names, ", ")))
		}
	}
	say("has less regret than", beaten)
	say("has more regret than", better)
	say("cannot be told apart from", unclear)
	return verdicts
}

// describeSettings lists the settings that a policy was given.
func describeSettings(choice policyChoice) string {
	c := choice.config
	given := map[string]string{"constants": c.Constants, "class": c.Class}
	for name, value := range map[string]float64{"half-life": c.HalfLife, "min-exploration": c.MinExploration, "horizon": float64(c.Horizon)} {
		if value != 0 {
			given[name] = fmt.Sprint(value)
		}
	}
	for name, value := range c.Params {
		given[name] = fmt.Sprint(value)
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name] != "" {
			parts = append(parts, name+" "+given[name])
		}
	}
	return strings.Join(parts, ", ")
}

func (v simulationView) writeText(w io.Writer) error {
	return writeSimulation(w, v.Name+": "+v.setting(), v.table(), v.notes())
}

func writeSimulation(w io.Writer, title string, table report.Table, notes []string) error {
	if _, err := fmt.Fprintf(w, "%s\n\n", title); err != nil {
		return err
	}
	if err := table.WriteText(w); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "\n%s\n", strings.Join(notes, "\n"))
	return err
}
