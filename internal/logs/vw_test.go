package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestLabelsAsVowpalWabbitReadsThem(t *testing.T) {
	for text, want := range map[string]string{
		"100\t2:-1:0.5 | x\n":                        "[x:1] 2[] p=0.5 r=1\n",
		"2:-1 | x\n1:3:0 | y\n":                      "[x:1] 2[] p=0 r=1\n",
		"1:7 02:-1:0.5 3:7 | x\n":                    "[x:1] 2[] p=0.5 r=1\n",
		"hats:-1:0.5 | x\n":                          "[x:1] hats[] p=0.5 r=1\n",
		"shared | x\n| a\nshoes:-1:0.5 | b\n":        "[x:1] [b:1] p=0.5 r=1\n",
		"7\tshared | x\n8\t| a\n9\t0:-1 | b\n":       "[x:1] [b:1] p=0 r=1\n",
		"12:00\t1:-1:0.5 | a\n12:01\t1:-1:0.5 | a\n": "[a:1] 1[] p=0.5 r=1\n[a:1] 1[] p=0.5 r=1\n",
	} {
		if events, _ := expectEvents(t, text, Options{}, want); strings.HasPrefix(text, "100") && events[0].Actions != nil {
			t.Errorf("the offer is %v", events[0].Actions)
		}
	}
}

func TestALineListsTheActionsThatItAllows(t *testing.T) {
	events, _, err := readEvents(t, "2 3 | u\n3 | u\n3:1:0.5 | u\n| u\n", Options{ContextsOnly: true})
	var offers []string
	for _, e := range events {
		offers = append(offers, fmt.Sprint(e.Actions))
	}
	if want := []string{"[{2 map[]} {3 map[]}]", "[{3 map[]}]", "[]", "[]"}; err != nil || !slices.Equal(offers, want) {
		t.Errorf("%v: %q", err, offers)
	}
}

func TestVowpalWabbitsOtherFormsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"slates shared 0.8 |U a\nslates action 0 |A b\nslates slot 0:0.9 |S c\n": "--slates",
		"ccb action | a\nccb slot 0:1:0.5,1:0.5 0,1 | b\n":                       "--ccb_explore_adf",
		"ca 185.1:0.65:6.2e-05 | a\n":                                            "--cats",
		"1:2:0.5\t| a\n":                                                         "before a tab",
		"1:2 2:3 | a\n":                                                          "which was chosen",
		"1:2:0.5:1 | a\n":                                                        "is not action:cost:probability",
	} {
		if _, _, err := readEvents(t, text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
	if _, warnings := expectEvents(t, "1:0:1 | a:2,5\n", Options{}, "[a=2,5:1] 1[] p=1 r=0\n"); !strings.Contains(warnings, "not a number") {
		t.Errorf("the warnings are %q", warnings)
	}
	expectEvents(t, "ca | action | reward\n1 | a | 2\n", Options{Format: formatCSV}, "[ca:1] a[] p=0 r=2\n")
	expectEvents(t, "age | action | reward\n1 | a | 2\n", Options{}, "[age:1] a[] p=0 r=2\n")
}

func TestDSJSONAsDeploymentsWriteIt(t *testing.T) {
	const offer = `"_multi":[{"_tag":"a"},{"_tag":"b"}]`
	const label = `"_label_cost":-2,"_label_probability":0.5,"_labelIndex":1`
	for _, text := range []string{
		`{"RewardValue":1,"EventId":"e0"}` + "\n{" + label + `,"c":{` + offer + `}}`,
		`{"_label_Cost":-2,"_label_PROBABILITY":0.5,"_labelindex":1,"c":{` + offer + `}}`,
		`{"c":{"_multi":[{"_tag":"a"},{"_tag":"b","_label":{"Action":1,"Cost":-2,"Probability":0.5}}]}}`,
		`{"c":{"_multi":[{"_tag":"a"},{"_tag":"b","_label":"0:-2:0.5"}]}}`,
		`{"c":{` + label + `,` + offer + `}}`,
		`{` + label + `,"c":{` + offer + `},"_original_label_cost":-2.000001}`,
	} {
		expectEvents(t, text, Options{}, "[] b[] p=0.5 r=2\n")
	}
	twice := `{` + label + `,"c":{"_multi":[{"_tag":"a"},{"_tag":"a"}]}}`
	expectEvents(t, twice, Options{ChosenOnly: true}, "[] a[] p=0.5 r=2\n")
	if _, warnings := expectEvents(t, twice, Options{}, "[] a#2[] p=0.5 r=2\n"); !strings.Contains(warnings, "more than once") {
		t.Errorf("the warnings are %q", warnings)
	}
	apprentice := `{` + label + `,"c":{` + offer + `},"_original_label_cost":0}`
	if _, _, err := readEvents(t, twice+"\n"+apprentice, Options{SkipBad: true}); err == nil || !strings.Contains(err.Error(), "line 2: \"_label_cost\" is not") {
		t.Errorf("Apprentice mode gave %v", err)
	}
}
