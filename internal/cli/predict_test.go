package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// trainSides writes the model "m", for which the action named by "side" is best.
func trainSides(t *testing.T, flags string) {
	t.Helper()
	t.Chdir(t.TempDir())
	random, log := rand.New(rand.NewPCG(1, 2)), "id,age,side,action,reward\n"
	for i := range 600 {
		sides, side, action := []string{"left", "right"}, random.IntN(2), random.IntN(2)
		log += fmt.Sprintf("%d,%d,%s,%s,%.2f\n", i, random.IntN(60), sides[side], sides[action], 5*float64(1-side^action)+random.NormFloat64())
	}
	if stdout, _ := onLog(t, 0, log, "train - --out m --ignore id "+flags); strings.Contains(stdout, "too little") {
		t.Fatal(stdout)
	}
}
func TestPredictScoresAndKeeps(t *testing.T) {
	trainSides(t, "")
	const visitors = "id,action,age,side\n007,=old,30,left\n"
	stdout, stderr := onLog(t, 0, visitors, "predict --model m - --greedy --scores --keep id,action")
	header, row, _ := strings.Cut(stdout, "\n")
	if want := "id,input:action,line,index,action,probability,probability:left,probability:right,estimate:left,estimate:right,low:left,low:right,high:left,high:right," +
		"lift:left,lift:right,lift_low:left,lift_low:right,lift_high:left,lift_high:right,baseline"; header != want || stderr != "" {
		t.Errorf("%s%s", stdout, stderr)
	}
	stdout, _ = onLog(t, 0, visitors, "predict --model m - --greedy --scores --keep id --json")
	var line struct {
		ID                     string
		Estimates, Lows, Highs []float64
	}
	if err := json.Unmarshal([]byte(stdout), &line); err != nil || line.ID != "007" {
		t.Fatalf("%v: %s", err, stdout)
	}
	for i, mean := range []float64{5, 0} {
		if estimate := line.Estimates[i]; math.Abs(estimate-mean) > 0.5 || line.Lows[i] >= estimate || line.Highs[i] <= estimate || line.Highs[i]-line.Lows[i] > 2 {
			t.Errorf("action %d: %s", i, stdout)
		}
	}
	if want := fmt.Sprint("007,'=old,2,0,left,1,1,0,", line.Estimates[0]); !strings.HasPrefix(row, want) {
		t.Errorf("the row is %s, want %s", row, want)
	}
}
func TestScoresWithoutIntervalsAreNull(t *testing.T) {
	trainSides(t, "--policy linucb")
	stdout, stderr := onLog(t, 0, "side\nleft\n", "predict --model m - --scores --json --actions left,right")
	if !strings.Contains(stdout, `"lows":[null,null]`) || !strings.Contains(stderr, "no intervals") {
		t.Errorf("%s%s", stdout, stderr)
	}
}
func TestPredictWritesParquet(t *testing.T) {
	trainSides(t, "")
	type decision struct {
		File          string    `parquet:"file,optional"`
		ID            *string   `parquet:"id,optional"`
		Line          int       `parquet:"line"`
		Action        string    `parquet:"action,optional"`
		Probabilities []float64 `parquet:"probabilities,list"`
	}
	for name, line := range map[string]string{"a.jsonl": `"id":12345678901234567890,"context":{"side":"left"}`, "b.jsonl": `"context":{"side":"right"}`} {
		if err := os.WriteFile(name, []byte(`{"actions":["left","right"],`+line+"}"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	onLog(t, 0, "", "predict --model m a.jsonl b.jsonl --greedy --keep id --out out.parquet")
	got, err := parquet.ReadFile[decision]("out.parquet")
	want := []decision{{"a.jsonl", new("12345678901234567890"), 1, "left", []float64{1, 0}}, {"b.jsonl", nil, 1, "right", []float64{0, 1}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v: %+v", err, got)
	}
}
func TestPredictNamesMissingFeatures(t *testing.T) {
	trainSides(t, "")
	for visitors, want := range map[string]string{
		"age,side\n30,left\n":         "",
		"age,side\n,left\n40,right\n": "",
		"age\n30\n":                   `without them: "side".`,
		`{"context":{"side":"left"}}`: `without them: "age".`,
	} {
		if _, stderr := onLog(t, 0, visitors, "predict --model m - --ignore id"); !strings.Contains(stderr, want) || (want == "") != (stderr == "") {
			t.Errorf("%q gave %q", visitors, stderr)
		}
	}
}
func TestAModelThatKnowsNothingSaysSo(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, log := range []string{"1:4:0.5 | sun\n2:-4:0.5 | sun\n1:-4:0.5 | rain\n2:4:0.5 | rain\n", strings.Repeat("1:0:0.5 | sun\n2:0:0.5 | sun\n", 200)} {
		trained, _ := onLog(t, 0, log, "train - --out m")
		if _, predicted := onLog(t, 0, "| sun\n", "predict --model m -"); !strings.Contains(trained, "too little") || !strings.Contains(predicted, "too little") {
			t.Errorf("%s%s", trained, predicted)
		}
	}
}

func TestPredictDrawsAfreshUnlessSeeded(t *testing.T) {
	trainSides(t, "--min-exploration 1")
	visitors := "side\n" + strings.Repeat("left\n", 64)
	for flags, repeats := range map[string]bool{"": false, "--seed=0": true} {
		first, _ := onLog(t, 0, visitors, "predict --model m - "+flags)
		if second, _ := onLog(t, 0, visitors, "predict --model m - "+flags); (first == second) != repeats {
			t.Errorf("with %q, two runs agree: %t", flags, !repeats)
		}
	}
}
