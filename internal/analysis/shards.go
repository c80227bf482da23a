package analysis

import (
	"context"
	"errors"
	"slices"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// maxNotes bounds the readers' warnings that are kept of many shards.
const maxNotes = 10

// Accumulate adds up one shard of a log, by a fit that [Analyse] made of a random
// sample of that log under the same configuration. Each cluster must lie in one
// shard. Learners take no part. The observer may be nil.
func (f *Fit) Accumulate(ctx context.Context, log *logs.Log, config Config, observer Observer) (*Shard, error) {
	if err := f.CheckShardable(); err != nil {
		return nil, err
	}
	contenders, err := config.contenders(f.LearnedRows)
	if err != nil {
		return nil, err
	}
	d := newDataset(log, config)
	defer d.close()
	d.survey = nil
	if err := d.read(ctx); err != nil {
		return nil, err
	}
	return d.accumulate(ctx, f, contenders, observer)
}

// CheckShardable reports why the rows cannot be added up in shards, if they cannot.
func (f *Fit) CheckShardable() error {
	if baseline := f.Design.Policies[f.Design.Baseline]; baseline.Kind == accumulate.Learner {
		return errors.New("--against names " + baseline.Name + ", which learns from a sample and so cannot be the baseline on shards: train it, and give it as --model")
	}
	return nil
}

// NewShard returns a shard of no rows, to merge others into.
func (f *Fit) NewShard() *Shard { return &Shard{Sums: f.Design.NewSums()} }

// Merge adds the rows of other to s.
func (f *Fit) Merge(s, other *Shard) error {
	s.Skipped += other.Skipped
	for _, note := range other.Notes {
		if len(s.Notes) < maxNotes && !slices.Contains(s.Notes, note) {
			s.Notes = append(s.Notes, note)
		}
	}
	return s.Sums.Merge(f.Design, other.Sums)
}

// Complete follows the last merge. It gives the whole log's shard the learners'
// sums from the sample's, and checks the reward model again.
func (f *Fit) Complete(whole, sample *Shard, config Config) error {
	if whole.Sums.Rows == 0 {
		return errors.New("the shards have no rows")
	}
	whole.Sums.TakeLearners(f.Design, sample.Sums)
	if evidence := f.evidence(whole, config, nil); f.Screening.Biased == "" {
		f.Screening.Biased = evidence.FindBias()
	}
	return nil
}
