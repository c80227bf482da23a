// Package extsort sorts more records than fit in memory.
package extsort

import (
	"bufio"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/ballast-bandits/ballast/internal/logs/tempfile"
)

// Sorter is an external merge sort of records by key. Records that fit in one
// run never reach the disk.
type Sorter struct {
	limit   int
	data    []byte
	records []sortRecord
	file    *os.File
	ends    []int64 // of each run in file
}

type sortRecord struct {
	key        uint64
	start, end int
}

// New returns a sorter that holds up to limit bytes in memory.
func New(limit int) *Sorter { return &Sorter{limit: limit} }

// Close frees the temporary file.
func (s *Sorter) Close() error { return tempfile.Remove(s.file) }

// Add takes in a copy of record.
func (s *Sorter) Add(key uint64, record []byte) error {
	s.records = append(s.records, sortRecord{key, len(s.data), len(s.data) + len(record)})
	s.data = append(s.data, record...)
	if len(s.data) >= s.limit {
		return s.spill()
	}
	return nil
}

func (s *Sorter) sort() {
	slices.SortFunc(s.records, func(a, b sortRecord) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return a.start - b.start
	})
}

// spill writes the records in memory as a run: each one's key, length and bytes.
func (s *Sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = tempfile.Create(); err != nil {
			return err
		}
	}
	s.sort()
	w := bufio.NewWriterSize(s.file, 256<<10)
	for _, r := range s.records {
		head := binary.LittleEndian.AppendUint64(w.AvailableBuffer(), r.key)
		_, _ = w.Write(binary.LittleEndian.AppendUint32(head, uint32(r.end-r.start))) // Flush returns the error
		_, _ = w.Write(s.data[r.start:r.end])
	}
	if err := w.Flush(); err != nil {
		return err
	}
	end, err := s.file.Seek(0, io.SeekCurrent)
	s.ends, s.data, s.records = append(s.ends, end), s.data[:0], s.records[:0]
	return err
}

// Each calls visit with every record in order of key, until it returns false.
// A record is valid only during its call.
func (s *Sorter) Each(visit func(record []byte) bool) error {
	if s.file == nil {
		s.sort()
		for _, r := range s.records {
			if !visit(s.data[r.start:r.end]) {
				break
			}
		}
		return nil
	}
	if len(s.records) > 0 {
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.data, s.records = nil, nil
	var open runHeap
	start := int64(0)
	for _, end := range s.ends {
		r := &run{reader: bufio.NewReaderSize(io.NewSectionReader(s.file, start, end-start), max(4096, s.limit/len(s.ends)/4))}
		if err := r.advance(); err != nil {
			return err
		}
		open, start = append(open, r), end
	}
	for heap.Init(&open); len(open) > 0 && visit(open[0].record); {
		switch err := open[0].advance(); {
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		case err != nil:
			return err
		default:
			heap.Fix(&open, 0)
		}
	}
	return nil
}

// run is a place in a sorted run.
type run struct {
	reader *bufio.Reader
	head   [12]byte
	key    uint64
	record []byte
}

func (r *run) advance() error {
	if _, err := io.ReadFull(r.reader, r.head[:]); err != nil {
		return err
	}
	size := int(binary.LittleEndian.Uint32(r.head[8:]))
	r.key, r.record = binary.LittleEndian.Uint64(r.head[:]), slices.Grow(r.record[:0], size)[:size]
	_, err := io.ReadFull(r.reader, r.record)
	return err
}

type runHeap []*run

func (h runHeap) Len() int { return len(h) }

func (h runHeap) Less(i, j int) bool { return h[i].key < h[j].key }

func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h *runHeap) Push(any) { panic("runs are only taken off") }

func (h *runHeap) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
