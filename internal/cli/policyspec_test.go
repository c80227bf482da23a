package cli

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type comparedPolicy struct {
	Name   string
	Seeds  []float64 `json:"regret_by_seed"`
	Regret struct{ Value float64 }
	Curve  []struct {
		Round int
		Value float64
	} `json:"regret_curve"`
}

func compareSettings(t *testing.T, line string) (policies []comparedPolicy, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	var result struct{ Policies []comparedPolicy }
	if Run(t.Context(), strings.Fields("simulate --rounds 100 --seeds 2 --json "+line), strings.NewReader(""), &out, &errs) == 0 {
		if err := json.Unmarshal([]byte(out.String()), &result); err != nil {
			t.Fatal(err)
		}
	}
	return result.Policies, errs.String()
}

func TestOneRunComparesSettings(t *testing.T) {
	for world, name := range map[string]string{"gaussian": "adaoful", "low-rank": "vara"} {
		got, stderr := compareSettings(t, world+" --param beta=3 --policy "+name+","+name+":beta=0.5")
		alone, _ := compareSettings(t, world+" --param beta=0.5 --policy "+name)
		if len(got) != 2 || got[1].Name != name+":beta=0.5" || !slices.Equal(got[1].Seeds, alone[0].Seeds) || slices.Equal(got[0].Seeds, got[1].Seeds) {
			t.Fatalf("got %+v and alone %+v: %s", got, alone, stderr)
		}
		if last := got[0].Curve[len(got[0].Curve)-1]; last.Round != 100 || math.Abs(last.Value-got[0].Regret.Value) > 1e-9 {
			t.Errorf("%s: the curve ends at %+v, and the regret is %v", name, last, got[0].Regret)
		}
	}
}

func TestAPolicysOwnSettingsAreChecked(t *testing.T) {
	for line, want := range map[string]string{
		"gaussian --policy adaoful,adaoful":         "adaoful:name=value",
		"gaussian --policy adaoful:beta":            `"beta" is not`,
		"gaussian --policy adaoful:alpha=1,linucb":  `no parameter "alpha"`,
		"gaussian --policy adaoful:class=kernel":    "does not take the setting class",
		"gaussian --policy vacb:class=tree":         "linear, finite, kernel",
		"gaussian --policy vacb:bandwidth=2":        "linear class has no bandwidth",
		"gaussian --policy adaoful:horizon=1.5":     "whole number",
		"low-rank --policy vara,lsvi-ucb:tau0=1":    "tau0 does not apply",
		"low-rank --policy vara:half-life=5":        "only constants and parameters",
		"low-rank --policy vara:constants=the-best": "practical or theory",
	} {
		if got, stderr := compareSettings(t, line); got != nil || !strings.Contains(stderr, want) {
			t.Errorf("%s: got %q, want %q", line, stderr, want)
		}
	}
}

func TestTrainNamesTheModelsThatSurvive(t *testing.T) {
	line := `{"actions":[{"features":{"tree":1,"net":0}}],"chosen":0,"probability":1,"reward":1}` + "\n"
	var out, errs strings.Builder
	args := []string{"train", "-", "--policy", "catoni-oful:class=finite", "--out", filepath.Join(t.TempDir(), "model")}
	Run(t.Context(), args, strings.NewReader(strings.Repeat(line, 200)), &out, &errs)
	if !strings.Contains(out.String(), `ruled out: ["tree"]`) {
		t.Errorf("got %s%s", &out, &errs)
	}
}

func TestHelpSetsTheResearchersFlagsApart(t *testing.T) {
	all := []string{"--policy ", "--horizon ", "--constants ", "--class ", "--param ", "--variance "}
	for command, flags := range map[string][]string{"evaluate": all, "train": all, "predict": {"--variance "}} {
		var out strings.Builder
		Run(t.Context(), []string{command, "--help"}, strings.NewReader(""), &out, &out)
		_, listed, _ := strings.Cut(out.String(), "\nFlags:\n")
		everyday, research, _ := strings.Cut(listed, "\nFlags for researchers:\n")
		for _, flag := range flags {
			if strings.Contains(everyday, "  "+flag) || !strings.Contains(research, flag) {
				t.Errorf("%s: %sis not set apart in\n%s", command, flag, &out)
			}
		}
		if !strings.Contains(everyday, "--reward ") {
			t.Errorf("%s: --reward is not among the everyday flags", command)
		}
	}
}
