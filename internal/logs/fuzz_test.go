package logs

import (
	"regexp"
	"testing"

	"github.com/ballast-bandits/ballast"
)

// repeatMark is what DSJSON adds to a repeated id, except for training.
var repeatMark = regexp.MustCompile(`#\d+`)

// checkAnyInput requires that whatever is read from data is fit for a policy,
// and comes back from a spool unchanged.
func checkAnyInput(t *testing.T, data []byte, format string) {
	for _, contextsOnly := range []bool{false, true} {
		events, _, _ := readEvents(t, string(data), Options{Format: format, SkipBad: true, ContextsOnly: contextsOnly})
		for _, e := range events {
			if e.Actions != nil {
				if err := ballast.Validate(e.Context, e.Actions); err != nil {
					t.Fatal(err)
				}
			}
			if err := e.Outcome().Validate(); !contextsOnly && (err != nil || !(e.Probability >= 0 && e.Probability < 1.01)) {
				t.Fatalf("%+v: %v", e, err)
			}
		}
		if !contextsOnly {
			if chosen, _, _ := readEvents(t, string(data), Options{Format: format, SkipBad: true, ChosenOnly: true}); repeatMark.ReplaceAllString(show(chosen), "") != repeatMark.ReplaceAllString(show(events), "") {
				t.Fatalf("with the chosen actions only:\n%s\nwith all:\n%s", show(chosen), show(events))
			}
			if got, want := show(replayed(t, NewSpool(), events)), show(events); got != want {
				t.Fatalf("spooled:\n%s\nread:\n%s", got, want)
			}
		}
	}
	rows, _ := readRows(string(data), Options{})
	for _, row := range rows {
		for i := range row.Actions {
			if err := row.Outcome(i).Validate(); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func fuzzFormat(f *testing.F, format string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkAnyInput(t, data, format) })
}

func FuzzCSV(f *testing.F) {
	fuzzFormat(f, formatCSV, cleanCSV, cleanTableCSV, "Title;;\r\nx;Action;Reward\r\n1.234,5;\"a;b\";-1,5e3\r\n", "reward:a\tvariance:a\tmean:a\n1\t2\t3\n")
}

func FuzzJSONLines(f *testing.F) { fuzzFormat(f, formatJSONLines, cleanJSON, cleanTableJSON) }

func FuzzDSJSON(f *testing.F) { fuzzFormat(f, formatDSJSON, personalizerLog) }

// Run it with -fuzzminimizetime 5x, or nearly all the time goes on shrinking inputs.
func FuzzParquet(f *testing.F) { fuzzFormat(f, formatParquet, sampleParquet(f)) }

func FuzzVW(f *testing.F) {
	fuzzFormat(f, "", "1:2:0.5 3 'tag|U:2 a b:0.5 c:x :3 | d\n", "shared |U x:1\n|A a\n0:1:0.5 |A b\n|\n\n| c\n")
}
