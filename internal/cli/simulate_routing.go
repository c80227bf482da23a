package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim/routing"
)

const routingPrefix = "route-"

// routingView shows how each router fared.
type routingView struct {
	Name    string           `json:"name"`
	Seconds float64          `json:"seconds"`
	Rate    float64          `json:"calls_per_second"`
	Seed    uint64           `json:"seed"`
	Seeds   int              `json:"seeds"`
	Routers []routing.Result `json:"routers"`
}

func (s *simulation) runRouting(cmd *cobra.Command, scenario routing.Scenario) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != "seed" && flag.Name != "seeds" && flag.Name != "json" {
			err = usagef("--%s does not apply to routing, which takes --seed, --seeds and --json", flag.Name)
		}
	})
	if err != nil {
		return err
	}
	view := routingView{routingPrefix + scenario.Name, scenario.Seconds, scenario.Rate, s.policies.config.Seed, cmp.Or(s.seeds, scenarioSeeds), nil}
	for _, router := range routing.Routers() {
		result, err := scenario.Play(cmd.Context(), router, view.Seed, view.Seeds)
		if err != nil {
			return err
		}
		view.Routers = append(view.Routers, result)
	}
	return s.output.print(cmd, view, view.writeText)
}

func (v routingView) writeText(w io.Writer) error {
	table := report.Table{Header: []string{"router", "mean ms", "failures"}}
	notes := []string{"Figures are means over the seeds. A failure counts as 10,000 ms."}
	if v.Routers[0].Recovery != nil {
		table.Header = append(table.Header, "back after s")
		notes = append(notes, "The healed backend is back when it has half of its former share. That figure is the worst seed's.")
	}
	for _, r := range v.Routers {
		row := []string{r.Router, fmt.Sprintf("%.0f", r.Mean), fmt.Sprintf("%.1f", r.Failures)}
		if r.Recovery != nil {
			row = append(row, fmt.Sprint(*r.Recovery))
		}
		table.Add(row...)
	}
	return report.WriteText(w, fmt.Sprintf("%s: %v calls a second for %v s, %s", v.Name, v.Rate, v.Seconds, report.CountOf(v.Seeds, "seed")), table, notes, nil)
}
