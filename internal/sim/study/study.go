// Package study runs the papers' experiments, one file for each.
package study

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-bandits/ballast/internal/core/feature"
)

// studies is the table of studies.
var studies = []Study{
	liSunStudy,
	varianceStudy,
	noisyRoundsStudy,
	rangeStudy,
	lowerBoundStudy,
	varaStudy,
	noisyActionsStudy,
}

// Study is an experiment that asks one question.
type Study struct {
	Name     string
	Question string
	// Seeds and Rounds are the defaults of the settings.
	Seeds, Rounds int

	run func(context.Context, Settings) ([]Claim, []Section, error)
}

// Settings say how to run a study.
type Settings struct {
	Seed   uint64 `json:"seed"`
	Seeds  int    `json:"seeds"`  // how many times each case is run
	Rounds int    `json:"rounds"` // or episodes, in each run
	Theory bool   `json:"theory"` // use the proofs' constants, not the practical ones
	// Progress, if set, is called after each run, from any goroutine.
	Progress func() `json:"-"`
}

// The least and the most that a study is run with.
const (
	minSeeds, maxSeeds   = 2, 100_000
	minRounds, maxRounds = 10, 1_000_000
)

// All lists the studies.
func All() []Study { return slices.Clone(studies) }

// Find returns the named study. Its error lists the names that exist.
func Find(name string) (Study, error) {
	var names []string
	for _, s := range studies {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Study{}, fmt.Errorf("unknown study %q: use %s", name, strings.Join(names, ", "))
}

// Complete replaces zero Seeds and Rounds with the study's own, and checks them.
func (s Study) Complete(settings Settings) (Settings, error) {
	settings.Seeds, settings.Rounds = cmp.Or(settings.Seeds, s.Seeds), cmp.Or(settings.Rounds, s.Rounds)
	if settings.Seeds < minSeeds || settings.Seeds > maxSeeds {
		return settings, fmt.Errorf("seeds is %d: it must be from %d to %d", settings.Seeds, minSeeds, maxSeeds)
	}
	if settings.Rounds < minRounds || settings.Rounds > maxRounds {
		return settings, fmt.Errorf("rounds is %d: it must be from %d to %d", settings.Rounds, minRounds, maxRounds)
	}
	return settings, nil
}

// Run runs the study. The result depends on the settings alone.
func (s Study) Run(ctx context.Context, settings Settings) (Result, error) {
	settings, err := s.Complete(settings)
	if err != nil {
		return Result{}, err
	}
	claims, sections, err := s.run(ctx, settings)
	if err != nil {
		return Result{}, fmt.Errorf("study %s: %w", s.Name, err)
	}
	result := Result{
		Study: s.Name, Question: s.Question, Settings: settings, FullRounds: s.Rounds, Shortened: settings.Rounds < s.Rounds,
		Verdicts: map[Verdict]int{Held: 0, DidNotHold: 0, CannotTell: 0}, Claims: claims, Sections: sections,
	}
	for i := range claims {
		if result.Shortened {
			claims[i] = claims[i].shortened(settings.Rounds, s.Rounds)
		}
		result.Verdicts[claims[i].Verdict]++
	}
	return result, nil
}

// overSeeds calls run once for each seed, in parallel, and returns the results
// in the seeds' order. Every call of it uses the same seeds, so that cases are
// compared on the same draws.
func overSeeds[T any](ctx context.Context, settings Settings, run func(seed uint64) (T, error)) ([]T, error) {
	results := make([]T, settings.Seeds)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range results {
		group.Go(func() (err error) {
			if err = ctx.Err(); err != nil {
				return err
			}
			results[i], err = run(feature.Cross(feature.Mix(settings.Seed), uint64(i)))
			if settings.Progress != nil {
				settings.Progress()
			}
			return err
		})
	}
	return results, group.Wait()
}

// newRand returns one of a seed's independent streams.
func newRand(seed, stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, feature.Mix(stream))) }
