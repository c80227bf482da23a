package jsonscan

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// FuzzScanner holds the scanner to encoding/json on whatever that accepts.
func FuzzScanner(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e3,true,null,"\u00e9\n"],"b":{"c":false}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var s Scanner
		s.Reset(data)
		got, err := s.Value(), s.End()
		var want any
		shallow := bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxDepth
		if json.Unmarshal(data, &want) == nil && utf8.Valid(data) && shallow && (err != nil || !reflect.DeepEqual(got, want)) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
		if number, ok := parse.Float(data); ok {
			if want, _ := strconv.ParseFloat(string(data), 64); math.Float64bits(number) != math.Float64bits(want) {
				t.Fatalf("got %v, want %v", number, want)
			}
		}
	})
}

// BenchmarkLine shows what the scanner buys on a line of a log: walking it, as
// the readers do, and building its values, as the service does.
func BenchmarkLine(b *testing.B) {
	line := []byte(`{"context":{"age":41,"city":"Oslo","member":true,"basket":[0.25,12.5,3],"device":{"kind":"phone","width":390}},` +
		`"actions":[{"id":"a"},{"id":"b","features":{"price":9.5}}],"chosen":1,"probability":0.4,"reward":12.5}`)
	for name, read := range map[string]func() error{
		"walk":          func() error { s := Scanner{data: line}; s.Skip(); return s.End() },
		"values":        func() error { _, err := ParseValue(line); return err },
		"encoding-json": func() error { var value any; return json.Unmarshal(line, &value) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
