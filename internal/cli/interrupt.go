package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/modelfile"
)

// interruption is the signal that stopped a command.
type interruption syscall.Signal

func (i interruption) Error() string { return syscall.Signal(i).String() }

// WithSignals returns a context that Ctrl-C, SIGTERM or a hangup ends. A second
// signal kills the process at once.
func WithSignals(parent context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		received, _ := (<-signals).(syscall.Signal)
		signal.Stop(signals)
		cancel(interruption(received))
	}()
	return ctx
}

// interruptedStatus is the shell's status for the signal that ended ctx.
func interruptedStatus(ctx context.Context) int {
	received, _ := errors.AsType[interruption](context.Cause(ctx))
	return 128 + int(cmp.Or(received, interruption(syscall.SIGINT)))
}

// untilInterrupted runs work, and does not wait long for it once ctx has ended:
// it may be blocked on a pipe, where no context reaches.
func untilInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(200 * time.Millisecond):
		modelfile.Abandon()
		return ctx.Err()
	}
}
