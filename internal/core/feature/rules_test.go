package feature

import (
	"reflect"
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	const day = 1769817600 // 31 January 2026
	for text, want := range map[string]float64{
		"2026-01-31": day, "2026/01/31": day, "2026-01": day - 30*86400, "2026Q1": day - 30*86400,
		"2026-01-31 09:30": day + 34200, "2026-01-31T09:30:15.25Z": day + 34215.25, "2026-01-31 09:30:00 UTC": day + 34200,
		"2026-01-31T10:30:00+01:00": day + 34200, "2026-01-31 04:00:00-0530": day + 34200, "2026-01-31 10:30:00+01": day + 34200,
		"31.1.2026": day, "31-JAN-26": day, "31 January 2026 09:30": day + 34200, "Jan 31, 2026 9:30 AM": day + 34200, "2026/1/31": day,
		"9:30": 34200, "09:30:15.5": 34215.5, "100:00:00": 360000, "-00:01:30": -90,
		"3 days": 259200, "1 day, 2:00:00": 93600, "1 days 02:00:00": 93600, "-1 days +23:00:00": -3600,
		"P1DT2H": 93600, "PT1.5S": 1.5, "P0DT1H30M0S": 5400,
	} {
		if got, ok := ParseTime(text); !ok || got != want {
			t.Errorf("%q is %v, %t; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{
		"", "5+", "45-54", "25-34K", "94107", "94107-1234", "2026-13", "2026Q5", "1234-05", "2026-02-30", "2026-01-31x", "2026-01-31 25:00",
		"2026-01-31 ", "16:9", "1:75", "3-5 days", "2 days ago", "P1M", "P100", "PTS", "PT", "---", "555-12-3456", "1:00:1e1", "10.0.0.1:80",
		"1.2.10", "02/01/2026", "Washington, DC", "Flat 12, 2026 Main St", "12 red 34",
	} {
		if got, ok := ParseTime(text); ok {
			t.Errorf("%q is taken for %v seconds", text, got)
		}
	}
}

func TestRulesGiveValuesTheirMeaning(t *testing.T) {
	codes := new(Rules)
	codes.SetCategorical("x")
	moment := time.Date(1970, 1, 2, 1, 0, 0, 0, time.FixedZone("", 3600))
	for _, c := range []struct {
		rules       *Rules
		given, want values
	}{
		{nil, values{"x": "1970-01-02", "y": "DE"}, values{"x": 86400.0, "y": "DE"}},
		{nil, values{"x=1970-01-02": 1}, values{"x": 86400.0}},
		{nil, values{"x": moment, "y": time.Minute}, values{"x": 86400.0, "y": 60.0}},
		{nil, values{"x": []time.Time{moment}}, values{"x.0": 86400.0}},
		{nil, values{"x": "7", "y": 7}, values{"x": "7", "y": 7.0}},
		{codes, values{"x": 7, "y": 7}, values{"x": "7", "y": 7.0}},
		{codes, values{"x": "1970-01-02"}, values{"x": "86400"}},
		{&Rules{former: true}, values{"x": "1970-01-02", "y": time.Second}, values{"x": "1970-01-02", "y": 1e9}},
	} {
		once, err := c.rules.Freeze(c.given)
		if err != nil {
			t.Fatal(err)
		}
		twice, _ := c.rules.Freeze(once)
		read, _ := Freeze(c.rules.Read(c.given))
		for _, got := range []*Set{once, twice, read} {
			if !reflect.DeepEqual(values(got.Map()), c.want) {
				t.Errorf("%v means %v, want %v", c.given, got.Map(), c.want)
			}
		}
	}
}

func TestACloneHoldsTimesAsSeconds(t *testing.T) {
	got := Clone(values{"at": time.Unix(90, 0), "waits": []time.Duration{time.Minute}})
	if want := (map[string]any{"at": 90.0, "waits": []any{60.0}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
