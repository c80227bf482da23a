package analysis

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-bandits/ballast/internal/analysis/accumulate"
	"github.com/ballast-bandits/ballast/internal/logs"
)

// A batch of rows ends at so many, or sooner if they have many features and actions.
const batchRows, batchItems = 256, 1 << 15

// dataset is a log that can be played again in a random order.
type dataset struct {
	config Config
	log    *logs.Log
	spool  *logs.Spool
	survey *accumulate.Survey // nil for a shard, which goes by that of its fit
}

func newDataset(log *logs.Log, config Config) *dataset {
	return &dataset{config: config, log: log, spool: logs.NewShuffledSpool(config.Seed), survey: accumulate.NewSurvey(config.Strata)}
}

func (d *dataset) close() {
	_ = d.spool.Close() // it only removes a temporary file
	d.config.progress("", 0)
}

func (d *dataset) read(ctx context.Context) error {
	step := d.config.progress("reading", -1)
	return d.log.Each(ctx, func(e *logs.Event) error {
		step()
		return d.add(e)
	})
}

func (d *dataset) add(e *logs.Event) error {
	d.config.net(e)
	if d.survey != nil {
		if err := d.survey.Add(e); err != nil {
			return d.log.Blame(e, err)
		}
	}
	return d.spool.Add(e)
}

// notes are the reader's warnings, but for its advice on the context.
func (d *dataset) notes() []string {
	advice := d.log.Suspects().Warnings()
	return slices.DeleteFunc(d.log.Warnings(), func(w string) bool { return slices.Contains(advice, w) })
}

// errEnough ends a pass early.
var errEnough = errors.New("enough rows")

// each plays the rows, in the same order each time, until visit returns errEnough.
// It puts a row's place before any other error.
func (d *dataset) each(ctx context.Context, design *accumulate.Design, visit func(*accumulate.Row) error) error {
	reader := design.NewReader()
	var row accumulate.Row
	return d.spool.Each(func(e logs.Event) (bool, error) {
		err := reader.Read(&e, &row)
		if err == nil {
			err = visit(&row)
		}
		switch {
		case errors.Is(err, errEnough):
			return false, nil
		case err != nil && ctx.Err() == nil:
			return false, d.log.Blame(&row.Event, err)
		}
		return true, ctx.Err()
	})
}

// stage is one step in the work on a row.
type stage func(*accumulate.Row) error

// pass takes every row through some stages. Each has a goroutine of its own and
// sees the rows in order, so the result does not depend on their timing.
func (d *dataset) pass(ctx context.Context, design *accumulate.Design, stages ...stage) error {
	group, ctx := errgroup.WithContext(ctx)
	send := func(to chan<- []accumulate.Row, batch []accumulate.Row) error {
		select {
		case to <- batch:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	source := make(chan []accumulate.Row, 1)
	group.Go(func() error {
		defer close(source)
		batch, items := make([]accumulate.Row, 0, batchRows), 0
		err := d.each(ctx, design, func(r *accumulate.Row) error {
			batch, items = append(batch, *r), items+len(r.Context.Items())+len(r.Offer.Actions)
			if len(batch) < batchRows && items < batchItems {
				return nil
			}
			full := batch
			batch, items = make([]accumulate.Row, 0, len(full)), 0
			return send(source, full)
		})
		if err != nil {
			return err
		}
		return send(source, batch)
	})
	next := source
	for i, work := range stages {
		in, out := next, make(chan []accumulate.Row, 1)
		next = out
		group.Go(func() error {
			defer close(out)
			for batch := range in {
				if err := d.apply(work, batch); err != nil {
					return err
				}
				if i < len(stages)-1 && send(out, batch) != nil {
					return ctx.Err()
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// blamed is an error that already names its row.
type blamed struct{ error }

func (d *dataset) apply(work stage, batch []accumulate.Row) error {
	for i := range batch {
		switch err := work(&batch[i]); {
		case err == nil:
		case errors.As(err, new(blamed)):
			return err
		default:
			return d.log.Blame(&batch[i].Event, err)
		}
	}
	return nil
}
