package parquet

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/ballast-bandits/ballast/internal/logs/grid"
	"github.com/ballast-bandits/ballast/internal/logs/parse"
)

// Records is a file whose rows are lines of a JSON Lines log, as a service's
// export is after a data frame has read it and written Parquet.
type Records struct {
	grid *Grid
	line []byte
}

// Records returns the file as such lines, or nil if its columns are not theirs.
func (g *Grid) Records() *Records {
	has := func(name string) bool {
		return slices.ContainsFunc(g.header, func(column string) bool { return parse.Covers(name, column) })
	}
	if has("action") || !has("actions") || !has("chosen") && !has("context") {
		return nil
	}
	return &Records{grid: g}
}

// Next returns the next row as a JSON object, valid until the next call.
func (r *Records) Next() ([]byte, error) {
	if _, err := r.grid.Next(); err != nil {
		return nil, err
	}
	record, context := map[string]any{}, map[string]any{}
	for _, field := range r.grid.root.children {
		value := r.grid.value(field, field.name)
		if text, _ := value.(string); (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Valid([]byte(text)) {
			value = document{text: text} // a frame's way to hold objects whose types vary
		}
		if m, isMoment := value.(moment); isMoment && field.name == "time" {
			value = m.time.UTC().Format(time.RFC3339Nano)
		}
		if name, isFlattened := strings.CutPrefix(field.name, "context."); isFlattened {
			context[name] = value
		} else if field.kind != grid.Index || !strings.HasPrefix(field.name, "__") {
			record[field.name] = value
		}
	}
	if len(context) > 0 && record["context"] == nil {
		record["context"] = context
	}
	r.line = appendJSON(r.line[:0], record)
	return r.line, r.grid.err
}

// Last returns the number of the last row read, from 1.
func (r *Records) Last() int { return r.grid.row }
