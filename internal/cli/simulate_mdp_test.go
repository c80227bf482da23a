package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/sim/view"
)

const orchardFile = "../sim/episodic/testdata/v1-orchard.json"

func TestSimulatePlaysAnMDP(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	status, stdout, stderr := simulate(t, "", "low-rank --rounds 50 --seeds 2 --noise pareto:3 --report "+page)
	html, err := os.ReadFile(page)
	if status != 0 || err != nil {
		t.Fatalf("status %d, %v: %s", status, err, stderr)
	}
	for _, want := range []string{"50 episodes", "vara", "lsvi-ucb", "switches", "no fourth moment"} {
		if !strings.Contains(stdout, want) || !strings.Contains(string(html), want) {
			t.Errorf("the table or the page lacks %q", want)
		}
	}
}

func TestSimulateReadsAnMDPFromAFileOrStandardInput(t *testing.T) {
	text, err := os.ReadFile(orchardFile)
	if err != nil {
		t.Fatal(err)
	}
	regret := func(line string) float64 {
		status, stdout, stderr := simulate(t, "\ufeff"+string(text), line+" --rounds 300 --seeds 2 --json")
		var view view.MDP
		if err := json.Unmarshal([]byte(stdout), &view); status != 0 || err != nil || view.Noise != "pareto:5" {
			t.Fatalf("%s: status %d, %v: %s", line, status, err, stderr)
		}
		return view.Policies[0].RegretShare.Value
	}
	plain := regret(orchardFile)
	if piped, timid := regret("- --policy vara"), regret(orchardFile+" --param beta=1e9,exact=1 --policy vara"); plain > 0.25 || piped != plain || timid < 0.99 {
		t.Errorf("shares of uniform play's regret: %v, piped %v, with a huge radius %v", plain, piped, timid)
	}
}

func TestSimulateRefusesWrongCallsOnMDPs(t *testing.T) {
	for line, want := range map[string]string{
		"riverswim --policy linucb":                   "cannot play an MDP",
		"revenue --policy vara":                       "play only MDPs",
		"riverswim --minimize":                        "--minimize does not apply",
		"riverswim --noise cauchy":                    "unknown noise",
		"revenue --noise gaussian":                    "only to an MDP",
		"riverswim --policy lsvi-ucb --param tau0=1":  "--param tau0 does not apply",
		"riverswim --param beta=0":                    "must be positive",
		"riverswim --policy vara --param sigma-min=-": "name=number",
		"riverswim --param beta=-1":                   "beta is -1",
	} {
		if status, _, stderr := simulate(t, "", line); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %s; want %q", line, status, stderr, want)
		}
	}
}
