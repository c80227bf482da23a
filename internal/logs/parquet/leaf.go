package parquet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// entry is a value with its place in the nesting, in the levels of Dremel
// (Melnik and others, 2010): how deep the list is that it continues, and how
// many of the optional or repeated fields above it are present.
type entry struct {
	value                  any
	repetition, definition int
}

// leaf reads one stored column through all row groups.
type leaf struct {
	file     *parquet.File
	index    int
	decode   decoder
	repeated bool // whether it is in a list or a map
	shallow  bool // whether it can be null in only one way

	group  int   // the next to open
	nulls  int64 // left in a group that holds nothing else
	unread int64 // values of the group, in pages that are still to come
	pages  parquet.Pages
	page   parquet.Page
	values parquet.ValueReader
	buffer []parquet.Value
	ahead  []entry // decoded, and past the current row
	spare  []entry

	row     int
	entries []entry // of that row
	taken   int     // how many of them a node has consumed
}

// seek moves to a row, counted from 1, which is not before the last.
func (l *leaf) seek(row int) error {
	for l.taken = 0; l.row < row; l.row++ {
		for l.entries = l.entries[:0]; len(l.entries) == 0 || l.repeated; {
			if err := l.fill(); errors.Is(err, io.EOF) && len(l.entries) == 0 {
				return fmt.Errorf("%w: the column ends before the rows do", errDamaged)
			} else if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if len(l.ahead) == 0 || len(l.entries) > 0 && l.ahead[0].repetition == 0 {
				break
			}
			l.entries, l.ahead = append(l.entries, l.ahead[0]), l.ahead[1:]
		}
	}
	return nil
}

// fill makes sure that there is an entry ahead, or returns io.EOF.
func (l *leaf) fill() error {
	for len(l.ahead) == 0 {
		if err := l.readValues(); err != nil {
			return err
		}
	}
	return nil
}

func (l *leaf) readValues() (err error) {
	defer guard(&err)
	if l.nulls > 0 {
		l.spare = append(l.spare[:0], entry{})
		l.nulls, l.ahead = l.nulls-1, l.spare
		return nil
	}
	if l.values == nil {
		return l.nextPage()
	}
	if l.buffer == nil {
		l.buffer = make([]parquet.Value, 128)
	}
	n, err := l.values.ReadValues(l.buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	l.spare = l.spare[:0]
	for _, v := range l.buffer[:n] {
		e := entry{nil, v.RepetitionLevel(), v.DefinitionLevel()}
		if !v.IsNull() {
			e.value = l.decode(v)
		}
		l.spare = append(l.spare, e)
	}
	l.ahead = l.spare
	if err != nil || n == 0 {
		parquet.Release(l.page)
		l.page, l.values = nil, nil
	}
	return nil
}

func (l *leaf) nextPage() (err error) {
	if l.pages == nil {
		return l.nextGroup()
	}
	if l.unread == 0 { // a damaged footer may put the chunk's end among another's pages
		return l.close()
	}
	l.page, err = l.pages.ReadPage()
	switch {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("%w: the column has fewer values than the footer says", errDamaged)
	case err != nil && strings.Contains(err.Error(), "decompressing data page v2"):
		return fmt.Errorf("a page of version 2 is damaged, or holds only nulls, which this reader cannot unpack: write the file with pages of version 1 (%s)", err.Error())
	case err != nil:
		return fmt.Errorf("%w: %s", errDamaged, err.Error())
	}
	l.unread -= l.page.NumValues()
	if l.unread < 0 {
		return fmt.Errorf("%w: the column has more values than the footer says", errDamaged)
	}
	l.values = l.page.Values()
	return nil
}

func (l *leaf) nextGroup() error {
	metadata := l.file.Metadata()
	if l.group == len(metadata.RowGroups) {
		return io.EOF
	}
	group := &metadata.RowGroups[l.group]
	chunk := &group.Columns[l.index].MetaData
	l.group++
	if group.NumRows == 0 {
		return nil
	}
	if l.shallow && chunk.Statistics.NullCount == group.NumRows {
		l.nulls = group.NumRows
		return nil
	}
	if err := checkChunk(chunk, metadata.CreatedBy); err != nil {
		return err
	}
	if chunk.Codec == format.Lz4Raw {
		if err := checkLZ4(io.NewSectionReader(l.file, 0, l.file.Size()), chunk); err != nil {
			return fmt.Errorf("%w: %s", errDamaged, err.Error())
		}
	}
	if !l.repeated && chunk.NumValues != group.NumRows {
		return fmt.Errorf("%w: a column has not as many values as its group has rows", errDamaged)
	}
	l.unread = chunk.NumValues
	l.pages = l.file.RowGroups()[l.group-1].ColumnChunks()[l.index].Pages()
	return nil
}

func (l *leaf) close() error {
	pages := l.pages
	l.pages = nil
	if pages == nil {
		return nil
	}
	return pages.Close()
}
