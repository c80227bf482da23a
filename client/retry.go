package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"time"
)

const (
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 2 * time.Second
	// maxRetryAfter is the longest wait for a call with no deadline of its own.
	maxRetryAfter = 10 * time.Second
	// longTimeout is a little above what the service allows its longest calls.
	longTimeout = 11 * time.Minute
	// maxAnswer is above the largest decision, which repeats one action.
	maxAnswer = 32 << 20
)

// call is a request that is safe to send again.
type call struct {
	method, url string
	body        []byte
	header      http.Header
	long        bool // it may take minutes
}

func post[T any](ctx context.Context, c *Client, url string, body any, valid func(T) bool) (none T, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return none, err
	}
	return ask(ctx, c, call{method: http.MethodPost, url: url, body: encoded}, valid)
}

// ask returns an answer in JSON that is valid.
func ask[T any](ctx context.Context, c *Client, request call, valid func(T) bool) (result T, err error) {
	limit := int64(maxAnswer)
	if request.long {
		limit = math.MaxInt64
	}
	err = c.do(ctx, request, func(body io.Reader) error {
		var answer T
		text, err := io.ReadAll(io.LimitReader(body, limit))
		if err != nil {
			return err
		}
		if json.Unmarshal(text, &answer) != nil || !valid(answer) {
			return notOurs(text)
		}
		result = answer
		return nil
	})
	return result, err
}

// do sends a request until it is refused, or read takes its answer. Every attempt
// sends the same bytes, and so the same ids: that is why none can count twice.
func (c *Client) do(ctx context.Context, request call, read func(io.Reader) error) error {
	backoff := firstBackoff
	for attempt := 1; ; attempt++ {
		err := c.send(ctx, request, read)
		if err == nil {
			return nil
		}
		var asked time.Duration
		if problem, ok := errors.AsType[*Problem](err); ok {
			if problem.isRefusal() {
				return problem
			}
			asked = problem.RetryAfter
		}
		// The random part keeps callers that failed together from returning together.
		if attempt == c.options.Attempts || !pause(ctx, asked+backoff/2+rand.N(backoff/2), asked) {
			return giveUp(ctx, attempt, err)
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

// pause waits, and reports whether to go on. It does not start a wait that
// would leave no time for an attempt.
func pause(ctx context.Context, wait, asked time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) <= wait || !ok && asked > maxRetryAfter {
		return false
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

func giveUp(ctx context.Context, attempt int, last error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("%w: attempt %d: %w", ErrUnavailable, attempt, last)
}

// send makes one attempt, and gives read the body of a success.
func (c *Client) send(ctx context.Context, r call, read func(io.Reader) error) error {
	timeout := c.options.Timeout
	if r.long {
		timeout = longTimeout
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })
	defer timer.Stop()
	request, err := http.NewRequestWithContext(ctx, r.method, r.url, bytes.NewReader(r.body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.options.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.options.Key)
	}
	maps.Copy(request.Header, r.header)
	response, err := c.options.HTTPClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // the status tells enough
		return problemOf(response, text)
	}
	if r.long { // a log may go on for longer still
		timer.Stop()
	}
	return read(response.Body)
}
