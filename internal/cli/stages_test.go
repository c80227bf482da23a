package cli

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const shardHeader = "unit,past,side,mine,action,reward,returned\n"

// shardRows has so many rows for each unit, together. Half of the rows repeat others in everything.
func shardRows(units, each int) (rows []string) {
	random := rand.New(rand.NewPCG(5, 6))
	for unit := range units {
		name, past, side, action := "", float64(1+random.IntN(4)), random.IntN(2), random.IntN(3)
		if each > 1 {
			name = fmt.Sprint("u", unit)
		}
		for range each {
			reward := float64(random.IntN(2)) * past * (1 + float64(action)/2) * math.Exp(random.NormFloat64())
			rows = append(rows, fmt.Sprintf("%s,%v,%d,%d,%d,%.3f,%d\n", name, past, side, side, action, reward, random.IntN(2)))
		}
	}
	return rows
}

// inStages fits on a sample, and returns what the merged shards give as JSON.
func inStages(t *testing.T, command string, sample []string, shards ...[]string) map[string]any {
	t.Helper()
	folder := t.TempDir()
	save := func(name, stdin, line string) string {
		stdout, _ := onLog(t, 0, stdin, command+" "+line)
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(stdout), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	fit := " --fit " + save("fit", shardHeader+strings.Join(sample, ""), fmt.Sprint("- --stage fit --rows ", len(slices.Concat(shards...))))
	for i, shard := range shards {
		save(fmt.Sprint("parts/", i), shardHeader+strings.Join(shard, ""), "- --stage accumulate"+fit)
	}
	return jsonOf[map[string]any](t, "", command+" "+save("all", "", filepath.Join(folder, "parts")+" --stage combine"+fit)+" --stage merge"+fit)
}

// differ returns where two documents differ by more than rounding. Lines are a shard's own.
func differ(path string, a, b any) (places []string) {
	switch a := a.(type) {
	case map[string]any:
		b, _ := b.(map[string]any)
		for key := range a {
			if !strings.HasSuffix(key, "line") && key != "warnings" {
				places = append(places, differ(path+"."+key, a[key], b[key])...)
			}
		}
		return places
	case []any:
		if b, _ := b.([]any); len(a) == len(b) {
			for i := range a {
				places = append(places, differ(fmt.Sprint(path, ".", i), a[i], b[i])...)
			}
			return places
		}
	case float64:
		if b, ok := b.(float64); ok && math.Abs(a-b) <= 1e-9*(1+math.Abs(a)) {
			return nil
		}
	}
	if reflect.DeepEqual(a, b) {
		return nil
	}
	return []string{fmt.Sprintf("%s: %v and %v", path, a, b)}
}

func TestShardsGiveWhatOneMachineDoes(t *testing.T) {
	const metrics = " --metrics reward/returned --guardrail returned<=+20% --against 0"
	for _, each := range []int{1, 3} {
		rows := shardRows(1800/each, each)
		for _, command := range []string{"evaluate --target mine" + metrics, "explain" + metrics, "plan" + metrics} {
			whole := jsonOf[map[string]any](t, shardHeader+strings.Join(rows, ""), command+" -")
			if places := differ("", whole, inStages(t, command, rows, rows[1500:], rows[:3], rows[3:1500])); places != nil {
				t.Errorf("%s, %d rows a unit: %q", command, each, places)
			}
		}
	}
}

func TestAFitOfASampleServesAnyShards(t *testing.T) {
	rows := shardRows(2400, 1)
	one, three := inStages(t, "evaluate", rows[:600], rows), inStages(t, "evaluate", rows[:600], rows[:100], rows[100:1900], rows[1900:])
	if places := differ("", one, three); places != nil || one["rows"] != 2400.0 {
		t.Errorf("%v rows: %q", one["rows"], places)
	}
	for _, policy := range three["policies"].([]any) {
		if p := policy.(map[string]any); (p["sample_rows"] == 600.0) != (p["name"] == "default") || !strings.Contains(fmt.Sprint(three["warnings"]), "only a sample of 600 rows") {
			t.Errorf("%v: %v", p, three["warnings"])
		}
	}
}

func TestPartsThatDoNotBelongTogetherAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := shardRows(100, 3)
	save := func(name, line string, rows []string) {
		stdout, _ := onLog(t, 0, shardHeader+strings.Join(rows, ""), "evaluate - "+line)
		if err := os.WriteFile(name, []byte(stdout), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	save("fit", "--stage fit", rows)
	save("other", "--stage fit", rows[:150])
	save("a", "--stage accumulate --fit fit", rows[:100])
	save("b", "--stage accumulate --fit fit", rows[100:])
	for line, want := range map[string]string{"--fit fit a b": "one cluster are in two shards", "--fit other a": "not made with this fit", "--fit a a": "not what a stage wrote"} {
		if _, stderr := onLog(t, 1, "", "evaluate --stage merge "+line); !strings.Contains(stderr, want) {
			t.Errorf("%s: %s", line, stderr)
		}
	}
}
