package sim

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

func TestAnExperimentLogsOneUniformChoiceOfEachRound(t *testing.T) {
	scenario, _ := FindScenario("latency")
	scenario.Rounds = 1200
	var lines, table bytes.Buffer
	if err := scenario.WriteLog(t.Context(), &lines, 3); err != nil {
		t.Fatal(err)
	}
	if err := scenario.WriteCSVLog(t.Context(), &table, 3); err != nil {
		t.Fatal(err)
	}
	records, err := csv.NewReader(&table).ReadAll()
	if err != nil || len(records) != scenario.Rounds+1 || !slices.Equal(records[0], []string{"kilobytes", "region", "action", "probability", "reward"}) {
		t.Fatalf("%d records, %v", len(records), err)
	}
	decoder, rounds, plays := json.NewDecoder(&lines), scenario.Open(3), make([]int, 6)
	for _, record := range records[1:] {
		var line logged
		if err := decoder.Decode(&line); err != nil {
			t.Fatal(err)
		}
		row, _ := rounds.Next()
		context, cost := row.Context.Map(), row.Rewards[line.Chosen]
		want := fmt.Sprint([]any{context["kilobytes"], context["region"], row.Actions[line.Chosen].ID, 1.0 / 6, cost})
		if fmt.Sprint(record) != want || line.Reward != cost || line.Probability != 1.0/6 || fmt.Sprint(line.Context) != fmt.Sprint(context) {
			t.Fatalf("logged %v and %+v, want %s", record, line, want)
		}
		plays[line.Chosen]++
	}
	if slices.Min(plays) < 150 || slices.Max(plays) > 250 {
		t.Errorf("the actions were played %v times", plays)
	}
}
