package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestASignalStopsACommandThatWaits(t *testing.T) {
	trainSides(t, "")
	// predict starts on its output once it has the first megabyte.
	rows := "side,note\n" + strings.Repeat("left,"+strings.Repeat("x", 1000)+"\n", 2000)
	for _, c := range []struct {
		line, input string
		signal      syscall.Signal
		status      int
	}{
		{"train - --out new", "action,reward\n", syscall.SIGINT, 130},
		{"simulate -", "reward:a,reward:b\n", syscall.SIGINT, 130},
		{"predict --model m - --out new", rows, syscall.SIGHUP, 129},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		stdin, pipe := io.Pipe()
		go func() {
			_, _ = io.WriteString(pipe, c.input)
			cancel(interruption(c.signal))
		}()
		var stderr strings.Builder
		status := Run(ctx, strings.Fields(c.line), stdin, io.Discard, &stderr)
		if left, _ := filepath.Glob("new*"); status != c.status || stderr.Len() > 0 || len(left) > 0 {
			t.Errorf("%s: status %d, %q, files %q", c.line, status, stderr.String(), left)
		}
		pipe.CloseWithError(context.Canceled)
	}
}

func TestAnOutputThatCannotBeWrittenFailsFirst(t *testing.T) {
	trainSides(t, "")
	if err := os.Mkdir("folder", 0o755); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{"train - --out", "predict --model m - --out", "evaluate - --report", "simulate - --report", "reproduce range --report"} {
		for _, path := range []string{"folder", "missing/x", "m/x"} {
			// The input is empty, which would be the complaint if it were read.
			if _, stderr := onLog(t, 1, "", line+" "+path); !strings.Contains(stderr, path+" cannot be written") {
				t.Errorf("%s %s: %s", line, path, stderr)
			}
		}
	}
}
