package logs

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ballast-bandits/ballast"
	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/event"
	"github.com/ballast-bandits/ballast/internal/logs/source"
)

const (
	cleanCSV = "age,city,member,action,probability,reward\n" +
		"1234.5,Köln,true,a,0.5,1.25\n" +
		",Oslo,false,b,0.25,-3\n"
	cleanJSON = `{"context":{"age":1234.5,"city":"Köln","member":true},"actions":[{"id":"a"},{"id":"b"}],"chosen":0,"probability":0.5,"reward":1.25}
{"context":{"city":"Oslo","member":false},"actions":[{"id":"a"},{"id":"b"}],"chosen":1,"probability":0.25,"reward":-3}
`
	cleanEvents = "[age:1234.5 city=Köln:1 member:1] a[] p=0.5 r=1.25\n[city=Oslo:1] b[] p=0.25 r=-3\n"

	cleanTableCSV  = "x,reward:a,reward:b\n0.5,1.5,-2\n1,0,3\n"
	cleanTableJSON = `{"context":{"x":0.5},"actions":[{"id":"a","reward":1.5},{"id":"b","reward":-2}]}
{"context":{"x":1},"actions":[{"id":"a","reward":0},{"id":"b","reward":3}]}
`
	personalizerLog = `{"_label_cost":-2,"_label_probability":0.8,"_labelIndex":1,"a":[2,1],"c":{"FromUrl":[{"user":{"age":30,"_note":"x"}},{"tag":"p","_text":"hi hi"},{"tag":"q"}],` +
		`"_multi":[{"_tag":"tea","i":{"constant":1,"id":"tea"},"j":[]},{"_tag":"ale","i":{"constant":1,"id":"ale"},"j":[{"cold":true},{"size":0.5}]}]},"p":[0.8,0.2],"pdrop":0.75}`
)

func readEvents(t *testing.T, text string, options Options) (events []Event, warnings []string, err error) {
	options.Stdin = strings.NewReader(text)
	log, err := Open([]string{"-"}, options)
	if err != nil {
		return nil, nil, err
	}
	defer log.Close()
	if err = log.Each(t.Context(), func(e *Event) error { events = append(events, *e); return nil }); err != nil {
		return events, nil, err
	}
	return events, log.Warnings(), nil
}

func readRows(text string, options Options) (rows []Row, err error) {
	options.Stdin = strings.NewReader(text)
	table, err := OpenTable("-", options)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	for {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		rows = append(rows, row)
	}
}

func labels(source feature.Source) []string {
	items, _ := new(feature.Builder).Flatten(source)
	var all []string
	for _, item := range items {
		all = append(all, fmt.Sprintf("%s:%v", item.Label(), item.Value))
	}
	slices.Sort(all)
	return all
}

func show(events []Event) string {
	var text strings.Builder
	for _, e := range events {
		fmt.Fprintf(&text, "%v %s%v p=%v r=%v\n", labels(e.Context), e.Action.ID, labels(e.Action.Features), e.Probability, e.Reward)
	}
	return text.String()
}

func expectEvents(t *testing.T, text string, options Options, want string) (events []Event, warnings string) {
	t.Helper()
	events, all, err := readEvents(t, text, options)
	if got := show(events); err != nil || got != want {
		t.Fatalf("%q gave %v and\n%swant\n%s", text, err, got, want)
	}
	return events, strings.Join(all, "\n")
}

func zipped(text string) string {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return buffer.String()
}

// variants returns a file as various programs would save it.
func variants(text string) []string {
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	all := []string{
		text, zipped(text), "\ufeff" + text, utf16(unicode.BigEndian, text), strings.TrimSpace(text), "Results, May 2026\n\n" + text,
		replace("\n", "\r\n"), replace("\n", "\r"), replace("\n", "\n\n \n"), replace(",", ", "), replace("action", "ACTION", "reward", "Reward"),
	}
	if text[0] == '{' {
		return append(all, replace(`{"city"`, `{"age":NaN,"city"`))
	}
	german := replace(",", ";", ".", ",")
	return append(all, german, "sep=;\n"+german, "Report;;\n;;\n"+german+";;\n", "The \"May\" test\n"+text,
		utf16(unicode.LittleEndian, replace(",", "\t", ".", ",", "\n", "\r\n")), replace(",", "|"), replace("\n", ",\n"),
		`"`+strings.TrimSuffix(replace(",", `","`, ".", ",", "\n", "\"\n\""), `"`),
		strings.Replace(german, "1234,5", "1.234,5", 1), replace("1234.5", `"1,234.5"`), replace("true", "TRUE", "\n,", "\nNA,"))
}

func TestLogsAsPeopleSaveThem(t *testing.T) {
	for _, text := range slices.Concat(variants(cleanCSV), variants(cleanJSON)) {
		expectEvents(t, text, Options{}, cleanEvents)
	}
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	for _, text := range slices.Concat(variants(cleanTableCSV), variants(cleanTableJSON)) {
		rows, err := readRows(text, Options{})
		got := ""
		for _, row := range rows {
			got += fmt.Sprint(labels(row.Context), row.Actions, row.Rewards)
		}
		if want := "[x:0.5] [{a map[]} {b map[]}] [1.5 -2][x:1] [{a map[]} {b map[]}] [0 3]"; err != nil || got != want {
			t.Errorf("%q gave %v, %s", text, err, got)
		}
	}
}

func TestTableVarianceMeanAndCodes(t *testing.T) {
	for _, text := range []string{
		"zip,reward:a,reward:b,variance:a,mean:a,mean:b\n94107.0,1,2,4,5,6\n",
		`{"context":{"zip":94107},"actions":[{"id":"a","reward":1,"variance":4,"mean":5},{"id":"b","reward":2,"mean":6}]}`,
	} {
		rows, err := readRows(text, Options{Categorical: []string{"zip"}})
		if err != nil {
			t.Fatal(err)
		}
		row := rows[0]
		if got := fmt.Sprint(labels(row.Context), *row.Outcome(0).Variance, row.Outcome(1).Variance, row.Means); got != "[zip=94107:1] 4 <nil> [5 6]" {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	const offer = `{"actions":[{"id":"a"}],`
	for text, want := range map[string]string{
		"":                                                    "it is empty",
		"action,reward\n":                                     "no usable rows",
		"arm,spend\na,1\n":                                    `give --action one of the columns found: "arm", "spend"`,
		"action,reward,reward\na,1,2\n":                       `more than one column is named "reward"`,
		"Title\n\naction,reward\na,1\nb,$2\n":                 `line 5, column "reward": "$2" is not a number`,
		"action,reward\na,\n":                                 `line 2, column "reward": it has no value`,
		"action,reward\na,1e101\n":                            "not a finite number",
		"action,reward\na,1,5\n":                              "line 2: the header has 2 cells and this row has 3",
		"action,reward\na,\"1,234\"\n":                        "could be 1.234 or 1234",
		"action;reward\na;1.200\nb;850\n":                     "could be 1.2 or 1200",
		`{"action":"a","reward":1}`:                           `needs the keys "actions"`,
		"action;reward\na;1,5\nb;2.5\n":                       "decimal mark",
		"action,reward\n\"a,1\nb,2\n":                         "line 2: a quote opens",
		"action,reward,probability\na,1,50\n":                 "50 is not a probability",
		"x,action,reward\n1,a,1\n2,a,1\noops,a,1\n":           `line 4, column "x"`,
		"action,reward\na,1\nb,2\nTotal,3\n":                  "line 4, the last, is a row of totals",
		"\ufeffaction,reward\nK\xf6ln,1\n":                    "line 2: it is not text in UTF-8",
		"action,reward\nK\xf6ln,1\n":                          "line 2: it is not text in UTF-8",
		zipped(cleanCSV)[:40]:                                 "cut short",
		cleanTableCSV:                                         "ballast simulate",
		`[{"a":1}]`:                                           "one JSON array",
		offer + `"chosen":1,"reward":1}`:                      "from 0 to 0",
		offer + `"chosen":0}`:                                 `no "reward"`,
		offer + `"chosen":0,"reward":"1"}`:                    `"reward": expected a number at character 45`,
		`{"context":` + strings.Repeat(`{"a":`, 1000):         "nested more than 16 deep",
		`{"a":"` + strings.Repeat("x", source.MaxLine) + `"}`: "limit of 16 MiB",
		"1:2:1.5 | a\n":                                       "not a probability",
		"shared | a\n0:1:0.5 | b\n0:1:0.5 | c\n":              "line 3: the event has a second label",
		"ccb shared | a\n":                                    "slates",
		"0:-1:0.5| a\n":                                       "touches the bar",
		`{"c":{"_multi":[],"_slots":[]}}`:                     `"_slots"`,
	} {
		if _, _, err := readEvents(t, text, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v, want %q", text, err, want)
		}
	}
}

func TestSkipBad(t *testing.T) {
	for _, text := range []string{"action,reward,probability\n1,x,1\n1,2,1\n1\n", "1:x:1 |\n1:-2:1 |\n1:1:7 |\n"} {
		if _, warnings := expectEvents(t, text, Options{SkipBad: true}, "[] 1[] p=1 r=2\n"); !strings.Contains(warnings, "skipped: 2") {
			t.Errorf("the warnings are %q", warnings)
		}
	}
	expectEvents(t, "shared | s\n0:x:1 | a\n0:5:1 | b\n\n| a\n0:1:1 | b\n", Options{SkipBad: true}, "[] [b:1] p=1 r=-1\n")
}

func TestOneSetOfFeatureRules(t *testing.T) {
	const context = "[U.country=DE:1 U.v.0:3 U.x:1] "
	expectEvents(t, "1:-2:0.5 |U x:1 country=DE |U.v:2 :1.5\n2 | unlabelled\n1:-2:0.5 'tag|U x country:DE v.0:3", Options{}, strings.Repeat(context+"1[] p=0.5 r=2\n", 2))
	expectEvents(t, "shared |U x country=DE v.0:3\n|A a\n7:-2:0.5 |A b\n\n", Options{}, context+"[A.b:1] p=0.5 r=2\n")
	nested := `"U":{"x":1,"country":"DE","v":[3],"no":false,"none":null}`
	expectEvents(t, `{"context":{`+nested+`},"actions":[{"features":{"A":{"b":1}}}],"chosen":0,"probabilities":[0.5],"reward":2}`, Options{}, context+"[A.b:1] p=0.5 r=2\n")
	expectEvents(t, `{"_label_cost":-2,"_labelIndex":1,"a":[2,1],"p":[0.5,0.1],"c":{`+nested+`,"_multi":[{},{"A":{"b":true}}]}}`, Options{}, context+"[A.b:1] p=0.5 r=2\n")
}

func TestSelectingTheContext(t *testing.T) {
	for _, text := range []string{cleanCSV, cleanJSON} {
		options := Options{Context: []string{"age", "member"}, Ignore: []string{"MEMBER"}, Categorical: []string{"age"}, Cluster: "city"}
		events, _ := expectEvents(t, text, options, "[age=1234.5:1] a[] p=0.5 r=1.25\n[] b[] p=0.25 r=-3\n")
		if events[0].Cluster == 0 || events[0].Cluster == events[1].Cluster {
			t.Errorf("the clusters are %d and %d", events[0].Cluster, events[1].Cluster)
		}
		if _, _, err := readEvents(t, text, Options{Ignore: []string{"typo"}}); err == nil {
			t.Error("an unknown name was accepted")
		}
	}
}

func TestPersonalizerLogMatchesItsRequest(t *testing.T) {
	events, _ := expectEvents(t, "a comment\n"+personalizerLog+"\n"+`{"_skipLearn":true,`+personalizerLog[1:], Options{},
		"[hi:2 tag=p:1 tag=q:1 user.age:30] ale[cold:1 size:0.5] p=0.8 r=2\n")
	var objects []map[string]any
	if err := json.Unmarshal([]byte(`[{"user":{"age":30,"_note":"x"}},{"tag":"p","_text":"hi hi"},{"tag":"q"}]`), &objects); err != nil {
		t.Fatal(err)
	}
	live, err := PersonalizerFeatures(objects)
	if err != nil || !slices.Equal(labels(live), labels(events[0].Context)) || events[0].Weight != 4 {
		t.Errorf("the request gives %v, %v; the weight is %v", live, err, events[0].Weight)
	}
}

func TestRecordsAreReadBack(t *testing.T) {
	record := event.Line{ID: "d1", Unit: "u", Actions: ballast.Actions("a"), Probability: 1, Reward: new(2.0), ModelVersion: 3, Status: event.Defaulted, LateRewards: []event.Received{{Value: 9}}}
	kept, _ := json.Marshal(record)
	record.Reward, record.Status, record.LateRewards = nil, event.Dropped, nil
	dropped, _ := json.Marshal(record)
	events, warnings := expectEvents(t, fmt.Sprintf("%s\n%s\n", kept, dropped), Options{Cluster: "unit"}, "[] a[] p=1 r=9\n")
	if events[0].Cluster == 0 || strings.Contains(warnings, "ignored") {
		t.Errorf("cluster %d, warnings %q", events[0].Cluster, warnings)
	}
}

func TestIDsAndLeaksAreNoticed(t *testing.T) {
	var text strings.Builder
	text.WriteString("row,token,age,visited,action,reward\n")
	for i := range 30000 {
		random := feature.Mix(uint64(i))
		visited := random % 4 / 3
		fmt.Fprintf(&text, "%d,t%d,%d,%d,a,%d\n", i, random, random>>8%70, visited, visited*(random>>20%2)*(random>>30%100))
	}
	_, warnings, err := readEvents(t, text.String(), Options{})
	if err != nil || len(warnings) != 2 || !strings.Contains(warnings[1], `: "row", "token".`) || !strings.Contains(warnings[0], `: "visited".`) {
		t.Errorf("%v, %q", err, warnings)
	}
}

func TestTwoSpellingsOfAnActionAreNoticed(t *testing.T) {
	for pair, want := range map[[2]string]int{{"mail", "Mail."}: 1, {"caf\u00e9", "cafe\u0301"}: 1, {"1", "1.0"}: 1, {"1", "10"}: 0, {"a+", "a-"}: 0} {
		_, warnings, err := readEvents(t, fmt.Sprintf("action,reward\n%s,1\n%s,2\n%[1]s,3\n", pair[0], pair[1]), Options{})
		if err != nil || len(warnings) != want {
			t.Errorf("%q: %v, %q", pair, err, warnings)
		}
	}
}

func TestTwoSpellingsOfACategoryAreNoticed(t *testing.T) {
	for pair, want := range map[[2]string]int{{"Paris", "PARIS"}: 1, {"Paris", "Paris."}: 1, {"K\u00f6ln", "Ko\u0308ln"}: 1, {"Paris", "Parma"}: 0} {
		for _, format := range []string{
			"city,other,action,reward\n%s,%[2]s,a,1\n%[2]s,%[2]s,a,2\n",
			"1:1:1 | city=%s\n1:1:1 | city=%s\n",
			`{"context":{"city":%q},"actions":["a"],"chosen":0,"reward":1}` + "\n" + `{"context":{"city":%q},"actions":["a"],"chosen":0,"reward":1}`,
		} {
			_, warnings, err := readEvents(t, fmt.Sprintf(format, pair[0], pair[1]), Options{})
			if err != nil || len(warnings) != want || want > 0 && !strings.Contains(warnings[0], `of "city"`) {
				t.Errorf("%q: %v, %q", pair, err, warnings)
			}
		}
	}
}

func TestNumbersAmongTextAreNoticed(t *testing.T) {
	line := func(age string) string {
		return `{"context":{"age":` + age + `},"actions":["a"],"chosen":0,"reward":1}` + "\n"
	}
	for odd, want := range map[string]int{`"41"`: 1, `"n/a"`: 1, "null": 0} {
		_, warnings, err := readEvents(t, strings.Repeat(line("30"), 60)+line(odd), Options{})
		if err != nil || len(warnings) != want || want > 0 && !strings.Contains(warnings[0], `two features: "age"`) {
			t.Errorf("%s: %v, %q", odd, err, warnings)
		}
	}
}
