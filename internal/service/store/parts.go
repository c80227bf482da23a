package store

import (
	"context"
	"io"
	"slices"
)

// A model is stored in parts, so that neither the database nor this process
// ever holds its whole file as one value.
const (
	digestPart = -1
	statePart  = 0 // the file's parts follow
	partSize   = 1 << 20
)

// Save writes a model file.
type Save func(io.Writer) error

// Bytes saves a file that is in memory.
func Bytes(file []byte) Save {
	return func(w io.Writer) error {
		_, err := w.Write(file)
		return err
	}
}

func (tx *Tx) addModel(table string, bandit int64, m Model, file Save) error {
	add := func(part int64, data []byte) {
		tx.write(`INSERT INTO `+table+` (bandit, sequence, part, data) VALUES (?, ?, ?, ?)`, bandit, m.Sequence, part, data)
	}
	if m.Digest != nil {
		add(digestPart, m.Digest)
	}
	add(statePart, m.State)
	w := &partWriter{tx: tx, add: add}
	if err := file(w); err != nil {
		return err
	}
	return w.flush()
}

type partWriter struct {
	tx   *Tx
	add  func(part int64, data []byte)
	part int64
	data []byte
}

func (w *partWriter) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		n := min(len(data)-written, partSize-len(w.data))
		w.data = append(w.data, data[written:written+n]...)
		written += n
		if len(w.data) == partSize {
			err = w.flush()
		}
	}
	return written, err
}

func (w *partWriter) flush() error {
	if len(w.data) > 0 {
		w.part++
		w.add(w.part, w.data)
		w.data = w.data[:0]
	}
	return w.tx.flush()
}

// Stored is a model whose file is read a part at a time. It is for one goroutine.
type Stored struct {
	Model
	starts []int64 // of each part in the file, and then the file's size
	fetch  func(part int) ([]byte, error)
	part   int // the one that data holds, from 1
	data   []byte
	err    error
}

func (s *Store) model(ctx context.Context, table string, bandit, sequence int64) (*Stored, error) {
	const of = ` WHERE bandit = ? AND sequence = ? `
	var found []*Stored
	m := &Stored{Model: Model{Sequence: sequence}, starts: []int64{0}}
	m.fetch = func(part int) (data []byte, err error) {
		err = s.read(ctx, query(`SELECT data FROM `+table+of+`AND part = ?`, []any{bandit, sequence, int64(part)},
			func(row scanner) error { return row.Scan(&data) }))
		return data, err
	}
	err := s.read(ctx, query(
		`SELECT part, coalesce(length(data), 0), CASE WHEN part <= 0 THEN data END FROM `+table+of+`ORDER BY part`, []any{bandit, sequence},
		func(row scanner) error {
			var part, length int64
			var data []byte
			err := row.Scan(&part, &length, &data)
			found = []*Stored{m}
			switch {
			case part == digestPart:
				m.Digest = data
			case part == statePart:
				m.State = data
			case part == int64(len(m.starts)): // a file that lacks a part ends there, and so is damaged
				m.starts = append(m.starts, m.Size()+length)
			}
			return err
		},
	))
	return only(found, err)
}

// Size is the bytes of the file.
func (m *Stored) Size() int64 { return m.starts[len(m.starts)-1] }

// File reads the file from its start.
func (m *Stored) File() *io.SectionReader { return io.NewSectionReader(m, 0, m.Size()) }

// Err is the database's error, if reading the file has met one. That tells an
// outage from damage. It is ErrNotFound if the model has been removed meanwhile.
func (m *Stored) Err() error { return m.err }

// ReadAt reads from the file.
func (m *Stored) ReadAt(into []byte, offset int64) (n int, err error) {
	for n < len(into) && m.err == nil {
		at := offset + int64(n)
		if at >= m.Size() {
			return n, io.EOF
		}
		part, _ := slices.BinarySearch(m.starts, at+1)
		if part != m.part {
			m.part = part
			m.data, m.err = m.fetch(part)
		}
		switch {
		case m.err != nil:
		case int64(len(m.data)) != m.starts[part]-m.starts[part-1]:
			m.err = ErrNotFound
		default:
			n += copy(into[n:], m.data[at-m.starts[part-1]:])
		}
	}
	return n, m.err
}
