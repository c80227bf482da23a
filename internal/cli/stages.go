package cli

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ballast-bandits/ballast/internal/analysis"
	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/analysis/judge"
	"github.com/ballast-bandits/ballast/internal/analysis/plan"
	"github.com/ballast-bandits/ballast/internal/analysis/view"
)

// stageFlags let a cluster run an analysis a stage at a time, each with the same
// other flags. They are hidden, and what the stages write to standard output is
// only for the same build to read.
//
//	--stage describe LOG                     prints the cluster's column and the sample's size
//	--stage fit --rows N SAMPLE...           writes a fit
//	--stage accumulate --fit FIT SHARD...    writes a part
//	--stage combine --fit FIT PART...        writes one part for several
//	--stage merge --fit FIT PART...          prints the findings
//
// A PART may be a folder of them.
type stageFlags struct{ name, fit string }

func (f *stageFlags) add(cmd *cobra.Command, config *analysis.Config) {
	flags := cmd.Flags()
	flags.StringVar(&f.name, "stage", "", "run one `stage` alone: describe, fit, accumulate, combine or merge")
	flags.StringVar(&f.fit, "fit", "", "the `file` that the stage fit wrote")
	flags.IntVar(&config.WholeRows, "rows", 0, "how many `rows` the log has, of which the stage fit reads a sample")
	for _, name := range []string{"stage", "fit", "rows"} {
		flags.Lookup(name).Hidden = true
	}
}

// part is what a pass over some rows has gathered.
type part struct {
	FitHash [sha256.Size]byte
	Shard   *analysis.Shard
	Rules   *analysis.RuleSums // under explain
	Plan    *plan.Sums         // under plan
}

// fitted is what the stage fit writes.
type fitted struct {
	Fit    *analysis.Fit
	Sample part
}

// findings are what a command has to show.
type findings struct {
	part
	Fit    *analysis.Fit
	Judge  *judge.Judge
	Source view.Source
}

// run takes an analysis through its stages, or through the one of --stage, and
// shows the findings if it gets that far. The observer may be nil.
func (f *analysisFlags) run(cmd *cobra.Command, paths []string, observer analysis.Observer, show func(findings) error) error {
	if err := errors.Join(f.settle(cmd), checkOutputPath("report", f.output.report, paths...)); err != nil {
		return err
	}
	defer tuneCollector()()
	switch f.stage.name {
	case "describe":
		return f.describe(cmd, paths, observer)
	case "", "fit":
		return f.analyse(cmd, paths, observer, show)
	case "accumulate", "combine", "merge":
	default:
		return usagef("--stage is %q: it must be describe, fit, accumulate, combine or merge", f.stage.name)
	}
	var from fitted
	hash, err := readStage(f.stage.fit, &from)
	if err != nil {
		return fmt.Errorf("--fit must name what the stage fit wrote: %w", err)
	}
	var whole part
	if f.stage.name == "accumulate" {
		whole, err = f.accumulate(cmd, paths, from.Fit, observer)
	} else {
		whole, err = merge(from, hash, paths)
	}
	if err != nil {
		return err
	}
	if f.stage.name != "merge" {
		whole.FitHash = hash
		return gob.NewEncoder(cmd.OutOrStdout()).Encode(&whole)
	}
	if err := from.Fit.Complete(whole.Shard, from.Sample.Shard, f.config); err != nil {
		return err
	}
	whole.Rules = from.Sample.Rules
	place := func(line int) string { return fmt.Sprintf("row %d of its shard", line) }
	return show(findings{whole, from.Fit, from.Fit.Judge(whole.Shard, f.config, place), f.source(cmd, "the table", place)})
}

// ruleSampleRows is the sample of explain, which also measures its rules there.
const ruleSampleRows = 10 * analysis.SampleRows

// describe says how to sample and shard a table. It reads only the columns' names.
func (f *analysisFlags) describe(cmd *cobra.Command, paths []string, observer analysis.Observer) error {
	log, err := f.log.open(cmd, paths...)
	if err != nil {
		return err
	}
	defer log.Close()
	needs := struct {
		Cluster    string `json:"cluster"`
		SampleRows int    `json:"sample_rows"`
	}{log.ClusterColumn(), analysis.SampleRows}
	if _, isSearch := observer.(*analysis.RuleSearch); isSearch {
		needs.SampleRows = ruleSampleRows
	}
	return json.NewEncoder(cmd.OutOrStdout()).Encode(needs)
}

func (f *analysisFlags) analyse(cmd *cobra.Command, paths []string, observer analysis.Observer, show func(findings) error) error {
	log, err := f.log.open(cmd, paths...)
	if err != nil {
		return err
	}
	defer log.Close()
	fit, shard, err := analysis.Analyse(cmd.Context(), log, f.config, observer)
	if errors.As(err, new(accumulate.UnknownPolicyError)) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	gathered, err := partOf(shard, observer)
	if err != nil {
		return err
	}
	if f.stage.name == "" {
		return show(findings{gathered, fit, fit.Judge(shard, f.config, log.Place), f.source(cmd, log.Name(), log.Place)})
	}
	if err := fit.CheckShardable(); err != nil {
		return usageError{err}
	}
	return gob.NewEncoder(cmd.OutOrStdout()).Encode(&fitted{fit, gathered})
}

func (f *analysisFlags) accumulate(cmd *cobra.Command, paths []string, fit *analysis.Fit, observer analysis.Observer) (part, error) {
	log, err := f.log.open(cmd, paths...)
	if err != nil {
		return part{}, err
	}
	defer log.Close()
	if _, isSearch := observer.(*analysis.RuleSearch); isSearch { // rules are grown and measured on the sample
		observer = nil
	}
	shard, err := fit.Accumulate(cmd.Context(), log, f.config, observer)
	if err != nil {
		return part{}, err
	}
	return partOf(shard, observer)
}

func partOf(shard *analysis.Shard, observer analysis.Observer) (p part, err error) {
	p.Shard = shard
	switch o := observer.(type) {
	case *analysis.RuleSearch:
		p.Rules, err = o.Finish()
	case *plan.Gatherer:
		p.Plan, err = o.Finish()
	}
	return p, err
}

func merge(from fitted, fitHash [sha256.Size]byte, paths []string) (part, error) {
	whole := part{Shard: from.Fit.NewShard()}
	if sample := from.Sample.Plan; sample != nil {
		whole.Plan = &plan.Sums{Curve: sample.Curve}
	}
	add := func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var p part
		if _, err := readStage(path, &p); err != nil {
			return err
		}
		if p.FitHash != fitHash || (p.Plan == nil) != (whole.Plan == nil) {
			return fmt.Errorf("%s was not made with this fit", path)
		}
		if p.Plan != nil {
			whole.Plan.Merge(p.Plan)
		}
		return from.Fit.Merge(whole.Shard, p.Shard)
	}
	for _, path := range paths {
		if err := filepath.WalkDir(path, add); err != nil {
			return part{}, err
		}
	}
	return whole, nil
}

func readStage[T fitted | part](path string, into *T) (hash [sha256.Size]byte, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return hash, err
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(into); err != nil {
		return hash, fmt.Errorf("%s is not what a stage wrote: %w", path, err)
	}
	return sha256.Sum256(data), nil
}
