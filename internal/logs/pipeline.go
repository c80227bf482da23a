package logs

import (
	"context"
	"errors"
	"io"
)

// A batch ends at so many events, or sooner if they are large.
const (
	batchEvents   = 256
	batchFeatures = 1 << 15
	batchesAhead  = 4
)

// batch is events, and the error that follows them, if any.
type batch struct {
	events []Event
	err    error
}

// Each calls visit with every event in order, until it returns an error. The
// file is parsed in a goroutine of its own meanwhile. A log without events is
// an error, and errors in the file name it and the place in it.
//
// After an error the Log may only be closed: the parser may still be waiting
// for input, and ends when that read does.
func (l *Log) Each(ctx context.Context, visit func(*Event) error) error {
	batches, stop := make(chan batch, batchesAhead), make(chan struct{})
	defer close(stop)
	go func() {
		for more := true; more; {
			b := l.nextBatch()
			select {
			case batches <- b:
				more = b.err == nil
			case <-stop:
				return
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case b := <-batches:
			for i := range b.events {
				if err := visit(&b.events[i]); err != nil {
					return err
				}
			}
			if errors.Is(b.err, io.EOF) {
				return nil
			} else if b.err != nil {
				return b.err
			}
		}
	}
}

func (l *Log) nextBatch() batch {
	b := batch{events: make([]Event, 0, batchEvents)}
	for size := 0; len(b.events) < batchEvents && size < batchFeatures; {
		event, err := l.nextInSlot()
		b.err = err
		if err != nil {
			break
		}
		b.events = append(b.events, event)
		size += len(event.Context.Items()) + len(event.Actions)*(1+len(event.Action.Features))
	}
	return b
}
