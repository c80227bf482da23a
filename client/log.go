package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/ballast-bandits/ballast/internal/event"
)

// Line is a decision with what became of it. It has a field for each key of the
// log in docs/reference/service.md, such as ID, Unit, Context, Actions, Chosen and Reward,
// and encoding/json writes it as the commands read it.
type Line = event.Line

// Part selects some of a log. A zero field sets no bound.
type Part struct {
	After    int64     // the Sequence of the last line that you have
	From, To time.Time // of deciding; From is included and To is not
}

// Lookup returns one decision, which may still be pending.
func (c *Client) Lookup(ctx context.Context, decision string) (Line, error) {
	if decision == "" {
		return Line{}, errNoDecision
	}
	return ask(ctx, c, call{method: http.MethodGet, url: c.decisions + "/" + segment(decision)}, func(l Line) bool { return l.ID == decision })
}

// Unit returns all the decisions that are stored for a unit, from the oldest.
func (c *Client) Unit(ctx context.Context, unit string) ([]Line, error) {
	if unit == "" {
		return nil, errNoUnit
	}
	type record struct{ Decisions []Line }
	stored, err := ask(ctx, c, call{method: http.MethodGet, url: c.units + "/" + segment(unit), long: true}, func(r record) bool { return r.Decisions != nil })
	return stored.Decisions, err
}

// Log yields the finished decisions, in the order in which they were learned. If
// it cannot reach the end, it yields an error last.
func (c *Client) Log(ctx context.Context, part Part) iter.Seq2[Line, error] {
	query := url.Values{}
	for key, t := range map[string]time.Time{"from": part.From, "to": part.To} {
		if !t.IsZero() {
			query.Set(key, t.Format(time.RFC3339Nano))
		}
	}
	return c.lines(ctx, "/log", part.After, query)
}

// Changes yields each line that is new or has changed after a sequence, as it
// stands now. Keep the latest of each ID, and pass the last one's Sequence next
// time. With 0 it starts from the oldest line that is left.
func (c *Client) Changes(ctx context.Context, after int64) iter.Seq2[Line, error] {
	return c.lines(ctx, "/changes", after, url.Values{})
}

func (c *Client) lines(ctx context.Context, path string, after int64, query url.Values) iter.Seq2[Line, error] {
	if after != 0 {
		query.Set("after", strconv.FormatInt(after, 10))
	}
	return func(yield func(Line, error) bool) {
		var cut error // once a line has been yielded, another attempt would repeat it
		err := c.do(ctx, call{method: http.MethodGet, url: c.bandit + path + "?" + query.Encode(), long: true}, func(body io.Reader) error {
			for decoder, first := json.NewDecoder(body), true; ; first = false {
				var line Line
				switch err := decoder.Decode(&line); {
				case errors.Is(err, io.EOF):
					return nil
				case err != nil && first:
					return err
				case err != nil:
					cut = giveUp(ctx, 1, err)
					return nil
				case !yield(line, nil):
					return nil
				}
			}
		})
		if err := errors.Join(err, cut); err != nil {
			yield(Line{}, err)
		}
	}
}
