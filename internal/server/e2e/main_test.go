package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	_ "github.com/ballast-bandits/ballast/internal/cli" // so that a change to the command outdates cached results
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

var program string // the path of the command

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "ballast-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	program = filepath.Join(folder, "ballast")
	storetest.Main(m)
}

var build = sync.OnceValue(func() error {
	if output, err := exec.Command("go", "build", "-o", program, "../../../cmd/ballast").CombinedOutput(); err != nil {
		return fmt.Errorf("building the command: %w\n%s", err, output)
	}
	return nil
})

// command prepares a run of ballast in a folder of its own. Words like
// BALLAST_DB=x go to its environment, in place of any such that it would inherit.
func command(t *testing.T, words ...string) *exec.Cmd {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	isVariable := func(word string) bool { return strings.HasPrefix(word, "BALLAST_") }
	cmd := exec.CommandContext(t.Context(), program)
	cmd.Dir, cmd.Env = t.TempDir(), slices.DeleteFunc(os.Environ(), isVariable)
	for _, word := range words {
		if isVariable(word) {
			cmd.Env = append(cmd.Env, word)
		} else {
			cmd.Args = append(cmd.Args, word)
		}
	}
	return cmd
}

// process is a running `ballast serve`.
type process struct {
	api
	cmd    *exec.Cmd
	ending atomic.Bool // so its port may soon be someone else's

	mu  sync.Mutex
	log bytes.Buffer
}

var listening = regexp.MustCompile(`https?://127\.0\.0\.1:\d+\b`)

// serve starts a server on a port that the system chooses.
func serve(t *testing.T, words ...string) *process {
	t.Helper()
	return launch(t, serveCommand(t, words...))
}

func serveCommand(t *testing.T, words ...string) *exec.Cmd {
	t.Helper()
	return command(t, append([]string{"serve", "--listen", "127.0.0.1:0"}, words...)...)
}

func launch(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{api: api{tb: t}, cmd: cmd}
	p.cmd.Stderr = p
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.kill()
		if t.Failed() {
			t.Logf("the server's log:\n%s", p.logged())
		}
	})
	await(t, "the server to listen", func() bool {
		p.url = listening.FindString(p.logged())
		return p.url != ""
	})
	return p
}

func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(text)
}

func (p *process) logged() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

func (p *process) kill() {
	p.ending.Store(true)
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// stop asks for a clean shutdown, and requires one.
func (p *process) stop() {
	p.tb.Helper()
	p.ending.Store(true)
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	if err := p.cmd.Wait(); err != nil {
		p.tb.Errorf("shutting down: %v", err)
	}
}

func await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for start := time.Now(); !done(); time.Sleep(2 * time.Millisecond) {
		if tb.Failed() || time.Since(start) > time.Minute {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}
