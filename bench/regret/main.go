// Command regret compares the default policy with LinUCB, Vowpal Wabbit and
// LightGBM on the built-in scenarios. A tuned peer has the scaling
// and the settings that suit each scenario best in hindsight. With micromamba
// on PATH:
//
//	go run ./bench/regret -plot regret.svg
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"github.com/ballast-bandits/ballast/bench/internal/conda"
	"github.com/ballast-bandits/ballast/bench/internal/vowpal"
	"github.com/ballast-bandits/ballast/internal/report"
	"github.com/ballast-bandits/ballast/internal/sim"
)

// All of a contender's players play the first seeds, and its finalists the rest.
const trialSeeds, finalists = 2, 2

func main() {
	log.SetFlags(0)
	cache, err := os.UserCacheDir()
	if err != nil {
		log.Fatal(err)
	}
	var b bench
	environment := vowpal.Flag(cache)
	flag.Uint64Var(&b.seed, "seed", 1001, "the first seed")
	flag.IntVar(&b.seeds, "seeds", 8, "the number of seeds")
	flag.StringVar(&b.only, "only", "", "play only these `scenarios`, with commas between")
	flag.StringVar(&b.plot, "plot", "", "also draw the result in this SVG `file`")
	boosting := flag.String("lightgbm", filepath.Join(cache, "ballast-bench", "lightgbm"), "LightGBM's conda `environment`, which micromamba makes if it is missing")
	peers := flag.String("peers", "linucb,vw,lightgbm", "the `peers` to play, with commas between")
	flag.Parse()
	all, err := contenders(*peers, *environment, *boosting)
	if err == nil {
		err = b.run(all)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// contenders returns Ballast and the named peers, and installs those that need it.
func contenders(peers, vwEnvironment, lightGBMEnvironment string) ([]contender, error) {
	all := []contender{ballastContender}
	for peer := range strings.SplitSeq(peers, ",") {
		var python string
		var err error
		switch peer {
		case "":
		case "linucb":
			all = append(all, linUCB()...)
		case "vw":
			python, err = vowpal.Install(vwEnvironment)
			all = append(all, vowpalWabbit(python)...)
		case "lightgbm":
			python, err = conda.Install(lightGBMEnvironment, "lightgbm", "numpy")
			all = append(all, lightGBM(python))
		default:
			err = fmt.Errorf("there is no peer %q: choose among linucb, vw and lightgbm", peer)
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

type bench struct {
	seed       uint64
	seeds      int
	only, plot string
}

// standing is a player's regret on each seed that it has played.
type standing struct {
	player
	regrets []float64
}

func (s *standing) mean() float64 { return stat.Mean(s.regrets, nil) }

// result is each contender's best standing on a scenario.
type result struct {
	scenario string
	best     []*standing
}

func (b bench) run(contenders []contender) error {
	var results []result
	for _, scenario := range sim.Scenarios() {
		if b.only != "" && !slices.Contains(strings.Split(b.only, ","), scenario.Name) {
			continue
		}
		log.Print("playing ", scenario.Name)
		best, err := b.play(scenario, contenders)
		if err != nil {
			return err
		}
		results = append(results, result{scenario.Name, best})
	}
	if len(results) == 0 || b.seeds < 2 {
		return errors.New("name a built-in scenario, and at least 2 seeds")
	}
	if err := tabulate(contenders, results).WriteText(os.Stdout); err != nil || b.plot == "" {
		return err
	}
	return draw(b.plot, contenders, results)
}

func (b bench) play(scenario sim.Scenario, contenders []contender) (best []*standing, err error) {
	fields := make([][]*standing, len(contenders))
	for i, c := range contenders {
		for _, p := range c.players {
			fields[i] = append(fields[i], &standing{player: p})
		}
	}
	for played := range b.seeds {
		if err := playSeed(scenario, b.seed+uint64(played), slices.Concat(fields...)); err != nil {
			return nil, err
		}
		for i, field := range fields {
			slices.SortStableFunc(field, func(x, y *standing) int { return cmp.Compare(x.mean(), y.mean()) })
			if played+1 == trialSeeds {
				fields[i] = field[:min(finalists, len(field))]
			}
		}
	}
	for _, field := range fields {
		best = append(best, field[0])
	}
	return best, nil
}

func playSeed(scenario sim.Scenario, seed uint64, standings []*standing) error {
	p, err := newProblem(scenario, seed)
	if err != nil {
		return err
	}
	shown := map[scaling]problem{}
	for _, how := range []scaling{raw, standardised, winsorised} {
		if shown[how], err = p.scaled(how); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, s := range standings {
		group.Go(func() error {
			choices, err := s.choose(shown[s.scaling], seed)
			if err == nil {
				s.regrets = append(s.regrets, p.regret(choices))
			}
			return err
		})
	}
	return group.Wait()
}

func tabulate(contenders []contender, results []result) *report.Table {
	table, ratios := &report.Table{Header: []string{"regret, as a share of uniform's"}}, []string{"Ballast over peer, geometric mean"}
	for i, c := range contenders {
		var byScenario []float64
		for _, r := range results {
			byScenario = append(byScenario, r.best[0].mean()/r.best[i].mean())
		}
		table.Header, ratios = append(table.Header, c.name), append(ratios, fmt.Sprintf("%.2f", stat.GeometricMean(byScenario, nil)))
	}
	table.Header = append(table.Header, "tuned with")
	for _, r := range results {
		row, tunings := []string{r.scenario}, []string{}
		for i, s := range r.best {
			row = append(row, fmt.Sprintf("%.3f ± %.3f", s.mean(), stat.StdErr(stat.StdDev(s.regrets, nil), float64(len(s.regrets)))))
			if len(contenders[i].players) > 1 {
				tunings = append(tunings, string(s.scaling)+" "+s.settings)
			}
		}
		table.Add(append(row, strings.Join(tunings, "; "))...)
	}
	table.Add(append(ratios, "")...)
	return table
}
