// Visitors stands in for a shop in docs/tutorial.md. It reads visitors, as
// "ballast simulate --export" writes them, asks a decision service what to offer
// each, and reports what they spend.
//
//	visitors URL BANDIT < visitors.jsonl
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/client"
)

// atOnce is how many visitors are in the shop at a time.
const atOnce = 32

// visitor knows what they would spend under each offer. The bandit hears of one.
type visitor struct {
	Context ballast.Features
	Actions []response
}

type response struct {
	ID     string
	Reward float64
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: visitors URL BANDIT < visitors.jsonl")
	}
	bandit, err := client.New(os.Args[1], os.Args[2], client.Options{Key: os.Getenv("BALLAST_API_KEY")})
	if err == nil {
		err = serveAll(bandit, json.NewDecoder(os.Stdin))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func serveAll(bandit *client.Client, visitors *json.Decoder) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(atOnce)
	for number := 1; ctx.Err() == nil; number++ {
		var v visitor
		if err := visitors.Decode(&v); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return errors.Join(fmt.Errorf("visitor %d: %w", number, err), group.Wait())
		}
		group.Go(func() error { return serve(ctx, bandit, fmt.Sprint("visitor-", number), v) })
	}
	return group.Wait()
}

// serve makes the two calls that a real shop would.
func serve(ctx context.Context, bandit *client.Client, unit string, v visitor) error {
	d, err := bandit.Decide(ctx, client.Request{Unit: unit, Context: v.Context, StoredActions: true})
	if err != nil {
		return err
	}
	shown := slices.IndexFunc(v.Actions, func(r response) bool { return r.ID == d.Action.ID })
	if shown < 0 {
		return fmt.Errorf("%s has no reward for the action %q", unit, d.Action.ID)
	}
	if spend := v.Actions[shown].Reward; spend != 0 { // no order needs no call
		_, err = bandit.Reward(ctx, d.ID, client.Reward{Value: spend, Metrics: map[string]float64{"orders": 1}})
	}
	return err
}
