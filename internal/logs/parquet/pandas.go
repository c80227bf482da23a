package parquet

import (
	"encoding/json"
	"slices"
	"strings"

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

// applyPandas marks the index and the categories, and turns durations into
// seconds. Parquet's own types say none of this.
func applyPandas(file *parquet.File, root *node) {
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
		case ticks > 0:
			field.leaves[0].inSeconds(ticks)
		}
	}
	for _, field := range root.children {
		if strings.HasPrefix(field.name, "__index_level_") || slices.Contains(frame.Index, any(field.name)) {
			field.kind = grid.Index
		}
	}
}

// inSeconds divides a column of bare integers by the ticks in a second.
func (l *leaf) inSeconds(ticks float64) {
	decode := l.decode
	l.decode = func(v parquet.Value) any {
		value := decode(v)
		if count, isBare := value.(int64); isBare {
			return float64(count) / ticks
		}
		return value
	}
}
