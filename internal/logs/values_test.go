package logs

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
)

func TestEveryCompressionIsRead(t *testing.T) {
	const text, inBzip2 = "action,reward\na,1\n", "425a68393141592653599c19ed9500000359800010000420002e21948020002220f221bd50806801ed71b815c00aacf8bb9229c28484e0cf6ca8"
	packed, _ := hex.DecodeString(inBzip2)
	files := []string{string(packed)}
	for _, open := range []func(io.Writer) (io.WriteCloser, error){
		func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
		func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) },
		func(w io.Writer) (io.WriteCloser, error) { return lz4.NewWriter(w), nil },
	} {
		var file bytes.Buffer
		w, _ := open(&file)
		if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
		files = append(files, file.String())
	}
	for _, file := range files {
		expectEvents(t, file, Options{}, "[] a[] p=0 r=1\n")
		if _, _, err := readEvents(t, file[:len(file)-12], Options{}); err == nil {
			t.Errorf("%.4q was read, though it is cut short", file)
		}
	}
}

func TestEveryWayToListActions(t *testing.T) {
	type row struct {
		Actions []string `parquet:"actions,list"`
		Action  string   `parquet:"action"`
		Reward  float64  `parquet:"reward"`
	}
	files := []string{asParquet(t, []row{{[]string{"none", "free ship"}, "free ship", 1}})}
	for _, listed := range []string{`["none","free ship"]`, `"none|free ship"`} {
		files = append(files, `{"actions":`+listed+`,"chosen":1,"reward":1}`)
	}
	for _, cell := range []string{
		`none|free ship`, `none | free ship | none`, `["none","free ship"]`, `[{"id":"none"},{"id":"free ship"}]`,
		`['none', 'free ship']`, `['none' 'free ship']`, `[none, free ship]`, `{none,"free ship"}`,
	} {
		files = append(files, "Actions,action,reward\n\""+strings.ReplaceAll(cell, `"`, `""`)+"\",free ship,1\n")
	}
	for _, file := range files {
		for _, options := range []Options{{}, {ContextsOnly: true}} {
			events, _, err := readEvents(t, file, options)
			if err != nil || len(events[0].Actions) != 2 || events[0].Actions[0].ID != "none" || events[0].Actions[1].ID != "free ship" ||
				len(events[0].Context.Items()) > 0 || !options.ContextsOnly && events[0].Chosen != 1 {
				t.Errorf("%.60q gave %+v, %v", file, events, err)
			}
		}
	}
	if events, _, err := readEvents(t, `{"may":[1,2]}`+"\n"+`{"context":{}}`, Options{Eligible: "may", ContextsOnly: true}); len(events) != 1 ||
		events[0].Actions[1].ID != "2" || err == nil || !strings.Contains(err.Error(), `line 2: it lists no action under the key "may"`) {
		t.Errorf("%+v, %v", events, err)
	}
	expectEvents(t, "actions,action,reward\n7,a,1\n", Options{}, "[actions:7] a[] p=0 r=1\n")
	for cell, want := range map[string]string{"": "lists no action", "[]": "lists no action", "b|c": `does not list the row's action, "a"`, "[[1]]": "no action's id"} {
		if _, _, err := readEvents(t, "may,action,reward\n"+cell+",a,1\n", Options{Eligible: "may"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", cell, err)
		}
	}
}

func TestDatesAsSpreadsheetsSpellThem(t *testing.T) {
	const want = "[day:86400] a[] p=0 r=1\n[day:1.0368e+06] a[] p=0 r=1\n"
	file := func(days string) string {
		return "day;action;reward\n" + strings.ReplaceAll(days, "|", ";a;1\n") + ";a;1\n"
	}
	for _, days := range []string{
		"1970-01-02|1970-01-13", "02/01/1970|13/01/1970", "1/2/1970|1/13/1970 12:00 AM", "2.1.1970|13.1.1970 00:00", "2-Jan-70|13-JAN-70", "Jan 2, 1970|Jan 13, 1970",
	} {
		expectEvents(t, file(days), Options{}, want)
	}
	doubtful := file(strings.Repeat("02/01/1970|", 60) + "03/01/1970")
	if events, warnings, err := readEvents(t, doubtful, Options{}); err != nil || events[0].Context.Map()["day"] != "02/01/1970" || !strings.Contains(warnings[0], "the day or the month first") {
		t.Errorf("%v, %q", err, warnings)
	}
	if _, _, err := readEvents(t, doubtful, Options{ContextsOnly: true}); err == nil || !strings.Contains(err.Error(), "could be 1970-01-02 or 1970-02-01") {
		t.Error(err)
	}
}

func TestUsualNamesOfTheProbability(t *testing.T) {
	for _, name := range []string{"propensity", "Propensity Score", "pscore", "prob", "action_prob", "logging_probability"} {
		expectEvents(t, name+",action,reward\n0.5,a,1\n", Options{}, "[] a[] p=0.5 r=1\n")
		expectEvents(t, name+",action,reward\n0.5,a,1\n", Options{Ignore: []string{name}}, "[] a[] p=0 r=1\n")
	}
	expectEvents(t, "churn_probability,action,reward\n0.5,a,1\n", Options{}, "[churn_probability:0.5] a[] p=0 r=1\n")
}

func TestAVersionedTableIsRefusedFromWithin(t *testing.T) {
	for marker, want := range map[string]string{"_delta_log/0.json": "delta_scan", "metadata/v1.metadata.json": "iceberg_scan", ".hoodie/x": "Hudi"} {
		root := writeTree(t, map[string]string{marker: "{}", "data/day=1/a.csv": cleanCSV})
		for _, path := range []string{"", "data", "data/day=1", "data/day=1/a.csv"} {
			if _, _, err := readPaths(t, Options{}, filepath.Join(root, path)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s, %q: %v", marker, path, err)
			}
		}
	}
}

func TestNULLInAFolderIsTextUnlessAmongNumbers(t *testing.T) {
	const row = "action,reward\na,1\n"
	_, events, err := readPaths(t, Options{}, writeTree(t, map[string]string{"n=1/name=ANN/a.csv": row, "n=NULL/name=NULL/a.csv": row}))
	if want := "[n:1 name=ANN:1] a[] p=0 r=1\n[name=NULL:1] a[] p=0 r=1\n"; err != nil || show(events) != want {
		t.Errorf("%v: %s", err, show(events))
	}
}

// The footer says that the first group's last column runs on into the second group.
func TestAChunkEndsWithItsValues(t *testing.T) {
	type row struct {
		Action int64   `parquet:"action"`
		Reward float64 `parquet:"reward"`
	}
	sound := asParquet(t, []row{{1, 10}, {2, 20}}, parquet.MaxRowsPerRowGroup(1))
	file, err := parquet.OpenFile(strings.NewReader(sound), int64(len(sound)))
	if err != nil {
		t.Fatal(err)
	}
	groups := file.Metadata().RowGroups
	groups[0].Columns[1].MetaData.TotalCompressedSize += groups[1].Columns[0].MetaData.TotalCompressedSize
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), file.Metadata())
	if err != nil {
		t.Fatal(err)
	}
	end := len(sound) - 8 - int(binary.LittleEndian.Uint32([]byte(sound[len(sound)-8:])))
	stale := sound[:end] + string(binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))) + "PAR1"
	expectEvents(t, stale, Options{}, "[] 1[] p=0 r=10\n[] 2[] p=0 r=20\n")
}
