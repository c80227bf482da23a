package parquet

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/ballast-bandits/ballast/internal/logs/grid"
)

// pandasFrame is what pandas records of a data frame in a file's metadata.
type pandasFrame struct {
	// Index holds the names of columns or, for an index that is a range, objects.
	Index   []any `json:"index_columns"`
	Columns []struct {
		Field     string `json:"field_name"`
		Type      string `json:"pandas_type"`
		NumpyType string `json:"numpy_type"`
	} `json:"columns"`
}

var ticksInSecond = map[string]float64{"timedelta64[ms]": 1e3, "timedelta64[us]": 1e6, "timedelta64[ns]": 1e9}

// applyPandas marks the index and the categories, and turns durations and
// periods into seconds. Parquet's own types say none of this.
func applyPandas(file *parquet.File, root *node, former bool) {
	var frame pandasFrame
	if text, ok := file.Lookup("pandas"); ok {
		_ = json.Unmarshal([]byte(text), &frame) // the file is sound without it
	}
	fields := map[string]*node{}
	for _, field := range root.children {
		fields[field.name] = field
	}
	for _, column := range frame.Columns {
		switch field, ticks := fields[column.Field], ticksInSecond[column.NumpyType]; {
		case field == nil || field.kind != grid.Numbers:
		case column.Type == "categorical":
			field.kind = grid.Text
		case strings.HasPrefix(column.NumpyType, "period[") && !former:
			field.leaves[0].decode = periodDecoder(column.NumpyType)
		default:
			field.leaves[0].inSeconds(ticks)
		}
	}
	for _, field := range root.children {
		if strings.HasPrefix(field.name, "__index_level_") || slices.Contains(frame.Index, any(field.name)) {
			field.kind = grid.Index
		}
	}
}

// inSeconds divides a column of bare integers by the ticks in a second, unless that is 0.
func (l *leaf) inSeconds(ticks float64) {
	if ticks == 0 {
		return
	}
	decode := l.decode
	l.decode = func(v parquet.Value) any {
		value := decode(v)
		if count, isBare := value.(int64); isBare {
			return float64(count) / ticks
		}
		return value
	}
}

// periodLengths holds the months, or else the seconds, of pandas' periods.
var periodLengths = map[string]struct{ months, seconds int64 }{
	"period[Y-DEC]": {months: 12}, "period[A-DEC]": {months: 12}, "period[Q-DEC]": {months: 3}, "period[M]": {months: 1},
	"period[W-SUN]": {seconds: 7 * secondsInDay}, "period[D]": {seconds: secondsInDay},
	"period[h]": {seconds: 3600}, "period[H]": {seconds: 3600}, "period[min]": {seconds: 60}, "period[T]": {seconds: 60},
	"period[s]": {seconds: 1}, "period[S]": {seconds: 1},
}

// periodDecoder reads a period's number, counted from 1970, as the moment of its start.
func periodDecoder(kind string) decoder {
	length, ok := periodLengths[kind]
	if !ok {
		return refuse("pandas' " + kind)
	}
	origin := time.Unix(0, 0).UTC()
	if kind == "period[W-SUN]" {
		origin = origin.AddDate(0, 0, -10) // week 1 holds 1 January, and starts on the Monday before
	}
	return func(v parquet.Value) any {
		start := origin.AddDate(0, int(whole(v)*length.months), 0).Unix() + whole(v)*length.seconds
		return moment{time.Unix(start, 0), timestampLayout}
	}
}
