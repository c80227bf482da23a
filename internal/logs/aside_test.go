package logs

import (
	"fmt"
	"strings"
	"testing"
)

func TestCellsAreSetAside(t *testing.T) {
	const outcome = `"actions":["A"],"chosen":0,"probability":1,"reward":2`
	for _, text := range []string{
		"x,ID,mine:A,action,probability,reward\n1,007,0.25,A,1,2\n",
		"x;id;Mine:A;action;probability;reward\n1;007;0,25;A;1;2\n",
		`{"context":{"x":1},"id":"007","MINE:A":0.25,` + outcome + `}`,
		`{"context":{"x":1,"id":"007","mine":{"A":0.25}},` + outcome + `}`,
		`{"id":"007","_label_cost":-2,"_label_probability":1,"_labelIndex":0,"c":{"x":1,"FromUrl":[{"mine":{"A":0.25}}],"_multi":[{"_tag":"A"}]}}`,
	} {
		events, warnings := expectEvents(t, text, Options{Aside: []string{"id", "mine"}}, "[x:1] A[] p=1 r=2\n")
		if got := fmt.Sprint(replayed(t, NewSpool(), events)[0].Aside); got != "[{id 007} {mine:A 0.25}]" || warnings != "" {
			t.Errorf("%q gave %s and %q", text, got, warnings)
		}
		if _, _, err := readEvents(t, text, Options{Aside: []string{"typo"}}); err == nil {
			t.Errorf("%q has no typo", text)
		}
		expectEvents(t, text, Options{Aside: []string{"x"}, Context: []string{"x"}}, "[x:1] A[] p=1 r=2\n")
	}
	events, _ := expectEvents(t, "1:-2:1 | x rule=2\n", Options{Aside: []string{"rule"}}, "[x:1] 1[] p=1 r=2\n")
	if text, _ := events[0].Cell("rule"); text != "2" {
		t.Errorf("the cells are %v", events[0].Aside)
	}
}

func TestWhatAnExportSaysOfItsLines(t *testing.T) {
	var export strings.Builder
	for _, rest := range []string{
		`"reward":5,"frozen":false,"late_rewards":[{"value":-4},{"id":"r","value":0.5},{"value":900,"frozen":true}]`,
		`"reward":-1,"status":"defaulted","late_rewards":[{"value":2}]`,
		`"status":"dropped","late_rewards":[{"value":3}]`,
		`"reward":900,"frozen":true`, `"reward":900,"frozen":1.0`, `"reward":900,"undone":true`,
	} {
		fmt.Fprintf(&export, `{"actions":["a"],"chosen":0,%s}`+"\n", rest)
	}
	_, warnings := expectEvents(t, export.String(), Options{SkipLate: true}, "[] a[] p=0 r=5\n[] a[] p=0 r=-1\n")
	for _, want := range []string{"either: 2.", "rollback: 1.", "dropped: 1."} {
		if !strings.Contains(warnings, want) {
			t.Errorf("the warnings lack %q:\n%s", want, warnings)
		}
	}
	expectEvents(t, export.String(), Options{}, "[] a[] p=0 r=1.5\n[] a[] p=0 r=2\n[] a[] p=0 r=3\n")
	if events, _, err := readEvents(t, export.String(), Options{ContextsOnly: true}); err != nil || len(events) != 6 {
		t.Errorf("%d contexts, %v", len(events), err)
	}
}
