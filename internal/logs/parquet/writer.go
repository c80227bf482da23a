package parquet

import (
	"io"

	"github.com/parquet-go/parquet-go"
)

// Writer writes a table whose cells are each a string, an int, a float64 or a
// []float64.
type Writer struct {
	file *parquet.GenericWriter[any]
	rows [1]parquet.Row
}

// orderedGroup keeps its fields in a given order, where the library's own
// group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// NewWriter starts a file whose columns have the types of the cells in example.
// Their names must differ.
func NewWriter(w io.Writer, names []string, example []any) *Writer {
	group := orderedGroup{Group: parquet.Group{}}
	for i, name := range names {
		var column parquet.Node
		switch example[i].(type) {
		case string:
			column = parquet.Optional(parquet.String())
		case int:
			column = parquet.Int(64)
		case float64:
			column = parquet.Leaf(parquet.DoubleType)
		default:
			column = parquet.List(parquet.Leaf(parquet.DoubleType))
		}
		group.Group[name], group.fields = column, append(group.fields, parquet.Group{name: column}.Fields()...)
	}
	// A row group is held in memory until it is full.
	groupRows := int64(max(1<<22/len(names), 1024))
	return &Writer{file: parquet.NewGenericWriter[any](w, parquet.NewSchema("table", group), parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(min(groupRows, 1<<17)))}
}

// Write adds a row. An empty string is written as null, and a list may not be empty.
func (w *Writer) Write(cells []any) error {
	row := w.rows[0][:0]
	for column, cell := range cells {
		switch v := cell.(type) {
		case []float64:
			for i, number := range v {
				row = append(row, parquet.DoubleValue(number).Level(min(i, 1), 1, column))
			}
		case string:
			if v == "" {
				row = append(row, parquet.NullValue().Level(0, 0, column))
			} else {
				row = append(row, parquet.ByteArrayValue([]byte(v)).Level(0, 1, column))
			}
		default:
			row = append(row, parquet.ValueOf(v).Level(0, 0, column))
		}
	}
	w.rows[0] = row
	_, err := w.file.WriteRows(w.rows[:])
	return err
}

// Close writes the footer.
func (w *Writer) Close() error { return w.file.Close() }
