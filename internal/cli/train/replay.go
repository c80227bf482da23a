package train

import (
	"cmp"
	"context"

	"github.com/ballast-bandits/ballast/internal/logs"
)

// replay gives the rows of a log as often as they are needed.
type replay struct {
	log    *logs.Log // as first opened, which has the warnings
	open   func() (*logs.Log, error)
	survey func(*logs.Event) // sees the first reading
	count  int
	seed   uint64

	kept, shuffled *logs.Spool
}

func (r *replay) each(ctx context.Context, visit func(*logs.Event) error) error {
	switch {
	case r.count == 0:
		return r.log.Each(ctx, func(e *logs.Event) error {
			r.count++
			r.survey(e)
			if r.kept != nil {
				if err := r.kept.Add(e); err != nil {
					return err
				}
			}
			return visit(e)
		})
	case r.kept != nil:
		return play(ctx, r.kept, visit)
	}
	log, err := r.open()
	if err != nil {
		return err
	}
	defer log.Close()
	return log.Each(ctx, visit)
}

func (r *replay) eachShuffled(ctx context.Context, visit func(*logs.Event) error) error {
	if r.shuffled == nil {
		r.shuffled = logs.NewShuffledSpool(r.seed)
		if err := r.each(ctx, r.shuffled.Add); err != nil {
			return err
		}
	}
	return play(ctx, r.shuffled, visit)
}

func play(ctx context.Context, spool *logs.Spool, visit func(*logs.Event) error) error {
	return spool.Each(func(e logs.Event) (bool, error) { return true, cmp.Or(ctx.Err(), visit(&e)) })
}

// close frees files that were only read, or are temporary, so it cannot lose anything.
func (r *replay) close() {
	_ = r.log.Close()
	for _, spool := range []*logs.Spool{r.kept, r.shuffled} {
		if spool != nil {
			_ = spool.Close()
		}
	}
}
