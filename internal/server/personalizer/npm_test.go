package personalizer_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/server"
	"github.com/ballast-bandits/ballast/internal/service/store/storetest"
)

// runScript gives a script nothing but an endpoint and the API key of an empty
// server, and checks that the server counted what the script did.
func runScript(t *testing.T, script string) *host {
	if os.Getenv("BALLAST_TEST_NPM") == "" {
		t.Skip("skipped Microsoft's npm client: run .ci/run npm, or set BALLAST_TEST_NPM=1 after npm ci in testdata/npm")
	}
	h := start(t, storetest.SQLite(t), server.Keys{API: "api", Admin: "admin"})
	var did struct{ Ranked, Hidden, Rewarded int64 }
	report := h.drive(script, h.url+"/", "api") // Azure's endpoints end in a slash
	if err := json.Unmarshal([]byte(report), &did); err != nil {
		t.Fatal(err)
	}
	t.Log(report)
	if got := h.status("default"); did.Hidden == 0 || got.Decisions != did.Ranked || got.Rewards != did.Rewarded ||
		got.Dropped != did.Hidden || got.Learned != did.Ranked-did.Hidden || got.Unknown+got.Late > 0 {
		t.Errorf("the client did %+v, and the server has %+v", did, got)
	}
	return h
}

func TestMicrosoftsClientLearnsAPage(t *testing.T) { runScript(t, "page.js") }

func TestMicrosoftsClientLearnsTheBestAction(t *testing.T) {
	h := runScript(t, "drive.js")
	err := h.service.Inspect(t.Context(), "default", func(policy ballast.Policy, _ int64) error {
		drinks := []ballast.Action{
			{ID: "latte", Features: ballast.Features{"served": "hot", "price": 3.5}},
			{ID: "iced-tea", Features: ballast.Features{"served": "cold", "price": 2.5}},
		}
		for best, weather := range []string{"rain", "sun"} {
			means, err := policy.Estimate(ballast.Features{"weather": weather}, drinks)
			if err != nil || means[best] <= means[1-best] {
				t.Errorf("in %s the means are %v (%v)", weather, means, err)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// drive runs the script, closes the windows whenever it asks, and returns its
// last line.
func (h *host) drive(script, endpoint, key string) (last string) {
	node := exec.CommandContext(h.t.Context(), "node", "testdata/npm/"+script, endpoint, key)
	node.Env = append(os.Environ(), "NO_PROXY=127.0.0.1") // the client makes no exception for loopback
	var failure strings.Builder
	node.Stderr = &failure
	resume, err := node.StdinPipe()
	if err != nil {
		h.t.Fatal(err)
	}
	output, err := node.StdoutPipe()
	if err != nil {
		h.t.Fatal(err)
	}
	if err := node.Start(); err != nil {
		h.t.Fatal(err)
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		last = lines.Text()
		if last == "wait" {
			h.closeWindows()
			fmt.Fprintln(resume)
		}
	}
	if err := node.Wait(); err != nil {
		h.t.Fatalf("%v\n%s", err, &failure)
	}
	return last
}
