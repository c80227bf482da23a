package sim

import (
	"context"
	"errors"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-bandits/ballast"
)

// Contender is a policy that can be made afresh for each seed.
type Contender struct {
	Name string
	New  func(seed uint64) (ballast.Policy, error)
}

// Contest plays each contender once for each seed. Its result does not depend
// on how many processors share the work.
type Contest struct {
	Contenders  []Contender
	Seed        uint64 // the first of Seeds in a row
	Seeds       int
	Form        Form
	Minimize    bool
	Delay       int  // how many further decisions are made before a reward is learned
	KeepChoices bool // of each contender's first seed
	// Progress, if set, hears of every so many decisions, from many goroutines.
	Progress func(decisions int)
}

// PlayScenario plays each seed on the problem that it picks. For one seed,
// every contender meets the same rounds.
func (c Contest) PlayScenario(ctx context.Context, scenario Scenario) (*Result, error) {
	players, err := c.players()
	if err != nil {
		return nil, err
	}
	problems := make([]*problem, c.Seeds)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range problems {
		group.Go(func() (err error) {
			n, seed, price := len(c.Contenders), c.Seed+uint64(i), 0.0
			if c.Form.Cap > 0 {
				price = c.Form.capPrice(scenario.Open(seed))
			}
			problems[i], err = c.play(ctx, scenario.Open(seed), players[i*n:][:n], price)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return c.summarize(players, problems), nil
}

// PlayTable plays every seed on the same rows, which it reads once and does
// not keep.
func (c Contest) PlayTable(ctx context.Context, table Source) (*Result, error) {
	players, err := c.players()
	if err != nil {
		return nil, err
	}
	rows, err := c.play(ctx, table, players, 0)
	if err != nil {
		return nil, err
	}
	return c.summarize(players, []*problem{rows}), nil
}

// players returns one for each seed and contender, by seed first.
func (c Contest) players() ([]*player, error) {
	if c.Seeds < 1 || len(c.Contenders) == 0 {
		return nil, errors.New("a contest needs a seed and a policy")
	}
	var players []*player
	for i := range c.Seeds {
		for _, contender := range c.Contenders {
			players = append(players, &player{
				Contender: contender, form: c.Form, seed: c.Seed + uint64(i), sign: signOf(c.Minimize), delay: c.Delay,
				keepChoices: c.KeepChoices && i == 0, record: newRecord(i == 0),
			})
		}
	}
	return players, nil
}

// play reads source while the players, each in a goroutine, play what has
// been read. price is that of the form's cap.
func (c Contest) play(ctx context.Context, source Source, players []*player, price float64) (*problem, error) {
	group, ctx := errgroup.WithContext(ctx)
	feeds := make([]chan []judgedRow, len(players))
	for i, p := range players {
		feeds[i] = make(chan []judgedRow, 4)
		group.Go(func() error { return p.play(ctx, feeds[i], c.Progress) })
	}
	seen := &problem{form: c.Form, sign: signOf(c.Minimize), price: price}
	group.Go(func() error {
		defer func() {
			for _, feed := range feeds {
				close(feed)
			}
		}()
		for {
			batch, err := seen.read(source)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			for _, feed := range feeds {
				select {
				case feed <- batch:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			if err != nil {
				return nil // the rows have ended
			}
		}
	})
	return seen, group.Wait()
}
