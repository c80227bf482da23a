package modelfile

import (
	"fmt"
	"io"
)

const bufferSize = 64 << 10

// stream is a codec's bytes. With a sink or a source it holds a buffer's worth
// at a time, and otherwise all of them.
type stream struct {
	data []byte // written and not yet flushed, or read and not yet taken
	err  error

	sink      io.Writer
	flushed   int
	measuring bool // only the count of the bytes matters

	source io.Reader
	buffer []byte
	left   int // the bytes that the file or the section still has to give
}

func (s *stream) flush() {
	if s.err == nil {
		_, s.err = s.sink.Write(s.data)
	}
	s.flushed += len(s.data)
	s.data = s.data[:0]
}

// fill reads until there are n bytes to take, and reports whether it could.
func (s *stream) fill(n int) bool {
	if len(s.buffer) < n {
		s.buffer = make([]byte, n)
	}
	kept := copy(s.buffer, s.data)
	read, err := io.ReadAtLeast(s.source, s.buffer[kept:], n-kept)
	if err != nil {
		s.err = fmt.Errorf("reading model: %w", err)
	}
	s.data = s.buffer[:kept+read]
	return err == nil
}
