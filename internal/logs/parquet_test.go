package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func sampleParquet(t testing.TB) string {
	t.Helper()
	type user struct {
		Age *float64 `parquet:"age,optional"`
	}
	type row struct {
		User      user      `parquet:"user"`
		Tags      []string  `parquet:"tags,list"`
		Embedding []float32 `parquet:"v,list"`
		Action    int64     `parquet:"Action"`
		Reward    int64     `parquet:"reward,decimal(2:10)"`
		Index     int64     `parquet:"__index_level_0__"`
	}
	var file bytes.Buffer
	rows := []row{{user{new(30.0)}, []string{"p", "q"}, []float32{0.5, 2}, 1<<60 + 1, -125, 7}, {Action: 2}}
	if err := parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(1)); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestParquet(t *testing.T) {
	file := sampleParquet(t)
	for _, text := range []string{file, zipped(file)} {
		expectEvents(t, text, Options{}, "[tags=p:1 tags=q:1 user.age:30 v.0:0.5 v.1:2] 1152921504606846977[] p=0 r=-1.25\n[] 2[] p=0 r=0\n")
	}
	if _, _, err := readEvents(t, file[:len(file)-9], Options{}); err == nil || !strings.Contains(err.Error(), "damaged Parquet") {
		t.Errorf("a cut file gave %v", err)
	}
}

func asParquet[T any](t *testing.T, rows []T, options ...parquet.WriterOption) string {
	t.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// Rows of any nesting give the events that they give as JSON, wherever pages
// and row groups end.
func TestParquetNestsAsJSONDoes(t *testing.T) {
	type item struct {
		Price *float64 `parquet:"price,optional" json:"price"`
		Tags  []string `parquet:"tags,list" json:"tags"`
	}
	type row struct {
		Items  []item           `parquet:"items,list" json:"items"`
		Grid   [][]int32        `parquet:"grid,list" json:"grid"`
		Bare   []int32          `parquet:"bare" json:"bare"`
		ByName map[string]item  `parquet:"by" json:"by"`
		Counts map[string]int32 `parquet:"counts" json:"counts"`
		Last   *item            `parquet:"last,optional" json:"last"`
		Action string           `parquet:"action" json:"-"`
		Reward float64          `parquet:"reward" json:"-"`
	}
	random := rand.New(rand.NewPCG(1, 2))
	newItem := func() (it item) {
		if random.IntN(2) == 0 {
			it.Price = new(float64(random.IntN(100)))
		}
		it.Tags = []string{"p", "q", "r"}[random.IntN(4):]
		return it
	}
	var lines strings.Builder
	rows := make([]row, 700)
	for i := range rows {
		r := row{Action: "a", ByName: map[string]item{}, Counts: map[string]int32{}}
		for j := range random.IntN(4) {
			r.Items, r.Grid, r.Bare = append(r.Items, newItem()), append(r.Grid, []int32{1, 2}[random.IntN(3):]), append(r.Bare, random.Int32N(9))
			r.ByName[fmt.Sprint("k", j)], r.Counts[fmt.Sprint("k", random.IntN(5))] = newItem(), random.Int32N(9)
			r.Last = new(newItem())
		}
		context, _ := json.Marshal(r)
		fmt.Fprintf(&lines, `{"context":%s,"actions":["a"],"chosen":0,"reward":0}`+"\n", context)
		rows[i] = r
	}
	file := asParquet(t, rows, parquet.MaxRowsPerRowGroup(300), parquet.PageBufferSize(256))
	for _, options := range []Options{{}, {Ignore: []string{"counts", "last", "items.price", "by.k1"}}, {Context: []string{"counts.k2", "last"}, Categorical: []string{"counts"}}} {
		want, _, err := readEvents(t, lines.String(), options)
		if err != nil {
			t.Fatal(err)
		}
		expectEvents(t, file, options, show(want))
	}
}

func TestParquetFromPandas(t *testing.T) {
	type row struct {
		Action string `parquet:"action"`
		Reward int64  `parquet:"reward"`
		Zip    int64  `parquet:"zip"`
		User   int64  `parquet:"user"`
		Level  int64  `parquet:"__index_level_1__"`
	}
	file := asParquet(t, []row{{"a", 1500, 94107, 7, 8}}, parquet.KeyValueMetadata("pandas", `{"index_columns":["user",{"kind":"range"},"__index_level_1__"],`+
		`"columns":[{"field_name":"zip","pandas_type":"categorical"},{"field_name":"reward","numpy_type":"timedelta64[ms]"}]}`))
	expectEvents(t, file, Options{}, "[zip=94107:1] a[] p=0 r=1.5\n")
	expectEvents(t, file, Options{Context: []string{"user"}}, "[user:7] a[] p=0 r=1.5\n")
}

func TestAnExportInParquet(t *testing.T) {
	type action struct {
		ID string `parquet:"id"`
	}
	type row struct {
		Context string   `parquet:"context"`
		Actions []action `parquet:"actions,list"`
		Chosen  float64  `parquet:"chosen"`
		Reward  float64  `parquet:"reward"`
		Status  string   `parquet:"status"`
		Frozen  float64  `parquet:"frozen"`
	}
	offer, none := []action{{"a"}, {"b"}}, math.NaN()
	file := asParquet(t, []row{{`{"x":2}`, offer, 1, 3, "rewarded", none}, {"{}", offer, 0, none, "dropped", none}, {"{}", offer, 0, 9, "rewarded", 1}})
	if events, warnings := expectEvents(t, file, Options{}, "[x:2] b[] p=0 r=3\n"); len(events[0].Actions) != 2 || !strings.Contains(warnings, "frozen") {
		t.Errorf("%v: %s", events[0].Actions, warnings)
	}
}

func TestParquetIsRefusedForTheTrueReason(t *testing.T) {
	type row struct {
		Action string   `parquet:"action"`
		Reward float64  `parquet:"reward"`
		Hash   []byte   `parquet:"hash"`
		Never  *float64 `parquet:"never,optional"`
	}
	first, second := asParquet(t, []row{{"a", 1, []byte{0, 1}, nil}}), asParquet(t, []row{{"b", 2, nil, nil}, {"c", 3, nil, nil}})
	expectEvents(t, first, Options{Ignore: []string{"hash"}}, "[] a[] p=0 r=1\n")
	for file, want := range map[string]string{first: `column "hash": it holds BINARY`, first + second: "joined", second + first: "joined", "PARE\xff\x00": "encrypted"} {
		if _, _, err := readEvents(t, file, Options{SkipBad: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	folder := writeTree(t, map[string]string{"part-0.parquet": second, "part-1.parquet": second})
	if log, events, err := readPaths(t, Options{}, folder); err != nil || len(events) != 4 || log.Place(events[2].Line) != "row 1 of part-1.parquet" {
		t.Errorf("two parts gave %v and %d events", err, len(events))
	}
}

func TestDamagedLZ4IsAnError(t *testing.T) {
	type row struct {
		Action string `parquet:"action,plain"`
		Reward int32  `parquet:"reward"`
	}
	for _, version := range []int{1, 2} {
		rows := slices.Concat([]row{{"a", 1}, {"z", 1}}, slices.Repeat([]row{{"mail", 1}}, 500))
		file := asParquet(t, rows, parquet.Compression(&parquet.Lz4Raw), parquet.DataPageVersion(version))
		if events, _, err := readEvents(t, file, Options{}); err != nil || len(events) != len(rows) {
			t.Errorf("version %d gave %d events and %v", version, len(events), err)
		}
		// Soon after the first of the repeats, the block says how far back to copy from.
		at := strings.Index(file, "mail")
		damaged := file[:at] + strings.Repeat("~", 10) + file[at+10:]
		if _, _, err := readEvents(t, damaged, Options{}); err == nil || !strings.Contains(err.Error(), "damaged Parquet: lz4") {
			t.Errorf("version %d gave %v", version, err)
		}
	}
}
