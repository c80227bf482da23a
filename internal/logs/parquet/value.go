package parquet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-bandits/ballast/internal/core/feature"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

const secondsInDay = 24 * 60 * 60

// A cell is nil, a bool, an int64, a float64, a string, a list or a map of
// cells, or one of these, which are one thing as a feature and another as a name.
type (
	numeral string // a number with more digits than a float64 may hold
	days    int32  // since 1970: a date, to a model of former rules
	moment  struct {
		time   time.Time
		layout string
	}
	document struct {
		value any
		text  string
	}
)

func (d days) moment() moment { return moment{time.Unix(int64(d)*secondsInDay, 0), time.DateOnly} }

// plain returns a cell in the types of encoding/json. It may change the cell.
func plain(cell any) any {
	switch v := cell.(type) {
	case int64:
		return float64(v)
	case numeral:
		number, _ := parse.Float(string(v))
		return number
	case days:
		return float64(v)
	case moment:
		return feature.Seconds(v.time)
	case document:
		return v.value
	case []any:
		for i := range v {
			v[i] = plain(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = plain(v[key])
		}
	}
	return cell
}

// textOf returns a cell as a name, or "" if it is missing.
func textOf(cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case string:
		return v
	case numeral:
		return string(v)
	case float64:
		return parse.FormatCode(v)
	case days:
		return textOf(v.moment())
	case moment:
		return v.time.UTC().Format(v.layout)
	case document:
		if text, isText := v.value.(string); isText || v.value == nil {
			return text
		}
		return v.text
	case []any:
		parts := make([]string, len(v))
		for i := range v {
			parts[i] = textOf(v[i])
		}
		return strings.Join(parts, ",")
	}
	return string(appendJSON(nil, cell))
}

// appendJSON writes a cell with all the digits of its numbers. An infinity
// becomes a number too large to hold, which the reader then refuses.
func appendJSON(text []byte, cell any) []byte {
	switch v := cell.(type) {
	case nil:
		return append(text, "null"...)
	case bool:
		return strconv.AppendBool(text, v)
	case int64:
		return strconv.AppendInt(text, v, 10)
	case numeral:
		return append(text, v...)
	case float64:
		if math.IsInf(v, 0) {
			return fmt.Appendf(text, "%ve999", math.Copysign(1, v))
		}
		return strconv.AppendFloat(text, v, 'f', -1, 64)
	case string:
		quoted, _ := json.Marshal(v) // a string cannot fail
		return append(text, quoted...)
	case document:
		return append(text, v.text...)
	case []any:
		text = append(text, '[')
		for _, element := range v {
			text = append(appendJSON(text, element), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), ']')
	case map[string]any:
		text = append(text, '{')
		for _, key := range slices.Sorted(maps.Keys(v)) {
			text = append(appendJSON(append(appendJSON(text, key), ':'), v[key]), ',')
		}
		return append(bytes.TrimSuffix(text, []byte(",")), '}')
	}
	return appendJSON(text, plain(cell))
}
