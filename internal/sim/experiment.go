package sim

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// logged is one decision of an experiment.
type logged struct {
	Context     map[string]any   `json:"context"`
	Actions     []ballast.Action `json:"actions"`
	Chosen      int              `json:"chosen"`
	Probability float64          `json:"probability"`
	Reward      float64          `json:"reward"`
}

// experiment draws each round's action uniformly, on the problem that seed picks.
func (s Scenario) experiment(ctx context.Context, seed uint64, visit func(logged) error) error {
	source, draws := s.Open(seed), rand.New(rand.NewPCG(feature.Mix(seed), feature.Hash("experiment")))
	for ctx.Err() == nil {
		row, err := source.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		chosen := draws.IntN(len(row.Actions))
		if err := visit(logged{row.Context.Map(), row.Actions, chosen, 1 / float64(len(row.Actions)), row.Rewards[chosen]}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// WriteLog writes a randomised experiment's log as JSON Lines. Costs stay costs.
func (s Scenario) WriteLog(ctx context.Context, w io.Writer, seed uint64) error {
	buffer := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffer)
	if err := s.experiment(ctx, seed, func(line logged) error { return encoder.Encode(line) }); err != nil {
		return err
	}
	return buffer.Flush()
}

// WriteCSVLog writes the same log as CSV, if nothing would be lost.
func (s Scenario) WriteCSVLog(ctx context.Context, w io.Writer, seed uint64) error {
	names, err := s.columns(ctx, seed)
	if err != nil {
		return err
	}
	table := csv.NewWriter(w)
	err = table.Write(slices.Concat(names, []string{"action", "probability", "reward"}))
	if err != nil {
		return err
	}
	err = s.experiment(ctx, seed, func(line logged) error {
		cells := make([]string, len(names))
		for i, name := range names {
			if value, ok := line.Context[name]; ok {
				cells[i] = fmt.Sprint(value)
			}
		}
		return table.Write(append(cells, line.Actions[line.Chosen].ID, fmt.Sprint(line.Probability), fmt.Sprint(line.Reward)))
	})
	table.Flush()
	return errors.Join(err, table.Error())
}

// columns returns the names in all the experiment's contexts, in order.
func (s Scenario) columns(ctx context.Context, seed uint64) ([]string, error) {
	names := map[string]bool{}
	err := s.experiment(ctx, seed, func(line logged) error {
		fits := len(line.Actions[line.Chosen].Features) == 0
		for name, value := range line.Context {
			_, isList := value.([]string)
			names[name], fits = true, fits && !isList
		}
		if !fits {
			return fmt.Errorf("%s has lists or actions with features, which CSV cannot hold: name a .jsonl file", s.Name)
		}
		return nil
	})
	return slices.Sorted(maps.Keys(names)), err
}
