package parquet

import (
	"bytes"
	"encoding/base64"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"

	"github.com/ballast-bandits/ballast/internal/logs/grid"
)

// The places of fields in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader   = 2
	schemaFields    = 1
	fieldTypeTag    = 2
	fieldType       = 3
	fieldDictionary = 4
	fieldChildren   = 5
	durationUnit    = 0

	durationTag  = 18
	milliseconds = 1
)

var ticksByArrowUnit = [...]float64{1, 1e3, 1e6, 1e9}

// applyArrow marks the categories and turns durations into seconds, by the
// schema that pyarrow and polars keep in a file. To Parquet both are integers.
func applyArrow(file *parquet.File, root *node) (err error) {
	defer guard(&err)
	text, ok := file.Lookup("ARROW:schema")
	if !ok {
		return nil
	}
	message, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return errDamaged
	}
	message = bytes.TrimPrefix(message, []byte{0xff, 0xff, 0xff, 0xff})[4:] // a marker, and the length
	schema, _ := arrowTable{flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}}.table(messageHeader)
	fields := schema.tables(schemaFields)
	if len(fields) != len(root.children) { // a tool has changed the columns and kept the metadata
		return nil
	}
	for i, column := range root.children {
		if _, isCoded := fields[i].table(fieldDictionary); isCoded && column.kind == grid.Numbers {
			column.kind = grid.Text
		}
		if ticks := fields[i].appendTicks(nil, 2*len(column.leaves)+maxArrowDepth); len(ticks) == len(column.leaves) {
			for j, l := range column.leaves {
				l.inSeconds(ticks[j])
			}
		}
	}
	return nil
}

const maxArrowDepth = 64

// arrowTable reads a table of a flatbuffer. A damaged one makes it panic.
type arrowTable struct{ flatbuffers.Table }

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t arrowTable) at(position flatbuffers.UOffsetT) arrowTable {
	return arrowTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t arrowTable) table(field int) (arrowTable, bool) {
	offset := flatbuffers.UOffsetT(t.Offset(slot(field)))
	if offset == 0 {
		return arrowTable{}, false
	}
	return t.at(t.Pos + offset), true
}

func (t arrowTable) tables(field int) (tables []arrowTable) {
	offset := flatbuffers.UOffsetT(t.Offset(slot(field)))
	if offset == 0 {
		return nil
	}
	for i := range t.VectorLen(offset) {
		tables = append(tables, t.at(t.Vector(offset)+flatbuffers.UOffsetT(4*i)))
	}
	return tables
}

// appendTicks appends, for each of a field's leaves, the ticks in a second if it
// is a duration and otherwise 0. It stops past a limit on depth and on leaves.
func (t arrowTable) appendTicks(ticks []float64, limit int) []float64 {
	if children := t.tables(fieldChildren); len(children) > 0 && len(ticks) < limit {
		for _, child := range children {
			ticks = child.appendTicks(ticks, limit-1)
		}
		return ticks
	}
	if duration, ok := t.table(fieldType); ok && t.GetByteSlot(slot(fieldTypeTag), 0) == durationTag {
		return append(ticks, ticksByArrowUnit[duration.GetInt16Slot(slot(durationUnit), milliseconds)])
	}
	return append(ticks, 0)
}
