package cli

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ballast-bandits/ballast/internal/sim"
)

// simulate runs the command on the words of line.
func simulate(t *testing.T, stdin, line string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	status = Run(t.Context(), append([]string{"simulate"}, strings.Fields(line)...), strings.NewReader(stdin), &out, &errs)
	return status, out.String(), errs.String()
}

func simulateJSON(t *testing.T, stdin, line string) (result sim.Result) {
	t.Helper()
	status, stdout, stderr := simulate(t, stdin, line+" --json")
	if err := json.Unmarshal([]byte(stdout), &result); status != 0 || err != nil || stderr != "" {
		t.Fatalf("%s: status %d, %v: %s", line, status, err, stderr)
	}
	return result
}

// zoneTable has a cheap server for each zone, and only a category tells zone 2
// from the two round it.
var zoneTable = "zone,reward:near,reward:far\n" + strings.Repeat("1,-2,-9\n2,-9,-2\n3,-2,-9\n", 100)

func inFolderWithZoneTable(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("zones.csv", []byte(zoneTable), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestSimulateComparesPolicies(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	status, stdout, stderr := simulate(t, "", "latency --rounds 600 --seeds 3 --delay 5 --report "+page)
	html, err := os.ReadFile(page)
	if status != 0 || stderr != "" || err != nil {
		t.Fatalf("status %d, %v: %s", status, err, stderr)
	}
	for _, want := range []string{"600 rounds, 3 seeds, each cost 5 rounds late", "mean cost", "default", "linucb", "uniform"} {
		if !strings.Contains(stdout, want) || !strings.Contains(string(html), want) {
			t.Errorf("the table or the page lacks %q", want)
		}
	}
	for _, want := range []string{"Regret so far", "backend1", "Positive costs received"} {
		if !strings.Contains(string(html), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestSimulateNamesTheWinner(t *testing.T) {
	inFolderWithZoneTable(t)
	const line = "zones.csv --categorical zone --policy uniform,epsilon-greedy,linucb --param alpha=20"
	result := simulateJSON(t, "", line)
	_, stdout, _ := simulate(t, "", line)
	last := result.Margins[len(result.Margins)-1]
	if result.Winner == "uniform" || last.Name != "uniform" || !last.Clear() || !strings.Contains(stdout, "least regret") || strings.Contains(stdout, "One fixed action") {
		t.Errorf("%+v: %s", result.Ranking, stdout)
	}
	// Always "near" loses 7 in a third of the rows.
	if got := result.FixedMargin.Value + slices.MinFunc(result.Policies, func(a, b sim.Standing) int { return cmp.Compare(a.Regret.Value, b.Regret.Value) }).Regret.Value; math.Abs(got-700) > 1e-9 {
		t.Errorf("the best fixed action's regret is %v", got)
	}
}

func TestSimulateSaysWhenAFixedActionWins(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.html")
	table := "zone,reward:near,reward:far\n" + strings.Repeat("1,2,1\n2,2,1\n", 50)
	_, stdout, _ := simulate(t, table, "- --policy uniform,epsilon-greedy --report "+page)
	html, err := os.ReadFile(page)
	if err != nil || !strings.Contains(stdout, `One fixed action, "near"`) || !strings.Contains(string(html), "beats every policy") {
		t.Errorf("%v: %s", err, stdout)
	}
}

func TestSimulateWritesChoices(t *testing.T) {
	inFolderWithZoneTable(t)
	for flags, want := range map[string]string{"": "0\n1\n0\n", "--minimize": "1\n0\n1\n"} {
		line := "--policy linucb --param alpha=20 --categorical zone " + flags
		result := simulateJSON(t, "", "zones.csv --choices choices.txt "+line)
		file, err := os.ReadFile("choices.txt")
		if err != nil || len(file) != 2*300 || !strings.HasSuffix(string(file), want) || result.Seeds != 1 {
			t.Errorf("%q: %v, choices %q", flags, err, file)
		}
		if _, piped, _ := simulate(t, zoneTable, "- --choices - "+line); piped != string(file) {
			t.Errorf("%q: through a pipe the choices are %q", flags, piped)
		}
	}
	if result := simulateJSON(t, "", "zones.csv --choices choices.txt --rounds 7"); result.Rounds != 7 || len(result.Policies) != 1 || result.Policies[0].Name != "default" {
		t.Errorf("with no policy named: %+v", result)
	}
}

func TestSimulateExportPlaysLikeItsScenario(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, scenario := range []string{"latency", "catalogue"} {
		if status, _, stderr := simulate(t, "", scenario+" --rounds 200 --seed 4 --export table.jsonl.gz"); status != 0 {
			t.Fatal(stderr)
		}
		const flags = " --seed 4 --seeds 1 --policy linucb,adaoful" // adaoful makes it count the rows
		direct, exported := simulateJSON(t, "", scenario+" --rounds 200"+flags), simulateJSON(t, "", "table.jsonl.gz"+flags)
		if !slices.EqualFunc(direct.Policies, exported.Policies, func(a, b sim.Standing) bool { return a.Regret == b.Regret }) {
			t.Errorf("%s gave %+v, and its table %+v", scenario, direct, exported)
		}
	}
}

func TestSimulateSharesOutSettings(t *testing.T) {
	_, stdout, stderr := simulate(t, "", "drift --rounds 20 --policy default,linucb,uniform --half-life 50 --param alpha=2")
	if !strings.HasSuffix(stdout, "Settings of default: half-life 50.\nSettings of linucb: alpha 2.\n") {
		t.Errorf("got %s%s", stdout, stderr)
	}
}

func TestSimulateRefusals(t *testing.T) {
	inFolderWithZoneTable(t)
	const meanOnce = `{"actions":[{"id":"a","reward":1,"mean":1}]}` + "\n" + `{"actions":[{"id":"a","reward":1}]}`
	for _, c := range []struct {
		line, stdin string
		status      int
		want        string
	}{
		{"", "", 2, "name one table or one scenario"},
		{"revenu", "", 2, "neither a file nor a scenario: revenue"},
		{"revenue --policy ucb", "", 2, `unknown policy "ucb"`},
		{"revenue --policy lints,lints", "", 2, "twice"},
		{"revenue --policy linucb --half-life 9", "", 2, "--half-life does not apply to linucb"},
		{"revenue --policy linucb --param beta=1", "", 2, "the parameters are alpha, lambda"},
		{"revenue --param alpha", "", 2, "name=number"},
		{"revenue --param alpha=-1", "", 2, "alpha is -1"},
		{"revenue --seeds 0", "", 2, "--seeds is 0"},
		{"revenue --rounds 0", "", 2, "--rounds is 0"},
		{"revenue --delay -1", "", 2, "--delay is -1"},
		{"revenue --categorical x", "", 2, "applies to a table"},
		{"revenue --export out --policy linucb", "", 2, "plays nothing"},
		{"revenue --choices out --seeds 2", "", 2, "one policy once"},
		{"revenue --report missing/out.html", "", 1, "--report"},
		{"revenue --log out --export table", "", 2, "plays nothing"},
		{"crosses --log out.csv", "", 1, "name a .jsonl file"},
		{"zones.csv --log out", "", 2, "applies to a scenario"},
		{"zones.csv --export out", "", 2, "applies to a scenario"},
		{"zones.csv --choices ./zones.csv", "", 2, "overwrite the input"},
		{"- --policy adaoful", zoneTable, 2, "give --horizon"},
		{"missing.csv", "", 1, "missing.csv"},
		{"- --choices out", zoneTable + "1,x,2\n", 1, "line 302"},
		{"-", meanOnce, 1, "line 2: only some rows"},
	} {
		if status, stdout, stderr := simulate(t, c.stdin, c.line); status != c.status || stdout != "" || !strings.Contains(stderr, c.want) {
			t.Errorf("%q: status %d, %s%s", c.line, status, stdout, stderr)
		}
	}
	if files, err := os.ReadDir("."); err != nil || len(files) != 1 {
		t.Errorf("refusals left %v, %v", files, err)
	}
}
